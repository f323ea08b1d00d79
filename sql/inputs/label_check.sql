-- The mistakes that only all of a table's labels, taken together, can show.

-- A label as the check needs it, in as few bytes as possible.
CREATE OR REPLACE MACRO __eval_compact_label(x, pos_label) AS struct_extract(
    {code: TRY_CAST(x AS TINYINT), label: CASE WHEN pos_label IS NOT NULL THEN __eval_label(x) END},
    CASE WHEN pos_label IS NULL THEN 'code' ELSE 'label' END
);

-- A tally's label as text: the compact one of a binary question, or else the class itself if that is text.
CREATE OR REPLACE MACRO __eval_seen_label(compact, class) AS coalesce(__eval_text(compact), __eval_if_text(class));

-- One row, with the labels that the column `label` of the named table holds.
CREATE OR REPLACE MACRO __eval_labels_found(seen) AS TABLE
SELECT list_sort(list(DISTINCT __eval_text(label)) FILTER (label IS NOT NULL), 'ASC') AS __eval_labels
FROM query_table(seen);

CREATE OR REPLACE MACRO __eval_first_few(labels) AS
    concat('''', array_to_string(labels[:10], ''', '''), '''', CASE WHEN len(labels) > 10 THEN ' or more' END);

CREATE OR REPLACE MACRO __eval_positive_class_fault(labels, pos_label, described) AS CASE
    WHEN pos_label IS NULL AND list_has_all(labels, ['-1', '0']) THEN __eval_coding_fault(described)
    WHEN len(labels) > 1 AND NOT list_contains(labels, __eval_label(pos_label)) THEN concat(
        'pos_label ', __eval_show(pos_label), ' does not occur in ', described,
        ' or the predictions; pass one of ', __eval_first_few(labels)
    )
END;

-- One row, with the names of the columns. The source is only bound: LIMIT 0 reads no rows.
CREATE OR REPLACE MACRO __eval_described(source, y_true, a, b) AS TABLE
SELECT
    concat('y_true column ''', __eval_written(y_true), '''') AS __eval_y_true,
    concat(__eval_written(a)) AS __eval_a, concat(__eval_written(b)) AS __eval_b,
    __eval_is_text(y_true) OR __eval_holds_text(y_true) AS __eval_has_text
FROM (SELECT 1 AS __eval_one) LEFT JOIN (FROM query_table(source) LIMIT 0) ON true;

-- One row, unless there is a mistake to raise. `seen` names a table whose column `label` holds the
-- rows' compact labels. Put it first in FROM, beside the tally that it guards.
CREATE OR REPLACE MACRO __eval_label_check(seen, source, y_true, pos_label) AS TABLE
SELECT true AS __eval_labels_ok FROM __eval_described(source, y_true, NULL, NULL), __eval_labels_found(seen)
WHERE __eval_ok(__eval_positive_class_fault(__eval_labels, pos_label, __eval_y_true));

-- The same for hard predictions, where text labels must also be spelt alike. `pairs` names a table of `actual` and
-- `predicted` labels. Those of each `role` are compared, unless the role is NULL.
CREATE OR REPLACE MACRO __eval_pair_check(pairs, source, y_true, pos_label, a, b := NULL) AS TABLE
WITH __eval_sides AS (
    SELECT role, unnest([__eval_text(actual), __eval_text(predicted)]) AS label, unnest([1, 2]) AS side
    FROM query_table(pairs)
),
__eval_distinct AS MATERIALIZED (
    SELECT role, label, bit_or(side) AS sides FROM __eval_sides WHERE label IS NOT NULL GROUP BY ALL
),
__eval_apart AS (
    SELECT role, min(encode(label), 11) FILTER (sides = 1) AS actuals,
        min(encode(label), 11) FILTER (sides = 2) AS predictions
    FROM __eval_distinct WHERE role IS NOT NULL GROUP BY role
    HAVING max(sides) < 3 AND len(actuals) > 1 AND len(predictions) > 1
    ORDER BY role ASC LIMIT 1
),
__eval_positive_or_not AS (SELECT label FROM __eval_distinct WHERE pos_label IS NOT NULL OR label IN ('-1', '0'))
SELECT true AS __eval_labels_ok
FROM __eval_described(source, y_true, a, b)
CROSS JOIN __eval_labels_found('__eval_positive_or_not') LEFT JOIN __eval_apart ON true
WHERE __eval_ok(coalesce(
    CASE WHEN pos_label IS NOT NULL OR NOT __eval_has_text
        THEN __eval_positive_class_fault(__eval_labels, pos_label, __eval_y_true) END,
    CASE WHEN __eval_has_text AND role IS NOT NULL THEN concat(
        __eval_y_true, ' holds ', __eval_first_few(list_transform(actuals, lambda __eval_l: decode(__eval_l))),
        ' and ', role, ' column ''', if(role = 'b', __eval_b, __eval_a), ''' holds ',
        __eval_first_few(list_transform(predictions, lambda __eval_l: decode(__eval_l))),
        ', which share no label; spell the classes alike in both'
    ) END
));
