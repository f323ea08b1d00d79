{# Generic tests. Each selects the groups that fail; a null metric or an empty table fails too.
   Further arguments, such as threshold, pos_label and by, go to the eval_* macro underneath. #}

{# A metric of the predictions is at least or at most a bound, in every group. #}
{% test metric(model, metric=none, y_true='y_true', y_pred='y_pred', at_least=none, at_most=none, by=none) %}
    {% do polars_eval._require('metric', {
        'metric': metric, 'at_least or at_most': at_most if at_least is none else at_least
    }) %}
    {% set table_macro = 'eval_auc' if metric.startswith('partial_auc') else polars_eval._macro_with(metric) %}
    {{ polars_eval._evaluate(model, table_macro, [y_true, y_pred], dict(kwargs, by=by)) }}
    FROM eval_gate('__eval_dbt_result'{{ polars_eval._options({
        'at_least': none if at_least is none else {metric: at_least | float(at_least)},
        'at_most': none if at_most is none else {metric: at_most | float(at_most)},
        'by': by,
    }) }})
    WHERE NOT passed
{% endtest %}

{# Columns of a table of results, such as a daily quality table, keep their bounds in every row. #}
{% test gate(model, at_least=none, at_most=none, by=none) %}
    WITH __eval_dbt_rows AS (SELECT * FROM {{ model }})
    FROM eval_gate('__eval_dbt_rows'{{ polars_eval._options({'at_least': at_least, 'at_most': at_most, 'by': by}) }})
    WHERE NOT passed
{% endtest %}

{# The model is significantly more accurate than always predicting the most common class. #}
{% test beats_baseline(model, y_true='y_true', y_pred='y_pred') %}
    {{ polars_eval._evaluate(model, 'eval_baseline', [y_true, y_pred], kwargs) }}
    {{ polars_eval._failures('beats_baseline') }}
{% endtest %}

{# The challenger is not significantly worse than the champion. #}
{% test not_worse(
    model, champion=none, challenger=none, y_true='y_true', champion_threshold=none, challenger_threshold=none
) %}
    {% do polars_eval._require('not_worse', {'champion': champion, 'challenger': challenger}) %}
    {% set thresholds = {'threshold_a': champion_threshold, 'threshold_b': challenger_threshold} %}
    {{ polars_eval._evaluate(model, 'eval_compare', [y_true, champion, challenger], dict(thresholds, **kwargs)) }}
    {{ polars_eval._failures("p_adjusted IS NOT NULL AND better IS DISTINCT FROM 'a'") }}
{% endtest %}
