-- The tally under eval_interval and eval_compare: what each row contributes to a metric.

-- The checked rows of one model, `role` 'y_pred', or of two, `role` 'a'. Checking `b` is left to `row_fault`,
-- which may use __eval_kept, __eval_actual, __eval_scored and __eval_binary.
CREATE OR REPLACE MACRO __eval_outcome_rows(
    source, y_true, a, pos_label, "by", b, role, metric, threshold_a, threshold_b,
    tp_cost, fp_cost, fn_cost, tn_cost, costs, weight, fault, row_fault
) AS TABLE
SELECT
    __eval_key, __eval_kept AS kept, __eval_actual AS positive, __eval_binary AS binarised,
    __eval_said_a AS said_a, __eval_said_b AS said_b, __eval_a AS output_a, __eval_b AS output_b,
    if(binarised, positive = said_a, __eval_hit_a) AS hit_a, if(binarised, positive = said_b, __eval_hit_b) AS hit_b,
    if(binarised, __eval_seen_y, NULL) AS seen_y,
    if(binarised, __eval_seen_a, NULL) AS seen_a, if(binarised, __eval_seen_b, NULL) AS seen_b,
    __eval_priced AS priced, __eval_flagged AS flagged, __eval_passed AS passed,
    CASE WHEN costs IS NOT NULL THEN if(binarised, [positive, said_a, said_b]::INTEGER[]::VARCHAR[], __eval_classes)
    END AS classes
FROM (
    SELECT
        __eval_key, a AS __eval_a, b AS __eval_b, __eval_positive(y_true, pos_label) AS __eval_actual,
        y_true IS NOT NULL AND a IS NOT NULL AND (b IS NOT NULL OR role <> 'a') AS __eval_kept,
        __eval_given(fp_cost) AS __eval_priced, __eval_is_area(metric) OR __eval_is_loss(metric) AS __eval_scored,
        NOT (__eval_takes_any_classes(metric) OR __eval_is_cost(metric)) OR pos_label IS NOT NULL
            OR __eval_given(threshold_a) OR __eval_given(threshold_b) OR __eval_priced AS __eval_binary,
        __eval_flagged(a, threshold_a, pos_label) AND NOT __eval_scored AS __eval_said_a,
        __eval_flagged(b, threshold_b, pos_label) AND NOT __eval_scored AS __eval_said_b,
        __eval_same_class(y_true, a) AS __eval_hit_a, __eval_same_class(y_true, b) AS __eval_hit_b,
        __eval_compact_label(y_true, pos_label) AS __eval_seen_y,
        if(__eval_scored OR __eval_given(threshold_a), NULL, __eval_compact_label(a, pos_label)) AS __eval_seen_a,
        if(__eval_scored OR __eval_given(threshold_b), NULL, __eval_compact_label(b, pos_label)) AS __eval_seen_b,
        [__eval_label(y_true), __eval_label(a), __eval_label(b)] AS __eval_classes,
        __eval_charge(__eval_actual, tp_cost, fp_cost) AS __eval_flagged,
        __eval_charge(NOT __eval_actual, tn_cost, fn_cost) AS __eval_passed,
        coalesce(
            CASE WHEN __eval_given(weight) THEN 'only method ''bootstrap'' takes weight, and it is in Python only' END,
            row_fault,
            CASE
                WHEN NOT __eval_scored THEN __eval_prediction_fault(
                    y_true, a, threshold_a, pos_label, NULL, is_binary := __eval_binary, role := role
                )
                WHEN __eval_given(threshold_a) OR __eval_given(threshold_b)
                    THEN 'threshold does not apply to a metric of scores; leave it out'
                ELSE __eval_score_fault(
                    y_true, a, pos_label, NULL, if(__eval_is_loss(metric), metric, NULL), role := role
                )
            END
        ) AS __eval_fault
    FROM __eval_keyed(source, "by", fault)
)
WHERE __eval_ok(__eval_fault);

-- One scan's tally of the rows, with `size`, and `kept` for those that every model scored:
-- `cell_a, cell_b` for proportions; `score_a, score_b` for a ranking; `classes` for a table of costs;
-- and for other costs and losses `sum_a, sum_b`, with the mean and sum of squares of their difference.
-- Every group has a row. For a metric of any classes, every row is positive and a hit is a prediction of it.
CREATE OR REPLACE MACRO __eval_outcomes(
    source, y_true, a, pos_label, "by", b := NULL, role := 'y_pred', metric := NULL,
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
            threshold_a := threshold_a, threshold_b := threshold_b, fault := fault, row_fault := row_fault,
            tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost, costs := costs
        )
    )
    GROUP BY __eval_key, seen_y, seen_a, seen_b, kept, actual, binarised, score_a, score_b, flag_a, flag_b, classes
),
__eval_seen AS (
    SELECT unnest([seen_y, seen_a, seen_b]) AS label FROM (SELECT DISTINCT seen_y, seen_a, seen_b FROM __eval_sums)
)
SELECT
    t.*, concat(if(actual = flag_a, 't', 'f'), if(flag_a, 'p', 'n')) AS cell_a,
    concat(if(actual = flag_b, 't', 'f'), if(flag_b, 'p', 'n')) AS cell_b
FROM __eval_label_check('__eval_seen', source, y_true, pos_label), (
    FROM __eval_sums UNION ALL BY NAME SELECT 0::BIGINT AS size, false AS kept WHERE __eval_ungrouped("by") = 1
) t;
