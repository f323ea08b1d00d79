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
    {%- else -%}
        {{ 'NULL' if value is none else value }}
    {%- endif -%}
{%- endmacro %}

{# Options that name a column are SQL expressions; the rest are values. #}
{% macro _options(options) -%}
    {%- for name, value in options.items() if value is not none -%}
        {%- set is_sql = name == 'weight' or name.startswith('threshold') or name.endswith('_cost') -%}
        , "{{ name }}" := {{ value if is_sql else polars_eval._literal(value) }}
    {%- endfor -%}
{%- endmacro %}

{# The first CTEs of a gate. dbt may hand over a subquery, and the macros take only a name. #}
{% macro _evaluate(model, table_macro, columns, options) -%}
    WITH __eval_dbt_rows AS NOT MATERIALIZED (SELECT * FROM {{ model }}),
    __eval_dbt_result AS (
        FROM {{ table_macro }}('__eval_dbt_rows', {{ columns | join(', ') }}{{ polars_eval._options(options) }})
    )
{%- endmacro %}

{# The rows of the result that do not pass. Null does not, nor the row of nulls that stands for no rows. #}
{% macro _failures(passes) -%}
    SELECT __eval_dbt_result.* FROM (SELECT 1 AS __eval_dbt_one) LEFT JOIN __eval_dbt_result ON true
    WHERE NOT coalesce({{ passes }}, false)
{%- endmacro %}

{% macro _require(gate, arguments) -%}
    {%- for name, value in arguments.items() if value is none -%}
        {{ exceptions.raise_compiler_error("polars_eval." ~ gate ~ " needs the argument " ~ name) }}
    {%- endfor -%}
{%- endmacro %}
