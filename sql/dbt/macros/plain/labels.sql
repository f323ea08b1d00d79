{# Private: read labels of any type, and find the mistakes that only all of them together can show. #}

{# A label from YAML or Jinja as text, the same for true, 1 and 1.0. #}
{% macro _label_text(option, label) %}
    {% if label is string %}{{ return(label) }}{% endif %}
    {% if label is not number or label != label | int %}
        {% do polars_eval._refuse(option ~ ' got ' ~ label ~ ', which is not a class; pass text or a whole number') %}
    {% endif %}
    {{ return(label | int | string) }}
{% endmacro %}

{# The positive class as a quoted constant. #}
{% macro _positive_class(options) -%}
    {{ polars_eval._literal(polars_eval._label_text('pos_label', options.get('pos_label', 1))) }}
{%- endmacro %}

{# Whether a label is positive. A quoted constant takes the column's type, so '1' is also true and 1.0. #}
{% macro _positive(label, options) -%}
    {%- set held = polars_eval._text(label) if options.get('pos_label') is string else label -%}
    ({{ held }} = {{ polars_eval._positive_class(options) }})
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
   user's expression. The first is y_true. A label `counts` if one of its rows meets that condition. #}
{% macro _labels(sides, counts='true') -%}
    __eval_labels AS (
        {%- for name, (role, written) in sides.items() %}
        {{ 'UNION ALL' if not loop.first }}
        SELECT
            {{ loop.index0 }} AS side, {{ polars_eval._literal(role ~ " column '" ~ written ~ "'") }} AS described,
            {{ polars_eval._type_name(name) }} AS type_name, {{ polars_eval._kind(name) }} AS kind,
            {{ polars_eval._label(name) }} AS label, counts
        FROM (
            SELECT {{ name }}, bool_or({{ counts }}) AS counts FROM __eval_sums WHERE {{ name }} IS NOT NULL GROUP BY 1
        ) seen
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

{# An aggregate of __eval_labels: the first ten labels that meet a condition, for a message. #}
{% macro _first_few(condition='true') -%}
    array_to_string((array_agg(DISTINCT quote_literal(label)) FILTER (WHERE {{ condition }}))[1:10], ', ')
{%- endmacro %}

{# The fault of a label that the call cannot read. `is_binary` says that labels are read as positive or negative. #}
{% macro _label_fault(options, is_binary) -%}
    SELECT CASE
        {{ polars_eval._no_class('pass a threshold') }}
        {%- if 'pos_label' in options %}
        WHEN kind {{ '<>' if options.pos_label is string else '=' }} 'text'
            THEN {{ polars_eval._shown_pos_label(options) }} || ' cannot match ' || described
                || ' of type ' || type_name || '; pass a label of that type'
        {%- elif is_binary %}
        WHEN kind = 'text' OR label NOT IN ('-1', '0', '1') {{ 'AND side = 0' if 'labels' in options }}
            THEN described || ' holds ' || quote_literal(label)
                || ', not 0/1 or -1/1; say which is positive with pos_label'
        {%- endif %}
    END
    FROM __eval_labels
{%- endmacro %}

{# The option pos_label, for a message. #}
{% macro _shown_pos_label(options) -%}
    {%- set quote = "'" if options.pos_label is string else '' -%}
    {{ polars_eval._literal('pos_label ' ~ quote ~ options.pos_label ~ quote) }}
{%- endmacro %}

{# The fault of columns whose types or codings do not go together, or that lack the positive class. #}
{% macro _coding_fault(options, is_binary) -%}
    SELECT CASE
        WHEN bool_or(kind = 'text') AND bool_or(kind <> 'text')
        {%- if 'pos_label' in options or not is_binary %}
            OR bool_or(kind = 'boolean') AND bool_or(label NOT IN ('0', '1'))
        {%- endif %}
            THEN string_agg(DISTINCT described || ' of type ' || type_name, ' and ')
                || ' cannot match; cast one of them, or pass a threshold if the prediction is a score'
        {%- if 'pos_label' in options and polars_eval._positive_class(options) not in polars_eval._classes(options) %}
        WHEN count(DISTINCT label) > 1 AND NOT bool_or(label = {{ polars_eval._positive_class(options) }})
            THEN {{ polars_eval._shown_pos_label(options) }} || ' does not occur in '
                || string_agg(DISTINCT described, ' or ') || '; pass one of ' || {{ polars_eval._first_few() }}
        {%- elif is_binary and 'pos_label' not in options %}
        {%- set is_read = " AND (side = 0 OR kind = 'boolean')" if 'labels' in options else '' %}
        WHEN bool_or(label = '-1'{{ is_read }}) AND bool_or(label = '0'{{ is_read }})
            THEN 'found -1 and 0 in ' || string_agg(DISTINCT described, ' and ')
                || ', not 0/1 or -1/1; say which is positive with pos_label'
        {%- endif %}
    END
    FROM __eval_labels
{%- endmacro %}

{# The fault of text labels and predictions that have nothing in common, with two or more on each side. #}
{% macro _nothing_shared_fault() -%}
    SELECT min(y.described) || ' and ' || min(p.described) || ' share no label; spell the classes alike in both'
    FROM (SELECT min(described) AS described FROM __eval_labels WHERE side = 0 HAVING count(*) > 1) y
    CROSS JOIN __eval_labels p
    LEFT JOIN __eval_labels shared ON shared.side = 0 AND shared.label = p.label
    WHERE p.side > 0 AND p.kind = 'text'
    GROUP BY p.side HAVING count(*) FILTER (WHERE p.counts) > 1 AND count(shared.label) = 0
{%- endmacro %}

{# The queries of the faults of __eval_labels, in the order in which they are reported. `is_compared` says that hard
   predictions must be spelt like the labels. #}
{% macro _label_faults(options, is_binary, is_compared) %}
    {% set faults = [polars_eval._label_fault(options, is_binary), polars_eval._coding_fault(options, is_binary)] %}
    {% if is_compared and 'labels' not in options %}
        {% do faults.append(polars_eval._nothing_shared_fault()) %}
    {% endif %}
    {% if is_compared %}{% do faults.append(polars_eval._spelling_fault(options)) %}{% endif %}
    {% if is_binary and 'labels' in options %}
        {% do faults.append(polars_eval._unlisted_fault(options)) %}
    {% elif 'pos_label' in options %}
        {% do faults.append(polars_eval._stray_fault(options)) %}
    {% endif %}
    {{ return(faults) }}
{% endmacro %}
