-- The mistakes that only all of a table's labels, taken together, can show.

-- A label as the check needs it, in as few bytes as possible.
CREATE OR REPLACE MACRO __eval_compact_label(x, pos_label) AS struct_extract(
    {code: TRY_CAST(x AS TINYINT), label: __eval_label(x)},
    CASE WHEN pos_label IS NULL THEN 'code' ELSE 'label' END
);

-- One row, unless there is a mistake to raise. `seen` names a table whose column `label` holds the
-- rows' compact labels. Put it first in FROM, beside the tally that it guards.
-- The source is only bound, to word the error: LIMIT 0 reads no rows.
CREATE OR REPLACE MACRO __eval_label_check(seen, source, y_true, pos_label) AS TABLE
SELECT true AS __eval_labels_ok
FROM
    (
        SELECT __eval_column('y_true', y_true) AS __eval_described
        FROM (SELECT 1 AS __eval_one) LEFT JOIN (FROM query_table(source) LIMIT 0) ON true
    ),
    (
        SELECT list_sort(list(DISTINCT label::VARCHAR) FILTER (label IS NOT NULL), 'ASC') AS __eval_labels
        FROM query_table(seen)
    )
WHERE __eval_ok(CASE
    WHEN pos_label IS NULL AND list_has_all(__eval_labels, ['-1', '0'])
        THEN __eval_coding_fault(__eval_described)
    WHEN len(__eval_labels) > 1 AND NOT list_contains(__eval_labels, __eval_label(pos_label)) THEN concat(
        'pos_label ', __eval_show(pos_label), ' does not occur in ', __eval_described,
        ' or the predictions; pass one of ''', array_to_string(__eval_labels[:10], ''', '''), '''',
        CASE WHEN len(__eval_labels) > 10 THEN ' or more' END
    )
END);
