{# Private: eval_gate in plain SQL.
   Through JSON, any column can be looked up by name, and a 32-bit 0.7 meets that bound. #}

{# The checks as rows of VALUES: their order, bound, metric, limit, and the names that the column may have.
   Unless dropped rows have a bound, a last check, with a null order, holds them to 0. #}
{% macro _checks(options) %}
    {% set checks, synonyms = [], polars_eval._synonyms() %}
    {% for bound in ('at_least', 'at_most') if options[bound] is not none %}
        {% if options[bound] is not mapping %}
            {% do polars_eval._refuse('at_least and at_most each take a mapping such as {recall: 0.8}') %}
        {% endif %}
        {% for name, limit in options[bound].items() %}
            {% set number = limit | float(none) %}
            {% if number is none or number != number %}
                {% do polars_eval._refuse(bound ~ ' of ' ~ name ~ " got '" ~ limit ~ "'; pass a number") %}
            {% endif %}
            {% do checks.append([
                checks | length, polars_eval._literal(bound), polars_eval._literal(name),
                polars_eval._literal(synonyms.get(name, name)), name in polars_eval._routes(),
                polars_eval._number(number),
            ] | join(', ')) %}
        {% endfor %}
    {% endfor %}
    {% if options.max_dropped is not none %}
        {% set limit = polars_eval._limit('max_dropped', options.max_dropped, 1) %}
        {% do checks.append(checks | length ~ ", 'at_most', 'dropped_share', NULL, false, " ~ limit) %}
    {% endif %}
    {% if not checks %}
        {% do polars_eval._refuse('gate has no bounds; pass at_least or at_most, such as {recall: 0.8}') %}
    {% endif %}
    {% if options.max_dropped is none and 'n_dropped' not in (options.at_most or {}) %}
        {% do checks.append("NULL, 'at_most', 'n_dropped', 'n_dropped', false, 0") %}
    {% endif %}
    {{ return(checks) }}
{% endmacro %}

{# The columns of eval_gate. Joining to one row leaves an empty table with a row of nulls, which fails. With no rows
   the cells are 0, which must not pass for having made no mistakes. #}
{% macro postgres___gate(result, options) -%}
    {%- if not execute %}{{ return('') }}{% endif -%}
    {%- set groups = polars_eval._groups(options.by) -%}
    {%- set faults -%}
        SELECT CASE
            WHEN is_empty THEN NULL
            WHEN canonical IS NULL THEN CASE WHEN NOT has_sizes
                THEN 'max_dropped needs the numeric columns n and n_dropped; '
                    || 'gate a result that has them, or leave it out'
            END
            WHEN NOT is_found THEN bound || ' column ' || quote_literal(metric) || ' is not in the table; pass one of '
                || (SELECT string_agg(known, ', ') FROM jsonb_object_keys(fields) known)
            WHEN held !~ '^(true|false|-?Infinity|[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?)$'
                THEN bound || ' column ' || quote_literal(metric) || ' holds ' || quote_literal(held)
                    || ', not a number'
        END AS fault
        FROM __eval_found
    {%- endset -%}
    WITH __eval_results AS (
        SELECT
            {% for name in groups.names %}
                gated.{{ polars_eval._quoted(name) }} AS {{ groups.columns[loop.index0] }},
            {% endfor -%}
            to_jsonb(gated.*) AS fields, row_number() OVER () AS place
        FROM {{ result }} gated
    ),
    __eval_found AS (
        SELECT
            {{ groups.lead }}place, fields, fields IS NULL AS is_empty, step, bound, canonical, limit_value,
            coalesce(CASE WHEN is_metric THEN lower(found.key) END, name) AS metric,
            found.key IS NOT NULL AS is_found, found.value AS held,
            {%- for name in ('n', 'n_dropped') %}
            CASE WHEN jsonb_typeof(fields -> '{{ name }}') = 'number'
                THEN {{ polars_eval._double("fields ->> '" ~ name ~ "'") }}
            END AS {{ name }},
            {%- endfor %}
            coalesce(
                jsonb_typeof(fields -> 'n') IN ('number', 'null')
                    AND jsonb_typeof(fields -> 'n_dropped') IN ('number', 'null'),
                false
            ) AS has_sizes
        FROM (VALUES
            ({{ polars_eval._checks(options) | join('),\n            (') }})
        ) checks (step, bound, name, canonical, is_metric, limit_value)
        LEFT JOIN __eval_results ON true
        LEFT JOIN LATERAL (
            SELECT * FROM jsonb_each_text(fields) WHERE key = name OR is_metric AND lower(key) IN (name, canonical)
            ORDER BY key <> name, lower(key) <> name LIMIT 1
        ) found ON true
        WHERE step IS NOT NULL OR jsonb_typeof(fields -> 'n_dropped') = 'number' AND fields -> 'n_dropped' > '0'
    ),
    __eval_checks AS (
        SELECT *, CASE bound WHEN 'at_least' THEN 1 ELSE -1 END AS side, CASE
            WHEN canonical IS NULL THEN n_dropped / nullif(n + n_dropped, 0)
            WHEN n = 0 AND metric IN ('tp', 'fp', 'fn', 'tn') THEN NULL
            ELSE {{ polars_eval._double("CASE held WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE held END") }}
        END AS value
        FROM __eval_found WHERE {{ polars_eval._guard([faults]) }} OFFSET 0
    )
    {%- set slack = 'CASE WHEN ' ~ polars_eval._is_finite('limit_value')
        ~ ' THEN 1e-12 * abs(limit_value) ELSE 0 END' %}
    {{ polars_eval._finish(groups, dict(
        polars_eval._as_they_are('metric value bound limit_value'),
        passed='coalesce(side * value >= side * limit_value - ' ~ slack ~ ', false)'
    ), '__eval_checks', ['place', 'step']) }}
{%- endmacro %}
