-- Tables with one row per bin of scores: gains and calibration.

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
__eval_estimate AS MATERIALIZED (FROM __eval_density('__eval_read')),
__eval_spanned AS NOT MATERIALIZED (FROM __eval_with_spans('__eval_read', '__eval_estimate')),
__eval_within_bins AS (
    FROM __eval_spans('__eval_spanned')
    WHERE __eval_quantile_bin(tp + fp, total, bins) = __eval_quantile_bin(tp + fp + pos + neg, total, bins)
),
__eval_thinned AS (FROM __eval_lowered_to('__eval_within_bins', '__eval_spanned')),
__eval_tally AS (FROM __eval_count_scores('__eval_thinned', '__eval_from', y_true, y_score, pos_label, "by" := "by")),
__eval_every AS (FROM __eval_steps('__eval_tally')),
__eval_result AS (SELECT *, bin AS __eval_order FROM __eval_gains(_steps := '__eval_every', _bins := bins))
FROM __eval_finish('__eval_result', "by", has_text := false);
COMMENT ON MACRO TABLE eval_gains IS 'How many positives each score quantile finds, from the highest scores down.';

CREATE OR REPLACE MACRO __eval_edges_fault(edges, bins, strategy) AS CASE WHEN edges IS NOT NULL THEN coalesce(
    CASE WHEN bins <> 10 OR strategy <> 'uniform' THEN 'edges replaces bins and strategy; pass one kind' END,
    __eval_unit_limits_fault('edges', edges),
    CASE WHEN TRY_CAST(TRY_CAST(edges AS VARCHAR[]) AS DOUBLE[]) <> __eval_limits(edges)
        THEN concat('edges := ', edges::VARCHAR, ' does not rise; list each edge once, from low to high')
    END
) END;

-- The option `edges`, with the ends 0 and 1.
CREATE OR REPLACE MACRO __eval_whole_edges(edges) AS
    list_sort(list_distinct(list_concat(__eval_limits(edges), [0, 1])), 'ASC');

CREATE OR REPLACE MACRO __eval_chosen_bin(score, edges) AS
    len(list_filter(__eval_whole_edges(edges)[2:-2], lambda __eval_limit: __eval_reaches(score, __eval_limit)));

CREATE OR REPLACE MACRO eval_calibration(
    source, y_true, y_score, bins := 10, strategy := 'uniform', pos_label := NULL, weight := NULL, "by" := NULL,
    count := NULL, edges := NULL, level := NULL, weight_kind := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_tally AS NOT MATERIALIZED (
    FROM __eval_score_counts(
        '__eval_from', y_true, y_score, pos_label, "by", weight := weight, count := count,
        probabilities_for := 'calibration', has_limits := level IS NOT NULL, weight_kind := weight_kind,
        fault := coalesce(
            __eval_whole_fault('bins', bins, 1), __eval_choice_fault('strategy', strategy, ['uniform', 'quantile']),
            __eval_edges_fault(edges, bins, strategy), __eval_weight_kind_fault(weight_kind),
            CASE WHEN level IS NOT NULL THEN __eval_level_fault(level) END
        )
    )
),
__eval_binned AS (
    SELECT
        __eval_key, score, pos, neg, pos_squares, neg_squares,
        if(edges IS NULL, __eval_uniform_bin(score, bins), __eval_chosen_bin(score, edges)) AS bin
    FROM __eval_tally WHERE strategy = 'uniform'
    UNION ALL
    SELECT
        __eval_key, score, pos, neg, pos_squares, neg_squares, __eval_quantile_bin(fn + tn, positives + negatives, bins)
    FROM __eval_steps('__eval_tally') WHERE strategy = 'quantile' AND score IS NOT NULL
),
__eval_pooled AS (
    SELECT
        __eval_key, bin, __eval_total(b.pos + neg) AS count, __eval_total(b.pos) AS pos,
        sum((b.pos + neg) * p) AS score_sum,
        coalesce(sum(pos_squares), 0) AS pos_squares, coalesce(sum(neg_squares), 0) AS neg_squares,
        CASE
            WHEN edges IS NOT NULL THEN __eval_whole_edges(edges)[bin + 1:bin + 2]
            WHEN strategy = 'uniform' THEN [bin::DOUBLE / bins, (bin + 1)::DOUBLE / bins] ELSE [min(p), max(p)]
        END AS ends
    FROM (SELECT *, __eval_double(score) AS p FROM __eval_binned) b
    -- A WHERE would plan away the tally's row with no score, and the checks that it carries.
    GROUP BY __eval_key, bin HAVING count(score) > 0
),
__eval_bins AS (SELECT *, ends[1] AS low, ends[2] AS high FROM __eval_pooled),
__eval_result AS (
    SELECT bin AS __eval_order, COLUMNS(lambda c: c NOT IN ('ci_low', 'ci_high') OR level IS NOT NULL)
    FROM __eval_rates_of_bins(
        _bins := '__eval_bins', _level := __eval_double(level), _has_limits := level IS NOT NULL,
        _has_squares := weight_kind IS NOT DISTINCT FROM 'importance'
    )
)
FROM __eval_finish('__eval_result', "by", has_text := false);
COMMENT ON MACRO TABLE eval_calibration IS 'The mean probability and the rate of positives in each bin of scores.';
