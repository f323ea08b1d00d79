-- The normal, t and binomial distributions, all as cases of the beta. Every argument is a DOUBLE.
-- They work on u, the log-odds of a beta variable, whose density is smooth with a concave log.

-- The log of that density, less a constant. 2 atanh(x / (2 + x)) is ln(1 + x), exact for small x.
CREATE OR REPLACE MACRO __eval_beta_kernel(u, a, b) AS
    a * least(u, 0) - b * greatest(u, 0) - (a + b) * 2 * atanh(1 / (1 + 2 * exp(abs(u))));

-- What Stirling's formula leaves out of lgamma(), whose own differences lose digits at large counts.
CREATE OR REPLACE MACRO __eval_stirling(x) AS
    if(x < 500, lgamma(x) - (x - 0.5) * ln(x) + x - ln(2 * pi()) / 2, (1 - 1 / (30 * x * x)) / (12 * x));

CREATE OR REPLACE MACRO __eval_log_beta(a, b) AS __eval_beta_kernel(ln(a / b), a, b)
    + ln(2 * pi() * (1 / a + 1 / b)) / 2 + __eval_stirling(a) + __eval_stirling(b) - __eval_stirling(a + b);

-- About how far from u the density takes to fall, signed away from the mode.
CREATE OR REPLACE MACRO __eval_beta_width(u, a, b) AS
    sign(u - ln(a / b) + 1e-300)
    / (abs(a / (1 + exp(u)) - b / (1 + exp(-u))) + 3 * sqrt((a + b) / (2 + 2 * cosh(u))));

-- The tail on that side as a multiple of the density, whose kernel at u is `top`.
-- The double-exponential rule integrates it with the same points for counts of any size.
CREATE OR REPLACE MACRO __eval_beta_ratio(u, a, b, width, top) AS abs(width) / 9 * list_sum(list_transform(
    list_transform(
        range(-31, 49)::DOUBLE[], lambda __eval_i: [exp(__eval_i / 9 - exp(-__eval_i / 9)), 1 + exp(-__eval_i / 9)]
    ),
    lambda __eval_x: __eval_x[1] * __eval_x[2] * exp(__eval_beta_kernel(u + width * __eval_x[1], a, b) - top)
));

-- The named table with `tail`: the beta distribution function at its columns `u`, `alpha` and `beta`.
CREATE OR REPLACE MACRO __eval_beta_tail(points) AS TABLE
SELECT * EXCLUDE (width, top), CASE
    WHEN isinf(u) THEN (u > 0)::DOUBLE
    -- Rounding off the last digits makes a tail such as 1 / 4 exact, for a test at just that level.
    WHEN u IS NOT NULL THEN printf('%.12e', (width > 0)::INTEGER
        - sign(width) * exp(top - __eval_log_beta(alpha, beta)) * __eval_beta_ratio(u, alpha, beta, width, top))::DOUBLE
END AS tail
FROM (
    SELECT *, CASE WHEN isfinite(u) THEN __eval_beta_width(u, alpha, beta) END AS width,
        __eval_beta_kernel(u, alpha, beta) AS top
    FROM query_table(points)
);

-- The inverse: each distinct `alpha, beta` of the named table, with the `u` whose tail is p.
-- Newton's method cannot diverge on the log of the tail. Above the median it solves the mirror image.
CREATE OR REPLACE MACRO __eval_beta_quantiles(shapes, p) AS TABLE
WITH RECURSIVE __eval_newton AS (
    SELECT
        alpha, beta, if(p > 0.5, beta, alpha) AS a, if(p > 0.5, alpha, beta) AS b,
        __eval_log_beta(alpha, beta) AS log_beta, ln(least(p, 1 - p)) AS target,
        ln(a / b) - ln(1 + sqrt(-2 * target * (1 / a + 1 / b))) AS u, 1::DOUBLE AS miss, 0 AS step
    FROM (SELECT DISTINCT alpha, beta FROM query_table(shapes) WHERE alpha > 0 AND beta > 0)
    UNION ALL
    SELECT alpha, beta, a, b, log_beta, target,
        u - (ln(below) - target) * below / density, abs(ln(below) - target), step + 1
    FROM (
        SELECT *, exp(top - log_beta) AS density, (width > 0)::INTEGER - sign(width) * density * ratio AS below
        FROM (
            SELECT *, __eval_beta_ratio(u, a, b, width, top) AS ratio
            FROM (
                SELECT *, __eval_beta_width(u, a, b) AS width, __eval_beta_kernel(u, a, b) AS top
                FROM __eval_newton WHERE miss > 1e-7 AND step < 20
            )
        )
    )
)
SELECT alpha, beta, if(p > 0.5, -u, u) AS u
FROM (SELECT alpha, beta, arg_max(u, step) AS u FROM __eval_newton GROUP BY ALL);

-- A t statistic's two-sided p-value is the tail at (ln(degrees / t²), degrees / 2, 1 / 2).
-- With this many degrees of freedom it is the normal's, to the last digit.
CREATE OR REPLACE MACRO __eval_normal_degrees() AS 1e30;

CREATE OR REPLACE MACRO __eval_log_odds(yes, "no") AS
    CASE WHEN yes = 0 THEN '-inf'::DOUBLE WHEN "no" = 0 THEN 'inf'::DOUBLE ELSE ln(yes) - ln("no") END;

-- Each distinct `degrees` of the named table, with the t that has `level` between -t and t.
CREATE OR REPLACE MACRO __eval_criticals(tests, level) AS TABLE
WITH __eval_shapes AS (SELECT degrees / 2 AS alpha, 0.5::DOUBLE AS beta FROM query_table(tests))
SELECT 2 * alpha AS degrees, sqrt(2 * alpha * exp(-u)) AS critical
FROM __eval_beta_quantiles('__eval_shapes', 1 - __eval_double(level));

-- One row: the normal's critical value, `z`.
CREATE OR REPLACE MACRO __eval_z(level) AS TABLE
WITH __eval_normal AS (SELECT __eval_normal_degrees() AS degrees)
SELECT critical AS z FROM __eval_criticals('__eval_normal', level);
