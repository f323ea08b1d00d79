-- From the caller's source to checked rows. The caller's expressions are bound here and nowhere
-- else, in queries with no CTE and no name that could capture them. Each source is scanned once.

-- Both macros give __eval_key, `actual`, the model's output, `amount` (the weight, typed as counts are reported:
-- BIGINT without weights, else DOUBLE), `flagged` and `passed` (the weighted cost under each prediction), and `seen`
-- for __eval_label_check. `fault` is about constant options; `row_fault` and `extra` may use the source's columns.
-- struct_extract() picks a type while binding; DuckDB 1.4 cannot wrap that in a scalar macro.
CREATE OR REPLACE MACRO __eval_prediction_rows(
    source, y_true, y_pred, pos_label, "by", threshold := NULL, weight := NULL, is_binary := false, extra := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, fault := NULL, row_fault := NULL
) AS TABLE
SELECT
    __eval_key, __eval_pair.actual, __eval_pair.predicted, __eval_amount AS amount,
    __eval_flagged * __eval_amount AS flagged, __eval_passed * __eval_amount AS passed,
    __eval_binary AS binarised, CASE WHEN __eval_binary THEN __eval_seen END AS seen, __eval_extra AS extra
FROM (
    SELECT
        __eval_key, extra AS __eval_extra,
        is_binary OR __eval_given(threshold) OR pos_label IS NOT NULL AS __eval_binary,
        -- The classes are BOOLEAN for a binary question, and else of the type that both columns share.
        struct_extract({
            flag: {actual: __eval_positive(y_true, pos_label), predicted: __eval_flagged(y_pred, threshold, pos_label)},
            label: {actual: y_true::VARCHAR, predicted: y_pred::VARCHAR},
            number: {actual: y_true, predicted: y_pred}
        }, CASE
            WHEN is_binary OR __eval_given(threshold) OR pos_label IS NOT NULL THEN 'flag'
            WHEN 'BOOLEAN' IN (typeof(y_true), typeof(y_pred)) THEN 'flag'
            WHEN __eval_is_number(y_true) AND __eval_is_number(y_pred) THEN 'number'
            ELSE 'label'
        END) AS __eval_pair,
        struct_extract({one: 1::BIGINT, given: __eval_weight(weight)}, if(__eval_given(weight), 'given', 'one'))
            AS __eval_amount,
        __eval_charge(__eval_positive(y_true, pos_label), tp_cost, fp_cost) AS __eval_flagged,
        __eval_charge(NOT __eval_positive(y_true, pos_label), tn_cost, fn_cost) AS __eval_passed,
        -- A Boolean goes with either coding of numbers.
        {
            y: CASE WHEN typeof(y_true) <> 'BOOLEAN' OR pos_label IS NOT NULL
                THEN __eval_compact_label(y_true, pos_label) END,
            p: CASE WHEN (typeof(y_pred) <> 'BOOLEAN' OR pos_label IS NOT NULL) AND NOT __eval_given(threshold)
                THEN __eval_compact_label(y_pred, pos_label) END
        } AS __eval_seen,
        coalesce(
            row_fault,
            __eval_prediction_fault(y_true, y_pred, threshold, pos_label, weight, is_binary := is_binary),
            __eval_costs_fault(
                CASE WHEN __eval_is_counted(y_true, y_pred, weight) THEN __eval_positive(y_true, pos_label) END,
                tp_cost, fp_cost, fn_cost, tn_cost
            )
        ) AS __eval_fault
    FROM __eval_keyed(source, "by", fault)
)
WHERE __eval_ok(__eval_fault);

-- `only_if` is a constant that may test the types of the source's columns; false gives no rows.
CREATE OR REPLACE MACRO __eval_score_rows(
    source, y_true, y_score, pos_label, "by", weight := NULL, probabilities_for := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, fault := NULL, only_if := true
) AS TABLE
SELECT
    __eval_key, __eval_actual AS actual, __eval_score AS score, __eval_amount AS amount,
    __eval_flagged * __eval_amount AS flagged, __eval_passed * __eval_amount AS passed, __eval_seen AS seen
FROM (
    SELECT
        __eval_key, __eval_positive(y_true, pos_label) AS __eval_actual, y_score AS __eval_score,
        struct_extract({one: 1::BIGINT, given: __eval_weight(weight)}, if(__eval_given(weight), 'given', 'one'))
            AS __eval_amount,
        __eval_charge(__eval_positive(y_true, pos_label), tp_cost, fp_cost) AS __eval_flagged,
        __eval_charge(NOT __eval_positive(y_true, pos_label), tn_cost, fn_cost) AS __eval_passed,
        __eval_compact_label(y_true, pos_label) AS __eval_seen,
        coalesce(
            __eval_score_fault(y_true, y_score, pos_label, weight, probabilities_for),
            __eval_costs_fault(
                CASE WHEN __eval_is_counted(y_true, y_score, weight) THEN __eval_positive(y_true, pos_label) END,
                tp_cost, fp_cost, fn_cost, tn_cost
            )
        ) AS __eval_fault
    FROM __eval_keyed(source, "by", fault)
    WHERE only_if
)
WHERE __eval_ok(__eval_fault);
