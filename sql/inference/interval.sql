-- A metric with its confidence interval.

CREATE OR REPLACE MACRO eval_interval(
    source, y_true, y_pred, metric := 'error_rate', method := NULL, level := 0.95,
    threshold := NULL, pos_label := NULL, "by" := NULL, weight := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (
    FROM __eval_outcomes(
        '__eval_from', y_true, y_pred, pos_label, "by", metric := metric, threshold := threshold, weight := weight,
        fault := coalesce(__eval_level_fault(level), __eval_method_fault(metric, method, CASE
            WHEN __eval_is_area(metric) THEN ['delong']
            WHEN map_contains(__eval_proportions(), __eval_canonical(metric)) THEN ['wilson', 'normal', 'exact']
        END, __eval_interval_metrics()))
    )
),
__eval_scored AS (
    SELECT __eval_key, actual, size, score_a AS score FROM __eval_tally WHERE kept AND __eval_is_area(metric)
),
__eval_placed AS (SELECT *, place AS place_a, 0 AS place_b FROM __eval_placements('__eval_scored')),
__eval_estimates AS MATERIALIZED (
    SELECT
        s.*, coalesce(method, if(__eval_is_area(name), 'delong', 'wilson')) AS chosen,
        coalesce(count_a / total, estimate_a) AS estimate,
        coalesce(sqrt(estimate * (1 - estimate) / total), d.std_error) AS std_error
    FROM __eval_proportion_counts('__eval_tally', metric) s
    LEFT JOIN __eval_delong('__eval_placed', metric) d ON s.__eval_key IS NOT DISTINCT FROM d.__eval_key
),
-- Clopper and Pearson's upper limit is 1 less the lower limit of the rows not counted.
__eval_shapes AS (
    SELECT unnest([count_a, total - count_a]) AS alpha, total - alpha + 1 AS beta
    FROM __eval_estimates WHERE method = 'exact'
),
__eval_exact AS MATERIALIZED (FROM __eval_beta_quantiles('__eval_shapes', (1 - __eval_double(level)) / 2)),
__eval_limited AS (
    SELECT e.*, CASE chosen
        WHEN 'wilson' THEN
            [estimate - __eval_wilson_drop(estimate, total, z), estimate + __eval_wilson_drop(1 - estimate, total, z)]
        WHEN 'exact' THEN
            CASE WHEN total > 0 THEN [coalesce(1 / (1 + exp(-low.u)), 0), coalesce(1 / (1 + exp(high.u)), 1)] END
        ELSE [estimate - z * std_error, estimate + z * std_error]
    END AS limits
    FROM __eval_estimates e CROSS JOIN __eval_z(level)
    LEFT JOIN __eval_exact low ON low.alpha = count_a AND low.beta = total - count_a + 1
    LEFT JOIN __eval_exact high ON high.alpha = total - count_a AND high.beta = count_a + 1
),
__eval_result AS (
    SELECT
        __eval_key, 0 AS __eval_order, name AS metric, n, n_dropped, estimate, std_error,
        __eval_clip(limits[1], __eval_lowest(name), 1) AS ci_low, __eval_clip(limits[2], -1, 1) AS ci_high,
        chosen AS method
    FROM __eval_limited
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_interval IS
    'A proportion or the AUC with its confidence interval: wilson, normal, exact or delong.';
