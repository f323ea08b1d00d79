-- Aggregates of hard predictions: one number per group, plain or with GROUP BY.

-- `result`, unless one of the group's rows has a `fault` or the group mixes the 0/1 and -1/1 codings.
CREATE OR REPLACE MACRO __eval_checked(result, fault, y_true, y_pred, is_coded) AS CASE WHEN __eval_ok(coalesce(
    min(fault),
    CASE WHEN bool_or(is_coded AND 0 IN (TRY_CAST(y_true AS DOUBLE), y_pred)) AND bool_or(-1 IN (TRY_CAST(y_true AS DOUBLE), y_pred))
        THEN __eval_coding_fault(any_value(__eval_column('y_true', y_true)) || ' or the predictions')
    END
)) THEN result END;

-- `result` over checked predictions. They are binary if `is_binary`, or with a threshold or pos_label.
CREATE OR REPLACE MACRO __eval_of_predictions(result, y_true, y_pred, threshold, pos_label, weight, is_binary, fault := NULL) AS __eval_checked(
    result,
    coalesce(__eval_prediction_fault(y_true, y_pred, threshold, pos_label, weight, is_binary), fault),
    y_true, CASE WHEN NOT __eval_given(threshold) AND typeof(y_pred) <> 'BOOLEAN' THEN TRY_CAST(y_pred AS DOUBLE) END,
    pos_label IS NULL AND (is_binary OR __eval_given(threshold)) AND typeof(y_true) <> 'BOOLEAN'
);

CREATE OR REPLACE MACRO __eval_cell(actual, predicted, weight) AS coalesce(sum(__eval_weight(weight)) FILTER (actual AND predicted), 0);

CREATE OR REPLACE MACRO __eval_glossary_of(actual, predicted, weight, beta) AS __eval_glossary(
    __eval_cell(actual, predicted, weight), __eval_cell(NOT actual, predicted, weight),
    __eval_cell(actual, NOT predicted, weight), __eval_cell(NOT actual, NOT predicted, weight), beta
);

CREATE OR REPLACE MACRO __eval_of_cells(y_true, y_pred, threshold, pos_label, weight, beta := 1) AS __eval_of_predictions(
    __eval_glossary_of(__eval_positive(y_true, pos_label), __eval_flagged(y_pred, threshold, pos_label), weight, beta),
    y_true, y_pred, threshold, pos_label, weight, true, __eval_beta_fault(beta)
);

-- Whether a prediction is right, which needs no positive class.
CREATE OR REPLACE MACRO __eval_hit(y_true, y_pred, threshold, pos_label) AS CASE
    WHEN __eval_given(threshold) OR pos_label IS NOT NULL
        THEN __eval_positive(y_true, pos_label) = __eval_flagged(y_pred, threshold, pos_label)
    WHEN __eval_is_text(y_true) THEN y_true::VARCHAR = y_pred::VARCHAR
    ELSE TRY_CAST(y_true AS HUGEINT) = TRY_CAST(y_pred AS HUGEINT)
END;

-- The weighted `total` and `mean` of a value over the rows that count.
CREATE OR REPLACE MACRO __eval_summed(value, counts, weight) AS {
    total: sum(value * __eval_weight(weight)) FILTER (counts),
    mean: sum(value * __eval_weight(weight)) FILTER (counts) / sum(__eval_weight(weight)) FILTER (counts)
};

CREATE OR REPLACE MACRO __eval_of_hits(wanted, y_true, y_pred, threshold, pos_label, weight) AS __eval_of_predictions(
    __eval_summed((__eval_hit(y_true, y_pred, threshold, pos_label) = wanted)::DOUBLE, __eval_counts(y_true, y_pred, weight), weight),
    y_true, y_pred, threshold, pos_label, weight, false
);

CREATE OR REPLACE MACRO __eval_of_costs(y_true, y_pred, tp_cost, fp_cost, fn_cost, tn_cost, threshold, pos_label, weight) AS __eval_of_predictions(
    __eval_summed(CASE
        WHEN __eval_given(fp_cost) THEN __eval_charge(
            __eval_positive(y_true, pos_label), __eval_flagged(y_pred, threshold, pos_label), tp_cost, fp_cost, fn_cost, tn_cost
        )
        ELSE (NOT __eval_hit(y_true, y_pred, threshold, pos_label))::DOUBLE
    END, __eval_counts(y_true, y_pred, weight), weight),
    y_true, y_pred, threshold, pos_label, weight, __eval_given(fp_cost),
    __eval_costs_fault(
        CASE WHEN __eval_counts(y_true, y_pred, weight) THEN __eval_positive(y_true, pos_label) END, tp_cost, fp_cost, fn_cost, tn_cost
    )
);

CREATE OR REPLACE MACRO eval_accuracy(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_hits(true, y_true, y_pred, threshold, pos_label, weight)['mean'];
COMMENT ON MACRO eval_accuracy IS 'The share of rows predicted correctly, for any number of classes.';

CREATE OR REPLACE MACRO eval_error_rate(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_hits(false, y_true, y_pred, threshold, pos_label, weight)['mean'];
COMMENT ON MACRO eval_error_rate IS 'The share of rows predicted wrongly, for any number of classes.';

CREATE OR REPLACE MACRO eval_balanced_accuracy(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['balanced_accuracy'];
COMMENT ON MACRO eval_balanced_accuracy IS 'The mean of recall and specificity.';

CREATE OR REPLACE MACRO eval_prevalence(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['prevalence'];
COMMENT ON MACRO eval_prevalence IS 'The share of rows that are positive.';

CREATE OR REPLACE MACRO eval_precision(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['precision'];
COMMENT ON MACRO eval_precision IS 'The share of flagged rows that are positive.';

CREATE OR REPLACE MACRO eval_recall(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['recall'];
COMMENT ON MACRO eval_recall IS 'The share of positives that are flagged.';

CREATE OR REPLACE MACRO eval_specificity(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['specificity'];
COMMENT ON MACRO eval_specificity IS 'The share of negatives that are passed.';

CREATE OR REPLACE MACRO eval_npv(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['npv'];
COMMENT ON MACRO eval_npv IS 'The share of passed rows that are negative.';

CREATE OR REPLACE MACRO eval_fpr(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['fpr'];
COMMENT ON MACRO eval_fpr IS 'The share of negatives that are flagged.';

CREATE OR REPLACE MACRO eval_fnr(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['fnr'];
COMMENT ON MACRO eval_fnr IS 'The share of positives that are passed.';

CREATE OR REPLACE MACRO eval_fdr(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['fdr'];
COMMENT ON MACRO eval_fdr IS 'The share of flagged rows that are negative.';

CREATE OR REPLACE MACRO eval_false_omission_rate(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['false_omission_rate'];
COMMENT ON MACRO eval_false_omission_rate IS 'The share of passed rows that are positive.';

CREATE OR REPLACE MACRO eval_f1(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['f1'];
COMMENT ON MACRO eval_f1 IS 'The harmonic mean of precision and recall.';

CREATE OR REPLACE MACRO eval_fbeta(y_true, y_pred, beta := 1, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight, beta)['fbeta'];
COMMENT ON MACRO eval_fbeta IS 'The F-score in which recall matters beta times as much as precision.';

CREATE OR REPLACE MACRO eval_jaccard(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['jaccard'];
COMMENT ON MACRO eval_jaccard IS 'The overlap of positive and flagged rows over their union.';

CREATE OR REPLACE MACRO eval_mcc(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['mcc'];
COMMENT ON MACRO eval_mcc IS 'Matthews'' correlation of labels and predictions.';

CREATE OR REPLACE MACRO eval_kappa(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['kappa'];
COMMENT ON MACRO eval_kappa IS 'Cohen''s agreement beyond chance.';

CREATE OR REPLACE MACRO eval_informedness(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['informedness'];
COMMENT ON MACRO eval_informedness IS 'recall + specificity - 1.';

CREATE OR REPLACE MACRO eval_markedness(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['markedness'];
COMMENT ON MACRO eval_markedness IS 'precision + npv - 1.';

CREATE OR REPLACE MACRO eval_lr_positive(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['lr_positive'];
COMMENT ON MACRO eval_lr_positive IS 'recall / fpr.';

CREATE OR REPLACE MACRO eval_lr_negative(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['lr_negative'];
COMMENT ON MACRO eval_lr_negative IS 'fnr / specificity.';

CREATE OR REPLACE MACRO eval_diagnostic_odds_ratio(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['diagnostic_odds_ratio'];
COMMENT ON MACRO eval_diagnostic_odds_ratio IS 'lr_positive / lr_negative, as (tp * tn) / (fp * fn).';

CREATE OR REPLACE MACRO eval_predicted_positive_rate(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['predicted_positive_rate'];
COMMENT ON MACRO eval_predicted_positive_rate IS 'The share of rows that are flagged.';

CREATE OR REPLACE MACRO eval_total_cost(
    y_true, y_pred, tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, threshold := NULL, pos_label := NULL, weight := NULL
) AS
    __eval_of_costs(y_true, y_pred, tp_cost, fp_cost, fn_cost, tn_cost, threshold, pos_label, weight)['total'];
COMMENT ON MACRO eval_total_cost IS 'What the predictions cost in all.';

CREATE OR REPLACE MACRO eval_mean_cost(
    y_true, y_pred, tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, threshold := NULL, pos_label := NULL, weight := NULL
) AS
    __eval_of_costs(y_true, y_pred, tp_cost, fp_cost, fn_cost, tn_cost, threshold, pos_label, weight)['mean'];
COMMENT ON MACRO eval_mean_cost IS 'What the predictions cost per row.';
