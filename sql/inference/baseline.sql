-- Whether a model beats the best constant prediction: in accuracy, or in cost.

-- From the named observations: `total, correct, majority, majority_class` and `chance_accuracy`.
CREATE OR REPLACE MACRO __eval_by_class(observations) AS TABLE
SELECT
    __eval_key, sum(support) AS total, sum(hits) AS correct, max(support) AS majority,
    -- Weights that add up to the same in another order may differ in their last digits.
    first(label ORDER BY support >= most * (1 - 1e-13) DESC, label ASC) AS majority_class,
    sum(support / everything * chosen) / total AS chance_accuracy
FROM (
    SELECT
        __eval_key, label, sum(of_actual) AS support, sum(hits) AS hits, sum(chosen) AS chosen,
        max(support) OVER (PARTITION BY __eval_key) AS most, sum(support) OVER (PARTITION BY __eval_key) AS everything
    FROM (
        SELECT
            __eval_key, unnest([actual, predicted]) AS label, unnest([mass, 0]) AS of_actual,
            unnest([0, mass]) AS chosen, if(actual = predicted, of_actual, 0) AS hits
        FROM (
            SELECT __eval_key, actual, predicted, sum(copies * weight) AS mass
            FROM query_table(observations) GROUP BY ALL
        )
    )
    GROUP BY __eval_key, label
)
GROUP BY __eval_key;

-- A "duel" is an observation whose `predicted` and `rival` are the model's and the constant's hit or cost, with the
-- `span` of its costs and the name of the metric that is `judged`.
CREATE OR REPLACE MACRO __eval_against_majority(observations, classes) AS TABLE
SELECT
    o.__eval_key, cluster, copies, weight, (actual = o.predicted)::DOUBLE AS predicted,
    (actual = majority_class)::DOUBLE AS rival, 0 AS span, 'accuracy' AS judged
FROM query_table(observations) o JOIN query_table(classes) c ON o.__eval_key IS NOT DISTINCT FROM c.__eval_key;

CREATE OR REPLACE MACRO __eval_against_cheaper(observations) AS TABLE
SELECT
    o.__eval_key, cluster, copies, weight, if(o.predicted::BOOLEAN, flagged, passed)::DOUBLE AS predicted,
    if(flag_all, flagged, passed)::DOUBLE AS rival, abs(flagged::DOUBLE - passed::DOUBLE) AS span, 'mean_cost' AS judged
FROM query_table(observations) o
JOIN (
    SELECT __eval_key, sum(copies * weight * flagged::DOUBLE) < sum(copies * weight * passed::DOUBLE) AS flag_all
    FROM query_table(observations) GROUP BY __eval_key
) g ON o.__eval_key IS NOT DISTINCT FROM g.__eval_key;

-- A class that the named prices cannot charge for every actual one is skipped. A group may be left with none.
CREATE OR REPLACE MACRO __eval_against_cheapest(observations, prices) AS TABLE
WITH __eval_actuals AS MATERIALIZED (
    SELECT
        __eval_key, __eval_label(actual) AS label, sum(copies * weight) AS support, __eval_is_text(actual) AS is_text,
        count(*) OVER (PARTITION BY __eval_key) AS classes
    FROM query_table(observations) GROUP BY __eval_key, actual
),
__eval_constants AS (
    SELECT __eval_key, choice, sum(support * coalesce(price, 0)) AS cost,
        if(bool_or(is_text), NULL, TRY_CAST(choice AS HUGEINT)) AS number
    FROM (
        SELECT a.*, offered.predicted AS choice
        FROM __eval_actuals a, (SELECT DISTINCT predicted FROM query_table(prices)) offered
        UNION SELECT *, label FROM __eval_actuals
    ) a
    LEFT JOIN query_table(prices) t ON a.label = t.actual AND a.choice = t.predicted
    WHERE price IS NOT NULL OR label = choice
    GROUP BY __eval_key, choice HAVING count(*) = min(classes)
),
__eval_chosen_classes AS (
    SELECT o.*, rival, rival IS NOT NULL AS has_rival, 0 AS worst, 0 AS best
    FROM query_table(observations) o
    LEFT JOIN (
        SELECT __eval_key, first(choice ORDER BY cost ASC, number ASC, choice ASC) AS rival
        FROM __eval_constants GROUP BY __eval_key
    ) c ON o.__eval_key IS NOT DISTINCT FROM c.__eval_key
)
SELECT __eval_key, cluster, copies, weight, predicted, rival, worst - best AS span, 'mean_cost' AS judged
FROM __eval_priced('__eval_chosen_classes', prices) WHERE has_rival;

-- The one-sided tests of the named duels, beside their `classes`: `p_value, paired_p_value, beats_baseline` and the
-- figures of __eval_comparison. Independent rows must pass the binomial test of accuracy, which is then the `p_value`,
-- and McNemar's. Anything else gets the closed form.
CREATE OR REPLACE MACRO __eval_against_constant(duels, classes, weight_kind, level) AS TABLE
WITH __eval_marked AS MATERIALIZED (
    SELECT *, true AS actual, judged = 'accuracy' AND __eval_are_plain(cluster, weight, weight_kind) AS is_plain
    FROM query_table(duels)
),
__eval_plain AS (FROM __eval_marked WHERE is_plain),
__eval_general AS (FROM __eval_marked WHERE NOT is_plain),
__eval_moved AS MATERIALIZED (FROM __eval_of_paired_means('__eval_general')),
__eval_summarised AS (
    FROM __eval_summary('__eval_moved', 'mean_cost'), (SELECT any_value(judged) AS judged FROM __eval_marked)
),
__eval_paired AS (
    SELECT
        *, true AS is_plain, if(estimate > 0, larger, smaller) AS alpha, larger + smaller - alpha + 1 AS beta,
        if(alpha = 0, 'inf'::DOUBLE, 0) AS u
    FROM __eval_mcnemar('__eval_plain', 'accuracy')
    UNION ALL BY NAME
    SELECT
        *, false AS is_plain, degrees / 2 AS alpha, 0.5 AS beta,
        CASE WHEN statistic IS NOT NULL THEN __eval_log_odds(degrees, statistic ** 2) END AS u
    FROM __eval_linked_difference('__eval_summarised', judged)
),
__eval_binomial AS (
    SELECT
        c.*, p.* EXCLUDE (__eval_key, alpha, beta, u, tail),
        CASE WHEN is_plain THEN tail WHEN __eval_direction(judged) * estimate > 0 THEN tail / 2 ELSE 1 - tail / 2 END
            AS paired_p_value,
        correct AS alpha, total - correct + 1 AS beta,
        CASE WHEN is_plain THEN if(correct = 0, 'inf'::DOUBLE, __eval_log_odds(majority, total - majority)) END AS u
    FROM query_table(classes) c
    LEFT JOIN __eval_beta_tail('__eval_paired') p ON c.__eval_key IS NOT DISTINCT FROM p.__eval_key
)
SELECT
    *, coalesce(tail, paired_p_value) AS p_value,
    greatest(p_value, paired_p_value) < 1 - __eval_double(level) AS beats_baseline
FROM __eval_beta_tail('__eval_binomial');

CREATE OR REPLACE MACRO eval_baseline(
    source, y_true, y_pred, level := 0.95, threshold := NULL, pos_label := NULL, "by" := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, costs := NULL,
    weight := NULL, weight_kind := NULL, cluster := NULL, details := false, count := NULL, labels := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_tally AS MATERIALIZED (
    FROM __eval_sampled_cells(
        '__eval_from', y_true, y_pred, pos_label, "by", threshold := threshold,
        weight := weight, count := count, weight_kind := weight_kind, cluster := cluster,
        tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost,
        labels := labels, any_spelling := costs IS NOT NULL AND pos_label IS NULL,
        row_fault := __eval_two_costs_fault(costs, fp_cost),
        fault := coalesce(__eval_level_fault(level), __eval_flag_fault('details', details))
    )
),
__eval_observed AS MATERIALIZED (FROM __eval_counted_rows('__eval_tally')),
__eval_totals AS MATERIALIZED (FROM __eval_by_class('__eval_observed')),
__eval_uncharged AS (FROM __eval_observed WHERE typeof(flagged) = 'BOOLEAN'),
__eval_charged AS (FROM __eval_observed WHERE typeof(flagged) <> 'BOOLEAN'),
__eval_by_options AS (
    FROM __eval_against_majority('__eval_uncharged', '__eval_totals')
    UNION ALL BY NAME FROM __eval_against_cheaper('__eval_charged')
),
__eval_prices AS MATERIALIZED (
    SELECT p.* FROM __eval_cost_key_check(costs, '__eval_from', y_true, pos_label),
        __eval_cost_table(costs, '__eval_tally', pos_label) p
),
__eval_by_table AS (FROM __eval_against_cheapest('__eval_observed', '__eval_prices')),
__eval_duels AS (FROM query_table(if(costs IS NULL, '__eval_by_options', '__eval_by_table'))),
__eval_tests AS MATERIALIZED (FROM __eval_against_constant('__eval_duels', '__eval_totals', weight_kind, level)),
__eval_with_critical AS (FROM __eval_tests LEFT JOIN __eval_criticals('__eval_tests', level) USING (degrees)),
__eval_without_critical AS (SELECT *, NULL::DOUBLE AS critical FROM __eval_tests),
__eval_figures AS (
    SELECT
        s.*, t.* EXCLUDE (__eval_key), costs IS NOT NULL OR typeof(flagged) <> 'BOOLEAN' AS has_costs, flagged,
        if(has_costs, 'inf'::DOUBLE, 1) AS span,
        __eval_clip(centre - __eval_reach(critical, "drop", slope_down), -span, span) AS low,
        __eval_clip(centre + __eval_reach(critical, rise, slope_up), -span, span) AS high
    FROM (SELECT any_value(flagged) AS flagged FROM __eval_tally), __eval_outcome_sizes('__eval_tally') s
    LEFT JOIN query_table(if(details IS NOT DISTINCT FROM true, '__eval_with_critical', '__eval_without_critical')) t
        ON s.__eval_key IS NOT DISTINCT FROM t.__eval_key
),
__eval_ended AS (
    SELECT *, struct_extract({
        plain: {beats_baseline: beats_baseline}, paired: paired,
        saved: struct_insert(
            paired, savings := 0 - total * estimate, savings_low := 0 - total * high, savings_high := 0 - total * low
        )
    }, CASE
        WHEN details IS DISTINCT FROM true THEN 'plain'
        WHEN costs IS NULL AND typeof(flagged) = 'BOOLEAN' THEN 'paired' ELSE 'saved'
    END) AS ending
    FROM (
        SELECT *, {
            beats_baseline: beats_baseline, metric: if(has_costs, 'mean_cost', 'accuracy'), estimate: estimate_a,
            baseline_estimate: estimate_b, difference: estimate, ci_low: low, ci_high: high,
            paired_p_value: paired_p_value
        } AS paired
        FROM __eval_figures
    )
),
__eval_result AS (
    SELECT
        __eval_key, 0 AS __eval_order, n, n_dropped, correct / total AS accuracy, majority_class,
        majority / total AS baseline_accuracy, chance_accuracy, p_value, unnest(ending)
    FROM __eval_with_cluster_count('__eval_ended')
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_baseline IS
    'Whether the predictions are more accurate than the most common class, or cheaper than the cheapest constant.';
