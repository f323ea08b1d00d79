-- How well probabilities match the rate of positives.

CREATE OR REPLACE MACRO eval_calibration(
    source, y_true, y_score, bins := 10, strategy := 'uniform', pos_label := NULL, weight := NULL, "by" := NULL,
    count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS NOT MATERIALIZED (
    FROM __eval_score_counts(
        '__eval_from', y_true, y_score, pos_label, "by", weight := weight, count := count,
        probabilities_for := 'calibration',
        fault := coalesce(
            __eval_whole_fault('bins', bins, 1), __eval_choice_fault('strategy', strategy, ['uniform', 'quantile'])
        )
    )
),
__eval_binned AS (
    SELECT __eval_key, score, pos, neg, __eval_uniform_bin(score, bins) AS bin
    FROM __eval_tally WHERE strategy = 'uniform'
    UNION ALL
    SELECT __eval_key, score, pos, neg, __eval_quantile_bin(fn + tn, positives + negatives, bins)
    FROM __eval_steps('__eval_tally') WHERE strategy = 'quantile' AND score IS NOT NULL
),
__eval_result AS (
    SELECT bin AS __eval_order, * REPLACE (
        CASE WHEN strategy = 'uniform' THEN bin::DOUBLE / bins ELSE bin_low END AS bin_low,
        CASE WHEN strategy = 'uniform' THEN (bin + 1)::DOUBLE / bins ELSE bin_high END AS bin_high
    )
    FROM __eval_pooled_bins('__eval_binned')
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_calibration IS 'The mean probability and the rate of positives in each bin of scores.';
