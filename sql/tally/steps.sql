-- The tally of scores.

-- Per group and distinct score, `pos`, `neg`, the costs and the squared weights. `resolution` or `limits` pool
-- the scores into buckets, each under its lowest score. Every group also has one row with a NULL
-- score and no amounts, which holds n, n_dropped and the totals `positives` and `negatives`.
CREATE OR REPLACE MACRO __eval_score_counts(
    source, y_true, y_score, pos_label, "by", weight := NULL, resolution := NULL, limits := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL,
    probabilities_for := NULL, fault := NULL, only_if := true, count := NULL,
    row_fault := NULL, has_limits := false, weight_kind := NULL
) AS TABLE
WITH __eval_sums AS MATERIALIZED (
    SELECT
        __eval_key, seen, grouping(seen) = 0 AS is_label, bucket, min(score) FILTER (counted) AS score,
        __eval_total(amount, counted AND actual) AS pos, __eval_total(amount, counted AND NOT actual) AS neg,
        sum(flagged) FILTER (counted) AS flagged, sum(passed) FILTER (counted) AS passed,
        sum(square) FILTER (counted AND actual) AS pos_squares,
        sum(square) FILTER (counted AND NOT actual) AS neg_squares,
        __eval_rows(size, kept) AS n, __eval_rows(size, NOT kept) AS n_dropped
    FROM (
        SELECT
            *, actual IS NOT NULL AND score IS NOT NULL AS kept, kept AND amount > 0 AS counted,
            CASE
                WHEN resolution IS NOT NULL THEN __eval_edges_reached(score, TRY_CAST(resolution AS DOUBLE))
                WHEN limits IS NOT NULL
                    THEN len(list_filter(limits::DOUBLE[], lambda __eval_limit: __eval_reaches(score, __eval_limit)))
            END AS bucket,
            CASE WHEN resolution IS NULL AND limits IS NULL THEN score END AS exact
        FROM __eval_score_rows(
            source, y_true, y_score, pos_label, "by", weight := weight, count := count, only_if := only_if,
            tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost,
            row_fault := row_fault, has_limits := has_limits, weight_kind := weight_kind,
            probabilities_for := if(resolution IS NULL, probabilities_for, 'resolution'),
            fault := coalesce(fault, if(resolution IS NULL, NULL, __eval_whole_fault('resolution', resolution, 1)))
        )
    )
    GROUP BY GROUPING SETS ((__eval_key, bucket, exact), (seen))
),
__eval_seen AS (SELECT seen AS label FROM __eval_sums WHERE is_label)
SELECT __eval_key, bucket, score, pos, neg, flagged, passed, pos_squares, neg_squares
FROM __eval_sums WHERE NOT is_label AND score IS NOT NULL
UNION ALL BY NAME
SELECT sizes.* FROM __eval_label_check('__eval_seen', source, y_true, pos_label), (
    SELECT
        __eval_key, 0::BIGINT AS pos, 0::BIGINT AS neg,
        __eval_total(r.pos) AS positives, __eval_total(r.neg) AS negatives,
        coalesce(sum(n), 0)::BIGINT AS n, coalesce(sum(n_dropped), 0)::BIGINT AS n_dropped
    FROM __eval_sums r WHERE NOT is_label
    GROUP BY GROUPING SETS ((__eval_key), ()) HAVING grouping(__eval_key) = __eval_ungrouped("by")
) sizes
WHERE __eval_ok(__eval_overflow_fault(positives + negatives));

-- The named score counts with their running cells and cost, from the highest score down.
-- The row with no score comes first, as __eval_order 1: it flags nothing. Every row gets its totals.
-- Sums from the far end are slow, so take from here only what you need: the rest is planned away.
CREATE OR REPLACE MACRO __eval_steps(score_counts) AS TABLE
SELECT * EXCLUDE (spent), CASE WHEN typeof(flagged) = 'DOUBLE' THEN spent ELSE (fp + fn)::DOUBLE END AS cost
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
    FROM query_table(score_counts) a
    WINDOW
        down AS (PARTITION BY __eval_key ORDER BY score DESC NULLS FIRST),
        above AS (down ROWS UNBOUNDED PRECEDING),
        below AS (down ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)
)
WHERE CASE WHEN typeof(flagged) = 'DOUBLE' THEN __eval_ok(__eval_overflow_fault(spent, 'weighted costs')) ELSE true END;

-- The same steps, charged by the table `costs` if one is named.
CREATE OR REPLACE MACRO __eval_priced_steps(score_counts, costs, pos_label) AS TABLE
WITH __eval_as_tallied AS NOT MATERIALIZED (FROM __eval_steps(score_counts)),
__eval_by_table AS (
    SELECT s.* REPLACE (tp * p.tp_price + fp * p.fp_price + fn * p.fn_price + tn * p.tn_price AS cost)
    FROM __eval_as_tallied s, __eval_cell_prices(costs, pos_label) p
),
__eval_checked AS (FROM __eval_by_table WHERE __eval_ok(__eval_overflow_fault(cost, 'weighted costs')))
FROM query_table(if(costs IS NULL, '__eval_as_tallied', '__eval_checked'));

-- The points of a curve: the steps of the groups in which something counts.
CREATE OR REPLACE MACRO __eval_curve(
    source, y_true, y_score, pos_label, "by", weight, count, resolution := NULL
) AS TABLE
WITH __eval_tally AS (
    FROM __eval_score_counts(
        source, y_true, y_score, pos_label, "by", weight := weight, count := count, resolution := resolution
    )
)
SELECT __eval_key, __eval_order, threshold, tp, fp, fn, tn FROM __eval_steps('__eval_tally')
WHERE positives + negatives > 0;
