{# Private: the CTE __eval_dbt_rows in plain SQL. It is the relation, with the columns that are read by their names:
   `__eval_dbt_copies`, `__eval_dbt_digits` and any output that was left to be chosen. #}

{# The SELECT of that CTE, whether it `has_digits` ('maybe' if only the database can tell), any `fault` as SQL, and
   the `names` of the relation's columns that are known. #}
{% macro _plain_rows(relation, keys, chosen, options) %}
    {% set names, count = polars_eval._columns(relation), options.get('count') %}
    {% set is_named = relation is string or relation.is_cte %}
    {% set found = {'fault': none, 'names': names or []} %}
    {% if names is none and polars_eval._adapter() == 'postgres' %}
        {{ return({
            'select': polars_eval._unlisted_rows(relation, keys, chosen, count),
            'has_digits': 'maybe', 'fault': polars_eval._unlisted_names_fault(options, chosen), 'names': [],
        }) }}
    {% elif names is none and is_named and not polars_eval._is_filtered(relation) %}
        {% set blind = 'dbt cannot list the columns of ' ~ relation ~ ' on ' ~ polars_eval._adapter() %}
        {% if 'count' not in options %}
            {% do polars_eval._refuse(
                blind ~ ", which may be a tally; pass count='eval_count' if it is, and count=none if it is not"
            ) %}
        {% elif chosen %}
            {% do polars_eval._refuse(blind ~ '; name its output with y_pred or y_score') %}
        {% endif %}
        {% set names = ['eval_digits'] if polars_eval._plain_name(count) == 'eval_count' else [] %}
    {% elif names is none %}
        {% set names = ['y_score'] %}
        {% do found.update(fault=polars_eval._literal(
            'this was compiled before dbt could list the columns of ' ~ relation ~ '; run it with dbt build'
        )) %}
    {% endif %}
    {% set lowered = names | map('lower') | list %}
    {% if 'eval_count' in lowered and 'weight' in lowered and options.get('weight') is none %}
        {% do polars_eval._refuse(polars_eval._weight_ignored()) %}
    {% endif %}
    {% set has_digits = 'eval_digits' in lowered and options.reads_scores %}
    {% set select = polars_eval._listed_rows(polars_eval._with_bare_names(relation, names), lowered, keys + [
        '(' ~ (count or ('eval_count' if 'eval_count' in lowered else 1)) ~ ') AS __eval_dbt_copies',
    ] + (['eval_digits AS __eval_dbt_digits'] if has_digits else []), chosen) %}
    {{ return(dict(found, select=select, has_digits=has_digits)) }}
{% endmacro %}

{# The error for a weighted tally that is read without its weights. #}
{% macro _weight_ignored() -%}
    the table is a tally with a column weight, which this call would ignore; pass weight='weight', or drop the column
{%- endmacro %}

{# The relation, where a column that is read by its name can be found without quotes. #}
{% macro _with_bare_names(relation, names) %}
    {% set name_case, aliases = polars_eval._dialect().name_case, {} %}
    {% set known = ('y_true', 'y_pred', 'y_score', 'weight', 'eval_count', 'eval_digits') %}
    {% for name in names if name | lower in known and name_case != 'any' %}
        {% set bare = name | upper if name_case == 'upper' else name | lower %}
        {% if bare not in names %}
            {% do aliases.setdefault(bare, polars_eval._as_spelt(name) ~ ' AS ' ~ bare) %}
        {% endif %}
    {% endfor %}
    {% if not aliases %}{{ return(relation) }}{% endif %}
    {{ return('(SELECT *, ' ~ aliases.values() | join(', ') ~ ' FROM ' ~ relation ~ ') __eval_dbt_named') }}
{% endmacro %}

{# The relation with some `more` columns and its chosen output. `names` are its own, in lower case. #}
{% macro _listed_rows(relation, names, more, chosen) -%}
    {%- set outputs = (['y_score', 'y_pred'] if chosen == 'score' else ['y_pred', 'y_score'])
        | select('in', names) | list -%}
    {%- if chosen and not outputs %}{% do polars_eval._refuse(polars_eval._no_output()[1:-1]) %}{% endif -%}
    SELECT
        *, {{ more | join(', ') }}
        {%- if chosen == 'score' and outputs | length > 1 %},
        CASE WHEN {{ polars_eval._ok(
            'CASE WHEN ' ~ polars_eval._is_fraction('y_pred') ~ ' THEN ' ~ polars_eval._two_scores() ~ ' END'
        ) }} THEN y_score END AS {{ polars_eval._chosen() }}
        {%- elif chosen %},
        {{ outputs[0] }} AS {{ polars_eval._chosen() }}
        {%- endif %}
        {%- if chosen == 'score' %},
        {{ polars_eval._is_float32(outputs[0]) }} AS __eval_dbt_is_float32
        {%- endif %}
    FROM {{ relation }}
{%- endmacro %}
