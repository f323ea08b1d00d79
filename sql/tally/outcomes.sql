-- The tally under intervals and tests: what each row contributes to a metric.

-- A model's own threshold, or else the shared one.
CREATE OR REPLACE MACRO __eval_either(own, shared) AS if(__eval_given(own), own, shared);

CREATE OR REPLACE MACRO __eval_model_fault(
    y_true, output, own, shared, pos_label, metric, is_binary, role, has_labels
) AS CASE
    WHEN NOT __eval_reads_scores(metric) THEN coalesce(
        CASE WHEN __eval_given(own) THEN __eval_threshold_fault(y_true, output, own)
            ELSE __eval_threshold_fault(y_true, output, shared) END,
        __eval_prediction_fault(
            y_true, output, __eval_either(own, shared), pos_label, NULL, is_binary := is_binary, role := role,
            has_labels := has_labels
        )
    )
    WHEN __eval_given(own) OR __eval_given(shared) THEN 'threshold does not apply to a metric of scores; leave it out'
    ELSE __eval_score_fault(y_true, output, pos_label, NULL, if(__eval_is_loss(metric), metric, NULL), role := role)
END;

-- The checked rows of one model, `role` 'y_pred', or of two, `role` 'a'. `__eval_classes` has the classes of the label
-- and of both models, which are BOOLEAN for a binary question. `general_fault` is raised if there is a weight or a
-- cluster.
CREATE OR REPLACE MACRO __eval_outcome_rows(
    source, y_true, a, pos_label, "by", b, role, metric, average, threshold, threshold_a, threshold_b,
    tp_cost, fp_cost, fn_cost, tn_cost, costs, weight, weight_kind, cluster, count, fault, general_fault, classes
) AS TABLE
SELECT
    __eval_key, kept, positive, binarised, __eval_classes, __eval_a, __eval_b, __eval_cluster(__eval_c) AS __eval_c,
    if(binarised, positive = said_a, __eval_same_class(__eval_y, __eval_a)) AS hit_a, said_a,
    if(binarised, positive = said_b, __eval_same_class(__eval_y, __eval_b)) AS hit_b, said_b,
    labels.y AS seen_y, if(scored OR cut_a, NULL, labels.a) AS seen_a, if(scored OR cut_b, NULL, labels.b) AS seen_b,
    __eval_given(__eval_fp) AS priced, __eval_charge(positive, __eval_tp, __eval_fp) AS flagged,
    __eval_charge(NOT positive, __eval_tn, __eval_fn) AS passed,
    struct_extract({one: 1::BIGINT, given: __eval_weight(__eval_w)}, if(__eval_given(__eval_w), 'given', 'one'))
        AS own_weight,
    __eval_size AS size, CASE WHEN scored OR cut_a OR cut_b THEN __eval_digits END AS digits
FROM (
    SELECT
        *, __eval_positive(__eval_y, pos_label) AS positive,
        __eval_y IS NOT NULL AND __eval_a IS NOT NULL AND (__eval_b IS NOT NULL OR role <> 'a') AS kept,
        __eval_reads_scores(metric) AS scored,
        __eval_given(__eval_ta) OR __eval_given(__eval_t) AS cut_a,
        __eval_given(__eval_tb) OR __eval_given(__eval_t) AS cut_b,
        NOT (__eval_takes_any_classes(metric) OR __eval_is_cost(metric) OR average <> 'binary')
            OR pos_label IS NOT NULL OR cut_a OR cut_b OR __eval_given(__eval_fp) AS binarised,
        __eval_answer(__eval_y, __eval_a, __eval_either(__eval_ta, __eval_t), pos_label, if(binarised, classes, NULL))
            AND NOT scored AS said_a,
        __eval_answer(__eval_y, __eval_b, __eval_either(__eval_tb, __eval_t), pos_label, if(binarised, classes, NULL))
            AND NOT scored AS said_b,
        struct_extract({
            flag: {actual: positive, predicted: said_a, rival: said_b},
            label: {actual: __eval_text(__eval_y), predicted: __eval_text(__eval_a), rival: __eval_text(__eval_b)},
            number: {
                actual: TRY_CAST(__eval_y AS HUGEINT), predicted: TRY_CAST(__eval_a AS HUGEINT),
                rival: TRY_CAST(__eval_b AS HUGEINT)
            }
        }, CASE
            WHEN binarised OR typeof(__eval_y) = 'BOOLEAN' THEN 'flag'
            WHEN __eval_is_text(__eval_y) THEN 'label' ELSE 'number'
        END) AS __eval_classes,
        struct_extract({
            text: {y: __eval_if_text(__eval_y), 'a': __eval_if_text(__eval_a), 'b': __eval_if_text(__eval_b)},
            other: {
                y: __eval_compact_class(__eval_y, pos_label),
                'a': CASE WHEN NOT (scored OR cut_a) THEN __eval_compact_class(__eval_a, pos_label) END,
                'b': CASE WHEN NOT (scored OR cut_b) THEN __eval_compact_class(__eval_b, pos_label) END
            }
        }, if(__eval_is_text(__eval_y), 'text', 'other')) AS labels,
        coalesce(
            __eval_call_fault,
            CASE WHEN __eval_given(__eval_w) OR __eval_given(__eval_c) THEN general_fault END,
            CASE WHEN NOT __eval_is_cost(metric) AND (costs IS NOT NULL OR __eval_given(__eval_fp))
                THEN concat('costs do not apply to metric := ''', metric, '''; pass metric := ''mean_cost''')
            END,
            coalesce(
                __eval_two_costs_fault(costs, __eval_fp), __eval_counted_cost_fault(__eval_size, __eval_as_written)
            ),
            __eval_sampling_fault(__eval_w, weight_kind, __eval_c, kept),
            __eval_costs_fault(
                CASE WHEN kept AND __eval_weight(__eval_w) > 0 THEN positive END,
                __eval_tp, __eval_fp, __eval_fn, __eval_tn
            ),
            __eval_model_fault(
                __eval_y, __eval_a, __eval_ta, __eval_t, pos_label,
                metric := metric, is_binary := binarised, role := role, has_labels := classes IS NOT NULL
            ),
            CASE WHEN role = 'a' THEN __eval_model_fault(
                __eval_y, __eval_b, __eval_tb, __eval_t, pos_label,
                metric := metric, is_binary := binarised, role := 'b', has_labels := classes IS NOT NULL
            ) END,
            CASE WHEN kept AND __eval_weight(__eval_w) > 0 THEN coalesce(
                __eval_off_grid_fault(__eval_a, __eval_either(__eval_ta, __eval_t), __eval_digits),
                __eval_off_grid_fault(__eval_b, __eval_either(__eval_tb, __eval_t), __eval_digits)
            ) END
        ) AS __eval_fault
    FROM __eval_evaluated(
        source, y_true, a, role, "by", b := b, weight := weight, cluster := cluster, count := count, fault := fault,
        threshold := threshold, threshold_a := threshold_a, threshold_b := threshold_b,
        tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost
    )
)
WHERE __eval_row_ok(__eval_fault, __eval_as_written);

-- One scan's tally. Every group has a row. Each stands for `size` rows with the weight `amount` (BIGINT without
-- weights), which are `kept` if every model scored them. With importance weights each has the weight `each_weight`.
--
-- `predicted` is a model's class, score, loss or cost, and `rival` the second model's. A cost has `worst` and `best`
-- too: the most and the least that the row could be charged. With a table of `costs` they are still classes.
-- For a metric of any classes, every row is positive and a hit is a prediction of it.
CREATE OR REPLACE MACRO __eval_outcomes(
    source, y_true, a, pos_label, "by", b := NULL, role := 'y_pred', metric := NULL, average := 'binary',
    labels := NULL, threshold := NULL, threshold_a := NULL, threshold_b := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, costs := NULL,
    weight := NULL, weight_kind := NULL, cluster := NULL, count := NULL, fault := NULL, general_fault := NULL
) AS TABLE
WITH __eval_each_row AS (
    SELECT
        __eval_key, __eval_c, seen_y, seen_a, seen_b, kept, binarised, digits,
        outcome.actual, outcome.predicted, outcome.rival,
        CASE WHEN __eval_is_cost(metric) THEN if(priced, greatest(flagged, passed), 1) END AS worst,
        CASE WHEN __eval_is_cost(metric) THEN if(priced, least(flagged, passed), 0) END AS best,
        CASE WHEN weight_kind = 'importance' THEN own_weight END AS each_weight, own_weight * size AS amount, size
    FROM (
        SELECT *, struct_extract({
            score: {actual: positive, predicted: __eval_a, rival: __eval_b},
            loss: {
                actual: true, predicted: __eval_loss(metric, positive, __eval_double(__eval_a)),
                rival: __eval_loss(metric, positive, __eval_double(__eval_b))
            },
            cost: {
                actual: true, predicted: if(priced, if(said_a, flagged, passed), (NOT hit_a)::DOUBLE),
                rival: if(priced, if(said_b, flagged, passed), (NOT hit_b)::DOUBLE)
            },
            hit: {actual: true, predicted: hit_a, rival: hit_b}, class: __eval_classes
        }, CASE
            WHEN __eval_is_loss(metric) THEN 'loss' WHEN __eval_reads_scores(metric) THEN 'score'
            WHEN __eval_is_cost(metric) AND costs IS NULL THEN 'cost'
            WHEN __eval_takes_any_classes(metric) THEN 'hit' ELSE 'class'
        END) AS outcome
        FROM __eval_outcome_rows(
            source, y_true, a, pos_label, "by", b := b, role := role, metric := metric, average := average,
            threshold := threshold, threshold_a := threshold_a, threshold_b := threshold_b,
            tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost, costs := costs,
            weight := weight, weight_kind := weight_kind, cluster := cluster, count := count,
            fault := fault, general_fault := general_fault,
            classes := __eval_named_classes(labels, pos_label, average <> 'binary')
        )
    )
),
__eval_merged AS (
    SELECT * EXCLUDE (amount, size), cast_to_type(sum(amount), min(amount)) AS amount, __eval_all_rows(size) AS size
    FROM __eval_each_row GROUP BY ALL
),
-- Losses and importance weights seldom repeat.
__eval_sums AS MATERIALIZED (
    FROM query_table(if(__eval_is_loss(metric) OR weight_kind = 'importance', '__eval_each_row', '__eval_merged'))
),
__eval_seen AS (
    SELECT
        unnest([role, 'b']) AS "role", seen_y AS actual, unnest([seen_a, seen_b]) AS predicted, counted, binarised
    FROM (SELECT DISTINCT seen_y, seen_a, seen_b, kept AND amount > 0 AS counted, binarised FROM __eval_sums)
),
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
SELECT t.* EXCLUDE (__eval_c, seen_y, seen_a, seen_b, digits), __eval_c AS "cluster"
FROM __eval_pair_check(
    '__eval_seen', source, y_true, pos_label, a, b := b,
    classes := __eval_named_classes(labels, pos_label, average <> 'binary'),
    any_spelling := costs IS NOT NULL AND pos_label IS NULL,
    is_macro := average = 'macro' AND metric NOT IN ('accuracy', 'error_rate', 'balanced_accuracy', 'mcc', 'kappa')
), query_table(CASE
    WHEN __eval_is_ranking(metric) THEN '__eval_few_ties' WHEN costs IS NULL THEN '__eval_one_grid'
    ELSE '__eval_plain_prices'
END), (
    FROM __eval_sums UNION ALL BY NAME SELECT 0::BIGINT AS size, false AS kept WHERE __eval_ungrouped("by") = 1
) t;
