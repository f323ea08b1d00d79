{# Private: what the end of a run says about the package's tests that failed. #}

{# Log the first failures of each. dbt keeps only their number, so unless they are stored, the test runs once more. #}
{% macro _log_failures(results) %}
    {% for result in results if result.status in ('fail', 'warn') and result.node.test_metadata is defined
        and result.node.test_metadata.namespace == 'polars_eval' %}
        {% set node, setting = result.node, polars_eval._dialect().get('before_statistics') %}
        {% if setting %}{% call statement('before_statistics') %}{{ setting }}{% endcall %}{% endif %}
        {% call statement('failures', fetch_result=true) -%}
            SELECT * FROM
                {{ node.relation_name if node.should_store_failures else '(' ~ node.compiled_code ~ ')' }} failed
            ORDER BY 1, 2, 3 LIMIT 5
        {%- endcall %}
        {% do adapter.commit() %}
        {% set lines = [] %}
        {% for row in load_result('failures').table %}{% do lines.append(polars_eval._failure_line(row)) %}{% endfor %}
        {% do lines.append('and ' ~ (result.failures - 5) ~ ' more') if lines | length == 5 and result.failures > 5 %}
        {% if node.test_metadata.name == 'not_worse' %}
            {% do lines.append('a is the champion and b the challenger; the difference and its limits are of a - b') %}
            {% set margin = node.test_metadata.kwargs.get('margin') %}
            {% do lines.append('the limits must rule out that a is better by ' ~ margin) if margin is not none %}
        {% endif %}
        {% do log('polars_eval: the failures of ' ~ node.name ~ ':\n  ' ~ lines | join('\n  '), info=true) %}
    {% endfor %}
    {{ return('') }}
{% endmacro %}

{# One failure, as its columns and their values. #}
{% macro _failure_line(row) %}
    {% set parts = [] %}
    {% for name, value in row.items() if name | lower != 'passed' and (name | lower, value) != ('n_unanswered', none) %}
        {% set is_fraction = value is number and '.' in value | string and value | abs < 1e6 %}
        {% do parts.append(name ~ '=' ~ ('null' if value is none else '%.8g' % value if is_fraction else value)) %}
    {% endfor %}
    {{ return(parts | join(', ')) }}
{% endmacro %}
