-- How much each observation moves a metric, which is all that a closed form needs to know of it.
-- Each macro adds the same columns to the named observations, for the model in `predicted`:
--     estimate          of the observation's group
--     z                 its weight times the metric's derivative by that weight
--     share_1, share_2  its share of each of the two totals that the metric rests on, such as the positives and the
--                       negatives. A plain ratio has the same total twice

-- A total is in units of the total weight, whose square might overflow. A row adds all of its cost to it.
CREATE OR REPLACE MACRO __eval_of_ratio(observations, metric, beta) AS TABLE
WITH __eval_fractions AS NOT MATERIALIZED (FROM __eval_with_fraction(observations, metric, beta))
SELECT
    o.* EXCLUDE (part, whole, rival_part), mean AS estimate,
    weight / below * (part - if(metric = 'total_cost', 0, mean * whole)) AS z,
    weight / below * whole AS share_1, share_1 AS share_2
FROM __eval_fractions o
JOIN (
    SELECT
        __eval_key, sum(copies * weight * part) AS above, nullif(sum(copies * weight * whole), 0) AS below,
        above / below AS mean
    FROM __eval_fractions GROUP BY __eval_key
) g ON o.__eval_key IS NOT DISTINCT FROM g.__eval_key;

-- A row's `place` is the share of the other class that it is ranked rightly against.
CREATE OR REPLACE MACRO __eval_of_area(observations, metric) AS TABLE
WITH __eval_in_place AS MATERIALIZED (
    SELECT
        * EXCLUDE (pos, neg), nullif(sum(pos) OVER whole, 0) AS positives, nullif(sum(neg) OVER whole, 0) AS negatives,
        if(
            actual::BOOLEAN, 1 - (sum(neg) OVER down - sum(neg) OVER tie / 2) / negatives,
            (sum(pos) OVER down - sum(pos) OVER tie / 2) / positives
        ) AS place
    FROM (
        SELECT *, if(actual::BOOLEAN, copies * weight, 0) AS pos, copies * weight - pos AS neg
        FROM query_table(observations)
    )
    WINDOW
        whole AS (PARTITION BY __eval_key),
        down AS (PARTITION BY __eval_key ORDER BY predicted DESC RANGE UNBOUNDED PRECEDING),
        tie AS (PARTITION BY __eval_key ORDER BY predicted DESC RANGE CURRENT ROW)
)
SELECT
    o.* EXCLUDE (positives, negatives, place), if(metric = 'gini', __eval_gini(area), area) AS estimate,
    if(actual::BOOLEAN, weight, 0) / positives AS share_1, if(actual::BOOLEAN, 0, weight) / negatives AS share_2,
    if(metric = 'gini', 2, 1) * (share_1 + share_2) * (place - area) AS z
FROM __eval_in_place o
JOIN (
    SELECT __eval_key, __eval_clip(sum(copies * weight * place) FILTER (actual::BOOLEAN) / min(positives), 0, 1) AS area
    FROM __eval_in_place GROUP BY __eval_key
) g ON o.__eval_key IS NOT DISTINCT FROM g.__eval_key;

-- A row moves its own precision if it is positive, and that of each positive not above it.
CREATE OR REPLACE MACRO __eval_of_average_precision(observations) AS TABLE
SELECT
    * EXCLUDE (pos, flagged, found, positives, mean, pull, drag), __eval_clip(mean, 0, 1) AS estimate,
    weight / positives * (if(actual::BOOLEAN, found / flagged - estimate + pull, 0) - drag) AS z,
    if(actual::BOOLEAN, weight, 0) / positives AS share_1, share_1 AS share_2
FROM (
    SELECT
        *, nullif(sum(pos) OVER whole, 0) AS positives, sum(found / flagged * pos) OVER whole / positives AS mean,
        sum(pos / flagged) OVER up AS pull, sum(pos / flagged * (found / flagged)) OVER up AS drag
    FROM (
        SELECT *, sum(copies * weight) OVER down AS flagged, sum(pos) OVER down AS found
        FROM (SELECT *, if(actual::BOOLEAN, copies * weight, 0) AS pos FROM query_table(observations))
        WINDOW down AS (PARTITION BY __eval_key ORDER BY predicted DESC RANGE UNBOUNDED PRECEDING)
    )
    WINDOW
        whole AS (PARTITION BY __eval_key),
        up AS (PARTITION BY __eval_key ORDER BY predicted ASC RANGE UNBOUNDED PRECEDING)
);

-- A row moves a cell of its actual class and one of its predicted, and `tn` of the others.
CREATE OR REPLACE MACRO __eval_of_formula(observations, metric, average, labels, beta) AS TABLE
WITH __eval_class_pairs AS MATERIALIZED (
    SELECT
        *, sum(mass) OVER whole AS total, mass / total AS amount, count(DISTINCT actual) OVER whole AS classes,
        sum(mass) OVER (PARTITION BY __eval_key, actual) AS support,
        sum(mass) OVER (PARTITION BY __eval_key, predicted) AS chosen
    FROM (
        SELECT __eval_key, actual, cast_to_type(predicted, actual) AS predicted, sum(copies * weight) AS mass
        FROM query_table(observations) GROUP BY 1, 2, 3
    )
    WINDOW whole AS (PARTITION BY __eval_key)
),
__eval_sloped AS MATERIALIZED (FROM __eval_slopes('__eval_class_pairs', metric, average, labels, beta)),
__eval_per_weight AS (
    SELECT
        p.__eval_key, actual, predicted, g.estimate,
        CASE WHEN g.estimate IS NOT NULL THEN all_tn + if(
            actual = predicted, coalesce(a.tp - a.tn, 0), coalesce(a.fn - a.tn, 0) + coalesce(b.fp - b.tn, 0)
        ) END / total AS z,
        CASE
            WHEN average = 'macro' OR average <> 'binary' AND metric = 'balanced_accuracy'
                THEN [1 / (support * classes), 1 / (support * classes)]
            WHEN average <> 'binary' THEN [1 / total, 1 / total]
            -- A formula that divides by the predicted classes rests on them as much as on the actual.
            WHEN __eval_rests_on_flagged(metric) THEN [
                (actual::INTEGER / support + predicted::INTEGER / chosen) / 2,
                ((1 - actual::INTEGER) / support + (1 - predicted::INTEGER) / chosen) / 2
            ]
            ELSE [actual::INTEGER / support, (1 - actual::INTEGER) / support]
        END AS shares
    FROM __eval_class_pairs p
    JOIN (SELECT __eval_key, min(estimate) AS estimate, sum(tn) AS all_tn FROM __eval_sloped GROUP BY __eval_key) g
        ON p.__eval_key IS NOT DISTINCT FROM g.__eval_key
    LEFT JOIN __eval_sloped a ON p.__eval_key IS NOT DISTINCT FROM a.__eval_key AND actual = a.label
    LEFT JOIN __eval_sloped b ON p.__eval_key IS NOT DISTINCT FROM b.__eval_key AND predicted = b.label
)
SELECT o.*, estimate, weight * z AS z, weight * shares[1] AS share_1, weight * shares[2] AS share_2
FROM query_table(observations) o
JOIN __eval_per_weight p ON o.__eval_key IS NOT DISTINCT FROM p.__eval_key AND o.actual = p.actual
    AND cast_to_type(o.predicted, o.actual) = p.predicted;

CREATE OR REPLACE MACRO __eval_needs_slopes(metric, average) AS
    __eval_is_averaged(metric, average) OR __eval_is_formula(__eval_canonical(metric));

-- The ranking metrics that have a macro above. Any other has no closed form in SQL.
CREATE OR REPLACE MACRO __eval_smooth_rankings() AS ['auc', 'gini', 'average_precision'];

-- DuckDB 2 binds only the CTE that is picked. DuckDB 1.4 binds them all, hence the casts above.
CREATE OR REPLACE MACRO __eval_influence(observations, metric, average, labels, beta) AS TABLE
WITH __eval_by_ratio AS (FROM __eval_of_ratio(observations, metric, beta)),
__eval_by_area AS (FROM __eval_of_area(observations, metric)),
__eval_by_precision AS (FROM __eval_of_average_precision(observations)),
__eval_by_formula AS (FROM __eval_of_formula(observations, metric, average, labels, beta))
FROM query_table(CASE
    WHEN __eval_is_area(metric) THEN '__eval_by_area'
    WHEN metric = 'average_precision' THEN '__eval_by_precision'
    WHEN __eval_needs_slopes(metric, average) THEN '__eval_by_formula'
    ELSE '__eval_by_ratio'
END);
