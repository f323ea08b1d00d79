-- Metrics that divide a count of rows by a count that includes them.

-- How far Wilson's lower limit lies below the rate; 1 - rate gives the upper's rise.
CREATE OR REPLACE MACRO __eval_wilson_drop(rate, total, z) AS
    (z * z * (rate - 0.5) + z * sqrt(total * rate * (1 - rate) + z * z / 4)) / (total + z * z);

-- How far Newcombe's lower limit lies below a - b; swapping them gives the rise.
CREATE OR REPLACE MACRO __eval_newcombe_drop(rate_a, n_a, rate_b, n_b, z) AS
    sqrt(__eval_wilson_drop(rate_a, n_a, z) ** 2 + __eval_wilson_drop(1 - rate_b, n_b, z) ** 2);

-- From the named observations, each group's `estimate, std_error`, and its `count` out of a `total`.
-- That is also the `size` of Wilson's limits, unless they are not the `method`.
CREATE OR REPLACE MACRO __eval_one_rate(observations, metric, method) AS TABLE
SELECT
    __eval_key, sum(copies * part) AS count, nullif(sum(copies * whole), 0) AS total, count / total AS estimate,
    sqrt(estimate * (1 - estimate) / total) AS std_error, if(method = 'normal', NULL, total) AS size,
    false AS is_short
FROM __eval_with_fraction(observations, metric, 1) GROUP BY __eval_key;

-- The named table of `count` and `total` with Clopper and Pearson's limits.
-- The upper is 1 less the lower limit of the rows not counted.
CREATE OR REPLACE MACRO __eval_with_exact_limits(rates, level) AS TABLE
WITH __eval_sides AS (
    SELECT unnest([count, total - count]) AS alpha, total - alpha + 1 AS beta FROM query_table(rates)
),
__eval_quantiles AS MATERIALIZED (FROM __eval_beta_quantiles('__eval_sides', (1 - __eval_double(level)) / 2))
SELECT
    r.*, CASE WHEN total > 0 THEN coalesce(1 / (1 + exp(-low.u)), 0) END AS ci_low,
    CASE WHEN total > 0 THEN coalesce(1 / (1 + exp(high.u)), 1) END AS ci_high
FROM query_table(rates) r
LEFT JOIN __eval_quantiles low ON low.alpha = count AND low.beta = total - count + 1
LEFT JOIN __eval_quantiles high ON high.alpha = total - count AND high.beta = count + 1;

-- McNemar's test of the prediction against its `rival`, with Bonett and Price's interval, as __eval_comparison takes
-- them. The `discordant` rows are in one model's numerator only.
CREATE OR REPLACE MACRO __eval_mcnemar(observations, metric) AS TABLE
SELECT
    __eval_key, a / total AS estimate_a, b / total AS estimate_b, lead / total AS estimate,
    sqrt(greatest(discordant - lead ** 2 / total, 0)) / total AS std_error,
    if(total > 0, coalesce(__eval_ratio(lead, sqrt(discordant)), 0), NULL) AS statistic,
    if(total > 0, (discordant + abs(lead)) / 2, NULL) AS larger, discordant - larger AS smaller,
    lead / (total + 2) AS centre, sqrt(discordant + 2 - lead ** 2 / (total + 2)) / (total + 2) AS rise, rise AS "drop",
    __eval_normal_degrees() AS degrees, false AS is_short
FROM (
    SELECT
        __eval_key, sum(copies * part) AS a, sum(copies * rival_part) AS b, a - b AS lead,
        nullif(sum(copies * whole), 0) AS total, sum(copies * abs(part - rival_part)) AS discordant
    FROM __eval_with_fraction(observations, metric, 1) GROUP BY __eval_key
);
