-- Whether one model does differently on some rows than on others.

-- Whether Fisher's test applies, given a tally's `cluster` and `weight`.
CREATE OR REPLACE MACRO __eval_is_exact(metric, average, cluster, weight, weight_kind) AS
    __eval_is_proportion(__eval_canonical(metric)) AND NOT __eval_is_averaged(metric, average)
    AND __eval_are_plain(cluster, weight, weight_kind);

-- For each slice of the named observations, a proportion's `count` and `total`, and those of its reference.
CREATE OR REPLACE MACRO __eval_slice_counts(observations, metric, reference) AS TABLE
SELECT
    *,
    if(reference IS NULL, sum(count) OVER slices - count, sum(if(is_reference, count, 0)) OVER slices) AS other_count,
    if(reference IS NULL, sum(total) OVER slices - total, sum(if(is_reference, total, 0)) OVER slices) AS other_total
FROM (
    SELECT slice_id, group_id, is_reference, sum(copies * part) AS count, sum(copies * whole) AS total
    FROM __eval_with_fraction(observations, metric, 1) GROUP BY slice_id, group_id, is_reference
)
WINDOW slices AS (PARTITION BY group_id) QUALIFY NOT is_reference;

-- For each `slice_id` of the named observations, what __eval_with_sides_test gives. The sides are a slice's 'own' and
-- its 'rest', and a group's 'whole' or its 'reference'. `counts` names the slices that need no influence.
CREATE OR REPLACE MACRO __eval_slice_tests(
    observations, counts, reference, metric, level, average, labels, beta
) AS TABLE
WITH __eval_as_whole AS (
    SELECT * REPLACE ({side: 'whole', id: group_id} AS __eval_key) FROM query_table(observations)
    WHERE reference IS NULL
),
__eval_on_whole AS MATERIALIZED (FROM __eval_of_one_model('__eval_as_whole', metric, average, labels, beta)),
__eval_parts AS MATERIALIZED (FROM __eval_held('__eval_on_whole', metric)),
__eval_as_sides AS MATERIALIZED (
    SELECT * REPLACE (if(is_reference, {side: 'reference', id: group_id}, {side: 'own', id: slice_id}) AS __eval_key)
    FROM query_table(observations)
    UNION ALL BY NAME FROM __eval_copied_rests(observations, '__eval_parts', metric)
),
__eval_moved AS MATERIALIZED (
    FROM __eval_of_one_model('__eval_as_sides', metric, average, labels, beta) UNION ALL BY NAME FROM __eval_on_whole
),
__eval_summarised AS (FROM __eval_summary('__eval_moved', metric)),
__eval_shaped AS MATERIALIZED (FROM __eval_linked('__eval_summarised', metric)),
__eval_every_side AS MATERIALIZED (
    FROM __eval_shaped
    UNION ALL BY NAME
    FROM __eval_scaled_rests(
        '__eval_shaped', observations, '__eval_parts', metric, average, labels := labels, beta := beta
    )
    UNION ALL BY NAME
    SELECT
        {side: unnest(['own', 'rest']), id: slice_id} AS __eval_key, __eval_normal_degrees() AS degrees,
        unnest([nullif(total, 0), nullif(other_total, 0)]) AS size, unnest([count, other_count]) / size AS estimate
    FROM query_table(counts)
),
__eval_limited AS MATERIALIZED (FROM __eval_with_limits('__eval_every_side', metric, level)),
-- The side that each slice is set against, and the one whose clusters tell how the two vary together.
__eval_opposed AS MATERIALIZED (
    SELECT
        slice_id, if(reference IS NULL, {side: 'rest', id: slice_id}, {side: 'reference', id: group_id}) AS other_key,
        if(NOT is_copied, {side: 'whole', id: group_id}, other_key) AS source_key
    FROM (SELECT DISTINCT slice_id, group_id FROM query_table(observations) WHERE NOT is_reference)
    LEFT JOIN __eval_parts USING (slice_id, group_id)
    UNION ALL BY NAME SELECT slice_id, {side: 'rest', id: slice_id} AS other_key FROM query_table(counts)
),
__eval_by_cluster AS MATERIALIZED (FROM __eval_of_clusters('__eval_moved')),
__eval_within AS (SELECT * REPLACE (slice_id AS __eval_key) FROM __eval_on_whole),
-- A cluster's influence on a rest that is not copied is that on the whole, less its rows' in the slice.
__eval_together AS (
    SELECT slice_id, sum(own * outside) AS products, sum(outside * outside - every * every) AS change
    FROM (
        SELECT slice_id, a.z AS own, b.z AS every, b.z - if(source_key.side = 'whole', inside.z, 0) AS outside
        FROM __eval_opposed
        JOIN __eval_by_cluster a ON a.__eval_key = {side: 'own', id: slice_id}
        JOIN __eval_by_cluster b ON b.__eval_key = source_key AND b.cluster = a.cluster
        LEFT JOIN __eval_of_clusters('__eval_within') inside
            ON inside.__eval_key = slice_id AND inside.cluster = a.cluster
    )
    GROUP BY slice_id
),
__eval_two_sides AS (
    SELECT slice_id, own, other, products, other.squares + change AS other_squares
    FROM __eval_opposed
    JOIN __eval_limited own ON own.__eval_key = {side: 'own', id: slice_id}
    LEFT JOIN __eval_limited other ON other.__eval_key = other_key
    LEFT JOIN __eval_together USING (slice_id)
),
__eval_differences AS (
    FROM __eval_with_difference('__eval_two_sides', __eval_highest(metric) - __eval_lowest(metric))
)
FROM __eval_with_sides_test('__eval_differences', metric);

-- The slices of the named observations that have no test, for a mean over many classes in which a rare one counts in
-- full: those where a side has too little of a class that either averages over. Balanced accuracy reads all the actual
-- classes, and no others.
CREATE OR REPLACE MACRO __eval_incomparable(observations, reference, metric, average, labels) AS TABLE
WITH __eval_supports AS (
    SELECT slice_id, group_id, is_reference, label, sum(support) AS support
    FROM (
        SELECT
            slice_id, group_id, is_reference, unnest([copies, 0]) AS support,
            __eval_label(actual) AS truth,
            unnest([truth, if(metric = 'balanced_accuracy', truth, __eval_label(predicted))]) AS label
        FROM query_table(observations)
        WHERE __eval_weighs_classes_alike(metric, average)
    )
    WHERE labels IS NULL OR metric = 'balanced_accuracy' OR label IN (
        SELECT __eval_label(__eval_each) FROM unnest(struct_extract(
            {list: labels, other: [NULL]}, if(typeof(labels) LIKE '%[]', 'list', 'other')
        )) u(__eval_each)
    )
    GROUP BY slice_id, group_id, is_reference, label
)
SELECT slice_id, true AS is_incomparable
FROM (
    SELECT
        *, reference IS NULL OR is_reference AS is_opposed,
        sum(if(is_opposed, support, 0)) OVER (PARTITION BY group_id, label) - if(is_opposed, support, 0) AS other,
        count(DISTINCT if(is_opposed, label, NULL)) OVER (PARTITION BY group_id) AS needed
    FROM __eval_supports
)
GROUP BY slice_id HAVING min(least(support, other)) < __eval_fewest_of_a_class() OR count(*) <> max(needed);

CREATE OR REPLACE MACRO eval_compare_slices(
    source, y_true, y_pred, slice := NULL, reference := NULL, metric := 'error_rate', adjust := 'holm', level := 0.95,
    threshold := NULL, pos_label := NULL, "by" := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, costs := NULL,
    average := 'binary', beta := 1, labels := NULL, weight := NULL, weight_kind := NULL, cluster := NULL, count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_tally AS MATERIALIZED (
    FROM __eval_outcomes(
        '__eval_from', y_true, y_pred, pos_label, __eval_sliced("by", slice), metric := metric, average := average,
        labels := labels, threshold := threshold, weight := weight, count := count, weight_kind := weight_kind,
        cluster := cluster,
        tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost, costs := costs,
        fault := coalesce(
            __eval_slice_fault("by", slice, reference), __eval_level_fault(level), __eval_adjust_fault(adjust),
            __eval_weight_kind_fault(weight_kind), CASE metric
                WHEN 'total_cost'
                    THEN 'metric := ''total_cost'' grows with the rows of a slice; pass metric := ''mean_cost'''
                WHEN 'ks' THEN 'metric := ''ks'' has no closed-form test; use another, such as ''auc'''
            END, __eval_metric_fault(metric, __eval_smooth_rankings(), average, labels, beta)
        )
    )
),
__eval_sized AS MATERIALIZED (FROM __eval_outcome_sizes('__eval_tally')),
__eval_listed AS MATERIALIZED (FROM __eval_slices('__eval_sized', "by", slice, reference)),
__eval_in_slices AS MATERIALIZED (
    SELECT o.* REPLACE (slice_id AS __eval_key), slice_id, group_id, is_reference
    FROM __eval_observations('__eval_tally', costs, pos_label) o
    JOIN __eval_listed s ON o.__eval_key IS NOT DISTINCT FROM s.__eval_key
),
__eval_exact AS (FROM __eval_in_slices o WHERE __eval_is_exact(metric, average, o.cluster, o.weight, weight_kind)),
__eval_inexact AS NOT MATERIALIZED (
    FROM __eval_in_slices o WHERE NOT __eval_is_exact(metric, average, o.cluster, o.weight, weight_kind)
),
__eval_counts AS MATERIALIZED (FROM __eval_slice_counts('__eval_exact', metric, reference)),
__eval_tests AS (
    SELECT
        s.*, z.cluster, own.estimate, other.estimate AS other_estimate, difference, own.units,
        if(is_incomparable, NULL, ci_low) AS ci_low, if(is_incomparable, NULL, ci_high) AS ci_high,
        if(is_incomparable, NULL, coalesce(f.p_value, __eval_clip(tail, 0, 1))) AS p_value,
        {method: if(__eval_is_exact(metric, average, z.cluster, z.weight, weight_kind), 'fisher', 'analytic')} AS ending
    FROM __eval_listed s JOIN __eval_sized z ON s.__eval_key IS NOT DISTINCT FROM z.__eval_key
    LEFT JOIN __eval_slice_tests(
        '__eval_inexact', '__eval_counts', reference, metric, level, average := average, beta := beta,
        labels := __eval_shown_labels(labels, pos_label)
    ) t USING (slice_id)
    LEFT JOIN __eval_fisher('__eval_counts') f USING (slice_id)
    LEFT JOIN __eval_incomparable(
        '__eval_in_slices', reference, metric, average, __eval_shown_labels(labels, pos_label)
    ) i USING (slice_id)
    WHERE NOT is_reference
),
__eval_adjusted AS (FROM __eval_holm('__eval_tests', adjust)),
__eval_result AS (
    SELECT
        __eval_key, 0 AS __eval_order, __eval_canonical(metric) AS "metric", n, n_dropped, n_reference, estimate,
        other_estimate AS estimate_reference, difference, __eval_ratio(estimate, other_estimate) AS ratio,
        ci_low, ci_high, p_value, p_adjusted, CASE WHEN p_adjusted < 1 - __eval_double(level) THEN coalesce(
            CASE sign(__eval_direction(__eval_canonical(metric)) * difference)
                WHEN 1 THEN 'better' WHEN -1 THEN 'worse'
            END,
            CASE sign(difference) WHEN 1 THEN 'higher' WHEN -1 THEN 'lower' END
        ) END AS verdict, unnest(ending)
    FROM __eval_with_cluster_count('__eval_adjusted')
)
FROM __eval_finish('__eval_result', __eval_sliced("by", slice));
COMMENT ON MACRO TABLE eval_compare_slices IS
    'Whether a model does worse on each slice of the rows than on all the others, or than on a reference.';
