-- The result that every comparison gives.

-- The named table of `estimate_a, estimate_b, difference, std_error` with `statistic`: 0 for identical
-- models and NULL for x / 0. A spread within `dust` is the rounding of the subtraction.
CREATE OR REPLACE MACRO __eval_with_statistic(estimates) AS TABLE
SELECT *, CASE
    WHEN std_error > dust THEN difference / std_error WHEN std_error <= dust AND abs(difference) <= dust THEN 0
END AS statistic
FROM (SELECT *, 1e-14 * (abs(estimate_a) + abs(estimate_b)) AS dust FROM query_table(estimates));

-- Besides the result's own columns, `tests` has `degrees`, `span` and `direction`; the limits as a `centre`, the
-- deviations `drop` and `rise`, and any `slope_down` and `slope_up`; for an exact test `larger` and `smaller`, the two
-- kinds of disagreement; and the result's last columns in the struct `ending`.
CREATE OR REPLACE MACRO __eval_comparison(tests, level, adjust, "by") AS TABLE
WITH __eval_points AS (
    SELECT
        *, coalesce(larger, degrees / 2) AS alpha, coalesce(smaller + 1, 0.5) AS beta, CASE
            WHEN larger IS NOT NULL THEN if(larger = 0, 'inf'::DOUBLE, 0)
            WHEN statistic IS NOT NULL THEN __eval_log_odds(degrees, statistic ** 2)
        END AS u
    FROM query_table(tests)
),
__eval_with_p AS (
    SELECT *, __eval_clip(if(larger IS NULL, 1, 2) * tail, 0, 1) AS p_value FROM __eval_beta_tail('__eval_points')
),
__eval_result AS (
    SELECT
        __eval_key, 0 AS __eval_order, name AS metric, n, n_dropped, estimate_a, estimate_b, difference, std_error,
        __eval_clip(centre - __eval_reach(critical, "drop", slope_down), -span, span) AS ci_low,
        __eval_clip(centre + __eval_reach(critical, rise, slope_up), -span, span) AS ci_high,
        statistic, p_value, p_adjusted,
        CASE WHEN p_adjusted < 1 - __eval_double(level)
            THEN CASE sign(direction * difference) WHEN 1 THEN 'a' WHEN -1 THEN 'b' END
        END AS better, unnest(ending)
    FROM __eval_holm('__eval_with_p', adjust) LEFT JOIN __eval_criticals(tests, level) USING (degrees)
)
FROM __eval_finish('__eval_result', "by");
