-- From the caller's source to checked rows. Each source is scanned once.

-- Both macros give __eval_key, `actual`, the model's output, `size` (the rows that this one stands for), `amount`
-- (their weight, typed as counts are reported: BIGINT without weights, else DOUBLE), `flagged` and `passed` (their
-- weighted cost under each prediction), and for checks of the whole table, the labels `seen` and a score's `digits`.
-- struct_extract() picks a type while binding; DuckDB 1.4 cannot wrap that in a scalar macro, and computes every field
-- that no CASE rules out.
CREATE OR REPLACE MACRO __eval_prediction_rows(
    source, y_true, y_pred, pos_label, "by", threshold := NULL, weight := NULL, is_binary := false, extra := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, cluster := NULL,
    count := NULL, fault := NULL, row_fault := NULL, classes := NULL::VARCHAR[]
) AS TABLE
SELECT
    __eval_key, __eval_pair.actual, __eval_pair.predicted, __eval_size AS size, __eval_amount AS amount,
    __eval_flagged * __eval_amount AS flagged, __eval_passed * __eval_amount AS passed,
    __eval_binary AS binarised, __eval_seen_y AS seen_y, __eval_seen_p AS seen_p, __eval_extra AS extra,
    CASE WHEN __eval_given(__eval_t) THEN __eval_digits END AS digits,
    __eval_own_weight AS own_weight, __eval_flagged, __eval_passed, __eval_fp, __eval_w, __eval_c, __eval_as_written
FROM (
    SELECT
        __eval_key, __eval_extra, __eval_as_written, __eval_size, __eval_fp, __eval_w, __eval_c, __eval_t,
        __eval_digits,
        is_binary OR __eval_given(__eval_fp) OR __eval_given(__eval_t) OR pos_label IS NOT NULL AS __eval_binary,
        -- The classes are BOOLEAN for a binary question, and else of the type that both columns share.
        struct_extract({
            flag: {
                actual: __eval_positive(__eval_y, pos_label),
                predicted: __eval_answer(__eval_y, __eval_a, __eval_t, pos_label, if(__eval_binary, classes, NULL))
            },
            label: CASE WHEN NOT __eval_binary
                THEN {actual: __eval_text(__eval_y), predicted: __eval_text(__eval_a)} END,
            number: {actual: __eval_y, predicted: __eval_a}
        }, CASE
            WHEN is_binary OR __eval_given(__eval_fp) OR __eval_given(__eval_t) OR pos_label IS NOT NULL THEN 'flag'
            WHEN 'BOOLEAN' IN (typeof(__eval_y), typeof(__eval_a)) THEN 'flag'
            WHEN __eval_is_number(__eval_y) AND __eval_is_number(__eval_a) THEN 'number'
            ELSE 'label'
        END) AS __eval_pair,
        struct_extract({one: 1::BIGINT, given: __eval_weight(__eval_w)}, if(__eval_given(__eval_w), 'given', 'one'))
            AS __eval_own_weight,
        __eval_own_weight * __eval_size AS __eval_amount,
        __eval_charge(__eval_positive(__eval_y, pos_label), __eval_tp, __eval_fp) AS __eval_flagged,
        __eval_charge(NOT __eval_positive(__eval_y, pos_label), __eval_tn, __eval_fn) AS __eval_passed,
        -- A Boolean goes with either coding of numbers.
        CASE WHEN __eval_binary AND (typeof(__eval_y) <> 'BOOLEAN' OR pos_label IS NOT NULL OR classes IS NOT NULL)
            THEN __eval_compact_label(__eval_y, pos_label) END AS __eval_seen_y,
        CASE WHEN __eval_binary AND (typeof(__eval_a) <> 'BOOLEAN' OR pos_label IS NOT NULL)
            AND NOT __eval_given(__eval_t)
        THEN if(classes IS NULL, __eval_compact_label(__eval_a, pos_label), __eval_compact_class(__eval_a, pos_label))
        END AS __eval_seen_p,
        __eval_first_of(
            __eval_call_fault,
            __eval_prediction_fault(
                __eval_y, __eval_a, __eval_t, pos_label, __eval_w, is_binary := is_binary OR __eval_given(__eval_fp),
                has_labels := classes IS NOT NULL
            ),
            __eval_costs_fault(
                __eval_counted_class(__eval_y, __eval_a, pos_label, __eval_w),
                __eval_tp, __eval_fp, __eval_fn, __eval_tn
            ),
            CASE WHEN __eval_is_counted(__eval_y, __eval_a, __eval_w)
                THEN __eval_off_grid_fault(__eval_a, __eval_t, __eval_digits)
            END
        ) AS __eval_fault
    FROM __eval_evaluated(
        source, y_true, y_pred, 'y_pred', "by", threshold := threshold, weight := weight, extra := extra,
        tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost,
        cluster := cluster, count := count, fault := fault, row_fault := row_fault
    )
)
WHERE __eval_row_ok(__eval_fault, __eval_as_written);

-- Here `flagged` and `passed` are DOUBLE only with cost options, so that a tally's types say whether it has costs.
-- The `score` of a row with no label is NULL.
-- A verb that `has_limits` must know the `weight_kind`; `square` is then the squared weight of an importance sample.
CREATE OR REPLACE MACRO __eval_score_rows(
    source, y_true, y_score, pos_label, "by", weight := NULL, probabilities_for := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, count := NULL, fault := NULL, only_if := true,
    row_fault := NULL, has_limits := false, weight_kind := NULL, resolution := NULL
) AS TABLE
SELECT
    __eval_key, __eval_actual AS actual, CASE WHEN __eval_actual IS NOT NULL THEN __eval_a END AS score,
    __eval_size AS size, __eval_amount AS amount, __eval_costs.flagged, __eval_costs.passed,
    CASE WHEN weight_kind = 'importance' THEN __eval_amount::DOUBLE * __eval_own_weight END AS square,
    __eval_seen AS seen, __eval_digits AS digits
FROM (
    SELECT
        __eval_key, __eval_a, __eval_as_written, __eval_size, __eval_digits,
        __eval_positive(__eval_y, pos_label) AS __eval_actual,
        struct_extract({one: 1::BIGINT, given: __eval_weight(__eval_w)}, if(__eval_given(__eval_w), 'given', 'one'))
            AS __eval_own_weight,
        __eval_own_weight * __eval_size AS __eval_amount,
        struct_extract({none: {flagged: NULL::INTEGER, passed: NULL::INTEGER}, given: {
            flagged: __eval_charge(__eval_positive(__eval_y, pos_label), __eval_tp, __eval_fp) * __eval_amount,
            passed: __eval_charge(NOT __eval_positive(__eval_y, pos_label), __eval_tn, __eval_fn) * __eval_amount
        }}, if(__eval_given(__eval_fp), 'given', 'none')) AS __eval_costs,
        __eval_compact_label(__eval_y, pos_label) AS __eval_seen,
        __eval_first_of(
            __eval_call_fault,
            __eval_score_fault(
                __eval_y, __eval_a, pos_label, __eval_w, if(resolution IS NULL, probabilities_for, 'resolution')
            ),
            CASE WHEN has_limits
                THEN __eval_sampling_fault(__eval_w, weight_kind, NULL, __eval_y IS NOT NULL AND __eval_a IS NOT NULL)
            END,
            __eval_costs_fault(
                __eval_counted_class(__eval_y, __eval_a, pos_label, __eval_w),
                __eval_tp, __eval_fp, __eval_fn, __eval_tn
            )
        ) AS __eval_fault
    FROM __eval_evaluated(
        source, y_true, y_score, 'y_score', "by", weight := weight, count := count, only_if := only_if,
        tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost, row_fault := row_fault,
        fault := coalesce(fault, if(resolution IS NULL, NULL, __eval_whole_fault('resolution', resolution, 1)))
    )
)
WHERE __eval_row_ok(__eval_fault, __eval_as_written);
