{# Private: the rows that a test selects, which are its failures. #}

{# The checks that the named CTE fails. `figure` and `columns` are those of _plain_gate.
   A var gives a number as text. #}
{% macro _broken_bounds(result, at_least, at_most, max_dropped, by, figure, columns) -%}
    {%- set options = {
        'at_least': at_least, 'at_most': at_most, 'max_dropped': max_dropped | float(max_dropped),
        'by': polars_eval._key_names(by) or none,
    } -%}
    SELECT * FROM (
        {{ polars_eval._duckdb_gate(result, options) if polars_eval._adapter() == 'duckdb'
            else polars_eval._plain_gate(result, options, figure, columns) }}
    ) __eval_dbt_checks
    WHERE NOT passed
{%- endmacro %}

{# The rows of the result that do not pass. Null does not, nor the row of nulls that stands for no rows. #}
{% macro _failures(passes, max_dropped) -%}
    SELECT __eval_dbt_result.* FROM (SELECT 1 AS __eval_dbt_one) __eval_dbt_row LEFT JOIN __eval_dbt_result ON true
    WHERE NOT coalesce({{ passes }}, false)
    {%- if max_dropped is not none %}
        OR {{ polars_eval._number(polars_eval._in_range('max_dropped', max_dropped, 1, '[]')) }}
            < {{ polars_eval._ratio('n_dropped', 'n + n_dropped') }}
    {%- endif %}
{%- endmacro %}

{# The groups in which labelled rows lack a prediction, with how many in `n_unanswered`. `columns` are the labels and
   the models' outputs. A result cannot tell these rows from those that wait for a label, so this reads the rows. #}
{% macro _unanswered(columns, count, keys) -%}
    {%- set rows -%}
        __eval_dbt_rows
        WHERE ({{ columns[0] }}) IS NOT NULL AND (({{ columns[1:] | join(') IS NULL OR (') }}) IS NULL)
    {%- endset -%}
    {%- if polars_eval._adapter() == 'duckdb' -%}
        {%- set copies = '(' ~ ('eval_count' if count in (none, '') else count) ~ ') AS __eval_dbt_copies' -%}
        {%- set rows = '(' ~ polars_eval._select_with_defaults(keys + [copies], rows, {'eval_count': 1}) ~ ')' -%}
    {%- endif -%}
    SELECT {{ (keys + [polars_eval._counted('sum(__eval_dbt_copies)')]) | join(', ') }} AS n_unanswered
    FROM {{ rows }}
    {{ 'GROUP BY ' ~ keys | join(', ') if keys }}
    HAVING sum(__eval_dbt_copies) > 0
{%- endmacro %}

{# The columns that decide how a relation's keys are quoted, which only those of an adapter that folds to
   capitals do. #}
{% macro _spelt_columns(relation) %}
    {{ return(polars_eval._dialect().name_case == 'upper' and polars_eval._columns(relation) or []) }}
{% endmacro %}

{# The quoted names of a test's groups and slices. #}
{% macro _keys(relation, options) %}
    {% set keys, columns = [], polars_eval._spelt_columns(relation) %}
    {% for name in polars_eval._key_names(options.get('by')) + polars_eval._key_names(options.get('slice')) %}
        {% do keys.append(polars_eval._quoted(name, columns)) %}
    {% endfor %}
    {{ return(keys) }}
{% endmacro %}

{# The whole query of a test of labelled rows: the _failures of a table macro's result. With no max_dropped, the
   _unanswered groups are among them. #}
{% macro _labelled_test(relation, table_macro, columns, options, chosen, passes, max_dropped) %}
    {% set query %}
    {{ polars_eval._evaluate(relation, table_macro, columns, options, chosen) }}
    SELECT * FROM ({{ polars_eval._failures(passes, max_dropped) }}) __eval_dbt_failed
    {%- if max_dropped is none %}
    {%- set keys = polars_eval._keys(relation, options) %}
    FULL JOIN ({{ polars_eval._unanswered(columns, options.get('count'), keys) }}) __eval_dbt_unanswered
        {{ 'USING (' ~ keys | join(', ') ~ ')' if keys else 'ON true' }}
    {%- endif %}
    {% endset %}
    {{ polars_eval._whole(query) }}
{% endmacro %}
