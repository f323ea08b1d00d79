-- The challenger's predictions as counted rows, from which any period can be evaluated.
-- Labels arrive late, so each run replaces the last three days whole.
{{ config(
    materialized='incremental', incremental_strategy='delete+insert', unique_key='day', schema='quality',
    on_schema_change='append_new_columns'
) }}

WITH fresh AS (
    SELECT * FROM {{ ref('predictions') }}
    {% if is_incremental() %}
    WHERE day > (SELECT coalesce(max(day) - 3, DATE '-infinity') FROM {{ this }})
    {% endif %}
)
SELECT * FROM (
    {{ polars_eval.tally('fresh', 'is_fraud', y_score='challenger', digits=2, mean='amount', by=['day', 'country']) }}
) tally
