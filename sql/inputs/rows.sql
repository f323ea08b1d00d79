-- From the caller's source to checked rows of scores.

-- __eval_key, `actual`, the `score`, which is NULL in a row with no label, `size` and `amount` as __eval_evaluated has
-- them, and for checks of the whole table, the label `seen` and the score's `digits`. `flagged` and `passed` are the
-- weighted cost under each prediction. They are DOUBLE only with cost options, so that a tally's types tell.
-- A verb that `has_limits` must know the `weight_kind`; `square` is then the squared weight of an importance sample.
CREATE OR REPLACE MACRO __eval_score_rows(
    source, y_true, y_score, pos_label, "by", weight := NULL, probabilities_for := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, count := NULL, fault := NULL,
    row_fault := NULL, has_limits := false, weight_kind := NULL, resolution := NULL
) AS TABLE
SELECT
    __eval_key, actual, CASE WHEN __eval_y IS NOT NULL THEN __eval_a END AS score,
    __eval_size AS size, __eval_amount AS amount, flagged, passed,
    CASE WHEN weight_kind = 'importance' THEN __eval_amount::DOUBLE * __eval_own_weight END AS square,
    __eval_compact_label(__eval_y, pos_label) AS seen, __eval_digits AS digits
FROM (
    SELECT
        *, __eval_positive(__eval_y, pos_label) IS true AS actual,
        CASE WHEN COLUMNS(__eval_if_priced.* EXCLUDE (off))
            THEN __eval_charge(actual, __eval_tp, __eval_fp) * __eval_amount
        END AS flagged, NULL::INTEGER AS flagged,
        CASE WHEN COLUMNS(__eval_if_priced.* EXCLUDE (off))
            THEN __eval_charge(NOT actual, __eval_tn, __eval_fn) * __eval_amount
        END AS passed, NULL::INTEGER AS passed,
        __eval_call_fault AS fault_of_call, __eval_number_fault('y_score', __eval_a) AS fault_of_score,
        CASE WHEN COLUMNS(if_doubtful.* EXCLUDE (off))
            THEN __eval_pos_label_fault('y_true', __eval_y, pos_label, __eval_class_fault('y_true', __eval_y))
        END AS fault_of_label,
        __eval_uncoded_fault('y_true', __eval_y, pos_label IS NULL, false) AS fault_of_coding,
        CASE WHEN COLUMNS(if_bounded.* EXCLUDE (off)) THEN __eval_probability_fault(
            'y_score', __eval_y, __eval_a, __eval_w, if(resolution IS NULL, probabilities_for, 'resolution')
        ) END AS fault_of_range,
        CASE WHEN COLUMNS(__eval_if_weighted.* EXCLUDE (off)) AND has_limits
            THEN __eval_sampling_fault(__eval_w, weight_kind, NULL, __eval_y IS NOT NULL AND __eval_a IS NOT NULL)
        END AS fault_of_sample
    FROM (
        SELECT
            *, __eval_switch(pos_label IS NOT NULL OR NOT __eval_is_class(__eval_y)) AS if_doubtful,
            __eval_switch(resolution IS NOT NULL OR probabilities_for IS NOT NULL) AS if_bounded
        FROM __eval_evaluated(
            source, y_true, y_score, 'y_score', "by", weight := weight, count := count, pos_label := pos_label,
            tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost, row_fault := row_fault,
            fault := coalesce(fault, if(resolution IS NULL, NULL, __eval_whole_fault('resolution', resolution, 1)))
        )
    )
)
WHERE __eval_first_ok(least(*COLUMNS('^fault_')), coalesce(*COLUMNS('^fault_')), __eval_as_written);

-- Whether each of those rows stands for itself alone, at its exact score. Only types are read.
CREATE OR REPLACE MACRO __eval_is_single(size, amount, digits) AS
    typeof(size) = 'INTEGER' AND typeof(amount) = 'BIGINT' AND NOT __eval_has_digits(digits);
