-- The difference between one model's results on two sets of rows, which may share clusters.
-- Each set is a "side" with a __eval_key of its own, so that one pass gives the influence and the limits of all.

-- The influence of each cluster on each side.
CREATE OR REPLACE MACRO __eval_of_clusters(moved) AS TABLE
SELECT __eval_key, cluster, sum(copies * z) AS z
FROM query_table(moved) WHERE __eval_is_clustered(cluster) GROUP BY __eval_key, cluster;

-- Two sides' distances to a limit, joined as Newcombe does.
CREATE OR REPLACE MACRO __eval_joined(a, b, correlation) AS
    sqrt(a * a + b * b - if(correlation <> 0, 2 * correlation * a * b, 0));

-- The named table with `correlation`, the `difference` and its limits. Its structs `own` and `other` are rows of
-- __eval_with_limits. `products` and `other_squares` are sums over the clusters' influence on the two.
CREATE OR REPLACE MACRO __eval_with_difference(paired, span) AS TABLE
SELECT
    *, own.estimate - other.estimate AS difference,
    __eval_clip(difference - "drop", -span, span) AS ci_low, __eval_clip(difference + rise, -span, span) AS ci_high
FROM (
    SELECT
        *, __eval_joined(own.estimate - own.ci_low, other.ci_high - other.estimate, correlation) AS "drop",
        __eval_joined(own.ci_high - own.estimate, other.estimate - other.ci_low, correlation) AS rise
    FROM (
        SELECT *, CASE WHEN own.variance > 0 AND other.variance > 0 AND other_squares > 0
            -- One that few clusters overstate raises a false alarm, and among many slices some will be.
            THEN __eval_clip(
                coalesce(products, 0) / sqrt(own.squares * other_squares) * own.degrees / (own.degrees + 0.5),
                -1, __eval_most_correlation()
            )
            ELSE 0
        END AS correlation
        FROM query_table(paired)
    )
);

CREATE OR REPLACE MACRO __eval_surprise(seen, expected) AS
    CASE WHEN seen > 0 AND expected > 0 THEN seen * ln(seen / expected) ELSE 0 END;

-- The named result of __eval_with_difference with its p-value, as `tail`.
-- The square of a t statistic is `above / below`, and its degrees are Welch and Satterthwaite's.
CREATE OR REPLACE MACRO __eval_with_sides_test(differences, metric) AS TABLE
-- The smaller of the score and the likelihood ratio, as each errs in one far tail.
WITH __eval_of_shares AS (
    SELECT *, __eval_clip(least(
        __eval_ratio((a - b) ** 2, pooled * (1 - pooled) * (1 / m + 1 / k)),
        2 * m * (__eval_surprise(a, pooled) + __eval_surprise(1 - a, 1 - pooled))
            + 2 * k * (__eval_surprise(b, pooled) + __eval_surprise(1 - b, 1 - pooled))
    ), 0, 'inf'::DOUBLE) AS above, 1 - 2 * correlation * sqrt(m * k) / (m + k) AS below,
    1 / m AS part, 1 / k AS other_part
    FROM (
        SELECT *, own.share AS a, own.size AS m, other.share AS b, other.size AS k, (a * m + b * k) / (m + k) AS pooled
        FROM query_table(differences)
    )
),
-- To meet, the side with fewer rows moves the further, and its variance grows as it does. A side that has missed a long
-- tail looks both low and certain, so the variance is no less than the two sides' pooled one.
__eval_of_amounts AS (
    SELECT
        *, own.unit_spread AS part, other.unit_spread AS other_part, difference ** 2 AS above,
        greatest(
            own.variance + other.variance + abs(difference) * (
                part * if(difference < 0, own.slope_up, own.slope_down)
                + other_part * if(difference < 0, other.slope_down, other.slope_up)
            ) / (part + other_part),
            own.variance * other_part / part + other.variance * part / other_part
        ) - 2 * correlation * sqrt(own.variance * other.variance) AS below
    FROM query_table(differences)
),
__eval_points AS (
    SELECT
        *, (part + other_part) ** 2 / (part ** 2 / own.degrees + other_part ** 2 / other.degrees) / 2 AS alpha,
        0.5::DOUBLE AS beta, CASE
            WHEN difference + above + below IS NULL THEN NULL WHEN above = 0 THEN 'inf'::DOUBLE
            ELSE __eval_log_odds(2 * alpha * below, above)
        END AS u
    FROM query_table(if(__eval_is_amount(metric), '__eval_of_amounts', '__eval_of_shares'))
)
FROM __eval_beta_tail('__eval_points');
