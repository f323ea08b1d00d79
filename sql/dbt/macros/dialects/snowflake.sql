{# Private: Snowflake. #}

{# TYPEOF takes only a variant, and REGEXP_LIKE matches only a whole text. #}
{% macro _snowflake() %}
    {{ return({
        'float32': none, 'in_text': {'\\': '\\\\', "'": "''"}, 'name_case': 'upper',
        'type_name': 'typeof(to_variant({0}))',
        'is_nan': "{0} = cast('NaN' AS double)",
        'matches': 'regexp_count({0}, {1}) > 0',
        'listing': "nullif(listagg(DISTINCT {0}, ', ') WITHIN GROUP (ORDER BY {0}), '')",
        'range': 'array_generate_range({0}, {1})',
        'each': ', LATERAL flatten(input => {0}) __eval_each',
        'entry': 'cast(__eval_each.value AS bigint)',
        'shares_ctes': true,
    }) }}
{% endmacro %}
