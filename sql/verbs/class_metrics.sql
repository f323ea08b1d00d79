-- Every metric for each class against the rest.

CREATE OR REPLACE MACRO eval_class_metrics(
    source, y_true, y_pred, labels := NULL, beta := 1,
    threshold := NULL, pos_label := NULL, weight := NULL, "by" := NULL, count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_tally AS (
    FROM __eval_cells(
        '__eval_from', y_true, y_pred, pos_label, "by", threshold := threshold, weight := weight, count := count,
        labels := labels, fault := __eval_beta_fault(beta)
    )
),
__eval_held AS MATERIALIZED (FROM __eval_with_room('__eval_tally', labels)),
__eval_measured AS (
    SELECT
        * REPLACE (__eval_uncollated(label) AS label),
        (__eval_class_position(label, __eval_shown_labels(labels, pos_label)), label) AS __eval_order
    FROM __eval_metrics_of_each_class(
        _cells := '__eval_held', _beta := beta,
        _labels := __eval_shown_labels(labels, pos_label), _has_labels := labels IS NOT NULL
    )
),
__eval_result AS (FROM __eval_without('__eval_measured', __eval_hidden_in('class_metrics')))
FROM __eval_finish('__eval_result', "by", has_text := false);
COMMENT ON MACRO TABLE eval_class_metrics IS 'The four cells and every metric for each class against the rest.';
