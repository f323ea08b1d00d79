-- Every metric and cost at every threshold, and the best of them under constraints.

-- Add the other columns of eval_thresholds to a table of `threshold`, the cells and `cost`.
CREATE OR REPLACE MACRO __eval_threshold_table(steps, beta) AS TABLE
WITH __eval_flagging AS (SELECT *, tp + fp AS predicted_positives FROM query_table(steps))
SELECT * EXCLUDE (cost), cost AS total_cost, __eval_ratio(cost, tp + fp + fn + tn) AS mean_cost
FROM __eval_with_glossary('__eval_flagging', beta);

-- One or several thresholds as a sorted list of distinct DOUBLEs; NULL if none or not numbers.
CREATE OR REPLACE MACRO __eval_limits(given) AS list_sort(list_distinct(TRY_CAST(
    CASE WHEN typeof(given) LIKE '%[]' THEN TRY_CAST(given AS VARCHAR[]) WHEN given IS NOT NULL THEN [given::VARCHAR] END
AS DOUBLE[])), 'ASC');

CREATE OR REPLACE MACRO eval_thresholds(
    source, y_true, y_score, "at" := NULL, resolution := NULL, beta := 1,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, pos_label := NULL, weight := NULL, "by" := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS (
    FROM __eval_amounts(
        '__eval_from', y_true, y_score, pos_label, weight, "by", resolution, __eval_limits("at"), tp_cost, fp_cost, fn_cost, tn_cost,
        fault := coalesce(__eval_beta_fault(beta), CASE
            WHEN "at" IS NULL THEN NULL
            WHEN resolution IS NOT NULL THEN 'at and resolution both choose the thresholds; pass one'
            WHEN regexp_matches(typeof("at"), 'VARCHAR|BOOLEAN') OR regexp_matches("at"::VARCHAR, 'NULL|nan')
                OR coalesce(len(__eval_limits("at")), 0) = 0
            THEN concat('at := ', "at"::VARCHAR, ' is out of range; pass at least one number, and no NULL or NaN')
        END)
    )
),
__eval_every AS NOT MATERIALIZED (FROM __eval_steps('__eval_tally', __eval_given(fp_cost)) WHERE positives + negatives > 0),
-- A bucket says how many of the limits its scores reach, so its step serves each limit down to the next bucket.
__eval_served AS (
    SELECT *, unnest(CASE WHEN "at" IS NULL THEN [0] ELSE range(
        coalesce(bucket, len(__eval_limits("at")))::BIGINT, next_bucket::BIGINT, -1
    ) END) AS place
    FROM (
        SELECT *, CASE WHEN "at" IS NOT NULL THEN lead(bucket, 1, 0) OVER (PARTITION BY __eval_key ORDER BY __eval_order ASC) END AS next_bucket
        FROM __eval_every
    )
),
__eval_chosen AS (
    SELECT
        __eval_key, CASE WHEN "at" IS NULL THEN __eval_order ELSE -place END AS __eval_order,
        coalesce(__eval_limits("at")[place], threshold) AS threshold, tp, fp, fn, tn, cost
    FROM __eval_served
),
__eval_result AS (FROM __eval_threshold_table('__eval_chosen', beta))
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_thresholds IS 'Every metric and the cost at each distinct score, or at the thresholds in at.';

CREATE OR REPLACE MACRO __eval_threshold_columns() AS list_concat(
    ['threshold', 'tp', 'fp', 'fn', 'tn', 'predicted_positives'], __eval_glossary_names(), ['total_cost', 'mean_cost']
);

-- A struct or MAP of bounds as a list of (key, value); empty if there are none.
CREATE OR REPLACE MACRO __eval_bounds(bounds) AS coalesce(map_entries(TRY_CAST(TRY_CAST(bounds AS MAP(VARCHAR, VARCHAR)) AS MAP(VARCHAR, DOUBLE))), []);

CREATE OR REPLACE MACRO __eval_bounds_fault(option, bounds) AS CASE
    WHEN bounds IS NOT NULL AND NOT regexp_matches(typeof(bounds), '^(STRUCT|MAP)')
        THEN concat(option, ' got ', __eval_show(bounds), '; pass a mapping such as {''precision'': 0.9}')
    ELSE list_min(list_transform(__eval_bounds(bounds), lambda __eval_b: coalesce(
        __eval_choice_fault(option, __eval_canonical(__eval_b['key']), __eval_threshold_columns()),
        __eval_range_fault(option, __eval_b['value'], '-inf'::DOUBLE, 'inf'::DOUBLE, '[]')
    )))
END;

-- Each bound as the place of its column, and the least value of `sign` times that column.
-- A sum of weights or costs that meets its bound may round to just beyond it, hence the slack.
CREATE OR REPLACE MACRO __eval_floors(bounds, sign) AS list_transform(__eval_bounds(bounds), lambda __eval_b: {
    place: list_position(__eval_threshold_columns(), __eval_canonical(__eval_b['key'])),
    factor: sign,
    lowest: sign * __eval_b['value']
        - CASE WHEN __eval_b['key'] <> 'threshold' AND isfinite(__eval_b['value']) THEN 1e-12 * abs(__eval_b['value']) ELSE 0 END
});

CREATE OR REPLACE MACRO eval_best_threshold(
    source, y_true, y_score, metric := NULL, at_least := NULL, at_most := NULL, resolution := NULL, beta := 1,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, pos_label := NULL, weight := NULL, "by" := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (
    FROM __eval_amounts(
        '__eval_from', y_true, y_score, pos_label, weight, "by", resolution, NULL, tp_cost, fp_cost, fn_cost, tn_cost,
        fault := coalesce(
            __eval_beta_fault(beta),
            CASE WHEN metric IS NOT NULL AND __eval_direction(metric::VARCHAR) IS NULL
                THEN concat('metric := ', __eval_show(metric), ' has no better direction; bound it with at_most instead')
            END,
            __eval_choice_fault('metric', __eval_canonical(metric), list_filter(
                __eval_threshold_columns()[7:], lambda __eval_name: __eval_direction(__eval_name) IS NOT NULL
            )),
            __eval_bounds_fault('at_least', at_least), __eval_bounds_fault('at_most', at_most)
        )
    )
),
__eval_sizes AS (
    SELECT __eval_key, max(n) AS n, max(n_dropped) AS n_dropped, max(__eval_double(score)) AS top FROM __eval_tally GROUP BY __eval_key
),
__eval_every AS (
    SELECT __eval_key, __eval_order, threshold, tp, fp, fn, tn, cost FROM __eval_steps('__eval_tally', __eval_given(fp_cost)) WHERE positives + negatives > 0
),
__eval_candidates AS (
    SELECT
        c.__eval_key, __eval_order, threshold, tp, fp, fn, tn, total_cost AS cost,
        __eval_direction(__eval_canonical(metric)) * vals[list_position(__eval_threshold_columns(), __eval_canonical(metric))] AS gain
    FROM (SELECT *, list_value(*COLUMNS(* EXCLUDE (__eval_key, __eval_order))) AS vals FROM __eval_threshold_table('__eval_every', beta)) c
    JOIN __eval_sizes s ON c.__eval_key IS NOT DISTINCT FROM s.__eval_key
    -- Where a score is +inf, no threshold flags nothing, so that row cannot be the answer.
    WHERE (__eval_order > 1 OR top < 'inf'::DOUBLE) AND len(list_filter(
        list_concat(__eval_floors(at_least, 1), __eval_floors(at_most, -1)),
        lambda __eval_f: NOT coalesce(__eval_f['factor'] * vals[__eval_f['place']] >= __eval_f['lowest'], false)
    )) = 0
),
__eval_best AS (
    SELECT DISTINCT ON (__eval_key) * EXCLUDE (gain, best, __eval_order)
    FROM (SELECT *, max(gain) OVER (PARTITION BY __eval_key) AS best FROM __eval_candidates)
    WHERE gain >= best - 1e-12 * abs(best)
    ORDER BY __eval_order ASC
),
__eval_result AS (
    SELECT s.__eval_key, 0 AS __eval_order, b.* EXCLUDE (__eval_key), n, n_dropped
    FROM __eval_sizes s LEFT JOIN __eval_threshold_table('__eval_best', beta) b ON s.__eval_key IS NOT DISTINCT FROM b.__eval_key
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_best_threshold IS 'The best row of eval_thresholds by a metric or cost, within at_least and at_most.';
