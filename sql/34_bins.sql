-- Tables with one row per bin of scores: gains and calibration.

CREATE OR REPLACE MACRO eval_gains(source, y_true, y_score, bins := 10, pos_label := NULL, weight := NULL, "by" := NULL) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS (
    FROM __eval_amounts('__eval_from', y_true, y_score, pos_label, weight, "by", fault := __eval_whole_fault('bins', bins, 1))
),
__eval_binned AS (
    SELECT
        __eval_key, __eval_quantile_bin(tp + fp - pos - neg, s.positives + negatives, bins) AS bin, min(threshold) AS threshold,
        __eval_total(pos + neg) AS count, __eval_total(pos) AS positives, __eval_glossary(max(tp), max(fp), min(fn), min(tn)) AS rate
    FROM __eval_steps('__eval_tally') s WHERE score IS NOT NULL
    GROUP BY 1, 2
),
__eval_result AS (
    SELECT
        * EXCLUDE (rate), bin AS __eval_order, rate.predicted_positive_rate AS depth, rate.recall AS gain,
        __eval_ratio(rate.recall, rate.predicted_positive_rate) AS lift, rate.informedness
    FROM __eval_binned
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_gains IS 'How many positives each score quantile finds, from the highest scores down.';

-- Pool a table of `bin, score, pos, neg` into the rows of a calibration table.
CREATE OR REPLACE MACRO __eval_pooled(binned) AS TABLE
SELECT
    __eval_key, bin, min(p) AS bin_low, max(p) AS bin_high, __eval_total(pos + neg) AS count,
    __eval_ratio(sum((pos + neg) * p), sum(pos + neg)) AS mean_score, __eval_ratio(sum(pos), sum(pos + neg)) AS positive_rate
FROM (SELECT *, __eval_double(score) AS p FROM query_table(binned) WHERE score IS NOT NULL)
GROUP BY __eval_key, bin;

CREATE OR REPLACE MACRO eval_calibration(
    source, y_true, y_score, bins := 10, strategy := 'uniform', pos_label := NULL, weight := NULL, "by" := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS NOT MATERIALIZED (
    FROM __eval_amounts('__eval_from', y_true, y_score, pos_label, weight, "by", probabilities_for := 'calibration', fault := coalesce(
        __eval_whole_fault('bins', bins, 1), __eval_choice_fault('strategy', strategy, ['uniform', 'quantile'])
    ))
),
__eval_binned AS (
    SELECT __eval_key, score, pos, neg, __eval_uniform_bin(__eval_double(score), bins) AS bin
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
    FROM __eval_pooled('__eval_binned')
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_calibration IS 'The mean probability and the rate of positives in each bin of scores.';
