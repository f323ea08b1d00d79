-- Every metric and cost at every threshold, and the best of them within bounds.

CREATE OR REPLACE MACRO eval_thresholds(
    source, y_true, y_score, "at" := NULL, resolution := NULL, beta := 1,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, pos_label := NULL, weight := NULL, "by" := NULL,
    count := NULL, costs := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_tally AS (
    FROM __eval_score_counts(
        '__eval_from', y_true, y_score, pos_label, "by", weight := weight, count := count, resolution := resolution,
        tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost, limits := __eval_limits("at"),
        row_fault := __eval_two_costs_fault(costs, fp_cost), fault := coalesce(
            __eval_beta_fault(beta),
            CASE WHEN "at" IS NOT NULL AND resolution IS NOT NULL
                THEN 'at and resolution both choose the thresholds; pass one'
            END,
            __eval_limits_fault('at', "at")
        )
    )
),
__eval_every AS (FROM __eval_priced_steps('__eval_tally', costs, '__eval_from', y_true, pos_label)),
__eval_chosen AS (FROM __eval_steps_at('__eval_every', __eval_limits("at"))),
__eval_measured AS (FROM __eval_threshold_table(_curve := '__eval_chosen', _beta := __eval_double(beta))),
__eval_result AS (FROM __eval_without('__eval_measured', __eval_hidden_in('thresholds')))
FROM __eval_finish('__eval_result', "by", has_text := false);
COMMENT ON MACRO TABLE eval_thresholds IS
    'Every metric and the cost at each distinct score, or at the thresholds in at.';

CREATE OR REPLACE MACRO __eval_bounds_fault(option, bounds) AS CASE
    WHEN bounds IS NOT NULL AND NOT regexp_matches(typeof(bounds), '^(STRUCT|MAP)')
        THEN concat(option, ' got ', __eval_show(bounds), '; pass a mapping such as {''precision'': 0.9}')
    ELSE list_any_value(list_transform(__eval_bounds(bounds), lambda __eval_b: coalesce(
        __eval_choice_fault(option, __eval_canonical(__eval_b['key']), __eval_threshold_columns()),
        __eval_range_fault(option, __eval_b['value'], '-inf'::DOUBLE, 'inf'::DOUBLE, '[]')
    )))
END;

CREATE OR REPLACE MACRO __eval_place(name) AS list_position(__eval_threshold_columns(), __eval_canonical(name));

-- Each bound as the place of its column, and the least value of `sign` times that column.
-- Only the type of `score` matters.
CREATE OR REPLACE MACRO __eval_lower_bounds(bounds, sign, score) AS
list_transform(__eval_bounds(bounds), lambda __eval_b: {
    place: __eval_place(__eval_b['key']),
    factor: sign,
    lowest: CASE WHEN __eval_b['key'] = 'threshold' THEN sign * __eval_edge(score, __eval_b['value'])
        ELSE sign * __eval_b['value'] - __eval_slack(__eval_b['value']) END
});

-- One row: those of both options as the list `bounds`, for the scores of the named rows, of which none is read.
CREATE OR REPLACE MACRO __eval_all_bounds(score_rows, at_least, at_most) AS TABLE
WITH __eval_unbounded AS (SELECT []::STRUCT(place INTEGER, factor INTEGER, lowest DOUBLE)[] AS bounds),
__eval_bounded AS (
    SELECT __eval_lower_bounds(at_least, 1, top) || __eval_lower_bounds(at_most, -1, top) AS bounds
    FROM (
        SELECT max(score) AS top FROM query_table(__eval_source(
            score_rows, coalesce(__eval_bounds_fault('at_least', at_least), __eval_bounds_fault('at_most', at_most))
        )) WHERE false
    )
)
FROM query_table(if(at_least IS NULL AND at_most IS NULL, '__eval_unbounded', '__eval_bounded'));

-- Add `figures`, the columns of __eval_threshold_table as a list, to a table of `threshold`, the cells and `cost`.
CREATE OR REPLACE MACRO __eval_with_figures(points, beta) AS TABLE
SELECT *, list_value(*COLUMNS(* EXCLUDE (__eval_key, __eval_order))) AS figures
FROM __eval_threshold_table(_curve := points, _beta := __eval_double(beta));

-- Whether a column, as tp and fp each range between two values, is at its least and greatest where both are at an end.
-- That holds for a ratio of sums of cells, and for whatever moves only one way with tp and only one way with fp.
CREATE OR REPLACE MACRO __eval_peaks_at_corners(name) AS
    NOT list_contains(__eval_cell_metric_names(), name) OR __eval_is_proportion(name) OR name IN (
        'f1', 'fbeta', 'balanced_accuracy', 'mcc', 'kappa', 'informedness', 'markedness', 'lr_positive', 'lr_negative',
        'diagnostic_odds_ratio'
    );

-- Far more than the tolerance of a tie, or than sums can differ by when they are added up in another order.
CREATE OR REPLACE MACRO __eval_leeway(x) AS 1e-6 * (abs(x) + 1);

-- Four points for each of the named spans, which flag none or all of its positives and of its negatives. Their
-- thresholds and costs lie on either side of those of its steps.
CREATE OR REPLACE MACRO __eval_span_corners(spans, costs, pos_label) AS TABLE
WITH __eval_error_prices AS (SELECT 0 AS tp_price, 1 AS fp_price, 1 AS fn_price, 0 AS tn_price),
__eval_table_prices AS (FROM __eval_cell_prices(costs, pos_label))
SELECT
    __eval_key, {span: span, low: low} AS __eval_order, threshold, tp, fp, fn, tn,
    coalesce(spent + side * (stake + __eval_leeway(stakes)), __eval_price(tp, fp, fn, tn, p) + side * __eval_leeway(
        total * (abs(tp_price) + abs(fp_price) + abs(fn_price) + abs(tn_price))
    )) AS cost
FROM (
    SELECT
        * REPLACE (tp + i * pos AS tp, fp + j * neg AS fp, fn + (1 - i) * pos AS fn, tn + (1 - j) * neg AS tn),
        __eval_double(if(i = 0, high, low)) AS threshold
    FROM query_table(spans), range(2) hits(i), range(2) alarms(j)
), (VALUES (-1), (1)) sides(side), query_table(if(costs IS NULL, '__eval_error_prices', '__eval_table_prices')) p;

-- The spans that cannot hold the answer: every step in one breaks a bound, or is worse than those of a span that
-- meets them all. Nothing is assumed of a column that is undefined or infinite at a corner.
CREATE OR REPLACE MACRO __eval_hopeless_spans(corners, metric, all_bounds, beta) AS TABLE
WITH __eval_ranges AS (
    SELECT
        __eval_key, __eval_order, aim,
        bool_and(coalesce(isfinite(value) AND isfinite(total_cost), false))
            AND __eval_peaks_at_corners(__eval_threshold_columns()[aim.place]) AS is_known,
        CASE WHEN is_known THEN min(value - __eval_leeway(value)) END AS worst,
        CASE WHEN is_known THEN max(value + __eval_leeway(value)) END AS best
    FROM (
        SELECT *, aim.factor * figures[aim.place] AS value
        FROM (
            SELECT *, unnest(list_append(bounds, {
                place: __eval_place(metric), factor: __eval_direction(__eval_canonical(metric)), lowest: NULL
            })) AS aim
            FROM __eval_with_figures(corners, beta), query_table(all_bounds)
        )
    )
    GROUP BY __eval_key, __eval_order, aim
)
SELECT __eval_key, __eval_order.span, __eval_order.low
FROM (
    SELECT
        __eval_key, __eval_order, bool_or(best < aim.lowest) AS breaks, max(best) FILTER (aim.lowest IS NULL) AS hope,
        CASE WHEN bool_and(aim.lowest IS NULL OR coalesce(worst >= aim.lowest, false))
            THEN max(worst) FILTER (aim.lowest IS NULL) END AS assured
    FROM __eval_ranges GROUP BY __eval_key, __eval_order
)
QUALIFY breaks OR hope < max(assured) OVER (PARTITION BY __eval_key);

CREATE OR REPLACE MACRO eval_best_threshold(
    source, y_true, y_score, metric := NULL, at_least := NULL, at_most := NULL, resolution := NULL, beta := 1,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, pos_label := NULL, weight := NULL, "by" := NULL,
    count := NULL, costs := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_read AS NOT MATERIALIZED (
    FROM __eval_score_rows(
        '__eval_from', y_true, y_score, pos_label, "by", weight := weight, count := count, resolution := resolution,
        tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost,
        row_fault := __eval_two_costs_fault(costs, fp_cost), fault := coalesce(
            __eval_beta_fault(beta),
            CASE WHEN metric IS NOT NULL AND __eval_direction(metric::VARCHAR) IS NULL THEN
                concat('metric := ', __eval_show(metric), ' has no better direction; bound it with at_most instead')
            END,
            __eval_choice_fault('metric', __eval_canonical(metric), list_filter(
                __eval_threshold_columns()[7:], lambda __eval_name: __eval_direction(__eval_name) IS NOT NULL
            ))
        )
    )
),
-- A resolution leaves few steps already, and needs no rows held.
__eval_held AS MATERIALIZED (FROM __eval_read WHERE resolution IS NULL),
__eval_required AS MATERIALIZED (FROM __eval_all_bounds('__eval_held', at_least, at_most)),
__eval_estimate AS MATERIALIZED (FROM __eval_density('__eval_held')),
__eval_spanned AS NOT MATERIALIZED (FROM __eval_with_spans('__eval_held', '__eval_estimate')),
__eval_coarse AS (FROM __eval_spans('__eval_spanned')),
__eval_corners AS (FROM __eval_span_corners('__eval_coarse', costs, pos_label)),
__eval_hopeless AS (FROM __eval_hopeless_spans('__eval_corners', metric, '__eval_required', beta)),
__eval_thinned AS (FROM __eval_lowered_to('__eval_hopeless', '__eval_spanned')),
__eval_tally AS MATERIALIZED (
    FROM __eval_count_scores(
        if(resolution IS NULL, '__eval_thinned', '__eval_read'), '__eval_from', y_true, y_score, pos_label,
        "by" := "by", resolution := resolution
    )
),
__eval_tops AS (SELECT __eval_key, max(score) AS top FROM __eval_tally GROUP BY __eval_key),
__eval_points AS (
    SELECT __eval_key, __eval_order, threshold, tp, fp, fn, tn, cost
    FROM __eval_priced_steps('__eval_tally', costs, '__eval_from', y_true, pos_label) WHERE positives + negatives > 0
),
__eval_candidates AS (
    SELECT
        c.__eval_key, __eval_order, threshold, tp, fp, fn, tn, total_cost AS cost,
        __eval_direction(__eval_canonical(metric)) * figures[__eval_place(metric)] AS gain
    FROM __eval_required, __eval_with_figures('__eval_points', beta) c
    JOIN __eval_tops s ON c.__eval_key IS NOT DISTINCT FROM s.__eval_key
    -- Where a score is +inf, no threshold flags nothing, so that row cannot be the answer.
    WHERE (__eval_order > 1 OR __eval_double(top) < 'inf'::DOUBLE) AND len(list_filter(
        bounds,
        lambda __eval_b: NOT coalesce(__eval_b['factor'] * figures[__eval_b['place']] >= __eval_b['lowest'], false)
    )) = 0
),
__eval_measured AS (
    FROM __eval_best_of(_counts := '__eval_tally', _candidates := '__eval_candidates', _beta := __eval_double(beta))
),
__eval_result AS (FROM __eval_without('__eval_measured', __eval_hidden_in('best_threshold')))
FROM __eval_finish('__eval_result', "by", has_text := false);
COMMENT ON MACRO TABLE eval_best_threshold IS
    'The best row of eval_thresholds by a metric or cost, within at_least and at_most.';
