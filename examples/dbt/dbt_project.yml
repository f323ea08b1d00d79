# From this folder: dbt deps && dbt build. docs/warehouse.md walks through it.
name: fraud_quality
version: "1.0.0"
config-version: 2
profile: fraud_quality

flags:
  send_anonymous_usage_stats: false

models:
  fraud_quality:
    +materialized: table
