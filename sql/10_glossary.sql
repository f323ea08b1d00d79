-- The metrics of the four cells, and what options need to know about them.

-- Division, NULL where the answer is undefined.
CREATE OR REPLACE MACRO __eval_ratio(numerator, denominator) AS numerator::DOUBLE / nullif(denominator::DOUBLE, 0);

-- The cells must be DOUBLE: products of counts outgrow every integer type.
CREATE OR REPLACE MACRO __eval_formulas(tp, fp, fn, tn, beta2) AS {
    accuracy: __eval_ratio(tp + tn, tp + fp + fn + tn),
    error_rate: __eval_ratio(fp + fn, tp + fp + fn + tn),
    balanced_accuracy: (__eval_ratio(tp, tp + fn) + __eval_ratio(tn, tn + fp)) / 2,
    prevalence: __eval_ratio(tp + fn, tp + fp + fn + tn),
    "precision": __eval_ratio(tp, tp + fp),
    recall: __eval_ratio(tp, tp + fn),
    specificity: __eval_ratio(tn, tn + fp),
    npv: __eval_ratio(tn, tn + fn),
    fpr: __eval_ratio(fp, fp + tn),
    fnr: __eval_ratio(fn, fn + tp),
    fdr: __eval_ratio(fp, fp + tp),
    false_omission_rate: __eval_ratio(fn, fn + tn),
    f1: __eval_ratio(2 * tp, 2 * tp + fn + fp),
    fbeta: __eval_ratio((1 + beta2) * tp, (1 + beta2) * tp + beta2 * fn + fp),
    jaccard: __eval_ratio(tp, tp + fp + fn),
    mcc: __eval_ratio(tp * tn - fp * fn, sqrt(((tp + fn) * (tn + fp)) * ((tp + fp) * (tn + fn)))),
    kappa: __eval_ratio(2 * (tp * tn - fp * fn), (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)),
    informedness: __eval_ratio(tp * tn - fp * fn, (tp + fn) * (tn + fp)),
    markedness: __eval_ratio(tp * tn - fp * fn, (tp + fp) * (tn + fn)),
    lr_positive: __eval_ratio(__eval_ratio(tp, tp + fn), __eval_ratio(fp, fp + tn)),
    lr_negative: __eval_ratio(__eval_ratio(fn, fn + tp), __eval_ratio(tn, tn + fp)),
    diagnostic_odds_ratio: __eval_ratio(tp * tn, fp * fn),
    predicted_positive_rate: __eval_ratio(tp + fp, tp + fp + fn + tn)
};

-- The same from cells of any type. Naming one field leaves the others uncomputed.
CREATE OR REPLACE MACRO __eval_rates(tp, fp, fn, tn, beta := 1) AS
    __eval_formulas(tp::DOUBLE, fp::DOUBLE, fn::DOUBLE, tn::DOUBLE, TRY_CAST(beta AS DOUBLE) ** 2);

-- Every metric as a struct, from aggregates. list_transform() acts as a "let", so each is pasted in once.
CREATE OR REPLACE MACRO __eval_glossary(tp, fp, fn, tn, beta := 1) AS list_transform(
    [{tp: tp::DOUBLE, fp: fp::DOUBLE, fn: fn::DOUBLE, tn: tn::DOUBLE, beta2: TRY_CAST(beta AS DOUBLE) ** 2}],
    lambda __eval_c: __eval_formulas(__eval_c['tp'], __eval_c['fp'], __eval_c['fn'], __eval_c['tn'], __eval_c['beta2'])
)[1];

-- The named table of `tp, fp, fn, tn`, followed by every metric as a column.
CREATE OR REPLACE MACRO __eval_with_glossary(cells, beta) AS TABLE
SELECT * EXCLUDE (__eval_rates), unnest(__eval_rates)
FROM (SELECT *, __eval_rates(tp, fp, fn, tn, beta) AS __eval_rates FROM query_table(cells));

CREATE OR REPLACE MACRO __eval_glossary_names() AS [
    'accuracy', 'error_rate', 'balanced_accuracy', 'prevalence', 'precision', 'recall', 'specificity', 'npv', 'fpr',
    'fnr', 'fdr', 'false_omission_rate', 'f1', 'fbeta', 'jaccard', 'mcc', 'kappa', 'informedness', 'markedness',
    'lr_positive', 'lr_negative', 'diagnostic_odds_ratio', 'predicted_positive_rate'
];

CREATE OR REPLACE MACRO __eval_canonical(name) AS coalesce(MAP {
    'sensitivity': 'recall', 'tpr': 'recall', 'hit_rate': 'recall', 'tnr': 'specificity', 'ppv': 'precision',
    'fall_out': 'fpr', 'miss_rate': 'fnr', 'youden': 'informedness'
}[name::VARCHAR], name::VARCHAR);

-- 1 if higher is better, -1 if lower is, NULL if neither. Takes a canonical name.
CREATE OR REPLACE MACRO __eval_direction(name) AS CASE
    WHEN name IN (
        'error_rate', 'fpr', 'fnr', 'fdr', 'false_omission_rate', 'lr_negative', 'total_cost', 'mean_cost', 'log_loss', 'brier'
    ) THEN -1
    WHEN name NOT IN ('prevalence', 'predicted_positive_rate') THEN 1
END;

CREATE OR REPLACE MACRO __eval_beta_fault(beta) AS __eval_range_fault('beta', beta, 0, 'inf'::DOUBLE, '()');
