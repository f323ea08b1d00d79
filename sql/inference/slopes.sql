-- The derivatives of any formula of the cells, binary or averaged, by the five-point rule.

-- The cells as they are (`cell` 0), and each of the four times each `factor`. The values times their `part` add up to
-- the derivative by the logarithm of that cell.
CREATE OR REPLACE MACRO __eval_nudges() AS TABLE
SELECT 0 AS cell, 1::DOUBLE AS factor, 0::DOUBLE AS part
UNION ALL
SELECT cell, 1 + steps * __eval_nudge(), times / (12 * __eval_nudge())
FROM range(1, 5) c(cell), (VALUES (-2, 1), (-1, -8), (1, 8), (2, -1)) r(steps, times);

-- A term's sum over a group's classes, with only this row's class nudged.
CREATE OR REPLACE MACRO __eval_with_other_classes(term, cell, key, label) AS
    sum(if(cell = 0, term, 0)) OVER (PARTITION BY key)
    - sum(if(cell = 0, term, 0)) OVER (PARTITION BY key, label) + term;

-- From the named pairs of classes: each `label`, the `estimate`, and its derivative by that class's `tp, fp, fn, tn`.
CREATE OR REPLACE MACRO __eval_slopes(pairs, metric, average, labels, beta) AS TABLE
WITH __eval_nudged AS (
    SELECT
        __eval_key, label, cell, part, [tp, fp, fn, tn][nullif(cell, 0)] AS plain,
        (place IS NOT NULL)::INTEGER AS listed, tp * if(cell = 1, factor, 1) AS a, fp * if(cell = 2, factor, 1) AS b,
        fn * if(cell = 3, factor, 1) AS c, tn * if(cell = 4, factor, 1) AS d
    FROM __eval_one_against_rest(
        pairs, struct_extract({one: [true], many: labels}, if(average = 'binary', 'one', 'many'))
    ), __eval_nudges()
    WHERE average <> 'binary' OR place IS NOT NULL
),
__eval_pooled AS (
    SELECT
        *, if(average = 'micro', __eval_with_other_classes(a * listed, cell, __eval_key, label), a) AS tp,
        if(average = 'micro', __eval_with_other_classes(b * listed, cell, __eval_key, label), b) AS fp,
        if(average = 'micro', __eval_with_other_classes(c * listed, cell, __eval_key, label), c) AS fn,
        if(average = 'micro', __eval_with_other_classes(d * listed, cell, __eval_key, label), d) AS tn
    FROM __eval_nudged
),
-- An average is sum(above) / sum(below), but for MCC, which has the root of two sums below.
__eval_class_terms AS (
    SELECT
        *, listed * if(average = 'weighted', a + c, 1) AS times, CASE metric
            WHEN 'balanced_accuracy' THEN coalesce(__eval_ratio(a, a + c), 0)
            WHEN 'mcc' THEN a * d - b * c WHEN 'kappa' THEN a * d - b * c ELSE times * coalesce(own, 0)
        END AS above, CASE metric
            WHEN 'balanced_accuracy' THEN sign(a + c)
            WHEN 'mcc' THEN (a + c) * (b + d) WHEN 'kappa' THEN (a + b) * (b + d) ELSE times
        END AS below
    FROM (
        SELECT *, struct_extract(
            __eval_cell_metrics(tp, fp, fn, tn, beta),
            if(list_contains(__eval_cell_metric_names(), __eval_canonical(metric)), __eval_canonical(metric), 'mcc')
        ) AS own
        FROM __eval_pooled
    )
),
__eval_valued AS (
    SELECT *, CASE
        WHEN average = 'binary' THEN own
        WHEN average = 'micro' AND metric NOT IN ('balanced_accuracy', 'mcc', 'kappa') THEN coalesce(own, 0)
        ELSE __eval_ratio(all_above, if(metric = 'mcc', sqrt(all_below * all_beside), all_below))
    END AS value
    FROM (
        SELECT
            *, __eval_with_other_classes(above, cell, __eval_key, label) AS all_above,
            __eval_with_other_classes(below, cell, __eval_key, label) AS all_below,
            __eval_with_other_classes((a + b) * (c + d), cell, __eval_key, label) AS all_beside
        FROM __eval_class_terms
    )
)
SELECT
    __eval_key, label, max(unnudged) AS estimate, max(slope) FILTER (cell = 1) AS tp,
    max(slope) FILTER (cell = 2) AS fp, max(slope) FILTER (cell = 3) AS fn, max(slope) FILTER (cell = 4) AS tn
FROM (
    SELECT
        __eval_key, label, cell, if(cell = 0, max(value), NULL) AS unnudged,
        coalesce(__eval_ratio(sum(value * part), max(plain)), 0) AS slope
    FROM __eval_valued GROUP BY __eval_key, label, cell
)
GROUP BY __eval_key, label;
