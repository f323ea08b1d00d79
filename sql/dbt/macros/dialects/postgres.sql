{# Private: PostgreSQL. #}

{# `kind` also knows domains and enums. `like` gives a quoted constant the type of a value. #}
{% macro _postgres() %}
    {{ return({
        'float': 'double precision', 'text': 'text', 'name_case': 'lower',
        'parsed': 'cast({0} AS double precision)',
        'exact': '{0} COLLATE "C"',
        'type_name': 'cast(pg_typeof({0}) AS text)',
        'kind': "(SELECT CASE typcategory WHEN 'B' THEN 'boolean' WHEN 'N' THEN 'number' WHEN 'S' THEN 'text' "
            "WHEN 'E' THEN 'text' END FROM pg_catalog.pg_type WHERE oid = pg_typeof({0}))",
        'is_float32': "pg_typeof({0}) = cast('real' AS regtype)",
        'like': 'CASE WHEN false THEN {0} ELSE {1} END',
        'is_nan': "{0} = 'NaN'",
        'matches': '{0} ~ {1}',
        'without': "regexp_replace({0} COLLATE \"default\", {1}, '', 'g')",
        'listing': "string_agg(DISTINCT {0}, ', ')",
        'range': 'ARRAY(SELECT generate_series({0}, {1} - 1))',
        'shares_ctes': true, 'inline': 'NOT MATERIALIZED', 'fence': 'OFFSET 0',
        'before_statistics': 'SET LOCAL jit = off',
    }) }}
{% endmacro %}

{# A SELECT in which the columns named in `defaults` have those values if the relation lacks them. A name that a
   subquery does not have is looked up outside it. #}
{% macro _select_with_defaults(columns, relation, defaults) -%}
    SELECT __eval_found.*
    FROM (
        SELECT {% for name, value in defaults.items() %}{{ value }} AS {{ name }}{{ ', ' if not loop.last }}{% endfor %}
    ) __eval_defaults
    CROSS JOIN LATERAL (
        SELECT
            {{ columns | join(',\n            ') }}
        FROM {{ relation }}
    ) __eval_found
{%- endmacro %}

{# What _listed_rows gives, for a relation whose columns dbt cannot list. A type that no output has marks an absent one.
   Through text, columns of any two types fit one CASE, and a 32-bit score comes out exactly. #}
{% macro _unlisted_rows(relation, keys, chosen, count) -%}
    {%- set sql, absent = polars_eval._dialect(), "'point'" -%}
    {%- set pred, score = sql.type_name.format('y_pred'), sql.type_name.format('y_score') -%}
    {%- set is_float32 = 'coalesce(nullif(' ~ score ~ ', ' ~ absent ~ '), ' ~ pred ~ ") = 'real'" -%}
    {%- set text -%}
        CASE
            WHEN {{ pred }} = {{ absent }} AND {{ score }} = {{ absent }}
                THEN 'polars_eval: ' || {{ polars_eval._no_output() }}
        {%- if chosen == 'score' %}
            WHEN {{ score }} = {{ absent }} THEN cast(y_pred AS text)
            WHEN {{ polars_eval._is_fraction('y_pred') }} THEN 'polars_eval: ' || {{ polars_eval._two_scores() }}
            ELSE cast(y_score AS text)
        {%- else %}
            WHEN {{ pred }} = {{ absent }} THEN cast({{ polars_eval._has_value('y_score') }} AS text)
            ELSE cast({{ polars_eval._has_value('y_pred') }} AS text)
        {%- endif %}
        END
    {%- endset -%}
    {%- set output -%}
        {%- if chosen == 'score' -%}
            CASE WHEN {{ is_float32 }} THEN cast({{ text }} AS real) ELSE {{ polars_eval._double(text) }} END
        {%- else -%}
            cast({{ text }} AS boolean)
        {%- endif -%}
    {%- endset -%}
    {%- set counts = ['(' ~ (count or 'eval_count') ~ ') AS __eval_dbt_copies', 'eval_digits AS __eval_dbt_digits'] -%}
    {%- set outputs = [output ~ ' AS ' ~ polars_eval._chosen(), is_float32 ~ ' AS __eval_dbt_is_float32'] -%}
    {{ polars_eval._select_with_defaults(['*'] + keys + counts + (outputs if chosen else []), relation, {
        'eval_count': 1, 'eval_digits': 'NULL::integer', 'y_pred': 'NULL::point', 'y_score': 'NULL::point',
    }) }}
{%- endmacro %}

{# The fault that the names of such a relation's columns show. A row of nulls has those names, and takes no scan. #}
{% macro _unlisted_names_fault(options, chosen) -%}
    {%- set read = ['eval_digits'] + ([] if options.get('count') else ['eval_count'])
        + (['y_pred', 'y_score'] if chosen else []) -%}
    (
        WITH names AS (
            SELECT jsonb_object_keys(to_jsonb(__eval_blank.*)) AS name
            FROM (
                SELECT no_rows.* FROM (SELECT 1) one
                LEFT JOIN (SELECT * FROM __eval_dbt_rows WHERE false) no_rows ON true
            ) __eval_blank
        )
        SELECT 'column ' || quote_ident(min(name)) || ' is not in lower case; select it AS ' || lower(name)
        FROM names WHERE lower(name) IN ('{{ read | join("', '") }}')
        GROUP BY lower(name) HAVING NOT bool_or(name = lower(name))
        {%- if options.get('weight') is none %}
        UNION ALL
        SELECT {{ polars_eval._literal(polars_eval._weight_ignored()) }}
        FROM names HAVING bool_or(lower(name) = 'eval_count') AND bool_or(lower(name) = 'weight')
        {%- endif %}
        LIMIT 1
    )
{%- endmacro %}
