{# Private: which columns a gate reads. Here `model` is dbt's node of the running test. #}

{# The model's output, as an expression and what must be added to the rows for it.
   `wanted` is 'score', 'prediction', or 'either'. A named column is never replaced. #}
{% macro _output(y_pred, y_score, wanted) %}
    {% set is_named = y_pred != 'y_pred' or 'y_pred' in (model.get('test_metadata') or {}).get('kwargs', {}) %}
    {% if y_score is not none and (wanted == 'score' or not is_named) %}
        {{ return((y_score, [])) }}
    {% elif is_named or wanted == 'prediction' %}
        {{ return((y_pred, [])) }}
    {% endif %}
    {# DuckDB chooses, since dbt compiles a test whether or not its model exists. A column wins over an
       alias of the same name, so only an absent one has the type of its stand-in. #}
    {% set absent = 'STRUCT(absent BOOLEAN)' %}
    {% set chosen %}
        struct_extract({'y_pred': y_pred, 'y_score': y_score}, CASE
            WHEN typeof(y_pred) = '{{ absent }}' AND typeof(y_score) = '{{ absent }}'
                THEN 'the model has no column y_pred or y_score; name its output with y_pred: or y_score:'
            WHEN typeof(y_pred) = '{{ absent }}' THEN 'y_score'
            WHEN typeof(y_score) = '{{ absent }}' OR {{ wanted != 'score' }} THEN 'y_pred'
            WHEN regexp_full_match(typeof(y_pred), 'FLOAT|DOUBLE|DECIMAL.*') THEN 'y_pred'
            ELSE 'y_score'
        END) AS "y_pred or y_score"
    {% endset %}
    {{ return(('"y_pred or y_score"', ['NULL::' ~ absent ~ ' AS y_pred', 'NULL::' ~ absent ~ ' AS y_score', chosen])) }}
{% endmacro %}

{# True where a column of any type has a value, which is all that counting rows needs. #}
{% macro _has_value(column) -%}
    CASE
        WHEN typeof({{ column }}) IN ('FLOAT', 'DOUBLE') AND isnan(TRY_CAST(({{ column }}) AS DOUBLE))
            THEN error({{ polars_eval._literal(column ~ ' holds NaN; replace it, with NULL to leave a row out') }})
        WHEN ({{ column }}) IS NOT NULL THEN true
    END
{%- endmacro %}

{# The entries of `by` that are expressions, each as a column named by its own text. #}
{% macro _computed_keys(relation, by) %}
    {% set computed = [] %}
    {% for key in ([by] if by is string else by if by is sequence else []) %}
        {% if key is string and not polars_eval._is_name(relation, key) %}
            {% do computed.append('(' ~ key ~ ') AS "' ~ key | replace('"', '""') ~ '"') %}
        {% endif %}
    {% endfor %}
    {{ return(computed) }}
{% endmacro %}

{# Any text can name a column, so the model is asked. Where it may not exist, the text's look decides. #}
{% macro _is_name(relation, text) %}
    {% if modules.re.fullmatch('\\w+', text) %}{{ return(true) }}{% endif %}
    {% if execute and flags.WHICH in ('build', 'test', 'retry') and '__dbt__cte__' not in relation | string %}
        {% set columns = run_query('DESCRIBE SELECT * FROM ' ~ relation).columns[0].values() %}
        {{ return(text | lower in columns | map('lower') | list) }}
    {% endif %}
    {% set sql = '\\w\\(|::|[\'"<>=]|\\s[-+*/%|]+\\s'
        ~ '|\\s(IS|IN|LIKE|BETWEEN|WHEN)\\s|(?i:\\sis (not )?null|^case when )' %}
    {{ return(not modules.re.search(sql, text)) }}
{% endmacro %}
