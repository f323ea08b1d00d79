-- Whether the scores of each slice are distributed as those of its reference.

CREATE OR REPLACE MACRO eval_drift(
    source, y_score, slice := NULL, reference := NULL, bins := 10, adjust := 'holm', level := 0.95, "by" := NULL,
    weight := NULL, weight_kind := NULL, cluster := NULL, count := NULL, tolerance := 0.02
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_unlabelled AS MATERIALIZED (
    SELECT
        __eval_key, __eval_a AS score, __eval_size AS size, __eval_own_weight::DOUBLE AS own_weight,
        __eval_cluster(__eval_c) AS "cluster", __eval_digits AS digits
    FROM __eval_evaluated(
        '__eval_from', true, y_score, 'y_score', __eval_sliced("by", slice), weight := weight, count := count,
        cluster := cluster, fault := coalesce(
            __eval_slice_fault("by", slice, reference), __eval_whole_fault('bins', bins, 2, high := 1000),
            __eval_adjust_fault(adjust), __eval_level_fault(level), __eval_weight_kind_fault(weight_kind),
            __eval_range_fault('tolerance', tolerance, 0, 1, '[]')
        )
    )
    WHERE __eval_row_ok(coalesce(
        __eval_call_fault, CASE WHEN __eval_is_text(__eval_a) OR typeof(__eval_a) = 'BOOLEAN' THEN concat(
            __eval_column('y_score', __eval_a), ' has type ', typeof(__eval_a), ', not a number, and the drift of ',
            'classes is in Python only; cast it to DOUBLE, and write its name without single quotes'
        ) END, __eval_number_fault('y_score', __eval_a),
        __eval_sampling_fault(__eval_w, weight_kind, __eval_c, true)
    ), __eval_as_written)
),
__eval_sized AS MATERIALIZED (
    SELECT
        __eval_key, __eval_rows(size, score IS NOT NULL) AS n, __eval_rows(size, score IS NULL) AS n_dropped,
        sum(own_weight * size) AS scale
    FROM __eval_digits_check('__eval_unlabelled'), __eval_unlabelled GROUP BY __eval_key
),
__eval_numbered AS MATERIALIZED (
    SELECT s.* REPLACE (CASE WHEN reference IS NOT NULL THEN is_reference END AS is_reference), scale
    FROM __eval_slices('__eval_sized', "by", slice, reference) s
    JOIN __eval_sized z ON s.__eval_key IS NOT DISTINCT FROM z.__eval_key
    QUALIFY __eval_ok(__eval_overflow_fault(sum(scale) OVER ()))
),
__eval_observed AS NOT MATERIALIZED (
    SELECT
        __eval_key, score IS NOT NULL AS actual, score AS predicted, c.number AS "cluster",
        if(weight_kind = 'counts', own_weight, 1) * size AS copies,
        if(weight_kind = 'counts', 1, own_weight) AS "weight"
    FROM __eval_unlabelled r
    LEFT JOIN (SELECT u.cluster, row_number() OVER () AS number FROM __eval_unlabelled u GROUP BY u.cluster) c
        ON r.cluster = c.cluster
    WHERE own_weight > 0
),
__eval_sampled AS NOT MATERIALIZED (
    SELECT __eval_is_clustered(any_value(u.cluster)) AS is_clustered FROM __eval_unlabelled u WHERE false
),
__eval_judged AS (
    FROM __eval_drifts(
        _observations := '__eval_observed', _slices := '__eval_numbered', _given := '__eval_sampled',
        _bins := least(TRY_CAST(bins AS BIGINT), 1000), _tolerance := __eval_double(tolerance),
        _is_adjusted := adjust IS NOT NULL, _level := __eval_double(level)
    )
)
FROM __eval_finish_tests('__eval_judged', '__eval_unlabelled', __eval_sliced("by", slice));
COMMENT ON MACRO TABLE eval_drift IS
    'Whether the scores of each slice have moved from a reference: as a whole, in a tail, or by going missing.';
