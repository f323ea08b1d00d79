-- A metric with its confidence interval.

CREATE OR REPLACE MACRO eval_interval(
    source, y_true, y_pred, metric := 'error_rate', method := NULL, level := 0.95,
    threshold := NULL, pos_label := NULL, "by" := NULL, weight := NULL, weight_kind := NULL, cluster := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, costs := NULL,
    average := 'binary', labels := NULL, beta := 1, count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_tally AS MATERIALIZED (
    FROM __eval_outcomes(
        '__eval_from', y_true, y_pred, pos_label, "by", metric := metric::VARCHAR, average := average, labels := labels,
        threshold := threshold, weight := weight, count := count, weight_kind := weight_kind, cluster := cluster,
        tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost, costs := costs,
        general_fault := __eval_general_fault(method), fault := coalesce(
            __eval_level_fault(level), __eval_weight_kind_fault(weight_kind),
            __eval_metric_fault(metric::VARCHAR, list_append(__eval_smooth_metrics(), 'ks'), average, labels, beta),
            __eval_method_fault(metric::VARCHAR, method, __eval_interval_methods(metric::VARCHAR, average))
        )
    )
),
__eval_observed AS NOT MATERIALIZED (FROM __eval_observations('__eval_tally', costs, pos_label)),
__eval_sized AS (FROM __eval_outcome_sizes('__eval_tally')),
-- Counts in a weight choose the closed form, but the limits of KS take them for rows.
__eval_sampled AS NOT MATERIALIZED (
    FROM __eval_sample('__eval_tally', CASE WHEN metric::VARCHAR = 'ks' THEN weight_kind END)
),
__eval_estimates AS (
    FROM __eval_intervals(
        _observations := '__eval_observed', _sizes := '__eval_sized', _given := '__eval_sampled',
        _metric := __eval_canonical(metric::VARCHAR),
        _method := coalesce(method, 'default'), _level := __eval_double(level),
        _average := if(__eval_takes_any_classes(metric::VARCHAR), 'binary', average), _beta := __eval_double(beta),
        _labels := __eval_shown_labels(labels, pos_label),
        _has_labels := __eval_lists_classes(metric::VARCHAR, average, labels)
    )
)
FROM __eval_finish_tests('__eval_estimates', '__eval_tally', "by");
COMMENT ON MACRO TABLE eval_interval IS
    'A metric with its confidence interval: wilson, normal, exact, delong, or analytic for any metric and sample.';
