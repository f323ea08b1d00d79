-- The tallies under eval_interval and eval_compare: what each row contributes to a metric.

-- For each proportion, the cells of its numerator and of its denominator. Accuracy and error rate
-- take any number of classes: every row is positive, and a hit is a prediction of it.
CREATE OR REPLACE MACRO __eval_proportions() AS MAP {
    'accuracy': 'tp / tp fn', 'error_rate': 'fn / tp fn', 'recall': 'tp / tp fn', 'specificity': 'tn / tn fp',
    'fpr': 'fp / tn fp', 'fnr': 'fn / tp fn', 'precision': 'tp / tp fp', 'npv': 'tn / tn fn', 'fdr': 'fp / tp fp',
    'false_omission_rate': 'fn / tn fn', 'jaccard': 'tp / tp fp fn', 'prevalence': 'tp fn / tp fp fn tn',
    'predicted_positive_rate': 'tp fp / tp fp fn tn'
};

-- What is wrong with the options, given the methods that fit the metric.
CREATE OR REPLACE MACRO __eval_method_fault(metric, method, fitting, metrics) AS CASE
    WHEN fitting IS NULL THEN concat(
        'metric := ''', metric, ''' is not known, or needs the bootstrap, which is in Python only; use ', metrics
    )
    WHEN method IS NOT NULL AND NOT list_contains(fitting, method::VARCHAR) THEN concat(
        'method := ''', method, ''' does not fit metric := ''', metric, '''; use ''', array_to_string(fitting, ''' or '''),
        ''', or ''bootstrap'' in Python'
    )
END;

-- Whether two labels are the same class.
CREATE OR REPLACE MACRO __eval_same(x, y) AS
    CASE WHEN __eval_is_text(x) THEN x::VARCHAR = y::VARCHAR ELSE TRY_CAST(x AS HUGEINT) = TRY_CAST(y AS HUGEINT) END;

-- The checked rows of one model, `role` 'y_pred', or of two, `role` 'a'.
CREATE OR REPLACE MACRO __eval_outcome_rows(
    source, y_true, a, b, role, metric, is_score, is_binary, threshold_a, threshold_b, pos_label, "by", fault, row_fault,
    tp_cost, fp_cost, fn_cost, tn_cost, costs
) AS TABLE
SELECT
    __eval_key, __eval_kept AS kept, __eval_actual AS positive, __eval_binary AS binarised,
    __eval_said_a AS said_a, __eval_said_b AS said_b,
    if(binarised, positive = said_a, __eval_hit_a) AS hit_a, if(binarised, positive = said_b, __eval_hit_b) AS hit_b,
    if(binarised, __eval_seen_y, NULL) AS seen_y,
    if(binarised, __eval_seen_a, NULL) AS seen_a, if(binarised, __eval_seen_b, NULL) AS seen_b,
    __eval_a AS output_a, __eval_b AS output_b, __eval_priced AS priced, __eval_flagged AS flagged, __eval_passed AS passed,
    CASE WHEN costs IS NOT NULL THEN if(binarised, [positive, said_a, said_b]::INTEGER[]::VARCHAR[], __eval_classes) END AS classes
FROM (
    SELECT
        __eval_key, a AS __eval_a, b AS __eval_b,
        y_true IS NOT NULL AND a IS NOT NULL AND (b IS NOT NULL OR role <> 'a') AS __eval_kept,
        is_binary AS __eval_binary, __eval_positive(y_true, pos_label) AS __eval_actual,
        __eval_flagged(a, threshold_a, pos_label) AND NOT is_score AS __eval_said_a,
        __eval_flagged(b, threshold_b, pos_label) AND NOT is_score AS __eval_said_b,
        __eval_same(y_true, a) AS __eval_hit_a, __eval_same(y_true, b) AS __eval_hit_b,
        __eval_seen(y_true, pos_label) AS __eval_seen_y,
        CASE WHEN NOT (is_score OR __eval_given(threshold_a)) THEN __eval_seen(a, pos_label) END AS __eval_seen_a,
        CASE WHEN NOT (is_score OR __eval_given(threshold_b)) THEN __eval_seen(b, pos_label) END AS __eval_seen_b,
        [__eval_label(y_true), __eval_label(a), __eval_label(b)] AS __eval_classes, __eval_given(fp_cost) AS __eval_priced,
        __eval_charge(__eval_actual, true, tp_cost, fp_cost, fn_cost, tn_cost) AS __eval_flagged,
        __eval_charge(__eval_actual, false, tp_cost, fp_cost, fn_cost, tn_cost) AS __eval_passed,
        coalesce(
            row_fault,
            CASE
                WHEN NOT is_score THEN __eval_prediction_fault(y_true, a, threshold_a, pos_label, NULL, __eval_binary, role)
                WHEN __eval_given(threshold_a) OR __eval_given(threshold_b) THEN 'threshold does not apply to a metric of scores; leave it out'
                ELSE __eval_score_fault(y_true, a, pos_label, NULL, if(metric IN ('log_loss', 'brier'), metric, NULL), role)
            END
        ) AS __eval_fault
    FROM __eval_keyed(source, "by", fault)
)
WHERE __eval_ok(__eval_fault);

-- One scan's tally of the rows, with `size`, and `kept` for those that every model scored:
-- `cell_a, cell_b` for proportions; `score_a, score_b` for a ranking; `classes` for a table of costs;
-- and for other costs and losses `sum_a, sum_b`, with the mean and sum of squares of their difference.
-- Every group has a row.
CREATE OR REPLACE MACRO __eval_outcomes(
    source, y_true, a, b, role, metric, is_score, is_binary, threshold_a, threshold_b, pos_label, "by", fault, row_fault,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, costs := NULL
) AS TABLE
WITH __eval_raw AS MATERIALIZED (
    SELECT
        __eval_key, seen_y, seen_a, seen_b, kept, actual, binarised, score_a, score_b, flag_a, flag_b, classes, count(*) AS size,
        sum(value_a) AS sum_a, sum(value_b) AS sum_b, avg(value_a - value_b) AS mean, var_pop(value_a - value_b) * size AS squares
    FROM (
        SELECT
            *, positive OR metric IN ('accuracy', 'error_rate') AS actual,
            if(metric IN ('auc', 'gini'), output_a, NULL) AS score_a, if(metric IN ('auc', 'gini'), output_b, NULL) AS score_b,
            CASE WHEN kept THEN CASE
                WHEN metric = 'log_loss' THEN __eval_log_loss(actual, __eval_double(output_a))
                WHEN metric = 'brier' THEN __eval_brier(actual, __eval_double(output_a))
                WHEN metric LIKE '%cost' THEN if(priced, if(said_a, flagged, passed), (NOT hit_a)::DOUBLE)
            END END AS value_a,
            CASE WHEN kept THEN CASE
                WHEN metric = 'log_loss' THEN __eval_log_loss(actual, __eval_double(output_b))
                WHEN metric = 'brier' THEN __eval_brier(actual, __eval_double(output_b))
                WHEN metric LIKE '%cost' THEN if(priced, if(said_b, flagged, passed), (NOT hit_b)::DOUBLE)
            END END AS value_b,
            if(metric IN ('accuracy', 'error_rate'), hit_a, said_a) AS flag_a,
            if(metric IN ('accuracy', 'error_rate'), hit_b, said_b) AS flag_b
        FROM __eval_outcome_rows(
            source, y_true, a, b, role, metric, is_score, is_binary, threshold_a, threshold_b, pos_label, "by", fault, row_fault,
            tp_cost, fp_cost, fn_cost, tn_cost, costs
        )
    )
    GROUP BY __eval_key, seen_y, seen_a, seen_b, kept, actual, binarised, score_a, score_b, flag_a, flag_b, classes
),
__eval_seen AS (SELECT unnest([seen_y, seen_a, seen_b]) AS label FROM (SELECT DISTINCT seen_y, seen_a, seen_b FROM __eval_raw))
SELECT
    t.*, concat(if(actual = flag_a, 't', 'f'), if(flag_a, 'p', 'n')) AS cell_a, concat(if(actual = flag_b, 't', 'f'), if(flag_b, 'p', 'n')) AS cell_b
FROM __eval_verdict('__eval_seen', source, y_true, pos_label), (
    FROM __eval_raw UNION ALL BY NAME SELECT 0::BIGINT AS size, false AS kept WHERE __eval_ungrouped("by") = 1
) t;

-- The named tally with `place`: twice the rows of the other class that score below, plus those that tie.
CREATE OR REPLACE MACRO __eval_placements(tally) AS TABLE
SELECT * EXCLUDE (pos, neg), if(
    actual, 2 * sum(neg) OVER up - sum(neg) OVER tie, 2 * sum(pos) OVER up - sum(pos) OVER tie
)::BIGINT AS place
FROM (SELECT *, if(actual, size, 0) AS pos, size - pos AS neg FROM query_table(tally))
WINDOW
    up AS (PARTITION BY __eval_key ORDER BY score ASC RANGE UNBOUNDED PRECEDING),
    tie AS (PARTITION BY __eval_key ORDER BY score ASC RANGE CURRENT ROW);

-- DeLong's estimates from `place_a` and `place_b`, which is 0 for one model. The sums are exact.
CREATE OR REPLACE MACRO __eval_delong(placed, metric) AS TABLE
SELECT
    __eval_key, if(metric = 'gini', 2, 1) AS scale, scale * __eval_ratio(a, pairs) - (scale - 1) AS estimate_a,
    scale * __eval_ratio(b, pairs) - (scale - 1) AS estimate_b, scale * __eval_ratio(a - b, pairs) AS difference,
    scale * __eval_ratio(sqrt(spread), pairs) AS std_error
FROM (
    SELECT
        __eval_key, if(count(*) = 2, 2 * product(size), 0) AS pairs, max(a) FILTER (actual) AS a, max(b) FILTER (actual) AS b,
        CASE WHEN min(size) > 1 THEN sum(__eval_ratio(size * squares - (c.a - c.b) * (c.a - c.b), size - 1)) END AS spread
    FROM (
        SELECT
            __eval_key, actual, sum(p.size) AS size, sum(p.size * place_a) AS a, sum(p.size * place_b) AS b,
            sum(p.size::HUGEINT * ((place_a - place_b) * (place_a - place_b))) AS squares
        FROM query_table(placed) p GROUP BY __eval_key, actual
    ) c
    GROUP BY __eval_key
);
