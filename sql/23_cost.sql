-- What predictions cost, beside the cheapest constant prediction.

-- The named cost table with its classes as text. A binary question reads them as it reads the labels.
CREATE OR REPLACE MACRO __eval_prices(costs, cells, pos_label) AS TABLE
WITH __eval_no_costs AS (SELECT '' AS actual, '' AS predicted, 0 AS cost WHERE false),
__eval_read AS (
    SELECT
        t.actual AS given_actual, t.predicted AS given_predicted, t.cost AS given_cost, TRY_CAST(t.cost AS DOUBLE) AS price,
        CASE WHEN binarised AND typeof(t.actual) <> 'BOOLEAN'
            THEN [__eval_label(__eval_positive(t.actual, pos_label)), __eval_label(__eval_positive(t.predicted, pos_label))]
            ELSE [__eval_label(t.actual), __eval_label(t.predicted)]
        END AS pair
    FROM query_table(coalesce(costs, '__eval_no_costs')) t, (SELECT bool_or(binarised) AS binarised FROM query_table(cells))
)
SELECT pair[1] AS actual, pair[2] AS predicted, price
FROM __eval_read
QUALIFY __eval_ok(CASE
    WHEN given_actual IS NULL OR given_predicted IS NULL THEN 'costs holds a null class; name both classes of every cell'
    WHEN NOT coalesce(isfinite(price), false) THEN concat(
        'costs holds ', coalesce(replace(given_cost::VARCHAR, 'nan', 'NaN'), 'null'), ' for actual ', __eval_show(given_actual),
        ', predicted ', __eval_show(given_predicted), '; fill in a finite cost'
    )
    WHEN count(*) OVER (PARTITION BY pair) > 1 THEN concat(
        'costs lists actual ', __eval_show(given_actual), ', predicted ', __eval_show(given_predicted), ' more than once; ',
        'give each cell one cost (with threshold := or pos_label := there are only two classes)'
    )
END);

CREATE OR REPLACE MACRO eval_cost(
    source, y_true, y_pred, tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, costs := NULL,
    threshold := NULL, pos_label := NULL, weight := NULL, "by" := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (
    FROM __eval_cells(
        '__eval_from', y_true, y_pred, threshold, pos_label, weight, "by", __eval_given(fp_cost), tp_cost, fp_cost, fn_cost, tn_cost,
        row_fault := CASE WHEN costs IS NOT NULL AND __eval_given(fp_cost)
            THEN 'costs replaces tp_cost, fp_cost, fn_cost and tn_cost; pass one kind'
        END
    )
),
__eval_table AS MATERIALIZED (FROM __eval_prices(costs, '__eval_tally', pos_label)),
__eval_charged AS (
    SELECT c.*, CASE
        WHEN c.priced THEN CASE WHEN c.predicted::VARCHAR = 'true' THEN flagged ELSE passed END
        WHEN costs IS NULL THEN amount * (c.actual <> c.predicted)::INTEGER
        ELSE amount * coalesce(price, CASE WHEN c.actual = c.predicted THEN 0 END)
    END AS spent
    FROM __eval_tally c
    LEFT JOIN __eval_table t ON __eval_label(c.actual) = t.actual AND __eval_label(c.predicted) = t.predicted
),
__eval_totals AS (
    SELECT
        __eval_key, sum(n)::BIGINT AS n, sum(n_dropped)::BIGINT AS n_dropped, sum(amount) AS total,
        __eval_total(amount, actual = predicted) AS correct, sum(spent) AS spent,
        CASE WHEN bool_or(priced) THEN least(sum(flagged), sum(passed)) END AS constant
    FROM __eval_charged
    WHERE __eval_ok(CASE WHEN amount > 0 AND spent IS NULL THEN concat(
        'costs has no cell for actual ', __eval_show(actual), ', predicted ', __eval_show(predicted), ', which occurs; add its cost'
    ) END)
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
        SELECT a.*, offered.predicted AS choice FROM __eval_actuals a, (SELECT DISTINCT predicted FROM __eval_table) offered
        UNION
        SELECT *, label FROM __eval_actuals WHERE costs IS NOT NULL
    ) a
    LEFT JOIN __eval_table t ON a.label = t.actual AND a.choice = t.predicted
    WHERE price IS NOT NULL OR label = choice
    GROUP BY __eval_key, choice HAVING count(*) = min(classes)
),
__eval_result AS (
    SELECT
        t.__eval_key, 0 AS __eval_order, n, n_dropped, __eval_ratio(correct, total) AS accuracy, spent::DOUBLE AS total_cost,
        __eval_ratio(spent, total) AS mean_cost, coalesce(t.constant, c.constant)::DOUBLE AS baseline_cost,
        baseline_cost - total_cost AS savings
    FROM __eval_totals t
    LEFT JOIN (SELECT __eval_key, min(constant) AS constant FROM __eval_constants GROUP BY __eval_key) c
        ON t.__eval_key IS NOT DISTINCT FROM c.__eval_key
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_cost IS 'What the predictions cost, and what they save over the cheapest constant prediction.';
