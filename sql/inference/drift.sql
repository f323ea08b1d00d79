-- Whether the scores of each slice are distributed as those of its reference. There are tests of the scores as a
-- whole, of each tail, and of the share that is missing. Adding 1e-12 keeps a share that is exactly at a limit from
-- rounding to either side of it.

-- The checked rows of scores that have no labels.
CREATE OR REPLACE MACRO __eval_unlabelled_rows(
    source, y_score, "by", weight, weight_kind, cluster, count, fault
) AS TABLE
SELECT
    __eval_key, __eval_a AS score, __eval_size AS size, __eval_weight(__eval_w) AS own_weight,
    __eval_cluster(__eval_c) AS cluster_id, __eval_digits AS digits
FROM __eval_evaluated(
    source, true, y_score, 'y_score', "by", weight := weight, count := count, cluster := cluster, fault := fault
)
WHERE __eval_row_ok(coalesce(
    __eval_call_fault, __eval_number_fault('y_score', __eval_a),
    __eval_sampling_fault(__eval_w, weight_kind, __eval_c, true)
), __eval_as_written);

-- The tail of Kolmogorov's distribution, by whichever of its two series is exact after four terms.
CREATE OR REPLACE MACRO __eval_kolmogorov_tail(x) AS CASE
    WHEN x < 0.1 THEN 1
    WHEN x < 1 THEN 1 - sqrt(2 * pi()) / x
        * list_sum(list_transform([1, 3, 5, 7], lambda __eval_k: exp(-((__eval_k * pi() / x) ** 2) / 8)))
    ELSE 2 * list_sum(list_transform([1, -2, 3, -4], lambda __eval_k: sign(__eval_k) * exp(-2 * (__eval_k * x) ** 2)))
END;

-- The values whose means are tested.
CREATE OR REPLACE MACRO __eval_drift_values() AS ['missing', 'low', 'high', 'rank', 'distance'];

-- The two sides of each slice in each `test`. The slices and groups of each test get numbers of their own.
-- A rank is the share of a group's weight under a score, with half of that at it. The tails go by the rank in the
-- reference, or else in the whole group. They `reach` to a rank of 0.01, or take in an outermost score that holds up
-- to 0.05, since only that score is as near its end as half its own share.
CREATE OR REPLACE MACRO __eval_drift_sides(counted, reference) AS TABLE
WITH __eval_ranked AS (
    SELECT
        *, (sum(amount) OVER up_to - sum(amount) OVER tied / 2) / sum(amount) OVER whole AS rank,
        __eval_ratio(sum(usual) OVER up_to - sum(usual) OVER tied / 2, sum(usual) OVER whole) AS usual_rank,
        least(greatest(__eval_ratio(sum(usual) OVER tied / 2, sum(usual) OVER whole), 0.01), 0.025) + 1e-12 AS reach
    FROM (SELECT *, if(reference IS NULL OR is_reference, amount, 0) AS usual FROM query_table(counted))
    WINDOW
        whole AS (PARTITION BY group_id, score IS NULL),
        up_to AS (whole ORDER BY score ASC RANGE UNBOUNDED PRECEDING),
        tied AS (whole ORDER BY score ASC RANGE CURRENT ROW)
),
__eval_valued AS (
    SELECT * REPLACE (5 * slice_id + k AS slice_id, 5 * group_id + k AS group_id)
    FROM (
        SELECT *, unnest(range(len(xs))) AS k, unnest(xs) AS x
        FROM (
            SELECT slice_id, group_id, is_reference, cluster_id, amount, row_weight, scale, CASE
                WHEN score IS NULL THEN [1]
                ELSE [0, (usual_rank <= reach)::DOUBLE, (1 - usual_rank <= reach)::DOUBLE]
                    || if(cluster_id IS NULL, [], [rank, abs(rank - 0.5)])
            END AS xs
            FROM __eval_ranked
        )
    )
    WHERE x IS NOT NULL
)
SELECT * REPLACE (slice_id // 5 AS slice_id), __eval_drift_values()[s.slice_id % 5 + 1] AS test
FROM __eval_two_sides('__eval_valued', reference) s;

-- Each slice's `p_value`: the least of its tests' times their number. `p_large` is like it, but takes the least only
-- of the tests whose change is large. A tail that has neither doubled nor halved is no evidence, and one of fewer than
-- five effective rows is not tested.
CREATE OR REPLACE MACRO __eval_drift_p_values(sides, distances, tolerance) AS TABLE
WITH __eval_statistics AS MATERIALIZED (
    SELECT *, ks > tolerance + 1e-12 AS is_far, CASE
        WHEN test = 'missing' THEN abs(own_mean - rest_mean) > tolerance + 1e-12
        WHEN test IN ('low', 'high') THEN greatest(own_mean, rest_mean) >= 2 * least(own_mean, rest_mean) * (1 - 1e-12)
        ELSE is_far
    END AS is_large, CASE
        WHEN test = 'missing' THEN of_shares
        WHEN test IN ('low', 'high') THEN CASE WHEN events > 4.5 THEN of_shares * is_large::INTEGER END
        ELSE of_means
    END AS square
    FROM __eval_side_statistics(sides) JOIN query_table(distances) USING (slice_id)
),
__eval_points AS (
    SELECT
        slice_id, is_large, if(is_clustered, degrees, __eval_normal_degrees()) / 2 AS alpha, 0.5::DOUBLE AS beta,
        __eval_log_odds(2 * alpha, square) AS u
    FROM __eval_statistics WHERE square IS NOT NULL AND (NOT is_clustered OR least(own_units, rest_units) >= 2)
)
SELECT slice_id, least(count(*) * min(p), 1) AS p_value, count(*) * min(if(is_large, p, 1)) AS p_large
FROM (
    SELECT slice_id, is_large, tail AS p FROM __eval_beta_tail('__eval_points')
    UNION ALL
    SELECT slice_id, is_far, __eval_kolmogorov_tail(ks / sqrt(1 / own_size + 1 / rest_size))
    FROM __eval_statistics WHERE test = 'low' AND NOT is_clustered
)
GROUP BY slice_id;

CREATE OR REPLACE MACRO eval_drift(
    source, y_score, slice := NULL, reference := NULL, bins := 10, adjust := 'holm', level := 0.95, "by" := NULL,
    weight := NULL, weight_kind := NULL, cluster := NULL, count := NULL, tolerance := 0.02
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_unlabelled AS MATERIALIZED (
    FROM __eval_unlabelled_rows(
        '__eval_from', y_score, __eval_sliced("by", slice), weight := weight, count := count,
        weight_kind := weight_kind, cluster := cluster, fault := coalesce(
            __eval_slice_fault("by", slice, reference), __eval_whole_fault('bins', bins, 2, high := 1000),
            __eval_adjust_fault(adjust), __eval_level_fault(level), __eval_weight_kind_fault(weight_kind),
            __eval_range_fault('tolerance', tolerance, 0, 1, '[]')
        )
    )
),
__eval_slice_rows AS MATERIALIZED (
    SELECT
        __eval_key, __eval_rows(size, score IS NOT NULL) AS n, __eval_rows(size, score IS NULL) AS n_dropped,
        sum(if(score IS NULL, 0, own_weight * size)) AS total, sum(own_weight * size) AS scale
    FROM __eval_digits_check('__eval_unlabelled'), __eval_unlabelled GROUP BY __eval_key
),
__eval_listed AS MATERIALIZED (
    SELECT s.*, total, scale FROM __eval_slices('__eval_slice_rows', "by", slice, reference) s
    JOIN __eval_slice_rows r ON s.__eval_key IS NOT DISTINCT FROM r.__eval_key
    QUALIFY __eval_ok(__eval_overflow_fault(sum(scale) OVER ()))
),
__eval_weighty AS (FROM __eval_listed WHERE scale > 0),
__eval_counted AS NOT MATERIALIZED (
    SELECT
        slice_id, group_id, is_reference, scale, score, cluster_id, own_weight * size AS amount,
        if(weight_kind = 'counts', 1, own_weight) AS row_weight
    FROM __eval_unlabelled r JOIN __eval_weighty s ON r.__eval_key IS NOT DISTINCT FROM s.__eval_key
    WHERE own_weight > 0
),
__eval_scored AS NOT MATERIALIZED (FROM __eval_counted WHERE score IS NOT NULL),
__eval_clusters AS MATERIALIZED (
    SELECT slice_id, count(DISTINCT cluster_id) AS units, any_value(cluster_id) AS cluster_id
    FROM __eval_scored GROUP BY slice_id
),
__eval_both_sides AS MATERIALIZED (
    SELECT s.*, __eval_is_clustered(cluster_id) AS is_clustered
    FROM __eval_drift_sides('__eval_counted', reference) s LEFT JOIN __eval_clusters USING (slice_id)
),
__eval_missing AS (FROM __eval_both_sides WHERE test = 'missing'),
__eval_moves AS MATERIALIZED (
    FROM __eval_distances('__eval_scored', '__eval_weighty', '__eval_missing', reference, bins)
),
__eval_tests AS (
    SELECT
        __eval_key, n, n_dropped, n_reference, psi, ks, p_value, p_large, coalesce(units, 0) AS n_clusters, cluster_id
    FROM __eval_listed
    LEFT JOIN __eval_clusters USING (slice_id)
    LEFT JOIN __eval_moves USING (slice_id)
    LEFT JOIN __eval_drift_p_values('__eval_both_sides', '__eval_moves', __eval_double(tolerance)) USING (slice_id)
    WHERE NOT is_reference
),
-- Holm's method rejects just the p-values below 1 - level over the number that it retains.
__eval_judged AS (
    SELECT
        *, count(*) FILTER (adjust IS NOT NULL AND p_adjusted >= 1 - __eval_double(level)) OVER () AS retained,
        p_large * greatest(retained, 1) < 1 - __eval_double(level) AS shown
    FROM __eval_holm('__eval_tests', adjust)
),
__eval_result AS (
    SELECT
        __eval_key, 0 AS __eval_order, n, n_dropped, n_reference, psi, ks, p_value, p_adjusted,
        unnest(struct_extract(
            {plain: {drifted: shown}, clustered: {drifted: shown, n_clusters: n_clusters}},
            if(__eval_is_clustered(cluster_id), 'clustered', 'plain')
        ))
    FROM __eval_judged
)
FROM __eval_finish('__eval_result', __eval_sliced("by", slice));
COMMENT ON MACRO TABLE eval_drift IS
    'Whether the scores of each slice have moved from a reference: as a whole, in a tail, or by going missing.';
