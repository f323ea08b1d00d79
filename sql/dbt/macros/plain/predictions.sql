{# Private: the verbs of hard predictions, which feed __eval_cells to the statistics in ../generated/.
   Like every verb, each takes the columns, the options that were given, and _groups. #}

{# The option `average`. #}
{% macro _average(options) %}
    {{ return(polars_eval._one_of('average', options.get('average', 'binary'), polars_eval._averages())) }}
{% endmacro %}

{# The columns of eval_metrics, or else the `metrics` that are named. #}
{% macro _metrics(columns, options, groups, metrics=none) -%}
    {%- set models = {'predicted': polars_eval._model('y_pred', columns[1], options.get('threshold'))} -%}
    {%- set beta, average = polars_eval._beta(options), polars_eval._average(options) -%}
    {%- set names = ['n', 'n_dropped', 'tp', 'fp', 'fn', 'tn'] + (metrics or polars_eval._shown_in().metrics) -%}
    {%- if average == 'binary' -%}
        WITH {{ polars_eval._cells(columns[0], models, options, groups, 'binary') }}
        {{ polars_eval._summary(groups, options, polars_eval._metrics_of(beta=beta), names) }}
    {%- else -%}
        {%- set classes, counted = polars_eval._shown_classes(dict(options, is_macro=average == 'macro')) -%}
        {%- set if_undefined = polars_eval._one_of('zero_division', options.get('zero_division', 0), [0, 1, 'NULL']) -%}
        WITH {{ polars_eval._cells(columns[0], models, counted, groups, 'classes') }}
        {{ polars_eval._listed_classes(classes, options) }}
        {{ polars_eval._summary(groups, options, polars_eval._averages_of(
            average=average, beta=beta, has_labels=classes, labels=classes, zero_division=if_undefined
        ), names) }}
    {%- endif -%}
{%- endmacro %}

{# Every metric of the cells, for the `metric` test. #}
{% macro _all_metrics(columns, options, groups) -%}
    {{ polars_eval._metrics(columns, options, groups, polars_eval._of_families('cells')) }}
{%- endmacro %}

{# The accuracy and the error rate of any number of classes. #}
{% macro _accuracy(columns, options, groups) -%}
    {%- set model = polars_eval._model('y_pred', columns[1]) -%}
    WITH {{ polars_eval._cells(columns[0], {'predicted': model}, options, groups, 'classes') }}
    {{ polars_eval._summary(
        groups, options, polars_eval._accuracy_of(), ['n', 'n_dropped', 'accuracy', 'error_rate']
    ) }}
{%- endmacro %}

{# The columns of eval_cost. #}
{% macro _cost(columns, options, groups) -%}
    {%- set model = polars_eval._model('y_pred', columns[1], options.get('threshold')) -%}
    {%- set has_costs = polars_eval._costs(options) != {} -%}
    {%- set names = ['n', 'n_dropped', 'accuracy', 'total_cost', 'mean_cost', 'baseline_cost', 'savings'] -%}
    WITH {{ polars_eval._cells(
        columns[0], {'predicted': model}, options, groups, 'binary' if has_costs else 'classes'
    ) }}
    {{ polars_eval._summary(groups, options, polars_eval._cost_of(has_costs=has_costs), names) }}
{%- endmacro %}
