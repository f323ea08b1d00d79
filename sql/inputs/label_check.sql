-- The mistakes that only all of a table's labels, taken together, can show.

-- A label as the check needs it, in as few bytes as possible.
CREATE OR REPLACE MACRO __eval_compact_label(x, pos_label) AS struct_extract(
    {code: TRY_CAST(x AS TINYINT), label: CASE WHEN pos_label IS NOT NULL THEN __eval_label(x) END},
    CASE WHEN pos_label IS NULL THEN 'code' ELSE 'label' END
);

-- The same where `x` may be any number. Without pos_label, those beyond -1 and 1 need not be told apart.
CREATE OR REPLACE MACRO __eval_compact_class(x, pos_label) AS struct_extract({
    code: __eval_clip(TRY_CAST(x AS DOUBLE), -2, 2)::TINYINT,
    label: CASE WHEN pos_label IS NOT NULL THEN __eval_label(x) END
}, CASE WHEN pos_label IS NULL THEN 'code' ELSE 'label' END);

-- The named tally of one model's classes, as the pairs that __eval_pair_check takes.
CREATE OR REPLACE MACRO __eval_seen_pairs(sums) AS TABLE
SELECT
    'y_pred' AS role, binarised, s.actual IS NOT NULL AND amount > 0 AS counted,
    if(binarised, __eval_text(seen_y), __eval_label(s.actual)) AS actual,
    if(binarised, __eval_text(seen_p), __eval_label(s.predicted)) AS predicted
FROM query_table(sums) s;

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

-- For a y_true that is written as an output is. Two expressions that read alike may still differ.
CREATE OR REPLACE MACRO __eval_self_fault(y_true) AS CASE
    WHEN NOT regexp_matches(y_true, '^[(''-]|\w\(|^CASE |^(SUBQUERY|NULL|true|false|[\d.]*)$')
    THEN concat('y_true column ''', y_true, ''' is judged against itself; name two columns')
END;

-- One row, with the names and types of the columns, unless y_true is one of the outputs. The source is only bound:
-- LIMIT 0 reads no rows.
CREATE OR REPLACE MACRO __eval_described(source, y_true, a, b) AS TABLE
SELECT *, concat('y_true column ''', __eval_y, '''') AS __eval_y_true
FROM (
    SELECT
        concat(__eval_written(y_true)) AS __eval_y, [__eval_written(a), __eval_written(b)] AS __eval_outputs,
        [typeof([y_true]), typeof([a]), typeof([b])] AS __eval_types,
        __eval_is_text(y_true) OR __eval_holds_text(y_true) AS __eval_has_text
    FROM (SELECT 1 AS __eval_one) LEFT JOIN (FROM query_table(source) LIMIT 0) ON true
)
WHERE __eval_ok(CASE WHEN list_contains(__eval_outputs, __eval_y) THEN __eval_self_fault(__eval_y) END);

-- One row, unless there is a mistake to raise. `seen` names a table whose column `label` holds the
-- rows' compact labels. Put it first in FROM, beside the tally that it guards.
CREATE OR REPLACE MACRO __eval_label_check(seen, source, y_true, y_score, pos_label) AS TABLE
SELECT true AS __eval_labels_ok FROM __eval_described(source, y_true, y_score, NULL), __eval_labels_found(seen)
WHERE __eval_ok(__eval_positive_class_fault(__eval_labels, pos_label, __eval_y_true));

-- The same for hard predictions, from the `pairs` that __eval_label_uses takes. `classes` are those that `labels`
-- names. With `any_spelling` the predictions may be other words than the labels, such as decisions.
-- `is_macro` says that each class has an equal share in the result.
CREATE OR REPLACE MACRO __eval_pair_check(
    pairs, source, y_true, pos_label, a, b := NULL, classes := NULL::VARCHAR[], any_spelling := false, is_macro := false
) AS TABLE
WITH __eval_call AS MATERIALIZED (SELECT *, classes AS named FROM __eval_described(source, y_true, a, b)),
__eval_uses AS MATERIALIZED (FROM __eval_label_uses(pairs, classes), __eval_call),
__eval_positive_or_not AS (
    SELECT label FROM __eval_uses WHERE binarised AND named IS NULL AND (pos_label IS NOT NULL OR label IN ('-1', '0'))
),
__eval_findings AS (
    SELECT
        *, concat(role, ' column ''', __eval_outputs[if(role = 'b', 2, 1)], ''' holds ') AS output_holds,
        __eval_y_true || ' holds ' AS truth_holds, if(__eval_has_text, '''', '') AS mark,
        CASE
            WHEN NOT (__eval_has_text OR has_one_negative) THEN NULL
            WHEN misspelt IS NOT NULL AND (__eval_has_text OR predicts_one_negative) THEN [output_holds] || misspelt
            WHEN mislisted IS NOT NULL AND (__eval_has_text OR list_has_all([mislisted[1], '1'], named))
                THEN ['labels lists '] || mislisted
        END AS variant
    FROM __eval_call CROSS JOIN __eval_labels_found('__eval_positive_or_not')
    LEFT JOIN __eval_stray_findings('__eval_uses', pos_label, is_macro) ON true
)
SELECT count(*) AS __eval_models_checked FROM __eval_findings
HAVING __eval_ok(min(coalesce(
    CASE WHEN binarised THEN __eval_named_classes_fault(named, pos_label) END,
    __eval_positive_class_fault(__eval_labels, pos_label, __eval_y_true),
    CASE
        WHEN any_spelling THEN NULL
        WHEN __eval_has_text AND named IS NULL AND NOT share_a_label AND len(truths) > 1 AND len(predictions) > 1
        THEN concat(
            truth_holds, __eval_first_few(truths), ' and ', output_holds, __eval_first_few(predictions),
            ', which share no label; spell the classes alike in both'
        )
        WHEN variant IS NOT NULL THEN concat(
            variant[1], mark, variant[2], mark, ' where ', truth_holds, mark, variant[3], mark,
            '; spell the classes alike in both, or list both in labels :='
        )
    END,
    CASE
        WHEN named IS NULL AND len(strays) > 0 AND (pos_label IS NULL OR n_labels > 2) THEN concat(
            output_holds, replace(__eval_first_few(strays), '''', mark), ', which never occurs in ', __eval_y_true,
            ' and may be a class or no answer; list the classes with labels :=',
            CASE WHEN NOT ends_with(__eval_types[1], '][]') THEN concat(
                ', and any other prediction is wrong',
                CASE WHEN pos_label IS NULL THEN ' (for the accuracy alone, average := ''micro'' needs no labels)' END
            ) END
        )
        WHEN named IS NOT NULL AND binarised AND unlisted IS NOT NULL
            THEN concat(truth_holds, mark, unlisted, mark, ', which labels lacks; list every class')
    END
)));
