{# Private: what the verbs of any number of classes share. #}

{# The labels that a result is to show or to average, as quoted constants, and the options to make its _cells with.
   Where an option makes the classes Boolean, labels that are Booleans, or 0 and 1, pick those. Anything else names the
   classes of y_true, and so do 0 and 1 when one of them is pos_label. #}
{% macro _shown_classes(options) %}
    {% set given, classes = polars_eval._listed(options.get('labels')), polars_eval._classes(options) %}
    {% if not classes or not polars_eval._is_binarised(options) %}{{ return((classes, options)) }}{% endif %}
    {% if given | reject('in', [0, 1]) | list %}
        {% set shown, positive = [], polars_eval._positive_class(options) %}
        {% for class in classes %}{% do shown.append("'1'" if class == positive else "'0'") %}{% endfor %}
        {{ return((shown | unique | list, options)) }}
    {% endif %}
    {% set counted = dict(options) %}
    {% set are_both_numbers = given | reject('boolean') | list | length > 1 %}
    {% if not (are_both_numbers and options.get('pos_label') in given) %}{% do counted.pop('labels') %}{% endif %}
    {{ return((classes, counted)) }}
{% endmacro %}

{# The CTE __eval_listed, if there are such labels: each `label`, its `place`, and its `own` value. That has
   the type of y_true where a constant can take it. #}
{% macro _listed_classes(classes, options) -%}
    {%- set rows, like = [], not polars_eval._is_binarised(options) and polars_eval._dialect().get('like') -%}
    {%- for class in classes -%}
        {%- set given = class == "'1'" if polars_eval._is_binarised(options)
            else polars_eval._listed(options.labels)[loop.index0] -%}
        {%- set type = 'boolean' if given is boolean else 'text' if given is string else 'integer' -%}
        {%- set own = like.format('(SELECT own_y FROM __eval_cells LIMIT 1)', class) if like
            else polars_eval._cast(polars_eval._literal(given), type) -%}
        {%- do rows.append((class, loop.index0, own)) -%}
    {%- endfor -%}
    {%- if rows %}, __eval_listed AS ({{ polars_eval._values(['label', 'place', 'own'], rows) }}){% endif -%}
{%- endmacro %}

{# The place of a label among some, or null. #}
{% macro _class_position(label, classes) -%}
    CASE {{ label }}{% for class in classes %} WHEN {{ class }} THEN {{ loop.index0 }}{% endfor %} END
{%- endmacro %}

{# Each `label` that occurs in a group, with its `own` value, and as its `place` too. If `has_both`, a group with a
   Boolean class has the other as well. Where no constant can take a column's type, that must occur in some group. #}
{% macro _occurring_classes(has_both) -%}
    {%- set like = polars_eval._dialect().get('like') -%}
    SELECT DISTINCT __eval_key, label, own, own AS place
    FROM (
        SELECT
            __eval_key, side, {{ polars_eval._kind('own_y') }} AS kind,
            CASE side WHEN 0 THEN actual WHEN 1 THEN predicted WHEN 2 THEN '0' ELSE '1' END AS label,
            CASE side WHEN 0 THEN own_y WHEN 1 THEN own_predicted
                {%- for label in ("'0'", "'1'") if has_both %}
                WHEN {{ loop.index + 1 }} THEN {% if like %}{{ like.format('own_y', label) }}{% else -%}
                    max(CASE {{ label }} WHEN actual THEN own_y WHEN predicted THEN own_predicted END) OVER ()
                {%- endif %}
                {%- endfor %}
            END AS own
        FROM __eval_cells CROSS JOIN ({{ polars_eval._values(['side'], range(4 if has_both else 2) | batch(1)) }}) sides
        WHERE kept AND amount > 0
    ) of_each_side
    WHERE side < 2 OR kind = 'boolean' AND own IS NOT NULL
{%- endmacro %}

{# The columns of eval_confusion. #}
{% macro _confusion(columns, options, groups) -%}
    {%- set model = polars_eval._model('y_pred', columns[1], options.get('threshold')) -%}
    {%- set normalize = polars_eval._one_of(
        'normalize', options.get('normalize', 'all'), ['all', 'actual', 'predicted']
    ) -%}
    {%- set classes, counted = polars_eval._shown_classes(options) -%}
    {%- set classes = classes or (["'0'", "'1'"] if polars_eval._is_binarised(options) else []) -%}
    {%- set limits = polars_eval._confusion_limits() -%}
    {%- set too_many -%}
        CASE
            WHEN classes > {{ limits.classes }}
                THEN 'y_true and y_pred hold more than {{ "{:,}".format(limits.classes) }} classes, '
                    || 'the limit for a confusion matrix; check for an id column, or choose classes with labels'
            WHEN cells > {{ limits.cells }}
                THEN 'the result would have over {{ "{:,}".format(limits.cells) }} rows; '
                    || 'use fewer groups, or choose classes with labels'
        END
    {%- endset -%}
    WITH {{ polars_eval._cells(columns[0], {'predicted': model}, counted, groups, 'labels') }}
    {{ polars_eval._listed_classes(classes, options) }},
    __eval_classes AS (
        {%- if classes %}
        SELECT DISTINCT __eval_key, label, own, place
        FROM __eval_cells CROSS JOIN __eval_listed WHERE kept AND amount > 0
        {%- else %}
        {{ polars_eval._occurring_classes(true) }}
        {%- endif %}
    ),
    __eval_few_classes AS (
        SELECT * FROM (
            SELECT *, max(number) OVER () AS classes, sum(size) OVER () AS cells
            FROM (
                SELECT *, dense_rank() OVER (ORDER BY label) AS number, count(*) OVER (PARTITION BY __eval_key) AS size
                FROM __eval_classes
            ) numbered
        ) counted
        WHERE {{ polars_eval._ok(too_many) }}
    )
    {%- set matrices %}
        SELECT
            a.__eval_key AS __eval_key, a.place AS actual_place, a.own AS own_actual, a.label AS actual,
            p.place AS predicted_place, p.own AS own_predicted, p.label AS predicted, coalesce(c.amount, 0) AS count
        FROM __eval_few_classes a
        JOIN __eval_classes p ON a.__eval_key = p.__eval_key
        LEFT JOIN (SELECT __eval_key, actual, predicted, sum(amount) AS amount FROM __eval_cells GROUP BY 1, 2, 3) c
            ON a.__eval_key = c.__eval_key AND a.label = c.actual AND p.label = c.predicted
    {%- endset %}
    {%- set within = '__eval_key' if normalize == 'all' else '__eval_key, ' ~ normalize %}
    {%- set share = polars_eval._ratio('count', 'sum(count) OVER (PARTITION BY ' ~ within ~ ')') %}
    {{ polars_eval._summary(
        groups, options, 'SELECT *, ' ~ share ~ ' AS share FROM (' ~ matrices ~ ') matrices',
        ['actual', 'predicted', 'count', 'share'], ['actual_place', 'predicted_place'],
        {'actual': 'own_actual', 'predicted': 'own_predicted'}
    ) }}
{%- endmacro %}

{# The columns of eval_class_metrics. #}
{% macro _class_metrics(columns, options, groups) -%}
    {%- set model = polars_eval._model('y_pred', columns[1], options.get('threshold')) -%}
    {%- set classes, counted = polars_eval._shown_classes(options) -%}
    {%- set known = classes or (["'0'", "'1'"] if polars_eval._is_binarised(options) else []) -%}
    {%- set statistics -%}
        SELECT figures.*, own, place
        FROM ({{ polars_eval._class_metrics_of(
            beta=polars_eval._beta(options), has_labels=classes, labels=classes
        ) }}) figures
        JOIN (
            SELECT DISTINCT label AS known, own, place
            FROM {{ '__eval_listed' if known else '(' ~ polars_eval._occurring_classes(false) ~ ') occurring' }}
        ) classes ON known = label
    {%- endset -%}
    {%- set names = ['label', 'support', 'tp', 'fp', 'fn', 'tn'] + polars_eval._shown_in().class_metrics -%}
    WITH {{ polars_eval._cells(columns[0], {'predicted': model}, counted, groups, 'classes') }}
    {{ polars_eval._listed_classes(known, options) }}
    {{ polars_eval._summary(groups, options, statistics, names, ['place'], {'label': 'own'}) }}
{%- endmacro %}
