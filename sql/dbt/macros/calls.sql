{# Private: what the macros and the tests share. #}

{# A value from YAML or Jinja as a SQL constant. Lists and mappings are in DuckDB's spelling. #}
{% macro _literal(value) -%}
    {%- if value is string -%}
        '{{ polars_eval._escaped(value, polars_eval._dialect().in_text) }}'
    {%- elif value is mapping -%}
        { {%- for key, each in value.items() -%}
            {{ polars_eval._literal(key) }}: {{ polars_eval._literal(each) }}{{ ', ' if not loop.last }}
        {%- endfor -%} }
    {%- elif value is sequence -%}
        [{% for each in value %}{{ polars_eval._literal(each) }}{{ ', ' if not loop.last }}{% endfor %}]
    {%- elif value.isoformat is defined -%}
        '{{ value }}'
    {%- else -%}
        {{ 'NULL' if value is none else value }}
    {%- endif -%}
{%- endmacro %}

{# A text with each of some parts replaced in turn. #}
{% macro _escaped(text, replacements) %}
    {% set found = namespace(text=text | string) %}
    {% for old, new in replacements.items() %}{% set found.text = found.text.replace(old, new) %}{% endfor %}
    {{ return(found.text) }}
{% endmacro %}

{# A name in quotes, exactly as it is spelt. Only some versions of adapter.quote escape a quote. #}
{% macro _as_spelt(name) -%}
    {%- set sql = polars_eval._dialect() -%}
    {{ sql.quote }}{{ polars_eval._escaped(name, sql.in_name) }}{{ sql.quote }}
{%- endmacro %}

{# A column's name, quoted. Where names are stored in capitals, a plain one gets them, unless it is among `columns`. #}
{% macro _quoted(name, columns=[]) -%}
    {%- set is_folded = polars_eval._dialect().name_case == 'upper' and name not in columns -%}
    {{ polars_eval._as_spelt(name | upper if is_folded and modules.re.fullmatch('(?a)\\w+', name) else name) }}
{%- endmacro %}

{# None, one name or several, as a list. #}
{% macro _listed(names) %}
    {{ return([] if names is none else names | list if names is sequence and names is not string else [names]) }}
{% endmacro %}

{# The CTEs __eval_dbt_rows, and __eval_dbt_result with what a table macro such as eval_auc gives for them.
   `chosen` is that of _output. #}
{% macro _evaluate(relation, table_macro, columns, options, chosen=none) -%}
    {%- do polars_eval._refuse_same_column(columns[0], columns[1:] + [
        'y_score' if chosen == 'score' else options.get('y_score'), options.get('y_pred'),
    ] if table_macro != 'eval_drift' else []) -%}
    {%- set keys, named = [], dict(options) -%}
    {%- for option in ('by', 'slice', 'period') if options.get(option) is not none -%}
        {%- set names = polars_eval._key_names(options[option]) -%}
        {%- do keys.extend(polars_eval._computed_keys(relation, options[option])) -%}
        {%- do named.update({option: names[0] if options[option] is string else names}) -%}
    {%- endfor -%}
    {%- if named.get('count') == '' %}{% do named.pop('count') %}{% endif -%}
    {%- set write = polars_eval._in_duckdb if polars_eval._adapter() == 'duckdb' else polars_eval._in_plain_sql -%}
    {%- set rows, result = write(relation, keys, chosen, table_macro, columns, named) -%}
    WITH __eval_dbt_rows AS {{ polars_eval._dialect().inline }} (
        {{ rows }}
    ),
    __eval_dbt_result AS (
        {{ result }}
    )
{%- endmacro %}

{# A query with whatever its dialect puts around it. Every macro and test ends in this. #}
{% macro _whole(query) -%}
    {{ polars_eval._dialect().query.format(query) }}
{%- endmacro %}

{# The metric that a name or a synonym stands for, in any letter case. #}
{% macro _canonical(name) %}
    {{ return(polars_eval._synonyms().get(name | lower, name | lower)) }}
{% endmacro %}

{# Whether a metric is one of scores. #}
{% macro _reads_scores(metric) %}
    {{ return(polars_eval._routes().get(metric | lower, ('', false))[1]) }}
{% endmacro %}

{# The metrics of some families. #}
{% macro _of_families() %}
    {{ return(
        polars_eval._metric_facts().values() | selectattr('family', 'in', varargs) | map(attribute='name') | list
    ) }}
{% endmacro %}

{# The names and the limits that the option `at_least` or `at_most` maps. A var gives a number as text. #}
{% macro _limits(option, bounds) %}
    {% set limits = [] %}
    {% if bounds is not none and bounds is not mapping %}
        {% do polars_eval._refuse('at_least and at_most each take a mapping such as {recall: 0.8}') %}
    {% endif %}
    {% for name, given in (bounds or {}).items() %}
        {% set limit = given | float(none) %}
        {% if limit is none or limit != limit %}
            {% do polars_eval._refuse(option ~ ' of ' ~ name ~ " got '" ~ given ~ "'; pass a number") %}
        {% endif %}
        {% do limits.append((name, limit)) %}
    {% endfor %}
    {{ return(limits) }}
{% endmacro %}

{# An option as a number from 0 to `high`, or else an error. Each of the `ends` is square if it is allowed, as in '[)'.
   A var gives a number as text. #}
{% macro _in_range(name, value, high, ends) %}
    {% set number, top = value | float(-1), high | float %}
    {% set is_inside = 0 < number < top or (ends[0], number) == ('[', 0) or (ends[1], number) == (']', high) %}
    {% if value is boolean or not is_inside %}
        {% set allowed = ends[0] ~ '0, ' ~ high ~ ends[1] %}
        {% do polars_eval._refuse(name ~ ' ' ~ value ~ ' is out of range; pass a number in ' ~ allowed) %}
    {% endif %}
    {{ return(number) }}
{% endmacro %}

{# An option as a whole number from `least`, up to any `most`, or else an error. #}
{% macro _whole_number(name, value, least=1, most=none) %}
    {% set number = value | int(0) %}
    {% if value is boolean or number != value | float(-1) or number < least or (most and number > most) %}
        {% set allowed = 'from ' ~ least ~ (' to ' ~ most if most else '') %}
        {% do polars_eval._refuse(name ~ ' got ' ~ value ~ '; pass a whole number ' ~ allowed) %}
    {% endif %}
    {{ return(number) }}
{% endmacro %}

{# Stop the parse if one of the arguments is none. #}
{% macro _require(name, arguments) -%}
    {%- for argument, value in arguments.items() if value is none -%}
        {{ exceptions.raise_compiler_error("polars_eval." ~ name ~ " needs the argument " ~ argument) }}
    {%- endfor -%}
{%- endmacro %}

{# Fail the model or test that is being compiled. While dbt parses, an error would stop the whole project. #}
{% macro _refuse(problem) -%}
    {%- if execute %}{{ exceptions.raise_compiler_error('polars_eval: ' ~ problem) }}{% endif -%}
{%- endmacro %}
