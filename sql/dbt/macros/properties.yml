version: 2

macros:
  - name: tally
    description: >
      A SELECT that shrinks one model's predictions to counted rows, which the other macros and the tests read as they
      would the rows. Its columns are the groups, `y_true`, those of `y_score, y_pred, weight` that were given,
      `eval_count`, the means and, with a score, `eval_digits`. It can be stored, appended to and tallied again.
    arguments:
      - &relation
        name: relation
        type: any
        description: A `ref()`, a `source()`, or the name of a CTE.
      - &y_true
        name: y_true
        type: string
        description: The labels, as a SQL expression. By default the column `y_true`.
      - &tallied_score
        name: y_score
        type: optional[string]
        description: The scores, as a SQL expression. Name this, `y_pred` or both.
      - &tallied_pred
        name: y_pred
        type: optional[string]
        description: The hard predictions, as a SQL expression.
      - &digits
        name: digits
        type: optional[integer]
        description: How many significant digits of a score to keep, from 1 to 6, or `none` for all. By default 3.
      - &weight
        name: weight
        type: optional[string]
        description: Each row's weight, as a SQL expression.
      - &mean
        name: mean
        type: optional[list[string]]
        description: The names of columns to average over the rows that merge, for use as costs.
      - &count
        name: count
        type: optional[string]
        description: >
          How many equal rows each stands for, as a SQL expression. Unless it is given (the default, `''`), it is
          `eval_count` if there is one. Outside DuckDB and PostgreSQL a CTE needs it: `'eval_count'` or `none`.
      - &by
        name: by
        type: optional[list[string]]
        description: The column names or SQL expressions that make the groups. An expression may end in `AS name`.

  - name: confusion
    description: A SELECT of every pair of `actual` and `predicted` class in each group, with its `count` and `share`.
    arguments:
      - *relation
      - *y_true
      - &y_pred
        name: y_pred
        type: optional[string]
        description: >
          The predictions or scores, as a SQL expression. By default the column `y_pred`; where a score is needed,
          the column `y_score` if there is one. If `y_pred` then holds fractions too, name the one you mean.
      - &shown_labels
        name: labels
        type: optional[list[any]]
        description: >
          The classes to show, in order. By default those that occur in the group. Beside `pos_label` they are all the
          classes, and any other prediction is wrong.
      - name: normalize
        type: string
        description: What `share` is a share of, `all` (the default), `actual` or `predicted`.
      - &threshold
        name: threshold
        type: any
        description: The score from which a row is predicted positive, as a number or a SQL expression.
      - &pos_label
        name: pos_label
        type: any
        description: The positive class, as a value. Boolean, 0/1 and -1/1 labels need none.
      - *weight
      - *count
      - *by

  - name: metrics
    description: A SELECT of `n`, `n_dropped`, the four cells and every metric of the predictions, for each group.
    arguments:
      - *relation
      - *y_true
      - *y_pred
      - &beta
        name: beta
        type: float
        description: How many times as much recall matters as precision in `fbeta`. By default 1.
      - *threshold
      - *pos_label
      - *weight
      - *count
      - *by
      - &labels
        name: labels
        type: optional[list[any]]
        description: >
          All the classes, as values. A prediction outside them is wrong. Needed where a prediction never occurs in
          `y_true`, and so may be a class or no answer.
      - name: average
        type: string
        description: "`binary` (the default) for one positive class, or `macro`, `weighted` or `micro` over the classes."
      - name: zero_division
        type: optional[integer]
        description: What a class's undefined value counts as in an average, 0 (the default) or 1, or `none` to skip it.

  - name: class_metrics
    description: A SELECT of each class's cells and metrics against the rest, for each group.
    arguments: [*relation, *y_true, *y_pred, *shown_labels, *beta, *threshold, *pos_label, *weight, *count, *by]

  - name: cost
    description: >
      A SELECT of what the predictions cost in each group, and what they save over the cheapest constant prediction.
      With no costs, every error costs 1.
    arguments:
      - *relation
      - *y_true
      - *y_pred
      - &tp_cost
        name: tp_cost
        type: any
        description: The cost of a flagged positive, as a number or a SQL expression. By default 0.
      - &fp_cost
        name: fp_cost
        type: any
        description: The cost of a flagged negative. It comes together with `fn_cost`.
      - &fn_cost
        name: fn_cost
        type: any
        description: The cost of a missed positive.
      - &tn_cost
        name: tn_cost
        type: any
        description: The cost of a passed negative. By default 0.
      - *threshold
      - *pos_label
      - *weight
      - *count
      - *by
      - *labels

  - name: auc
    description: A SELECT of `n`, `n_dropped` and the exact area under the ROC curve, for each group.
    arguments:
      - *relation
      - *y_true
      - &named_score
        name: y_score
        type: string
        description: The scores, as a SQL expression. By default the column `y_score`.
      - name: bounds
        type: boolean
        description: Append `auc_min` and `auc_max`, with tied pairs all lost and all won. On a tally they bound the rows' AUC.
      - *pos_label
      - *weight
      - *count
      - *by

  - name: score_metrics
    description: A SELECT of the AUC, average precision, log loss and the other metrics of scores, for each group.
    arguments: &of_scores [*relation, *y_true, *named_score, *pos_label, *weight, *count, *by]

  - name: roc
    description: A SELECT of the ROC curve of each group, with a row for each distinct score.
    arguments: *of_scores

  - name: thresholds
    description: A SELECT of the cells, metrics and costs at every threshold, for each group.
    arguments: [
      *relation, *y_true, *named_score, *beta, *tp_cost, *fp_cost, *fn_cost, *tn_cost, *pos_label, *weight, *count, *by
    ]

  - name: best_threshold
    description: A SELECT of each group's row of `thresholds` that is best by a metric, among those within bounds.
    arguments:
      - *relation
      - *y_true
      - *named_score
      - name: metric
        type: string
        description: What to make best, such as `f1` or `total_cost`. It is required.
      - name: at_least
        type: optional[dict[string, float]]
        description: "The lowest value of each column, such as `{'recall': 0.8}`."
      - name: at_most
        type: optional[dict[string, float]]
        description: The highest value of each column.
      - *beta
      - *tp_cost
      - *fp_cost
      - *fn_cost
      - *tn_cost
      - *pos_label
      - *weight
      - *count
      - *by

  - name: calibration
    description: A SELECT of the mean score and the share of positives in each bin of probabilities, for each group.
    arguments:
      - *relation
      - *y_true
      - *named_score
      - &bins
        name: bins
        type: integer
        description: How many bins. By default 10.
      - name: strategy
        type: string
        description: "`uniform` (the default) for bins of equal width, or `quantile` for bins of about equal size."
      - *pos_label
      - *weight
      - *count
      - *by

  - name: gains
    description: A SELECT of the gain and the lift in each bin of rows, from the highest scores down, for each group.
    arguments: [*relation, *y_true, *named_score, *bins, *pos_label, *weight, *count, *by]

  - name: interval
    description: >
      A SELECT of a metric with its standard error and confidence limits, for each group. Further arguments are
      `by`, `weight`, `weight_kind`, `count`, `cluster`, `level`, `threshold`, `pos_label`, `labels`, `beta`, `average`
      and the four costs, as in the Python verb.
    arguments:
      - *relation
      - *y_true
      - *y_pred
      - &tested
        name: metric
        type: string
        description: The metric, such as `auc` or `recall`. By default `error_rate`.

  - name: compare
    description: >
      A SELECT of the paired test of two models on the same rows, for each group. Further arguments are those of
      `interval`, with `adjust`, `threshold_a` and `threshold_b`.
    arguments:
      - *relation
      - *y_true
      - name: a
        type: string
        description: The first model's predictions or scores, as a SQL expression. By default the column `a`.
      - name: b
        type: string
        description: The same for the second. By default the column `b`.
      - *tested

  - name: compare_slices
    description: >
      A SELECT of the test of a metric in each slice against its reference. Further arguments are those of `interval`,
      with `adjust`.
    arguments:
      - *relation
      - *y_true
      - *y_pred
      - &slice
        name: slice
        type: string
        description: The column name or SQL expression whose values are compared.
      - &reference
        name: reference
        type: any
        description: The value or values of the slice to compare with. By default, all other rows.
      - *tested

  - name: drift
    description: >
      A SELECT of how far each slice's scores are from those of its reference, and whether they have drifted. Further
      arguments, such as `by`, `bins`, `tolerance`, `cluster` and `count`, are those of the Python verb.
    arguments: [*relation, *named_score, *slice, *reference]

  - name: monitor
    description: >
      A SELECT of a metric in each period, with an alarm once it has got worse. Pass `since` or `bound`. Further
      arguments, such as `by`, `threshold`, `max_dropped` and `count`, are those of the Python verb.
    arguments:
      - *relation
      - *y_true
      - *y_pred
      - &period
        name: period
        type: string
        description: The column name or SQL expression that sorts in time.
      - &worse_by
        name: tolerance
        type: float
        description: How much worse the metric may get.
      - *tested

  - name: test_metric
    description: >
      The test `polars_eval.metric`: a metric of the predictions keeps its bounds in every group. A null metric or an
      empty table fails. Further arguments, such as `threshold`, `pos_label`, `weight`, `count` and the costs, go
      to the verb that has the metric. Accuracy and error rate take any number of classes, with no `pos_label`.
    arguments:
      - &model
        name: model
        type: relation
        description: The model under test, which dbt passes.
      - name: metric
        type: optional[string]
        description: A metric such as `auc` or `recall`, a cell, `n` or `n_dropped`, in any case.
      - *y_true
      - *y_pred
      - name: at_least
        type: optional[float]
        description: The lowest value that passes.
      - name: at_most
        type: optional[float]
        description: The highest value that passes.
      - *by
      - &y_score
        name: y_score
        type: optional[string]
        description: The scores, as a SQL expression, for a metric of scores or a `threshold`.
      - &max_dropped
        name: max_dropped
        type: optional[float]
        description: >
          The largest share of a group's rows, from 0 to 1, that may be left out for a null. Without it, a labelled row
          that lacks a prediction fails its group, and rows that wait for a label do not.
      - *labels
      - &under_output
        name: column_name
        type: optional[string]
        description: The column that the test is placed under, which dbt passes. It stands for `y_pred` or `y_score`.

  - name: test_gate
    description: >
      The test `polars_eval.gate`: every row of a table of results, such as a daily quality table, keeps its bounds.
      A null or an empty table fails.
    arguments:
      - *model
      - name: at_least
        type: optional[dict[string, float]]
        description: "The lowest value of each column, such as `{recall: 0.8}`."
      - name: at_most
        type: optional[dict[string, float]]
        description: The highest value of each column.
      - name: by
        type: optional[list[string]]
        description: The column names or SQL expressions that label a failure.
      - name: max_dropped
        type: optional[float]
        description: >
          The largest `n_dropped / (n + n_dropped)`, from the table's columns of those names. Without it or a bound on
          `n_dropped` in `at_most`, a row whose `n_dropped` is above 0 fails.
      - name: column_name
        type: optional[string]
        description: The column that the test is placed under, which dbt passes. Each bound is then one number, for it.

  - name: test_beats_baseline
    description: >
      The test `polars_eval.beats_baseline`: in every group, the model is significantly more accurate than always
      predicting the most common class or, given costs, cheaper than any constant. Further arguments, such as `by`,
      `threshold`, `cluster` and the costs, go to `eval_baseline`.
    arguments: [*model, *y_true, *y_pred, *y_score, *max_dropped, *labels, *under_output]

  - name: test_not_worse
    description: >
      The test `polars_eval.not_worse`: in no group is the champion significantly better than the challenger. Too
      little evidence passes, unless there is a `margin`. Further arguments, such as `metric` (by default `error_rate`),
      `by`, `level` and `adjust` (by default none), go to `eval_compare`.
    arguments:
      - *model
      - name: champion
        type: string
        description: The current model's predictions or scores, as a SQL expression.
      - name: challenger
        type: string
        description: The new model's predictions or scores, as a SQL expression.
      - *y_true
      - name: champion_threshold
        type: any
        description: The score from which the champion predicts the positive class, as a number or a SQL expression.
      - name: challenger_threshold
        type: any
        description: The same for the challenger.
      - *max_dropped
      - name: margin
        type: optional[float]
        description: Pass only if the interval rules out that the challenger is worse by this much, in the metric's units.
      - *labels
      - name: column_name
        type: optional[string]
        description: The column that the test is placed under, which dbt passes. It stands for `challenger`.

  - name: test_no_slice_worse
    description: >
      The test `polars_eval.no_slice_worse`: the model is not significantly worse in any slice than in its reference,
      after Holm's correction. Further arguments, such as `threshold`, `cluster` and `by`, go to `eval_compare_slices`.
    arguments:
      - *model
      - *slice
      - *reference
      - name: metric
        type: string
        description: By default `error_rate`. One with no better direction fails on a difference either way.
      - *y_true
      - *y_pred
      - *y_score
      - *max_dropped
      - *labels
      - *under_output

  - name: test_no_drift
    description: >
      The test `polars_eval.no_drift`: in no slice have the scores, or the share of them that is missing, drifted from
      those of its reference. Further arguments, such as `bins`, `cluster` and `by`, go to `eval_drift`.
    arguments:
      - *model
      - *slice
      - *reference
      - *named_score
      - name: max_psi
        type: optional[float]
        description: Let a significant drift pass if its population stability index is at most this.
      - name: max_dropped
        type: optional[float]
        description: The largest share of a slice's scores, from 0 to 1, that may be null.
      - name: tolerance
        type: optional[float]
        description: How far `ks` or the missing share may move without being drift. By default 0.02.
      - name: column_name
        type: optional[string]
        description: The column that the test is placed under, which dbt passes. It stands for `y_score`.

  - name: test_no_alarm
    description: >
      The test `polars_eval.no_alarm`: no group has an alarm, each was judged lately, and every labelled row has a
      prediction. Further arguments, such as `since`, `bound` and `by`, go to `monitor`.
    arguments:
      - *model
      - *period
      - *worse_by
      - *tested
      - name: within
        type: integer
        description: A group fails if none of its last so many periods was judged. By default 14.
      - *y_true
      - *y_pred
      - *y_score
      - *labels
      - *under_output

  - name: test_tally_matches
    description: >
      The test `polars_eval.tally_matches`: a stored tally has the rows that tallying its source gives now. Pass the
      arguments that built it. A failure is a group that differs. The test's `where` applies to both tallies.
    arguments:
      - *model
      - name: source
        type: any
        description: The `ref()` or `source()` of the rows.
      - *y_true
      - *tallied_score
      - *tallied_pred
      - *digits
      - *weight
      - *mean
      - *count
      - *by
      - name: column_name
        type: optional[string]
        description: The column that the test is placed under, which dbt passes. It is refused, since rows are compared.

  - name: install
    description: >
      Load the `eval_*` macros now, for commands that run no hooks, such as `dbt show`:
      `dbt run-operation polars_eval.install`.

  - name: install_sql
    description: >
      The SQL that replaces the `eval_*` macros in the target's `main` schema, in one transaction. The package runs it
      at the start of every run on DuckDB, unless the var `polars_eval_install` is false.

  - name: script
    description: >
      The definitions of the `eval_*` DuckDB macros. Once they are loaded, `duckdb_functions()` has a comment on each.
