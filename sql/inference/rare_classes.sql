-- Widen the limits of an average over classes that have few rows each. Each class's figure is then biased and hides its
-- own variance. The bias does not shrink as classes are added, though the standard error does.

-- Whether the metric is a mean over many classes, in which a rare one counts in full.
CREATE OR REPLACE MACRO __eval_weighs_classes_alike(metric, average) AS __eval_is_averaged(metric, average)
    AND (metric = 'balanced_accuracy' OR average = 'macro' AND metric NOT IN ('mcc', 'kappa'));

-- A class that has more rows by luck gets both more weight and a better precision.
CREATE OR REPLACE MACRO __eval_feels_rare_classes(metric, average) AS __eval_weighs_classes_alike(metric, average)
    OR average = 'weighted' AND __eval_canonical(metric) IN ('precision', 'fdr', 'markedness');

-- The named `limits`, both moved out by the bias, and the upper for classes that count as 0 unseen.
CREATE OR REPLACE MACRO __eval_widened_for_rare_classes(limits, observations, metric, average, labels) AS TABLE
WITH __eval_class_rows AS MATERIALIZED (
    SELECT __eval_key, actual, cast_to_type(predicted, actual) AS predicted, sum(copies) AS amount
    FROM query_table(observations) GROUP BY 1, 2, 3
),
__eval_rarities AS (
    SELECT
        __eval_key, count(*) FILTER (tp + fn > 0) AS seen, __eval_weighs_classes_alike(metric, average) AS alike,
        if(
            alike, coalesce(sum(__eval_ratio(0.5, tp + fn)), 0) / count(*), __eval_ratio(seen, sum(tp + fn))
        ) AS rarity,
        if(alike, __eval_ratio(count(*) - seen, greatest(seen, 1)), 0) AS unseen
    FROM __eval_one_against_rest(
        '__eval_class_rows', struct_extract({one: NULL, many: labels}, if(average = 'binary', 'one', 'many'))
    )
    WHERE if(metric = 'balanced_accuracy', tp + fn > 0, place IS NOT NULL) GROUP BY __eval_key
),
__eval_design_effects AS (
    SELECT __eval_key, sum(copies) * sum(copies * share * share) AS design_effect
    FROM (
        SELECT *, weight / sum(copies * weight) OVER (PARTITION BY __eval_key) AS share FROM query_table(observations)
    )
    GROUP BY __eval_key
)
SELECT * EXCLUDE (value, bias, unseen) REPLACE (ci_low - bias AS ci_low, ci_high + bias + value * unseen AS ci_high)
FROM (
    SELECT l.*, __eval_clip(estimate, 0, 1) AS value, value * (1 - value) * rarity * design_effect AS bias, unseen
    FROM query_table(limits) l
    LEFT JOIN __eval_rarities r ON l.__eval_key IS NOT DISTINCT FROM r.__eval_key
    LEFT JOIN __eval_design_effects d ON l.__eval_key IS NOT DISTINCT FROM d.__eval_key
);
