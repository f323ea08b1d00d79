-- From the caller's source to checked rows. The caller's expressions are bound here and nowhere
-- else, in queries with no CTE and no name that could capture them. Each source is scanned once.

-- A label as the checks of the whole table need it, in as few bytes as possible.
CREATE OR REPLACE MACRO __eval_seen(x, pos_label) AS struct_extract(
    {code: TRY_CAST(x AS TINYINT), label: __eval_label(x)},
    CASE WHEN pos_label IS NULL THEN 'code' ELSE 'label' END
);

-- Which type the classes take: BOOLEAN for a binary question, else the one that both columns share.
CREATE OR REPLACE MACRO __eval_class_type(y_true, y_pred, is_binary) AS CASE
    WHEN is_binary OR 'BOOLEAN' IN (typeof(y_true), typeof(y_pred)) THEN 'flag'
    WHEN __eval_kind(y_true) IN ('integer', 'float') AND __eval_kind(y_pred) IN ('integer', 'float') THEN 'number'
    ELSE 'label'
END;

-- struct_extract() picks a type while binding; DuckDB 1.4 cannot wrap that in a scalar macro.
-- An amount is a row's weight, typed as counts are reported: BIGINT without weights, else DOUBLE.
-- Both row macros give __eval_key, actual, the model's output, amount, `flagged` and `passed` (the
-- row's weighted cost under each prediction), `seen` for __eval_verdict, and the caller's `extra`.
-- `fault` is about constant options; `row_fault` may look at the source's columns.
CREATE OR REPLACE MACRO __eval_prediction_rows(
    source, y_true, y_pred, threshold, pos_label, weight, "by", is_binary,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL,
    fault := NULL, row_fault := NULL, extra := NULL, role := 'y_pred'
) AS TABLE
SELECT
    __eval_key, __eval_pair.actual, __eval_pair.predicted, __eval_amount AS amount,
    __eval_flagged * __eval_amount AS flagged, __eval_passed * __eval_amount AS passed,
    __eval_binary AS binarised, CASE WHEN __eval_binary THEN __eval_seen END AS seen, __eval_extra AS extra
FROM (
    SELECT
        __eval_key,
        is_binary OR __eval_given(threshold) OR pos_label IS NOT NULL AS __eval_binary,
        struct_extract({
            flag: {actual: __eval_positive(y_true, pos_label), predicted: __eval_flagged(y_pred, threshold, pos_label)},
            label: {actual: y_true::VARCHAR, predicted: y_pred::VARCHAR},
            number: {actual: y_true, predicted: y_pred}
        }, __eval_class_type(y_true, y_pred, is_binary OR __eval_given(threshold) OR pos_label IS NOT NULL)) AS __eval_pair,
        struct_extract({one: 1::BIGINT, given: __eval_weight(weight)}, if(__eval_given(weight), 'given', 'one')) AS __eval_amount,
        __eval_charge(__eval_positive(y_true, pos_label), true, tp_cost, fp_cost, fn_cost, tn_cost) AS __eval_flagged,
        __eval_charge(__eval_positive(y_true, pos_label), false, tp_cost, fp_cost, fn_cost, tn_cost) AS __eval_passed,
        -- A Boolean goes with either coding of numbers.
        {
            y: CASE WHEN typeof(y_true) <> 'BOOLEAN' OR pos_label IS NOT NULL THEN __eval_seen(y_true, pos_label) END,
            p: CASE WHEN (typeof(y_pred) <> 'BOOLEAN' OR pos_label IS NOT NULL) AND NOT __eval_given(threshold)
                THEN __eval_seen(y_pred, pos_label)
            END
        } AS __eval_seen,
        extra AS __eval_extra,
        coalesce(
            row_fault,
            __eval_prediction_fault(y_true, y_pred, threshold, pos_label, weight, is_binary, role),
            __eval_costs_fault(
                CASE WHEN __eval_counts(y_true, y_pred, weight) THEN __eval_positive(y_true, pos_label) END,
                tp_cost, fp_cost, fn_cost, tn_cost
            )
        ) AS __eval_fault
    FROM __eval_keyed(source, "by", fault)
)
WHERE __eval_ok(__eval_fault);

-- `only_if` is a constant that may test the types of the source's columns; false gives no rows.
CREATE OR REPLACE MACRO __eval_score_rows(
    source, y_true, y_score, pos_label, weight, "by",
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, probabilities_for := NULL,
    fault := NULL, row_fault := NULL, extra := NULL, role := 'y_score', only_if := true
) AS TABLE
SELECT
    __eval_key, __eval_actual AS actual, __eval_score AS score, __eval_amount AS amount,
    __eval_flagged * __eval_amount AS flagged, __eval_passed * __eval_amount AS passed,
    __eval_seen AS seen, __eval_extra AS extra
FROM (
    SELECT
        __eval_key,
        __eval_positive(y_true, pos_label) AS __eval_actual,
        y_score AS __eval_score,
        struct_extract({one: 1::BIGINT, given: __eval_weight(weight)}, if(__eval_given(weight), 'given', 'one')) AS __eval_amount,
        __eval_charge(__eval_positive(y_true, pos_label), true, tp_cost, fp_cost, fn_cost, tn_cost) AS __eval_flagged,
        __eval_charge(__eval_positive(y_true, pos_label), false, tp_cost, fp_cost, fn_cost, tn_cost) AS __eval_passed,
        __eval_seen(y_true, pos_label) AS __eval_seen,
        extra AS __eval_extra,
        coalesce(
            row_fault,
            __eval_score_fault(y_true, y_score, pos_label, weight, probabilities_for, role),
            __eval_costs_fault(
                CASE WHEN __eval_counts(y_true, y_score, weight) THEN __eval_positive(y_true, pos_label) END,
                tp_cost, fp_cost, fn_cost, tn_cost
            )
        ) AS __eval_fault
    FROM __eval_keyed(source, "by", fault)
    WHERE only_if
)
WHERE __eval_ok(__eval_fault);

-- One row, unless the table's labels, taken together, show a mistake. `seen` names a table whose
-- column `label` holds what the rows saw. Put it first in FROM, beside the tally that it guards.
-- The source is only bound, to word the error: LIMIT 0 reads no rows.
CREATE OR REPLACE MACRO __eval_verdict(seen, source, y_true, pos_label) AS TABLE
SELECT true AS __eval_sound
FROM
    (
        SELECT __eval_column('y_true', y_true) AS __eval_described
        FROM (SELECT 1 AS __eval_one) LEFT JOIN (FROM query_table(source) LIMIT 0) ON true
    ),
    (
        SELECT list_sort(list(DISTINCT label::VARCHAR) FILTER (label IS NOT NULL), 'ASC') AS __eval_labels
        FROM query_table(seen)
    )
WHERE __eval_ok(CASE
    WHEN pos_label IS NULL AND list_has_all(__eval_labels, ['-1', '0'])
        THEN __eval_coding_fault(__eval_described || ' or the predictions')
    WHEN len(__eval_labels) > 1 AND NOT list_contains(__eval_labels, __eval_label(pos_label)) THEN concat(
        'pos_label ', __eval_show(pos_label), ' does not occur in ', __eval_described, ' or the predictions; pass one of ''',
        array_to_string(__eval_labels[:10], ''', '''), '''', CASE WHEN len(__eval_labels) > 10 THEN ' or more' END
    )
END);
