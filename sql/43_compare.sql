-- Whether two models differ on the same rows.

CREATE OR REPLACE MACRO __eval_test_fault(level, adjust) AS
    coalesce(__eval_level_fault(level), CASE WHEN adjust IS NOT NULL THEN __eval_choice_fault('adjust', adjust, ['holm']) END);

-- The named table of `estimate_a, estimate_b, difference, std_error` with `statistic`: 0 for identical
-- models and NULL for x / 0. A spread within `dust` is the rounding of the subtraction.
CREATE OR REPLACE MACRO __eval_standardised(estimates) AS TABLE
SELECT *, CASE WHEN std_error > dust THEN difference / std_error WHEN std_error <= dust AND abs(difference) <= dust THEN 0 END AS statistic
FROM (SELECT *, 1e-14 * (abs(estimate_a) + abs(estimate_b)) AS dust FROM query_table(estimates));

-- The result of every comparison. Besides the result's own columns, `tests` has `degrees`, `span` and
-- `direction`; the limits as `centre - critical * drop` and `centre + critical * rise`; and for an
-- exact test `larger` and `smaller`, the two kinds of disagreement.
CREATE OR REPLACE MACRO __eval_comparison(tests, level, adjust, "by") AS TABLE
WITH __eval_points AS (
    SELECT
        *, coalesce(larger, degrees / 2) AS alpha, coalesce(smaller + 1, 0.5) AS beta, CASE
            WHEN larger IS NOT NULL THEN if(larger = 0, 'inf'::DOUBLE, 0)
            WHEN statistic IS NOT NULL THEN __eval_log_odds(degrees, statistic ** 2)
        END AS u
    FROM query_table(tests)
),
__eval_stepped AS (
    SELECT
        *, __eval_clip(if(larger IS NULL, 1, 2) * tail, 0, 1) AS p_value,
        p_value * (count(p_value) OVER () + 1 - rank() OVER (ORDER BY p_value ASC NULLS LAST)) AS stepped
    FROM __eval_beta_tail('__eval_points')
),
__eval_adjusted AS (
    SELECT *, if(adjust IS NULL OR p_value IS NULL, p_value, least(max(stepped) OVER (ORDER BY p_value ASC NULLS LAST), 1)) AS p_adjusted
    FROM __eval_stepped
),
__eval_result AS (
    SELECT
        __eval_key, 0 AS __eval_order, name AS metric, n, n_dropped, estimate_a, estimate_b, difference, std_error,
        __eval_clip(centre - critical * "drop", -span, span) AS ci_low, __eval_clip(centre + critical * rise, -span, span) AS ci_high,
        statistic, p_value, p_adjusted,
        CASE WHEN p_adjusted < 1 - __eval_double(level) THEN CASE sign(direction * difference) WHEN 1 THEN 'a' WHEN -1 THEN 'b' END END AS better,
        chosen AS method
    FROM __eval_adjusted LEFT JOIN __eval_criticals(tests, level) USING (degrees)
)
FROM __eval_finish('__eval_result', "by");

-- The paired t-test's estimates from the named tally, whose `classes` are priced by the table `costs`.
CREATE OR REPLACE MACRO __eval_paired_means(tally, costs, pos_label) AS TABLE
WITH __eval_table AS MATERIALIZED (FROM __eval_prices(costs, tally, pos_label)),
__eval_charged AS (
    SELECT
        __eval_key, size, classes,
        coalesce(a.price, if(classes[1] = classes[2], 0, NULL)) AS price_a, coalesce(b.price, if(classes[1] = classes[3], 0, NULL)) AS price_b,
        coalesce(size * price_a, sum_a) AS total_a, coalesce(size * price_b, sum_b) AS total_b,
        coalesce(price_a - price_b, mean) AS gap, if(costs IS NULL, squares, 0) AS within
    FROM (FROM query_table(tally) WHERE kept AND mean IS NOT NULL)
    LEFT JOIN __eval_table a ON classes[1] = a.actual AND classes[2] = a.predicted
    LEFT JOIN __eval_table b ON classes[1] = b.actual AND classes[3] = b.predicted
)
SELECT
    __eval_key, sum(total_a) / sum(size) AS estimate_a, sum(total_b) / sum(size) AS estimate_b, min(overall) AS difference,
    sqrt(__eval_ratio(sum(within + size * (gap - overall) ** 2), sum(size) * (sum(size) - 1))) AS std_error
FROM (
    SELECT *, sum(size * gap) OVER whole / sum(size) OVER whole AS overall FROM __eval_charged
    WHERE __eval_ok(CASE WHEN costs IS NOT NULL AND price_a + price_b IS NULL THEN concat(
        'costs has no cell for actual ''', classes[1], ''', predicted ''', classes[if(price_a IS NULL, 2, 3)], ''', which occurs; add its cost'
    ) END)
    WINDOW whole AS (PARTITION BY __eval_key)
)
GROUP BY __eval_key;

CREATE OR REPLACE MACRO __eval_compare_method(metric) AS CASE
    WHEN metric IN ('auc', 'gini') THEN 'delong'
    WHEN metric IN ('mean_cost', 'total_cost', 'log_loss', 'brier') THEN 'paired'
    WHEN __eval_canonical(metric) IN ('error_rate', 'accuracy', 'recall', 'specificity', 'fpr', 'fnr') THEN 'mcnemar'
END;

-- The tally of two models, each with its own threshold, after the checks that the second one adds.
CREATE OR REPLACE MACRO __eval_rivals(
    source, y_true, a, b, metric, is_score, is_binary, threshold_a, threshold_b, pos_label, "by", fault, row_fault,
    tp_cost, fp_cost, fn_cost, tn_cost, costs
) AS TABLE
FROM __eval_outcomes(
    source, y_true, a, b, 'a', metric, is_score, is_binary, threshold_a, threshold_b, pos_label, "by", fault,
    coalesce(
        row_fault,
        CASE
            WHEN metric NOT LIKE '%cost' AND (costs IS NOT NULL OR __eval_given(fp_cost))
                THEN concat('costs do not apply to metric := ''', metric, '''; pass metric := ''mean_cost''')
            WHEN costs IS NOT NULL AND __eval_given(fp_cost) THEN 'costs replaces tp_cost, fp_cost, fn_cost and tn_cost; pass one kind'
        END,
        __eval_costs_fault(CASE WHEN __eval_kept THEN __eval_actual END, tp_cost, fp_cost, fn_cost, tn_cost),
        CASE
            WHEN is_score THEN __eval_score_fault(y_true, b, pos_label, NULL, if(metric IN ('log_loss', 'brier'), metric, NULL), 'b')
            ELSE __eval_prediction_fault(y_true, b, threshold_b, pos_label, NULL, __eval_binary, 'b')
        END
    ),
    tp_cost, fp_cost, fn_cost, tn_cost, costs
);

CREATE OR REPLACE MACRO eval_compare(
    source, y_true, a, b, metric := 'error_rate', method := NULL, level := 0.95, adjust := NULL,
    threshold := NULL, threshold_a := NULL, threshold_b := NULL, pos_label := NULL, "by" := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, costs := NULL, weight := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (
    FROM __eval_rivals(
        '__eval_from', y_true, a, b, metric, metric IN ('auc', 'gini', 'log_loss', 'brier'),
        metric NOT IN ('accuracy', 'error_rate', 'mean_cost', 'total_cost') OR pos_label IS NOT NULL
            OR __eval_given(threshold) OR __eval_given(threshold_a) OR __eval_given(threshold_b) OR __eval_given(fp_cost),
        if(__eval_given(threshold_a), threshold_a, threshold), if(__eval_given(threshold_b), threshold_b, threshold), pos_label, "by",
        coalesce(__eval_test_fault(level, adjust), __eval_method_fault(
            metric, method, split(__eval_compare_method(metric), ' '),
            'error_rate, accuracy, recall, specificity, fpr, fnr, auc, gini, mean_cost, total_cost, log_loss, brier'
        )),
        CASE WHEN __eval_given(weight) THEN 'only method ''bootstrap'' takes weight, and it is in Python only' END,
        tp_cost, fp_cost, fn_cost, tn_cost, costs
    )
),
__eval_first AS (SELECT __eval_key, actual, size, score_a AS score, score_b FROM __eval_tally WHERE kept AND metric IN ('auc', 'gini')),
__eval_second AS (SELECT __eval_key, actual, size, score_b AS score, place AS place_a FROM __eval_placements('__eval_first')),
__eval_placed AS (SELECT *, place AS place_b FROM __eval_placements('__eval_second')),
__eval_estimates AS (
    SELECT
        s.*, __eval_compare_method(metric) AS chosen, if(name = 'total_cost', n, 1) AS times, count_a - count_b AS lead,
        coalesce(count_a / total, times * e.estimate_a) AS estimate_a, coalesce(count_b / total, times * e.estimate_b) AS estimate_b,
        coalesce(lead / total, times * e.difference) AS difference,
        coalesce(sqrt(greatest(discordant - lead ** 2 / total, 0)) / total, times * e.std_error) AS std_error
    FROM __eval_shares('__eval_tally', metric) s
    LEFT JOIN (FROM __eval_delong('__eval_placed', metric) UNION ALL BY NAME FROM __eval_paired_means('__eval_tally', costs, pos_label)) e
        ON s.__eval_key IS NOT DISTINCT FROM e.__eval_key
),
-- Only a proportion has a `total`. Its test is McNemar's, and its interval Bonett and Price's.
__eval_tests AS MATERIALIZED (
    SELECT
        * REPLACE (if(total > 0, coalesce(__eval_ratio(lead, sqrt(discordant)), 0), statistic) AS statistic),
        if(total > 0, (discordant + abs(lead)) / 2, NULL) AS larger, discordant - larger AS smaller,
        coalesce(lead / (total + 2), difference) AS centre,
        coalesce(sqrt(discordant + 2 - lead ** 2 / (total + 2)) / (total + 2), std_error) AS rise, rise AS "drop",
        if(chosen = 'paired', n - 1, __eval_normal_degrees()) AS degrees, __eval_direction(name) AS direction,
        CASE WHEN name = 'gini' THEN 2 WHEN name IN ('mean_cost', 'total_cost', 'log_loss') THEN 'inf'::DOUBLE ELSE 1 END AS span
    FROM __eval_standardised('__eval_estimates')
)
FROM __eval_comparison('__eval_tests', level, adjust, "by");
COMMENT ON MACRO TABLE eval_compare IS 'Whether two models differ on the same rows, by McNemar''s, DeLong''s or the paired t-test.';
