{# Private: the one pass over the rows that every verb but tally starts with. #}

{# A model: the argument that names it, the user's expression, and its threshold if it has one. #}
{% macro _model(role, sql, threshold=none) %}
    {{ return({'role': role, 'sql': sql, 'threshold': threshold}) }}
{% endmacro %}

{# Whether the options make the classes Boolean. #}
{% macro _is_binarised(options) %}
    {% set given = ('pos_label', 'threshold', 'threshold_a', 'threshold_b', 'fp_cost') | select('in', options) | list %}
    {{ return(given != []) }}
{% endmacro %}

{# The CTEs __eval_cells, __eval_sizes and __eval_checked, which raises if the relation has a fault.
   The cells have the keys, their id `__eval_key`, `actual`, a column for each of `models`, `amount`, and `kept` for the
   rows with no null. The sizes have the keys, their id, `n` and `n_dropped`.
   `reads` is one of:
       'ranks'          actual is Boolean, and the models are scores that a tally's rounding must not have tied
       'scores'         the same, whatever ties
       'probabilities'  the same, from 0 to 1
       'binary'         all are Boolean
       'classes'        all are text, which is '1' or '0' if an option makes them Boolean
       'labels'         the same, and they need share no label
   With costs, `flagged` and `passed` are what a cell would be charged for each prediction. If it `is_tested`, they are
   the charges of one row, and a cell is so many `copies` of one `weight` in one `cluster`.
   `reduced` is a SELECT that merges the cells further, and keeps their labels and sizes. It becomes __eval_reduced,
   which the sizes and the checks then read. #}
{% macro _cells(y_true, models, options, groups, reads, is_tested=false, reduced=none) -%}
    {%- set sql, costs = polars_eval._dialect(), polars_eval._costs(options) -%}
    {%- set are_scores = reads in ('ranks', 'scores', 'probabilities') -%}
    {%- set are_text = reads in ('classes', 'labels') -%}
    {%- set is_binary = not are_text or polars_eval._is_binarised(options) -%}
    {%- set kept = (['y'] + models | list) | join(' IS NOT NULL AND ') ~ ' IS NOT NULL' -%}
    {%- set counts = kept ~ (' AND weight > 0' if 'weight' in options else '') -%}
    {%- set positive = polars_eval._positive('y', options) -%}
    {%- set amount = 'copies * weight' if 'weight' in options else 'copies' -%}
    {%- set is_important = is_tested and 'weight' in options and options.get('weight_kind') == 'importance' -%}

    {#- What is read of each row, what tells cells apart, which of those are labels, and what can be wrong. -#}
    {%- set columns, details, sides, faults = {'y': y_true}, {}, {'y': ('y_true', y_true)}, [] -%}
    {%- set banded = [] -%}
    {%- for name, model in models.items() -%}
        {%- do details.update({name: name if model.threshold is none else polars_eval._reaches(name)}) -%}
        {%- if model.threshold is not none -%}
            {%- do columns.update(polars_eval._threshold_columns(name, model)) -%}
            {%- do faults.append(polars_eval._threshold_faults(name, model)) -%}
            {%- if options.has_digits -%}
                {%- do columns.update({name ~ '_limit': polars_eval._double(columns[name ~ '_threshold'])}) -%}
                {%- do banded.append(polars_eval._threshold_scale(name)) -%}
                {%- do faults.append(polars_eval._off_grid_fault(name, counts)) -%}
            {%- endif -%}
        {%- elif are_scores -%}
            {%- do columns.update(
                {name: polars_eval._number(model.sql), 'is_float32': polars_eval._has_float32(model)}
            ) -%}
            {%- do details.update({'is_float32': 'is_float32'} if name == 'score' and not reduced else {}) -%}
            {%- do faults.append(polars_eval._nan_fault(model.role, model.sql, name)) -%}
            {%- do faults.append(polars_eval._probability_fault(name, model) if reads == 'probabilities' else '') -%}
        {%- else -%}
            {%- do columns.update({name: model.sql}) -%}
            {%- do sides.update({name: (model.role, model.sql)}) -%}
        {%- endif -%}
    {%- endfor -%}
    {%- for name, cost in costs.items() -%}
        {%- set class = positive if name in ('tp_cost', 'fn_cost') else 'NOT ' ~ positive -%}
        {%- do columns.update({name: polars_eval._double(polars_eval._number(cost))}) -%}
        {%- do faults.append(polars_eval._cost_faults(name, cost, counts ~ ' AND ' ~ class, is_tested)) -%}
    {%- endfor -%}
    {%- set charges = {} if not costs else {
        'flagged': 'CASE WHEN ' ~ positive ~ ' THEN tp_cost ELSE fp_cost END',
        'passed': 'CASE WHEN ' ~ positive ~ ' THEN fn_cost ELSE tn_cost END',
    } -%}
    {%- if is_tested -%}
        {%- do columns.update({'cluster': options.cluster} if 'cluster' in options else {}) -%}
        {%- do details.update(charges) -%}
        {%- do details.update({'cluster': 'cluster'} if 'cluster' in options else {}) -%}
        {%- do details.update({'weight': 'weight'} if is_important else {}) -%}
        {%- do faults.append(polars_eval._sampling_faults(options, kept)) -%}
    {%- endif -%}

    {%- set unread = ', ' ~ sql.unread ~ ' AS __eval_unread' if sql.unread else '' -%}
    {%- set sums = '__eval_reduced' if reduced else '__eval_sums' -%}

    {{ polars_eval._read(columns, options, groups) }},
    __eval_sums AS (
        SELECT *{{ unread }}
        FROM (
            SELECT
                {{ groups.lead }}
                {%- for name, value in details.items() %}
                {{ value }} AS {{ name }},
                {%- endfor %}
                y,
                {%- for name, value in charges.items() if not is_tested %}
                sum(CASE WHEN {{ counts }} THEN {{ amount }} * {{ value }} END) AS {{ name }},
                {%- endfor %}
                {{ polars_eval._digit_range() ~ ',' if options.has_digits }}
                {{ polars_eval._checked_size(options, faults) }} AS size,
                sum({{ amount }}) AS amount
            FROM {{ '(SELECT *' ~ banded | join ~ ' FROM __eval_rows) banded' if banded else '__eval_rows' }}
            GROUP BY {{ range(1, groups.named | length + details | length + 2) | join(', ') }}
            {{ polars_eval._kept_order(groups) if reduced }}
        ) sums
    ),
    __eval_cells AS (
        SELECT
            {{ groups.lead }}{{ groups.ids }},
            {%- for name in ['y'] + models | list %}
            {%- set value = name if name not in sides else polars_eval._label(name) if not is_binary
                else positive if loop.first else polars_eval._predicts_positive(name, options) %}
            {{ polars_eval._flag_as_label(value) if are_text and is_binary else value }}
                AS {{ 'actual' if loop.first else name }},
            {%- endfor %}
            {%- for name in sides if are_text %}
            {{ name }} AS own_{{ name }},
            {%- endfor %}
            {{ 'is_float32,' if 'is_float32' in details }}{{ 'coarsest, finest,' if options.has_digits }}
            {{ 'flagged, passed,' if costs }}
            {{ polars_eval._numbered(['cluster'] if 'cluster' in details else []) }} AS cluster,
            {{ 'size AS copies, weight' if is_important
                else 'amount AS copies, ' ~ polars_eval._double(1) ~ ' AS weight' }},
            y, size, amount, {{ kept }} AS kept
        FROM __eval_sums
    ),
    {%- if reduced %}
    __eval_reduced AS (SELECT *{{ unread }} FROM ({{ reduced }}) merged),
    {%- endif %}
    __eval_sizes AS (
        SELECT
            {{ groups.lead }}{{ groups.ids }},
            {{ polars_eval._counted('sum(CASE WHEN ' ~ kept ~ ' THEN size END)') }} AS n,
            {{ polars_eval._counted('sum(CASE WHEN ' ~ kept ~ ' THEN 0 ELSE size END)') }} AS n_dropped
        FROM {{ sums }} {{ groups.group_by }}
    ),
    __eval_checked AS (
        {%- set more = [options.fault, groups.get('fault')] %}
        {%- for name in models if reads == 'ranks' and options.has_digits %}
            {%- do more.append(polars_eval._ties_fault(name, options)) %}
        {%- endfor %}
        {{ polars_eval._checked(sums, sides, options, is_binary, reads != 'labels' and sides | length > 1, more) }}
    )
{%- endmacro %}
