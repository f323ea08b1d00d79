-- Whether a model beats the majority class.

-- From the named cells: `total, correct, majority, majority_class, matches`, and the p-value as `tail`.
CREATE OR REPLACE MACRO __eval_against_majority(cells) AS TABLE
WITH __eval_classes AS (
    SELECT __eval_key, label, sum(support)::DOUBLE AS support, sum(hits) AS hits, sum(chosen) AS chosen
    FROM (
        SELECT
            __eval_key, unnest([actual, predicted]) AS label, unnest([amount, 0]) AS support,
            unnest([0, amount]) AS chosen, if(actual = predicted, support, 0) AS hits
        FROM query_table(cells) WHERE amount > 0
    )
    GROUP BY __eval_key, label
),
__eval_points AS (
    SELECT
        __eval_key, sum(support) AS total, sum(hits)::DOUBLE AS correct, max(support) AS majority,
        first(label ORDER BY support DESC, label ASC) AS majority_class, sum(support * chosen) AS matches,
        correct AS alpha, total - correct + 1 AS beta,
        if(correct = 0, 'inf'::DOUBLE, __eval_log_odds(majority, total - majority)) AS u
    FROM __eval_classes GROUP BY __eval_key
)
FROM __eval_beta_tail('__eval_points');

CREATE OR REPLACE MACRO eval_baseline(
    source, y_true, y_pred, level := 0.95, threshold := NULL, pos_label := NULL, "by" := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (
    FROM __eval_cells(
        '__eval_from', y_true, y_pred, pos_label, "by", threshold := threshold, fault := __eval_level_fault(level)
    )
),
__eval_result AS (
    SELECT
        s.__eval_key, 0 AS __eval_order, n, n_dropped, correct / total AS accuracy, majority_class,
        majority / total AS baseline_accuracy, matches / (total * total) AS chance_accuracy,
        tail AS p_value, tail < 1 - __eval_double(level) AS beats_baseline
    FROM (SELECT __eval_key, sum(n)::BIGINT AS n, sum(n_dropped)::BIGINT AS n_dropped FROM __eval_tally GROUP BY ALL) s
    LEFT JOIN __eval_against_majority('__eval_tally') m ON s.__eval_key IS NOT DISTINCT FROM m.__eval_key
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_baseline IS
    'Whether the predictions are more accurate than always naming the most common class.';
