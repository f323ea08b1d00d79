-- What acting on probabilities gains, at each threshold that someone might hold.

CREATE OR REPLACE MACRO __eval_risk_limits("at") AS
    coalesce(__eval_limits("at"), list_transform(range(1, 100), lambda __eval_i: __eval_i::DOUBLE / 100));

-- A false positive weighs as much as the odds of the threshold.
CREATE OR REPLACE MACRO __eval_benefit(hits, false_alarms, total, threshold) AS
    __eval_ratio(hits, total) - __eval_ratio(false_alarms, total) * __eval_ratio(threshold, 1 - threshold);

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
__eval_result AS (
    SELECT
        * EXCLUDE (cost), __eval_benefit(tp, fp, tp + fp + fn + tn, threshold) AS net_benefit,
        __eval_benefit(tp + fn, fp + tn, tp + fp + fn + tn, threshold) AS treat_all
    FROM __eval_steps_at('__eval_every', __eval_risk_limits("at"))
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_net_benefit IS
    'The net benefit of flagging from each threshold up, beside that of flagging every row.';
