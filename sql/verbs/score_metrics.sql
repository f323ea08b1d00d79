-- The metrics of two classes that need no threshold.

-- eval_score_metrics with every metric in the registry but the `hidden` ones. The dbt package calls it too.
-- A caller that reads no ranking metric says so, and may then read a tally in which rounding tied many scores.
CREATE OR REPLACE MACRO __eval_score_metrics(
    source, y_true, y_score, pos_label := NULL, "by" := NULL, weight := NULL, hidden := [], count := NULL,
    for_ranking := true
) AS TABLE
WITH __eval_tally AS MATERIALIZED (
    FROM __eval_score_counts(
        source, y_true, y_score, pos_label, "by", weight := weight, count := count, for_ranking := for_ranking
    )
),
__eval_binned AS (SELECT *, __eval_uniform_bin(score, 10) AS bin FROM __eval_tally),
__eval_calibrated AS (
    SELECT __eval_key, CASE WHEN min(bin_low) >= 0 AND max(bin_high) <= 1
        THEN __eval_ratio(sum(b.count * abs(mean_score - positive_rate)), sum(b.count))
    END AS ece
    FROM __eval_pooled_bins('__eval_binned') b GROUP BY __eval_key
),
__eval_scored_steps AS (
    SELECT __eval_key, threshold, COLUMNS(['pos', 'neg', 'tp', 'fp', 'positives', 'negatives']) / unit
    FROM (SELECT *, __eval_unit(positives + negatives) AS unit FROM __eval_steps('__eval_tally'))
    WHERE score IS NOT NULL
),
__eval_measured AS (
    SELECT
        s.__eval_key, 0 AS __eval_order, n, n_dropped, __eval_ratio(positives, positives + negatives) AS prevalence,
        m.* EXCLUDE (__eval_key), ece
    FROM (FROM __eval_tally WHERE score IS NULL) s
    LEFT JOIN __eval_score_formulas('__eval_scored_steps') m ON s.__eval_key IS NOT DISTINCT FROM m.__eval_key
    LEFT JOIN __eval_calibrated c ON s.__eval_key IS NOT DISTINCT FROM c.__eval_key
),
__eval_result AS (FROM __eval_without('__eval_measured', hidden))
FROM __eval_finish('__eval_result', "by");

CREATE OR REPLACE MACRO eval_score_metrics(
    source, y_true, y_score, pos_label := NULL, weight := NULL, "by" := NULL, count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source)))
FROM __eval_score_metrics(
    '__eval_from', y_true, y_score, pos_label, "by", weight := weight, count := count,
    hidden := __eval_hidden_in('score_metrics')
);
COMMENT ON MACRO TABLE eval_score_metrics IS
    'AUC, Gini, average precision, KS, log loss, Brier score and calibration error.';
