-- How many positives each quantile of the scores finds.

CREATE OR REPLACE MACRO eval_gains(
    source, y_true, y_score, bins := 10, pos_label := NULL, weight := NULL, "by" := NULL, count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_read AS MATERIALIZED (
    FROM __eval_score_rows(
        '__eval_from', y_true, y_score, pos_label, "by", weight := weight, count := count,
        fault := __eval_whole_fault('bins', bins, 1)
    )
),
__eval_spanned AS NOT MATERIALIZED (FROM __eval_with_spans('__eval_read')),
__eval_within_bins AS (
    FROM __eval_spans('__eval_spanned')
    WHERE __eval_quantile_bin(tp + fp, total, bins) = __eval_quantile_bin(tp + fp + pos + neg, total, bins)
),
__eval_thinned AS (FROM __eval_lowered_to('__eval_within_bins', '__eval_spanned')),
__eval_tally AS (FROM __eval_count_scores('__eval_thinned', '__eval_from', y_true, y_score, pos_label, "by" := "by")),
__eval_binned AS (
    SELECT
        __eval_key, __eval_quantile_bin(s.tp + s.fp - pos - neg, s.positives + negatives, bins) AS bin,
        min(threshold) AS threshold, __eval_total(pos + neg) AS count, __eval_total(pos) AS positives,
        max(tp) AS tp, max(fp) AS fp, min(fn) AS fn, min(tn) AS tn
    FROM __eval_steps('__eval_tally') s WHERE score IS NOT NULL
    GROUP BY 1, 2
),
__eval_result AS (
    SELECT
        __eval_key, bin AS __eval_order, bin, threshold, b.count, positives, predicted_positive_rate AS depth,
        recall AS gain, __eval_ratio(recall, predicted_positive_rate) AS lift, informedness
    FROM __eval_with_metrics('__eval_binned', 1) b
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_gains IS 'How many positives each score quantile finds, from the highest scores down.';
