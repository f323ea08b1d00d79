{# The macros go into the target database's `main` schema, which DuckDB searches from every other.
   One transaction, so that a failure leaves the previous version whole. #}
{% macro install_sql() %}
    {% if target.type != 'duckdb' %}
        {{ exceptions.raise_compiler_error(
            "polars_eval installs its eval_* macros only in DuckDB; on " ~ target.type ~ " there is nothing to install"
        ) }}
    {% endif %}
    BEGIN;
    {{ polars_eval.script() }}
    COMMIT;
{% endmacro %}

{# For commands that run no hooks, such as `dbt show`: dbt run-operation polars_eval.install #}
{% macro install() %}
    {% do run_query(polars_eval.install_sql()) %}
{% endmacro %}
