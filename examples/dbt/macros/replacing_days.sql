{# The config with which an incremental model replaces each day that it selects, whole. #}
{% macro replacing_days() %}
    {% if target.type in ('spark', 'databricks') %}
        {{ return({'incremental_strategy': 'insert_overwrite', 'partition_by': 'day'}) }}
    {% elif target.type == 'bigquery' %}
        {% set partition = {'field': 'day', 'data_type': 'date'} %}
        {{ return({'incremental_strategy': 'insert_overwrite', 'partition_by': partition}) }}
    {% endif %}
    {{ return({'incremental_strategy': 'delete+insert', 'unique_key': 'day'}) }}
{% endmacro %}
