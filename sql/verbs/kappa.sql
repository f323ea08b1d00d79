-- Weighted kappa, for classes that have an order.

-- One row: the values of each column's ENUM, or NULL if it is none. No row of the source is read.
CREATE OR REPLACE MACRO __eval_enum_order(source, y_true, y_pred) AS TABLE
SELECT CASE WHEN typeof(COLUMNS(*)) ^@ 'ENUM' THEN enum_range(struct_extract(
    {own: COLUMNS(*), other: NULL::ENUM('')}, if(typeof(COLUMNS(*)) ^@ 'ENUM', 'own', 'other')
)) END AS '\0'
FROM (
    SELECT any_value(__eval_y) AS of_actual, any_value(__eval_a) AS of_predicted
    FROM (SELECT y_true AS __eval_y, y_pred AS __eval_a FROM query_table(source) WHERE false)
);

CREATE OR REPLACE MACRO __eval_unplaced_fault(label) AS concat(
    'the class ', __eval_show(label), ' occurs but has no place in the order that kappa_weights needs; ',
    'list every class in order with labels :='
);

-- Each group's classes with their `step` on the scale: in `labels`, in the ENUM, or else among those that occur.
CREATE OR REPLACE MACRO __eval_placed_classes(cells, enums, labels) AS TABLE
SELECT __eval_key, label, tp + fn AS actual, tp + fp AS predicted, (CASE
    WHEN labels IS NOT NULL THEN c.place
    WHEN __eval_is_text(label) THEN list_position(coalesce(of_actual, of_predicted), __eval_text(label))
    ELSE row_number() OVER (PARTITION BY __eval_key ORDER BY label ASC)
END)::DOUBLE AS step
FROM __eval_one_against_rest(cells, labels) c, query_table(enums)
WHERE tp + fn + fp > 0 AND __eval_ok(CASE
    WHEN labels IS NOT NULL THEN CASE WHEN c.place IS NULL THEN __eval_unplaced_fault(label) END
    WHEN NOT __eval_is_text(label) THEN NULL
    WHEN coalesce(of_actual, of_predicted) IS NULL OR of_actual <> of_predicted
        THEN 'kappa_weights needs the order of the classes, and this text has no single one; '
            || 'list them in order with labels :=, or cast both columns to one ENUM'
    WHEN NOT list_contains(coalesce(of_actual, of_predicted), __eval_text(label)) THEN __eval_unplaced_fault(label)
END);

-- Each group's `kappa`. Chance disagreement comes from the two margins, with no square of the classes.
CREATE OR REPLACE MACRO __eval_weighted_kappa(cells, enums, labels, kind) AS TABLE
WITH __eval_margins AS MATERIALIZED (
    SELECT
        __eval_key, label, sum(actual) OVER whole AS total, actual / total AS a, predicted / total AS b,
        step - min(step) OVER whole AS place
    FROM __eval_placed_classes(cells, enums, labels) WINDOW whole AS (PARTITION BY __eval_key)
),
__eval_terms AS (
    SELECT __eval_key, CASE
        WHEN kind = 'linear' THEN (lead(place) OVER up - place)
            * (sum(a) OVER below * sum(b) OVER above + sum(b) OVER below * sum(a) OVER above)
        ELSE (a + b) * (place - sum(b * place) OVER whole) ** 2
    END AS term
    FROM __eval_margins
    WINDOW
        whole AS (PARTITION BY __eval_key), up AS (PARTITION BY __eval_key ORDER BY place ASC),
        below AS (up ROWS UNBOUNDED PRECEDING), above AS (up ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)
),
__eval_observed AS (
    SELECT c.__eval_key, sum(amount / i.total * abs(i.place - j.place) ** if(kind = 'linear', 1, 2)) AS observed
    FROM query_table(cells) c
    JOIN __eval_margins i ON c.__eval_key IS NOT DISTINCT FROM i.__eval_key AND c.actual = i.label
    JOIN __eval_margins j ON c.__eval_key IS NOT DISTINCT FROM j.__eval_key AND c.predicted = j.label
    GROUP BY c.__eval_key
)
SELECT o.__eval_key, 1 - __eval_ratio(observed, by_chance) AS kappa
FROM __eval_observed o
JOIN (SELECT __eval_key, sum(term) AS by_chance FROM __eval_terms GROUP BY __eval_key) e
    ON o.__eval_key IS NOT DISTINCT FROM e.__eval_key;
