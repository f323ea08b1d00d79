{# Private: the verbs of scores, which feed __eval_cells to the statistics in ../generated/. #}

{# The start of such a verb. #}
{% macro _with_scores(columns, options, groups, reads, reduced=none) -%}
    {%- set models = {'score': polars_eval._model('y_score', columns[1])} -%}
    WITH {{ polars_eval._cells(columns[0], models, options, groups, reads, reduced=reduced) }}
{%- endmacro %}

{# What tells PostgreSQL that a step's rows are wanted by score. It then groups and ranks them with one sort. #}
{% macro _kept_order(groups) -%}
    {{ 'ORDER BY ' ~ groups.lead ~ 'score' if polars_eval._adapter() == 'postgres' }}
{%- endmacro %}

{# The cells merged by label, after one sort. Their `pairs` are those with a row of the other class whose score is no
   higher. With weights, that class counts as 1 in all, which keeps the products in range. #}
{% macro _ranked_pairs(options, groups) -%}
    {%- set sql = polars_eval._dialect() -%}
    {%- set keys = (groups.named | join(', ') if sql.partitions_by_floats else '__eval_key') if groups.named -%}
    {%- set group = 'PARTITION BY ' ~ keys if keys else '' -%}
    SELECT
        {{ groups.lead }}y, actual, kept, max(score) AS score, {{ groups.ids }},
        {{ 'min(coarsest) AS coarsest, max(finest) AS finest,' if options.has_digits }}
        sum(size) AS size, sum(amount) AS amount, sum(amount * lower_others) AS pairs
    FROM (
        SELECT
            *,
            CASE actual
            {%- for class, other in (('true', 'NOT actual'), ('false', 'actual')) %}
                {%- set others = 'sum(CASE WHEN kept AND ' ~ other ~ ' THEN amount ELSE 0 END)' %}
                WHEN {{ class }} THEN {{ others }} OVER ({{ group }} ORDER BY score RANGE UNBOUNDED PRECEDING)
                {{- ' / nullif(' ~ others ~ ' OVER (' ~ group ~ '), 0)' if 'weight' in options }}
            {%- endfor %}
            END AS lower_others
        FROM (
            SELECT
                {{ groups.lead }}{{ '__eval_key, ' if keys == '__eval_key' }}
                {{ 'coarsest, finest,' if options.has_digits }}
                y, actual, kept, score, size, amount
            FROM __eval_cells {{ polars_eval._kept_order(groups) }} {{ sql.fence }}
        ) cells
    ) ranked
    GROUP BY {{ groups.lead }}y, actual, kept
{%- endmacro %}

{# The columns of eval_auc. Only its bounds allow for the ties of a tally. #}
{% macro _auc(columns, options, groups) -%}
    {%- set has_bounds = polars_eval._one_of('bounds', options.get('bounds', false), [true, false]) -%}
    {%- set parts = ('max_fpr', 'min_tpr') | select('in', options) | list -%}
    {%- set names = ['n', 'n_dropped', 'auc'] -%}
    {%- if parts | length + has_bounds > 1 -%}
        {%- do polars_eval._refuse('max_fpr, min_tpr and bounds do not go together; pass one of them') -%}
    {%- endif -%}
    {%- set reduced = none if parts else polars_eval._ranked_pairs(options, groups) -%}
    {{ polars_eval._with_scores(columns, options, groups, 'scores' if has_bounds else 'ranks', reduced) }}
    {%- if parts %}
        {%- set ends = '(]' if parts[0] == 'max_fpr' else '[)' %}
        {%- set limit = polars_eval._in_range(parts[0], options[parts[0]], 1, ends) %}
        {%- set statistics = polars_eval._partial_auc_of(part=parts[0], limit=polars_eval._number(limit)) %}
        {%- do names.extend(['partial_auc', 'partial_auc_standardized']) %}
    {%- else %}
        {%- set statistics = polars_eval._auc_of(is_weighted='weight' in options) %}
        {%- do names.extend(['auc_min', 'auc_max'] if has_bounds else []) %}
    {%- endif %}
    {{ polars_eval._summary(groups, options, statistics, names) }}
{%- endmacro %}

{# The columns of eval_score_metrics, or else the `metrics` that are named. #}
{% macro _score_metrics(columns, options, groups, metrics=none) -%}
    {%- set names = ['n', 'n_dropped', 'prevalence'] + (metrics or polars_eval._shown_in().score_metrics) + ['ece'] -%}
    {{ polars_eval._with_scores(columns, options, groups, 'ranks' if options.get('for_ranking', true) else 'scores') }}
    {{ polars_eval._summary(groups, options, polars_eval._score_metrics_of(), names) }}
{%- endmacro %}

{# Every metric of scores, for the `metric` test. #}
{% macro _all_score_metrics(columns, options, groups) -%}
    {{ polars_eval._score_metrics(columns, options, groups, polars_eval._of_families('ranking', 'loss')) }}
{%- endmacro %}

{# The columns of eval_roc. #}
{% macro _roc(columns, options, groups) -%}
    {%- set names = ['threshold', 'tp', 'fp', 'fn', 'tn', 'tpr', 'fpr'] -%}
    {{ polars_eval._with_scores(columns, options, groups, 'scores') }}
    {{ polars_eval._summary(groups, options, polars_eval._roc_of(), names, ['result.tp + result.fp']) }}
{%- endmacro %}

{# The start of a verb that reads __eval_thresholds, and the columns that it shows. By default an error costs 1. #}
{% macro _with_thresholds(columns, options, groups) %}
    {% set priced = options if polars_eval._costs(options) else dict(options, fp_cost=1, fn_cost=1) %}
    {% set start %}
        {{ polars_eval._with_scores(columns, priced, groups, 'scores') }},
        __eval_thresholds AS ({{ polars_eval._thresholds_of(beta=polars_eval._beta(options)) }})
    {% endset %}
    {% set cells = ['threshold', 'tp', 'fp', 'fn', 'tn', 'predicted_positives'] %}
    {{ return((start, cells + polars_eval._shown_in().thresholds + ['total_cost', 'mean_cost'])) }}
{% endmacro %}

{# The columns of eval_thresholds. #}
{% macro _thresholds(columns, options, groups) -%}
    {%- set start, names = polars_eval._with_thresholds(columns, options, groups) -%}
    {{ start }}
    {{ polars_eval._summary(
        groups, options, 'SELECT * FROM __eval_thresholds', names, ['result.predicted_positives']
    ) }}
{%- endmacro %}

{# The condition that a row of __eval_thresholds is within the bounds that an `option` gives. A bound on the threshold
   meets a score as a threshold does, and any other allows for rounding. #}
{% macro _within(option, bounds) -%}
    {%- set sign = '>=' if option == 'at_least' else '<=' -%}
    {%- set is_float32 = '(SELECT max(CASE WHEN is_float32 THEN 1 ELSE 0 END) = 1 FROM __eval_cells)' -%}
    {%- for name, limit in polars_eval._limits(option, bounds) %}
        {%- set name = polars_eval._one_of(option, polars_eval._canonical(name), polars_eval._bounded()) %}
        {%- set slack = polars_eval._tolerance() * limit | abs if limit | abs < 1e308 else 0 %}
        AND {{ polars_eval._quoted(name) }} {{ sign }} {{
            polars_eval._edge(is_float32, polars_eval._number(limit)) if name == 'threshold'
                else polars_eval._number(limit - slack if option == 'at_least' else limit + slack)
        }}
    {%- endfor %}
{%- endmacro %}

{# The columns of eval_best_threshold. Where a score is infinite, no threshold flags nothing. #}
{% macro _best_threshold(columns, options, groups) -%}
    {%- set start, names = polars_eval._with_thresholds(columns, options, groups) -%}
    {%- set metric = polars_eval._one_of('metric', polars_eval._canonical(options.metric), polars_eval._goals()) -%}
    {{ start }},
    __eval_candidates AS (
        SELECT *, {{ polars_eval._metric_facts()[metric].direction }} * {{ polars_eval._quoted(metric) }} AS gain
        FROM __eval_thresholds
        WHERE (predicted_positives > 0 OR {{ polars_eval._is_finite('greatest(next_, 0)') }})
        {{- polars_eval._within('at_least', options.get('at_least')) }}
        {{- polars_eval._within('at_most', options.get('at_most')) }}
    )
    {{ polars_eval._summary(
        groups, options, polars_eval._best_threshold_of(beta=polars_eval._beta(options)), names + ['n', 'n_dropped']
    ) }}
{%- endmacro %}

{# The columns of eval_calibration. #}
{% macro _calibration(columns, options, groups) -%}
    {%- set strategy = polars_eval._one_of('strategy', options.get('strategy', 'uniform'), ['uniform', 'quantile']) -%}
    {%- set statistics = polars_eval._calibration_of(strategy=strategy, bins=polars_eval._bins(options, 1, 1000000)) -%}
    {%- set names = ['bin', 'bin_low', 'bin_high', 'count', 'mean_score', 'positive_rate'] -%}
    {{ polars_eval._with_scores(columns, options, groups, 'probabilities') }}
    {{ polars_eval._summary(groups, options, statistics, names, ['result.bin']) }}
{%- endmacro %}

{# The columns of eval_gains. #}
{% macro _gains(columns, options, groups) -%}
    {%- set statistics = polars_eval._gains_of(bins=polars_eval._bins(options, 1, 1000000)) -%}
    {%- set names = ['bin', 'threshold', 'count', 'positives', 'depth', 'gain', 'lift', 'informedness'] -%}
    {{ polars_eval._with_scores(columns, options, groups, 'scores') }}
    {{ polars_eval._summary(groups, options, statistics, names, ['result.bin']) }}
{%- endmacro %}
