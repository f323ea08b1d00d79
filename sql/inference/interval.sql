-- A metric with its confidence interval.

CREATE OR REPLACE MACRO __eval_interval_methods(metric, average) AS __eval_methods(CASE
    WHEN __eval_is_area(metric) THEN ['delong']
    WHEN __eval_is_proportion(__eval_canonical(metric)) THEN ['wilson', 'normal', 'exact'] ELSE []
END, metric, average);

-- From the named tally and its observations: each group's sizes, `estimate, std_error`, `ending`, and what
-- __eval_with_limits needs.
CREATE OR REPLACE MACRO __eval_estimated(tally, observations, metric, method, usual, average, labels, beta) AS TABLE
WITH __eval_plain AS (
    FROM query_table(observations) WHERE __eval_chosen(method, usual, cluster, weight) <> 'analytic'
),
__eval_rates AS (FROM __eval_one_rate('__eval_plain', metric, method)),
__eval_areas AS (FROM __eval_one_area('__eval_plain', metric, method)),
__eval_simple AS MATERIALIZED (
    SELECT *, std_error AS deviation, __eval_normal_degrees() AS degrees
    FROM query_table(if(__eval_is_area(metric), '__eval_areas', '__eval_rates'))
),
__eval_wanted AS MATERIALIZED (FROM __eval_for_closed_form(observations, '__eval_simple', method, usual)),
__eval_moved AS MATERIALIZED (FROM __eval_of_one_model('__eval_wanted', metric, average, labels, beta)),
__eval_summarised AS (FROM __eval_summary('__eval_moved', metric)),
__eval_closed AS (FROM __eval_linked('__eval_summarised', metric))
FROM __eval_by_method(tally, '__eval_simple', '__eval_closed', method, usual);

CREATE OR REPLACE MACRO eval_interval(
    source, y_true, y_pred, metric := 'error_rate', method := NULL, level := 0.95,
    threshold := NULL, pos_label := NULL, "by" := NULL, weight := NULL, weight_kind := NULL, cluster := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, costs := NULL,
    average := 'binary', labels := NULL, beta := 1, count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_tally AS MATERIALIZED (
    FROM __eval_outcomes(
        '__eval_from', y_true, y_pred, pos_label, "by", metric := metric, average := average, labels := labels,
        threshold := threshold, weight := weight, count := count, weight_kind := weight_kind, cluster := cluster,
        tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost, costs := costs,
        general_fault := __eval_general_fault(method), fault := coalesce(
            __eval_level_fault(level), __eval_weight_kind_fault(weight_kind),
            __eval_metric_fault(metric, list_append(__eval_smooth_rankings(), 'ks'), average, labels, beta),
            __eval_method_fault(metric, method, __eval_interval_methods(metric, average))
        )
    )
),
__eval_observed AS NOT MATERIALIZED (FROM __eval_observations('__eval_tally', costs, pos_label)),
__eval_at_ks AS MATERIALIZED (FROM __eval_at_largest_gap('__eval_observed')),
__eval_measured AS NOT MATERIALIZED (FROM query_table(if(metric = 'ks', '__eval_at_ks', '__eval_observed'))),
__eval_estimates AS MATERIALIZED (
    FROM __eval_estimated(
        '__eval_tally', '__eval_measured', if(metric = 'ks', 'informedness', metric), method,
        __eval_interval_methods(metric, average)[1], average := average, beta := beta,
        labels := __eval_shown_labels(labels, pos_label)
    )
),
__eval_of_ks AS (FROM __eval_with_ks_limits('__eval_estimates', '__eval_at_ks', level, weight_kind)),
__eval_limited AS (FROM __eval_with_limits('__eval_estimates', metric, level)),
__eval_widened AS (
    FROM __eval_widened_for_rare_classes(
        '__eval_limited', '__eval_observed', metric, average, __eval_shown_labels(labels, pos_label)
    )
),
__eval_exact AS (FROM __eval_with_exact_limits('__eval_estimates', level)),
__eval_result AS (
    SELECT
        __eval_key, 0 AS __eval_order, __eval_canonical(metric) AS "metric", n, n_dropped, estimate, std_error,
        __eval_clip(ci_low, __eval_lowest(metric), __eval_highest(metric)) AS ci_low,
        __eval_clip(ci_high, __eval_lowest(metric), __eval_highest(metric)) AS ci_high, unnest(ending)
    FROM query_table(CASE
        WHEN metric = 'ks' THEN '__eval_of_ks' WHEN method = 'exact' THEN '__eval_exact'
        WHEN __eval_feels_rare_classes(metric, average) THEN '__eval_widened' ELSE '__eval_limited'
    END)
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_interval IS
    'A metric with its confidence interval: wilson, normal, exact, delong, or analytic for any metric and sample.';
