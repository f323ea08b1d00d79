-- How far the scores of each slice lie from those of its reference: `psi` and `ks`.

-- An amount in whole numbers, whose sums and differences leave no dust in an empty bin.
CREATE OR REPLACE MACRO __eval_ticks(amount, total) AS ceil(amount / __eval_unit(total) * 2 ** 61)::BIGINT;

-- Each slice's distinct scores. `own` and `pooled` are what the step adds to its slice, and to the pool, each on its
-- own scale. `below` and `up_to` are the whole pool's weight under the score, and with it.
CREATE OR REPLACE MACRO __eval_pool_steps(scored, roles) AS TABLE
SELECT
    *, sum(pooled) OVER (rising RANGE UNBOUNDED PRECEDING)::BIGINT AS up_to,
    up_to - sum(pooled) OVER (rising RANGE CURRENT ROW)::BIGINT AS below
FROM (
    SELECT
        slice_id, pool, tested, score,
        __eval_ticks(amount, total) AS own, __eval_ticks(if(in_pool, amount, 0), pool_total) AS pooled
    FROM (SELECT slice_id, score, sum(amount) AS amount FROM query_table(scored) GROUP BY slice_id, score)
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
    FROM query_table(totals), range(1, TRY_CAST(bins AS BIGINT)) quantiles(k) WHERE rest_total > 0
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

-- A bin that one side leaves empty gets half an effective row of that side. The named table `missing` has each side's
-- share of missing scores, `own_mean` and `rest_mean`, and its size.
CREATE OR REPLACE MACRO __eval_psi(cuts, missing) AS TABLE
SELECT slice_id, sum((p - q) * ln(p / q)) AS psi
FROM (
    SELECT slice_id, if(own > 0, own, 0.5 / own_size) AS p, if(rest > 0, rest, 0.5 / rest_size) AS q
    FROM (
        SELECT
            slice_id, own_size, rest_size,
            (1 - own_mean) * (c.own - lag(c.own, 1, 0) OVER in_turn) / greatest(max(c.own) OVER whole, 1) AS own,
            (1 - rest_mean) * (c.rest - lag(c.rest, 1, 0) OVER in_turn) / greatest(max(c.rest) OVER whole, 1) AS rest
        FROM query_table(cuts) c JOIN query_table(missing) USING (slice_id)
        WINDOW whole AS (PARTITION BY slice_id), in_turn AS (whole ORDER BY c.rest ASC, c.own ASC)
        UNION ALL SELECT slice_id, own_size, rest_size, own_mean, rest_mean FROM query_table(missing)
    )
    WHERE own + rest > 0
)
GROUP BY slice_id;

-- Each tested slice's `psi`, and its `ks` if both sides have scores. The named `slices` have their scores' `total`.
CREATE OR REPLACE MACRO __eval_distances(scored, slices, missing, reference, bins) AS TABLE
WITH __eval_roles AS MATERIALIZED (FROM __eval_pool_roles(slices, reference)),
__eval_rising AS MATERIALIZED (FROM __eval_pool_steps(scored, '__eval_roles')),
__eval_own_steps AS MATERIALIZED (FROM __eval_slice_steps('__eval_rising')),
__eval_side_totals AS MATERIALIZED (
    SELECT
        slice_id, pool, coalesce(own_sum, 0) AS own_total, coalesce(taken_sum, 0) AS taken_total,
        coalesce(whole, 0) - taken_total AS rest_total
    FROM __eval_roles
    LEFT JOIN (
        SELECT slice_id, max(own_up_to) AS own_sum, max(taken_up_to) AS taken_sum
        FROM __eval_own_steps GROUP BY slice_id
    ) USING (slice_id)
    LEFT JOIN (SELECT pool, max(up_to) AS whole FROM __eval_rising GROUP BY pool) USING (pool)
    WHERE tested
),
__eval_bin_ends AS (FROM __eval_drift_cuts('__eval_own_steps', '__eval_rising', '__eval_side_totals', bins))
FROM __eval_psi('__eval_bin_ends', missing) LEFT JOIN (
    -- The two distribution functions are furthest apart just before or at a slice's own score.
    SELECT slice_id, max(greatest(
        abs(own_below::DOUBLE / own_total - (below - taken_below)::DOUBLE / rest_total),
        abs(own_up_to::DOUBLE / own_total - (up_to - taken_up_to)::DOUBLE / rest_total)
    )) AS ks
    FROM __eval_own_steps JOIN __eval_side_totals USING (slice_id) WHERE rest_total > 0 GROUP BY slice_id
) USING (slice_id);
