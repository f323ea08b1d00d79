{# Private: tails and limits from the normal distribution, for a database that has no distributions. #}

{# Hastings' approximation of the normal tail (Abramowitz and Stegun, 26.2.17), which is within 1e-7. #}
{% macro _hastings() %}
    {{ return((0.2316419, [0.319381530, -0.356563782, 1.781477937, -1.821255978, 1.330274429], 0.3989422804014327)) }}
{% endmacro %}

{# The chance that a standard normal is above the column `z`. Beyond 36, exp would raise an underflow. #}
{% macro _normal_tail(z) -%}
    {%- set rate, terms, peak = polars_eval._hastings() -%}
    CASE WHEN {{ z }} = 0 THEN 0.5 ELSE CASE WHEN {{ z }} < 0 THEN 1 ELSE 0 END + sign({{ z }}) * CASE
        WHEN abs({{ z }}) > 36 THEN 0
        ELSE {{ peak }} * exp(-{{ z }} * {{ z }} / 2) * (
            {%- for term in terms %}
            {{ '+' if not loop.first }} {{ term }} / power(1 + {{ rate }} * abs({{ z }}), {{ loop.index }})
            {%- endfor %}
        )
    END END
{%- endmacro %}

{# The z that has `level` between -z and z, found by halving. #}
{% macro _critical(level) %}
    {% set rate, terms, peak = polars_eval._hastings() %}
    {% set found = namespace(z=0, series=0) %}
    {% for step in range(40) %}
        {% set z = found.z + 8 / 2 ** step %}
        {% set found.series = 0 %}
        {% for term in terms %}{% set found.series = found.series + term / (1 + rate * z) ** loop.index %}{% endfor %}
        {% if 2 * peak * 2.718281828459045 ** (-z * z / 2) * found.series > 1 - level %}{% set found.z = z %}{% endif %}
    {% endfor %}
    {{ return(found.z) }}
{% endmacro %}

{# The z with the same tail as a positive `t` of the column `degrees`, by Wallace's formula.
   Null degrees are infinite. #}
{% macro _t_as_z(t) -%}
    coalesce((8 * degrees + 1) / (8 * degrees + 3) * sqrt(degrees * ln(1 + power({{ t }}, 2) / degrees)), {{ t }})
{%- endmacro %}

{# The inverse of _t_as_z. #}
{% macro _z_as_t(z) -%}
    coalesce(sqrt(degrees * (exp(power({{ z }} * (8 * degrees + 3) / (8 * degrees + 1), 2) / degrees) - 1)), {{ z }})
{%- endmacro %}

{# A z whose normal tail is the chance of at least `hits` beside `misses`, when a hit has the given odds. Camp and
   Paulson's cube root keeps it close to the binomial tail for a few rows, and for a rare class. #}
{% macro _binomial_z(hits, misses, odds) -%}
    {%- set a, b = polars_eval._double('nullif(' ~ hits ~ ', 0)'), polars_eval._double(misses ~ ' + 1') -%}
    {%- set root = 'cbrt(' ~ odds ~ ' * ' ~ b ~ ' / ' ~ a ~ ')' -%}
    CASE WHEN {{ hits }} = 0 THEN -40 ELSE
        (1 - 1 / (9 * {{ a }}) - (1 - 1 / (9 * {{ b }})) * {{ root }})
        / sqrt(1 / (9 * {{ a }}) + power({{ root }}, 2) / (9 * {{ b }}))
    END
{%- endmacro %}
