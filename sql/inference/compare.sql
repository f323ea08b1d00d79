-- Whether two models differ on the same rows.

-- The paired t-test's estimates from the named tally, whose `classes` are priced by the table `costs`.
CREATE OR REPLACE MACRO __eval_paired_means(tally, costs, pos_label) AS TABLE
WITH __eval_prices AS MATERIALIZED (FROM __eval_cost_table(costs, tally, pos_label)),
__eval_charged AS (
    SELECT
        __eval_key, size, classes,
        coalesce(a.price, if(classes[1] = classes[2], 0, NULL)) AS price_a,
        coalesce(b.price, if(classes[1] = classes[3], 0, NULL)) AS price_b,
        coalesce(size * price_a, sum_a) AS total_a, coalesce(size * price_b, sum_b) AS total_b,
        coalesce(price_a - price_b, mean) AS gap, if(costs IS NULL, squares, 0) AS within
    FROM (FROM query_table(tally) WHERE kept AND mean IS NOT NULL)
    LEFT JOIN __eval_prices a ON classes[1] = a.actual AND classes[2] = a.predicted
    LEFT JOIN __eval_prices b ON classes[1] = b.actual AND classes[3] = b.predicted
)
SELECT
    __eval_key, sum(total_a) / sum(size) AS estimate_a, sum(total_b) / sum(size) AS estimate_b,
    min(overall) AS difference,
    sqrt(__eval_ratio(sum(within + size * (gap - overall) ** 2), sum(size) * (sum(size) - 1))) AS std_error
FROM (
    SELECT *, sum(size * gap) OVER whole / sum(size) OVER whole AS overall FROM __eval_charged
    WHERE __eval_ok(CASE WHEN costs IS NOT NULL AND price_a + price_b IS NULL
        THEN __eval_missing_cost_fault(classes[1], classes[if(price_a IS NULL, 2, 3)])
    END)
    WINDOW whole AS (PARTITION BY __eval_key)
)
GROUP BY __eval_key;

CREATE OR REPLACE MACRO eval_compare(
    source, y_true, a, b, metric := 'error_rate', method := NULL, level := 0.95, adjust := NULL,
    threshold := NULL, threshold_a := NULL, threshold_b := NULL, pos_label := NULL, "by" := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, costs := NULL, weight := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (
    FROM __eval_outcomes(
        '__eval_from', y_true, a, pos_label, "by", b := b, role := 'a', metric := metric, weight := weight,
        threshold := threshold, threshold_a := threshold_a, threshold_b := threshold_b,
        tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost, costs := costs,
        fault := coalesce(
            __eval_level_fault(level), __eval_adjust_fault(adjust),
            __eval_method_fault(metric, method, split(__eval_compare_method(metric), ' '), __eval_compare_metrics())
        ),
        row_fault := coalesce(
            CASE WHEN NOT __eval_is_cost(metric) AND (costs IS NOT NULL OR __eval_given(fp_cost))
                THEN concat('costs do not apply to metric := ''', metric, '''; pass metric := ''mean_cost''')
            END,
            __eval_two_costs_fault(costs, fp_cost)
        )
    )
),
__eval_by_a AS (
    SELECT __eval_key, actual, size, score_a AS score, score_b FROM __eval_tally WHERE kept AND __eval_is_area(metric)
),
__eval_by_b AS (
    SELECT __eval_key, actual, size, score_b AS score, place AS place_a FROM __eval_placements('__eval_by_a')
),
__eval_placed AS (SELECT *, place AS place_b FROM __eval_placements('__eval_by_b')),
__eval_estimates AS (
    SELECT
        s.*, __eval_compare_method(metric) AS chosen, if(name = 'total_cost', n, 1) AS times, count_a - count_b AS lead,
        coalesce(count_a / total, times * e.estimate_a) AS estimate_a,
        coalesce(count_b / total, times * e.estimate_b) AS estimate_b,
        coalesce(lead / total, times * e.difference) AS difference,
        coalesce(sqrt(greatest(discordant - lead ** 2 / total, 0)) / total, times * e.std_error) AS std_error
    FROM __eval_proportion_counts('__eval_tally', metric) s
    LEFT JOIN (
        FROM __eval_delong('__eval_placed', metric)
        UNION ALL BY NAME FROM __eval_paired_means('__eval_tally', costs, pos_label)
    ) e ON s.__eval_key IS NOT DISTINCT FROM e.__eval_key
),
-- Only a proportion has a `total`. Its test is McNemar's, and its interval Bonett and Price's.
__eval_tests AS MATERIALIZED (
    SELECT
        * REPLACE (if(total > 0, coalesce(__eval_ratio(lead, sqrt(discordant)), 0), statistic) AS statistic),
        if(total > 0, (discordant + abs(lead)) / 2, NULL) AS larger, discordant - larger AS smaller,
        coalesce(lead / (total + 2), difference) AS centre,
        coalesce(sqrt(discordant + 2 - lead ** 2 / (total + 2)) / (total + 2), std_error) AS rise, rise AS "drop",
        if(chosen = 'paired', n - 1, __eval_normal_degrees()) AS degrees, __eval_direction(name) AS direction,
        __eval_highest(name) - __eval_lowest(name) AS span
    FROM __eval_with_statistic('__eval_estimates')
)
FROM __eval_comparison('__eval_tests', level, adjust, "by");
COMMENT ON MACRO TABLE eval_compare IS
    'Whether two models differ on the same rows, by McNemar''s, DeLong''s or the paired t-test.';
