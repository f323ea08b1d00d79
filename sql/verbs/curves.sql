-- The ROC, precision-recall and decision curves.

CREATE OR REPLACE MACRO eval_roc(
    source, y_true, y_score, resolution := NULL, pos_label := NULL, weight := NULL, "by" := NULL, count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_points AS (
    FROM __eval_curve(
        '__eval_from', y_true, y_score, pos_label, "by", weight := weight, count := count, resolution := resolution
    )
),
__eval_result AS (FROM __eval_roc(_curve := '__eval_points'))
FROM __eval_finish('__eval_result', "by", has_text := false);
COMMENT ON MACRO TABLE eval_roc IS 'The ROC curve: one row per distinct score, from flagging nothing down.';

CREATE OR REPLACE MACRO eval_pr(
    source, y_true, y_score, resolution := NULL, pos_label := NULL, weight := NULL, "by" := NULL, count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_points AS (
    FROM __eval_curve(
        '__eval_from', y_true, y_score, pos_label, "by", weight := weight, count := count, resolution := resolution
    )
),
__eval_result AS (FROM __eval_pr(_curve := '__eval_points'))
FROM __eval_finish('__eval_result', "by", has_text := false);
COMMENT ON MACRO TABLE eval_pr IS 'The precision-recall curve: one row per distinct score, from flagging nothing down.';

CREATE OR REPLACE MACRO __eval_risk_limits("at") AS
    coalesce(__eval_limits("at"), list_transform(range(1, 100), lambda __eval_i: __eval_i::DOUBLE / 100));

CREATE OR REPLACE MACRO eval_net_benefit(
    source, y_true, y_score, "at" := NULL, pos_label := NULL, weight := NULL, "by" := NULL, count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_tally AS (
    FROM __eval_score_counts(
        '__eval_from', y_true, y_score, pos_label, "by", weight := weight, count := count,
        limits := __eval_risk_limits("at"), probabilities_for := 'net_benefit',
        fault := __eval_unit_limits_fault('at', "at")
    )
),
__eval_every AS (FROM __eval_steps('__eval_tally')),
__eval_points AS (FROM __eval_steps_at('__eval_every', __eval_risk_limits("at"))),
__eval_result AS (FROM __eval_net_benefit(_curve := '__eval_points'))
FROM __eval_finish('__eval_result', "by", has_text := false);
COMMENT ON MACRO TABLE eval_net_benefit IS
    'The net benefit of flagging from each threshold up, beside that of flagging every row.';
