{# Private: without DuckDB's macros, each call becomes plain SQL, and its arguments are checked as dbt compiles it. #}

{# For each of DuckDB's table macros, the one here that stands for it, its own options, and whether it reads scores. #}
{% macro _plain_verbs() %}
    {% set costs = ['tp_cost', 'fp_cost', 'fn_cost', 'tn_cost'] %}
    {% set binary = ['threshold', 'pos_label', 'labels'] %}
    {% set averaged = binary + ['beta', 'average', 'zero_division'] %}
    {% set sampled = ['level', 'weight_kind', 'cluster'] %}
    {% set tested = sampled + binary + costs + ['metric', 'beta', 'average'] %}
    {{ return({
        'eval_tally': (polars_eval._tally, ['y_score', 'y_pred', 'digits', 'mean'], false),
        'eval_confusion': (polars_eval._confusion, binary + ['normalize'], false),
        'eval_metrics': (polars_eval._metrics, averaged, false),
        '__eval_metrics': (polars_eval._all_metrics, averaged, false),
        'eval_class_metrics': (polars_eval._class_metrics, binary + ['beta'], false),
        'accuracy': (polars_eval._accuracy, ['beta', 'labels'], false),
        'eval_cost': (polars_eval._cost, binary + costs, false),
        'eval_auc': (polars_eval._auc, ['pos_label', 'bounds', 'max_fpr', 'min_tpr'], true),
        'eval_score_metrics': (polars_eval._score_metrics, ['pos_label'], true),
        '__eval_score_metrics': (polars_eval._all_score_metrics, ['pos_label', 'for_ranking'], true),
        'eval_roc': (polars_eval._roc, ['pos_label'], true),
        'eval_thresholds': (polars_eval._thresholds, ['pos_label', 'beta'] + costs, true),
        'eval_best_threshold': (
            polars_eval._best_threshold, ['pos_label', 'beta', 'metric', 'at_least', 'at_most'] + costs, true
        ),
        'eval_calibration': (polars_eval._calibration, ['pos_label', 'bins', 'strategy'], true),
        'eval_gains': (polars_eval._gains, ['pos_label', 'bins'], true),
        'eval_interval': (polars_eval._interval, tested, false),
        'eval_compare': (polars_eval._compare, tested + ['adjust', 'threshold_a', 'threshold_b'], false),
        'eval_compare_slices': (polars_eval._compare_slices, tested + ['adjust', 'slice', 'reference'], false),
        'eval_baseline': (polars_eval._baseline, sampled + binary + costs, false),
        'eval_drift': (polars_eval._drift, sampled + ['adjust', 'slice', 'reference', 'bins', 'tolerance'], true),
        'eval_monitor': (polars_eval._monitor, sampled + binary + [
            'period', 'tolerance', 'since', 'bound', 'metric', 'horizon', 'max_dropped',
        ], false),
    }) }}
{% endmacro %}

{# The bodies of __eval_dbt_rows and __eval_dbt_result. A verb gets the options that were given, and what is known of
   the relation. #}
{% macro _in_plain_sql(relation, keys, chosen, table_macro, columns, options) %}
    {% if not execute %}{{ return(('', '')) }}{% endif %}
    {% set verb, own, reads_scores = polars_eval._plain_verbs()[table_macro] %}
    {% set given, own = {}, own + ['weight', 'count', 'by'] %}
    {% for name, value in options.items() if value is not none or name == 'adjust' %}
        {% if name not in own %}
            {% do polars_eval._refuse(
                'there is no option ' ~ name ~ ' here on ' ~ polars_eval._adapter()
                    ~ '; pass any of ' ~ own | join(', ')
            ) %}
        {% endif %}
        {% do given.update({name: value}) %}
    {% endfor %}
    {% set cuts = ('y_score', 'threshold', 'threshold_a', 'threshold_b') | select('in', given) | list %}
    {% set reads_scores = reads_scores or cuts or polars_eval._reads_scores(given.get('metric')) %}
    {% set rows = polars_eval._plain_rows(relation, keys, chosen, dict(options, reads_scores=reads_scores)) %}
    {% do given.update(has_digits=reads_scores and rows.has_digits, fault=rows.fault) %}
    {{ return((rows.select, verb(columns, given, polars_eval._groups(given.get('by'), rows.names)))) }}
{% endmacro %}

{# The pieces of SQL that mention the groups. Until the result, their keys have names that meet no other.
   `names` are the relation's columns, as far as dbt can list them. #}
{% macro _groups(by, names=[]) %}
    {% set named = {} %}
    {% for name in polars_eval._listed(by) %}
        {% if name is not string %}{% do polars_eval._refuse('by got ' ~ name ~ '; pass column names') %}{% endif %}
        {% do named.update({'key_' ~ loop.index: name}) %}
    {% endfor %}
    {% set keys = named | join(', ') %}
    {{ return({
        'named': named,
        'columns': names,
        'lead': keys ~ ', ' if keys else '',
        'group_by': 'GROUP BY ' ~ keys if keys else '',
        'ids': (polars_eval._dialect().group_id.format(keys) if keys else '1') ~ ' AS __eval_key',
    }) }}
{% endmacro %}

{# The last SELECT of a verb: the keys under their own names, then the `columns`, which maps names to SQL.
   Only PostgreSQL keeps the order of a subquery's rows, and elsewhere sorting them would be wasted. #}
{% macro _finish(groups, columns, source, order=[], condition=none) -%}
    SELECT
        {%- for key, name in groups.named.items() %}
        {%- if name in columns or (groups.named.values() | list).count(name) > 1 %}
            {%- set problem = "by column '" ~ name ~ "' is named like another column of the result" %}
            {%- do polars_eval._refuse(problem ~ '; rename it') %}
        {%- endif %}
        {{ key }} AS {{ polars_eval._quoted(name, groups.columns) }},
        {%- endfor %}
        {%- for name, value in columns.items() %}
        {{ value }} AS {{ polars_eval._quoted(name) }}{{ ',' if not loop.last }}
        {%- endfor %}
    FROM {{ source }}
    {{ 'WHERE ' ~ condition if condition }}
    {%- for key in groups.named | list + order if polars_eval._adapter() == 'postgres' %}
    {{ 'ORDER BY' if loop.first else ',' }} {{ key }} NULLS LAST
    {%- endfor %}
{%- endmacro %}

{# The last SELECT of a verb that reads _cells. Its `names` are columns of the query `statistics`, which is called
   `result`, unless they are `computed`. Each gets the type that it has in Python. #}
{% macro _summary(groups, options, statistics, names, order=[], computed={}) -%}
    {%- set sql, columns = polars_eval._dialect(), {} -%}
    {%- set amounts = ('tp', 'fp', 'fn', 'tn', 'support', 'count', 'positives', 'predicted_positives') -%}
    {%- for name in names -%}
        {%- set type = 'integer' if name in ('n', 'n_dropped', 'n_reference', 'n_clusters', 'bin')
                or name in amounts and 'weight' not in options
            else 'text' if name in ('metric', 'method', 'better', 'verdict')
            else 'boolean' if name in ('drifted', 'beats_baseline') else 'float' -%}
        {%- set value = 'result.' ~ (polars_eval._quoted(name) if name == 'precision' else name) -%}
        {%- do columns.update({name: computed.get(name, 'cast(' ~ value ~ ' AS ' ~ sql[type] ~ ')')}) -%}
    {%- endfor -%}
    {%- set source -%}
        ({{ statistics }}) result
        {%- if groups.named %}
        JOIN (SELECT {{ groups.lead }}__eval_key AS __eval_id FROM __eval_sizes) named ON __eval_id = __eval_key
        {%- endif %}
    {%- endset -%}
    {{ polars_eval._finish(groups, columns, source, order, '(SELECT is_sound FROM __eval_checked)') }}
{%- endmacro %}

{# One of some choices, or else an error. #}
{% macro _one_of(name, value, choices) %}
    {% if value not in choices %}
        {% do polars_eval._refuse(
            name ~ " '" ~ value ~ "' is not known here; pass one of " ~ choices | select | join(', ')
        ) %}
    {% endif %}
    {{ return(value) }}
{% endmacro %}

{# The option `bins`. #}
{% macro _bins(options, least, most) %}
    {{ return(polars_eval._whole_number('bins', options.get('bins', 10), least, most)) }}
{% endmacro %}

{# The option `beta`. #}
{% macro _beta(options) %}
    {{ return(polars_eval._in_range('beta', options.get('beta', 1), 'inf', '()')) }}
{% endmacro %}
