-- One variance for every metric: from the observations' influence to a summary of each group.
-- A "unit" is what is independent of the rest: a cluster, or else one copy of an observation.

-- How far a change in one row's cost or loss moves their mean. NULL for any other metric.
CREATE OR REPLACE MACRO __eval_effect(metric, share, change) AS
    CASE WHEN __eval_is_amount(metric) THEN share * greatest(change, 0) END;

-- The influence of each named observation. For a mean, `rise` and `fall` are how far another row like it could move
-- that up, and down, and `best` is the least that it could have cost or lost. `estimate_a` and `estimate_b` are 0.
CREATE OR REPLACE MACRO __eval_of_one_model(observations, metric, average, labels, beta) AS TABLE
SELECT
    o.* EXCLUDE (actual, predicted, rival, worst, best), 0 AS estimate_a, 0 AS estimate_b,
    CASE WHEN __eval_is_amount(metric) THEN coalesce(best, 0) END AS best,
    __eval_effect(metric, share_1, coalesce(worst, worst_loss) - mean) AS rise,
    __eval_effect(metric, share_1, mean - coalesce(o.best, 0)) AS fall
FROM __eval_influence(observations, metric, average, labels, beta) o
LEFT JOIN (
    SELECT
        __eval_key, sum(copies * weight * predicted::DOUBLE) / sum(copies * weight) AS mean,
        -- Any row might have had the worst loss seen, or a bad one.
        greatest(max(predicted::DOUBLE), __eval_loss(metric, true, __eval_bad_score())) AS worst_loss
    FROM query_table(observations) WHERE __eval_is_amount(metric) GROUP BY __eval_key
) g ON o.__eval_key IS NOT DISTINCT FROM g.__eval_key;

-- Each group's typical `loss_gap` between two models on a row. A bold model's large losses are rare, so each row also
-- counts with the label that it does not have, by the chance that the models gave that label.
CREATE OR REPLACE MACRO __eval_gaps_in_loss(observations, metric) AS TABLE
SELECT __eval_key, coalesce(__eval_ratio(
    sum(amount * (seen ** 3 + chance * unseen ** 3)), sum(amount * (seen ** 2 + chance * unseen ** 2))
), 0) AS loss_gap
FROM (
    SELECT
        __eval_key, amount, abs(a - b) AS seen, sqrt(p * q) AS chance,
        abs(__eval_loss(metric, true, p) - __eval_loss(metric, true, q)) AS unseen
    FROM (
        SELECT
            __eval_key, copies * weight AS amount, predicted::DOUBLE AS a, rival::DOUBLE AS b,
            if(metric = 'log_loss', 1 - exp(-a), sqrt(a)) AS p, if(metric = 'log_loss', 1 - exp(-b), sqrt(b)) AS q
        FROM query_table(observations) WHERE __eval_is_loss(metric)
    )
)
GROUP BY __eval_key;

-- What __eval_of_one_model gives, for the prediction minus its `rival`. A few rows show too little of a long tail of
-- amounts, so a cost takes the `largest` jump of any row.
CREATE OR REPLACE MACRO __eval_of_difference(observations, metric, average, labels, beta) AS TABLE
WITH __eval_swapped AS MATERIALIZED (
    SELECT
        __eval_key, cluster, copies, weight, actual, rival AS predicted, predicted AS rival,
        worst - best AS span, estimate AS estimate_a, z AS z_a, share_1 AS share_1_a, share_2 AS share_2_a
    FROM __eval_influence(observations, metric, average, labels, beta)
)
SELECT
    o.__eval_key, cluster, copies, weight, estimate_a - o.estimate AS estimate, estimate_a, o.estimate AS estimate_b,
    z_a - o.z AS z, (share_1_a + o.share_1) / 2 AS share_1, (share_2_a + o.share_2) / 2 AS share_2,
    coalesce(largest, __eval_effect(metric, share_1_a, loss_gap)) AS rise, rise AS fall, NULL::DOUBLE AS best
FROM __eval_influence('__eval_swapped', metric, average, labels, beta) o
LEFT JOIN __eval_gaps_in_loss(observations, metric) g ON o.__eval_key IS NOT DISTINCT FROM g.__eval_key
LEFT JOIN (
    SELECT __eval_key, max(share_1_a * span) AS largest
    FROM __eval_swapped WHERE __eval_is_cost(metric) GROUP BY __eval_key
) c ON o.__eval_key IS NOT DISTINCT FROM c.__eval_key;

-- Jumps averaged by their squares, as a variance feels them.
CREATE OR REPLACE MACRO __eval_typical(jump, copies) AS
    coalesce(__eval_ratio(sum(copies * jump * jump * jump), sum(copies * jump * jump)), 0);

-- The named influence reduced to each group's estimates, `std_error`, `units`, and what its limits need:
--     variance                 the jackknife's, which allows for uneven units; NULL with too few of them
--     third                    the third moment of the estimate
--     degrees, test_degrees    of freedom, from the mean of the shares and from the fewer
--     row_spread, unit_spread  one over the effective number of rows, and of units
--     fewest_rows              the effective rows in the smaller total
--     rise, fall               the typical jump from one more costly row, or cheap one, for a mean
--     best                     the least that any row could add to it
--     times                    what turns a total's figures from units of the total weight into its own
CREATE OR REPLACE MACRO __eval_summary(moved, metric) AS TABLE
WITH __eval_of_rows AS (
    SELECT
        __eval_key, first(estimate) AS estimate, first(estimate_a) AS estimate_a, first(estimate_b) AS estimate_b,
        sum(copies * share_1 * share_1) AS rows_1, sum(copies * share_2 * share_2) AS rows_2,
        __eval_typical(rise, copies) AS rise, __eval_typical(fall, copies) AS fall, min(best) AS best,
        if(metric = 'total_cost', sum(copies * weight), 1) AS times
    FROM query_table(moved) GROUP BY __eval_key
),
__eval_units AS (
    SELECT __eval_key, copies, z, share_1, share_2 FROM query_table(moved) WHERE NOT __eval_is_clustered(cluster)
    UNION ALL
    SELECT __eval_key, 1, sum(copies * z), sum(copies * share_1), sum(copies * share_2)
    FROM query_table(moved) WHERE __eval_is_clustered(cluster) GROUP BY __eval_key, cluster
),
__eval_of_units AS (
    SELECT
        __eval_key, sum(copies) AS units, sum(copies * u * u) AS squares, sum(copies * u * u * u) AS cubes,
        sum(copies * __eval_ratio(u * u, (1 - share) * (1 - share))) AS jackknife,
        sum(copies * share * share) AS shared,
        sum(copies * share_1 * share_1) AS units_1, sum(copies * share_2 * share_2) AS units_2,
        least(sum(if(share_1 > 0, copies, 0)), sum(if(share_2 > 0, copies, 0))) AS contributors
    FROM (
        -- Every other metric's influence adds up to 0.
        SELECT
            *, (share_1 + share_2) / 2 AS share,
            if(metric = 'total_cost', z - sum(copies * z) OVER whole / sum(copies) OVER whole, z) AS u
        FROM __eval_units WINDOW whole AS (PARTITION BY __eval_key)
    )
    GROUP BY __eval_key
)
SELECT
    __eval_key, estimate, estimate_a, estimate_b, units, rise, fall, best, times, squares, is_real * cubes AS third,
    CASE WHEN enough THEN is_real * sqrt(squares * units / (units - 1)) END AS std_error,
    CASE WHEN enough THEN is_real * jackknife * (units - 1) / units END AS variance,
    greatest(__eval_ratio(1, shared) - 1, 1) AS degrees,
    greatest(__eval_ratio(1, greatest(units_1, units_2)) - 1, 1) AS test_degrees,
    (rows_1 + rows_2) / 2 AS row_spread, (units_1 + units_2) / 2 AS unit_spread,
    __eval_ratio(1, greatest(rows_1, rows_2)) AS fewest_rows
FROM (
    SELECT r.*, u.* EXCLUDE (__eval_key), contributors >= 2 AND estimate IS NOT NULL AS enough, (
        sqrt(squares)
        > __eval_noise() * (abs(estimate) + abs(estimate_a) + abs(estimate_b) + if(__eval_is_amount(metric), 0, 1))
    )::INTEGER AS is_real
    FROM __eval_of_rows r JOIN __eval_of_units u ON r.__eval_key IS NOT DISTINCT FROM u.__eval_key
);
