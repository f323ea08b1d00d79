-- Which groups get the closed form: all with method 'analytic', and those with too little information for a default.

-- The method of a call whose `usual` one takes neither a weight nor a cluster. Those two come from a tally.
CREATE OR REPLACE MACRO __eval_chosen(method, usual, cluster, weight) AS
    coalesce(method, if(__eval_is_clustered(cluster) OR typeof(weight) = 'DOUBLE', 'analytic', usual));

-- Whether a group has too little information. A count that is exactly enough stays so, however it was rounded.
CREATE OR REPLACE MACRO __eval_is_short(method, paired, events, fewest_rows) AS CASE
    WHEN paired AND method = 'delong' THEN fewest_rows < __eval_fewest_in_a_class() * __eval_just_under()
        OR events < __eval_fewest_misplaced() * __eval_just_under()
    ELSE events < __eval_fewest_events(method) * __eval_just_under()
END;

-- One row for each of the named `sizes`, with the named `estimates` of the `usual` method, and:
--     chosen      the call's method
--     degenerate  whether its limits would be missing or have no width
--     doubtful    whether the closed form is worth computing
-- Those estimates have `events` and `fewest_rows`, which are no more than the closed form's.
CREATE OR REPLACE MACRO __eval_defaults(sizes, estimates, method, usual, paired) AS TABLE
SELECT
    *, estimate IS NOT NULL AND NOT coalesce(4 * std_error > 1e-12 * abs(estimate), false) AS degenerate,
    chosen = 'analytic' OR method IS NULL AND chosen IN ('delong', 'paired')
        AND (degenerate OR __eval_is_short(chosen, paired, events, fewest_rows)) AS doubtful
FROM (
    SELECT s.*, e.* EXCLUDE (__eval_key), __eval_chosen(method, usual, cluster, weight) AS chosen
    FROM query_table(sizes) s LEFT JOIN query_table(estimates) e ON s.__eval_key IS NOT DISTINCT FROM e.__eval_key
);

CREATE OR REPLACE MACRO __eval_of_doubtful(observations, defaults) AS TABLE
FROM query_table(observations) o
SEMI JOIN (SELECT __eval_key FROM query_table(defaults) WHERE doubtful) d
    ON o.__eval_key IS NOT DISTINCT FROM d.__eval_key;

-- Each group's figures from the named `defaults`, or from the `closed_form` where that is needed. The struct `ending`
-- has the result's last columns: `method`, and `n_clusters` if there are clusters.
CREATE OR REPLACE MACRO __eval_switched(defaults, closed_form, paired) AS TABLE
WITH __eval_judged AS MATERIALIZED (
    SELECT d.*, closed, chosen = 'analytic' OR coalesce(
        (degenerate OR __eval_is_short(chosen, paired, if(chosen = 'delong', d.events, closed.events), d.fewest_rows))
        AND (closed.variance IS NOT NULL OR d.std_error IS NOT NULL) AND doubtful, false
    ) AS replaced
    FROM query_table(defaults) d
    LEFT JOIN query_table(closed_form) closed ON d.__eval_key IS NOT DISTINCT FROM closed.__eval_key
),
__eval_mixed AS (
    SELECT * EXCLUDE (closed) FROM __eval_judged WHERE NOT replaced
    UNION ALL BY NAME
    SELECT
        __eval_key, n, n_dropped, cluster, 'analytic' AS chosen, coalesce(estimate, closed.estimate) AS estimate,
        coalesce(estimate_a, closed.estimate_a) AS estimate_a, coalesce(estimate_b, closed.estimate_b) AS estimate_b,
        closed.* EXCLUDE (__eval_key, estimate, estimate_a, estimate_b)
    FROM __eval_judged WHERE replaced
),
__eval_with_method AS (SELECT *, {method: chosen} AS ending FROM __eval_mixed)
FROM __eval_with_cluster_count('__eval_with_method');
