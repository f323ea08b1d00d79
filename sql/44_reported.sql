-- Comparing results that are already summarised: two rates, or a result per fold.

CREATE OR REPLACE MACRO eval_compare_rates(rate_a, n_a, rate_b, n_b, method := 'newcombe', higher_is_better := false, level := 0.95) AS TABLE
WITH __eval_rates AS (
    SELECT
        __eval_double(rate_a) AS estimate_a, __eval_double(rate_b) AS estimate_b,
        TRY_CAST(n_a AS DOUBLE) AS size_a, TRY_CAST(n_b AS DOUBLE) AS size_b
),
__eval_estimates AS (
    SELECT *, estimate_a - estimate_b AS difference, sqrt(estimate_a * (1 - estimate_a) / size_a + estimate_b * (1 - estimate_b) / size_b) AS std_error
    FROM query_table(__eval_source('__eval_rates', coalesce(
        __eval_range_fault('rate_a', rate_a, 0, 1, '[]'), __eval_whole_fault('n_a', n_a, 1, 9007199254740992),
        __eval_range_fault('rate_b', rate_b, 0, 1, '[]'), __eval_whole_fault('n_b', n_b, 1, 9007199254740992),
        __eval_choice_fault('method', method, ['newcombe', 'normal']),
        __eval_flag_fault('higher_is_better', higher_is_better), __eval_level_fault(level)
    )))
),
-- Newcombe's statistic is the z at which the interval just reaches zero, found by halving its log.
__eval_touching AS (
    SELECT *, sign(difference) * exp(list_reduce(
        range(60)::DOUBLE[],
        lambda __eval_log, __eval_i: __eval_log + 64 / 2 ** __eval_i * sign(abs(difference) - __eval_newcombe_drop(
            greatest(estimate_a, estimate_b), if(difference > 0, size_a, size_b),
            least(estimate_a, estimate_b), if(difference > 0, size_b, size_a), exp(__eval_log)
        ))
    )) AS touching
    FROM __eval_standardised('__eval_estimates')
),
__eval_tests AS MATERIALIZED (
    SELECT
        * REPLACE (if(method = 'normal', statistic, touching) AS statistic),
        {__eval_all: true} AS __eval_key, 'rate' AS name, (size_a + size_b)::BIGINT AS n, 0::BIGINT AS n_dropped, method AS chosen, difference AS centre,
        if(method = 'normal', std_error, __eval_newcombe_drop(estimate_a, size_a, estimate_b, size_b, z) / z) AS "drop",
        if(method = 'normal', std_error, __eval_newcombe_drop(estimate_b, size_b, estimate_a, size_a, z) / z) AS rise,
        NULL::DOUBLE AS larger, NULL::DOUBLE AS smaller, __eval_normal_degrees() AS degrees, 1 AS span, if(higher_is_better, 1, -1) AS direction
    FROM __eval_touching, __eval_z(level)
)
FROM __eval_comparison('__eval_tests', level, NULL, NULL);
COMMENT ON MACRO TABLE eval_compare_rates IS 'Whether two rates, measured on separate test sets, differ.';

CREATE OR REPLACE MACRO eval_compare_folds(
    source, a, b, higher_is_better := NULL, test_fraction := NULL, method := 'corrected', level := 0.95, adjust := NULL, "by" := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_folds AS (
    SELECT __eval_key, __eval_double(a) AS value_a, __eval_double(b) AS value_b
    FROM __eval_keyed('__eval_from', "by", coalesce(
        __eval_flag_fault('higher_is_better', higher_is_better), __eval_choice_fault('method', method, ['corrected', 'paired']),
        __eval_test_fault(level, adjust),
        CASE
            WHEN test_fraction IS NOT NULL THEN __eval_range_fault('test_fraction', test_fraction, 0, 1, '()')
            WHEN method = 'corrected' THEN 'method := ''corrected'' needs test_fraction; pass 1 / k for k-fold, or method := ''paired'''
        END
    ))
    WHERE __eval_ok(coalesce(__eval_number_fault('a', a), __eval_number_fault('b', b), CASE
        WHEN isinf(TRY_CAST(a AS DOUBLE)) THEN __eval_column('a', a) WHEN isinf(TRY_CAST(b AS DOUBLE)) THEN __eval_column('b', b)
    END || ' holds an infinite value; make it null to leave the fold out'))
),
__eval_means AS (
    SELECT
        __eval_key, count(gap) AS n, count(*) - n AS n_dropped, avg(gap) AS difference, var_samp(gap) AS variance,
        avg(value_a) FILTER (gap IS NOT NULL) AS estimate_a, avg(value_b) FILTER (gap IS NOT NULL) AS estimate_b
    FROM (SELECT *, value_a - value_b AS gap FROM __eval_folds)
    GROUP BY GROUPING SETS ((__eval_key), ()) HAVING grouping(__eval_key) = __eval_ungrouped("by")
),
__eval_estimates AS (
    SELECT *, if(method = 'corrected', __eval_double(test_fraction), 0) AS fraction, sqrt(variance * (1 / n + fraction / (1 - fraction))) AS std_error
    FROM __eval_means
),
__eval_tests AS MATERIALIZED (
    SELECT
        *, 'mean' AS name, method AS chosen, difference AS centre, std_error AS "drop", std_error AS rise,
        NULL::DOUBLE AS larger, NULL::DOUBLE AS smaller, n - 1.0::DOUBLE AS degrees, 'inf'::DOUBLE AS span, if(higher_is_better, 1, -1) AS direction
    FROM __eval_standardised('__eval_estimates')
    QUALIFY __eval_ok(CASE WHEN min(n) OVER () < 2 THEN concat(
        'found ', min(n) OVER (), ' fold(s) with both results, and the test needs at least two folds in each group; ',
        'for one test set, use eval_compare on its rows'
    ) END)
)
FROM __eval_comparison('__eval_tests', level, adjust, "by");
COMMENT ON MACRO TABLE eval_compare_folds IS 'Whether two learners differ, from a row per fold, by the corrected or the plain paired t-test.';
