{# Private: the stored tally in plain SQL. Its checks are on its own rows, so it reads the relation once everywhere. #}

{# The columns of eval_tally. Adding 0 makes -0 into 0. #}
{% macro _tally(columns, options, groups) -%}
    {%- set digits = polars_eval._one_of('digits', options.digits, polars_eval._bands() | list + ['NULL']) -%}
    {%- set has_score = 'y_score' in options -%}
    {%- set is_rounded = has_score and digits != 'NULL' -%}

    {#- What is read of each row, what tells rows apart, which of those are labels, and what can be wrong. -#}
    {%- set read, keys = {'y': columns[0]}, {'y_true': 'y'} -%}
    {%- set sides, faults = {'y_true': columns[0]}, [] -%}
    {%- if has_score -%}
        {%- set score = polars_eval._number(options.y_score) -%}
        {%- set lowered -%}
            {#- A smaller whole number is a point of the grid anyway. #}
            CASE WHEN abs(wide) > 1e6 AND {{ polars_eval._is_whole('wide') }} THEN wide
                ELSE {{ polars_eval._on_grid('wide', 'scale', 'is_float32', digits) }}
            END
        {%- endset -%}
        {%- do read.update(wide=polars_eval._double(score), is_float32=polars_eval._is_float32(options.y_score)) -%}
        {%- do keys.update(y_score='0 + ' ~ (lowered if is_rounded else 'wide')) -%}
        {%- do faults.append(polars_eval._nan_fault('y_score', options.y_score, 'wide')) -%}
    {%- endif -%}
    {%- if 'y_pred' in options -%}
        {%- do read.update(y_pred=options.y_pred) -%}
        {%- do keys.update(y_pred='y_pred') -%}
        {%- do sides.update(y_pred=options.y_pred) -%}
    {%- endif -%}
    {%- if 'weight' in options %}{% do keys.update(weight='0 + weight') %}{% endif -%}
    {%- set result, means = {'eval_count': polars_eval._counted('size')}, [] -%}
    {%- for name in polars_eval._listed(options.get('mean')) -%}
        {%- if name in keys or name in result or has_score and name == 'eval_digits' -%}
            {%- do polars_eval._refuse(
                "mean column '" ~ name ~ "' is named like another column of a tally; rename it"
            ) -%}
        {%- endif -%}
        {%- set mean = 'mean_' ~ loop.index -%}
        {%- do means.append(mean) -%}
        {%- do read.update(
            {mean: polars_eval._double(polars_eval._number(polars_eval._quoted(name, groups.columns)))}
        ) -%}
        {%- do faults.append(polars_eval._nan_fault('mean', name, mean)) -%}
        {%- do result.update({name: mean}) -%}
    {%- endfor -%}
    {%- set checks = [] -%}
    {%- for name, written in sides.items() -%}
        {%- do checks.append(polars_eval._no_class(
            name, written, polars_eval._kind(name), polars_eval._dialect().type_name.format(name),
            polars_eval._label(name), 'pass it as y_score'
        )) -%}
    {%- endfor -%}
    {%- set fineness = digits if is_rounded else 99 -%}
    {%- if options.has_digits -%}
        {%- set mixed = polars_eval._mixed_digits_fault('least_digits', 'most_digits') -%}
        {%- do checks.append('CASE WHEN least_digits < ' ~ fineness ~ ' THEN ' ~ mixed ~ ' END') -%}
        {%- set fineness = 'least(' ~ fineness ~ ', coalesce(least_digits, 99))' -%}
    {%- endif -%}
    {%- if has_score -%}
        {%- do result.update(eval_digits=polars_eval._cast('coalesce(nullif(' ~ fineness ~ ', 99), 0)', 'digits')) -%}
    {%- endif -%}
    WITH {{ polars_eval._read(read, options, groups) }},
    __eval_sums AS (
        SELECT
            {{ groups.lead }}{% for name, sql in keys.items() %}{{ sql }} AS {{ name }}, {% endfor %}
            {%- for mean in means %}
            CASE WHEN count({{ mean }}) = count(*) THEN sum(copies * {{ mean }}) / nullif(sum(copies), 0) END
                AS {{ mean }},
            {%- endfor %}
            {{ polars_eval._digit_range() ~ ',' if options.has_digits }}
            {{ polars_eval._checked_size(options, faults) }} AS size
        FROM {% if is_rounded -%}
            ({{ polars_eval._with_scale(digits) }} {{ polars_eval._dialect().fence }}) banded
        {%- else %}__eval_rows{% endif %}
        GROUP BY {{ range(1, groups.named | length + keys | length + 1) | join(', ') }}
    ),
    __eval_tally AS (
        SELECT * FROM (
            SELECT *
            {{ ', min(coarsest) OVER () AS least_digits, max(finest) OVER () AS most_digits' if options.has_digits }}
            FROM __eval_sums
        ) sums
        WHERE CASE WHEN size > 0 THEN {{ polars_eval._ok('coalesce(' ~ (checks + ['NULL']) | join(', ') ~ ')') }} END
    )
    {%- set stored, is_sound = {}, options.fault and polars_eval._ok(options.fault) %}
    {%- for name in keys %}{% do stored.update({name: name}) %}{% endfor %}
    {{ polars_eval._finish(groups, dict(stored, **result), '__eval_tally result', keys | list, is_sound) }}
{%- endmacro %}
