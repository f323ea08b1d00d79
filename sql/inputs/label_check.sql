-- The mistakes that only all of a table's labels, taken together, can show.

-- A label as the check needs it, in as few bytes as possible.
CREATE OR REPLACE MACRO __eval_compact_label(x, pos_label) AS
    __eval_pick(pos_label IS NULL, TRY_CAST(x AS TINYINT), CASE WHEN pos_label IS NOT NULL THEN __eval_label(x) END);

CREATE OR REPLACE MACRO __eval_is_positive(compact_label, pos_label) AS
    __eval_text(compact_label) IS NOT DISTINCT FROM coalesce(__eval_label(pos_label), '1');

CREATE OR REPLACE MACRO __eval_first_few(labels) AS concat(
    '''', list_aggr(labels[:10], 'string_agg', ''', '''), CASE WHEN len(labels) > 10 THEN ''' or more' ELSE '''' END
);

-- `labels` are those that occur, as sorted text.
CREATE OR REPLACE MACRO __eval_positive_class_fault(labels, pos_label, y_true) AS CASE
    WHEN pos_label IS NULL AND list_has_all(labels, ['-1', '0']) THEN __eval_coding_fault(y_true)
    WHEN len(labels) > 1 AND NOT list_contains(labels, __eval_label(pos_label)) THEN concat(
        'pos_label ', __eval_show(pos_label), ' does not occur in y_true column ''', y_true,
        ''' or the predictions; pass one of ', __eval_first_few(labels)
    )
END;

-- For a y_true that is written as an output is. Two expressions that read alike may still differ.
CREATE OR REPLACE MACRO __eval_self_fault(y_true) AS CASE
    WHEN NOT regexp_matches(y_true, '^[(''-]|\w\(|^CASE |^(SUBQUERY|NULL|true|false|[\d.]*)$')
    THEN concat('y_true column ''', y_true, ''' is judged against itself; name two columns')
END;

-- One row, with the names and types of the columns, unless y_true is one of the outputs. The source is only bound:
-- LIMIT 0 reads no rows.
CREATE OR REPLACE MACRO __eval_described(source, y_true, a, b := NULL) AS TABLE
FROM (
    SELECT
        __eval_each_written(__eval_one, row(__eval_one, '__eval', y_true, '__eval', a, '__eval', b, '__eval'))
            AS __eval_written,
        [typeof([y_true]), typeof([a])] AS __eval_types
    FROM (SELECT 1 AS __eval_one) LEFT JOIN (FROM query_table(source) LIMIT 0) ON true
)
WHERE __eval_ok(CASE WHEN list_contains(__eval_written[2:], __eval_written[1])
    THEN __eval_self_fault(__eval_written[1])
END);

-- One row, unless there is a mistake to raise. `seen` names a table whose column `label` holds the
-- rows' compact labels. Put it first in FROM, beside the tally that it guards.
CREATE OR REPLACE MACRO __eval_label_check(seen, source, y_true, y_score, pos_label, b := NULL) AS TABLE
SELECT true AS __eval_labels_ok
FROM __eval_described(source, y_true, y_score, b), (
    SELECT list_sort(list(DISTINCT __eval_text(label)), 'ASC') AS labels FROM query_table(seen) WHERE label IS NOT NULL
)
WHERE __eval_ok(__eval_positive_class_fault(labels, pos_label, __eval_written[1]));
