-- The best threshold by a metric or cost, within bounds on the others.

-- The columns of __eval_threshold_table, in order.
CREATE OR REPLACE MACRO __eval_threshold_columns() AS list_concat(
    ['threshold', 'tp', 'fp', 'fn', 'tn', 'predicted_positives'], __eval_cell_metric_names(),
    ['total_cost', 'mean_cost']
);

CREATE OR REPLACE MACRO __eval_bounds_fault(option, bounds) AS CASE
    WHEN bounds IS NOT NULL AND NOT regexp_matches(typeof(bounds), '^(STRUCT|MAP)')
        THEN concat(option, ' got ', __eval_show(bounds), '; pass a mapping such as {''precision'': 0.9}')
    ELSE list_any_value(list_transform(__eval_bounds(bounds), lambda __eval_b: coalesce(
        __eval_choice_fault(option, __eval_canonical(__eval_b['key']), __eval_threshold_columns()),
        __eval_range_fault(option, __eval_b['value'], '-inf'::DOUBLE, 'inf'::DOUBLE, '[]')
    )))
END;

-- Each bound as the place of its column, and the least value of `sign` times that column.
-- Only the type of `score` matters.
CREATE OR REPLACE MACRO __eval_lower_bounds(bounds, sign, score) AS
list_transform(__eval_bounds(bounds), lambda __eval_b: {
    place: list_position(__eval_threshold_columns(), __eval_canonical(__eval_b['key'])),
    factor: sign,
    lowest: CASE WHEN __eval_b['key'] = 'threshold' THEN sign * __eval_edge(score, __eval_b['value'])
        ELSE sign * __eval_b['value'] - __eval_slack(__eval_b['value']) END
});

CREATE OR REPLACE MACRO eval_best_threshold(
    source, y_true, y_score, metric := NULL, at_least := NULL, at_most := NULL, resolution := NULL, beta := 1,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, pos_label := NULL, weight := NULL, "by" := NULL,
    count := NULL, costs := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (
    FROM __eval_score_counts(
        '__eval_from', y_true, y_score, pos_label, "by", weight := weight, count := count, resolution := resolution,
        tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost,
        row_fault := __eval_two_costs_fault(costs, fp_cost), fault := coalesce(
            __eval_beta_fault(beta),
            CASE WHEN metric IS NOT NULL AND __eval_direction(metric::VARCHAR) IS NULL THEN
                concat('metric := ', __eval_show(metric), ' has no better direction; bound it with at_most instead')
            END,
            __eval_choice_fault('metric', __eval_canonical(metric), list_filter(
                __eval_threshold_columns()[7:], lambda __eval_name: __eval_direction(__eval_name) IS NOT NULL
            )),
            __eval_bounds_fault('at_least', at_least), __eval_bounds_fault('at_most', at_most)
        )
    )
),
__eval_sizes AS (
    SELECT __eval_key, max(n) AS n, max(n_dropped) AS n_dropped, max(score) AS top
    FROM __eval_tally GROUP BY __eval_key
),
__eval_points AS (
    SELECT __eval_key, __eval_order, threshold, tp, fp, fn, tn, cost
    FROM __eval_priced_steps('__eval_tally', costs, pos_label) WHERE positives + negatives > 0
),
__eval_candidates AS (
    SELECT
        c.__eval_key, __eval_order, threshold, tp, fp, fn, tn, total_cost AS cost,
        __eval_direction(__eval_canonical(metric))
            * figures[list_position(__eval_threshold_columns(), __eval_canonical(metric))] AS gain
    FROM (
        SELECT *, list_value(*COLUMNS(* EXCLUDE (__eval_key, __eval_order))) AS figures
        FROM __eval_threshold_table('__eval_points', beta)
    ) c
    JOIN __eval_sizes s ON c.__eval_key IS NOT DISTINCT FROM s.__eval_key
    -- Where a score is +inf, no threshold flags nothing, so that row cannot be the answer.
    WHERE (__eval_order > 1 OR __eval_double(top) < 'inf'::DOUBLE) AND len(list_filter(
        list_concat(__eval_lower_bounds(at_least, 1, top), __eval_lower_bounds(at_most, -1, top)),
        lambda __eval_b: NOT coalesce(__eval_b['factor'] * figures[__eval_b['place']] >= __eval_b['lowest'], false)
    )) = 0
),
__eval_best AS (
    SELECT DISTINCT ON (__eval_key) * EXCLUDE (gain, best, __eval_order)
    FROM (SELECT *, max(gain) OVER (PARTITION BY __eval_key) AS best FROM __eval_candidates)
    WHERE gain >= best - 1e-12 * abs(best)
    ORDER BY __eval_order ASC
),
__eval_measured AS (
    SELECT s.__eval_key, 0 AS __eval_order, b.* EXCLUDE (__eval_key), n, n_dropped
    FROM __eval_sizes s
    LEFT JOIN __eval_threshold_table('__eval_best', beta) b ON s.__eval_key IS NOT DISTINCT FROM b.__eval_key
),
__eval_result AS (FROM __eval_without('__eval_measured', __eval_hidden_in('best_threshold')))
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_best_threshold IS
    'The best row of eval_thresholds by a metric or cost, within at_least and at_most.';
