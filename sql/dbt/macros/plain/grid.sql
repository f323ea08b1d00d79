{# Private: the grid of a stored tally, and the mistakes that its rounding can cause. #}

{# The scale of the one of some bands that the float `wide` is in. It looks among eights first. #}
{% macro _scale(wide, bands) -%}
    CASE
        {%- for eight in bands | batch(8) | list | reverse %}
        {{ 'ELSE' if loop.last else 'WHEN ' ~ wide ~ ' >= ' ~ eight[0].split()[0] ~ ' THEN' }} CASE
            {%- for band in eight | reverse %} WHEN {{ wide }} >= {{ band.split() | join(' THEN ') }}{% endfor %}
            {{- ' ELSE 1e0' if loop.last }} END
        {%- endfor %}
    END
{%- endmacro %}

{# The largest point of the grid that the float `wide` reaches, given the `scale` of its band. Only with one digit
   does a band start between two multiples of its step, at 1.1. #}
{% macro _on_grid(wide, scale, is_float32, digits) -%}
    {%- set step = 'floor(' ~ wide ~ ' * ' ~ scale ~ ')' -%}
    CASE
        WHEN {{ digits }} = 1 AND {{ wide }} < 2 AND {{ wide }} >= {{ polars_eval._edge(is_float32, '11e-1') }}
            THEN 11e-1
        {%- for tried in ('(' ~ step ~ ' + 1) / ' ~ scale, step ~ ' / ' ~ scale) %}
        WHEN {{ wide }} >= {{ polars_eval._edge(is_float32, tried) }} THEN {{ tried }}
        {%- endfor %}
        ELSE ({{ step }} - 1) / {{ scale }}
    END
{%- endmacro %}

{# __eval_rows with the `scale` of the band of its score, which is `wide` as a 64-bit float. #}
{% macro _with_scale(digits) -%}
    {%- set narrow, wide = polars_eval._bands()[digits] -%}
    SELECT *, {{ polars_eval._double(
        'CASE WHEN is_float32 THEN ' ~ polars_eval._scale('wide', narrow)
            ~ ' ELSE ' ~ polars_eval._scale('wide', wide) ~ ' END'
    ) }} AS scale
    FROM __eval_rows
{%- endmacro %}

{# The column that _off_grid_fault reads: the scale at the threshold of the model `name`, at the row's digits. #}
{% macro _threshold_scale(name) -%}
    {%- set found = [] -%}
    {%- for digits, (_, bands) in polars_eval._bands().items() -%}
        {%- do found.append('WHEN ' ~ digits ~ ' THEN ' ~ polars_eval._scale(name ~ '_limit', bands)) -%}
    {%- endfor %},
    {{ polars_eval._double('CASE digits ' ~ found | join('\n') ~ ' END') }} AS {{ name }}_scale
{%- endmacro %}

{# The fault of a threshold between two points of the grid, when a rounded row lies on the lower: it may have reached
   the threshold. `counts` is true for the rows that count. #}
{% macro _off_grid_fault(name, counts) -%}
    {%- set limit, scale = name ~ '_limit', name ~ '_scale' -%}
    {%- set below = polars_eval._on_grid(limit, scale, 'false', 'digits') -%}
    WHEN CASE WHEN digits > 0 AND {{ counts }} AND NOT {{ polars_eval._is_whole(limit) }}
        THEN NOT {{ polars_eval._reaches(name) }} AND {{ name }} = {{ polars_eval._edge(name ~ '_is_float32', below) }}
    END THEN 'threshold ' || {{ polars_eval._show(limit) }} || ' is off the grid of a tally with digits='
        || {{ polars_eval._show('digits') }} || ', which has lost the scores between ' || {{ polars_eval._show(below) }}
        || ' and ' || {{ polars_eval._show('(floor(' ~ below ~ ' * ' ~ scale ~ ' + 5e-1) + 1) / ' ~ scale) }}
        || '; pass one of those two, or tally with more digits'
{%- endmacro %}

{# The aggregates `coarsest` and `finest` of the rows' digits. Exact scores are stored as 0, and are the finest. #}
{% macro _digit_range() -%}
    {%- set fineness = 'CASE digits WHEN 0 THEN 99 ELSE digits END' -%}
    min({{ fineness }}) AS coarsest, max({{ fineness }}) AS finest
{%- endmacro %}

{# The fault of scores that are rounded to different digits, from the ends of their _digit_range. #}
{% macro _mixed_digits_fault(coarsest, finest) -%}
    CASE WHEN {{ coarsest }} < {{ finest }}
        THEN 'the table stacks tallies of different digits, as its eval_digits shows; tally it again with digits='
            || {{ polars_eval._show(coarsest) }}
    END
{%- endmacro %}

{# The fault of a ranking in which rounding may have tied over a quarter of the pairs. It reads the scores `name` of
   __eval_cells, with the amounts as shares so that their products stay in range. #}
{% macro _ties_fault(name, options) -%}
    {%- set share = 'sum(tied) / nullif(sum(pairs), 0)' -%}
    (
        SELECT CASE WHEN max(has_fractions) = 1 AND max(is_rounded) = 1 AND {{ share }} > 0.25
            THEN {{ polars_eval._show(polars_eval._counted('round(100 * ' ~ share ~ ')')) }}
                || '% of the pairs of a positive and a negative tie in this tally, so its rounding decides the result; '
                || 'tally with more digits, or digits=none if the ties are real'
        END
        FROM (
            SELECT
                sum(pos * neg) AS tied, sum(pos) * sum(neg) AS pairs, max(is_rounded) AS is_rounded,
                max(CASE WHEN {{ polars_eval._is_whole('score') }} THEN 0 ELSE 1 END) AS has_fractions
            FROM (
                SELECT
                    __eval_key, {{ polars_eval._double(name) }} AS score,
                    max(CASE WHEN coarsest < 99 THEN 1 ELSE 0 END) AS is_rounded,
                    sum(CASE WHEN actual THEN amount ELSE 0 END) / sum(sum(amount)) OVER () AS pos,
                    sum(CASE WHEN actual THEN 0 ELSE amount END) / sum(sum(amount)) OVER () AS neg
                FROM __eval_cells
                WHERE kept AND amount > 0
                {{- ' AND EXISTS (SELECT 1 FROM __eval_rows WHERE digits > 0)' if options.has_digits == 'maybe' }}
                GROUP BY __eval_key, {{ name }}
            ) steps
            GROUP BY __eval_key
        ) areas
    )
{%- endmacro %}
