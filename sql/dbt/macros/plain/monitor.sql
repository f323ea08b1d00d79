{# Private: eval_monitor in plain SQL. #}

{# Whether the period `key` is before `since`, and the types of period that `since` can be a value of.
   dbt cannot tell the type, so all but numbers are compared as text, in which dates and times sort as they should. #}
{% macro _before(key, since) %}
    {% set sql, text, given = polars_eval._dialect(), polars_eval._text(key), since | string %}
    {% set time = modules.re.fullmatch(
        '(\\d{4}-\\d\\d-\\d\\d)(?:[ T]00:00(?::00)?|[ T](\\d\\d:\\d\\d(?::\\d\\d)?))?', given
    ) %}
    {% set is_number = modules.re.fullmatch('-?\\d+([.]\\d+)?', given) %}
    {% set is_before %}
        CASE WHEN {{ polars_eval._kind(key) }} = 'text'
            THEN {{ sql.exact.format(text) }} < {{ polars_eval._literal(given) }}
        {%- if time %}
            ELSE {{ sql.exact.format(text) }} < '{{ time.groups() | select | join(' ') }}'
        {%- elif is_number %}
            WHEN {{ polars_eval._kind(key) }} = 'number'
            THEN {{ sql.parsed.format(text) }} < {{ polars_eval._number(given | float) }}
        {%- endif %}
        END
    {% endset %}
    {{ return((is_before, "'text', 'time'" if time else "'text', 'number'" if is_number else "'text'")) }}
{% endmacro %}

{# The fault of the periods `key`, as SQL. `kinds` are those of _before, if there is a `since`. #}
{% macro _period_fault(key, options, kinds) -%}
    {%- set sql, text = polars_eval._dialect(), polars_eval._text(key) -%}
    {%- set is_nan = sql.is_nan.format(polars_eval._as_fractional(key)) -%}
    {%- set year_last = "'^[^0-9]*[0-9]{1,2}[^0-9]+[0-9]|^(0[1-9]|[1-3][0-9]){2}(19|20)[0-9]{2}$'" -%}
    {%- set words = sql.exact.format(sql.without.format(text, "'[0-9]'")) -%}
    (
        SELECT min(CASE
            WHEN {{ key }} IS NULL OR {{ is_nan }} THEN {{ polars_eval._holds(
                'period', options.period, key, '; give such rows a period, or filter them out'
            ) }}
            WHEN {{ polars_eval._kind(key) }} = 'text' AND (
                {{ sql.matches.format(text, year_last) }}
                OR length({{ text }}) < longest OR {{ words }} <> first_words
            )
                THEN 'period holds text that may not sort in time; cast it to a date or a number, '
                    || 'or write it in one length, with the year first and the month as a number'
            {%- if kinds %}
            WHEN {{ polars_eval._kind(key) }} = 'text' AND NOT (true
                {%- for character in options.since | string %}
                {%- set own = 'substr(' ~ text ~ ', ' ~ loop.index ~ ', 1)' %}
                AND {{ sql.matches.format(own, "'[0-9]'") if character in '0123456789'
                    else own ~ ' = ' ~ polars_eval._literal(character) }}
                {%- endfor %}
            ) THEN 'since is not written as the periods are; write it like ' || {{ text }}
            WHEN coalesce({{ polars_eval._kind(key) }}, 'time') NOT IN ({{ kinds }}) THEN {{ polars_eval._literal(
                "since '" ~ options.since ~ "' cannot be a value of " ~ polars_eval._described('period', options.period)
                    ~ "; pass the first period to judge, and a date as '2026-01-31'"
            ) }}
            {%- endif %}
        END)
        FROM (
            SELECT {{ key }}, max(length({{ text }})) OVER () AS longest, min({{ words }}) OVER () AS first_words
            FROM (SELECT DISTINCT {{ key }} FROM __eval_sums) each_period
        ) periods
    )
{%- endmacro %}

{# The options of the generated _alarms_of that say what the metric is held to. #}
{% macro _watch(options) %}
    {% set metric = polars_eval._canonical(options.metric) %}
    {% set high = 'inf' if metric == 'log_loss' else 1 %}
    {% for reason, names in polars_eval._not_watched().items() if metric in names %}
        {% do polars_eval._refuse("metric '" ~ options.metric ~ "' " ~ reason) %}
    {% endfor %}
    {% if options.period is not string %}
        {% do polars_eval._refuse('period takes one column that sorts in time; name it') %}
    {% elif ('since' in options) == ('bound' in options) %}
        {% do polars_eval._refuse('the metric is held to a reference or to a number; pass either since or bound') %}
    {% endif %}
    {{ return({
        'has_bound': 'bound' in options,
        'bound': polars_eval._in_range('bound', options.bound, high, '()') if 'bound' in options else none,
        'tolerance': polars_eval._in_range('tolerance', options.tolerance, high, '[)'),
        'max_dropped': polars_eval._in_range('max_dropped', options.get('max_dropped', 0), 1, '[]'),
        'horizon': options.horizon,
    }) }}
{% endmacro %}

{# The columns of eval_monitor. #}
{% macro _monitor(columns, options, by) -%}
    {%- set watch, sample = polars_eval._watch(options), polars_eval._sample(options, true) -%}
    {%- set groups = polars_eval._groups(by.named.values() | list + [options.period], by.columns) -%}
    {%- set key = groups.named | last -%}
    {%- set is_before, kinds = ('false', none) if watch.has_bound else polars_eval._before(key, options.since) -%}
    {%- set fault = polars_eval._period_fault(key, options, kinds) -%}
    {%- do groups.update(ids=polars_eval._numbered(groups.named) ~ ' AS __eval_key', fault=fault) -%}
    {%- set models = {'predicted': polars_eval._model('y_pred', columns[1], options.get('threshold'))} -%}
    {%- set known = polars_eval._tested().monitor -%}
    {%- set ctes, analysis = polars_eval._observed(columns[0], models, options, groups, known) -%}
    {%- set is_kept = 'y IS NOT NULL AND predicted IS NOT NULL' -%}
    WITH {{ ctes }},
    __eval_periods AS (
        SELECT
            {{ groups.ids }}, {{ polars_eval._numbered(by.named) }} AS group_id,
            {{ polars_eval._numbered([key]) }} AS place, {{ is_before }} AS is_before, n, n_dropped, n_unlabelled,
            {% for name in by.named %}{{ polars_eval._show(name) }}{{ " || ', ' || " if not loop.last }}
            {%- else %}''{% endfor %} AS group_name
        FROM (
            SELECT
                {{ groups.lead }}{{ polars_eval._counted('sum(CASE WHEN ' ~ is_kept ~ ' THEN size END)') }} AS n,
                {{ polars_eval._counted('sum(CASE WHEN ' ~ is_kept ~ ' THEN 0 ELSE size END)') }} AS n_dropped,
                {{ polars_eval._counted('sum(CASE WHEN y IS NULL THEN size END)') }} AS n_unlabelled
            FROM __eval_sums {{ groups.group_by }}
        ) sizes
        WHERE (SELECT is_sound FROM __eval_checked)
    )
    {{ polars_eval._summary(groups, options, polars_eval._alarms_of(
        periods='__eval_periods', metric=analysis.metric, beta=1, level=sample.level, is_clustered=sample.is_clustered,
        **watch
    ), [
        'metric', 'n', 'n_dropped', 'estimate', 'ci_low', 'ci_high', 'bound', 'evidence', 'alarm',
    ], computed={'alarm': polars_eval._cast('result.alarm', 'boolean')}) }}
{%- endmacro %}
