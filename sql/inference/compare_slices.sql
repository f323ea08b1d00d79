-- Whether one model does differently on some rows than on others.

CREATE OR REPLACE MACRO eval_compare_slices(
    source, y_true, y_pred, slice := NULL, reference := NULL, metric := 'error_rate', adjust := 'holm', level := 0.95,
    threshold := NULL, pos_label := NULL, "by" := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, costs := NULL,
    average := 'binary', beta := 1, labels := NULL, weight := NULL, weight_kind := NULL, cluster := NULL, count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_tally AS MATERIALIZED (
    FROM __eval_outcomes(
        '__eval_from', y_true, y_pred, pos_label, __eval_sliced("by", slice), metric := metric::VARCHAR,
        average := average, labels := labels, threshold := threshold, weight := weight, count := count,
        weight_kind := weight_kind, cluster := cluster,
        tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost, costs := costs,
        fault := coalesce(
            __eval_slice_fault("by", slice, reference), __eval_level_fault(level), __eval_adjust_fault(adjust),
            __eval_weight_kind_fault(weight_kind), CASE metric::VARCHAR
                WHEN 'total_cost'
                    THEN 'metric := ''total_cost'' grows with the rows of a slice; pass metric := ''mean_cost'''
                WHEN 'ks' THEN 'metric := ''ks'' has no closed-form test; use another, such as ''auc'''
            END, __eval_metric_fault(metric::VARCHAR, __eval_smooth_metrics(), average, labels, beta)
        )
    )
),
__eval_sized AS MATERIALIZED (FROM __eval_outcome_sizes('__eval_tally')),
__eval_sampled AS NOT MATERIALIZED (FROM __eval_sample('__eval_tally', weight_kind)),
__eval_numbered AS MATERIALIZED (
    SELECT * REPLACE (if(is_reference, -slice_id, slice_id) AS slice_id)
    FROM __eval_slices('__eval_sized', "by", slice, reference)
),
__eval_in_slices AS MATERIALIZED (
    SELECT o.*, slice_id, group_id FROM __eval_observations('__eval_tally', costs, pos_label) o
    JOIN __eval_numbered s ON o.__eval_key IS NOT DISTINCT FROM s.__eval_key
),
__eval_tests AS (
    SELECT __eval_key, t.*
    FROM __eval_numbered JOIN __eval_slice_comparisons(
        _observations := '__eval_in_slices', _sizes := '__eval_numbered', _given := '__eval_sampled',
        _metric := __eval_canonical(metric::VARCHAR),
        _has_reference := reference IS NOT NULL, _level := __eval_double(level),
        _average := if(__eval_takes_any_classes(metric::VARCHAR), 'binary', average), _beta := __eval_double(beta),
        _labels := __eval_shown_labels(labels, pos_label),
        _has_labels := __eval_lists_classes(metric::VARCHAR, average, labels)
    ) t USING (slice_id)
),
__eval_judged AS (
    FROM __eval_slice_verdicts(
        _tests := '__eval_tests', _metric := __eval_canonical(metric::VARCHAR), _is_adjusted := adjust IS NOT NULL,
        _level := __eval_double(level)
    )
)
FROM __eval_finish_tests('__eval_judged', '__eval_tally', __eval_sliced("by", slice));
COMMENT ON MACRO TABLE eval_compare_slices IS
    'Whether a model does worse on each slice of the rows than on all the others, or than on a reference.';
