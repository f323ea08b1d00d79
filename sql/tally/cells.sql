-- The tally of hard predictions.

-- Per group and pair of classes, `amount`, the costs, n and n_dropped. Every group has a
-- row, even if nothing in it counts: such rows have NULL classes and no amount.
-- `classes`, `any_spelling` and `is_macro` are for __eval_pair_check.
CREATE OR REPLACE MACRO __eval_cells(
    source, y_true, y_pred, pos_label, "by", threshold := NULL, weight := NULL, is_binary := false,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, fault := NULL, row_fault := NULL,
    count := NULL, classes := NULL::VARCHAR[], any_spelling := false, is_macro := false
) AS TABLE
WITH __eval_sums AS MATERIALIZED (
    SELECT
        __eval_key, actual, predicted, seen_y, seen_p, binarised, extra AS priced,
        __eval_coarsest(digits) AS coarsest, __eval_finest(digits) AS finest,
        cast_to_type(sum(amount), min(amount)) AS amount, __eval_all_rows(size) AS size,
        sum(flagged) FILTER (amount > 0) AS flagged, sum(passed) FILTER (amount > 0) AS passed
    FROM __eval_prediction_rows(
        source, y_true, y_pred, pos_label, "by", threshold := threshold, weight := weight, is_binary := is_binary,
        tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost,
        count := count, fault := fault, row_fault := row_fault, extra := __eval_given(fp_cost), classes := classes
    )
    GROUP BY ALL
),
__eval_seen AS (FROM __eval_seen_pairs('__eval_sums')),
__eval_marked AS (
    SELECT *, actual IS NOT NULL AND predicted IS NOT NULL AS kept, kept AND amount > 0 AS counted FROM __eval_sums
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
FROM __eval_pair_check(
    '__eval_seen', source, y_true, pos_label, y_pred,
    classes := classes, any_spelling := any_spelling, is_macro := is_macro
), (
    SELECT count(*) AS __eval_pairs FROM __eval_marked
    HAVING __eval_ok(coalesce(
        __eval_mixed_digits_fault(min(coarsest), max(finest)), __eval_overflow_fault(sum(amount) FILTER (counted))
    ))
), __eval_marked c
GROUP BY 1, 2, 3;
