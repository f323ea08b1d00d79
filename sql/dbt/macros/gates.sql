{# Generic tests, described in properties.yml. Each selects the groups that fail; a null metric or an empty table
   fails too. Further arguments, such as threshold, pos_label and by, go to the verb underneath. dbt passes
   `column_name` to a test that is placed under a column. While it parses, a test can reach only some of the
   package's macros, so it writes no SQL then. #}

{% test metric(
    model, metric=none, y_true='y_true', y_pred='y_pred', at_least=none, at_most=none, by=none,
    y_score=none, max_dropped=none, labels=none, column_name=none
) %}
    {% set is_bounded = at_least is not none or at_most is not none %}
    {% if is_bounded or max_dropped is none %}
        {% set needed = {'metric': metric, 'at_least, at_most or max_dropped': is_bounded or none} %}
        {% do polars_eval._require('metric', needed) %}
    {% endif %}
    {% if not execute %}{{ return('') }}{% endif %}
    {% set metric = 'n' if metric is none else metric | lower %}
    {% do polars_eval._one_of('metric', metric, polars_eval._routes()) %}
    {% if metric.startswith('partial_auc') and kwargs.get('max_fpr') is none and kwargs.get('min_tpr') is none %}
        {% do polars_eval._refuse(metric ~ ' needs a part of the curve; pass max_fpr or min_tpr') %}
    {% endif %}
    {% set table_macro, reads_score = polars_eval._routes().get(metric, ('eval_metrics', false)) %}
    {% set reads_score = reads_score or kwargs.get('threshold') is not none %}
    {% set only_counts = metric in ('n', 'n_dropped') and not reads_score %}
    {% set output, chosen = polars_eval._test_output(
        y_pred, y_score, column_name, 'score' if reads_score else 'either' if only_counts else 'prediction'
    ) %}
    {% set columns, options = [y_true, output], dict(kwargs, by=by, labels=labels) %}
    {% if only_counts %}
        {% set columns = [polars_eval._has_value(y_true), polars_eval._has_value(output)] %}
        {% do options.update(pos_label=none, labels=none) %}
    {% elif metric in ('accuracy', 'error_rate') and not reads_score
        and options.get('pos_label') is none and options.get('average') is none %}
        {% set table_macro = 'accuracy' %}
    {% elif metric in polars_eval._of_whole_matrix() and options.get('average') == 'macro' %}
        {# These are the same under any average, and a micro one need not know which classes there are. #}
        {% do options.update(average='micro') %}
    {% elif table_macro.endswith('eval_score_metrics') and metric not in polars_eval._of_ranking() %}
        {# The ties of a tally spoil only a ranking. #}
        {% set table_macro = '__eval_score_metrics' %}
        {% do options.update(for_ranking=false) %}
    {% endif %}
    {% set query %}
    {{ polars_eval._evaluate(model, table_macro, columns, options, chosen) }}
    SELECT * FROM (
        {{ polars_eval._broken_bounds(
            '__eval_dbt_result',
            none if at_least is none else {metric: at_least | float(at_least)},
            none if at_most is none else {metric: at_most | float(at_most)},
            max_dropped, by, polars_eval._own_figure, polars_eval._spelt_columns(model)
        ) }}
        {%- if max_dropped is none and (metric != 'n_dropped' or at_most is none) %}
        {#- The gate's own check of n_dropped would also fail the rows that wait for a label. #}
        AND NOT (metric = 'n_dropped' AND bound = 'at_most')
        {%- set keys = polars_eval._keys(model, options) %}
        UNION ALL
        SELECT
            {{ (keys + ["'n_unanswered'"]) | join(', ') }}, {{ polars_eval._double('n_unanswered') }}, 'at_most',
            {{ polars_eval._double(0) }}, false
        FROM ({{ polars_eval._unanswered(columns, options.get('count'), keys) }}) __eval_dbt_unanswered
        {%- endif %}
    ) __eval_dbt_failed
    {% endset %}
    {{ polars_eval._whole(query) }}
{% endtest %}

{% test gate(model, at_least=none, at_most=none, by=none, max_dropped=none, column_name=none) %}
    {% if not execute %}{{ return('') }}{% endif %}
    {% set name = polars_eval._adapter() %}
    {% set columns = none if name == 'duckdb' else polars_eval._columns(model) %}
    {% if columns is none and name not in ('duckdb', 'postgres') %}
        {# Without them, a column n_dropped would go unseen. A model that is only compiled may not be built yet. #}
        {% set problem = 'dbt cannot list the columns of ' ~ model ~ ' on ' ~ name
            ~ '; build it as a table or a view' %}
        {% do polars_eval._refuse(problem) if polars_eval._is_running() %}
        {{ return('SELECT ' ~ polars_eval._ok(polars_eval._literal(problem)) ~ ' AS passed') }}
    {% endif %}
    {% set query %}
    WITH __eval_dbt_rows AS (
        SELECT {{ (['*'] + polars_eval._computed_keys(model, by)) | join(', ') }} FROM {{ model }}
    )
    {{ polars_eval._broken_bounds(
        '__eval_dbt_rows', polars_eval._gated(at_least, column_name), polars_eval._gated(at_most, column_name),
        max_dropped, by, polars_eval._listed_figure if columns else polars_eval._unlisted_figure, columns or []
    ) }}
    {% endset %}
    {{ polars_eval._whole(query) }}
{% endtest %}

{% test beats_baseline(
    model, y_true='y_true', y_pred='y_pred', y_score=none, max_dropped=none, labels=none, column_name=none
) %}
    {% if not execute %}{{ return('') }}{% endif %}
    {% set output, chosen = polars_eval._test_output(
        y_pred, y_score, column_name, 'prediction' if kwargs.get('threshold') is none else 'score'
    ) %}
    {{ polars_eval._labelled_test(
        model, 'eval_baseline', [y_true, output], dict(kwargs, labels=labels), chosen, 'beats_baseline', max_dropped
    ) }}
{% endtest %}

{% test not_worse(
    model, champion=none, challenger=none, y_true='y_true', champion_threshold=none, challenger_threshold=none,
    max_dropped=none, margin=none, labels=none, column_name=none
) %}
    {% set challenger = polars_eval._placed(column_name, {'challenger': challenger}) %}
    {% do polars_eval._require('not_worse', {'champion': champion, 'challenger': challenger}) %}
    {% if not execute %}{{ return('') }}{% endif %}
    {# Correcting for many groups would loosen this gate, so there is no correction unless it is asked for. #}
    {% set options = dict({
        'threshold_a': champion_threshold, 'threshold_b': challenger_threshold, 'labels': labels, 'adjust': none,
    }, **kwargs) %}
    {% set columns = [y_true, champion, challenger] %}
    {% if options.get('metric') is string %}{% do options.update(metric=options.metric | lower) %}{% endif %}
    {% set passes %}
        {%- if margin is none -%}
            p_adjusted IS NOT NULL AND coalesce(better <> 'a', true)
        {%- else -%}
            {#- The limits are of the champion minus the challenger. -#}
            {%- set metric = options.get('metric') or 'error_rate' -%}
            {%- set direction = polars_eval._metric_facts().get(polars_eval._canonical(metric), {}).get('direction') -%}
            {%- if direction == 0 -%}
                {%- do polars_eval._refuse('margin needs a metric with a direction; pass another') -%}
            {%- endif -%}
            {%- set most_lost = 'ci_high' if direction == 1 else '-ci_low' -%}
            {{ most_lost }} < {{ polars_eval._in_range('margin', margin, 'inf', '[]') }}
        {%- endif -%}
    {% endset %}
    {{ polars_eval._labelled_test(model, 'eval_compare', columns, options, none, passes, max_dropped) }}
{% endtest %}

{% test no_slice_worse(
    model, slice=none, reference=none, metric='error_rate', y_true='y_true', y_pred='y_pred', y_score=none,
    max_dropped=none, labels=none, column_name=none
) %}
    {% do polars_eval._require('no_slice_worse', {'slice': slice}) %}
    {% if not execute %}{{ return('') }}{% endif %}
    {% set options = dict(kwargs, slice=slice, reference=reference, metric=metric | lower, labels=labels) %}
    {% set reads_score = polars_eval._reads_scores(metric) %}
    {% set output, chosen = polars_eval._test_output(
        y_pred, y_score, column_name, 'score' if reads_score or kwargs.get('threshold') is not none else 'prediction'
    ) %}
    {% set passes = "p_adjusted IS NOT NULL AND coalesce(verdict = 'better', true)" %}
    {{ polars_eval._labelled_test(
        model, 'eval_compare_slices', [y_true, output], options, chosen, passes, max_dropped
    ) }}
{% endtest %}

{% test no_drift(
    model, slice=none, reference=none, y_score='y_score', max_psi=none, max_dropped=none, tolerance=none,
    column_name=none
) %}
    {% do polars_eval._require('no_drift', {'slice': slice}) %}
    {% if not execute %}{{ return('') }}{% endif %}
    {% set options = dict(kwargs, slice=slice, reference=reference, tolerance=tolerance | float(tolerance)) %}
    {% set score = polars_eval._placed(column_name, {'y_score': polars_eval._if_named('y_score', y_score)}) %}
    {% set passes %}
        NOT drifted
        {%- if max_psi is not none %}
            OR {{ polars_eval._in_range('max_psi', max_psi, 'inf', '[]') }} >= psi AND drifted
        {%- endif %}
    {% endset %}
    {% set query %}
    {{ polars_eval._evaluate(model, 'eval_drift', [y_score if score is none else score], options) }}
    {{ polars_eval._failures(passes, max_dropped) }}
    {% endset %}
    {{ polars_eval._whole(query) }}
{% endtest %}
