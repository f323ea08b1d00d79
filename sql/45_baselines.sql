-- Whether a model beats the majority class, and whether it underfits or overfits.

-- From the named cells: `total, correct, majority, majority_class, matches`, and the p-value as `tail`.
CREATE OR REPLACE MACRO __eval_against_majority(cells) AS TABLE
WITH __eval_classes AS (
    SELECT __eval_key, label, sum(support)::DOUBLE AS support, sum(hits) AS hits, sum(chosen) AS chosen
    FROM (
        SELECT
            __eval_key, unnest([actual, predicted]) AS label, unnest([amount, 0]) AS support, unnest([0, amount]) AS chosen,
            if(actual = predicted, support, 0) AS hits
        FROM query_table(cells) WHERE amount > 0
    )
    GROUP BY __eval_key, label
),
__eval_points AS (
    SELECT
        __eval_key, sum(support) AS total, sum(hits)::DOUBLE AS correct, max(support) AS majority,
        first(label ORDER BY support DESC, label ASC) AS majority_class, sum(support * chosen) AS matches,
        correct AS alpha, total - correct + 1 AS beta, if(correct = 0, 'inf'::DOUBLE, __eval_log_odds(majority, total - majority)) AS u
    FROM __eval_classes GROUP BY __eval_key
)
FROM __eval_beta_tail('__eval_points');

CREATE OR REPLACE MACRO eval_baseline(source, y_true, y_pred, level := 0.95, threshold := NULL, pos_label := NULL, "by" := NULL) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (
    FROM __eval_cells('__eval_from', y_true, y_pred, threshold, pos_label, NULL, "by", false, fault := __eval_level_fault(level))
),
__eval_result AS (
    SELECT
        s.__eval_key, 0 AS __eval_order, n, n_dropped, correct / total AS accuracy, majority_class, majority / total AS baseline_accuracy,
        matches / (total * total) AS chance_accuracy, tail AS p_value, tail < 1 - __eval_double(level) AS beats_baseline
    FROM (SELECT __eval_key, sum(n)::BIGINT AS n, sum(n_dropped)::BIGINT AS n_dropped FROM __eval_tally GROUP BY __eval_key) s
    LEFT JOIN __eval_against_majority('__eval_tally') m ON s.__eval_key IS NOT DISTINCT FROM m.__eval_key
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_baseline IS 'Whether the predictions are more accurate than always naming the most common class.';

CREATE OR REPLACE MACRO eval_fit_check(
    source, y_true, y_pred, split := NULL, train := 'train', test := 'test', tolerance := 0.02, level := 0.95,
    threshold := NULL, pos_label := NULL, "by" := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (
    SELECT
        __eval_key, actual, predicted, seen, extra AS side, count(*) AS amount, actual IS NOT NULL AND predicted IS NOT NULL AS kept,
        __eval_positive(side, train) AS in_train, __eval_positive(side, test) AS in_test
    FROM __eval_prediction_rows(
        '__eval_from', y_true, y_pred, threshold, pos_label, NULL, "by", false,
        fault := coalesce(
            __eval_level_fault(level), __eval_range_fault('tolerance', tolerance, 0, 1, '[]'),
            CASE WHEN coalesce(train::VARCHAR = test::VARCHAR, true) THEN 'train and test must be two different values' END
        ),
        row_fault := __eval_quoted_fault('split', split),
        -- A default cannot name a column, so the one called split is looked up.
        extra := struct_extract(
            struct_pack(__eval_split := split, *COLUMNS(lambda __eval_name: __eval_name IN ('split', '__eval_key'))),
            if(__eval_given(split), '__eval_split', 'split')
        )
    )
    GROUP BY __eval_key, actual, predicted, seen, extra
),
__eval_seen AS (SELECT unnest([seen.y, seen.p]) AS label FROM __eval_tally),
__eval_training AS (FROM __eval_tally WHERE kept AND in_train),
__eval_sizes AS (
    SELECT
        __eval_key, __eval_total(amount, kept AND (in_train OR in_test)) AS n,
        __eval_total(amount, side IS NULL OR NOT kept AND (in_train OR in_test)) AS n_dropped,
        sum(amount) FILTER (kept AND in_test)::DOUBLE AS tested,
        __eval_total(amount, in_test AND actual IS NOT DISTINCT FROM predicted AND kept) AS hits
    FROM __eval_tally
    GROUP BY GROUPING SETS ((__eval_key), ()) HAVING grouping(__eval_key) = __eval_ungrouped("by")
),
__eval_result AS (
    SELECT
        s.__eval_key, 0 AS __eval_order, n, n_dropped, (total - correct) / total AS train_error, (tested - hits) / tested AS test_error,
        (total - majority) / total AS baseline_error, test_error - train_error AS gap,
        gap - __eval_newcombe_drop(test_error, tested, train_error, total, z) AS ci_low,
        gap + __eval_newcombe_drop(train_error, total, test_error, tested, z) AS ci_high,
        CASE
            WHEN tail >= 1 - __eval_double(level) THEN 'underfit'
            WHEN ci_low > __eval_double(tolerance) THEN 'overfit' WHEN ci_low IS NOT NULL THEN 'ok'
        END AS verdict
    FROM __eval_verdict('__eval_seen', '__eval_from', y_true, pos_label), __eval_z(level), (
        SELECT true AS __eval_both_sides
        FROM (SELECT bool_or(in_train) AS has_train, bool_or(in_test) AS has_test, list_sort(list(DISTINCT side::VARCHAR)) AS sides FROM __eval_tally WHERE side IS NOT NULL)
        WHERE __eval_ok(CASE
            WHEN list_contains(sides, 'nan') AND NOT __eval_is_text(train) THEN 'split column holds NaN; make it null'
            WHEN len(sides) > 0 AND NOT coalesce(has_train AND has_test, false) THEN concat(
                if(has_train, 'test := ' || __eval_show(test), 'train := ' || __eval_show(train)), ' does not occur in the split column, which holds ''',
                array_to_string(sides[:10], ''', '''), '''; the check needs predictions for training and test rows'
            )
        END)
    ), __eval_sizes s
    LEFT JOIN __eval_against_majority('__eval_training') m ON s.__eval_key IS NOT DISTINCT FROM m.__eval_key
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_fit_check IS 'Training and test error beside the baseline, with a verdict: underfit, overfit or ok.';
