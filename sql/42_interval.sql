-- A metric with its confidence interval.

CREATE OR REPLACE MACRO __eval_level_fault(level) AS __eval_range_fault('level', level, 0, 1, '()');

-- least() and greatest() would hide a NULL.
CREATE OR REPLACE MACRO __eval_clip(x, low, high) AS CASE WHEN x < low THEN low WHEN x > high THEN high ELSE x END;

-- How far Wilson's lower limit lies below the rate; 1 - rate gives the upper's rise.
CREATE OR REPLACE MACRO __eval_wilson_drop(rate, total, z) AS
    (z * z * (rate - 0.5) + z * sqrt(total * rate * (1 - rate) + z * z / 4)) / (total + z * z);

-- How far Newcombe's lower limit lies below a - b; swapping them gives the rise.
CREATE OR REPLACE MACRO __eval_newcombe_drop(rate_a, n_a, rate_b, n_b, z) AS
    sqrt(__eval_wilson_drop(rate_a, n_a, z) ** 2 + __eval_wilson_drop(1 - rate_b, n_b, z) ** 2);

-- Each group's n and n_dropped, and for a proportion its numerators, `total` and `discordant` rows.
CREATE OR REPLACE MACRO __eval_shares(tally, metric) AS TABLE
SELECT
    __eval_key, name, __eval_total(size, kept) AS n, __eval_total(size, NOT kept) AS n_dropped,
    nullif(sum(size) FILTER (among), 0)::DOUBLE AS total,
    __eval_total(size, among AND contains(parts[1], cell_a))::DOUBLE AS count_a,
    __eval_total(size, among AND contains(parts[1], cell_b))::DOUBLE AS count_b,
    __eval_total(size, among AND cell_a <> cell_b)::DOUBLE AS discordant
FROM (
    SELECT *, __eval_canonical(metric) AS name, split(__eval_proportions()[name], '/') AS parts, kept AND contains(parts[2], cell_a) AS among
    FROM query_table(tally)
)
GROUP BY __eval_key, name;

CREATE OR REPLACE MACRO eval_interval(
    source, y_true, y_pred, metric := 'error_rate', method := NULL, level := 0.95,
    threshold := NULL, pos_label := NULL, "by" := NULL, weight := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (
    FROM __eval_outcomes(
        '__eval_from', y_true, y_pred, NULL, 'y_pred', metric, metric IN ('auc', 'gini'),
        metric NOT IN ('accuracy', 'error_rate') OR __eval_given(threshold) OR pos_label IS NOT NULL, threshold, NULL, pos_label, "by",
        coalesce(__eval_level_fault(level), __eval_method_fault(metric, method, CASE
            WHEN metric IN ('auc', 'gini') THEN ['delong']
            WHEN map_contains(__eval_proportions(), __eval_canonical(metric)) THEN ['wilson', 'normal', 'exact']
        END, 'auc, gini, ' || array_to_string(map_keys(__eval_proportions()), ', '))),
        CASE WHEN __eval_given(weight) THEN 'only method ''bootstrap'' takes weight, and it is in Python only' END
    )
),
__eval_scored AS (SELECT __eval_key, actual, size, score_a AS score FROM __eval_tally WHERE kept AND metric IN ('auc', 'gini')),
__eval_placed AS (SELECT *, place AS place_a, 0 AS place_b FROM __eval_placements('__eval_scored')),
__eval_estimates AS MATERIALIZED (
    SELECT
        s.*, coalesce(method, if(name IN ('auc', 'gini'), 'delong', 'wilson')) AS chosen,
        coalesce(count_a / total, estimate_a) AS estimate, coalesce(sqrt(estimate * (1 - estimate) / total), d.std_error) AS std_error
    FROM __eval_shares('__eval_tally', metric) s
    LEFT JOIN __eval_delong('__eval_placed', metric) d ON s.__eval_key IS NOT DISTINCT FROM d.__eval_key
),
-- Clopper and Pearson's upper limit is 1 less the lower limit of the rows not counted.
__eval_shapes AS (
    SELECT unnest([count_a, total - count_a]) AS alpha, total - alpha + 1 AS beta FROM __eval_estimates WHERE method = 'exact'
),
__eval_exact AS MATERIALIZED (FROM __eval_beta_quantiles('__eval_shapes', (1 - __eval_double(level)) / 2)),
__eval_limits AS (
    SELECT e.*, CASE chosen
        WHEN 'wilson' THEN [estimate - __eval_wilson_drop(estimate, total, z), estimate + __eval_wilson_drop(1 - estimate, total, z)]
        WHEN 'exact' THEN CASE WHEN total > 0 THEN [coalesce(1 / (1 + exp(-low.u)), 0), coalesce(1 / (1 + exp(high.u)), 1)] END
        ELSE [estimate - z * std_error, estimate + z * std_error]
    END AS limits
    FROM __eval_estimates e CROSS JOIN __eval_z(level)
    LEFT JOIN __eval_exact low ON low.alpha = count_a AND low.beta = total - count_a + 1
    LEFT JOIN __eval_exact high ON high.alpha = total - count_a AND high.beta = count_a + 1
),
__eval_result AS (
    SELECT
        __eval_key, 0 AS __eval_order, name AS metric, n, n_dropped, estimate, std_error,
        __eval_clip(limits[1], if(name = 'gini', -1, 0), 1) AS ci_low, __eval_clip(limits[2], -1, 1) AS ci_high, chosen AS method
    FROM __eval_limits
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_interval IS 'A proportion or the AUC with its confidence interval: wilson, normal, exact or delong.';
