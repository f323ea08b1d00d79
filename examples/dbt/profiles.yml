fraud_quality:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: fraud.duckdb
      schema: analytics
      threads: 2
