-- The challenger's cheapest threshold in each country. A failing gate stops it from being rebuilt.
{{ config(enabled=target.type == 'duckdb') }}

WITH recent AS (SELECT * FROM {{ ref('recent_predictions') }})
SELECT country, threshold, "precision", recall, total_cost
FROM eval_best_threshold(
    'recent', is_fraud, challenger, metric := 'total_cost', fp_cost := 5, fn_cost := amount, by := ['country']
)
