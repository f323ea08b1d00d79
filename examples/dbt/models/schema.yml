version: 2

sources:
  - name: scoring
    tables:
      - name: synthetic_transactions
        config:
          meta:
            external_location: ../../data/{name}.parquet

models:
  - name: recent_predictions
    data_tests:
      - polars_eval.metric:
          name: auc_holds_in_every_country
          arguments:
            metric: auc
            y_true: is_fraud
            y_score: challenger
            at_least: "{{ var('min_auc', 0.8) }}"
            by: [country]
      - polars_eval.beats_baseline:
          name: challenger_beats_flagging_nothing
          arguments: {y_true: is_fraud, y_score: challenger, threshold: 0.5}
      - polars_eval.not_worse:
          name: challenger_is_not_worse
          arguments:
            metric: auc
            y_true: is_fraud
            champion: champion
            challenger: challenger
            by: [country]
            adjust: holm
      - polars_eval.not_worse:
          name: challenger_loses_less_than_a_point_of_auc
          arguments: {metric: auc, y_true: is_fraud, champion: champion, challenger: challenger, margin: 0.01}
      - polars_eval.no_slice_worse:
          name: no_day_ranks_worse_than_the_others
          config: {enabled: "{{ (target.type == 'duckdb') | as_bool }}"}
          arguments: {metric: auc, y_true: is_fraud, y_score: challenger, slice: day}
      - polars_eval.no_drift:
          name: scores_are_steady
          config: {enabled: "{{ (target.type == 'duckdb') | as_bool }}"}
          arguments: {y_score: challenger, slice: day}

  - name: daily_quality
    data_tests:
      - polars_eval.gate:
          name: every_payment_is_scored
          config: {where: "day <= DATE '{{ var('today', '2026-02-01') }}' - 2"}
          arguments:
            at_least: {n: 500}
            max_dropped: 0
            by: [day, model]

  - name: daily_tally
    data_tests:
      - polars_eval.metric:
          name: every_day_is_tallied
          arguments: {metric: n, at_least: 500, by: [day]}
          config: {where: "day <= DATE '{{ var('today', '2026-02-01') }}' - 2"}
      - polars_eval.metric:
          name: recall_holds_in_every_country
          arguments: {metric: recall, threshold: 0.1, at_least: 0.4, by: [country]}
