fraud_quality:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: fraud.duckdb
      schema: analytics
      threads: 2
    postgres:
      type: postgres
      host: "{{ env_var('PGHOST') }}"
      port: "{{ env_var('PGPORT', 5432) | int }}"
      user: "{{ env_var('PGUSER') }}"
      password: "{{ env_var('PGPASSWORD', '') }}"
      dbname: "{{ env_var('PGDATABASE') }}"
      schema: analytics
      threads: 2
