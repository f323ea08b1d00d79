-- The tally of hard predictions for tests, which need to know how the rows were sampled.

-- Classes as __eval_cells reads them, with the other columns of __eval_outcomes and `extra`. `flagged` and `passed` are
-- what a row costs under each prediction, before its weight; without the cost options their type is BOOLEAN.
CREATE OR REPLACE MACRO __eval_sampled_cells(
    source, y_true, y_pred, pos_label, "by", threshold := NULL, weight := NULL, weight_kind := NULL, cluster := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, extra := NULL, any_spelling := false,
    count := NULL, fault := NULL, row_fault := NULL, labels := NULL
) AS TABLE
WITH __eval_sums AS MATERIALIZED (
    SELECT * EXCLUDE (amount, size), cast_to_type(sum(amount), min(amount)) AS amount, __eval_all_rows(size) AS size
    FROM (
        SELECT
            __eval_key, __eval_cluster(__eval_c) AS __eval_c, actual, predicted, seen_y, seen_p, binarised,
            amount, size, digits,
            struct_extract(
                {text: __eval_if_text(r.extra), other: r.extra}, if(__eval_is_varchar(r.extra), 'text', 'other')
            ) AS "extra",
            CASE WHEN weight_kind = 'importance' THEN own_weight END AS each_weight, unnest(struct_extract({
                given: {flagged: __eval_flagged, passed: __eval_passed},
                none: {flagged: NULL::BOOLEAN, passed: NULL::BOOLEAN}
            }, if(__eval_given(__eval_fp), 'given', 'none')))
        FROM __eval_prediction_rows(
            source, y_true, y_pred, pos_label, "by", threshold := threshold, weight := weight, cluster := cluster,
            tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost, extra := extra,
            count := count, classes := __eval_label_texts(labels), row_fault := row_fault,
            fault := coalesce(fault, __eval_weight_kind_fault(weight_kind), __eval_labels_fault(labels))
        ) r
        WHERE __eval_row_ok(coalesce(
            __eval_sampling_fault(__eval_w, weight_kind, r.__eval_c, actual IS NOT NULL AND predicted IS NOT NULL),
            __eval_counted_cost_fault(size, __eval_as_written)
        ), __eval_as_written)
    )
    GROUP BY ALL
),
__eval_pairs AS (
    SELECT seen_y, seen_p, actual, predicted, binarised, max(amount) AS amount FROM __eval_sums GROUP BY ALL
),
__eval_seen AS (FROM __eval_seen_pairs('__eval_pairs'))
SELECT t.* EXCLUDE (__eval_c, seen_y, seen_p, digits), __eval_c AS "cluster"
FROM __eval_pair_check(
    '__eval_seen', source, y_true, pos_label, y_pred,
    classes := __eval_label_texts(labels), any_spelling := any_spelling
), __eval_digits_check('__eval_sums'), (
    -- Each coalesce gives the two columns one type.
    SELECT
        * REPLACE (coalesce(actual, predicted) AS actual, coalesce(predicted, actual) AS predicted),
        actual IS NOT NULL AND predicted IS NOT NULL AS kept
    FROM __eval_sums
    UNION ALL BY NAME SELECT 0::BIGINT AS size, false AS kept WHERE __eval_ungrouped("by") = 1
) t;
