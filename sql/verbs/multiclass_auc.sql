-- The AUC for any number of classes.

CREATE OR REPLACE MACRO __eval_scores_fault(scores) AS CASE
    WHEN regexp_matches(typeof(scores), ' VARCHAR[,)]')
        THEN 'scores holds text, not a number; write the columns without quotes, or cast them to DOUBLE'
    WHEN NOT regexp_full_match(typeof(scores), replace(
        '(?s)STRUCT\((("([^"]|"")*"|[^ "]+) #(, )?)+\)|MAP\(.*, #\)', '#',
        '(U?((TINY|SMALL|BIG|HUGE)INT|INTEGER)|FLOAT|DOUBLE|DECIMAL\([\d, ]+\)|BOOLEAN|"NULL")'
    )) THEN concat(
        'scores has type ', typeof(scores), '; it must map two or more classes to numbers, like {''cat'': p_cat, ...}'
    )
END;

-- Checked rows with the label as text and every class's score in a list of (key, value).
CREATE OR REPLACE MACRO __eval_multiclass_rows(source, y_true, scores, weight, "by", count, fault) AS TABLE
SELECT
    __eval_key, __eval_label AS label, __eval_size AS size, __eval_weight * __eval_size AS amount,
    __eval_scores AS entries, __eval_label IS NOT NULL AND list_count(__eval_values) = len(__eval_values) AS kept
FROM (
    SELECT
        *, list_transform(__eval_scores, lambda __eval_e: __eval_e['value']) AS __eval_values,
        list_transform(__eval_scores, lambda __eval_e: __eval_e['key']) AS __eval_classes
    FROM (
        SELECT
            __eval_key, __eval_as_written, __eval_size, __eval_label(__eval_y) AS __eval_label,
            __eval_weight(__eval_w) AS __eval_weight,
            list_transform(map_entries(TRY_CAST(__eval_a AS MAP(VARCHAR, DOUBLE))), lambda __eval_e: {
                key: CASE WHEN __eval_is_text(__eval_y) THEN __eval_e['key'] ELSE coalesce(
                    TRY_CAST(__eval_e['key'] AS HUGEINT), TRY_CAST(__eval_e['key'] AS BOOLEAN)::HUGEINT
                )::VARCHAR END,
                value: __eval_e['value']
            }) AS __eval_scores,
            __eval_column('y_true', __eval_y) AS __eval_described,
            coalesce(
                __eval_call_fault, __eval_label_fault('y_true', __eval_y, NULL, false), __eval_weight_fault(__eval_w),
                __eval_scores_fault(__eval_a)
            ) AS __eval_fault
        FROM __eval_evaluated(source, y_true, scores, 'scores', "by", weight := weight, count := count, fault := fault)
    )
)
WHERE __eval_row_ok(coalesce(__eval_fault, CASE
    WHEN coalesce(len(__eval_scores), 0) < 2
        THEN 'scores must map two or more classes to columns, like {''cat'': p_cat, ...}'
    WHEN list_contains(__eval_values, 'NaN'::DOUBLE) THEN concat(
        'scores holds NaN for class ''', __eval_classes[list_position(__eval_values, 'NaN'::DOUBLE)],
        '''; make it NULL to leave the row out'
    )
    WHEN NOT list_contains(__eval_classes, __eval_label) AND __eval_weight > 0
        AND list_count(__eval_values) = len(__eval_values)
        THEN concat(__eval_described, ' holds ''', __eval_label, ''', which has no score; add its column to scores')
END), __eval_as_written);

CREATE OR REPLACE MACRO eval_multiclass_auc(
    source, y_true, scores, average := 'macro', weight := NULL, "by" := NULL, count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_read AS MATERIALIZED (
    FROM __eval_multiclass_rows(
        '__eval_from', y_true, scores, weight, "by", count := count,
        fault := __eval_choice_fault('average', average, ['macro', 'weighted', 'hand_till'])
    )
),
__eval_row_per_class AS (
    SELECT
        __eval_key AS outer_key, label, unnest(entries, recursive := true),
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
    FROM (
        SELECT __eval_key, __eval_rows(size, kept) AS n, __eval_rows(size, NOT kept) AS n_dropped FROM __eval_read
        GROUP BY GROUPING SETS ((__eval_key), ()) HAVING grouping(__eval_key) = __eval_ungrouped("by")
            AND __eval_ok(__eval_overflow_fault(sum(amount) FILTER (kept)))
    ) s
    LEFT JOIN __eval_means ON s.__eval_key IS NOT DISTINCT FROM outer_key
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_multiclass_auc IS 'The AUC averaged over classes; scores maps each class to its column.';
