{# Private: read the user's rows, and say what can be wrong with one. A fault is a WHEN clause that gives its text. #}

{# The CTE __eval_rows: the keys, `copies`, any `digits` and `weight`, and `columns`, which maps names to the user's
   expressions. Those are evaluated where no name of ours can be seen. Rows of count 0 do not exist. #}
{% macro _read(columns, options, groups) -%}
    __eval_rows AS {{ polars_eval._dialect().inline }} (
        SELECT * FROM (
            SELECT
                {%- for key, name in groups.named.items() %}
                {{ polars_eval._quoted(name, groups.columns) }} AS {{ key }},
                {%- endfor %}
                {%- for name, sql in columns.items() %}
                ({{ sql }}) AS {{ name }},
                {%- endfor %}
                {%- if 'weight' in options %}
                {{ polars_eval._double(polars_eval._number(options.weight)) }} AS weight,
                {%- endif %}
                {%- if options.has_digits %}
                {{ polars_eval._cast('__eval_dbt_digits', 'integer') }} AS digits,
                {%- endif %}
                {{ polars_eval._double(polars_eval._number('__eval_dbt_copies')) }} AS copies
            FROM __eval_dbt_rows
        ) every_row
        WHERE copies IS NULL OR copies <> 0
    )
{%- endmacro %}

{# An argument and its expression, as the start of a message. #}
{% macro _described(role, written) %}
    {{ return(role ~ " column '" ~ written ~ "'") }}
{% endmacro %}

{# The text of a fault in a column: what it holds, as SQL, and the rest of the sentence. #}
{% macro _holds(role, written, value, rest) -%}
    {{ polars_eval._literal(polars_eval._described(role, written) ~ ' holds ') }}
        || {{ polars_eval._show(value) }} || {{ polars_eval._literal(rest) }}
{%- endmacro %}

{# The fault of a number that is NaN. #}
{% macro _nan_fault(role, written, value) -%}
    WHEN {{ polars_eval._dialect().is_nan.format(polars_eval._double(value)) }} THEN {{ polars_eval._literal(
        polars_eval._described(role, written) ~ ' holds NaN; replace it, with NULL to leave a row out'
    ) }}
{%- endmacro %}

{# The aggregate of how many rows there are, which raises if one has a bad count or weight, or one of `faults`.
   In a WHERE, the database could make the check before a filter of the user's. #}
{% macro _checked_size(options, faults) -%}
    {%- set fault -%}
    CASE
        WHEN NOT coalesce(copies > 0 AND copies < 9e18 AND copies = floor(copies), false)
            THEN {{ polars_eval._holds(
                'count', options.get('count', 'eval_count'), 'copies',
                '; counts must be whole numbers, 0 or more, so fill or filter'
            ) }}
        {%- if 'weight' in options %}
        WHEN NOT coalesce(weight >= 0 AND {{ polars_eval._is_finite('weight') }}, false)
            THEN {{ polars_eval._holds(
                'weight', options.weight, 'weight', '; weights must be finite and at least 0, so fill or filter'
            ) }}
        {%- endif %}
        {{ faults | join('\n        ') }}
    END
    {%- endset -%}
    sum(CASE WHEN {{ polars_eval._ok(fault) }} THEN copies END)
{%- endmacro %}

{# Whether a model's score is a 32-bit float. #}
{% macro _has_float32(model) -%}
    {{ '__eval_dbt_is_float32' if model.sql == polars_eval._chosen() else polars_eval._is_float32(model.sql) }}
{%- endmacro %}

{# What is read of a model with a threshold, as the columns that _reaches needs. #}
{% macro _threshold_columns(name, model) %}
    {{ return({
        name: polars_eval._number(model.sql),
        name ~ '_threshold': polars_eval._number(model.threshold),
        name ~ '_is_float32': polars_eval._has_float32(model),
    }) }}
{% endmacro %}

{# Whether the column `score` reaches `score`_threshold. #}
{% macro _reaches(score) -%}
    {%- set threshold = score ~ '_threshold' -%}
    CASE WHEN {{ score }}_is_float32
        THEN {{ score }} >= {{ polars_eval._edge('true', polars_eval._double(threshold)) }}
        ELSE {{ score }} >= {{ threshold }}
    END
{%- endmacro %}

{# The faults of a score and its threshold, in the columns `name` and `name`_threshold. #}
{% macro _threshold_faults(name, model) -%}
    {{ polars_eval._nan_fault(model.role, model.sql, name) }}
    {{ polars_eval._nan_fault('threshold', model.threshold, name ~ '_threshold') }}
    WHEN {{ name }}_threshold IS NULL AND y IS NOT NULL AND {{ name }} IS NOT NULL
        THEN {{ polars_eval._holds(
            'threshold', model.threshold, name ~ '_threshold', '; give every scored row a threshold with coalesce'
        ) }}
{%- endmacro %}

{# The fault of a score that is no probability, in a row that has a label. #}
{% macro _probability_fault(name, model) -%}
    WHEN y IS NOT NULL AND {{ name }} NOT BETWEEN 0 AND 1
        THEN {{ polars_eval._holds(model.role, model.sql, name, ', outside [0, 1]; pass probabilities') }}
{%- endmacro %}

{# The four costs, each 0 unless it is given. It is empty if the call has no costs. #}
{% macro _costs(options) %}
    {% set names, costs = ('tp_cost', 'fp_cost', 'fn_cost', 'tn_cost'), {} %}
    {% for name in names if names | select('in', options) | list %}
        {% do costs.update({name: options.get(name, 0)}) %}
    {% endfor %}
    {% if costs and not ('fp_cost' in options and 'fn_cost' in options) %}
        {% do polars_eval._refuse('fp_cost and fn_cost come together; pass both') %}
    {% endif %}
    {{ return(costs) }}
{% endmacro %}

{# The faults of a cost that the rows meeting `chargeable` could be charged. If it `is_tested`, it is no mean. #}
{% macro _cost_faults(name, written, chargeable, is_tested) -%}
    {{ polars_eval._nan_fault(name, written, name) }}
    WHEN NOT coalesce({{ polars_eval._is_finite(name) }}, false) AND {{ chargeable }}
        THEN {{ polars_eval._holds(name, written, name, ' in a row which could be charged it; fill in a finite cost') }}
    {%- if is_tested and written | float(none) is none %}
    WHEN copies > 1 THEN {{ polars_eval._literal(
        polars_eval._described(name, written) ~ ' of counted rows may be a mean, which hides its spread; test the rows'
    ) }}
    {%- endif %}
{%- endmacro %}

{# The faults of a row of a sample: in a weight that counts rows, and in its cluster. #}
{% macro _sampling_faults(options, kept) -%}
    {%- if 'weight' in options and options.get('weight_kind') == 'counts' %}
    WHEN {{ kept }} AND NOT {{ polars_eval._is_whole('weight') }} THEN {{ polars_eval._holds(
        'weight', options.weight, 'weight', ", which cannot count rows; pass weight_kind='importance'"
    ) }}
    {%- endif %}
    {%- if 'cluster' in options %}
    WHEN cluster IS NULL OR {{ polars_eval._dialect().is_nan.format(polars_eval._as_fractional('cluster')) }}
        THEN {{ polars_eval._holds(
            'cluster', options.cluster, 'cluster', '; give such rows a cluster, or filter them out'
        ) }}
    {%- endif %}
{%- endmacro %}
