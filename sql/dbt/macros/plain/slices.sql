{# Private: the tests that set each slice of the rows against a reference, or against the rest of its group. #}

{# Whether a slice is a value of the option `reference`. A date also names its midnight. #}
{% macro _is_slice(key, value) -%}
    {%- set text = polars_eval._text(key) -%}
    {%- if value is none -%}
        {{ key }} IS NULL
    {%- elif value is number and value != value | int -%}
        coalesce({{ polars_eval._as_fractional(key) }} = {{ polars_eval._number(value) }}, false)
    {%- elif value is number -%}
        coalesce({{ polars_eval._label(key) }} = '{{ value | int }}', false)
    {%- else -%}
        coalesce({{ text }} = {{ polars_eval._literal(value | string) }}
        {%- if modules.re.fullmatch('\\d{4}-\\d\\d-\\d\\d', value | string) %}
        OR {{ text }} LIKE '{{ value }} 00:00:00%'
        {%- endif %}, false)
    {%- endif -%}
{%- endmacro %}

{# The _groups with the slice as a last key, and further ids: `group_id` without it, and `is_reference`. #}
{% macro _sliced(groups, options) %}
    {% set by, references = groups.named.values() | list, polars_eval._listed(options.get('reference')) %}
    {% if options.slice is not string %}
        {% do polars_eval._refuse('slice takes the one column whose values are compared; name it') %}
    {% elif 'reference' in options and not references %}
        {% do polars_eval._refuse('reference lists nothing; leave it out for all other rows') %}
    {% endif %}
    {% set sliced = polars_eval._groups(by + [options.slice], groups.columns) %}
    {% set key, is_each = sliced.named | last, [] %}
    {% for value in references %}{% do is_each.append(polars_eval._is_slice(key, value)) %}{% endfor %}
    {% set ids %}
        {{ polars_eval._numbered(sliced.named) }} AS __eval_key, {{ polars_eval._numbered(groups.named) }} AS group_id,
        {{ is_each | join(' OR ') or 'false' }} AS is_reference
    {% endset %}
    {% set absent %}
        (
            SELECT CASE
                {%- for is_this in is_each %}
                WHEN max(CASE WHEN {{ is_this }} THEN 1 ELSE 0 END) = 0 THEN {{ polars_eval._literal(
                    "reference '" ~ references[loop.index0] ~ "' does not occur in "
                        ~ polars_eval._described('slice', options.slice) ~ '; pass one of '
                ) }} || coalesce({{ polars_eval._first_few(key ~ ' IS NOT NULL', polars_eval._show(key)) }}, 'null')
                {%- endfor %}
            END
            FROM (SELECT DISTINCT {{ key }} FROM __eval_sums) slices
        )
    {% endset %}
    {{ return(dict(sliced, ids=ids, more_ids='group_id, is_reference, ', fault=absent if references else none)) }}
{% endmacro %}

{# The columns of eval_compare_slices. #}
{% macro _compare_slices(columns, options, groups) -%}
    {%- set groups, known = polars_eval._sliced(groups, options), polars_eval._tested().compare_slices -%}
    {%- set models = {'predicted': polars_eval._model('y_pred', columns[1], options.get('threshold'))} -%}
    {%- set ctes, analysis = polars_eval._observed(columns[0], models, options, groups, known) -%}
    {%- set sample = polars_eval._sample(options, true) -%}
    WITH {{ ctes }},
    __eval_tests AS (
        {{ polars_eval._slice_comparisons_of(has_reference='reference' in options, **dict(analysis, **sample)) }}
    )
    {{ polars_eval._summary(groups, options, polars_eval._slice_verdicts(
        tests='__eval_tests', metric=analysis.metric, level=sample.level, is_adjusted=polars_eval._is_adjusted(options)
    ), [
        'metric', 'n', 'n_dropped', 'n_reference', 'estimate', 'estimate_reference', 'difference', 'ratio', 'ci_low',
        'ci_high', 'p_value', 'p_adjusted', 'verdict', 'method',
    ] + polars_eval._cluster_count(options)) }}
{%- endmacro %}

{# The columns of eval_drift. It reads no labels, so every row has the same. #}
{% macro _drift(columns, options, groups) -%}
    {%- set groups, sample = polars_eval._sliced(groups, options), polars_eval._sample(options, true) -%}
    {%- set models = {'predicted': polars_eval._model('y_score', columns[0])} -%}
    {%- set names = ['n', 'n_dropped', 'n_reference', 'psi', 'ks', 'p_value', 'p_adjusted', 'drifted'] -%}
    {%- set cases = {'has_reference': 'reference' in options, 'is_clustered': sample.is_clustered} -%}
    WITH {{ polars_eval._cells('1', models, options, groups, 'scores', is_tested=true) }},
    __eval_tests AS ({{ polars_eval._drift_tests(
        bins=polars_eval._bins(options, 2, 1000), shares_ctes=polars_eval._dialect().shares_ctes,
        tolerance=polars_eval._in_range('tolerance', options.get('tolerance', 0.02), 1, '[]'), **cases
    ) }})
    {{ polars_eval._summary(
        groups, options,
        polars_eval._drift_of(level=sample.level, is_adjusted=polars_eval._is_adjusted(options), **cases),
        names + polars_eval._cluster_count(options)
    ) }}
{%- endmacro %}
