-- Whether a model underfits or overfits.

CREATE OR REPLACE MACRO eval_fit_check(
    source, y_true, y_pred, split := NULL, train := 'train', test := 'test', tolerance := 0.02, level := 0.95,
    threshold := NULL, pos_label := NULL, "by" := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (
    SELECT
        __eval_key, actual, predicted, seen, extra AS side, count(*) AS amount,
        actual IS NOT NULL AND predicted IS NOT NULL AS kept,
        __eval_positive(extra, train) AS in_train, __eval_positive(extra, test) AS in_test
    FROM __eval_prediction_rows(
        '__eval_from', y_true, y_pred, pos_label, "by", threshold := threshold,
        fault := coalesce(
            __eval_level_fault(level), __eval_range_fault('tolerance', tolerance, 0, 1, '[]'),
            CASE WHEN coalesce(__eval_text(train) = __eval_text(test), true)
                THEN 'train and test must be two different values' END
        ),
        row_fault := __eval_quoted_fault('split', split),
        -- A default cannot name a column, so the one called split is looked up.
        extra := struct_extract(
            struct_pack(__eval_split := split, *COLUMNS(lambda __eval_name: __eval_name IN ('split', '__eval_key'))),
            if(__eval_given(split), '__eval_split', 'split')
        )
    )
    GROUP BY __eval_key, actual, predicted, seen, extra, in_train, in_test
),
__eval_seen AS (
    SELECT
        'y_pred' AS role,
        __eval_seen_label(seen.y, t.actual) AS actual, __eval_seen_label(seen.p, t.predicted) AS predicted
    FROM __eval_tally t
),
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
        s.__eval_key, 0 AS __eval_order, n, n_dropped, (total - correct) / total AS train_error,
        (tested - hits) / tested AS test_error, (total - majority) / total AS baseline_error,
        test_error - train_error AS gap,
        gap - __eval_newcombe_drop(test_error, tested, train_error, total, z) AS ci_low,
        gap + __eval_newcombe_drop(train_error, total, test_error, tested, z) AS ci_high,
        CASE
            WHEN tail >= 1 - __eval_double(level) THEN 'underfit'
            WHEN ci_low > __eval_double(tolerance) THEN 'overfit' WHEN ci_low IS NOT NULL THEN 'ok'
        END AS verdict
    FROM __eval_pair_check('__eval_seen', '__eval_from', y_true, pos_label, y_pred), __eval_z(level), (
        SELECT true AS __eval_both_sides
        FROM (
            SELECT bool_or(in_train) AS has_train, bool_or(in_test) AS has_test,
                list_sort(list(DISTINCT __eval_text(side)), 'ASC') AS sides
            FROM __eval_tally WHERE side IS NOT NULL
        )
        WHERE __eval_ok(CASE
            WHEN list_contains(sides, 'nan') AND NOT __eval_is_text(train) THEN 'split column holds NaN; make it null'
            WHEN len(sides) > 0 AND NOT coalesce(has_train AND has_test, false) THEN concat(
                if(has_train, 'test := ' || __eval_show(test), 'train := ' || __eval_show(train)),
                ' does not occur in the split column, which holds ''', array_to_string(sides[:10], ''', '''),
                '''; the check needs predictions for training and test rows'
            )
        END)
    ), __eval_sizes s
    LEFT JOIN __eval_against_majority('__eval_training') m ON s.__eval_key IS NOT DISTINCT FROM m.__eval_key
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_fit_check IS
    'Training and test error beside the baseline, with a verdict: underfit, overfit or ok.';
