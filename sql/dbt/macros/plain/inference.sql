{# Private: eval_compare and eval_baseline in plain SQL, by large-sample limits. #}

{# The columns of eval_compare. Holm's correction counts the groups that have a p-value. #}
{% macro _compare(columns, options, groups) -%}
    {%- set metric, formulas = options.get('metric', 'error_rate'), polars_eval._formulas() -%}
    {%- set metric = polars_eval._synonyms().get(metric, metric) -%}
    {%- do polars_eval._one_of('metric', metric, ['auc', 'total_cost', 'mean_cost'] + formulas | list) -%}
    {%- set level = polars_eval._between('level', options.get('level', 0.95), 1) -%}
    {%- set adjust = polars_eval._one_of('adjust', options.get('adjust'), [none, 'holm']) -%}
    {%- set is_cost, has_costs = metric.endswith('_cost'), polars_eval._costs(options) is not none -%}
    {%- set models = {} -%}
    {%- for name, role in (('a', 'champion'), ('b', 'challenger')) -%}
        {%- set threshold = options.get('threshold_' ~ name, options.get('threshold')) -%}
        {%- if metric == 'auc' and threshold is not none -%}
            {%- do polars_eval._refuse('auc reads scores, and takes no threshold; leave it out') -%}
        {%- endif -%}
        {%- do models.update({name: polars_eval._model(role, columns[loop.index], threshold)}) -%}
    {%- endfor -%}
    {%- if metric == 'auc' and 'labels' in options -%}
        {%- do polars_eval._refuse('auc reads scores, and takes no labels; leave them out') -%}
    {%- endif -%}
    {%- if is_cost != has_costs -%}
        {%- do polars_eval._refuse(
            'total_cost and mean_cost take fp_cost and fn_cost, and no other metric does; pass both or neither'
        ) -%}
    {%- endif -%}
    {%- set proportion, reads = polars_eval._paired_proportions().get(metric), 'binary' -%}
    {%- if metric == 'auc' -%}
        {%- set method = "CASE WHEN is_short THEN 'analytic' ELSE 'delong' END" -%}
        {%- set reads, differences = 'scores', polars_eval._by_delong(groups) -%}
    {%- elif is_cost -%}
        {%- set method, differences = "'analytic'", polars_eval._by_paired_costs(metric == 'total_cost', groups) -%}
    {%- elif proportion -%}
        {%- set reads = 'classes' if proportion.rows == 'true' else 'binary' -%}
        {%- set method, differences = "'mcnemar'", polars_eval._by_mcnemar(proportion, groups) -%}
    {%- else -%}
        {%- set beta = polars_eval._between('beta', options.get('beta', 1)) -%}
        {%- set method, differences = "'analytic'", polars_eval._by_influence(metric, beta, groups) -%}
    {%- endif -%}
    WITH {{ polars_eval._cells(columns[0], models, options, groups, reads, is_tested=true) }},
    __eval_differences AS MATERIALIZED (
        {{ differences }}
    ),
    __eval_tests AS (
        SELECT
            *, estimate_a - estimate_b AS difference, {{ polars_eval._z_as_t(polars_eval._critical(level)) }} AS t,
            CASE WHEN z <= 0 THEN 1 ELSE 2 * {{ polars_eval._normal_tail('z') }} END AS p_value
        FROM __eval_differences
    ),
    __eval_adjusted AS (
        {%- if adjust %}
        SELECT *, CASE WHEN p_value IS NOT NULL THEN least(max(stepped) OVER (ORDER BY p_value), 1) END AS p_adjusted
        FROM (
            SELECT *, p_value * (count(p_value) OVER () + 1 - rank() OVER (ORDER BY p_value)) AS stepped
            FROM __eval_tests
        ) steps
        {%- else %}
        SELECT *, p_value AS p_adjusted FROM __eval_tests
        {%- endif %}
    )
    {%- set better -%}
        CASE WHEN p_adjusted < 1 - {{ level }}
            THEN CASE sign({{ polars_eval._directions()[metric] }} * difference) WHEN 1 THEN 'a' WHEN -1 THEN 'b' END
        END
    {%- endset %}
    {%- set span = polars_eval._spans().get(metric) %}
    {%- set result = {'metric': polars_eval._text(polars_eval._literal(metric))} %}
    {%- do result.update(polars_eval._as_they_are('n n_dropped estimate_a estimate_b difference std_error')) %}
    {%- do result.update(
        ci_low=polars_eval._within('centre - ' ~ polars_eval._reach('down', 't'), span),
        ci_high=polars_eval._within('centre + ' ~ polars_eval._reach('up', 't'), span),
        statistic='sign(difference) * greatest(z, 0 * z)',
        p_value='p_value', p_adjusted='p_adjusted', better=better, method=polars_eval._text(method)
    ) %}
    {{ polars_eval._finish(groups, result, '__eval_adjusted') }}
{%- endmacro %}

{# The columns of eval_baseline. Without costs, the model must pass the binomial test of its accuracy and McNemar's
   against the commonest class; with them, the paired test against the cheaper constant. #}
{% macro _baseline(columns, options, groups) -%}
    {%- set model = polars_eval._model('y_pred', columns[1], options.get('threshold')) -%}
    {%- set level = polars_eval._between('level', options.get('level', 0.95), 1) -%}
    WITH {{ polars_eval._cells(columns[0], {'a': model}, options, groups, 'classes', is_tested=true) }},
    __eval_ranked AS (
        SELECT *, first_value(actual) OVER ({{ groups.partition }} ORDER BY support DESC, number, actual)
            AS majority_class
        FROM (
            SELECT *, {{ polars_eval._rows_where('true', 'OVER (PARTITION BY ' ~ groups.lead ~ 'actual)') }} AS support
            FROM __eval_cells
        ) cells
    ),
    {%- if 'fp_cost' in options %}
    __eval_duels AS (
        SELECT *, sum(flagged) OVER ({{ groups.partition }}) < sum(passed) OVER ({{ groups.partition }}) AS b
        FROM __eval_cells
    ),
    __eval_tests AS (
        SELECT *, sign(estimate_b - estimate_a) * z AS lead_z
        FROM ({{ polars_eval._by_paired_costs(false, groups, '__eval_duels') }}) differences
    )
    {%- set result = {'mean_cost': 'estimate_a', 'baseline_mean_cost': 'estimate_b'} %}
    {%- set passes = polars_eval._normal_tail('lead_z') %}
    {%- else %}
    __eval_tests AS MATERIALIZED (
        SELECT
            *, {{ polars_eval._binomial_z('won', 'lost', 1) }} AS paired_z,
            CASE WHEN majority = total THEN -40 WHEN total > 0
                THEN {{ polars_eval._binomial_z('correct', 'total - correct', 'majority / (total - majority)') }}
            END AS lead_z
        FROM (
            SELECT
                {{ groups.lead }}{{ polars_eval._sizes() }}, nullif({{ polars_eval._rows_where('true') }}, 0) AS total,
                {{ polars_eval._rows_where('a = actual') }} AS correct, max(support) AS majority,
                {{ polars_eval._rows_where('a = actual AND actual <> majority_class') }} AS won,
                {{ polars_eval._rows_where('a <> actual AND actual = majority_class') }} AS lost
            FROM __eval_ranked {{ groups.group_by }}
        ) counts
    )
    {%- set result = {'accuracy': 'correct / total', 'baseline_accuracy': 'majority / total'} %}
    {%- set passes = 'greatest(' ~ polars_eval._normal_tail('lead_z') ~ ', '
        ~ polars_eval._normal_tail('paired_z') ~ ')' %}
    {%- endif %}
    {{ polars_eval._finish(groups, dict(
        dict(n='n', n_dropped='n_dropped', **result), p_value=polars_eval._normal_tail('lead_z'),
        beats_baseline='CASE WHEN lead_z IS NOT NULL THEN ' ~ passes ~ ' < 1 - ' ~ level ~ ' END'
    ), '__eval_tests') }}
{%- endmacro %}
