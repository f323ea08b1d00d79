{# Private: read labels of any type, and find the mistakes that only all of them together can show. #}

{# A label from YAML or Jinja as text, the same for true, 1 and 1.0. #}
{% macro _label_text(option, label) %}
    {% if label is string %}{{ return(label) }}{% endif %}
    {% if label is not number or label != label | int %}
        {% do polars_eval._refuse(option ~ ' got ' ~ label ~ ', which is not a class; pass text or a whole number') %}
    {% endif %}
    {{ return(label | int | string) }}
{% endmacro %}

{# Whether a label is positive. A quoted constant takes the column's type, so '1' is also true and 1.0. #}
{% macro _positive(label, options) -%}
    {%- set pos_label = options.get('pos_label', 1) -%}
    ({{ polars_eval._text(label) if pos_label is string else label }} = {{
        polars_eval._literal(polars_eval._label_text('pos_label', pos_label))
    }})
{%- endmacro %}

{# A column's label as text, the same for true, 1 and 1.0, and in the order of its bytes. #}
{% macro _label(value) -%}
    {%- set text = polars_eval._text(value) -%}
    CASE {{ polars_eval._kind(value) }}
        WHEN 'boolean' THEN CASE {{ text }} WHEN 'true' THEN '1' WHEN 'false' THEN '0' END
        WHEN 'number' THEN {{ polars_eval._text('trim_scale(cast(' ~ text ~ ' AS numeric))') }}
        ELSE {{ text }}
    END COLLATE "C"
{%- endmacro %}

{# The CTE __eval_labels: the distinct labels in the columns of __eval_sums that `sides` maps to a role and to the
   user's expression. The first is y_true. #}
{% macro _labels(sides) -%}
    __eval_labels AS (
        {%- for name, (role, written) in sides.items() %}
        {{ 'UNION ALL' if not loop.first }}
        SELECT
            {{ loop.index0 }} AS side, {{ polars_eval._literal(role ~ " column '" ~ written ~ "'") }} AS described,
            {{ polars_eval._type_name(name) }} AS type_name, {{ polars_eval._kind(name) }} AS kind,
            {{ polars_eval._label(name) }} AS label
        FROM (SELECT DISTINCT {{ name }} FROM __eval_sums WHERE {{ name }} IS NOT NULL) seen
        {%- endfor %}
    )
{%- endmacro %}

{# The faults of a row of __eval_labels that is no class. `if_scores` is the fix for a prediction that is a score. #}
{% macro _no_class(if_scores) -%}
    WHEN kind IS NULL THEN described || ' has type ' || type_name || '; cast it to boolean, integer or text'
    WHEN kind = 'number' AND label = 'NaN' THEN described || ' holds NaN; make it NULL to leave the row out'
    WHEN kind = 'number' AND (label LIKE '%.%' OR label LIKE '%Infinity')
        THEN described || ' holds ' || label || ', which is not a class; '
            || CASE side WHEN 0 THEN 'labels are whole numbers' ELSE '{{ if_scores }}' END
{%- endmacro %}

{# A query of the faults of __eval_labels. `is_binary` says that they are read as positive or negative. #}
{% macro _label_faults(options, is_binary, may_differ=false) -%}
    {%- set pos_label = options.get('pos_label') -%}
    {%- set label = polars_eval._literal(polars_eval._label_text('pos_label', options.get('pos_label', 1))) -%}
    {%- set shown = polars_eval._literal(
        "pos_label '" ~ pos_label ~ "'" if pos_label is string else 'pos_label ' ~ pos_label
    ) -%}
    SELECT coalesce(
        (
            SELECT min(CASE
                {{ polars_eval._no_class('pass a threshold') }}
                {%- if pos_label is not none %}
                WHEN kind {{ '<>' if pos_label is string else '=' }} 'text'
                    THEN {{ shown }} || ' cannot match ' || described || ' of type ' || type_name
                        || '; pass a label of that type'
                {%- elif is_binary %}
                WHEN kind = 'text' OR label NOT IN ('-1', '0', '1')
                    THEN described || ' holds ' || quote_literal(label)
                        || ', not 0/1 or -1/1; say which is positive with pos_label'
                {%- endif %}
            END)
            FROM __eval_labels
        ),
        (
            SELECT CASE
                WHEN {{ dbt.bool_or("kind = 'text'") | trim }} AND {{ dbt.bool_or("kind <> 'text'") | trim }}
                {%- if pos_label is not none or not is_binary %}
                    OR {{ dbt.bool_or("kind = 'boolean'") | trim }}
                        AND {{ dbt.bool_or("label NOT IN ('0', '1')") | trim }}
                {%- endif %}
                    THEN string_agg(DISTINCT described || ' of type ' || type_name, ' and ')
                        || ' cannot match; cast one of them, or pass a threshold if the prediction is a score'
                {%- if pos_label is not none %}
                WHEN count(DISTINCT label) > 1 AND NOT {{ dbt.bool_or('label = ' ~ label) | trim }}
                    THEN {{ shown }} || ' does not occur in ' || string_agg(DISTINCT described, ' or ')
                        || '; pass one of '
                        || array_to_string((array_agg(DISTINCT quote_literal(label)))[1:10], ', ')
                {%- elif is_binary %}
                WHEN {{ dbt.bool_or("label = '-1'") | trim }} AND {{ dbt.bool_or("label = '0'") | trim }}
                    THEN 'found -1 and 0 in ' || string_agg(DISTINCT described, ' and ')
                        || ', not 0/1 or -1/1; say which is positive with pos_label'
                {%- endif %}
            END
            FROM __eval_labels
        )
        {%- if not may_differ %},
        (
            SELECT min(y.described) || ' and ' || min(p.described) || ' share no label; spell the classes alike in both'
            FROM (SELECT min(described) AS described FROM __eval_labels WHERE side = 0 HAVING count(*) > 1) y
            CROSS JOIN __eval_labels p
            LEFT JOIN __eval_labels shared ON shared.side = 0 AND shared.label = p.label
            WHERE p.side > 0 AND p.kind = 'text'
            GROUP BY p.side HAVING count(*) > 1 AND count(shared.label) = 0
            ORDER BY p.side LIMIT 1
        )
        {%- endif %}
    ) AS fault
{%- endmacro %}
