-- A view for dashboards, which need the database and nothing else.
{{ config(materialized='view', schema='quality') }}

{{ polars_eval.auc(ref('predictions'), 'is_fraud', 'challenger', by='country') }}
