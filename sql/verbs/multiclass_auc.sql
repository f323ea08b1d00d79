-- The AUC for any number of classes.

CREATE OR REPLACE MACRO eval_multiclass_auc(
    source, y_true, scores, average := 'macro', weight := NULL, "by" := NULL, labels := NULL, count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_read AS MATERIALIZED (
    FROM __eval_class_rows(
        '__eval_from', y_true, scores, labels, "by", weight := weight, count := count,
        fault := __eval_choice_fault('average', average, ['macro', 'weighted', 'hand_till'])
    )
),
__eval_row_per_class AS (
    SELECT
        __eval_key AS outer_key, label, unnest(numbers) AS value,
        unnest(coalesce(classes, range(len(numbers))::VARCHAR[])) AS key,
        -- With every class given the same total weight, one against the rest averages the pairs.
        amount / if(average = 'hand_till', sum(amount) OVER (PARTITION BY __eval_key, label), 1) AS part
    FROM __eval_read WHERE kept AND amount > 0
),
__eval_tally AS MATERIALIZED (
    FROM __eval_score_counts('__eval_row_per_class', label = key, value, NULL, ['outer_key', 'key'], weight := part)
),
__eval_means AS (
    SELECT a.__eval_key.outer_key, __eval_ratio(sum(auc * part), sum(part)) AS auc
    FROM __eval_areas('__eval_tally', NULL, NULL::DOUBLE) a
    JOIN (SELECT __eval_key, if(average = 'weighted', sum(pos), 1) AS part FROM __eval_tally GROUP BY __eval_key) w
        ON a.__eval_key IS NOT DISTINCT FROM w.__eval_key
    WHERE auc IS NOT NULL GROUP BY 1
),
__eval_result AS (
    SELECT s.*, 0 AS __eval_order, auc
    FROM __eval_width_check('__eval_read') CROSS JOIN __eval_sizes_of('__eval_read', "by") s
    LEFT JOIN __eval_means ON s.__eval_key IS NOT DISTINCT FROM outer_key
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_multiclass_auc IS
    'The AUC averaged over classes; scores is a list by position, or maps each class to its column.';
