{# Private: how far two models differ on the same rows. Each method reads __eval_cells of the models `a` and `b`, and
   gives a query with the keys, the sizes, `estimate_a, estimate_b, std_error`, and:
       z        the statistic whose normal tail is the one-sided p-value, or null for too few rows
       centre   the middle of the limits
       reach    the standard error that the limits use, which allows for events that were too rare to be seen
       degrees  those of the limits' t, or null for the normal #}

{# A proportion of the same rows under both models: McNemar's test, with Bonett and Price's limits. #}
{% macro _by_mcnemar(proportion, groups) -%}
    {%- set rows, sign = proportion.rows, '=' if proportion.of_hits else '<>' -%}
    SELECT
        *, a / total AS estimate_a, b / total AS estimate_b,
        sqrt(greatest(discordant - power(a - b, 2) / total, 0)) / total AS std_error,
        CASE WHEN total > 0 THEN {{ polars_eval._binomial_z(
            '(discordant + abs(a - b)) / 2', '(discordant - abs(a - b)) / 2', 1
        ) }} END AS z,
        (a - b) / (total + 2) AS centre, sqrt(discordant + 2 - power(a - b, 2) / (total + 2)) / (total + 2) AS reach,
        {{ polars_eval._double('NULL') }} AS degrees
    FROM (
        SELECT
            {{ groups.lead }}{{ polars_eval._sizes() }}, nullif({{ polars_eval._rows_where(rows) }}, 0) AS total,
            {{ polars_eval._rows_where(rows ~ ' AND a ' ~ sign ~ ' actual') }} AS a,
            {{ polars_eval._rows_where(rows ~ ' AND b ' ~ sign ~ ' actual') }} AS b,
            {{ polars_eval._rows_where(rows ~ ' AND (a = actual) <> (b = actual)') }} AS discordant
        FROM __eval_cells {{ groups.group_by }}
    ) counts
{%- endmacro %}

{# How many kept rows meet a condition, as a float. `over` makes it a window. #}
{% macro _rows_where(condition, over='') -%}
    sum(CASE WHEN kept AND {{ condition }} THEN {{ polars_eval._double('size') }} ELSE 0 END) {{ over }}
{%- endmacro %}

{# The columns of a method from a query of `estimate_a, estimate_b, variance, fewest`, the size of the smaller class,
   and `unseen`, a variance to add where events are few. A small class gets Student's t. #}
{% macro _by_wald(estimates) -%}
    SELECT *, CASE WHEN centre = 0 THEN 0 * reach ELSE {{ polars_eval._t_as_z('abs(centre) / nullif(reach, 0)') }} END AS z
    FROM (
        SELECT
            *, sqrt(variance) AS std_error, estimate_a - estimate_b AS centre,
            CASE WHEN fewest > 1 THEN sqrt(variance + unseen) END AS reach,
            CASE WHEN fewest > 1 AND fewest < {{ polars_eval._enough().rows }} THEN {{ polars_eval._double('fewest - 1') }} END AS degrees
        FROM ({{ estimates }}) estimates
    ) spreads
{%- endmacro %}

{# The AUC: DeLong's test. A row's place is the share of the other class that scores below it, a tie counting half. #}
{% macro _by_delong(groups) -%}
    {%- set positives, negatives = polars_eval._rows_where('actual'), polars_eval._rows_where('NOT actual') -%}
    {%- set estimates -%}
    SELECT *, CASE
        WHEN variance < 1e-24
            OR fewest * least(estimate_a, 1 - estimate_a, estimate_b, 1 - estimate_b) < {{ polars_eval._enough().misplaced }}
        THEN 2 / nullif(fewest * fewest, 0) ELSE 0
    END AS unseen
    FROM (
        SELECT
            {{ groups.lead }}{{ polars_eval._sizes() }}, least({{ positives }}, {{ negatives }}) AS fewest,
            {%- for model in ('a', 'b') %}
            sum(CASE WHEN kept AND actual THEN size * below_{{ model }} END) / nullif({{ positives }} * {{ negatives }}, 0)
                AS estimate_{{ model }},
            {%- endfor %}
            CASE WHEN least({{ positives }}, {{ negatives }}) > 1 THEN sum(
                CASE WHEN kept THEN size * power((below_a - below_b - mean) / nullif(others, 0), 2) / nullif(own * (own - 1), 0) END
            ) END AS variance
        FROM (
            SELECT
                *, sum(size * (below_a - below_b)) OVER class / sum(size) OVER class AS mean,
                {{ polars_eval._rows_where('true', 'OVER class') }} AS own,
                {{ polars_eval._rows_where('true', 'OVER whole') }} - {{ polars_eval._rows_where('true', 'OVER class') }} AS others
            FROM (
                SELECT
                    *
                    {%- for model in ('a', 'b') %},
                    CASE
                        {%- for own, other in (('actual', 'NOT actual'), ('NOT actual', 'actual')) %}
                        WHEN {{ own }} THEN {{ polars_eval._rows_where(other, 'OVER (' ~ groups.partition ~ ' ORDER BY ' ~ model ~ ')') }}
                            - {{ polars_eval._rows_where(other, 'OVER (PARTITION BY ' ~ groups.lead ~ model ~ ')') }} / 2
                        {%- endfor %}
                    END AS below_{{ model }}
                    {%- endfor %}
                FROM __eval_cells
            ) placed
            WINDOW whole AS ({{ groups.partition }}), class AS (PARTITION BY {{ groups.lead }}kept, actual)
        ) centred
        {{ groups.group_by }}
    ) areas
    {%- endset -%}
    {{ polars_eval._by_wald(estimates) }}
{%- endmacro %}

{# A cost: the paired test of a mean, from the named cells. #}
{% macro _by_paired_costs(is_total, groups, cells='__eval_cells') -%}
    {%- set centred = 'greatest(squares - power(a - b, 2) / nullif(n, 0), 0)' -%}
    {%- set estimates -%}
    SELECT
        {{ groups.lead }}n, n_dropped, n AS fewest, a / scale AS estimate_a, b / scale AS estimate_b,
        {{ centred }} * n / nullif(n - 1, 0) / scale / scale AS variance,
        CASE WHEN {{ centred }} < {{ polars_eval._enough().events }} * span * span THEN 2 * power(span / scale, 2) ELSE 0 END AS unseen
    FROM (
        SELECT
            {{ groups.lead }}{{ polars_eval._sizes() }},
            {{ '1' if is_total else 'nullif(' ~ polars_eval._rows_where('true') ~ ', 0)' }} AS scale,
            sum(CASE WHEN a THEN flagged ELSE passed END) AS a, sum(CASE WHEN b THEN flagged ELSE passed END) AS b,
            sum(CASE WHEN kept AND a <> b THEN squares ELSE 0 END) AS squares, max(CASE WHEN kept THEN span END) AS span
        FROM {{ cells }} {{ groups.group_by }}
    ) sums
    {%- endset -%}
    {{ polars_eval._by_wald(estimates) }}
{%- endmacro %}

{# A formula of the cells, for `model`'s columns of those names with `step` added to the cell of the current row. #}
{% macro _nudged(formula, beta, model, prefix, step=0) -%}
    (
        SELECT {{ formula }} FROM (
            SELECT {{ polars_eval._double(beta) }} AS beta
            {%- for cell, condition in polars_eval._cell_conditions(model).items() -%}
            , {{ prefix }}{{ cell }}_{{ model }}{{ ' + CASE WHEN ' ~ condition ~ ' THEN ' ~ step ~ ' ELSE 0 END' if step }} AS {{ cell }}
            {%- endfor %}
        ) cells
    )
{%- endmacro %}

{# Any other formula of the cells: the delta method, by nudging each cell. For the variance, half a row is added to
   each of the four ways to disagree, which for accuracy gives Bonett and Price's. #}
{% macro _by_delta(formula, beta, groups) -%}
    {%- set estimates -%}
    SELECT
        {{ groups.lead }}{{ polars_eval._sizes() }}, min(least(tp_a + fn_a, fp_a + tn_a)) AS fewest, 0 AS unseen,
        min({{ polars_eval._nudged(formula, beta, 'a', '') }}) AS estimate_a,
        min({{ polars_eval._nudged(formula, beta, 'b', '') }}) AS estimate_b,
        sum(power((
            {%- for model in ('a', 'b') %}
            {{ '-' if not loop.first }} (
                {{ polars_eval._nudged(formula, beta, model, 'padded_', '1e-6 * mass') }}
                - {{ polars_eval._nudged(formula, beta, model, 'padded_') }}
            )
            {%- endfor %}
        ) / 1e-6, 2) / nullif(mass, 0)) AS variance
    FROM (
        SELECT
            *
            {%- for model in ('a', 'b') %}{% for cell, condition in polars_eval._cell_conditions(model).items() %},
            {{ polars_eval._rows_where(condition, 'OVER whole') }} AS {{ cell }}_{{ model }},
            sum(CASE WHEN {{ condition }} THEN mass ELSE 0 END) OVER whole AS padded_{{ cell }}_{{ model }}
            {%- endfor %}{% endfor %}
        FROM (
            SELECT {{ groups.lead }}actual, a, b, kept, size, CASE WHEN kept THEN {{ polars_eval._double('size') }} ELSE 0 END AS mass
            FROM __eval_cells
            UNION ALL
            SELECT DISTINCT {{ groups.lead }}class, flag, NOT flag, true, 0, 0.5
            FROM __eval_cells, (VALUES (true), (false)) classes (class), (VALUES (true), (false)) flags (flag)
        ) padded
        WINDOW whole AS ({{ groups.partition }})
    ) totals
    {{ groups.group_by }}
    {%- endset -%}
    {{ polars_eval._by_wald(estimates) }}
{%- endmacro %}
