-- Whether a model underfits or overfits, by its error and by its balanced error.

-- From the named observations, `beats_chance`: whether a model that is no more accurate than the majority has learnt.
-- Its balanced error must be below a guess's, and some class must be found significantly more often than it is
-- predicted.
CREATE OR REPLACE MACRO __eval_against_chance(observations, totals, level) AS TABLE
WITH __eval_shares AS MATERIALIZED (
    SELECT
        o.__eval_key, cluster, actual, predicted, copies, weight / total AS share,
        if(actual = predicted, share, 0) AS found
    FROM query_table(observations) o JOIN query_table(totals) t ON o.__eval_key IS NOT DISTINCT FROM t.__eval_key
),
__eval_of_classes AS (
    SELECT
        __eval_key, actual, sum(copies * found) / sum(copies * share) AS recall,
        sum(copies * share) ** 2 / sum(copies * share * share) AS size
    FROM (
        SELECT __eval_key, actual, copies, share, found FROM __eval_shares WHERE NOT __eval_is_clustered(cluster)
        UNION ALL
        SELECT __eval_key, actual, 1, sum(copies * share), sum(copies * found)
        FROM __eval_shares WHERE __eval_is_clustered(cluster) GROUP BY __eval_key, actual, cluster
    )
    GROUP BY __eval_key, actual
),
__eval_points AS (
    SELECT
        c.__eval_key, recall, recall * size AS alpha, size - alpha + 1 AS beta,
        if(recall = 0, 'inf'::DOUBLE, __eval_log_odds(chosen, 1 - chosen)) AS u
    FROM __eval_of_classes c
    LEFT JOIN (SELECT __eval_key, predicted, least(sum(copies * share), 1) AS chosen FROM __eval_shares GROUP BY 1, 2) p
        ON c.__eval_key IS NOT DISTINCT FROM p.__eval_key AND actual = predicted
)
SELECT __eval_key, min(tail) * count(*) < 1 - __eval_double(level) AND sum(recall) > 1 + 1e-12 AS beats_chance
FROM __eval_beta_tail('__eval_points') GROUP BY __eval_key;

-- For each group of the named observations, the test rows' error less the training rows', as __eval_with_difference
-- gives it. It comes once as it is, and once `is_balanced`: as the mean over the classes that both sides have,
-- and of many, enough of.
CREATE OR REPLACE MACRO __eval_gaps_in_error(observations, weight_kind, level) AS TABLE
WITH __eval_misses AS MATERIALIZED (
    SELECT
        {id: __eval_key, is_balanced: is_balanced, in_test: in_test} AS __eval_key, cluster, copies, weight,
        if(is_balanced, actual, NULL) AS stratum, (actual <> predicted)::DOUBLE AS miss
    FROM (
        SELECT o.*, unnest(if(is_shared, [false, true], [false])) AS is_balanced
        FROM query_table(observations) o
        JOIN (
            SELECT
                __eval_key, actual, least(sum(if(in_test, copies, 0)), sum(if(in_test, 0, copies)))
                    >= if(count(*) OVER (PARTITION BY __eval_key) > 2, __eval_fewest_of_a_class(), 1) AS is_shared
            FROM query_table(observations) GROUP BY 1, 2
        ) c ON o.__eval_key IS NOT DISTINCT FROM c.__eval_key AND o.actual = c.actual
    )
),
__eval_moved AS MATERIALIZED (FROM __eval_of_mean_rate('__eval_misses')),
__eval_summarised AS (FROM __eval_summary('__eval_moved', 'error_rate')),
-- The plain error of independent rows gets Wilson's own limits.
__eval_shaped AS MATERIALIZED (
    SELECT * REPLACE (if(is_exact, units, size) AS size, if(is_exact, __eval_normal_degrees(), degrees) AS degrees)
    FROM (
        SELECT *, is_plain AND NOT __eval_key.is_balanced AS is_exact
        FROM __eval_linked('__eval_summarised', 'error_rate'),
            (SELECT bool_or(__eval_are_plain(cluster, weight, weight_kind)) AS is_plain FROM query_table(observations))
    )
),
__eval_limited AS MATERIALIZED (FROM __eval_with_limits('__eval_shaped', 'error_rate', level)),
__eval_together AS (
    SELECT id, is_balanced, sum(a * b) AS products
    FROM (
        SELECT
            __eval_key.id, __eval_key.is_balanced, max(z) FILTER (__eval_key.in_test) AS a,
            max(z) FILTER (NOT __eval_key.in_test) AS b
        FROM __eval_of_clusters('__eval_moved') GROUP BY 1, 2, cluster
    )
    GROUP BY id, is_balanced
),
__eval_two_sides AS (
    SELECT s.id AS __eval_key, s.is_balanced, own, other, products, other.squares AS other_squares
    FROM (
        SELECT
            __eval_key.id, __eval_key.is_balanced, first(side) FILTER (__eval_key.in_test) AS own,
            first(side) FILTER (NOT __eval_key.in_test) AS other
        FROM __eval_limited side GROUP BY 1, 2
    ) s
    LEFT JOIN __eval_together t ON s.id IS NOT DISTINCT FROM t.id AND s.is_balanced = t.is_balanced
)
SELECT __eval_key, is_balanced, other.estimate AS trained, own.estimate AS tested, difference, ci_low, ci_high
FROM __eval_with_difference('__eval_two_sides', 1);

CREATE OR REPLACE MACRO eval_fit_check(
    source, y_true, y_pred, split := NULL, train := 'train', test := 'test', tolerance := 0.02, level := 0.95,
    threshold := NULL, pos_label := NULL, "by" := NULL, weight := NULL, weight_kind := NULL, cluster := NULL,
    details := false, count := NULL, labels := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_tally AS MATERIALIZED (
    SELECT *, __eval_positive(extra, train) AS in_train, __eval_positive(extra, test) AS in_test
    FROM __eval_sampled_cells(
        '__eval_from', y_true, y_pred, pos_label, "by", threshold := threshold,
        weight := weight, count := count, weight_kind := weight_kind, cluster := cluster, labels := labels,
        fault := coalesce(
            __eval_level_fault(level), __eval_range_fault('tolerance', tolerance, 0, 1, '[]'),
            __eval_flag_fault('details', details),
            CASE WHEN coalesce(__eval_text(train) = __eval_text(test), true)
                THEN 'train and test must be two different values' END
        ),
        row_fault := __eval_quoted_fault('split', split),
        -- A default cannot name a column, so the one called split is looked up.
        extra := struct_extract(
            struct_pack(__eval_split := split, *COLUMNS(lambda __eval_name: __eval_name IN ('split', '__eval_key'))),
            if(__eval_given(split), '__eval_split', 'split')
        )
    )
),
-- A row with no side is dropped, and one of another side is ignored.
__eval_on_a_side AS MATERIALIZED (
    SELECT * REPLACE (
        coalesce(kept AND (in_train OR in_test), false) AS kept,
        if(extra IS NULL OR in_train OR in_test, size, 0) AS size
    )
    FROM __eval_tally
),
__eval_observed AS MATERIALIZED (FROM __eval_counted_rows('__eval_on_a_side')),
__eval_training AS MATERIALIZED (FROM __eval_observed WHERE NOT in_test),
__eval_totals AS MATERIALIZED (FROM __eval_by_class('__eval_training')),
__eval_duels AS (FROM __eval_against_majority('__eval_training', '__eval_totals')),
__eval_both_gaps AS MATERIALIZED (FROM __eval_gaps_in_error('__eval_observed', weight_kind, level)),
__eval_judged AS (
    SELECT
        s.*, u.units, e.trained, e.tested, (total - majority) / total AS baseline_error,
        e.difference, e.ci_low, e.ci_high,
        CASE
            WHEN e.trained > 0 AND NOT (beats_baseline OR beats_chance) THEN 'underfit'
            WHEN e.ci_low IS NULL THEN NULL
            WHEN greatest(e.ci_low, b.ci_low) > __eval_double(tolerance) THEN 'overfit' ELSE 'ok'
        END AS verdict,
        struct_extract({plain: {verdict: verdict}, detailed: {
            verdict: verdict, train_balanced_error: b.trained, test_balanced_error: b.tested,
            balanced_gap: b.difference, balanced_ci_low: b.ci_low, balanced_ci_high: b.ci_high,
            beats_baseline: beats_baseline, beats_chance: beats_chance
        }}, if(details IS NOT DISTINCT FROM true, 'detailed', 'plain')) AS ending
    FROM (
        SELECT true AS __eval_both_sides
        FROM (
            SELECT bool_or(in_train) AS has_train, bool_or(in_test) AS has_test,
                list_sort(list(DISTINCT __eval_text(extra)), 'ASC') AS sides
            FROM __eval_tally WHERE extra IS NOT NULL
        )
        WHERE __eval_ok(CASE
            WHEN list_contains(sides, 'nan') AND NOT __eval_is_text(train) THEN 'split column holds NaN; make it null'
            WHEN len(sides) > 0 AND NOT coalesce(has_train AND has_test, false) THEN concat(
                if(has_train, 'test := ' || __eval_show(test), 'train := ' || __eval_show(train)),
                ' does not occur in the split column, which holds ''', array_to_string(sides[:10], ''', '''),
                '''; the check needs predictions for training and test rows'
            )
        END)
    ), __eval_outcome_sizes('__eval_on_a_side') s
    LEFT JOIN __eval_against_constant('__eval_duels', '__eval_totals', weight_kind, level) m
        ON s.__eval_key IS NOT DISTINCT FROM m.__eval_key
    LEFT JOIN __eval_against_chance('__eval_training', '__eval_totals', level) c
        ON s.__eval_key IS NOT DISTINCT FROM c.__eval_key
    LEFT JOIN (FROM __eval_both_gaps WHERE NOT is_balanced) e ON s.__eval_key IS NOT DISTINCT FROM e.__eval_key
    LEFT JOIN (FROM __eval_both_gaps WHERE is_balanced) b ON s.__eval_key IS NOT DISTINCT FROM b.__eval_key
    LEFT JOIN (SELECT __eval_key, count(DISTINCT o.cluster) AS units FROM __eval_observed o GROUP BY __eval_key) u
        ON s.__eval_key IS NOT DISTINCT FROM u.__eval_key
),
__eval_result AS (
    SELECT
        __eval_key, 0 AS __eval_order, n, n_dropped, trained AS train_error, tested AS test_error, baseline_error,
        difference AS gap, ci_low, ci_high, unnest(ending)
    FROM __eval_with_cluster_count('__eval_judged')
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_fit_check IS
    'Training and test error beside the baseline, with a verdict: underfit, overfit or ok.';
