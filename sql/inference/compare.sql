-- Whether two models differ on the same rows.

CREATE OR REPLACE MACRO __eval_compare_methods(metric, average) AS list_concat(
    __eval_methods(CASE
        WHEN __eval_is_area(metric) THEN ['delong']
        WHEN __eval_has_fixed_denominator(__eval_canonical(metric)) THEN ['mcnemar'] ELSE []
    END, metric, average),
    if(__eval_is_amount(metric), ['paired'], [])
);

-- The paired t-test's estimates from the named observations.
CREATE OR REPLACE MACRO __eval_paired_means(observations, metric) AS TABLE
WITH __eval_gaps AS NOT MATERIALIZED (
    SELECT *, predicted::DOUBLE - rival::DOUBLE AS gap FROM query_table(observations)
),
__eval_means AS MATERIALIZED (
    SELECT
        __eval_key, sum(copies) AS size, sum(copies * gap) / size AS mean,
        sum(copies * predicted::DOUBLE) / size AS mean_a, sum(copies * rival::DOUBLE) / size AS mean_b
    FROM __eval_gaps GROUP BY __eval_key
)
SELECT
    m.__eval_key, if(metric = 'total_cost', size, 1) AS scale, scale * mean_a AS estimate_a,
    scale * mean_b AS estimate_b, scale * mean AS difference,
    scale * sqrt(__eval_ratio(squares, size * (size - 1))) AS std_error, size - 1 AS degrees, false AS is_short
FROM __eval_means m
JOIN (
    SELECT g.__eval_key, sum(copies * (gap - mean) * (gap - mean)) AS squares
    FROM __eval_gaps g JOIN __eval_means m ON g.__eval_key IS NOT DISTINCT FROM m.__eval_key GROUP BY g.__eval_key
) s ON m.__eval_key IS NOT DISTINCT FROM s.__eval_key;

-- From the named tally: each group's sizes, and the figures of __eval_comparison with `estimate` for the difference.
CREATE OR REPLACE MACRO __eval_paired_tests(
    tally, metric, method, usual, average, labels, beta, costs, pos_label
) AS TABLE
WITH __eval_observed AS NOT MATERIALIZED (FROM __eval_observations(tally, costs, pos_label)),
__eval_plain AS NOT MATERIALIZED (
    FROM __eval_observed WHERE __eval_chosen(method, usual, cluster, weight) <> 'analytic'
),
__eval_by_mcnemar AS (FROM __eval_mcnemar('__eval_plain', metric)),
__eval_areas AS (
    SELECT *, __eval_normal_degrees() AS degrees FROM __eval_two_areas('__eval_plain', metric, method)
),
__eval_paired AS (FROM __eval_paired_means('__eval_plain', metric)),
__eval_spread AS (FROM query_table(if(__eval_is_area(metric), '__eval_areas', '__eval_paired'))),
__eval_by_wald AS (
    SELECT
        * EXCLUDE (difference), difference AS estimate, difference AS centre, std_error AS "drop", std_error AS rise,
        NULL::DOUBLE AS larger, NULL::DOUBLE AS smaller
    FROM __eval_with_statistic('__eval_spread')
),
__eval_simple AS MATERIALIZED (
    FROM query_table(if(__eval_is_area(metric) OR __eval_is_amount(metric), '__eval_by_wald', '__eval_by_mcnemar'))
),
__eval_wanted AS MATERIALIZED (FROM __eval_for_closed_form('__eval_observed', '__eval_simple', method, usual)),
__eval_moved AS MATERIALIZED (FROM __eval_of_difference('__eval_wanted', metric, average, labels, beta)),
__eval_summarised AS (FROM __eval_summary('__eval_moved', metric)),
__eval_closed AS (FROM __eval_linked_difference('__eval_summarised', metric))
FROM __eval_by_method(tally, '__eval_simple', '__eval_closed', method, usual);

CREATE OR REPLACE MACRO eval_compare(
    source, y_true, a, b, metric := 'error_rate', method := NULL, level := 0.95, adjust := 'holm',
    threshold := NULL, threshold_a := NULL, threshold_b := NULL, pos_label := NULL, "by" := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, costs := NULL, weight := NULL,
    weight_kind := NULL, cluster := NULL, average := 'binary', labels := NULL, beta := 1, count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_tally AS MATERIALIZED (
    FROM __eval_outcomes(
        '__eval_from', y_true, a, pos_label, "by", b := b, role := 'a', metric := metric, average := average,
        labels := labels, threshold := threshold, threshold_a := threshold_a, threshold_b := threshold_b,
        tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost, costs := costs,
        weight := weight, count := count, weight_kind := weight_kind, cluster := cluster,
        general_fault := __eval_general_fault(method), fault := coalesce(
            __eval_level_fault(level), __eval_adjust_fault(adjust), __eval_weight_kind_fault(weight_kind),
            __eval_metric_fault(metric, __eval_smooth_rankings(), average, labels, beta),
            __eval_method_fault(metric, method, __eval_compare_methods(metric, average))
        )
    )
),
__eval_tests AS MATERIALIZED (
    SELECT
        *, estimate AS difference, __eval_canonical(metric) AS name, __eval_direction(name) AS direction,
        __eval_highest(metric) - __eval_lowest(metric) AS span
    FROM __eval_paired_tests(
        '__eval_tally', metric, method, __eval_compare_methods(metric, average)[1], average,
        labels := __eval_shown_labels(labels, pos_label), beta := beta, costs := costs, pos_label := pos_label
    )
)
FROM __eval_comparison('__eval_tests', level, adjust, "by");
COMMENT ON MACRO TABLE eval_compare IS
    'Whether two models differ on the same rows: mcnemar, delong, paired, or analytic for any metric and sample.';
