{# Macros for models, described in properties.yml. Each is a whole SELECT. #}

{% macro tally(
    relation, y_true='y_true', y_score=none, y_pred=none, digits=3, weight=none, mean=none, count=none, by=none
) %}
    {% do polars_eval._require('tally', {'y_score or y_pred': y_score or y_pred}) %}
    {{ polars_eval._evaluate(relation, 'eval_tally', [y_true], {
        'y_score': y_score, 'y_pred': y_pred, 'digits': 'NULL' if digits is none else digits,
        'weight': weight, 'mean': mean, 'count': count, 'by': by,
    }) }}
    SELECT * FROM __eval_dbt_result
{% endmacro %}

{% macro confusion(
    relation, y_true='y_true', y_pred=none, labels=none, normalize='all',
    threshold=none, pos_label=none, weight=none, count=none, by=none
) %}
    {{ polars_eval._of_predictions(relation, 'eval_confusion', y_true, y_pred, {
        'labels': labels, 'normalize': normalize,
        'threshold': threshold, 'pos_label': pos_label, 'weight': weight, 'count': count, 'by': by,
    }) }}
{% endmacro %}

{% macro metrics(
    relation, y_true='y_true', y_pred=none, beta=1, threshold=none, pos_label=none, weight=none, count=none, by=none,
    labels=none
) %}
    {{ polars_eval._of_predictions(relation, 'eval_metrics', y_true, y_pred, {
        'beta': beta, 'threshold': threshold, 'pos_label': pos_label, 'weight': weight, 'count': count, 'by': by,
        'labels': labels,
    }) }}
{% endmacro %}

{% macro cost(
    relation, y_true='y_true', y_pred=none, tp_cost=none, fp_cost=none, fn_cost=none, tn_cost=none,
    threshold=none, pos_label=none, weight=none, count=none, by=none, labels=none
) %}
    {{ polars_eval._of_predictions(relation, 'eval_cost', y_true, y_pred, {
        'tp_cost': tp_cost, 'fp_cost': fp_cost, 'fn_cost': fn_cost, 'tn_cost': tn_cost,
        'threshold': threshold, 'pos_label': pos_label, 'weight': weight, 'count': count, 'by': by, 'labels': labels,
    }) }}
{% endmacro %}

{% macro auc(
    relation, y_true='y_true', y_score='y_score', bounds=false, pos_label=none, weight=none, count=none, by=none
) %}
    {{ polars_eval._evaluate(relation, 'eval_auc', [y_true, y_score], {
        'bounds': bounds or none, 'pos_label': pos_label, 'weight': weight, 'count': count, 'by': by,
    }) }}
    SELECT * FROM __eval_dbt_result
{% endmacro %}

{# The result of a table macro that reads predictions, or scores at a threshold. #}
{% macro _of_predictions(relation, table_macro, y_true, y_pred, options) %}
    {% set output, chosen = polars_eval._output(y_pred, none, 'prediction' if options.threshold is none else 'score') %}
    {{ polars_eval._evaluate(relation, table_macro, [y_true, output], options, chosen) }}
    SELECT * FROM __eval_dbt_result
{% endmacro %}
