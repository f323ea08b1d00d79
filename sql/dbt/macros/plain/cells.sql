{# Private: the one pass over the rows that every verb but tally starts with. #}

{# A model: the argument that names it, the user's expression, and its threshold if it has one. #}
{% macro _model(role, sql, threshold=none) %}
    {{ return({'role': role, 'sql': sql, 'threshold': threshold}) }}
{% endmacro %}

{# CTEs that end in __eval_cells, which has a row only if no row of the relation has a fault. It has the keys, `actual`,
   a column for each of `models`, `size`, `amount`, and `kept` for the rows with no null. With costs, `flagged` and
   `passed` are what the rows would be charged for each prediction.
   `reads` is one of:
       'scores'   actual is Boolean, and the models are scores
       'binary'   all are Boolean
       'classes'  all are text, unless an option makes them Boolean
       'labels'   the same, but in their own types, and they need share no label
   `is_tested` adds the sums `squares, cubes` of the gaps between the two charges of a row, and the `widest`. #}
{% macro _cells(y_true, models, options, groups, reads, is_tested=false) -%}
    {%- set costs = polars_eval._costs(options) -%}
    {%- set is_binary = reads in ('scores', 'binary') or 'pos_label' in options or costs is not none
        or models.values() | rejectattr('threshold', 'none') | list | length > 0 -%}
    {%- set columns, sides, outputs, faults = {'y': y_true}, {'y': ('y_true', y_true)}, {}, [] -%}
    {%- for name, model in models.items() -%}
        {%- do outputs.update({name: name}) -%}
        {%- if reads == 'scores' -%}
            {%- do columns.update({name: polars_eval._number(model.sql)}) -%}
            {%- do faults.append(polars_eval._nan_fault(model.role, model.sql, name)) -%}
        {%- elif model.threshold is not none -%}
            {%- do columns.update({
                name: polars_eval._number(model.sql), name ~ '_threshold': polars_eval._number(model.threshold),
                name ~ '_is_float32': '__eval_dbt_is_float32' if model.sql == polars_eval._chosen()
                    else polars_eval._is_float32(polars_eval._number(model.sql)),
            }) -%}
            {%- do outputs.update({name: polars_eval._reaches(name)}) -%}
            {%- do faults.append(polars_eval._threshold_faults(name, model)) -%}
        {%- else -%}
            {%- do columns.update({name: model.sql}) -%}
            {%- do sides.update({name: (model.role, model.sql)}) -%}
        {%- endif -%}
    {%- endfor -%}
    {%- set kept = (['y'] + models | list) | join(' IS NOT NULL AND ') ~ ' IS NOT NULL' -%}
    {%- set counts = kept ~ (' AND weight > 0' if 'weight' in options else '') -%}
    {%- set positive, amount = polars_eval._positive('y', options), polars_eval._amount(options) -%}
    {%- for name, cost in (costs or {}).items() -%}
        {%- do columns.update({name: polars_eval._double(polars_eval._number(cost))}) -%}
        {%- set class = positive if name in ('tp_cost', 'fn_cost') else 'NOT ' ~ positive -%}
        {%- do faults.append(polars_eval._cost_faults(name, cost, counts ~ ' AND ' ~ class)) -%}
        {%- if is_tested and cost | float(none) is none -%}
            {%- do faults.append('WHEN copies > 1 THEN ' ~ polars_eval._literal(
                name ~ " column '" ~ cost ~ "' of counted rows may be a mean, which hides its spread; test the rows"
            )) -%}
        {%- endif -%}
    {%- endfor -%}
    {%- set flagged = 'CASE WHEN ' ~ positive ~ ' THEN tp_cost ELSE fp_cost END' -%}
    {%- set passed = 'CASE WHEN ' ~ positive ~ ' THEN fn_cost ELSE tn_cost END' -%}
    {{ polars_eval._read(columns, options, groups) }},
    __eval_sums AS (
        SELECT
            {{ groups.lead }}y,
            {%- for name, sql in outputs.items() %}
            {{ sql }} AS {{ name }},
            {%- endfor %}
            sum(copies) AS size, sum({{ amount }}) AS amount,
            {%- if costs %}
            sum(CASE WHEN {{ counts }} THEN {{ amount }} * {{ flagged }} END) AS flagged,
            sum(CASE WHEN {{ counts }} THEN {{ amount }} * {{ passed }} END) AS passed,
            {%- endif %}
            {%- if costs and is_tested %}
            {%- set gap = flagged ~ ' - ' ~ passed %}
            sum(copies * power({{ gap }}, 2)) AS squares, sum(copies * power({{ gap }}, 3)) AS cubes,
            max(abs({{ gap }})) AS widest,
            {%- endif %}
            {{ polars_eval._first_fault(options, faults) }} AS fault
        FROM __eval_rows
        GROUP BY {{ range(1, groups.columns | length + models | length + 2) | join(', ') }}
    ),
    {{ polars_eval._labels(sides, 'y IS NOT NULL AND amount > 0') }},
    __eval_cells AS (
        SELECT
            {{ groups.lead }}
            {%- for name in ['y'] + models | list %}
            {%- if name not in sides %}{{ name }}
            {%- elif is_binary %}{{ positive if loop.first else polars_eval._predicts_positive(name, options) }}
            {%- else %}{{ name if reads == 'labels' else polars_eval._label(name) }}
            {%- endif %} AS {{ 'actual' if loop.first else name }},
            {% endfor -%}
            size, amount, {{ 'flagged, passed, ' if costs }}
            {{ 'squares, cubes, widest, ' if costs and is_tested }}
            {{ kept }} AS kept
            {%- if reads == 'classes' %},
            CASE WHEN {{ polars_eval._kind('y') }} = 'number' THEN cast({{ polars_eval._text('y') }} AS numeric) END
                AS number
            {%- endif %}
        FROM __eval_sums
        WHERE {{ polars_eval._guard(
            [polars_eval._column_faults(options, models.values() | map(attribute='sql') | list)]
                + ['SELECT fault FROM __eval_sums']
                + polars_eval._label_faults(options, is_binary, is_compared=reads != 'labels' and sides | length > 1)
                + polars_eval._rounding_faults(models, options, groups, reads, kept, counts)
        ) }}
    )
{%- endmacro %}

{# The aggregates `n` and `n_dropped` of __eval_cells. #}
{% macro _sizes() -%}
    {{ polars_eval._counted('sum(CASE WHEN kept THEN size END)') }} AS n,
    {{ polars_eval._counted('sum(CASE WHEN NOT kept THEN size END)') }} AS n_dropped
{%- endmacro %}

{# The amount in the kept cells that meet a condition: a count, or a float if there are weights. #}
{% macro _total(condition, options) -%}
    {%- set total = 'sum(CASE WHEN kept AND ' ~ condition ~ ' THEN amount END)' -%}
    {{ 'coalesce(' ~ total ~ ', 0)' if 'weight' in options else polars_eval._counted(total) }}
{%- endmacro %}

{# The condition of each cell of a binary model. #}
{% macro _cell_conditions(model) %}
    {{ return({
        'tp': 'actual AND ' ~ model, 'fp': 'NOT actual AND ' ~ model,
        'fn': 'actual AND NOT ' ~ model, 'tn': 'NOT actual AND NOT ' ~ model,
    }) }}
{% endmacro %}
