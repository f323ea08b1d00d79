-- One row for each day and model. Labels arrive late, so each run redoes the last three days.
{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='day', schema='quality') }}

WITH fresh AS (
    SELECT * FROM {{ ref('predictions') }}
    {% if is_incremental() %}
    WHERE day > (SELECT coalesce(max(day) - 3, DATE '-infinity') FROM {{ this }})
    {% endif %}
),
scores AS (
    SELECT *, 'champion' AS model, champion AS score FROM fresh
    UNION ALL
    SELECT *, 'challenger', challenger FROM fresh
),
areas AS ({{ polars_eval.auc('scores', 'is_fraud', 'score', by=['day', 'model']) }}),
costs AS (
    {{ polars_eval.cost('scores', 'is_fraud', 'score', threshold=0.1, fp_cost=5, fn_cost='amount', by=['day', 'model']) }}
)
SELECT areas.*, total_cost, savings, {{ dbt.current_timestamp() }} AS computed_at
FROM areas JOIN costs USING (day, model)
