-- The ROC and precision-recall curves.

CREATE OR REPLACE MACRO eval_roc(
    source, y_true, y_score, resolution := NULL, pos_label := NULL, weight := NULL, "by" := NULL, count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_result AS (
    SELECT *, __eval_cell_metrics(tp, fp, fn, tn)['recall'] AS tpr, __eval_cell_metrics(tp, fp, fn, tn)['fpr'] AS fpr
    FROM __eval_curve(
        '__eval_from', y_true, y_score, pos_label, "by", weight := weight, count := count, resolution := resolution
    )
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_roc IS 'The ROC curve: one row per distinct score, from flagging nothing down.';

CREATE OR REPLACE MACRO eval_pr(
    source, y_true, y_score, resolution := NULL, pos_label := NULL, weight := NULL, "by" := NULL, count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_result AS (
    SELECT *, __eval_cell_metrics(tp, fp, fn, tn)['precision'] AS "precision",
        __eval_cell_metrics(tp, fp, fn, tn)['recall'] AS recall
    FROM __eval_curve(
        '__eval_from', y_true, y_score, pos_label, "by", weight := weight, count := count, resolution := resolution
    )
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_pr IS 'The precision-recall curve: one row per distinct score, from flagging nothing down.';
