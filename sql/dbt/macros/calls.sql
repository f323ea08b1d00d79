{# Private: turn the YAML arguments of a gate into a call of an eval_* macro. #}

{% macro _literal(value) -%}
    {%- if value is string -%}
        '{{ value | replace("'", "''") }}'
    {%- elif value is mapping -%}
        { {%- for key, each in value.items() -%}
            {{ polars_eval._literal(key) }}: {{ polars_eval._literal(each) }}{{ ', ' if not loop.last }}
        {%- endfor -%} }
    {%- elif value is sequence -%}
        [{% for each in value %}{{ polars_eval._literal(each) }}{{ ', ' if not loop.last }}{% endfor %}]
    {%- elif value.isoformat is defined -%}
        '{{ value }}'
    {%- else -%}
        {{ 'NULL' if value is none else value }}
    {%- endif -%}
{%- endmacro %}

{# Options that name a column are SQL expressions; the rest are values. #}
{% macro _options(options) -%}
    {%- for name, value in options.items() if value is not none -%}
        {%- set is_sql = name in ('weight', 'cluster') or name.startswith('threshold') or name.endswith('_cost') -%}
        , "{{ name }}" := {{ value if is_sql else polars_eval._literal(value) }}
    {%- endfor -%}
{%- endmacro %}

{# The first CTEs of a gate. dbt may hand over a subquery, and the macros take only a name. #}
{% macro _evaluate(relation, table_macro, columns, options, added=[]) -%}
    WITH __eval_dbt_rows AS NOT MATERIALIZED (
        {%- set keys = polars_eval._computed_keys(relation, options.get('by')) %}
        {%- set keys = keys + polars_eval._computed_keys(relation, options.get('slice')) %}
        SELECT {{ (['*'] + keys + added) | join(', ') }}
        FROM {{ relation }}
    ),
    __eval_dbt_result AS (
        FROM {{ table_macro }}('__eval_dbt_rows', {{ columns | join(', ') }}{{ polars_eval._options(options) }})
    )
{%- endmacro %}

{# The checks that the named CTE fails. A var gives a number as text. #}
{% macro _broken_bounds(result, at_least, at_most, max_dropped, by) -%}
    FROM eval_gate('{{ result }}'{{ polars_eval._options({
        'at_least': at_least, 'at_most': at_most, 'max_dropped': max_dropped | float(max_dropped), 'by': by,
    }) }})
    WHERE NOT passed
{%- endmacro %}

{# The rows of the result that do not pass. Null does not, nor the row of nulls that stands for no rows. #}
{% macro _failures(passes, max_dropped) -%}
    SELECT __eval_dbt_result.* FROM (SELECT 1 AS __eval_dbt_one) LEFT JOIN __eval_dbt_result ON true
    WHERE NOT coalesce({{ passes }}, false)
    {%- if max_dropped is not none %}
        {%- set most = polars_eval._literal(max_dropped | float(max_dropped)) %}
        OR CASE WHEN __eval_ok(__eval_range_fault('max_dropped', {{ most }}, 0, 1, '[]'))
            THEN n_dropped / (n + n_dropped)::DOUBLE > __eval_double({{ most }})
        END
    {%- endif %}
{%- endmacro %}

{# Bounds with the names of metrics in lower case. Other columns keep their spelling. #}
{% macro _lowered(bounds) %}
    {% if bounds is not mapping %}{{ return(bounds) }}{% endif %}
    {% set lowered, taken = {}, bounds | map('lower') | list %}
    {% for name, limit in bounds.items() %}
        {% set is_metric = name | lower in polars_eval._routes() and taken.count(name | lower) == 1 %}
        {% do lowered.update({name | lower if is_metric else name: limit}) %}
    {% endfor %}
    {{ return(lowered) }}
{% endmacro %}

{% macro _require(gate, arguments) -%}
    {%- for name, value in arguments.items() if value is none -%}
        {{ exceptions.raise_compiler_error("polars_eval." ~ gate ~ " needs the argument " ~ name) }}
    {%- endfor -%}
{%- endmacro %}
