-- Whether the scores of each slice are distributed as those of its reference. A slice is set against a "pool" of
-- slices, which is sorted once for all that share it. Where the pool holds the slice itself, the reference's sums
-- are the pool's less the slice's own.

-- The checked rows of scores that have no labels.
CREATE OR REPLACE MACRO __eval_unlabelled_rows(
    source, y_score, "by", weight, weight_kind, cluster, count, fault
) AS TABLE
SELECT
    __eval_key, __eval_a AS score, __eval_size AS size, __eval_weight(__eval_w) AS own_weight,
    __eval_cluster(__eval_c) AS cluster_id
FROM __eval_evaluated(
    source, true, y_score, 'y_score', "by", weight := weight, count := count, cluster := cluster, fault := fault
)
WHERE __eval_row_ok(coalesce(
    __eval_call_fault, __eval_number_fault('y_score', __eval_a),
    __eval_sampling_fault(__eval_w, weight_kind, __eval_c, __eval_a IS NOT NULL)
), __eval_as_written);

-- From the named slices with their `total` weight: for each slice and pool, whether the slice is `in_pool`, and is
-- `tested` against it. A group has a pool of the rest for the slices that stand apart, and one of everything.
CREATE OR REPLACE MACRO __eval_pool_roles(totals, reference) AS TABLE
SELECT *, sum(if(in_pool, total, 0)) OVER (PARTITION BY pool) AS pool_total
FROM (
    SELECT
        slice_id, total, 2 * group_id + everything::INTEGER AS pool,
        everything OR NOT apart AS in_pool, everything <> apart AS tested
    FROM (
        -- Taking a dominant slice away from its pool would leave mostly rounding.
        SELECT *, if(reference IS NULL, total > 0.9 * sum(total) OVER (PARTITION BY group_id), NOT is_reference)
            AS apart
        FROM query_table(totals)
    ), (VALUES (false), (true)) kinds(everything)
    WHERE reference IS NULL OR NOT everything
)
QUALIFY bool_or(in_pool) OVER (PARTITION BY pool) AND bool_or(tested) OVER (PARTITION BY pool);

-- Kish's `own_size` and `rest_size`, and the number of `rest_units`. The named `units` hold each slice's `amount` in
-- each `unit`, whose squared weights add up to `spread` times its squared amount.
CREATE OR REPLACE MACRO __eval_effective_sizes(units, roles) AS TABLE
WITH __eval_shares AS (
    SELECT *, if(in_pool, amount / pool_total, 0) AS share
    FROM query_table(units) JOIN query_table(roles) USING (slice_id)
),
__eval_held AS MATERIALIZED (
    SELECT *, sum(share) OVER alike AS held, count(*) FILTER (in_pool) OVER alike AS sharers
    FROM __eval_shares WINDOW alike AS (PARTITION BY pool, unit)
),
__eval_whole_pools AS (
    SELECT pool, sum(spread * share * held) AS pool_squares, count(DISTINCT unit) AS pool_units
    FROM __eval_held WHERE in_pool GROUP BY pool
)
SELECT
    slice_id, 1 / sum(spread * (amount / total) ** 2) AS own_size,
    -- A unit's square falls from held ** 2 to (held - share) ** 2 when the slice leaves the pool.
    (1 - sum(share)) ** 2 / (pool_squares - sum(spread * share * (2 * held - share))) AS rest_size,
    pool_units - count(*) FILTER (in_pool AND sharers = 1) AS rest_units
FROM __eval_held JOIN __eval_whole_pools USING (pool) WHERE tested GROUP BY slice_id, pool_squares, pool_units;

-- An amount in whole numbers, whose sums and differences leave no dust in an empty bin.
CREATE OR REPLACE MACRO __eval_ticks(amount, total) AS ceil(amount / __eval_unit(total) * 2 ** 61)::BIGINT;

-- Each slice's distinct scores. `own` and `pooled` are what the step adds to its slice, and to the pool, each on its
-- own scale. `below` and `up_to` are the whole pool's weight under the score, and with it.
CREATE OR REPLACE MACRO __eval_pool_steps(counted, roles) AS TABLE
SELECT
    *, sum(pooled) OVER (rising RANGE UNBOUNDED PRECEDING)::BIGINT AS up_to,
    up_to - sum(pooled) OVER (rising RANGE CURRENT ROW)::BIGINT AS below
FROM (
    SELECT
        slice_id, pool, tested, score,
        __eval_ticks(amount, total) AS own, __eval_ticks(if(in_pool, amount, 0), pool_total) AS pooled
    FROM (SELECT slice_id, score, sum(amount) AS amount FROM query_table(counted) GROUP BY slice_id, score)
    JOIN query_table(roles) USING (slice_id)
)
WINDOW rising AS (PARTITION BY pool ORDER BY score ASC);

-- The tested steps with their slice's running sums: of its `own` weight, and of what is `taken` from the pool.
CREATE OR REPLACE MACRO __eval_slice_steps(steps) AS TABLE
SELECT
    *, sum(own) OVER so_far::BIGINT AS own_up_to, own_up_to - own AS own_below,
    sum(pooled) OVER so_far::BIGINT AS taken_up_to, taken_up_to - pooled AS taken_below
FROM query_table(steps) WHERE tested
WINDOW so_far AS (PARTITION BY slice_id ORDER BY score ASC ROWS UNBOUNDED PRECEDING);

-- The slice's `own` weight and the `rest` up to the end of each bin. The nudge keeps a share that is exactly a
-- quantile's from rounding to either side of it. Sums only rise, so the first step to reach a `target` has the least
-- of each among those that do. DuckDB may plan an ASOF JOIN for this as a nested loop.
CREATE OR REPLACE MACRO __eval_drift_cuts(slice_steps, steps, totals, bins) AS TABLE
WITH __eval_quantiles AS (
    SELECT *, ceil((k::DOUBLE / bins - 1e-12) * rest_total)::BIGINT AS target
    FROM query_table(totals), range(1, TRY_CAST(bins AS BIGINT)) quantiles(k)
),
-- Of the slice's own steps, only those before the first to reach a quantile lie under it.
__eval_next_steps AS (
    SELECT
        slice_id, pool, rest_total, target, min(below) OVER reaching AS next_below,
        coalesce(min(own_below) OVER reaching, own_total) AS own_before, min(own_up_to) OVER reaching AS own_after,
        coalesce(min(taken_below) OVER reaching, taken_total) AS taken, min(taken_up_to) OVER reaching AS taken_after
    FROM (
        FROM __eval_quantiles UNION ALL BY NAME
        SELECT slice_id, up_to - taken_up_to AS target, below, own_below, own_up_to, taken_below, taken_up_to
        FROM query_table(slice_steps)
    )
    WINDOW reaching AS (PARTITION BY slice_id ORDER BY target DESC, pool ASC NULLS FIRST ROWS UNBOUNDED PRECEDING)
    QUALIFY pool IS NOT NULL
),
__eval_edge_steps AS (
    SELECT * REPLACE (min(below) OVER pooling AS below, min(up_to) OVER pooling AS up_to)
    FROM (
        SELECT * REPLACE (target + taken AS target) FROM __eval_next_steps UNION ALL BY NAME
        SELECT pool, up_to AS target, below, up_to FROM query_table(steps) WHERE pooled > 0
    )
    WINDOW pooling AS (PARTITION BY pool ORDER BY target DESC, slice_id ASC NULLS FIRST ROWS UNBOUNDED PRECEDING)
    QUALIFY slice_id IS NOT NULL
),
__eval_edges AS MATERIALIZED (
    SELECT
        slice_id, rest_total, own_before AS own_below, if(next_below = below, own_after, own_before) AS own_up_to,
        below - taken AS rest_below, up_to - if(next_below = below, taken_after, taken) AS rest_up_to
    FROM __eval_edge_steps
)
SELECT slice_id, own_below AS own, rest_below AS rest FROM __eval_edges
WHERE (rest_up_to - rest_below)::DOUBLE / rest_total > 1::DOUBLE / bins + 1e-12
UNION ALL SELECT slice_id, own_up_to, rest_up_to FROM __eval_edges
UNION ALL SELECT slice_id, own_total, rest_total FROM query_table(totals);

-- A bin that one side leaves empty gets half an effective row of that side.
CREATE OR REPLACE MACRO __eval_psi(cuts, sizes) AS TABLE
SELECT slice_id, sum((p - q) * ln(p / q)) AS psi
FROM (
    SELECT slice_id, if(own > 0, own, 0.5 / own_size) AS p, if(rest > 0, rest, 0.5 / rest_size) AS q
    FROM (
        SELECT
            slice_id, (c.own - lag(c.own, 1, 0) OVER in_turn)::DOUBLE / max(c.own) OVER whole AS own,
            (c.rest - lag(c.rest, 1, 0) OVER in_turn)::DOUBLE / max(c.rest) OVER whole AS rest
        FROM query_table(cuts) c
        WINDOW whole AS (PARTITION BY slice_id), in_turn AS (whole ORDER BY c.rest ASC, c.own ASC)
    ) JOIN query_table(sizes) USING (slice_id)
    WHERE own + rest > 0
)
GROUP BY slice_id;

-- `psi` and `ks` of the tested slices, from the named steps of their pools and their effective sizes.
CREATE OR REPLACE MACRO __eval_distances(steps, sizes, bins) AS TABLE
WITH __eval_own_steps AS MATERIALIZED (FROM __eval_slice_steps(steps)),
__eval_side_totals AS MATERIALIZED (
    SELECT
        slice_id, pool, max(own_up_to) AS own_total, max(taken_up_to) AS taken_total,
        whole - taken_total AS rest_total
    FROM __eval_own_steps JOIN (SELECT pool, max(up_to) AS whole FROM query_table(steps) GROUP BY pool) USING (pool)
    GROUP BY slice_id, pool, whole
),
__eval_bin_ends AS (FROM __eval_drift_cuts('__eval_own_steps', steps, '__eval_side_totals', bins))
FROM __eval_psi('__eval_bin_ends', sizes) JOIN (
    -- The two distribution functions are furthest apart just before or at a slice's own score.
    SELECT slice_id, max(greatest(
        abs(own_below::DOUBLE / own_total - (below - taken_below)::DOUBLE / rest_total),
        abs(own_up_to::DOUBLE / own_total - (up_to - taken_up_to)::DOUBLE / rest_total)
    )) AS ks
    FROM __eval_own_steps JOIN __eval_side_totals USING (slice_id) GROUP BY slice_id
) USING (slice_id);

-- The tail of Kolmogorov's distribution, by whichever of its two series is exact after four terms.
CREATE OR REPLACE MACRO __eval_kolmogorov_tail(x) AS CASE
    WHEN x < 0.1 THEN 1
    WHEN x < 1 THEN 1 - sqrt(2 * pi()) / x
        * list_sum(list_transform([1, 3, 5, 7], lambda __eval_k: exp(-((__eval_k * pi() / x) ** 2) / 8)))
    ELSE 2 * list_sum(list_transform([1, -2, 3, -4], lambda __eval_k: sign(__eval_k) * exp(-2 * (__eval_k * x) ** 2)))
END;

CREATE OR REPLACE MACRO eval_drift(
    source, y_score, slice := NULL, reference := NULL, bins := 10, adjust := 'holm', level := 0.95, "by" := NULL,
    weight := NULL, weight_kind := NULL, cluster := NULL, count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_scored AS MATERIALIZED (
    FROM __eval_unlabelled_rows(
        '__eval_from', y_score, __eval_sliced("by", slice), weight := weight, count := count,
        weight_kind := weight_kind,
        cluster := cluster, fault := coalesce(
            __eval_slice_fault("by", slice, reference), __eval_whole_fault('bins', bins, 2, high := 1000),
            __eval_adjust_fault(adjust), __eval_level_fault(level), __eval_weight_kind_fault(weight_kind)
        )
    )
),
__eval_slice_rows AS MATERIALIZED (
    SELECT
        __eval_key, __eval_rows(size, score IS NOT NULL) AS n, __eval_rows(size, score IS NULL) AS n_dropped,
        sum(own_weight * size) FILTER (score IS NOT NULL) AS total
    FROM __eval_scored GROUP BY __eval_key
),
__eval_listed AS MATERIALIZED (
    SELECT s.*, total FROM __eval_slices('__eval_slice_rows', "by", slice, reference) s
    JOIN __eval_slice_rows r ON s.__eval_key IS NOT DISTINCT FROM r.__eval_key
    QUALIFY __eval_ok(__eval_overflow_fault(sum(total) OVER ()))
),
__eval_weighty AS (FROM __eval_listed WHERE total > 0),
__eval_roles AS MATERIALIZED (FROM __eval_pool_roles('__eval_weighty', reference)),
__eval_counted AS NOT MATERIALIZED (
    SELECT slice_id, total, score, own_weight, own_weight * size AS amount, cluster_id
    FROM __eval_scored r JOIN __eval_weighty s ON r.__eval_key IS NOT DISTINCT FROM s.__eval_key
    WHERE score IS NOT NULL AND own_weight > 0
),
-- Without clusters, one unit stands for all the rows of a slice.
__eval_units AS MATERIALIZED (
    SELECT
        slice_id, {id: cluster_id, alone: if(cluster_id IS NULL, slice_id, 0)} AS unit, sum(c.amount) AS amount, CASE
            WHEN cluster_id IS NOT NULL THEN 1
            ELSE sum(c.amount / total * (if(weight_kind = 'counts', 1, own_weight) / total))
        END AS spread
    FROM __eval_counted c GROUP BY slice_id, cluster_id
),
__eval_kish AS MATERIALIZED (FROM __eval_effective_sizes('__eval_units', '__eval_roles')),
__eval_rising AS MATERIALIZED (FROM __eval_pool_steps('__eval_counted', '__eval_roles')),
__eval_tests AS (
    SELECT
        __eval_key, n, n_dropped, n_reference, psi, ks, coalesce(units, 0) AS n_clusters, typed.cluster_id,
        CASE WHEN NOT __eval_is_clustered(typed.cluster_id) OR least(units, rest_units) >= 2
            THEN __eval_kolmogorov_tail(ks / sqrt(1 / own_size + 1 / rest_size))
        END AS p_value
    FROM __eval_listed
    LEFT JOIN (
        SELECT slice_id, count(*) AS units, any_value(unit.id) AS cluster_id FROM __eval_units GROUP BY slice_id
    ) typed USING (slice_id)
    LEFT JOIN __eval_kish USING (slice_id)
    LEFT JOIN __eval_distances('__eval_rising', '__eval_kish', bins) USING (slice_id)
    WHERE NOT is_reference
),
__eval_result AS (
    SELECT
        __eval_key, 0 AS __eval_order, n, n_dropped, n_reference, psi, ks, p_value, p_adjusted,
        unnest(struct_extract(
            {plain: {drifted: shown}, clustered: {drifted: shown, n_clusters: n_clusters}},
            if(__eval_is_clustered(cluster_id), 'clustered', 'plain')
        ))
    FROM (SELECT *, p_adjusted < 1 - __eval_double(level) AS shown FROM __eval_holm('__eval_tests', adjust))
)
FROM __eval_finish('__eval_result', __eval_sliced("by", slice));
COMMENT ON MACRO TABLE eval_drift IS
    'Whether the scores of each slice have moved from a reference: the PSI and the Kolmogorov-Smirnov test.';
