-- The standard error of an AUC, or of the difference of two.

-- The named tally with `place`: twice the rows of the other class that score below, plus those that tie.
CREATE OR REPLACE MACRO __eval_placements(tally) AS TABLE
SELECT * EXCLUDE (pos, neg), if(
    actual, 2 * sum(neg) OVER up - sum(neg) OVER tie, 2 * sum(pos) OVER up - sum(pos) OVER tie
)::BIGINT AS place
FROM (SELECT *, if(actual, size, 0) AS pos, size - pos AS neg FROM query_table(tally))
WINDOW
    up AS (PARTITION BY __eval_key ORDER BY score ASC RANGE UNBOUNDED PRECEDING),
    tie AS (PARTITION BY __eval_key ORDER BY score ASC RANGE CURRENT ROW);

-- DeLong's estimates from `place_a` and `place_b`, which is 0 for one model. The sums are exact.
CREATE OR REPLACE MACRO __eval_delong(placed, metric) AS TABLE
SELECT
    __eval_key, if(metric = 'gini', 2, 1) AS scale, scale * __eval_ratio(a, pairs) - (scale - 1) AS estimate_a,
    scale * __eval_ratio(b, pairs) - (scale - 1) AS estimate_b, scale * __eval_ratio(a - b, pairs) AS difference,
    scale * __eval_ratio(sqrt(spread), pairs) AS std_error, fewest_rows,
    fewest_rows * __eval_ratio(least(a, pairs - a), pairs) AS events,
    fewest_rows * __eval_ratio(least(b, pairs - b), pairs) AS events_b
FROM (
    SELECT
        __eval_key, if(count(*) = 2, 2 * product(size), 0) AS pairs, if(count(*) = 2, min(size), 0) AS fewest_rows,
        max(a) FILTER (actual) AS a, max(b) FILTER (actual) AS b,
        if(min(size) > 1, sum(__eval_ratio(size::DOUBLE * centred - rest::DOUBLE * rest, size - 1)), NULL) AS spread
    FROM (
        SELECT
            __eval_key, actual, sum(p.size) AS size,
            sum(p.size::HUGEINT * place_a) AS a, sum(p.size::HUGEINT * place_b) AS b,
            -- The squares are taken about a whole number near the mean, so that their products stay in range.
            (a - b) // sum(p.size) AS centre, (a - b) % sum(p.size) AS rest,
            sum(p.size::HUGEINT * (place_a - place_b) * (place_a - place_b)) - centre * (a - b + rest) AS centred
        FROM query_table(placed) p GROUP BY __eval_key, actual
    ) c
    GROUP BY __eval_key
);

-- Whether a group leaves DeLong's method for the closed form. One with no spread does, and one with no limits does not.
CREATE OR REPLACE MACRO __eval_is_short(method, std_error, has_few) AS
    method IS NULL AND std_error IS NOT NULL AND (has_few OR std_error < __eval_noise());

-- From the named observations, each group's `estimate`, `std_error` and `is_short`.
CREATE OR REPLACE MACRO __eval_one_area(observations, metric, method) AS TABLE
WITH __eval_scored AS (
    SELECT __eval_key, actual::BOOLEAN AS actual, copies::BIGINT AS size, predicted AS score
    FROM query_table(observations)
),
__eval_placed AS (SELECT *, place AS place_a, 0 AS place_b FROM __eval_placements('__eval_scored'))
SELECT
    __eval_key, estimate_a AS estimate, std_error, NULL::DOUBLE AS count, NULL::DOUBLE AS total,
    __eval_is_short(method, std_error, events < __eval_fewest_events() * __eval_just_under()) AS is_short
FROM __eval_delong('__eval_placed', metric);

-- The same for the prediction and its `rival`.
CREATE OR REPLACE MACRO __eval_two_areas(observations, metric, method) AS TABLE
WITH __eval_by_a AS (
    SELECT __eval_key, actual::BOOLEAN AS actual, copies::BIGINT AS size, predicted AS score, rival
    FROM query_table(observations)
),
__eval_by_b AS (
    SELECT __eval_key, actual, size, rival AS score, place AS place_a FROM __eval_placements('__eval_by_a')
),
__eval_placed AS (SELECT *, place AS place_b FROM __eval_placements('__eval_by_b'))
SELECT *, __eval_is_short(
    method, std_error,
    fewest_rows < __eval_fewest_in_a_class()
    OR least(events, events_b) < __eval_fewest_misplaced() * __eval_just_under()
) AS is_short
FROM __eval_delong('__eval_placed', metric);
