{# Private: the intervals and the tests of one sample, which feed __eval_observations to ../generated/. #}

{# The options that say how the rows came about, as the generated statistics take them. The rows are `plain` if they are
   independent and count alike. Weights that are counts keep them so only where `takes_counts`. #}
{% macro _sample(options, takes_counts) %}
    {% set kind = polars_eval._one_of('weight_kind', options.get('weight_kind'), [none, 'counts', 'importance']) %}
    {% if 'weight' in options and not kind %}
        {% do polars_eval._refuse(
            "weight needs weight_kind, since the limits depend on it; pass weight_kind='counts' if a row stands for "
                ~ "that many independent rows, or else weight_kind='importance'"
        ) %}
    {% endif %}
    {% set setting = polars_eval._dialect().get('before_statistics') %}
    {% if setting and polars_eval._is_running() %}
        {% call statement('before_statistics') %}{{ setting }}{% endcall %}
    {% endif %}
    {{ return({
        'level': polars_eval._in_range('level', options.get('level', 0.95), 1, '()'),
        'is_clustered': 'cluster' in options,
        'is_plain': 'cluster' not in options and ('weight' not in options or takes_counts and kind == 'counts'),
    }) }}
{% endmacro %}

{# The last columns of a result: `n_clusters` if there are clusters. #}
{% macro _cluster_count(options) %}
    {{ return(['n_clusters'] if 'cluster' in options else []) }}
{% endmacro %}

{# Whether the p-values are to be corrected for their number. #}
{% macro _is_adjusted(options) %}
    {{ return(polars_eval._one_of('adjust', options.get('adjust', 'holm'), [none, 'holm']) == 'holm') }}
{% endmacro %}

{# The option `metric`, which must be one of `known` and fit the other options, and the average that it is
   taken with. #}
{% macro _tested_metric(options, known) %}
    {% set metric = polars_eval._one_of('metric', polars_eval._canonical(options.get('metric', 'error_rate')), known) %}
    {% set facts, average = polars_eval._metric_facts()[metric], polars_eval._average(options) %}
    {% for option in ('threshold', 'threshold_a', 'threshold_b', 'labels') | select('in', options) %}
        {% if polars_eval._reads_scores(metric) %}
            {% do polars_eval._refuse(metric ~ ' reads scores, and takes no ' ~ option ~ '; leave it out') %}
        {% endif %}
    {% endfor %}
    {% if facts.family != 'cost' and polars_eval._costs(options) %}
        {% do polars_eval._refuse('costs do not apply to ' ~ metric ~ "; pass metric='mean_cost'") %}
    {% elif average != 'binary' and facts.needs_positive_class and not facts.has_average %}
        {% do polars_eval._refuse(metric ~ ' has no average over classes; leave average out') %}
    {% endif %}
    {{ return((metric, average if facts.needs_positive_class else 'binary')) }}
{% endmacro %}

{# The CTEs of _cells and __eval_observations for some `models`, and the options of the statistics that read them.
   For a metric of any classes every row is positive, a hit is a prediction of it, and a miss costs 1. #}
{% macro _observed(y_true, models, options, groups, known) %}
    {% set metric, average = polars_eval._tested_metric(options, known) %}
    {% set facts, has_costs = polars_eval._metric_facts()[metric], polars_eval._costs(options) != {} %}
    {% set are_hits = not has_costs if facts.family == 'cost'
        else facts.family == 'cells' and not facts.needs_positive_class %}
    {% set classes, counted = ([], options) if average == 'binary' else polars_eval._shown_classes(
        dict(options, is_macro=average == 'macro' and metric not in polars_eval._of_whole_matrix())
    ) %}
    {% set reads = 'classes' if are_hits or average != 'binary'
        else {'ranking': 'ranks', 'loss': 'probabilities'}.get(facts.family, 'binary') %}
    {% set ctes %}
        {{ polars_eval._cells(y_true, models, counted, groups, reads, is_tested=true) }}
        {{ polars_eval._listed_classes(classes, options) }},
        __eval_observations AS (
            SELECT
                __eval_key, {{ groups.get('more_ids', '') }}{{ 'true' if are_hits else 'actual' }} AS actual,
                {%- for name in models %}
                {{ name }}{{ ' = actual' if are_hits }} AS {{ name }},
                {%- endfor %}
                {%- for name in ('flagged', 'passed') %}
                {{ name if has_costs else polars_eval._double(loop.index0) }} AS {{ name }},
                {%- endfor %}
                cluster, copies, weight
            FROM __eval_cells WHERE kept AND amount > 0
        )
    {% endset %}
    {{ return((ctes, {
        'metric': metric, 'average': average, 'beta': polars_eval._beta(options), 'has_labels': classes != [],
        'labels': classes,
    })) }}
{% endmacro %}

{# The columns of eval_interval. #}
{% macro _interval(columns, options, groups) -%}
    {%- set models = {'predicted': polars_eval._model('y_pred', columns[1], options.get('threshold'))} -%}
    {%- set ctes, analysis = polars_eval._observed(
        columns[0], models, options, groups, polars_eval._tested().interval
    ) -%}
    {%- set sample = polars_eval._sample(options, analysis.metric == 'ks') -%}
    {%- set names = ['metric', 'n', 'n_dropped', 'estimate', 'std_error', 'ci_low', 'ci_high', 'method'] -%}
    WITH {{ ctes }}
    {{ polars_eval._summary(
        groups, options, polars_eval._intervals_of(**dict(analysis, **sample)),
        names + polars_eval._cluster_count(options)
    ) }}
{%- endmacro %}

{# The columns of eval_compare. #}
{% macro _compare(columns, options, groups) -%}
    {%- set threshold = options.get('threshold') -%}
    {%- set models = {
        'predicted': polars_eval._model('a', columns[1], options.get('threshold_a', threshold)),
        'rival': polars_eval._model('b', columns[2], options.get('threshold_b', threshold)),
    } -%}
    {%- set ctes, analysis = polars_eval._observed(
        columns[0], models, options, groups, polars_eval._tested().compare
    ) -%}
    {%- set sample = polars_eval._sample(options, false) -%}
    WITH {{ ctes }},
    __eval_tests AS ({{ polars_eval._comparisons_of(**dict(analysis, **sample)) }})
    {{ polars_eval._summary(groups, options, polars_eval._comparison_verdicts(
        tests='__eval_tests', metric=analysis.metric, level=sample.level, is_adjusted=polars_eval._is_adjusted(options)
    ), [
        'metric', 'n', 'n_dropped', 'estimate_a', 'estimate_b', 'difference', 'std_error', 'ci_low', 'ci_high',
        'statistic', 'p_value', 'p_adjusted', 'better', 'method',
    ] + polars_eval._cluster_count(options)) }}
{%- endmacro %}

{# The columns of eval_baseline that a test needs. Classes go by their rank, which settles a tie for the commonest. #}
{% macro _baseline(columns, options, groups) -%}
    {%- set models = {'predicted': polars_eval._model('y_pred', columns[1], options.get('threshold'))} -%}
    {%- set has_costs = polars_eval._costs(options) != {} -%}
    {%- set metric = 'mean_cost' if has_costs else 'accuracy' -%}
    {%- set estimates = {metric: 'estimate', 'baseline_' ~ metric: 'baseline_estimate'} -%}
    {%- set names = ['n', 'n_dropped'] + estimates | list + ['p_value', 'beats_baseline'] -%}
    WITH {{ polars_eval._cells(columns[0], models, options, groups, 'binary' if has_costs else 'classes', true) }},
    __eval_observations AS (
        {%- if has_costs %}
        SELECT * FROM __eval_cells WHERE kept AND amount > 0
        {%- else %}
        SELECT
            __eval_key, cluster, copies, weight, place AS actual, CASE WHEN hit THEN place ELSE 0 END AS predicted,
            0 AS flagged, 0 AS passed
        FROM (
            {%- set number = 'CASE WHEN ' ~ polars_eval._kind('own_y') ~ " = 'number' THEN "
                ~ polars_eval._dialect().parsed.format('actual') ~ ' END' %}
            SELECT *, predicted = actual AS hit, {{ polars_eval._numbered([number, 'actual']) }} AS place
            FROM __eval_cells WHERE kept AND amount > 0
        ) ranked
        {%- endif %}
    )
    {{ polars_eval._summary(
        groups, options, polars_eval._baseline_of(has_costs=has_costs, **polars_eval._sample(options, true)),
        names + polars_eval._cluster_count(options), computed=estimates
    ) }}
{%- endmacro %}
