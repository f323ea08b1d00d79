-- Metrics that need no threshold: all of them for two classes, and the AUC for many.

CREATE OR REPLACE MACRO eval_score_metrics(source, y_true, y_score, pos_label := NULL, weight := NULL, "by" := NULL) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (FROM __eval_amounts('__eval_from', y_true, y_score, pos_label, weight, "by")),
__eval_binned AS (SELECT *, __eval_uniform_bin(__eval_double(score), 10) AS bin FROM __eval_tally),
__eval_calibrated AS (
    SELECT
        __eval_key, min(bin_low) >= 0 AND max(bin_high) <= 1 AS inside,
        __eval_ratio(sum(count * abs(mean_score - positive_rate)), sum(count)) AS ece
    FROM __eval_pooled('__eval_binned') GROUP BY __eval_key
),
__eval_sums AS (
    SELECT
        __eval_key, max(n) AS n, max(n_dropped) AS n_dropped, sum(pos)::DOUBLE AS positives, sum(neg)::DOUBLE AS negatives,
        sum(__eval_wins(pos, neg, tp)) AS wins, sum(__eval_precision_gain(pos, tp, fp)) AS precisions,
        max(__eval_gap(tp, fp, s.positives, s.negatives)) AS gap,
        sum(pos * __eval_log_loss(true, threshold) + neg * __eval_log_loss(false, threshold)) FILTER (score IS NOT NULL) AS log_loss,
        sum(pos * __eval_brier(true, threshold) + neg * __eval_brier(false, threshold)) FILTER (score IS NOT NULL) AS brier
    FROM __eval_steps('__eval_tally') s GROUP BY __eval_key
),
__eval_result AS (
    SELECT
        s.__eval_key, 0 AS __eval_order, n, n_dropped, __eval_ratio(positives, positives + negatives) AS prevalence,
        __eval_share(wins, positives * negatives) AS auc, __eval_gini(auc) AS gini,
        __eval_share(precisions, positives) AS average_precision, __eval_share(gap, positives * negatives) AS ks,
        CASE WHEN inside THEN s.log_loss / (positives + negatives) END AS log_loss,
        CASE WHEN inside THEN s.brier / (positives + negatives) END AS brier,
        CASE WHEN inside THEN c.ece END AS ece
    FROM __eval_sums s LEFT JOIN __eval_calibrated c ON s.__eval_key IS NOT DISTINCT FROM c.__eval_key
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_score_metrics IS 'AUC, Gini, average precision, KS, log loss, Brier score and calibration error.';

-- Checked rows with the label as text and every class's score in a list of (key, value).
CREATE OR REPLACE MACRO __eval_multiclass_rows(source, y_true, scores, weight, "by", fault) AS TABLE
SELECT
    __eval_key, __eval_label AS label, __eval_weight AS amount, __eval_scores AS entries,
    __eval_label IS NOT NULL AND list_count(__eval_values) = len(__eval_values) AS kept
FROM (
    SELECT
        *, list_transform(__eval_scores, lambda __eval_e: __eval_e['value']) AS __eval_values,
        list_transform(__eval_scores, lambda __eval_e: __eval_e['key']) AS __eval_classes
    FROM (
        SELECT
            __eval_key, __eval_label(y_true) AS __eval_label, __eval_weight(weight) AS __eval_weight,
            list_transform(map_entries(TRY_CAST(scores AS MAP(VARCHAR, DOUBLE))), lambda __eval_e: {
                key: CASE
                    WHEN __eval_is_text(y_true) THEN __eval_e['key']
                    ELSE coalesce(TRY_CAST(__eval_e['key'] AS HUGEINT), TRY_CAST(__eval_e['key'] AS BOOLEAN)::HUGEINT)::VARCHAR
                END,
                value: __eval_e['value']
            }) AS __eval_scores,
            __eval_column('y_true', y_true) AS __eval_described,
            coalesce(__eval_label_fault('y_true', y_true, NULL, false), __eval_weight_fault(weight), CASE
                WHEN regexp_matches(typeof(scores), ' VARCHAR[,)]')
                    THEN 'scores holds text, not a number; write the columns without quotes, or cast them to DOUBLE'
            END) AS __eval_fault
        FROM __eval_keyed(source, "by", fault)
    )
)
WHERE __eval_ok(coalesce(__eval_fault, CASE
    WHEN coalesce(len(__eval_scores), 0) < 2 THEN 'scores must map two or more classes to columns, like {''cat'': p_cat, ...}'
    WHEN list_contains(__eval_values, 'NaN'::DOUBLE) THEN concat(
        'scores holds NaN for class ''', __eval_classes[list_position(__eval_values, 'NaN'::DOUBLE)], '''; make it NULL to leave the row out'
    )
    WHEN NOT list_contains(__eval_classes, __eval_label) AND __eval_weight > 0 AND list_count(__eval_values) = len(__eval_values)
        THEN concat(__eval_described, ' holds ''', __eval_label, ''', which has no score; add its column to scores')
END));

CREATE OR REPLACE MACRO eval_multiclass_auc(source, y_true, scores, average := 'macro', weight := NULL, "by" := NULL) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_read AS MATERIALIZED (
    FROM __eval_multiclass_rows(
        '__eval_from', y_true, scores, weight, "by", __eval_choice_fault('average', average, ['macro', 'weighted', 'hand_till'])
    )
),
__eval_long AS (
    SELECT
        __eval_key AS outer_key, label, unnest(entries, recursive := true),
        -- With every class given the same total weight, one against the rest averages the pairs.
        amount / CASE WHEN average = 'hand_till' THEN sum(amount) OVER (PARTITION BY __eval_key, label) ELSE 1 END AS part
    FROM __eval_read WHERE kept AND amount > 0
),
__eval_tally AS MATERIALIZED (FROM __eval_amounts('__eval_long', label = key, value, NULL, part, ['outer_key', 'key'])),
__eval_means AS (
    SELECT a.__eval_key.outer_key, __eval_ratio(sum(auc * part), sum(part)) AS auc
    FROM __eval_areas('__eval_tally', NULL, NULL::DOUBLE) a
    JOIN (SELECT __eval_key, CASE WHEN average = 'weighted' THEN sum(pos) ELSE 1 END AS part FROM __eval_tally GROUP BY __eval_key) w
        ON a.__eval_key IS NOT DISTINCT FROM w.__eval_key
    WHERE auc IS NOT NULL GROUP BY 1
),
__eval_result AS (
    SELECT s.*, 0 AS __eval_order, auc
    FROM (
        SELECT __eval_key, count(*) FILTER (kept) AS n, count(*) FILTER (NOT kept) AS n_dropped FROM __eval_read
        GROUP BY GROUPING SETS ((__eval_key), ()) HAVING grouping(__eval_key) = __eval_ungrouped("by")
    ) s
    LEFT JOIN __eval_means ON s.__eval_key IS NOT DISTINCT FROM outer_key
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_multiclass_auc IS 'The AUC averaged over classes; scores maps each class to its column.';
