{# Private: the option `labels`, and strays: predictions that never occur in y_true. A stray may be a class that the
   sample lacks, or no answer. Each query of faults reads __eval_labels, and gives one text or null. #}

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

{# The labels of a query that y_true never holds. #}
{% macro _not_in_y_true(labels) -%}
    SELECT * FROM ({{ labels }}) given
    WHERE NOT EXISTS (SELECT 1 FROM __eval_labels y WHERE y.side = 0 AND y.label = given.label)
{%- endmacro %}

{# A text label without its case, and the spaces and quotes around it. #}
{% macro _folded(label) -%}
    {%- set padding = '[ \\t\\n\\r\\u00a0\\u0022\\u0027\\u0060\\u201c\\u201d\\u2018\\u2019]+' -%}
    lower(regexp_replace({{ label }}, '^{{ padding }}|{{ padding }}$', '', 'g') COLLATE "default")
{%- endmacro %}

{# The fault of a stray, or of an entry of `labels`, that is another spelling of a label: Yes for yes, or -1 for 0. #}
{% macro _spelling_fault(options) -%}
    {%- set classes = polars_eval._classes(options) -%}
    {%- set texts -%}
        SELECT described, label FROM __eval_labels WHERE side > 0 AND counts AND kind = 'text'
        {%- for class in classes %} UNION ALL SELECT 'labels', {{ class }}{% endfor %}
    {%- endset -%}
    WITH negatives AS (
        SELECT side, min(described) AS described, min(label) AS label
        FROM __eval_labels WHERE kind = 'number' AND label <> '1' AND (side = 0 OR counts)
        GROUP BY side HAVING count(*) = 1 AND min(label) IN ('-1', '0')
    )
    SELECT min(
        described || ' holds ' || shown || ' where ' || y_described || ' holds ' || y_shown
            || '; spell the classes alike in both, or list both in labels'
    )
    FROM (
        SELECT p.described, p.label, quote_literal(p.label), y.described, y.label, quote_literal(y.label)
        FROM ({{ polars_eval._not_in_y_true(texts) }}) p
        JOIN __eval_labels y ON {{ polars_eval._folded('p.label') }} = {{ polars_eval._folded('y.label') }}
        WHERE y.side = 0 AND y.kind = 'text'
        UNION ALL
        SELECT p.described, p.label, p.label, y.described, y.label, y.label
        FROM negatives p JOIN negatives y ON y.side = 0 AND y.label <> p.label
    ) pairs (described, label, shown, y_described, y_label, y_shown)
    {%- if classes %}
    WHERE label NOT IN ({{ classes | join(', ') }}) OR y_label NOT IN ({{ classes | join(', ') }})
    {%- endif %}
{%- endmacro %}

{# The fault of strays that would pass for the negative class, among three labels or more. #}
{% macro _stray_fault(options) -%}
    {%- set is_negative = 'label <> ' ~ polars_eval._positive_class(options) -%}
    SELECT
        min(described) || ' holds ' || {{ polars_eval._first_few(is_negative) }} || ', which never occurs in '
            || (SELECT min(described) FROM __eval_labels WHERE side = 0)
            || ' and may be a class or no answer; list the classes with labels, and any other prediction is wrong'
    FROM ({{ polars_eval._not_in_y_true('SELECT * FROM __eval_labels WHERE side > 0 AND counts') }}) strays
    GROUP BY side
    HAVING bool_or({{ is_negative }}) AND count(*) + (SELECT count(*) FROM __eval_labels WHERE side = 0) >= 3
    ORDER BY side LIMIT 1
{%- endmacro %}

{# The fault of a y_true whose classes `labels` does not all list. #}
{% macro _unlisted_fault(options) -%}
    {%- set is_text = polars_eval._listed(options.labels)[0] is string -%}
    SELECT CASE
        WHEN bool_or(kind {{ '<>' if is_text else '=' }} 'text')
            THEN 'labels cannot match ' || min(described) || ' of type ' || min(type_name)
                || '; list labels of that type'
        ELSE min(described) || ' holds '
            || {{ polars_eval._first_few('label NOT IN (' ~ polars_eval._classes(options) | join(', ') ~ ')') }}
            || ', which labels lacks; list every class'
    END
    FROM __eval_labels WHERE side = 0
{%- endmacro %}
