-- Fewer steps, for a verb that needs only some. It first looks at spans of scores, which take no sort of the rows, and
-- says inside which of them no step matters. Each of those is then tallied as one step, under its lowest score.

-- One row: the `density` of spans for the named __eval_score_rows. It changes only the speed, and is NULL where spans
-- would not pay, in small groups or with few distinct scores.
CREATE OR REPLACE MACRO __eval_density(score_rows) AS TABLE
SELECT
    __eval_ratio(count(*), greatest(approx_count_distinct(__eval_key), 1)) AS group_size,
    CASE WHEN group_size > 200 AND approx_count_distinct(half) * 10 > group_size
        THEN least(coalesce(__eval_ratio(group_size ** 0.67 / 4, max(half) - min(half)), 1), 1e300)
    END AS density
-- Halves, whose range cannot overflow.
FROM (SELECT __eval_key, __eval_double(score) / 2 AS half FROM query_table(score_rows)) WHERE isfinite(half);

-- Those rows, each with its `span`: a number that never falls as the score rises, and is infinite only where it is.
CREATE OR REPLACE MACRO __eval_with_spans(score_rows, estimate) AS TABLE
SELECT r.*, floor(__eval_double(score) * density) AS span FROM query_table(score_rows) r, query_table(estimate);

-- Per group and span of those rows: the scores `low` and `high`, `pos` and `neg`, the cells `tp` and `fp` of the spans
-- above and `fn` and `tn` of those below, and the group's `total`. With cost options, `spent` is the cost of the other
-- spans, `stake` the most that its own rows can add or take away, and `stakes` the same for the group.
CREATE OR REPLACE MACRO __eval_spans(spanned_rows) AS TABLE
SELECT
    __eval_key, span, low, high, pos, neg, stake, sum(stake) OVER whole AS stakes, sum(pos + neg) OVER whole AS total,
    coalesce(sum(pos) OVER above, 0) AS tp, coalesce(sum(neg) OVER above, 0) AS fp,
    coalesce(sum(pos) OVER below, 0) AS fn, coalesce(sum(neg) OVER below, 0) AS tn,
    coalesce(sum(flagged) OVER above, 0) + coalesce(sum(passed) OVER below, 0) AS spent
FROM (
    SELECT
        __eval_key, span, min(score) AS low, max(score) AS high,
        __eval_positives(actual, amount, size) AS pos, __eval_negatives(actual, amount, size) AS neg,
        __eval_spent(flagged, amount) AS flagged, __eval_spent(passed, amount) AS passed,
        __eval_spent(abs(flagged) + abs(passed), amount) AS stake
    FROM query_table(spanned_rows) WHERE span IS NOT NULL AND amount > 0
    GROUP BY __eval_key, span
)
WINDOW
    down AS (PARTITION BY __eval_key ORDER BY span DESC),
    whole AS (down ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING),
    above AS (down ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING),
    below AS (down ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING);

-- The rows again, with the scores in each of the named spans lowered to its `low`.
CREATE OR REPLACE MACRO __eval_lowered_to(spans, spanned_rows) AS TABLE
SELECT r.* REPLACE (coalesce(low, score) AS score)
FROM query_table(spanned_rows) r
LEFT JOIN query_table(spans) s ON r.span = s.span AND r.__eval_key IS NOT DISTINCT FROM s.__eval_key;
