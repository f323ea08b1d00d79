-- The two tallies. Nearly every verb is a formula over one of them.

-- Cells: per group and pair of classes, `amount`, the costs, n and n_dropped. Every group has a
-- row, even if nothing in it counts: such rows have NULL classes and no amount.
CREATE OR REPLACE MACRO __eval_cells(
    source, y_true, y_pred, threshold, pos_label, weight, "by", is_binary,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, fault := NULL, row_fault := NULL
) AS TABLE
WITH __eval_raw AS MATERIALIZED (
    SELECT
        __eval_key, actual, predicted, seen, binarised, extra AS priced,
        cast_to_type(sum(amount), min(amount)) AS amount, count(*) AS size,
        sum(flagged) FILTER (amount > 0) AS flagged, sum(passed) FILTER (amount > 0) AS passed
    FROM __eval_prediction_rows(
        source, y_true, y_pred, threshold, pos_label, weight, "by", is_binary,
        tp_cost, fp_cost, fn_cost, tn_cost, fault, row_fault, extra := __eval_given(fp_cost)
    )
    GROUP BY ALL
),
__eval_seen AS (SELECT unnest([seen.y, seen.p]) AS label FROM __eval_raw),
__eval_marked AS (
    SELECT *, actual IS NOT NULL AND predicted IS NOT NULL AS kept, kept AND amount > 0 AS counted FROM __eval_raw
    UNION ALL BY NAME
    SELECT 0::BIGINT AS size, true AS kept, false AS counted WHERE __eval_ungrouped("by") = 1
)
SELECT
    __eval_key,
    -- Each CASE also gives the two columns one type.
    CASE WHEN counted THEN coalesce(c.actual, c.predicted) END AS actual,
    CASE WHEN counted THEN coalesce(c.predicted, c.actual) END AS predicted,
    cast_to_type(coalesce(sum(c.amount) FILTER (counted), 0), min(c.amount)) AS amount,
    sum(c.flagged) FILTER (counted) AS flagged, sum(c.passed) FILTER (counted) AS passed,
    coalesce(sum(size) FILTER (kept), 0)::BIGINT AS n, coalesce(sum(size) FILTER (NOT kept), 0)::BIGINT AS n_dropped,
    bool_or(c.binarised) AS binarised, bool_or(c.priced) AS priced
FROM __eval_verdict('__eval_seen', source, y_true, pos_label), __eval_marked c
GROUP BY 1, 2, 3;

-- A sum of amounts, in their own type and 0 when empty.
CREATE OR REPLACE MACRO __eval_total(amount, condition := true) AS
    cast_to_type(coalesce(sum(amount) FILTER (condition), 0), min(amount));

-- Amounts: per group and distinct score, `pos`, `neg` and the costs. `resolution` or `limits` pool
-- the scores into buckets, each under its lowest score. Every group also has one row with a NULL
-- score and no amounts, which holds n, n_dropped and the totals `positives` and `negatives`.
CREATE OR REPLACE MACRO __eval_amounts(
    source, y_true, y_score, pos_label, weight, "by", resolution := NULL, limits := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL,
    probabilities_for := NULL, fault := NULL, only_if := true
) AS TABLE
WITH __eval_raw AS MATERIALIZED (
    SELECT
        __eval_key, seen, grouping(seen) = 0 AS is_label, bucket, min(score) FILTER (counted) AS score,
        __eval_total(amount, counted AND actual) AS pos, __eval_total(amount, counted AND NOT actual) AS neg,
        sum(flagged) FILTER (counted) AS flagged, sum(passed) FILTER (counted) AS passed,
        count(*) FILTER (kept) AS n, count(*) FILTER (NOT kept) AS n_dropped
    FROM (
        SELECT
            *, actual IS NOT NULL AND score IS NOT NULL AS kept, kept AND amount > 0 AS counted,
            CASE
                WHEN resolution IS NOT NULL THEN floor(__eval_double(score) * TRY_CAST(resolution AS DOUBLE))
                WHEN limits IS NOT NULL THEN len(list_filter(limits::DOUBLE[], lambda __eval_limit: __eval_reaches(score, __eval_limit)))
            END AS bucket,
            CASE WHEN resolution IS NULL AND limits IS NULL THEN score END AS exact
        FROM __eval_score_rows(
            source, y_true, y_score, pos_label, weight, "by", tp_cost, fp_cost, fn_cost, tn_cost,
            CASE WHEN resolution IS NULL THEN probabilities_for ELSE 'resolution' END,
            coalesce(fault, CASE WHEN resolution IS NOT NULL THEN __eval_whole_fault('resolution', resolution, 1) END),
            only_if := only_if
        )
    )
    GROUP BY GROUPING SETS ((__eval_key, bucket, exact), (seen))
),
__eval_seen AS (SELECT seen AS label FROM __eval_raw WHERE is_label)
SELECT __eval_key, bucket, score, pos, neg, flagged, passed FROM __eval_raw WHERE NOT is_label AND score IS NOT NULL
UNION ALL BY NAME
SELECT sizes.* FROM __eval_verdict('__eval_seen', source, y_true, pos_label), (
    SELECT
        __eval_key, 0::BIGINT AS pos, 0::BIGINT AS neg, __eval_total(r.pos) AS positives, __eval_total(r.neg) AS negatives,
        coalesce(sum(n), 0)::BIGINT AS n, coalesce(sum(n_dropped), 0)::BIGINT AS n_dropped
    FROM __eval_raw r WHERE NOT is_label
    GROUP BY GROUPING SETS ((__eval_key), ()) HAVING grouping(__eval_key) = __eval_ungrouped("by")
) sizes;

-- Steps: the named amounts with their running cells and cost, from the highest score down.
-- The row with no score comes first, as __eval_order 1: it flags nothing. Every row gets its totals.
-- Sums from the far end are slow, so take from here only what you need: the rest is planned away.
CREATE OR REPLACE MACRO __eval_steps(amounts, priced := false) AS TABLE
SELECT * EXCLUDE (spent), CASE WHEN priced THEN spent ELSE fp + fn END AS cost
FROM (
    SELECT
        * REPLACE (first_value(a.positives) OVER above AS positives, first_value(a.negatives) OVER above AS negatives),
        row_number() OVER down AS __eval_order, coalesce(__eval_double(score), 'inf'::DOUBLE) AS threshold,
        cast_to_type(sum(pos) OVER above, pos) AS tp, cast_to_type(sum(neg) OVER above, neg) AS fp,
        -- The total less a running sum is exact for counts, but would leave dust of weights.
        CASE WHEN typeof(pos) = 'DOUBLE' THEN cast_to_type(coalesce(sum(pos) OVER below, 0), pos)
            ELSE first_value(a.positives) OVER above - tp END AS fn,
        CASE WHEN typeof(pos) = 'DOUBLE' THEN cast_to_type(coalesce(sum(neg) OVER below, 0), neg)
            ELSE first_value(a.negatives) OVER above - fp END AS tn,
        coalesce(sum(flagged) OVER above, 0) + coalesce(sum(passed) OVER below, 0) AS spent
    FROM query_table(amounts) a
    WINDOW
        down AS (PARTITION BY __eval_key ORDER BY score DESC NULLS FIRST),
        above AS (down ROWS UNBOUNDED PRECEDING),
        below AS (down ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)
);
