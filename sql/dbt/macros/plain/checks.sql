{# Private: the mistakes that only all the labels together can show. A stray is a prediction that never occurs in
   y_true: it may be a class that the sample lacks, or no answer. Each fault is an aggregate over the rows of _labels,
   which gives a text or null. #}

{# One row `is_sound`, or an error. `sides` maps the columns of the CTE `sums` that hold labels to a role and to the
   user's expression, y_true first. `is_compared` says that hard predictions must be spelt like the labels. The faults
   in `more` are further SQL, of which the first comes first. Reading the sizes makes the database check each row. #}
{% macro _checked(sums, sides, options, is_binary, is_compared, more) -%}
    {%- set faults, names = [], [] -%}
    {%- for role, written in sides.values() -%}
        {%- do names.append(polars_eval._described(role, written)) -%}
        {%- set no_class = polars_eval._no_class(role, written, 'kind', 'type_name', 'label', 'pass a threshold') -%}
        {%- do faults.append(polars_eval._least('side = ' ~ loop.index0, no_class)) -%}
    {%- endfor -%}
    {%- do faults.append(polars_eval._label_fault(options, is_binary)) -%}
    {%- do faults.append(polars_eval._coding_fault(names, options, is_binary)) -%}
    {%- for side in range(1, names | length) if is_compared -%}
        {%- do faults.append('' if 'labels' in options else polars_eval._nothing_shared_fault(names, side)) -%}
        {%- do faults.append(polars_eval._spelling_fault(names, side, options)) -%}
    {%- endfor -%}
    {%- if 'labels' in options -%}
        {%- do faults.append(polars_eval._labels_fault(names, options, is_binary, is_compared)) -%}
    {%- else -%}
        {%- for side in range(1, names | length) -%}
            {%- do faults.append(polars_eval._stray_fault(names, side, options, is_binary)) -%}
        {%- endfor -%}
    {%- endif -%}
    {%- if options.has_digits -%}
        {%- do faults.append(polars_eval._mixed_digits_fault('min(coarsest)', 'max(finest)')) -%}
    {%- endif -%}
    {%- set first = 'coalesce(' ~ (more[:1] + ['fault'] + more[1:] + ['NULL']) | select | join(', ') ~ ')' -%}
    SELECT {{ polars_eval._ok('fault') }} AND coalesce(size, 0) >= 0 AS is_sound
    FROM (
        SELECT {{ first }} AS fault, size
        FROM (
            SELECT coalesce({{ faults | select | join(',\n') }}) AS fault, sum(size) AS size
            FROM ({{ polars_eval._labels(sums, sides, names, options) }}) labels
        ) of_labels
    ) faults
{%- endmacro %}

{# Each distinct `label` of each `side`, from 0, with its `kind` and whether it `counts`. `is_true` says that y_true
   holds it too, and `spelling` is how y_true holds it but for its case, and the spaces and quotes around it. #}
{% macro _labels(sums, sides, names, options) -%}
    {%- set sql, classes = polars_eval._dialect(), polars_eval._classes(options) -%}
    {%- set padding = '[' ~ polars_eval._padding() ~ ']+' -%}
    {%- set totals = 'max(counts) AS counts, sum(size) AS size'
        ~ (', min(coarsest) AS coarsest, max(finest) AS finest' if options.has_digits else '') -%}
    SELECT
        *,
        max(CASE side WHEN 0 THEN 1 ELSE 0 END) OVER (PARTITION BY label) = 1 AS is_true,
        min(CASE WHEN side = 0 AND kind = 'text' THEN label END) OVER (PARTITION BY folded) AS spelling,
        min(CASE WHEN side = 0 AND label IN ({{ classes | join(', ') or "''" }}) THEN label END)
            OVER (PARTITION BY folded) AS listed_spelling
    FROM (
        SELECT
            side, label, described, kind, type_name, {{ totals }},
            lower({{ sql.without.format('label', polars_eval._literal('^' ~ padding ~ '|' ~ padding ~ '$')) }})
                AS folded
        FROM (
            SELECT
                seen.*, side,
                CASE side
                {% for name in names %} WHEN {{ loop.index0 }} THEN {{ polars_eval._literal(name) }}{% endfor %}
                END AS described
                {%- for part in ('label', 'kind', 'type_name') %},
                CASE side
                    {%- for name in sides %}
                    WHEN {{ loop.index0 }} THEN {{ polars_eval._label(name) if part == 'label'
                        else polars_eval._kind(name) if part == 'kind' else sql.type_name.format(name) }}
                    {%- endfor %}
                END AS {{ part }}
                {%- endfor %}
            FROM (
                SELECT {{ sides | join(', ') }}, {{ totals }}
                FROM (SELECT *, CASE WHEN y IS NOT NULL AND amount > 0 THEN 1 ELSE 0 END AS counts FROM {{ sums }}) sums
                GROUP BY {{ sides | join(', ') }}
            ) seen
            CROSS JOIN ({{ polars_eval._values(['side'], range(names | length) | batch(1)) }}) sides
        ) of_each_side
        GROUP BY side, label, described, kind, type_name
    ) distinct_labels
{%- endmacro %}

{# The spaces and quotes that may be around a label. #}
{% macro _padding() %}
    {{ return(' \t\n\r\u00a0"\'`\u201c\u201d\u2018\u2019') }}
{% endmacro %}

{# The least of a value among the labels that meet a condition. #}
{% macro _least(condition, value) -%}
    min(CASE WHEN label IS NOT NULL AND {{ condition }} THEN {{ value }} END)
{%- endmacro %}

{# How many distinct labels meet a condition. #}
{% macro _how_many(condition) -%}
    count(DISTINCT CASE WHEN {{ condition }} THEN label END)
{%- endmacro %}

{# A text in quotes, for a message. #}
{% macro _in_quotes(text) -%}
    {%- set quote = polars_eval._literal("'") -%}
    {{ quote }} || {{ text }} || {{ quote }}
{%- endmacro %}

{# The first few of the texts `of` the rows that meet a condition, for a message. #}
{% macro _first_few(condition, of='label') -%}
    {%- set shown = 'CASE WHEN ' ~ condition ~ ' THEN ' ~ polars_eval._in_quotes(of) ~ ' END' -%}
    substr({{ polars_eval._dialect().listing.format(shown) }}, 1, 200)
{%- endmacro %}

{# The option pos_label, for a message. #}
{% macro _shown_pos_label(options) -%}
    {%- set quote = "'" if options.pos_label is string else '' -%}
    {{ polars_eval._literal('pos_label ' ~ quote ~ options.pos_label ~ quote) }}
{%- endmacro %}

{# The fault of a label that cannot be read as positive or negative. #}
{% macro _label_fault(options, is_binary) -%}
    {%- if 'pos_label' in options -%}
        {{ polars_eval._least(
            'kind ' ~ ('<>' if options.pos_label is string else '=') ~ " 'text'",
            polars_eval._shown_pos_label(options) ~ " || ' cannot match ' || described || ' of type ' || type_name"
                ~ " || '; pass a label of that type'"
        ) }}
    {%- elif is_binary -%}
        {{ polars_eval._least(
            "(kind = 'text' OR label NOT IN ('-1', '0', '1')" ~ (' AND side = 0)' if 'labels' in options else ')'),
            "described || ' holds ' || " ~ polars_eval._in_quotes('label')
                ~ " || ', not 0/1 or -1/1; say which is positive with pos_label'"
        ) }}
    {%- endif -%}
{%- endmacro %}

{# The fault of columns whose types or codings do not go together, or that lack the positive class. #}
{% macro _coding_fault(names, options, is_binary) -%}
    {%- set many, positive = polars_eval._how_many, polars_eval._positive_class(options) -%}
    {%- set typed = "described || ' of type ' || type_name" -%}
    CASE
        WHEN {{ many("kind = 'text'") }} > 0 AND {{ many("kind <> 'text'") }} > 0
        {%- if 'pos_label' in options or not is_binary %}
            OR {{ many("kind = 'boolean'") }} > 0 AND {{ many("label NOT IN ('0', '1')") }} > 0
        {%- endif %}
            THEN {{ polars_eval._dialect().listing.format(typed) }}
                || ' cannot match; cast one of them, or pass a threshold if the prediction is a score'
        {%- if 'pos_label' in options and positive not in polars_eval._classes(options) %}
        WHEN {{ many('true') }} > 1 AND {{ many('label = ' ~ positive) }} = 0
            THEN {{ polars_eval._shown_pos_label(options) }}
                || {{ polars_eval._literal(' does not occur in ' ~ names | join(' or ') ~ '; pass one of ') }}
                || {{ polars_eval._first_few('true') }}
        {%- elif is_binary and 'pos_label' not in options %}
        {%- set is_read = " AND (side = 0 OR kind = 'boolean')" if 'labels' in options else '' %}
        WHEN {{ many("label IN ('-1', '0')" ~ is_read) }} = 2 THEN {{ polars_eval._literal(
            'found -1 and 0 in ' ~ names | join(' and ') ~ ', not 0/1 or -1/1; say which is positive with pos_label'
        ) }}
        {%- endif %}
    END
{%- endmacro %}

{# The fault of text labels and predictions that have nothing in common, with two or more on each side. #}
{% macro _nothing_shared_fault(names, side) -%}
    {%- set many, own = polars_eval._how_many, 'side = ' ~ side -%}
    CASE WHEN {{ many('side = 0') }} > 1 AND {{ many(own ~ " AND kind = 'text' AND counts = 1") }} > 1
        AND {{ many(own ~ ' AND is_true') }} = 0
        THEN {{ polars_eval._literal(
            names[0] ~ ' and ' ~ names[side] ~ ' share no label; spell the classes alike in both'
        ) }}
    END
{%- endmacro %}

{# The text of the fault of two spellings of one label. #}
{% macro _misspelt(name, label, y_name, y_label) -%}
    {{ polars_eval._literal(name ~ ' holds ') }} || {{ label }}
        || {{ polars_eval._literal(' where ' ~ y_name ~ ' holds ') }} || {{ y_label }}
        || '; spell the classes alike in both, or list both in labels'
{%- endmacro %}

{# The fault of a stray that is another spelling of a label: Yes for yes, or -1 for 0. #}
{% macro _spelling_fault(names, side, options) -%}
    {%- set classes, many = polars_eval._classes(options), polars_eval._how_many -%}
    {%- set listed = ' IN (' ~ classes | join(', ') ~ ')' -%}
    {%- set own = 'side = ' ~ side ~ ' AND counts = 1' -%}
    {%- set negative = " AND kind = 'number' AND label <> '1'" -%}
    {{ polars_eval._least(
        own ~ " AND kind = 'text' AND NOT is_true"
            ~ (' AND NOT (label' ~ listed ~ ' AND spelling' ~ listed ~ ')' if classes else ''),
        polars_eval._misspelt(
            names[side], polars_eval._in_quotes('label'), names[0], polars_eval._in_quotes('spelling')
        )
    ) }}
    {%- if "'-1'" not in classes or "'0'" not in classes %},
    CASE WHEN {{ many('side = 0' ~ negative) }} = 1 AND {{ many(own ~ negative) }} = 1
        AND {{ many('(side = 0 OR ' ~ own ~ ") AND label IN ('-1', '0')" ~ negative) }} = 2
        THEN {{ polars_eval._misspelt(
            names[side], polars_eval._least(own ~ negative, 'label'),
            names[0], polars_eval._least('side = 0' ~ negative, 'label')
        ) }}
    END
    {%- endif %}
{%- endmacro %}

{# The fault of strays that would pass for the negative class among three labels or more, or that would each be a class
   of a macro average of text. #}
{% macro _stray_fault(names, side, options, is_binary) -%}
    {%- set stray = 'side = ' ~ side ~ ' AND counts = 1 AND NOT is_true' -%}
    {%- if 'pos_label' in options -%}
        {%- set wrong = stray ~ ' AND label <> ' ~ polars_eval._positive_class(options) -%}
        {%- set applies = polars_eval._how_many('side = 0 OR ' ~ stray) ~ ' >= 3' -%}
    {%- elif options.get('is_macro') and not is_binary -%}
        {%- set wrong, applies = stray ~ " AND kind = 'text'", 'true' -%}
    {%- endif -%}
    {%- if wrong -%}
    CASE WHEN {{ applies }}
        THEN {{ polars_eval._literal(names[side] ~ ' holds ') }} || {{ polars_eval._first_few(wrong) }}
        || {{ polars_eval._literal(', which never occurs in ' ~ names[0] ~ ' and may be a class or no answer; ') }}
        || 'list the classes with labels, and any other prediction is wrong'
    END
    {%- endif -%}
{%- endmacro %}

{# The faults of the option `labels`: another type or spelling than y_true's, or a class that it lacks. #}
{% macro _labels_fault(names, options, is_binary, is_compared) -%}
    {%- set given, classes = polars_eval._listed(options.labels), polars_eval._classes(options) -%}
    {%- set unlisted = 'side = 0 AND label NOT IN (' ~ classes | join(', ') ~ ')' -%}
    {{ polars_eval._least(
        'side = 0 AND kind ' ~ ('<>' if given[0] is string else '=') ~ " 'text'",
        "'labels cannot match ' || described || ' of type ' || type_name || '; list labels of that type'"
    ) }}
    {%- if given[0] is string and is_compared %},
    {%- set entry -%}
        CASE folded
            {%- for label in given %}
            WHEN {{ polars_eval._literal(label | string | trim(polars_eval._padding()) | lower) }}
                THEN {{ classes[loop.index0] }}
            {%- endfor %}
        END
    {%- endset %}
    {{ polars_eval._least(
        unlisted ~ ' AND listed_spelling IS NULL',
        polars_eval._misspelt('labels', polars_eval._in_quotes(entry), names[0], polars_eval._in_quotes('label'))
    ) }}
    {%- endif %}
    {%- if is_binary %},
    {{ polars_eval._literal(names[0] ~ ' holds ') }} || {{ polars_eval._first_few(unlisted) }}
        || ', which labels lacks; list every class'
    {%- endif %}
{%- endmacro %}
