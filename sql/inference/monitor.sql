-- An alarm on a metric, which may be looked at after every period.

CREATE OR REPLACE MACRO __eval_period_fault("by", period) AS coalesce(__eval_by_fault("by"), CASE
    WHEN typeof(period) <> 'VARCHAR' OR period IS NULL
        THEN 'period takes one column that sorts in time; name it, as in period := ''day'''
    WHEN __eval_by_fault(__eval_sliced("by", period)) IS NOT NULL
        THEN concat('period := ', __eval_show(period), ' is in by as well; list each column once')
END);

-- What is wrong with the options that say what a metric is held to. `high` is its greatest value.
CREATE OR REPLACE MACRO __eval_watch_fault(metric, tolerance, since, bound, high) AS coalesce(
    'metric := ''' || metric || ''' ' || __eval_why_not_watched(__eval_canonical(metric)),
    CASE
        WHEN (since IS NULL) = (bound IS NULL)
            THEN 'the metric is held to a reference or to a number; pass either since or bound'
        WHEN tolerance IS NULL THEN 'tolerance is required; say how much worse the metric may get, such as 0.01'
        WHEN bound IS NOT NULL THEN __eval_range_fault('bound', bound, 0, high, '()')
    END,
    __eval_range_fault('tolerance', tolerance, 0, high, '[)')
);

-- The named tally's periods, as __eval_alarms reads them. `period` is the last of its keys.
CREATE OR REPLACE MACRO __eval_periods(tally, "by", period, since) AS TABLE
WITH __eval_sized AS MATERIALIZED (FROM __eval_outcome_sizes(tally)),
__eval_timed AS (
    SELECT
        *, struct_extract(__eval_key_struct(__eval_key), coalesce(period, '__eval_all')) AS __eval_x,
        try(cast_to_type(since::VARCHAR, __eval_x)) AS __eval_since
    FROM __eval_slices('__eval_sized', "by", period, NULL)
    JOIN (SELECT __eval_key, __eval_total(size, lacks_label) AS n_unlabelled FROM query_table(tally) GROUP BY ALL)
        USING (__eval_key)
)
SELECT
    __eval_key, group_id, n, n_dropped, n_unlabelled, dense_rank() OVER (ORDER BY __eval_x ASC) AS place,
    coalesce(__eval_x < __eval_since, false) AS is_before,
    json_merge_patch(
        to_json(__eval_key), json_object(coalesce(period, '__eval_all'), NULL, '__eval_all', NULL)
    )::VARCHAR AS group_name
FROM __eval_timed
QUALIFY __eval_ok(CASE
    WHEN __eval_x IS NULL OR __eval_is_float(__eval_x) AND isnan(TRY_CAST(__eval_x::VARCHAR AS DOUBLE)) THEN concat(
        'period column ''', period, ''' holds ', if(__eval_x IS NULL, 'null', 'NaN'),
        '; give such rows a period, or filter them out'
    )
    WHEN __eval_is_varchar(__eval_x) AND (
        regexp_matches(__eval_x::VARCHAR, '^[^0-9]*[0-9]{1,2}[^0-9]+[0-9]|^(0[1-9]|[1-3][0-9]){2}(19|20)[0-9]{2}$')
        OR count(DISTINCT regexp_replace(__eval_x::VARCHAR, '[0-9]', '0', 'g')) OVER () > 1
    ) THEN 'period holds text that may not sort in time; cast it to a date or a number, '
        || 'or write it in one length, with the year first and the month as a number'
    WHEN __eval_is_varchar(__eval_x) AND NOT starts_with(
        regexp_replace(__eval_x::VARCHAR, '[0-9]', '0', 'g'), regexp_replace(since::VARCHAR, '[0-9]', '0', 'g')
    ) THEN concat('since is not written as the periods are; write it like ', __eval_show(__eval_x))
    WHEN NOT __eval_spells(since::VARCHAR, __eval_since) THEN concat(
        'since := ', __eval_show(since), ' cannot be a value of period column ''', period, ''', of type ',
        typeof(__eval_x), '; pass the first period to judge'
    )
END);

CREATE OR REPLACE MACRO eval_monitor(
    source, y_true, y_pred, period := NULL, tolerance := NULL, since := NULL, bound := NULL, metric := 'error_rate',
    horizon := 365, max_dropped := 0, level := 0.95, threshold := NULL, pos_label := NULL, "by" := NULL,
    labels := NULL, weight := NULL, weight_kind := NULL, cluster := NULL, count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_tally AS MATERIALIZED (
    FROM __eval_outcomes(
        '__eval_from', y_true, y_pred, pos_label, __eval_sliced("by", period), metric := metric, labels := labels,
        threshold := threshold, weight := weight, count := count, weight_kind := weight_kind, cluster := cluster,
        fault := coalesce(
            __eval_period_fault("by", period),
            __eval_watch_fault(metric, tolerance, since, bound, if(metric = 'log_loss', 'inf', '1')::DOUBLE),
            __eval_metric_fault(metric, __eval_watched_metrics(), 'binary', labels, 1),
            __eval_whole_fault('horizon', horizon, 1), __eval_range_fault('max_dropped', max_dropped, 0, 1, '[]'),
            __eval_level_fault(level), __eval_weight_kind_fault(weight_kind)
        )
    )
),
__eval_observed AS NOT MATERIALIZED (FROM __eval_counted_rows('__eval_tally')),
__eval_placed AS MATERIALIZED (FROM __eval_periods('__eval_tally', "by", period, since)),
__eval_sampled AS NOT MATERIALIZED (FROM __eval_sample('__eval_tally', weight_kind)),
__eval_judged AS (
    SELECT *, 0 AS __eval_order FROM __eval_alarms(
        _observations := '__eval_observed', _periods := '__eval_placed', _given := '__eval_sampled',
        _metric := __eval_canonical(metric), _beta := 1, _level := __eval_double(level),
        _tolerance := __eval_double(tolerance), _has_bound := bound IS NOT NULL, _bound := __eval_double(bound),
        _horizon := TRY_CAST(horizon AS BIGINT), _max_dropped := __eval_double(max_dropped)
    )
)
FROM __eval_finish('__eval_judged', __eval_sliced("by", period));
COMMENT ON MACRO TABLE eval_monitor IS
    'A metric in each period, and an alarm once it has got worse. The alarm may be looked at after every period.';
