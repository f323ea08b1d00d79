version: 2

sources:
  - name: scoring
    schema: "{{ target.schema }}"
    tables:
      - name: synthetic_transactions
        config:
          meta:
            external_location: ../../data/{name}.parquet

models:
  - name: recent_predictions
    columns:
      - name: challenger
        data_tests:
          - polars_eval.metric:
              name: auc_holds_in_every_country
              arguments: {metric: auc, y_true: is_fraud, at_least: "{{ var('min_auc', 0.8) }}", by: [country]}
          - polars_eval.beats_baseline:
              name: challenger_beats_flagging_nothing
              config: {tags: statistics}
              arguments: {y_true: is_fraud, threshold: 0.5}
          - polars_eval.not_worse:
              name: challenger_loses_less_than_a_point_of_auc
              config: {tags: statistics}
              arguments: {metric: auc, y_true: is_fraud, champion: champion, margin: 0.01}
          - polars_eval.no_slice_worse:
              name: no_day_has_more_errors_than_the_others
              config: {tags: statistics}
              arguments: {y_true: is_fraud, threshold: 0.5, slice: day}
          - polars_eval.no_drift:
              name: scores_are_steady
              config: {tags: statistics}
              arguments: {slice: day}
          - polars_eval.no_alarm:
              name: auc_has_not_fallen
              config: {tags: statistics}
              arguments: {metric: auc, y_true: is_fraud, period: day, bound: 0.9, tolerance: 0.01}

  - name: version_pairs
    columns:
      - name: n_scores
        data_tests:
          - polars_eval.gate:
              name: no_payment_is_scored_twice
              arguments: {at_most: 1, by: [id]}

  - name: daily_quality
    data_tests:
      - polars_eval.gate:
          name: every_payment_is_scored
          config: {where: days_old >= 14}
          arguments:
            at_least: {n: 500}
            max_dropped: 0
            by: [day, model_version]

  - name: daily_tally
    data_tests:
      - polars_eval.tally_matches:
          name: tally_matches_the_predictions
          arguments:
            source: ref('predictions')
            y_true: is_fraud
            y_score: challenger
            digits: 2
            mean: [amount]
            by: [day, country]
      - polars_eval.metric:
          name: recall_holds_in_every_country
          arguments: {metric: recall, threshold: 0.1, at_least: 0.4, by: [country]}
