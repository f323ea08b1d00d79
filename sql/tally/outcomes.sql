-- The tally under intervals and tests: what each row contributes to a metric.

-- Whether a model says that a row is positive.
CREATE OR REPLACE MACRO __eval_said(is_positive, output, threshold, pos_label, classes) AS CASE
    WHEN __eval_given(threshold) THEN __eval_reaches(output, threshold)
    ELSE __eval_answer(is_positive, output, pos_label, classes)
END;

-- The rows of one model, `role` 'y_pred', or of two, `role` 'a'. Each has what either model `said`, whether that is a
-- `hit`, what the row costs `if_flagged` and `if_passed`, and its faults in order. `named` are the classes of `labels`.
-- A prediction is checked in full only if it is `doubtful`: if its type or an option allows more than a wrong coding.
CREATE OR REPLACE MACRO __eval_outcome_rows(
    source, y_true, a, pos_label, "by", b, role, metric, average, named, threshold, threshold_a, threshold_b,
    tp_cost, fp_cost, fn_cost, tn_cost, costs, weight, weight_kind, cluster, count,
    extra, fault, row_fault, general_fault
) AS TABLE
SELECT
    *, if(binarised, positive = said_a, __eval_same_class(__eval_y, __eval_a)) AS hit_a,
    if(binarised, positive = said_b, __eval_same_class(__eval_y, __eval_b)) AS hit_b,
    __eval_charge(positive, __eval_tp, __eval_fp) AS if_flagged,
    __eval_charge(NOT positive, __eval_tn, __eval_fn) AS if_passed
FROM (
    SELECT
        *,
        CASE WHEN COLUMNS(if_a_predicts.* EXCLUDE (off))
            THEN __eval_said(positive, __eval_a, __eval_ta, pos_label, CASE WHEN binarised THEN named_classes END)
        END AS said_a, false AS said_a,
        CASE WHEN COLUMNS(if_b_predicts.* EXCLUDE (off))
            THEN __eval_said(positive, __eval_b, __eval_tb, pos_label, CASE WHEN binarised THEN named_classes END)
        END AS said_b, NULL::BOOLEAN AS said_b,
        CASE WHEN COLUMNS(if_sampled.* EXCLUDE (off)) THEN general_fault END AS fault_of_method,
        CASE WHEN NOT (__eval_is_cost(metric) OR metric = 'classes') AND (costs IS NOT NULL OR priced)
            THEN concat('costs do not apply to metric := ''', metric, '''; pass metric := ''mean_cost''')
            ELSE __eval_two_costs_fault(costs, __eval_fp)
        END AS fault_of_costs,
        CASE WHEN COLUMNS(__eval_if_counted.* EXCLUDE (off))
            THEN __eval_counted_cost_fault(__eval_size, __eval_as_written)
        END AS fault_of_means,
        __eval_call_fault AS fault_of_call,
        CASE WHEN COLUMNS(if_sampled.* EXCLUDE (off))
            THEN __eval_sampling_fault(__eval_w, weight_kind, __eval_c, kept)
        END AS fault_of_sample,
        CASE WHEN COLUMNS(if_a_doubtful.* EXCLUDE (off)) THEN __eval_prediction_fault(
            __eval_y, __eval_a, __eval_ta, pos_label, NULL,
            is_binary := binarised, role := role, has_labels := named_classes IS NOT NULL
        ) END AS fault_of_a,
        CASE WHEN COLUMNS(if_b_doubtful.* EXCLUDE (off)) THEN __eval_prediction_fault(
            __eval_y, __eval_b, __eval_tb, pos_label, NULL,
            is_binary := binarised, role := 'b', has_labels := named_classes IS NOT NULL
        ) END AS fault_of_b,
        CASE WHEN COLUMNS(if_a_predicts.* EXCLUDE (off)) THEN __eval_first_of(
            __eval_uncoded_fault('y_true', __eval_y, is_coded, NOT cut_a),
            __eval_uncoded_fault(role, __eval_a, is_coded AND named_classes IS NULL AND NOT cut_a, true)
        ) END AS fault_of_plain_a,
        CASE WHEN COLUMNS(if_b_predicts.* EXCLUDE (off)) THEN if(
            cut_b, __eval_cut_fault('b', __eval_y, __eval_b, __eval_tb),
            __eval_uncoded_fault('b', __eval_b, is_coded AND named_classes IS NULL, true)
        ) END AS fault_of_plain_b,
        CASE WHEN COLUMNS(if_scored.* EXCLUDE (off)) THEN if(
            cut_a OR cut_b, 'threshold does not apply to a metric of scores; leave it out',
            __eval_score_fault(__eval_y, __eval_a, pos_label, NULL, if(__eval_is_loss(metric), metric, NULL), role)
        ) END AS fault_of_score,
        CASE WHEN COLUMNS(if_b_scored.* EXCLUDE (off)) THEN __eval_number_fault('b', __eval_b,
            __eval_probability_fault('b', __eval_y, __eval_b, NULL, if(__eval_is_loss(metric), metric, NULL))
        ) END AS fault_of_rival,
        CASE WHEN COLUMNS(__eval_if_counted.* EXCLUDE (off)) AND kept AND __eval_amount > 0 THEN least(
            __eval_off_grid_fault(__eval_a, __eval_ta, __eval_digits),
            __eval_off_grid_fault(__eval_b, __eval_tb, __eval_digits)
        ) END AS fault_of_grid
    FROM (
        SELECT
            -- A model's own threshold, or else the shared one.
            * REPLACE (
                __eval_pick(__eval_given(__eval_ta), __eval_ta, __eval_t) AS __eval_ta,
                __eval_pick(__eval_given(__eval_tb), __eval_tb, __eval_t) AS __eval_tb
            ),
            __eval_given(__eval_ta) OR __eval_given(__eval_t) AS cut_a,
            __eval_given(__eval_tb) OR __eval_given(__eval_t) AS cut_b,
            __eval_given(__eval_fp) AS priced, __eval_reads_scores(metric) AS scored, named AS named_classes,
            __eval_positive(__eval_y, pos_label) AS positive,
            __eval_y IS NOT NULL AND __eval_a IS NOT NULL AND (__eval_b IS NOT NULL OR role <> 'a') AS kept,
            __eval_takes_any_classes(metric) OR __eval_is_cost(metric) OR metric = 'classes' AS takes_any,
            average = 'binary' AND NOT takes_any OR pos_label IS NOT NULL OR cut_a OR cut_b OR priced AS binarised,
            __eval_pick(binarised, true, NULL::INTEGER) AS boolean_if_binarised,
            binarised AND pos_label IS NULL AS is_coded,
            NOT scored AND (
                pos_label IS NOT NULL OR __eval_given(__eval_ta) OR __eval_given(__eval_tb)
                OR NOT __eval_is_class(__eval_y) OR NOT cut_a AND (
                    typeof([__eval_a]) <> typeof([__eval_y]) OR role = 'a' AND typeof([__eval_b]) <> typeof([__eval_y])
                )
            ) AS doubtful,
            __eval_switch(doubtful) AS if_a_doubtful, __eval_switch(doubtful AND role = 'a') AS if_b_doubtful,
            __eval_switch(scored) AS if_scored, __eval_switch(scored AND role = 'a') AS if_b_scored,
            __eval_switch(__eval_given(__eval_w) OR __eval_given(__eval_c)) AS if_sampled,
            __eval_switch(NOT scored) AS if_a_predicts, __eval_switch(NOT scored AND role = 'a') AS if_b_predicts,
            __eval_switch(metric = 'classes') AS if_classes, __eval_switch(__eval_is_cost(metric)) AS if_cost
        FROM __eval_evaluated(
            source, y_true, a, role, "by", b := b, weight := weight, cluster := cluster, count := count,
            threshold := threshold, threshold_a := threshold_a, threshold_b := threshold_b,
            tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost,
            pos_label := pos_label, extra := extra, fault := fault, row_fault := row_fault
        )
    )
);

-- One row, unless the labels that one model predicts in the named sums show a mistake.
CREATE OR REPLACE MACRO __eval_model_check(
    sums, source, y_true, a, pos_label, role, metric, average, labels, costs
) AS TABLE
WITH __eval_predicted AS NOT MATERIALIZED (
    SELECT *, seen_y AS __eval_y, __eval_pick(role = 'b', seen_b, seen_a) AS __eval_a FROM query_table(sums)
),
__eval_pairs AS (SELECT DISTINCT __eval_y, __eval_a, kept AND amount > 0 AS counted, binarised FROM __eval_predicted),
__eval_judged AS (
    SELECT *, CASE WHEN COLUMNS(if_doubtful.* EXCLUDE (off)) THEN (FROM __eval_pair_check(
        '__eval_pairs', source, y_true, a, pos_label, role := role,
        any_spelling := costs IS NOT NULL AND pos_label IS NULL,
        classes := __eval_named_classes(labels, pos_label, average <> 'binary'),
        is_macro := average = 'macro' AND metric NOT IN ('accuracy', 'error_rate', 'balanced_accuracy', 'mcc', 'kappa')
    )) END AS pairs_ok, __eval_ok(CASE WHEN codings = 3 THEN __eval_coding_fault(__eval_written[1]) END) AS coding_ok
    FROM __eval_described(source, y_true, a), (
        SELECT
            pos_label IS NULL AND labels IS NULL AND typeof(max(boolean_if_binarised)) = 'BOOLEAN' AS is_coded,
            CASE WHEN is_coded THEN bit_or(__eval_codings(__eval_y, __eval_a, true)) END AS codings,
            __eval_switch(NOT is_coded) AS if_doubtful
        FROM __eval_predicted
    )
)
SELECT true AS __eval_model_ok FROM __eval_judged WHERE COLUMNS('_ok$');

-- One scan's tally. Every group has a row. Each stands for `size` rows with the weight `amount` (BIGINT without
-- weights), which are `kept` if every model scored them. With importance weights each has the weight `each_weight`.
-- Of those not kept, `lacks_label` marks the unlabelled. `general_fault` is raised if there is a weight or a cluster.
--
-- `predicted` is a model's class, score, loss or cost, and `rival` the second model's. A cost has `worst` and `best`
-- too: the most and the least that the row could be charged. With a table of `costs` they are still classes.
-- For a metric of any classes, every row is positive and a hit is a prediction of it.
-- The metric 'classes' keeps any classes as they are. Its tally also has `extra`, and what a row costs if `flagged` and
-- if `passed`, before its weight; without the cost options their type is BOOLEAN.
CREATE OR REPLACE MACRO __eval_outcomes(
    source, y_true, a, pos_label, "by", b := NULL, role := 'y_pred', metric := NULL, average := 'binary',
    labels := NULL, threshold := NULL, threshold_a := NULL, threshold_b := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, costs := NULL,
    weight := NULL, weight_kind := NULL, cluster := NULL, count := NULL,
    extra := NULL, fault := NULL, row_fault := NULL, general_fault := NULL
) AS TABLE
WITH __eval_each_row AS (
    SELECT
        __eval_key, __eval_cluster(__eval_c) AS __eval_c, kept, binarised, boolean_if_binarised,
        outcome.actual, outcome.predicted, outcome.rival,
        CASE WHEN COLUMNS(if_cost.* EXCLUDE (off)) THEN if(priced, greatest(if_flagged, if_passed), 1) END AS worst,
        CASE WHEN COLUMNS(if_cost.* EXCLUDE (off)) THEN if(priced, least(if_flagged, if_passed), 0) END AS best,
        CASE WHEN COLUMNS(if_classes.* EXCLUDE (off))
            THEN __eval_pick(__eval_given(__eval_fp), if_flagged, NULL::BOOLEAN)
        END AS flagged,
        CASE WHEN COLUMNS(if_classes.* EXCLUDE (off))
            THEN __eval_pick(__eval_given(__eval_fp), if_passed, NULL::BOOLEAN)
        END AS passed,
        CASE WHEN COLUMNS(if_classes.* EXCLUDE (off)) THEN __eval_exact(__eval_extra) END AS "extra",
        CASE WHEN weight_kind = 'importance' THEN __eval_own_weight END AS each_weight,
        __eval_amount AS amount, __eval_size AS size,
        CASE WHEN scored OR cut_a OR cut_b THEN __eval_digits END AS digits,
        __eval_exact(__eval_y) AS seen_y, CASE WHEN NOT (scored OR cut_a) THEN __eval_exact(__eval_a) END AS seen_a,
        CASE WHEN NOT (scored OR cut_b) THEN __eval_exact(__eval_b) END AS seen_b
    FROM (
        SELECT
            *, struct_extract({
                score: {actual: positive, predicted: __eval_a, rival: __eval_b},
                loss: {
                    actual: true, predicted: __eval_loss(metric, positive, __eval_double(__eval_a)),
                    rival: __eval_loss(metric, positive, __eval_double(__eval_b))
                },
                cost: {
                    actual: true, predicted: if(priced, if(said_a, if_flagged, if_passed), (NOT hit_a)::DOUBLE),
                    rival: if(priced, if(said_b, if_flagged, if_passed), (NOT hit_b)::DOUBLE)
                },
                hit: {actual: true, predicted: hit_a, rival: hit_b},
                class: __eval_row_classes(
                    __eval_y, __eval_a, __eval_b, {actual: positive, predicted: said_a, rival: said_b},
                    typeof(boolean_if_binarised) = 'BOOLEAN'
                )
            }, CASE
                WHEN __eval_is_loss(metric) THEN 'loss' WHEN __eval_reads_scores(metric) THEN 'score'
                WHEN __eval_is_cost(metric) AND costs IS NULL THEN 'cost'
                WHEN __eval_takes_any_classes(metric) THEN 'hit' ELSE 'class'
            END) AS outcome
        FROM __eval_outcome_rows(
            source, y_true, a, pos_label, "by", b := b, role := role, metric := metric, average := average,
            named := __eval_named_classes(labels, pos_label, average <> 'binary'),
            threshold := threshold, threshold_a := threshold_a, threshold_b := threshold_b,
            tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost, costs := costs,
            weight := weight, weight_kind := weight_kind, cluster := cluster, count := count, extra := extra,
            fault := fault, row_fault := row_fault, general_fault := general_fault
        )
    )
    WHERE __eval_first_ok(least(*COLUMNS('^fault_')), coalesce(*COLUMNS('^fault_')), __eval_as_written)
),
__eval_merged AS (
    SELECT
        * EXCLUDE (amount, size, binarised, boolean_if_binarised), cast_to_type(sum(amount), min(amount)) AS amount,
        __eval_all_rows(size) AS size, bool_or(binarised) AS binarised,
        max(boolean_if_binarised) AS boolean_if_binarised
    FROM __eval_each_row GROUP BY ALL
),
-- Losses and importance weights seldom repeat.
__eval_sums AS MATERIALIZED (
    FROM query_table(if(
        __eval_is_loss(metric) OR weight_kind = 'importance' AND metric <> 'classes', '__eval_each_row', '__eval_merged'
    ))
),
__eval_of_one AS (
    FROM __eval_model_check(
        '__eval_sums', source, y_true, a, pos_label,
        role := role, metric := metric, average := average, labels := labels, costs := costs
    )
),
__eval_of_two AS (
    FROM __eval_of_one, __eval_model_check(
        '__eval_sums', source, y_true, b, pos_label,
        role := 'b', metric := metric, average := average, labels := labels, costs := costs
    )
),
__eval_truths AS (SELECT __eval_label(seen_y) AS label FROM (SELECT DISTINCT seen_y FROM __eval_sums)),
__eval_of_scores AS (FROM __eval_label_check('__eval_truths', source, y_true, a, pos_label, b := b)),
__eval_ranked AS (
    SELECT
        __eval_key, model, score, min(digits) AS digits,
        sum(if(actual::BOOLEAN, amount, 0)) AS pos, sum(if(actual::BOOLEAN, 0, amount)) AS neg
    FROM (
        SELECT *, unnest([1, 2]) AS model, unnest([TRY_CAST(predicted AS DOUBLE), TRY_CAST(rival AS DOUBLE)]) AS score
        FROM __eval_sums WHERE __eval_has_digits(digits) AND kept AND amount > 0
    )
    GROUP BY __eval_key, model, score
),
__eval_one_grid AS NOT MATERIALIZED (FROM __eval_digits_check('__eval_sums')),
__eval_few_ties AS (FROM __eval_one_grid, __eval_tie_check('__eval_ranked')),
__eval_plain_prices AS (FROM __eval_one_grid, __eval_cost_key_check(costs, source, y_true, pos_label))
SELECT
    t.* EXCLUDE (__eval_c, seen_y, seen_a, seen_b, digits, boolean_if_binarised),
    __eval_c AS "cluster", seen_y IS NULL AS lacks_label
FROM query_table(CASE
    WHEN __eval_reads_scores(metric) THEN '__eval_of_scores' WHEN role = 'a' THEN '__eval_of_two' ELSE '__eval_of_one'
END), query_table(CASE
    WHEN __eval_is_ranking(metric) THEN '__eval_few_ties' WHEN costs IS NULL THEN '__eval_one_grid'
    ELSE '__eval_plain_prices'
END), (
    FROM __eval_sums UNION ALL BY NAME
    SELECT 0::BIGINT AS size, false AS kept, NULL::DOUBLE AS worst, NULL::DOUBLE AS best
    WHERE __eval_ungrouped("by") = 1
) t;
