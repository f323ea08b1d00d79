{# Private: BigQuery. #}

{# A text may not hold a line break as it is. #}
{% macro _bigquery() %}
    {{ return({
        'float': 'float64', 'float32': none, 'integer': 'int64', 'bit': 'int64', 'digits': 'int64',
        'boolean': 'bool', 'text': 'string',
        'quote': '`', 'in_name': {'\\': '\\\\', '`': '\\`'},
        'in_text': {'\\': '\\\\', "'": "\\'", '\n': '\\n', '\r': '\\r'},
        'parsed': 'safe_cast({0} AS float64)',
        'is_nan': 'is_nan({0})',
        'matches': 'regexp_contains({0}, {1})',
        'passes': 'CASE WHEN {0} IS NULL THEN true ELSE error({0}) END',
        'listing': "string_agg(DISTINCT {0}, ', ' ORDER BY {0})",
        'range': 'generate_array({0}, {1} - 1)',
        'each': 'CROSS JOIN UNNEST({0}) AS __eval_entry',
        'partitions_by_floats': false,
    }) }}
{% endmacro %}
