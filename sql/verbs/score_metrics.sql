-- The metrics of two classes that need no threshold.

-- The fast path for the whole area of the named single rows: mid-ranks from one sort, with no tally of scores.
CREATE OR REPLACE MACRO __eval_rank_auc(score_rows, source, y_true, y_score, pos_label, "by") AS TABLE
-- A window with no partition is three times faster than one partitioned by a constant.
WITH __eval_as_one AS (
    SELECT *, seen AS __eval_group, rank() OVER up AS low, cume_dist() OVER up AS high
    FROM query_table(score_rows) WINDOW up AS (ORDER BY score ASC NULLS LAST)
),
__eval_apart AS (
    SELECT *, __eval_key AS __eval_group, rank() OVER up AS low, cume_dist() OVER up AS high
    FROM query_table(score_rows) WINDOW up AS (PARTITION BY __eval_key ORDER BY score ASC NULLS LAST)
),
__eval_ranks AS MATERIALIZED (
    SELECT
        __eval_pick(__eval_ungrouped("by") = 1, NULL::BOOLEAN, __eval_group) AS __eval_key, seen AS label,
        count(*) AS size, count(score) AS scored,
        sum(CASE WHEN score IS NOT NULL THEN low END) AS low, fsum(CASE WHEN score IS NOT NULL THEN high END) AS high
    FROM query_table(if(__eval_ungrouped("by") = 1, '__eval_as_one', '__eval_apart')) GROUP BY __eval_group, seen
)
SELECT __eval_key, n, n_dropped, __eval_clip(__eval_ratio(ranks - p * (p + 1), 2 * p * (n - p)), 0, 1) AS auc
FROM __eval_label_check('__eval_ranks', source, y_true, y_score, pos_label), (
    SELECT
        __eval_key, sum(scored)::BIGINT AS n, sum(size - scored)::BIGINT AS n_dropped,
        sum(scored) FILTER (positive) AS p,
        -- A tie's lowest and highest rank add up to twice its mid-rank; cume_dist() is the highest over the row count.
        sum(low) FILTER (positive) + round(fsum(high) FILTER (positive) * sum(size))::HUGEINT AS ranks
    FROM (SELECT *, __eval_is_positive(label, pos_label) AS positive FROM __eval_ranks)
    GROUP BY __eval_key
);

CREATE OR REPLACE MACRO __eval_is_plain_area(max_fpr, min_tpr, resolution, bounds) AS
    max_fpr IS NULL AND min_tpr IS NULL AND resolution IS NULL AND bounds::VARCHAR = 'false';

CREATE OR REPLACE MACRO eval_auc(
    source, y_true, y_score, max_fpr := NULL, min_tpr := NULL, resolution := NULL,
    pos_label := NULL, weight := NULL, "by" := NULL, bounds := false, count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_read AS NOT MATERIALIZED (
    FROM __eval_score_rows(
        '__eval_from', y_true, y_score, pos_label, "by", weight := weight, count := count, resolution := resolution,
        fault := coalesce(__eval_flag_fault('bounds', bounds), CASE
            WHEN max_fpr IS NOT NULL AND min_tpr IS NOT NULL
                THEN 'max_fpr and min_tpr choose different parts of the curve; pass one'
            WHEN max_fpr IS NOT NULL THEN __eval_range_fault('max_fpr', max_fpr, 0, 1, '(]')
            WHEN min_tpr IS NOT NULL THEN __eval_range_fault('min_tpr', min_tpr, 0, 1, '[)')
        END)
    )
),
-- Exactly one of the two paths reads the source; the other is planned away.
__eval_singles AS NOT MATERIALIZED (FROM __eval_read WHERE __eval_is_single(size, amount, digits)),
__eval_others AS NOT MATERIALIZED (FROM __eval_read WHERE NOT __eval_is_single(size, amount, digits)),
__eval_tally AS (
    FROM __eval_count_scores(
        if(__eval_is_plain_area(max_fpr, min_tpr, resolution, bounds), '__eval_others', '__eval_read'),
        '__eval_from', y_true, y_score, pos_label, "by" := "by", resolution := resolution,
        for_ranking := resolution IS NULL AND bounds::VARCHAR = 'false'
    )
),
__eval_every AS (FROM __eval_steps('__eval_tally')),
__eval_of_steps AS (
    FROM __eval_area_of_steps(
        _counts := '__eval_tally', _steps := '__eval_every', _limit := __eval_double(coalesce(max_fpr, min_tpr)),
        _part := CASE WHEN max_fpr IS NOT NULL THEN 'max_fpr' WHEN min_tpr IS NOT NULL THEN 'min_tpr' ELSE 'none' END
    )
),
__eval_of_either AS (
    FROM __eval_of_steps
    UNION ALL BY NAME FROM __eval_rank_auc('__eval_singles', '__eval_from', y_true, y_score, pos_label, "by" := "by")
),
__eval_result AS (
    SELECT __eval_key, 0 AS __eval_order, max(COLUMNS(lambda c:
        c IN ('n', 'n_dropped', 'auc')
        OR c IN ('partial_auc', 'partial_auc_standardized') AND (max_fpr IS NOT NULL OR min_tpr IS NOT NULL)
        OR c IN ('auc_min', 'auc_max') AND (resolution IS NOT NULL OR bounds)
    ))
    FROM query_table(
        if(__eval_is_plain_area(max_fpr, min_tpr, resolution, bounds), '__eval_of_either', '__eval_of_steps')
    )
    GROUP BY __eval_key
)
FROM __eval_finish('__eval_result', "by", has_text := false);
COMMENT ON MACRO TABLE eval_auc IS
    'The area under the ROC curve; partial with max_fpr or min_tpr, bounded with bounds or resolution.';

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
__eval_every AS (FROM __eval_steps('__eval_tally')),
__eval_measured AS (
    SELECT *, 0 AS __eval_order FROM __eval_metrics_of_steps(_counts := '__eval_tally', _steps := '__eval_every')
),
__eval_result AS (FROM __eval_without('__eval_measured', hidden))
FROM __eval_finish('__eval_result', "by", has_text := false);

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
