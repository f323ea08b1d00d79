-- What __eval_of_difference and __eval_of_one_model would give for the means in eval_baseline and eval_fit_check.
-- These bind in a fraction of the time, as they leave out every other metric.

-- The mean of `predicted` less that of `rival`. A row could part them by its `span`.
CREATE OR REPLACE MACRO __eval_of_paired_means(observations) AS TABLE
SELECT
    o.__eval_key, cluster, copies, weight, estimate_a, estimate_b, estimate_a - estimate_b AS estimate,
    weight / total AS share_1, share_1 AS share_2, share_1 * (predicted - rival - estimate) AS z,
    largest AS rise, rise AS fall, NULL::DOUBLE AS best
FROM query_table(observations) o
JOIN (
    SELECT
        __eval_key, sum(copies * weight) AS total, sum(copies * weight * predicted) / total AS estimate_a,
        sum(copies * weight * rival) / total AS estimate_b, max(weight * span) / total AS largest
    FROM query_table(observations) GROUP BY __eval_key
) g ON o.__eval_key IS NOT DISTINCT FROM g.__eval_key;

-- The mean over the strata of each `stratum`'s rate of `miss`.
CREATE OR REPLACE MACRO __eval_of_mean_rate(observations) AS TABLE
SELECT
    o.__eval_key, cluster, copies, weight, estimate, 0 AS estimate_a, 0 AS estimate_b,
    weight / total / strata AS share_1, share_1 AS share_2, share_1 * (miss - rate) AS z, 0 AS rise, 0 AS fall,
    NULL::DOUBLE AS best
FROM query_table(observations) o
JOIN (
    SELECT *, avg(rate) OVER whole AS estimate, count(*) OVER whole AS strata
    FROM (
        SELECT __eval_key, stratum, sum(copies * weight) AS total, sum(copies * weight * miss) / total AS rate
        FROM query_table(observations) GROUP BY __eval_key, stratum
    )
    WINDOW whole AS (PARTITION BY __eval_key)
) g ON o.__eval_key IS NOT DISTINCT FROM g.__eval_key AND o.stratum IS NOT DISTINCT FROM g.stratum;
