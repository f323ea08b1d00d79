-- Whether two learners differ, from a result per fold.

CREATE OR REPLACE MACRO eval_compare_folds(
    source, a, b, higher_is_better := NULL, test_fraction := NULL, method := 'corrected',
    level := 0.95, adjust := 'holm', "by" := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_folds AS (
    SELECT __eval_key, __eval_double(__eval_a) AS value_a, __eval_double(__eval_b) AS value_b
    FROM __eval_evaluated('__eval_from', NULL, a, 'a', "by", b := b, fault := coalesce(
        __eval_flag_fault('higher_is_better', higher_is_better),
        __eval_choice_fault('method', method, ['corrected', 'paired']),
        __eval_level_fault(level), __eval_adjust_fault(adjust),
        CASE
            WHEN test_fraction IS NOT NULL THEN __eval_range_fault('test_fraction', test_fraction, 0, 1, '()')
            WHEN method = 'corrected'
                THEN 'method := ''corrected'' needs test_fraction; pass 1 / k for k-fold, or method := ''paired'''
        END
    ))
    WHERE __eval_row_ok(coalesce(
        __eval_call_fault, __eval_number_fault('a', __eval_a), __eval_number_fault('b', __eval_b), CASE
            WHEN isinf(TRY_CAST(__eval_a AS DOUBLE)) THEN __eval_column('a', __eval_a)
            WHEN isinf(TRY_CAST(__eval_b AS DOUBLE)) THEN __eval_column('b', __eval_b)
        END || ' holds an infinite value; make it null to leave the fold out'
    ), __eval_as_written)
),
__eval_means AS (
    SELECT
        __eval_key, count(gap) AS n, count(*) - n AS n_dropped, avg(gap) AS difference, var_samp(gap) AS variance,
        avg(value_a) FILTER (gap IS NOT NULL) AS estimate_a, avg(value_b) FILTER (gap IS NOT NULL) AS estimate_b
    FROM (SELECT *, value_a - value_b AS gap FROM __eval_folds)
    GROUP BY GROUPING SETS ((__eval_key), ()) HAVING grouping(__eval_key) = __eval_ungrouped("by")
),
__eval_estimates AS (
    SELECT *, if(method = 'corrected', __eval_double(test_fraction), 0) AS fraction,
        sqrt(variance * (__eval_ratio(1, n) + fraction / (1 - fraction))) AS std_error
    FROM __eval_means
),
__eval_tests AS MATERIALIZED (
    SELECT
        *, 'mean' AS name, {'method': method} AS ending, difference AS centre, std_error AS "drop", std_error AS rise,
        0 AS slope_down, 0 AS slope_up,
        NULL::DOUBLE AS larger, NULL::DOUBLE AS smaller, n - 1.0::DOUBLE AS degrees,
        'inf'::DOUBLE AS span, if(higher_is_better, 1, -1) AS direction
    FROM __eval_with_statistic('__eval_estimates')
    QUALIFY __eval_ok(CASE WHEN min(n) OVER () < 2 THEN concat(
        'found ', min(n) OVER (), ' fold(s) with both results, and the test needs at least two folds in each group; ',
        'for one test set, use eval_compare on its rows'
    ) END)
)
FROM __eval_comparison('__eval_tests', level, adjust, "by");
COMMENT ON MACRO TABLE eval_compare_folds IS
    'Whether two learners differ, from a row per fold, by the corrected or the plain paired t-test.';
