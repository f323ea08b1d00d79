{# The macro and the generic test that watch a deployed model, described in properties.yml. #}

{% macro monitor(relation, y_true='y_true', y_pred=none, period=none, tolerance=none, metric='error_rate') %}
    {% set options = polars_eval._watching('monitor', period, tolerance, metric, kwargs) %}
    {{ polars_eval._of_one_model(relation, 'eval_monitor', y_true, y_pred, options) }}
{% endmacro %}

{# A failure is the period in which a group's alarm was raised, the last period of a group that has not been judged
   lately, or a period in which labelled rows lack a prediction. #}
{% test no_alarm(
    model, period=none, tolerance=none, metric='error_rate', within=14, y_true='y_true', y_pred='y_pred', y_score=none,
    labels=none, column_name=none
) %}
    {% do polars_eval._require('no_alarm', {'period': period, 'tolerance': tolerance}) %}
    {% if not execute %}{{ return('') }}{% endif %}
    {% set options = polars_eval._watching('no_alarm', period, tolerance, metric, dict(kwargs, labels=labels)) %}
    {% set reads_score = polars_eval._reads_scores(metric) or kwargs.get('threshold') is not none %}
    {% set output, chosen = polars_eval._test_output(
        y_pred, y_score, column_name, 'score' if reads_score else 'prediction'
    ) %}
    {% set keys = polars_eval._keys(model, {'by': options.get('by'), 'slice': period}) %}
    {% set group = 'PARTITION BY ' ~ keys[:-1] | join(', ') if keys[:-1] else '' %}
    {% set query %}
    {{ polars_eval._evaluate(model, 'eval_monitor', [y_true, output], options, chosen) }},
    __eval_dbt_aged AS (
        SELECT
            *, row_number() OVER ({{ group }} ORDER BY {{ keys[-1] }} DESC) AS __eval_age,
            sum(CASE WHEN alarm THEN 1 ELSE 0 END) OVER ({{ group }}) AS __eval_alarms
        FROM __eval_dbt_result
    ),
    __eval_dbt_problems AS (
        SELECT
            *, CASE
                WHEN __eval_age = __eval_alarms THEN 'alarm'
                WHEN coalesce(__eval_age, 1) = 1 AND count(
                    CASE WHEN __eval_age <= {{ polars_eval._whole_number('within', within) }} THEN evidence END
                ) OVER ({{ group }}) = 0 THEN 'not judged'
            END AS problem
        FROM (SELECT 1 AS __eval_dbt_one) __eval_dbt_row LEFT JOIN __eval_dbt_aged ON true
    )
    SELECT * FROM (
        SELECT {{ keys | join(', ') }}, problem, metric, n, n_dropped, estimate, bound, evidence
        FROM __eval_dbt_problems WHERE problem IS NOT NULL
    ) __eval_dbt_failed
    FULL JOIN ({{ polars_eval._unanswered([y_true, output], options.get('count'), keys) }}) __eval_dbt_unanswered
        USING ({{ keys | join(', ') }})
    {% endset %}
    {{ polars_eval._whole(query) }}
{% endtest %}

{# The options of eval_monitor, from those of the macro or the test `name`. A var gives a number as text. #}
{% macro _watching(name, period, tolerance, metric, others) %}
    {% do polars_eval._require(name, {'period': period, 'tolerance': tolerance}) %}
    {% set options = dict(others, period=period, tolerance=tolerance, metric=metric | lower) %}
    {% for option in ('tolerance', 'bound', 'max_dropped', 'level') if options.get(option) is string %}
        {% do options.update({option: options[option] | float(options[option])}) %}
    {% endfor %}
    {% do options.update(horizon=polars_eval._whole_number('horizon', options.get('horizon', 365))) %}
    {{ return(options) }}
{% endmacro %}
