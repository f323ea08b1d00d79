-- One row for each day and model. Labels arrive late, so each run redoes the last three days.
{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='day', schema='quality') }}

WITH fresh AS (
    SELECT * FROM {{ ref('predictions') }}
    {% if is_incremental() %}
    WHERE day > (SELECT coalesce(max(day) - 3, DATE '-infinity') FROM {{ this }})
    {% endif %}
),
scores AS (
    FROM fresh UNPIVOT INCLUDE NULLS (score FOR model IN (champion, challenger))
)
SELECT day, model, n, n_dropped, auc, average_precision, brier, total_cost, savings, now() AS computed_at
FROM eval_score_metrics('scores', is_fraud, score, by := ['day', 'model'])
JOIN eval_cost('scores', is_fraud, score, threshold := 0.1, fp_cost := 5, fn_cost := amount, by := ['day', 'model'])
USING (day, model, n, n_dropped)
