{# Private: what differs between databases. A dialect maps the name of each primitive to its SQL, in which {0} and {1}
   stand for the operands. Each file here lists only where its database departs from the standard. #}

{# The name of the target's adapter. One that inherits another's macros, as Redshift does, keeps its own. #}
{% macro _adapter() %}
    {{ return(adapter.dispatch('_adapter', 'polars_eval')()) }}
{% endmacro %}

{# See _adapter. #}
{% macro default___adapter() %}
    {{ return(target.type) }}
{% endmacro %}

{# The target's primitives. Any other adapter is refused, since none of this SQL has been run on it. #}
{% macro _dialect() %}
    {% set name, known = polars_eval._adapter(), {
        'bigquery': polars_eval._bigquery, 'clickhouse': polars_eval._clickhouse, 'databricks': polars_eval._spark,
        'duckdb': polars_eval._duckdb, 'postgres': polars_eval._postgres, 'snowflake': polars_eval._snowflake,
        'spark': polars_eval._spark, 'trino': polars_eval._trino,
    } %}
    {% if name not in known %}
        {% do polars_eval._refuse('there is no SQL for the adapter ' ~ name ~ '; it runs on ' ~ known | join(', ')) %}
    {% endif %}
    {{ return(dict(polars_eval._standard(), **known.get(name, dict)())) }}
{% endmacro %}

{# Every primitive, and what it means. #}
{% macro _standard() %}
    {# The types of a 64-bit float, a 32-bit one if there is any, a 64-bit integer, the integer that a Boolean can
       be cast to, that of `eval_digits`, a Boolean and text. #}
    {% set types = {
        'float': 'double', 'float32': 'real', 'integer': 'bigint', 'bit': 'integer', 'digits': 'smallint',
        'boolean': 'boolean', 'text': 'varchar',
    } %}

    {# What quotes a name. What is replaced inside one, and inside a text. Whether a name without quotes is read in
       'lower' or 'upper' case, 'as written', or in any. #}
    {% set spelling = {'quote': '"', 'in_name': {'"': '""'}, 'in_text': {"'": "''"}, 'name_case': 'any'} %}

    {# A number, with text refused. Text as a float, or null. A value for a message. Text that compares by its bytes.
       The name of a value's type. Whether a float is NaN. Whether a text matches a pattern, and the text without it. #}
    {% set of_values = {
        'number': '+({0})', 'parsed': 'try_cast({0} AS double)', 'shown': none, 'exact': '{0}',
        'type_name': 'typeof({0})', 'is_nan': 'isnan({0})',
        'matches': 'regexp_like({0}, {1})', 'without': "regexp_replace({0}, {1}, '')",
    } %}

    {# True if a text is null, and otherwise an error that shows it. An aggregate of the distinct texts, in order and
       with commas. The list of the integers from {0} up to but not {1}. What follows a table to give it a row for each
       entry of a list, and that entry. #}
    {% set of_rows = {
        'passes': 'cast({0} AS boolean) IS NULL', 'listing': none,
        'range': none, 'each': 'CROSS JOIN UNNEST({0}) __eval_each (__eval_entry)', 'entry': '__eval_entry',
    } %}

    {# A value that is never null and tells the groups of some keys apart. Whether a float may partition a window.
       Whether a CTE is computed once however many read it. What precedes the body of one that must not be, what ends
       each step, and what surrounds a whole query. #}
    {% set of_plans = {
        'group_id': 'dense_rank() OVER (ORDER BY {0})', 'partitions_by_floats': true,
        'shares_ctes': false, 'inline': '', 'fence': '', 'query': '{0}',
    } %}
    {{ return(dict(dict(dict(dict(types, **spelling), **of_values), **of_rows), **of_plans)) }}
{% endmacro %}
