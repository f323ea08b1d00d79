{# Private: metrics, accuracy, cost and auc in plain SQL.
   Each verb takes the columns, the options that were given, and _groups. #}

{# The cells and the named metrics. The formulas read the cells as floats near 1. #}
{% macro _metrics(columns, options, groups, names) -%}
    {%- set model = polars_eval._model('y_pred', columns[1], options.get('threshold')) -%}
    {%- set result, formulas = polars_eval._as_they_are('n n_dropped tp fp fn tn'), polars_eval._formulas() -%}
    {%- for name in names %}{% do result.update({name: formulas[name]}) %}{% endfor -%}
    {%- for cell in ('tp', 'fp', 'fn', 'tn') %}{% do result.update({cell: 'total_' ~ cell}) %}{% endfor -%}
    WITH {{ polars_eval._cells(columns[0], {'predicted': model}, options, groups, 'binary') }},
    __eval_totals AS (
        SELECT
            {{ groups.lead }}{{ polars_eval._sizes() }},
            {%- for cell, condition in polars_eval._cell_conditions('predicted').items() %}
            {{ polars_eval._total(condition, options) }} AS total_{{ cell }},
            {%- endfor %}
            {{ polars_eval._unit(polars_eval._total('true', options)) }} AS unit
        FROM __eval_cells {{ groups.group_by }}
    ),
    __eval_scaled AS (
        SELECT
            *, total_tp / unit AS tp, total_fp / unit AS fp, total_fn / unit AS fn, total_tn / unit AS tn,
            {{ polars_eval._double(polars_eval._between('beta', options.get('beta', 1))) }} AS beta
        FROM __eval_totals
    )
    {{ polars_eval._finish(groups, result, '__eval_scaled') }}
{%- endmacro %}

{# The columns of eval_metrics. #}
{% macro _shown_metrics(columns, options, groups) -%}
    {{ polars_eval._metrics(columns, options, groups, polars_eval._shown_in_metrics()) }}
{%- endmacro %}

{# Every metric of the cells, for the `metric` test. #}
{% macro _all_metrics(columns, options, groups) -%}
    {{ polars_eval._metrics(columns, options, groups, polars_eval._formulas()) }}
{%- endmacro %}

{# The accuracy and the error rate of any number of classes. #}
{% macro _accuracy(columns, options, groups) -%}
    {%- set model, total = polars_eval._model('y_pred', columns[1]), polars_eval._total('true', options) -%}
    WITH {{ polars_eval._cells(columns[0], {'predicted': model}, options, groups, 'classes') }},
    __eval_totals AS (
        SELECT
            {{ groups.lead }}{{ polars_eval._sizes() }},
            {{ polars_eval._ratio(polars_eval._total('actual = predicted', options), total) }} AS accuracy,
            {{ polars_eval._ratio(polars_eval._total('actual <> predicted', options), total) }} AS error_rate
        FROM __eval_cells {{ groups.group_by }}
    )
    {{ polars_eval._finish(groups, polars_eval._as_they_are('n n_dropped accuracy error_rate'), '__eval_totals') }}
{%- endmacro %}

{# The columns of eval_cost. With no costs an error costs 1, and the cheapest constant is the commonest class. #}
{% macro _cost(columns, options, groups) -%}
    {%- set model = polars_eval._model('y_pred', columns[1], options.get('threshold')) -%}
    WITH {{ polars_eval._cells(columns[0], {'predicted': model}, options, groups, 'classes') }},
    __eval_totals AS (
        SELECT
            {{ groups.lead }}{{ polars_eval._sizes() }}, {{ polars_eval._total('true', options) }} AS total,
            {{ polars_eval._total('actual = predicted', options) }} AS correct,
        {%- if 'fp_cost' in options %}
            sum(CASE WHEN predicted THEN flagged ELSE passed END) AS spent, least(sum(flagged), sum(passed)) AS constant
        FROM __eval_cells
        {%- else %}
            {{ polars_eval._total('actual <> predicted', options) }} AS spent,
            {{ polars_eval._total('true', options) }} - max(support) AS constant
        FROM (
            SELECT *, sum(CASE WHEN kept THEN amount END) OVER (PARTITION BY {{ groups.lead }}actual) AS support
            FROM __eval_cells
        ) cells
        {%- endif %}
        {{ groups.group_by }}
    )
    {%- set spent = 'CASE WHEN total > 0 THEN ' ~ polars_eval._double('spent') ~ ' END' %}
    {%- set constant = 'CASE WHEN total > 0 THEN ' ~ polars_eval._double('constant') ~ ' END' %}
    {{ polars_eval._finish(groups, {
        'n': 'n', 'n_dropped': 'n_dropped', 'accuracy': polars_eval._ratio('correct', 'total'), 'total_cost': spent,
        'mean_cost': polars_eval._ratio('spent', 'total'),
        'baseline_cost': constant, 'savings': constant ~ ' - ' ~ spent,
    }, '__eval_totals') }}
{%- endmacro %}

{# The columns of eval_auc, from each distinct score's positives and the negatives at or below it. #}
{% macro _auc(columns, options, groups) -%}
    {%- set model, amount = polars_eval._model('y_score', columns[1]), polars_eval._double('amount') -%}
    {%- set has_bounds = polars_eval._one_of('bounds', options.get('bounds', false), [true, false]) -%}
    WITH {{ polars_eval._cells(columns[0], {'score': model}, options, groups, 'scores') }},
    __eval_steps AS (
        SELECT
            {{ groups.lead }}score, sum(CASE WHEN kept THEN size END) AS n,
            sum(CASE WHEN NOT kept THEN size END) AS n_dropped,
            sum(CASE WHEN kept AND actual THEN {{ amount }} ELSE 0 END) AS pos,
            sum(CASE WHEN kept AND NOT actual THEN {{ amount }} ELSE 0 END) AS neg
        FROM __eval_cells GROUP BY {{ groups.lead }}score
    ),
    {%- if 'weight' in options %}
    __eval_scaled AS (
        SELECT {{ groups.lead }}score, n, n_dropped, pos / unit AS pos, neg / unit AS neg
        FROM (
            SELECT *, {{ polars_eval._unit('sum(pos + neg) OVER (' ~ groups.partition ~ ')') }} AS unit
            FROM __eval_steps
        ) steps
    ),
    {%- endif %}
    __eval_pairs AS (
        SELECT
            {{ groups.lead }}{{ polars_eval._counted('sum(n)') }} AS n,
            {{ polars_eval._counted('sum(n_dropped)') }} AS n_dropped,
            sum(pos * (reached - neg)) AS won, sum(pos * neg) AS tied, nullif(sum(pos) * sum(neg), 0) AS pairs
        FROM (
            SELECT *, sum(neg) OVER ({{ groups.partition }} ORDER BY score ROWS UNBOUNDED PRECEDING) AS reached
            FROM {{ '__eval_scaled' if 'weight' in options else '__eval_steps' }}
        ) steps
        {{ groups.group_by }}
    )
    {#- The margin is far above the rounding of weighted sums, so the bounds hold however they were added up. #}
    {%- set result, margin = {'n': 'n', 'n_dropped': 'n_dropped'}, '1e-13 * pairs' if 'weight' in options else '0' %}
    {%- set wins = {'auc': 'won + tied / 2', 'auc_min': 'won - ' ~ margin, 'auc_max': 'won + tied + ' ~ margin} %}
    {%- for name in (wins if has_bounds else ['auc']) %}
        {%- do result.update({name: 'least(greatest(' ~ wins[name] ~ ', 0), pairs) / pairs'}) %}
    {%- endfor %}
    {{ polars_eval._finish(groups, result, '__eval_pairs') }}
{%- endmacro %}
