-- Which groups get the closed form: all under the method 'analytic', and by default an AUC that rests on few events.

-- The method of a call whose `usual` one takes neither a weight nor a cluster. Those two come from a tally.
CREATE OR REPLACE MACRO __eval_chosen(method, usual, cluster, weight) AS
    coalesce(method, if(__eval_is_clustered(cluster) OR typeof(weight) = 'DOUBLE', 'analytic', usual));

-- The named observations of those groups. `simple` names the other methods' figures, which say whether each `is_short`.
CREATE OR REPLACE MACRO __eval_for_closed_form(observations, simple, method, usual) AS TABLE
SELECT o.* FROM query_table(observations) o
LEFT JOIN (SELECT __eval_key, is_short FROM query_table(simple) WHERE is_short) s
    ON o.__eval_key IS NOT DISTINCT FROM s.__eval_key
WHERE is_short OR __eval_chosen(method, usual, cluster, weight) = 'analytic';

-- Each group of the named tally with its sizes, and its `simple` figures or those of the `closed_form`. The struct
-- `ending` has the result's last columns: `method`, and `n_clusters` if there are clusters.
CREATE OR REPLACE MACRO __eval_by_method(tally, simple, closed_form, method, usual) AS TABLE
WITH __eval_with_method AS (
    SELECT
        s.*, f.* EXCLUDE (__eval_key),
        {method: if(is_closed, 'analytic', __eval_chosen(method, usual, s.cluster, s.weight))} AS ending
    FROM __eval_outcome_sizes(tally) s
    LEFT JOIN (
        FROM query_table(simple) WHERE NOT is_short
        UNION ALL BY NAME SELECT *, true AS is_closed FROM query_table(closed_form)
    ) f ON s.__eval_key IS NOT DISTINCT FROM f.__eval_key
)
FROM __eval_with_cluster_count('__eval_with_method');
