-- The tally under eval_interval and eval_compare: what each row contributes to a metric.

-- A model's own threshold, or else the shared one.
CREATE OR REPLACE MACRO __eval_either(own, shared) AS if(__eval_given(own), own, shared);

CREATE OR REPLACE MACRO __eval_model_fault(y_true, output, own, shared, pos_label, metric, is_binary, role) AS CASE
    WHEN NOT (__eval_is_area(metric) OR __eval_is_loss(metric)) THEN coalesce(
        CASE WHEN __eval_given(own) THEN __eval_threshold_fault(y_true, output, own)
            ELSE __eval_threshold_fault(y_true, output, shared) END,
        __eval_prediction_fault(
            y_true, output, __eval_either(own, shared), pos_label, NULL, is_binary := is_binary, role := role
        )
    )
    WHEN __eval_given(own) OR __eval_given(shared) THEN 'threshold does not apply to a metric of scores; leave it out'
    ELSE __eval_score_fault(y_true, output, pos_label, NULL, if(__eval_is_loss(metric), metric, NULL), role := role)
END;

-- The checked rows of one model, `role` 'y_pred', or of two, `role` 'a'.
CREATE OR REPLACE MACRO __eval_outcome_rows(
    source, y_true, a, pos_label, "by", b, role, metric, threshold, threshold_a, threshold_b,
    tp_cost, fp_cost, fn_cost, tn_cost, costs, weight, fault, row_fault
) AS TABLE
SELECT
    __eval_key, kept, positive, binarised, said_a, said_b, __eval_a AS output_a, __eval_b AS output_b,
    if(binarised, positive = said_a, __eval_same_class(__eval_y, __eval_a)) AS hit_a,
    if(binarised, positive = said_b, __eval_same_class(__eval_y, __eval_b)) AS hit_b,
    if(binarised OR __eval_is_text(__eval_y), labels.y, NULL) AS seen_y,
    if((binarised OR __eval_is_text(__eval_y)) AND NOT (scored OR cut_a), labels.a, NULL) AS seen_a,
    if((binarised OR __eval_is_text(__eval_y)) AND NOT (scored OR cut_b), labels.b, NULL) AS seen_b,
    __eval_given(__eval_fp) AS priced, __eval_charge(positive, __eval_tp, __eval_fp) AS flagged,
    __eval_charge(NOT positive, __eval_tn, __eval_fn) AS passed,
    CASE WHEN costs IS NOT NULL THEN if(
        binarised, [positive, said_a, said_b]::INTEGER[]::VARCHAR[],
        [__eval_label(__eval_y), __eval_label(__eval_a), __eval_label(__eval_b)]
    ) END AS classes
FROM (
    SELECT
        *, __eval_positive(__eval_y, pos_label) AS positive,
        __eval_y IS NOT NULL AND __eval_a IS NOT NULL AND (__eval_b IS NOT NULL OR role <> 'a') AS kept,
        __eval_is_area(metric) OR __eval_is_loss(metric) AS scored,
        __eval_given(__eval_ta) OR __eval_given(__eval_t) AS cut_a,
        __eval_given(__eval_tb) OR __eval_given(__eval_t) AS cut_b,
        NOT (__eval_takes_any_classes(metric) OR __eval_is_cost(metric)) OR pos_label IS NOT NULL
            OR cut_a OR cut_b OR __eval_given(__eval_fp) AS binarised,
        __eval_flagged(__eval_a, __eval_either(__eval_ta, __eval_t), pos_label) AND NOT scored AS said_a,
        __eval_flagged(__eval_b, __eval_either(__eval_tb, __eval_t), pos_label) AND NOT scored AS said_b,
        struct_extract({
            text: {y: __eval_if_text(__eval_y), 'a': __eval_if_text(__eval_a), 'b': __eval_if_text(__eval_b)},
            other: {
                y: __eval_compact_label(__eval_y, pos_label),
                'a': CASE WHEN NOT (scored OR cut_a) THEN __eval_compact_label(__eval_a, pos_label) END,
                'b': CASE WHEN NOT (scored OR cut_b) THEN __eval_compact_label(__eval_b, pos_label) END
            }
        }, if(__eval_is_text(__eval_y), 'text', 'other')) AS labels,
        coalesce(
            CASE WHEN __eval_given(__eval_w)
                THEN 'only method ''bootstrap'' takes weight, and it is in Python only' END,
            __eval_call_fault,
            __eval_costs_fault(CASE WHEN kept THEN positive END, __eval_tp, __eval_fp, __eval_fn, __eval_tn),
            __eval_model_fault(
                __eval_y, __eval_a, __eval_ta, __eval_t, pos_label,
                metric := metric, is_binary := binarised, role := role
            ),
            CASE WHEN role = 'a' THEN __eval_model_fault(
                __eval_y, __eval_b, __eval_tb, __eval_t, pos_label,
                metric := metric, is_binary := binarised, role := 'b'
            ) END
        ) AS __eval_fault
    FROM __eval_evaluated(
        source, y_true, a, role, "by", b := b, weight := weight, fault := fault, row_fault := row_fault,
        threshold := threshold, threshold_a := threshold_a, threshold_b := threshold_b,
        tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost
    )
)
WHERE __eval_row_ok(__eval_fault, __eval_as_written);

-- One scan's tally of the rows, with `size`, and `kept` for those that every model scored:
-- `cell_a, cell_b` for proportions; `score_a, score_b` for a ranking; `classes` for a table of costs;
-- and for other costs and losses `sum_a, sum_b`, with the mean and sum of squares of their difference.
-- Every group has a row. For a metric of any classes, every row is positive and a hit is a prediction of it.
CREATE OR REPLACE MACRO __eval_outcomes(
    source, y_true, a, pos_label, "by", b := NULL, role := 'y_pred', metric := NULL, threshold := NULL,
    threshold_a := NULL, threshold_b := NULL, tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL,
    costs := NULL, weight := NULL, fault := NULL, row_fault := NULL
) AS TABLE
WITH __eval_sums AS MATERIALIZED (
    SELECT
        __eval_key, seen_y, seen_a, seen_b, kept, actual, binarised, score_a, score_b, flag_a, flag_b, classes,
        count(*) AS size, sum(value_a) AS sum_a, sum(value_b) AS sum_b,
        avg(value_a - value_b) AS mean, var_pop(value_a - value_b) * size AS squares
    FROM (
        SELECT
            *, positive OR __eval_takes_any_classes(metric) AS actual,
            if(__eval_is_area(metric), output_a, NULL) AS score_a,
            if(__eval_is_area(metric), output_b, NULL) AS score_b,
            CASE WHEN kept THEN CASE
                WHEN __eval_is_loss(metric) THEN __eval_loss(metric, actual, __eval_double(output_a))
                WHEN __eval_is_cost(metric) THEN if(priced, if(said_a, flagged, passed), (NOT hit_a)::DOUBLE)
            END END AS value_a,
            CASE WHEN kept THEN CASE
                WHEN __eval_is_loss(metric) THEN __eval_loss(metric, actual, __eval_double(output_b))
                WHEN __eval_is_cost(metric) THEN if(priced, if(said_b, flagged, passed), (NOT hit_b)::DOUBLE)
            END END AS value_b,
            if(__eval_takes_any_classes(metric), hit_a, said_a) AS flag_a,
            if(__eval_takes_any_classes(metric), hit_b, said_b) AS flag_b
        FROM __eval_outcome_rows(
            source, y_true, a, pos_label, "by", b := b, role := role, metric := metric, weight := weight,
            threshold := threshold, threshold_a := threshold_a, threshold_b := threshold_b,
            fault := fault, row_fault := row_fault,
            tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost, costs := costs
        )
    )
    GROUP BY __eval_key, seen_y, seen_a, seen_b, kept, actual, binarised, score_a, score_b, flag_a, flag_b, classes
),
__eval_seen AS (
    SELECT
        unnest(if(costs IS NULL, [role, 'b'], [NULL, NULL])) AS "role",
        seen_y AS actual, unnest([seen_a, seen_b]) AS predicted
    FROM (SELECT DISTINCT seen_y, seen_a, seen_b FROM __eval_sums)
)
SELECT
    t.*, concat(if(actual = flag_a, 't', 'f'), if(flag_a, 'p', 'n')) AS cell_a,
    concat(if(actual = flag_b, 't', 'f'), if(flag_b, 'p', 'n')) AS cell_b
FROM __eval_pair_check('__eval_seen', source, y_true, pos_label, a, b := b), (
    FROM __eval_sums UNION ALL BY NAME SELECT 0::BIGINT AS size, false AS kept WHERE __eval_ungrouped("by") = 1
) t;
