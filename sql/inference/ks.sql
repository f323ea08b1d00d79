-- The interval of KS, the largest gap between the rates at which two classes are flagged.
-- A sample overstates a maximum. So the limits are those of the gap at the threshold where it is largest, with most of
-- the allowed misses given to the upper limit.

-- The named observations, flagged on the positives' side of that threshold, the highest of any that tie.
CREATE OR REPLACE MACRO __eval_at_largest_gap(observations) AS TABLE
WITH __eval_with_gap AS MATERIALIZED (
    SELECT
        * EXCLUDE (pos, neg),
        __eval_ratio(sum(pos) OVER down, sum(pos) OVER whole) - __eval_ratio(sum(neg) OVER down, sum(neg) OVER whole)
            AS gap
    FROM (
        SELECT *, if(actual::BOOLEAN, copies * weight, 0) AS pos, copies * weight - pos AS neg
        FROM query_table(observations)
    )
    WINDOW
        whole AS (PARTITION BY __eval_key),
        down AS (PARTITION BY __eval_key ORDER BY predicted DESC RANGE UNBOUNDED PRECEDING)
)
SELECT o.* EXCLUDE (gap) REPLACE (coalesce((predicted >= edge) = ranks_rightly, false) AS predicted)
FROM __eval_with_gap o
LEFT JOIN (
    SELECT __eval_key, max(predicted) AS edge, arg_max(gap, predicted) > -__eval_noise() AS ranks_rightly
    FROM (FROM __eval_with_gap QUALIFY abs(gap) >= max(abs(gap)) OVER (PARTITION BY __eval_key) - __eval_noise())
    GROUP BY __eval_key
) g ON o.__eval_key IS NOT DISTINCT FROM g.__eval_key;

-- The named figures of the informedness of those `flagged` observations, with the limits of KS.
-- Independent rows that count alike get Newcombe's, and any others the closed form's.
CREATE OR REPLACE MACRO __eval_with_ks_limits(figures, flagged, level, weight_kind) AS TABLE
WITH __eval_with_rates AS MATERIALIZED (
    SELECT
        f.* REPLACE (__eval_clip(estimate, 0, 1) AS estimate), r.* EXCLUDE (__eval_key),
        __eval_are_plain(cluster, weight, weight_kind) AS is_plain
    FROM query_table(figures) f
    LEFT JOIN (
        SELECT
            __eval_key, sum(copies) FILTER (actual::BOOLEAN) AS positives,
            sum(copies) FILTER (NOT actual::BOOLEAN) AS negatives,
            sum(if(actual::BOOLEAN AND predicted, copies, 0)) / positives AS tpr,
            sum(if(predicted AND NOT actual::BOOLEAN, copies, 0)) / negatives AS fpr
        FROM query_table(flagged) GROUP BY __eval_key
    ) r ON f.__eval_key IS NOT DISTINCT FROM r.__eval_key
),
__eval_with_degrees AS (
    SELECT
        * REPLACE (if(is_plain, __eval_normal_degrees(), degrees) AS degrees), (1 + estimate) / 2 AS share,
        if(is_plain, 2 * row_spread, greatest(2 * row_spread, 4 / size)) AS inverse_sizes
    FROM __eval_with_rates
)
SELECT
    *, CASE
        WHEN variance IS NULL THEN NULL
        -- The two-sample Kolmogorov-Smirnov test.
        WHEN estimate <= sqrt(inverse_sizes * -ln((1 - __eval_double(level)) / 2) / 2) THEN 0
        WHEN is_plain THEN estimate - __eval_newcombe_drop(tpr, positives, fpr, negatives, t_low)
        ELSE estimate - 2 * __eval_wilson_drop(share, size, t_low)
    END AS ci_low, CASE
        WHEN variance IS NULL THEN NULL
        WHEN is_plain THEN estimate + __eval_newcombe_drop(fpr, negatives, tpr, positives, t_high)
        ELSE estimate + 2 * __eval_wilson_drop(1 - share, size, t_high)
    END AS ci_high
FROM __eval_with_degrees
LEFT JOIN __eval_criticals(
    '__eval_with_degrees', 1 - 2 * __eval_ks_lower_tail() * (1 - __eval_double(level))
) below(degrees, t_low) USING (degrees)
LEFT JOIN __eval_criticals(
    '__eval_with_degrees',
    greatest(1 - 2 * (1 - __eval_ks_lower_tail()) * (1 - __eval_double(level)), __eval_double(level) / 2)
) above(degrees, t_high) USING (degrees);
