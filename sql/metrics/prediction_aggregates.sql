-- What the aggregates of hard predictions are made of: one number per group, plain or with GROUP BY.

-- `result`, unless one of the group's rows has a `fault` or the group mixes the 0/1 and -1/1 codings.
CREATE OR REPLACE MACRO __eval_checked_group(result, fault, y_true, y_pred, is_coded) AS CASE WHEN __eval_ok(coalesce(
    min(fault),
    CASE WHEN bool_or(is_coded AND 0 IN (TRY_CAST(y_true AS DOUBLE), y_pred))
        AND bool_or(-1 IN (TRY_CAST(y_true AS DOUBLE), y_pred))
    THEN __eval_coding_fault(any_value(__eval_column('y_true', y_true))) END
)) THEN result END;

-- `result` over checked predictions. They are binary if `is_binary`, or with a threshold or pos_label.
CREATE OR REPLACE MACRO __eval_checked_predictions(
    result, y_true, y_pred, threshold, pos_label, weight := NULL, is_binary := false, fault := NULL
) AS __eval_checked_group(
    result,
    coalesce(__eval_prediction_fault(y_true, y_pred, threshold, pos_label, weight, is_binary := is_binary), fault),
    y_true, CASE WHEN NOT __eval_given(threshold) AND typeof(y_pred) <> 'BOOLEAN' THEN TRY_CAST(y_pred AS DOUBLE) END,
    pos_label IS NULL AND (is_binary OR __eval_given(threshold)) AND typeof(y_true) <> 'BOOLEAN'
);

CREATE OR REPLACE MACRO __eval_cell_sum(actual, predicted, weight) AS
    coalesce(sum(__eval_weight(weight)) FILTER (actual AND predicted), 0);

-- list_transform() acts as a "let", so that each sum is pasted in once.
CREATE OR REPLACE MACRO __eval_metrics_of_flags(actual, predicted, weight, beta) AS list_transform(
    [{
        tp: __eval_cell_sum(actual, predicted, weight), fp: __eval_cell_sum(NOT actual, predicted, weight),
        fn: __eval_cell_sum(actual, NOT predicted, weight), tn: __eval_cell_sum(NOT actual, NOT predicted, weight),
        beta: TRY_CAST(beta AS DOUBLE)
    }],
    lambda __eval_c:
        __eval_cell_formulas(__eval_c['tp'], __eval_c['fp'], __eval_c['fn'], __eval_c['tn'], __eval_c['beta'])
)[1];

-- Every metric of the cells, as a struct.
CREATE OR REPLACE MACRO __eval_aggregate_cells(y_true, y_pred, threshold, pos_label, weight, beta := 1) AS
__eval_checked_predictions(
    __eval_metrics_of_flags(
        __eval_positive(y_true, pos_label), __eval_flagged(y_pred, threshold, pos_label), weight, beta
    ),
    y_true, y_pred, threshold, pos_label, weight := weight, is_binary := true, fault := __eval_beta_fault(beta)
);

-- Whether a prediction is right, which needs no positive class.
CREATE OR REPLACE MACRO __eval_is_hit(y_true, y_pred, threshold, pos_label) AS CASE
    WHEN __eval_given(threshold) OR pos_label IS NOT NULL
        THEN __eval_positive(y_true, pos_label) = __eval_flagged(y_pred, threshold, pos_label)
    ELSE __eval_same_class(y_true, y_pred)
END;

-- The weighted `total` and `mean` of a value over the rows that count.
CREATE OR REPLACE MACRO __eval_total_and_mean(value, counts, weight) AS {
    total: sum(value * __eval_weight(weight)) FILTER (counts),
    mean: sum(value * __eval_weight(weight)) FILTER (counts) / sum(__eval_weight(weight)) FILTER (counts)
};

-- The share of rows predicted correctly, or with `hit := false` wrongly.
CREATE OR REPLACE MACRO __eval_aggregate_hits(y_true, y_pred, threshold, pos_label, weight, hit := true) AS
__eval_checked_predictions(
    __eval_total_and_mean(
        (__eval_is_hit(y_true, y_pred, threshold, pos_label) = hit)::DOUBLE,
        __eval_is_counted(y_true, y_pred, weight), weight
    ),
    y_true, y_pred, threshold, pos_label, weight := weight
)['mean'];

CREATE OR REPLACE MACRO __eval_aggregate_costs(
    y_true, y_pred, threshold, pos_label, weight, tp_cost, fp_cost, fn_cost, tn_cost
) AS __eval_checked_predictions(
    __eval_total_and_mean(CASE
        WHEN NOT __eval_given(fp_cost) THEN (NOT __eval_is_hit(y_true, y_pred, threshold, pos_label))::DOUBLE
        WHEN __eval_flagged(y_pred, threshold, pos_label)
            THEN __eval_charge(__eval_positive(y_true, pos_label), tp_cost, fp_cost)
        ELSE __eval_charge(NOT __eval_positive(y_true, pos_label), tn_cost, fn_cost)
    END, __eval_is_counted(y_true, y_pred, weight), weight),
    y_true, y_pred, threshold, pos_label, weight := weight, is_binary := __eval_given(fp_cost),
    fault := __eval_costs_fault(
        CASE WHEN __eval_is_counted(y_true, y_pred, weight) THEN __eval_positive(y_true, pos_label) END,
        tp_cost, fp_cost, fn_cost, tn_cost
    )
);
