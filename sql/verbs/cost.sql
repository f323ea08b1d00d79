-- What predictions cost, beside the cheapest constant prediction.

CREATE OR REPLACE MACRO eval_cost(
    source, y_true, y_pred, tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, costs := NULL,
    threshold := NULL, pos_label := NULL, weight := NULL, "by" := NULL, count := NULL, labels := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_tally AS MATERIALIZED (
    FROM __eval_cells(
        '__eval_from', y_true, y_pred, pos_label, "by", threshold := threshold, weight := weight, count := count,
        tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost,
        classes := __eval_label_texts(labels), any_spelling := costs IS NOT NULL AND pos_label IS NULL,
        fault := __eval_labels_fault(labels), row_fault := __eval_two_costs_fault(costs, fp_cost)
    )
),
__eval_prices AS MATERIALIZED (
    SELECT p.* FROM __eval_cost_key_check(costs, '__eval_from', y_true, pos_label),
        __eval_cost_table(costs, '__eval_tally', pos_label) p
),
__eval_charged AS (
    SELECT c.*, CASE
        WHEN c.priced THEN CASE WHEN c.predicted::VARCHAR = 'true' THEN flagged ELSE passed END
        WHEN costs IS NULL THEN amount * (c.actual <> c.predicted)::INTEGER
        ELSE amount * coalesce(price, CASE WHEN c.actual = c.predicted THEN 0 END)
    END AS spent
    FROM __eval_tally c
    LEFT JOIN __eval_prices t ON __eval_label(c.actual) = t.actual AND __eval_label(c.predicted) = t.predicted
),
__eval_totals AS (
    SELECT
        __eval_key, sum(n)::BIGINT AS n, sum(n_dropped)::BIGINT AS n_dropped, sum(amount) AS total,
        __eval_total(amount, actual = predicted) AS correct, sum(spent) AS spent,
        CASE WHEN bool_or(priced) THEN least(sum(flagged), sum(passed)) END AS constant
    FROM __eval_charged
    WHERE __eval_ok(CASE WHEN amount > 0 AND spent IS NULL THEN __eval_missing_cost_fault(actual, predicted) END)
    GROUP BY __eval_key
),
__eval_actuals AS MATERIALIZED (
    SELECT
        __eval_key, __eval_label(actual) AS label, sum(amount) AS support,
        count(*) OVER (PARTITION BY __eval_key) AS classes, sum(sum(amount)) OVER (PARTITION BY __eval_key) AS total
    FROM __eval_tally WHERE amount > 0 GROUP BY __eval_key, actual
),
-- Try each class as the only prediction, skipping any that the table cannot price.
__eval_constants AS (
    SELECT __eval_key, total - support AS constant FROM __eval_actuals WHERE costs IS NULL
    UNION ALL
    SELECT __eval_key, sum(support * coalesce(price, 0))
    FROM (
        SELECT a.*, offered.predicted AS choice
        FROM __eval_actuals a, (SELECT DISTINCT predicted FROM __eval_prices) offered
        UNION
        SELECT *, label FROM __eval_actuals WHERE costs IS NOT NULL
    ) a
    LEFT JOIN __eval_prices t ON a.label = t.actual AND a.choice = t.predicted
    WHERE price IS NOT NULL OR label = choice
    GROUP BY __eval_key, choice HAVING count(*) = min(classes)
),
__eval_result AS (
    SELECT
        t.__eval_key, 0 AS __eval_order, n, n_dropped, __eval_ratio(correct, total) AS accuracy,
        spent::DOUBLE AS total_cost, __eval_ratio(spent, total) AS mean_cost,
        coalesce(t.constant, c.constant)::DOUBLE AS baseline_cost, baseline_cost - total_cost AS savings
    FROM __eval_totals t
    LEFT JOIN (SELECT __eval_key, min(constant) AS constant FROM __eval_constants GROUP BY __eval_key) c
        ON t.__eval_key IS NOT DISTINCT FROM c.__eval_key
    WHERE __eval_ok(__eval_overflow_fault(coalesce(savings, total_cost), 'weighted costs'))
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_cost IS
    'What the predictions cost, and what they save over the cheapest constant prediction.';
