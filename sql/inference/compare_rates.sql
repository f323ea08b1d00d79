-- Whether two rates, measured on separate test sets, differ.

CREATE OR REPLACE MACRO eval_compare_rates(
    rate_a, n_a, rate_b, n_b, method := 'newcombe', higher_is_better := false, level := 0.95
) AS TABLE
WITH __eval_reported AS (
    SELECT
        __eval_double(rate_a) AS estimate_a, __eval_double(rate_b) AS estimate_b,
        TRY_CAST(n_a AS DOUBLE) AS size_a, TRY_CAST(n_b AS DOUBLE) AS size_b
),
__eval_estimates AS (
    SELECT *, estimate_a - estimate_b AS difference,
        sqrt(estimate_a * (1 - estimate_a) / size_a + estimate_b * (1 - estimate_b) / size_b) AS std_error
    FROM query_table(__eval_source('__eval_reported', coalesce(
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
    FROM __eval_with_statistic('__eval_estimates')
),
__eval_tests AS MATERIALIZED (
    SELECT
        * REPLACE (if(method = 'normal', statistic, touching) AS statistic),
        {__eval_all: true} AS __eval_key, 'rate' AS name, (size_a + size_b)::BIGINT AS n, 0::BIGINT AS n_dropped,
        {'method': method} AS ending, difference AS centre, 1 AS span, if(higher_is_better, 1, -1) AS direction,
        if(method = 'normal', std_error, __eval_newcombe_drop(estimate_a, size_a, estimate_b, size_b, z) / z) AS "drop",
        if(method = 'normal', std_error, __eval_newcombe_drop(estimate_b, size_b, estimate_a, size_a, z) / z) AS rise,
        0 AS slope_down, 0 AS slope_up,
        NULL::DOUBLE AS larger, NULL::DOUBLE AS smaller, __eval_normal_degrees() AS degrees
    FROM __eval_touching, __eval_z(level)
)
FROM __eval_comparison('__eval_tests', level, NULL, NULL);
COMMENT ON MACRO TABLE eval_compare_rates IS 'Whether two rates, measured on separate test sets, differ.';
