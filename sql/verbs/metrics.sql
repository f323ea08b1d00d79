-- The metrics of hard predictions, binary or averaged over classes.

-- eval_metrics with a column for every metric in the registry but the `hidden` ones. The dbt package calls it too.
CREATE OR REPLACE MACRO __eval_metrics(
    source, y_true, y_pred, pos_label := NULL, "by" := NULL, threshold := NULL, weight := NULL,
    beta := 1, average := 'binary', labels := NULL, zero_division := 0, hidden := [], count := NULL,
    kappa_weights := NULL
) AS TABLE
WITH __eval_tally AS MATERIALIZED (
    FROM __eval_cells(
        source, y_true, y_pred, pos_label, "by", threshold := threshold, weight := weight, count := count,
        is_binary := average = 'binary', is_macro := average = 'macro',
        classes := __eval_named_classes(labels, pos_label, average <> 'binary'), fault := coalesce(
            __eval_beta_fault(beta),
            __eval_choice_fault('average', average, ['binary', 'macro', 'micro', 'weighted']),
            CASE WHEN zero_division IS NOT NULL THEN __eval_range_fault('zero_division', zero_division, 0, 1, '[]') END,
            __eval_labels_fault(labels),
            CASE WHEN kappa_weights IS NOT NULL
                THEN __eval_choice_fault('kappa_weights', kappa_weights, ['linear', 'quadratic'])
            END
        )
    )
),
__eval_sizes AS MATERIALIZED (
    SELECT
        __eval_key, sum(n)::BIGINT AS n, sum(n_dropped)::BIGINT AS n_dropped,
        if(average = 'binary', __eval_total(amount, actual::VARCHAR = 'true' AND actual = predicted), NULL) AS tp,
        if(average = 'binary', __eval_total(amount, actual::VARCHAR = 'false' AND actual <> predicted), NULL) AS fp,
        if(average = 'binary', __eval_total(amount, actual::VARCHAR = 'true' AND actual <> predicted), NULL) AS fn,
        if(average = 'binary', __eval_total(amount, actual::VARCHAR = 'false' AND actual = predicted), NULL) AS tn
    FROM __eval_tally GROUP BY __eval_key
),
__eval_each_class AS (
    SELECT __eval_key, label, place, COLUMNS(['tp', 'fp', 'fn', 'tn']) / unit
    FROM (
        SELECT *, __eval_unit(sum(tp + fn) OVER (PARTITION BY __eval_key)) AS unit
        FROM __eval_one_against_rest('__eval_tally', __eval_shown_labels(labels, pos_label))
    )
),
__eval_no_class AS (SELECT __eval_key, 0 AS label, 0 AS place, tp, fp, fn, tn FROM __eval_sizes WHERE false),
__eval_per_class AS MATERIALIZED (FROM query_table(if(average = 'binary', '__eval_no_class', '__eval_each_class'))),
-- The sets of cells whose metrics are averaged: the one binary set, one per class, or the classes pooled.
__eval_parts AS (
    SELECT __eval_key, tp, fp, fn, tn FROM __eval_sizes WHERE average = 'binary'
    UNION ALL
    SELECT __eval_key, sum(tp), sum(fp), sum(fn), sum(tn) FROM __eval_per_class WHERE place IS NOT NULL
    GROUP BY __eval_key, CASE WHEN average <> 'micro' THEN label END
),
__eval_means AS (
    SELECT __eval_key, __eval_ratio(
        sum(part * coalesce(COLUMNS(* EXCLUDE (__eval_key, part, filler)), filler)),
        sum(part * (coalesce(COLUMNS(* EXCLUDE (__eval_key, part, filler)), filler) IS NOT NULL)::INTEGER)
    ) AS '\0'
    FROM (
        SELECT
            __eval_key, CASE WHEN average = 'weighted' THEN tp + fn ELSE 1 END AS part,
            CASE WHEN average <> 'binary' THEN TRY_CAST(zero_division AS DOUBLE) END AS filler,
            * EXCLUDE (__eval_key, tp, fp, fn, tn)
        FROM __eval_with_metrics('__eval_parts', beta)
    )
    GROUP BY __eval_key
),
-- An unbounded ratio has no average.
__eval_averages AS (
    SELECT __eval_key, CASE
        WHEN average = 'binary' OR NOT __eval_is_unbounded(alias(COLUMNS(* EXCLUDE (__eval_key))))
        THEN COLUMNS(* EXCLUDE (__eval_key))
    END AS '\0'
    FROM __eval_means
),
-- These are no average of the classes. Summing per-class products avoids subtracting squares.
__eval_whole_matrix AS (
    SELECT
        __eval_key, __eval_ratio(sum(tp), sum(tp + fn)) AS accuracy,
        __eval_ratio(sum(fn), sum(tp + fn)) AS error_rate, avg(__eval_ratio(tp, tp + fn)) AS balanced_accuracy,
        __eval_ratio(sum(tp * tn - fp * fn), sqrt(sum((tp + fn) * (tn + fp)) * sum((tp + fp) * (tn + fn)))) AS mcc,
        __eval_ratio(sum(tp * tn - fp * fn), sum((tp + fp) * (fp + tn))) AS kappa
    FROM __eval_per_class GROUP BY __eval_key
),
__eval_measured AS (
    SELECT s.*, 0 AS __eval_order, m.* EXCLUDE (__eval_key) REPLACE (
        CASE WHEN average = 'binary' THEN m.accuracy ELSE w.accuracy END AS accuracy,
        CASE WHEN average = 'binary' THEN m.error_rate ELSE w.error_rate END AS error_rate,
        CASE WHEN average = 'binary' THEN m.balanced_accuracy ELSE w.balanced_accuracy END AS balanced_accuracy,
        CASE WHEN average = 'binary' THEN m.mcc ELSE w.mcc END AS mcc,
        CASE WHEN average = 'binary' THEN m.kappa ELSE w.kappa END AS kappa
    )
    FROM __eval_sizes s
    LEFT JOIN __eval_averages m ON s.__eval_key IS NOT DISTINCT FROM m.__eval_key
    LEFT JOIN __eval_whole_matrix w ON s.__eval_key IS NOT DISTINCT FROM w.__eval_key
),
__eval_enum AS (FROM __eval_enum_order(source, y_true, y_pred)),
__eval_ordinal AS (
    SELECT m.* REPLACE (k.kappa AS kappa)
    FROM __eval_measured m
    LEFT JOIN __eval_weighted_kappa(
        '__eval_tally', '__eval_enum', __eval_shown_labels(labels, pos_label), kappa_weights
    ) k ON m.__eval_key IS NOT DISTINCT FROM k.__eval_key
),
__eval_result AS (
    FROM __eval_without(if(kappa_weights IS NULL OR average = 'binary', '__eval_measured', '__eval_ordinal'), hidden)
)
FROM __eval_finish('__eval_result', "by");

CREATE OR REPLACE MACRO eval_metrics(
    source, y_true, y_pred, beta := 1, average := 'binary', labels := NULL, zero_division := 0,
    threshold := NULL, pos_label := NULL, weight := NULL, "by" := NULL, count := NULL, kappa_weights := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source)))
FROM __eval_metrics(
    '__eval_from', y_true, y_pred, pos_label, "by", threshold := threshold, weight := weight, count := count,
    beta := beta, kappa_weights := kappa_weights,
    average := average, labels := labels, zero_division := zero_division, hidden := __eval_hidden_in('metrics')
);
COMMENT ON MACRO TABLE eval_metrics IS
    'The four cells and every metric of hard predictions, binary or averaged over classes.';
