-- Metrics that divide a count of rows by a count that includes them.

-- How far Wilson's lower limit lies below the rate; 1 - rate gives the upper's rise.
CREATE OR REPLACE MACRO __eval_wilson_drop(rate, total, z) AS
    (z * z * (rate - 0.5) + z * sqrt(total * rate * (1 - rate) + z * z / 4)) / (total + z * z);

-- How far Newcombe's lower limit lies below a - b; swapping them gives the rise.
CREATE OR REPLACE MACRO __eval_newcombe_drop(rate_a, n_a, rate_b, n_b, z) AS
    sqrt(__eval_wilson_drop(rate_a, n_a, z) ** 2 + __eval_wilson_drop(1 - rate_b, n_b, z) ** 2);

-- From the named outcomes, each group's n and n_dropped. For a proportion also each model's numerator, the `total`
-- that divides them, and the `discordant` rows, which are in one numerator only.
CREATE OR REPLACE MACRO __eval_proportion_counts(outcomes, metric) AS TABLE
SELECT
    __eval_key, name, __eval_total(size, kept) AS n, __eval_total(size, NOT kept) AS n_dropped,
    nullif(sum(size) FILTER (among), 0)::DOUBLE AS total, __eval_total(size, among AND in_a)::DOUBLE AS count_a,
    __eval_total(size, among AND in_b)::DOUBLE AS count_b,
    __eval_total(size, among AND in_a <> in_b)::DOUBLE AS discordant
FROM (
    SELECT
        *, __eval_canonical(metric) AS name, split(__eval_proportions()[name], '/') AS parts,
        kept AND contains(parts[2], cell_a) AS among,
        contains(parts[1], cell_a) AS in_a, contains(parts[1], cell_b) AS in_b
    FROM query_table(outcomes)
)
GROUP BY __eval_key, name;
