-- Whether a value in [0, 1] has the same mean in each slice as in its reference. The rows fall into "units", and a
-- unit's rows in one slice are a "cell". A unit is a cluster. Without clusters the value is 0 or 1, and a unit stands
-- for a slice's rows of one value.

-- Each cell's `amount`, and the `mean` and `mean_square` of its values. The squared weights of its rows add up to
-- `row_spread` times its squared amount, and those of its independent parts to `spread` times that.
CREATE OR REPLACE MACRO __eval_unit_cells(valued) AS TABLE
SELECT
    slice_id, group_id, is_reference, {id: cluster_id, alone: alone} AS unit, sum(v.amount) AS amount,
    sum(v.amount * x) / sum(v.amount) AS mean, sum(v.amount * x * x) / sum(v.amount) AS mean_square,
    coalesce(__eval_ratio(sum(v.amount / scale * (row_weight / scale)), sum(v.amount / scale) ** 2), 1) AS row_spread,
    if(cluster_id IS NULL, row_spread, 1) AS spread
FROM (SELECT *, if(cluster_id IS NULL, 2 * slice_id + x, 0) AS alone FROM query_table(valued)) v
GROUP BY slice_id, group_id, is_reference, cluster_id, alone;

-- Each group's `variance`, and the covariance of two rows of a unit, `in_cell` or `across_cells`. Large and small
-- units count about alike.
CREATE OR REPLACE MACRO __eval_unit_covariances(cells) AS TABLE
WITH __eval_centred AS (
    SELECT
        *, sum(amount * mean) OVER whole / sum(amount) OVER whole AS centre,
        amount / sum(amount) OVER (PARTITION BY group_id, unit) AS part,
        mean - centre AS residual, mean_square - 2 * centre * mean + centre ** 2 AS square
    FROM query_table(cells) WINDOW whole AS (PARTITION BY group_id)
),
__eval_products AS (
    SELECT
        group_id, greatest(sum(amount * square) / sum(amount), 0) AS variance,
        if(sum(1 - row_spread) > 1e-6, sum(residual ** 2 - row_spread * square) / sum(1 - row_spread), 0) AS near,
        if(sum(part * (1 - part)) > 1e-6, sum(part * residual * elsewhere) / sum(part * (1 - part)), 0) AS far
    FROM (
        SELECT *, sum(part * residual) OVER (PARTITION BY group_id, unit) - part * residual AS elsewhere
        FROM __eval_centred
    )
    GROUP BY group_id
)
SELECT
    group_id, variance, __eval_clip(far, 0, variance) AS across_cells,
    __eval_clip(near, across_cells, variance) AS in_cell
FROM __eval_products;

-- Each tested slice (`own_`) and its reference (`rest_`), from the named rows of values `x`:
-- - `mean`, and its `variance` over the units; their `covariance`
-- - `size`, `rows`: Kish's effective number of independent units, and of rows
-- - `units`; `all_units`, on both sides together
-- - `modelled`: the variance of the difference, were all units of the group correlated alike
CREATE OR REPLACE MACRO __eval_two_sides(valued, reference) AS TABLE
WITH __eval_cells_of_units AS MATERIALIZED (FROM __eval_unit_cells(valued)),
__eval_cell_totals AS (
    SELECT slice_id, group_id, is_reference, sum(amount) AS total
    FROM __eval_cells_of_units GROUP BY slice_id, group_id, is_reference
),
-- A cell's `share` of its pool, and what its unit `held` and `gave` there.
__eval_held AS MATERIALIZED (
    SELECT
        *, sum(share) OVER alike AS held, sum(share * mean) OVER alike AS gave,
        count(*) FILTER (in_pool) OVER alike AS sharers
    FROM (
        SELECT *, amount / total AS own, if(in_pool, amount / pool_total, 0) AS share
        FROM __eval_cells_of_units JOIN __eval_pool_roles('__eval_cell_totals', reference) USING (slice_id)
    )
    WINDOW alike AS (PARTITION BY pool, unit)
),
__eval_whole_pools AS (
    SELECT
        pool, sum(share * mean) AS pool_mean, sum(spread * share * held) AS held_held,
        sum(spread * share * gave) AS held_gave, sum(spread * share * mean * gave) AS gave_gave,
        sum(spread * share ** 2) AS pool_cells, sum(row_spread * share ** 2) AS pool_rows,
        count(DISTINCT unit) AS pool_units
    FROM __eval_held WHERE in_pool GROUP BY pool
),
__eval_side_means AS (
    SELECT *, __eval_clip((pool_mean - taken) / remaining, 0, 1) AS rest_mean
    FROM (
        SELECT
            slice_id, pool, sum(amount * mean) / sum(amount) AS own_mean,
            1 - sum(share) AS remaining, sum(share * mean) AS taken
        FROM __eval_held WHERE tested GROUP BY slice_id, pool
    ) JOIN __eval_whole_pools USING (pool)
),
-- Take each tested slice's cells out of the sums of its pool.
__eval_side_sums AS (
    SELECT
        slice_id, group_id, own_mean, rest_mean, sum(spread * own_residual ** 2) AS own_variance,
        (
            any_value(gave_gave - 2 * rest_mean * held_gave + rest_mean ** 2 * held_held)
            - sum(spread * (pool_residual ** 2 - rest_residual ** 2))
        ) / remaining ** 2 AS rest_variance,
        sum(own_residual * rest_residual) / remaining AS covariance,
        1 / sum(spread * own ** 2) AS own_size,
        remaining ** 2 / (any_value(held_held) - sum(spread * share * (2 * held - share))) AS rest_size,
        1 / sum(row_spread * own ** 2) AS own_rows,
        remaining ** 2 / (any_value(pool_rows) - sum(row_spread * share ** 2)) AS rest_rows,
        1 / own_size + (any_value(pool_cells) - sum(spread * share ** 2)) / remaining ** 2 AS cell_squares,
        sum(own * (held - share)) / remaining AS overlap, count(*) AS own_units,
        any_value(pool_units) - count(*) FILTER (in_pool AND sharers = 1) AS rest_units,
        any_value(pool_units) + count(*) FILTER (sharers = 0) AS all_units
    FROM (
        SELECT
            *, own * (mean - own_mean) AS own_residual, gave - rest_mean * held AS pool_residual,
            pool_residual - share * (mean - rest_mean) AS rest_residual
        FROM __eval_held JOIN __eval_side_means USING (slice_id, pool)
    )
    GROUP BY slice_id, group_id, own_mean, rest_mean, remaining
)
SELECT
    *, across_cells * (1 / own_size + 1 / rest_size - 2 * overlap) + (in_cell - across_cells) * cell_squares
        + (variance - in_cell) * (1 / own_rows + 1 / rest_rows) AS modelled
FROM __eval_side_sums JOIN __eval_unit_covariances('__eval_cells_of_units') USING (group_id);

-- One cell's part in the likelihood ratio statistic. 2 atanh(x / (2 + x)) is ln(1 + x), exact for small x.
CREATE OR REPLACE MACRO __eval_deviance(expected, more) AS 4 * (expected + more) * atanh(more / (2 * expected + more));

-- The named sides with two squared statistics, and the `degrees` of their t distribution if there are clusters:
-- - `of_means`: t for the difference, on a blend of its observed variance and the modelled, which is worth 10 degrees
-- - `of_shares`: the likelihood ratio statistic of the effective rows with Yates' correction, and their `events`.
--   It is NULL where both shares are 0, or both are 1.
CREATE OR REPLACE MACRO __eval_side_statistics(sides) AS TABLE
WITH __eval_scales AS (
    SELECT
        *, greatest(least(own_size, rest_size) - 1, 1) AS observed_degrees,
        -- Residuals from a side's own mean are too small, by the share that each unit has in it.
        sqrt(own_size / greatest(own_size - 1, 1e-12)) AS own_scale,
        sqrt(rest_size / greatest(rest_size - 1, 1e-12)) AS rest_scale,
        -- How many rows count as one. A side with no events shows no variance, so take the worst.
        greatest(
            (own_variance + rest_variance - 2 * covariance) / (
                greatest(own_mean * (1 - own_mean), 1e-9) / own_rows
                + greatest(rest_mean * (1 - rest_mean), 1e-9) / rest_rows
            ),
            __eval_ratio(modelled, variance * (1 / own_rows + 1 / rest_rows)), 1
        ) AS effect
    FROM query_table(sides)
),
__eval_effective AS (
    SELECT
        *, own_rows / effect AS own, rest_rows / effect AS rest, own * own_mean + rest * rest_mean AS events,
        events / (own + rest) AS share, own * (own_mean - share) AS surplus,
        surplus - __eval_clip(surplus, -0.5, 0.5) AS excess,
        own_scale ** 2 * own_variance + rest_scale ** 2 * rest_variance - 2 * own_scale * rest_scale * covariance
            AS observed
    FROM __eval_scales
)
SELECT
    *, least(observed_degrees + 10, all_units - 1) AS degrees,
    (own_mean - rest_mean) ** 2
        / greatest((observed_degrees * observed + 10 * modelled) / (observed_degrees + 10), 1e-24) AS of_means,
    CASE WHEN share * (1 - share) > 1e-12 THEN greatest(
        __eval_deviance(own * share, excess) + __eval_deviance(own * (1 - share), -excess)
        + __eval_deviance(rest * share, -excess) + __eval_deviance(rest * (1 - share), excess), 0
    ) END AS of_shares
FROM __eval_effective;
