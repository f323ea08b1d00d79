{# Private: the functions of polars_eval/_inference/distributions.py, each as one portable SQL expression.
   `level` is a number, and the other arguments are float columns. Null or out of range gives null.
   PostgreSQL raises where exp underflows, so no exponent goes below -650. #}

{# The two-sided p-value of a normal statistic, by Hastings' formula (Abramowitz and Stegun, 26.2.17). #}
{% macro _normal_p(z) -%}
    CASE WHEN abs({{ z }}) < 1e-8 THEN 1 WHEN abs({{ z }}) > 36 THEN 0 ELSE
        {{ polars_eval._normal_tail('abs(' ~ z ~ ')') }} * 2
    END
{%- endmacro %}

{# The chance that a standard normal is above a `z` from 0 to 36, to within 1e-7. #}
{% macro _normal_tail(z) -%}
    0.3989422804014327 * exp(-power({{ z }}, 2) / 2) * (
        {%- for term in (0.319381530, -0.356563782, 1.781477937, -1.821255978, 1.330274429) %}
        {{ '+' if not loop.first }} {{ term }} / power(1 + 0.2316419 * {{ z }}, {{ loop.index }})
        {%- endfor %}
    )
{%- endmacro %}

{# Craig's formula makes the p-value of t a weighted mean of (1 + stretch * t² / degrees) ^ (-degrees / 2).
   These are `size` pairs of a stretch and a weight, by the midpoint rule for stretch = cosh²(0.75 sinh(x)). #}
{% macro _craig_points(size) %}
    {% set e, points, scaled = 2.718281828459045, [], [] %}
    {% for place in range(size) %}
        {% set rise = e ** ((place + 0.5) * 3.5 / size) %}
        {% set growth = e ** (0.75 * (rise - 1 / rise) / 2) %}
        {% set cosh = (growth + 1 / growth) / 2 %}
        {% do points.append((cosh ** 2, (rise + 1 / rise) / cosh)) %}
    {% endfor %}
    {% set total = points | sum(attribute=1) %}
    {% for stretch, weight in points %}
        {% do scaled.append((stretch, weight / total)) %}
    {% endfor %}
    {{ return(scaled) }}
{% endmacro %}

{# The two-sided p-value of a t statistic. Beyond 1e8 degrees of freedom it no longer changes. #}
{% macro _t_p(t, degrees) -%}
    {%- set n = 'least(' ~ degrees ~ ', 1e8)' -%}
    CASE WHEN {{ degrees }} > 0 THEN CASE
        WHEN abs({{ t }}) < 1e-8 THEN 1
        WHEN abs({{ t }}) > 1e100 THEN 0
        WHEN {{ t }} IS NOT NULL THEN
            {%- for stretch, weight in polars_eval._craig_points(16) %}
            {{ '+' if not loop.first }} {{ weight }}
                * exp(greatest(-{{ n }} / 2 * ln(1 + {{ stretch }} * {{ t }} * {{ t }} / {{ n }}), -650))
            {%- endfor %}
    END END
{%- endmacro %}

{# The number n ln(1 + t² / n) for the critical t of n degrees of freedom, found by halving as dbt compiles. #}
{% macro _critical_square(level, n) %}
    {% set points, found = polars_eval._craig_points(40), namespace(square=0, p=0) %}
    {% for step in range(40) %}
        {% set square = found.square + 64 / 2 ** step %}
        {% set t_squared = n * (2.718281828459045 ** (square / n) - 1) %}
        {% set found.p = 0 %}
        {% for stretch, weight in points %}
            {% set found.p = found.p + weight * (1 + stretch * t_squared / n) ** (-n / 2) %}
        {% endfor %}
        {% if found.p > 1 - level %}{% set found.square = square %}{% endif %}
    {% endfor %}
    {{ return(found.square) }}
{% endmacro %}

{# The z that has `level` between -z and z. #}
{% macro _normal_critical(level) -%}
    {{ polars_eval._double(polars_eval._critical_square(level, 1e8) ** 0.5) }}
{%- endmacro %}

{# The same for t, from 1 degree of freedom up. _critical_square is nearly a straight line in 1 / n, so the SQL is
   the polynomial through a few of its values, in Newton's form. #}
{% macro _t_critical(level, degrees) -%}
    {%- set n, terms = 'least(' ~ degrees ~ ', 1e8)', [] -%}
    {%- for inverse in (1e-8, 0.07, 0.25, 0.5, 0.75, 0.93, 1) -%}
        {%- set difference = namespace(value=polars_eval._critical_square(level, 1 / inverse)) -%}
        {%- for earlier, coefficient in terms -%}
            {%- set difference.value = (difference.value - coefficient) / (inverse - earlier) -%}
        {%- endfor -%}
        {%- do terms.append((inverse, difference.value)) -%}
    {%- endfor -%}
    CASE WHEN {{ degrees }} >= 1 THEN sqrt({{ n }} * (exp((
        {%- for inverse, coefficient in terms %}
        {{ coefficient }}{% if not loop.last %} + (1 / {{ n }} - {{ inverse }}) * ({% endif %}
        {%- endfor %}{{ ')' * terms | length }} / {{ n }}) - 1)) END
{%- endmacro %}

{# The chance of `hits` successes before more than `misses` failures, which must be a whole number under 10. #}
{% macro _before_few_misses(hits, misses, rate) -%}
    exp(greatest({{ hits }} * ln({{ rate }}) + ln(
        {%- for miss in range(1, 10) %}
        1 + CASE WHEN {{ misses }} < {{ miss }} THEN 0
            ELSE ({{ hits }} + {{ miss - 1 }}) * (1 - {{ rate }}) / {{ miss }} * (
        {%- endfor %}1{{ ') END' * 9 }}
    ), -650))
{%- endmacro %}

{# The chance of `count` or more successes in `total` trials. It is an exact sum if either outcome is rare. Otherwise
   the root of the deviance is nearly normal, once a third is taken from each of the beta distribution's shapes. #}
{% macro _binomial_at_least(count, total, rate) -%}
    {%- set misses = '(' ~ total ~ ' - ' ~ count ~ ')' -%}
    {%- set a, b, both = '(' ~ count ~ ' - 1 / 3e0)', '(' ~ misses ~ ' + 2 / 3e0)', '(' ~ total ~ ' + 1 / 3e0)' -%}
    {%- set deviance -%}
        2 * ({{ a }} * ln({{ a }} / {{ both }} / {{ rate }}) + {{ b }} * ln({{ b }} / {{ both }} / (1 - {{ rate }})))
        * (1 + (1 / {{ a }} + 1 / {{ b }} - 1 / {{ both }}) / 18)
    {%- endset -%}
    {%- set z = 'sqrt(least(abs(' ~ deviance ~ '), 1296))' -%}
    CASE
        WHEN {{ count }} = 0 THEN 1
        WHEN NOT coalesce({{ count }} > 0 AND {{ misses }} >= 0 AND {{ rate }} BETWEEN 0 AND 1, false) THEN NULL
        WHEN {{ rate }} IN (0, 1) THEN {{ rate }}
        WHEN {{ misses }} < 10 THEN {{ polars_eval._before_few_misses(count, misses, rate) }}
        WHEN {{ count }} <= 10 THEN greatest(1 - {{ polars_eval._before_few_misses(
            '(' ~ misses ~ ' + 1)', '(' ~ count ~ ' - 1)', '(1 - ' ~ rate ~ ')'
        ) }}, 0)
        ELSE abs(CASE WHEN {{ a }} < {{ both }} * {{ rate }} THEN 1 ELSE 0 END - {{ polars_eval._normal_tail(z) }})
    END
{%- endmacro %}

{# The chance that Kolmogorov's statistic is above `x`, by whichever of its two series converges the faster. #}
{% macro _kolmogorov_tail(x) -%}
    CASE
        WHEN {{ x }} < 0.15 THEN 1
        WHEN {{ x }} < 1 THEN 1 - 2.5066282746310002e0 / {{ x }} * (
            {%- for k in (1, 3) %}
            {{ '+' if not loop.first }} exp(-{{ k * k }} * 1.2337005501361697e0 / power({{ x }}, 2))
            {%- endfor %})
        WHEN {{ x }} < 18 THEN 2 * (0
            {%- for k in (1, 2, 3, 4) %}
            {{ loop.cycle('+', '-') }} exp(greatest(-{{ 2 * k * k }} * power({{ x }}, 2), -650))
            {%- endfor %})
        WHEN {{ x }} >= 18 THEN 0
    END
{%- endmacro %}

{# The logarithm of a factorial, but for a constant, by Stirling's series seven places on. #}
{% macro _log_factorial(n) -%}
    {%- set z = '(' ~ n ~ ' + 8)' -%}
    (({{ z }} - 5e-1) * ln({{ z }}) - {{ z }}
        + (1 - (1 - 2 / (7 * power({{ z }}, 2))) / (30 * power({{ z }}, 2))) / (12 * {{ z }})
        - ln({% for step in range(1, 8) %}({{ n }} + {{ step }}){{ ' * ' if not loop.last }}{% endfor %}))
{%- endmacro %}

{# The logarithm of the number of ways to choose `chosen` of `total`. #}
{% macro _log_choose(total, chosen) -%}
    CASE WHEN {{ chosen }} BETWEEN 0 AND {{ total }} THEN
        {{ polars_eval._log_factorial(total) }} - {{ polars_eval._log_factorial(chosen) }}
        - {{ polars_eval._log_factorial(total ~ ' - ' ~ chosen) }} - 0.9189385332046727e0
    END
{%- endmacro %}
