-- Whether two models differ on the same rows.

CREATE OR REPLACE MACRO eval_compare(
    source, y_true, a, b, metric := 'error_rate', method := NULL, level := 0.95, adjust := 'holm',
    threshold := NULL, threshold_a := NULL, threshold_b := NULL, pos_label := NULL, "by" := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, costs := NULL, weight := NULL,
    weight_kind := NULL, cluster := NULL, average := 'binary', labels := NULL, beta := 1, count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_tally AS MATERIALIZED (
    FROM __eval_outcomes(
        '__eval_from', y_true, a, pos_label, "by", b := b, role := 'a', metric := metric::VARCHAR, average := average,
        labels := labels, threshold := threshold, threshold_a := threshold_a, threshold_b := threshold_b,
        tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost, costs := costs,
        weight := weight, count := count, weight_kind := weight_kind, cluster := cluster,
        general_fault := __eval_general_fault(method), fault := coalesce(
            __eval_level_fault(level), __eval_adjust_fault(adjust), __eval_weight_kind_fault(weight_kind),
            __eval_metric_fault(metric::VARCHAR, __eval_smooth_metrics(), average, labels, beta),
            __eval_method_fault(metric::VARCHAR, method, __eval_compare_methods(metric::VARCHAR, average))
        )
    )
),
__eval_observed AS NOT MATERIALIZED (FROM __eval_observations('__eval_tally', costs, pos_label)),
__eval_sized AS (FROM __eval_outcome_sizes('__eval_tally')),
__eval_sampled AS NOT MATERIALIZED (FROM __eval_sample('__eval_tally', NULL)),
__eval_tests AS (
    FROM __eval_comparisons(
        _observations := '__eval_observed', _sizes := '__eval_sized', _given := '__eval_sampled',
        _metric := __eval_canonical(metric::VARCHAR),
        _method := coalesce(method, 'default'), _level := __eval_double(level),
        _average := if(__eval_takes_any_classes(metric::VARCHAR), 'binary', average), _beta := __eval_double(beta),
        _labels := __eval_shown_labels(labels, pos_label),
        _has_labels := __eval_lists_classes(metric::VARCHAR, average, labels)
    )
),
__eval_judged AS (
    FROM __eval_comparison_verdicts(
        _tests := '__eval_tests', _metric := __eval_canonical(metric::VARCHAR), _is_adjusted := adjust IS NOT NULL,
        _level := __eval_double(level)
    )
)
FROM __eval_finish_tests('__eval_judged', '__eval_tally', "by");
COMMENT ON MACRO TABLE eval_compare IS
    'Whether two models differ on the same rows: mcnemar, delong, paired, or analytic for any metric and sample.';
