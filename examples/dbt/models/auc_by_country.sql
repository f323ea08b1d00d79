-- A view for dashboards, which need the database file and nothing else.
{{ config(materialized='view', schema='quality') }}

WITH scored AS (SELECT * FROM {{ ref('predictions') }})
FROM eval_auc('scored', is_fraud, challenger, by := ['country'])
