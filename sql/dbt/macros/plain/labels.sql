{# Private: read labels of any type. A label is text here, the same for true, 1 and 1.0. #}

{# A label from YAML or Jinja. #}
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

{# The classes that the option `labels` lists, as quoted constants. #}
{% macro _classes(options) %}
    {% set classes = [] %}
    {% for label in polars_eval._listed(options.get('labels')) %}
        {% do classes.append(polars_eval._literal(polars_eval._label_text('labels', label))) %}
    {% endfor %}
    {% if 'labels' in options and (not classes or classes | unique(case_sensitive=true) | list != classes) %}
        {% do polars_eval._refuse('labels got ' ~ options.labels ~ '; list at least one class, and each once') %}
    {% endif %}
    {{ return(classes) }}
{% endmacro %}

{# A column's label, in the order of its bytes. The commonest come first, since the rest take patterns. #}
{% macro _label(value) -%}
    {%- set sql, text = polars_eval._dialect(), polars_eval._text(value) -%}
    {%- set number = sql.parsed.format(text) -%}
    {%- set label -%}
    (CASE
        WHEN {{ text }} IN ('0', '1') THEN {{ text }}
        ELSE CASE {{ polars_eval._kind(value) }}
            WHEN 'boolean' THEN CASE {{ text }} WHEN 'true' THEN '1' WHEN 'false' THEN '0' END
            WHEN 'number' THEN CASE
                WHEN {{ sql.matches.format(text, "'^-?[1-9][0-9]*$'") }} THEN {{ text }}
                WHEN {{ sql.is_nan.format(number) }} THEN 'NaN'
                WHEN abs({{ number }}) < 9e18 AND {{ number }} = floor({{ number }})
                    THEN {{ polars_eval._text(polars_eval._cast(number, 'integer')) }}
                WHEN {{ value }} IS NOT NULL THEN {{ polars_eval._show(value) }}
            END
            ELSE {{ text }}
        END
    END)
    {%- endset -%}
    {{ sql.exact.format(label) }}
{%- endmacro %}

{# A Boolean as a label. #}
{% macro _flag_as_label(flag) -%}
    CASE {{ flag }} WHEN true THEN '1' WHEN false THEN '0' END
{%- endmacro %}

{# Whether the label in a column is positive. Text is refused beside a positive class that is none, so the commonest
   labels need no look at their type. #}
{% macro _positive(name, options) -%}
    {%- set text, class = polars_eval._text(name), polars_eval._positive_class(options) -%}
    {%- if options.get('pos_label') is string %}{{ return('(' ~ text ~ ' = ' ~ class ~ ')') }}{% endif -%}
    (CASE {{ text }}
        {%- for spelt, label in (('0', 0), ('false', 0), ('1', 1), ('true', 1)) %}
        WHEN '{{ spelt }}' THEN {{ (class == "'" ~ label ~ "'") | lower }}
        {%- endfor %}
        ELSE {{ polars_eval._label(name) }} = {{ class }}
    END)
{%- endmacro %}

{# Whether the hard prediction in the column `name` is positive. One outside `labels` is wrong. #}
{% macro _predicts_positive(name, options) -%}
    {%- if 'labels' not in options %}{{ return(polars_eval._positive(name, options)) }}{% endif -%}
    {%- set classes = polars_eval._classes(options) -%}
    {%- if polars_eval._positive_class(options) not in classes -%}
        {%- do polars_eval._refuse(
            'labels ' ~ options.labels ~ ' lacks the positive class; list it, or say which is positive with pos_label'
        ) -%}
    {%- elif 'pos_label' not in options and classes | sort not in (["'0'", "'1'"], ["'-1'", "'1'"]) -%}
        {%- do polars_eval._refuse(
            'labels ' ~ options.labels ~ ' are not 0/1 or -1/1; say which is positive with pos_label'
        ) -%}
    {%- endif -%}
    CASE
        WHEN {{ polars_eval._label(name) }} IN ({{ classes | join(', ') }})
            THEN {{ polars_eval._positive(name, options) }}
        WHEN {{ name }} IS NOT NULL THEN NOT {{ polars_eval._positive('y', options) }}
    END
{%- endmacro %}

{# The fault of a label that is no class, from the name of its type and its _kind. `if_scores` is the fix for a
   prediction that is a score. #}
{% macro _no_class(role, written, kind, type_name, label, if_scores) -%}
    {%- set described = polars_eval._literal(polars_eval._described(role, written)) -%}
    CASE
        WHEN {{ label }} IS NULL THEN NULL
        WHEN {{ kind }} IS NULL
            THEN {{ described }} || ' has type ' || {{ type_name }} || '; cast it to boolean, integer or text'
        WHEN {{ kind }} <> 'number' OR {{ polars_eval._dialect().matches.format(label, "'^-?[0-9]+$'") }} THEN NULL
        WHEN {{ label }} = 'NaN' THEN {{ described }} || ' holds NaN; make it NULL to leave the row out'
        ELSE {{ described }} || ' holds ' || {{ label }}
            || ', which is not a class; {{ "labels are whole numbers" if role == "y_true" else if_scores }}'
    END
{%- endmacro %}
