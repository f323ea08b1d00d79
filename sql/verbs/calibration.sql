-- How well probabilities match the rate of positives.

CREATE OR REPLACE MACRO __eval_edges_fault(edges, bins, strategy) AS CASE WHEN edges IS NOT NULL THEN coalesce(
    CASE WHEN bins <> 10 OR strategy <> 'uniform' THEN 'edges replaces bins and strategy; pass one kind' END,
    __eval_unit_limits_fault('edges', edges),
    CASE WHEN TRY_CAST(TRY_CAST(edges AS VARCHAR[]) AS DOUBLE[]) <> __eval_limits(edges)
        THEN concat('edges := ', edges::VARCHAR, ' does not rise; list each edge once, from low to high')
    END
) END;

-- The named bins with Wilson's limits, on their effective rows if they have squared weights.
CREATE OR REPLACE MACRO __eval_with_bin_limits(pooled, level, weight_kind) AS TABLE
SELECT
    * EXCLUDE (z, rate, size),
    CASE WHEN size > 0 THEN least(greatest(rate - __eval_wilson_drop(rate, size, z), 0), rate) END AS ci_low,
    CASE WHEN size > 0 THEN greatest(least(rate + __eval_wilson_drop(1 - rate, size, z), 1), rate) END AS ci_high
FROM (
    SELECT * EXCLUDE (pos_spread, neg_spread, spread), CASE
        WHEN weight_kind IS DISTINCT FROM 'importance' THEN count::DOUBLE
        -- Beyond these, the squares have overflowed or vanished.
        WHEN pos_squares + neg_squares BETWEEN 1e-300 AND 1e300 THEN __eval_effective_size(
            least(rate, 1 - rate), pos_spread * (1 - rate) ** 2 + neg_spread * rate ** 2, 1 / spread, spread
        )
    END AS size
    FROM (
        SELECT
            *, positive_rate AS rate, pos_squares / count / count AS pos_spread,
            neg_squares / count / count AS neg_spread, pos_spread + neg_spread AS spread
        FROM query_table(pooled)
    )
), __eval_z(coalesce(level, 0.95));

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
__eval_rates AS (
    SELECT bin AS __eval_order, * REPLACE (
        CASE
            WHEN edges IS NOT NULL THEN __eval_whole_edges(edges)[bin + 1]
            WHEN strategy = 'uniform' THEN bin::DOUBLE / bins ELSE bin_low
        END AS bin_low,
        CASE
            WHEN edges IS NOT NULL THEN __eval_whole_edges(edges)[bin + 2]
            WHEN strategy = 'uniform' THEN (bin + 1)::DOUBLE / bins ELSE bin_high
        END AS bin_high
    )
    FROM __eval_pooled_bins('__eval_binned')
),
__eval_limited AS (FROM __eval_with_bin_limits('__eval_rates', level, weight_kind)),
__eval_result AS (
    SELECT * EXCLUDE (pos_squares, neg_squares) FROM query_table(if(level IS NULL, '__eval_rates', '__eval_limited'))
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_calibration IS 'The mean probability and the rate of positives in each bin of scores.';
