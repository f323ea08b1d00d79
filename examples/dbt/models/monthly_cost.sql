-- What each month cost in each country, from the tally. It is exact, since 0.1 is on the tally's grid.
{{ config(schema='quality') }}

WITH months AS (
    SELECT *, cast({{ dbt.date_trunc('month', 'day') }} AS date) AS month FROM {{ ref('daily_tally') }}
)
SELECT * FROM (
    {{ polars_eval.cost('months', y_pred='y_score', threshold=0.1, fp_cost=5, fn_cost='amount', by=['month', 'country']) }}
) costs
