{# Private: the mistakes that can be made in reading a stored tally. Each fault is a query for _guard. #}

{# The faults that the names of the relation's columns show. A row of nulls has those names, and takes no scan. #}
{% macro _column_faults(options, outputs) -%}
    {%- set read = ['eval_digits'] + ([] if 'count' in options else ['eval_count'])
        + (['y_pred', 'y_score'] if polars_eval._chosen() in outputs else []) -%}
    WITH names AS (
        SELECT jsonb_object_keys(to_jsonb(__eval_blank.*)) AS name
        FROM (
            SELECT no_rows.* FROM (SELECT 1) one LEFT JOIN (SELECT * FROM __eval_dbt_rows WHERE false) no_rows ON true
        ) __eval_blank
    )
    SELECT 'column ' || quote_ident(min(name)) || ' is not in lower case; select it AS ' || lower(name)
    FROM names WHERE lower(name) IN ('{{ read | join("', '") }}')
    GROUP BY lower(name) HAVING NOT bool_or(name = lower(name))
    {%- if 'weight' not in options %}
    UNION ALL
    SELECT 'the table is a tally with a column weight, which this call would ignore; '
        || 'pass weight=''weight'', or drop the column'
    FROM names HAVING bool_or(lower(name) = 'eval_count') AND bool_or(lower(name) = 'weight')
    {%- endif %}
{%- endmacro %}

{# The queries of what a tally's rounding can do to the `models` of _cells. Only the AUC's bounds allow for ties. #}
{% macro _rounding_faults(models, options, groups, reads, kept, counts) %}
    {% set faults = [] %}
    {% for name, model in models.items() %}
        {% if model.threshold is not none %}
            {% do faults.append(polars_eval._off_grid_fault(name, counts)) %}
        {% elif reads == 'scores' and not options.get('bounds') %}
            {% do faults.append(polars_eval._ties_fault(name, kept, polars_eval._positive('y', options), groups)) %}
        {% endif %}
    {% endfor %}
    {{ return([polars_eval._mixed_digits_fault()] + faults if faults or reads == 'scores' else []) }}
{% endmacro %}

{# The fault of scores rounded to different digits, unless they are being tallied to the coarsest `digits` or fewer.
   Exact scores are stored as 0, and are the finest. #}
{% macro _mixed_digits_fault(digits=0) -%}
    SELECT 'the table stacks tallies of different digits (eval_digits '
        || string_agg(DISTINCT {{ polars_eval._text('digits') }}, ', ')
        || '); tally it again with digits=' || min(nullif(digits, 0))
    FROM __eval_tallied
    HAVING min(digits) < max(digits) AND {{ digits }} NOT BETWEEN 1 AND min(nullif(digits, 0))
{%- endmacro %}

{# The fault of a threshold between two points of the grid, when rounded rows lie on the lower: any of them may have
   reached it. `counts` is true for the rows that count. #}
{% macro _off_grid_fault(name, counts) -%}
    {%- set array = dbt.type_float() ~ '[]' -%}
    SELECT
        'threshold ' || wide || ' is off the grid of a tally with digits=' || digits
            || ', which has lost the scores between ' || below || ' and ' || (floor(below * scale + 0.5) + 1) / scale
            || '; pass one of those two, or tally with more digits'
    FROM (
        SELECT *, {{ polars_eval._on_grid(false) }} AS below
        FROM (
            SELECT missed.*, lows[width_bucket(wide, lows)] AS low, scales[width_bucket(wide, lows)] AS scale
            FROM (
                SELECT DISTINCT
                    digits, {{ name }} AS score, {{ name }}_is_float32 AS is_float32,
                    {{ polars_eval._double(name ~ '_threshold') }} AS wide
                FROM __eval_tallied WHERE {{ counts }} AND NOT {{ polars_eval._reaches(name) }}
            ) missed
            JOIN (VALUES
                {%- for digits, (_, bands) in polars_eval._bands().items() %}
                ({{ digits }}, cast('{{ bands.low }}' AS {{ array }}), cast('{{ bands.scale }}' AS {{ array }}))
                {{- ',' if not loop.last }}
                {%- endfor %}
            ) grids (digits, lows, scales) USING (digits)
            WHERE wide <> floor(wide) OFFSET 0
        ) banded
    ) placed
    WHERE score = CASE WHEN is_float32 THEN cast(below AS real) ELSE below END
{%- endmacro %}

{# The fault of a ranking in which rounding may have tied over a quarter of the pairs. It reads the scores `name` of
   __eval_sums. Products of tiny weights stay in range as numerics. #}
{% macro _ties_fault(name, kept, positive, groups) -%}
    SELECT
        round(100 * sum(tied) / nullif(sum(pairs), 0)) || '% of the pairs of a positive and a negative tie in this '
            || 'tally, so its rounding decides the result; tally with more digits, or digits=none if the ties are real'
    FROM (
        SELECT sum(pos * neg) AS tied, sum(pos) * sum(neg) AS pairs, bool_or(score <> floor(score)) AS has_fractions
        FROM (
            SELECT
                {{ groups.lead }}{{ name }} AS score,
                sum(CASE WHEN {{ positive }} THEN cast(amount AS numeric) ELSE 0 END) AS pos,
                sum(CASE WHEN {{ positive }} THEN 0 ELSE cast(amount AS numeric) END) AS neg
            FROM __eval_sums
            WHERE {{ kept }} AND amount > 0 AND EXISTS (SELECT 1 FROM __eval_tallied WHERE digits > 0)
            GROUP BY {{ groups.lead }}{{ name }}
        ) steps
        {{ groups.group_by }}
    ) areas
    HAVING bool_or(has_fractions) AND 4 * sum(tied) > sum(pairs)
{%- endmacro %}
