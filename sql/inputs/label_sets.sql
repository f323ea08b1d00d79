-- Columns in which each row has a set of labels.

-- `list` is `x` if that is a list at all.
CREATE OR REPLACE MACRO __eval_label_set_fault(role, x, list) AS __eval_column(role, x) || CASE
    WHEN NOT __eval_given(x) THEN NULL
    WHEN NOT __eval_is_list(x) THEN concat(
        ' has type ', typeof(x), ', not a list of labels; split text with string_split, ',
        'or use eval_metrics where a row has one label'
    )
    WHEN NOT (__eval_holds_numbers(x) OR __eval_holds_text(x) OR typeof(x) = typeof([NULL])) THEN concat(
        ' has type ', typeof(x), ', not a list of labels; list the labels that apply to each row, as in [2, 5]'
    )
    WHEN list_count(list) < len(list) THEN concat(
        ' holds ', __eval_excerpt(x), ', with a null; drop it with list_filter, or make the whole list NULL'
    )
    WHEN regexp_matches(typeof(x), '^(FLOAT|DOUBLE|DECIMAL)')
        AND len(list_filter(
            TRY_CAST(x AS DOUBLE[]), lambda __eval_v: __eval_v IS DISTINCT FROM TRY_CAST(__eval_v AS HUGEINT)::DOUBLE
        )) > 0
    THEN concat(
        ' holds ', __eval_excerpt(x), ', which are not classes; list the labels that apply to each row, as in [2, 5]'
    )
END;

-- The distinct labels as bytes, which no collation can merge.
CREATE OR REPLACE MACRO __eval_label_set(list) AS
    list_distinct(list_transform(list, lambda __eval_v: encode(__eval_label(__eval_v))));

-- The list, if it would be a row of indicators were there only 0 and 1. Of pairs, [0, 1] is likelier to be two labels.
CREATE OR REPLACE MACRO __eval_if_marks(x, list) AS CASE
    WHEN __eval_holds_numbers(x) AND (len(list) > 2 OR len(list) = 2 AND TRY_CAST(list AS DOUBLE[]) <> [0, 1]) THEN list
END;

-- Checked rows: `size` and `amount` as in __eval_prediction_rows, whether the row is `kept`, and the sets `actual` and
-- `predicted`. `example` is a NULL of the labels' type, and the rest is for __eval_indicator_check.
CREATE OR REPLACE MACRO __eval_label_set_rows(
    source, y_true, y_pred, labels, "by", weight := NULL, count := NULL, fault := NULL
) AS TABLE
SELECT
    __eval_key, __eval_size AS size, __eval_y IS NOT NULL AND __eval_a IS NOT NULL AS kept,
    struct_extract({one: 1::BIGINT, given: __eval_weight(__eval_w)}, if(__eval_given(__eval_w), 'given', 'one'))
        * __eval_size AS amount,
    __eval_label_set(__eval_ys) AS actual, __eval_label_set(__eval_ps) AS predicted, __eval_example AS example,
    __eval_as_written[:2] AS written,
    __eval_if_marks(__eval_y, __eval_ys) AS actual_marks, len(__eval_ys) AS actual_width,
    __eval_if_marks(__eval_a, __eval_ps) AS predicted_marks, len(__eval_ps) AS predicted_width
FROM (
    SELECT
        *, struct_extract({list: __eval_y, none: NULL::VARCHAR[]}, if(__eval_is_list(__eval_y), 'list', 'none'))
            AS __eval_ys,
        struct_extract({list: __eval_a, none: NULL::VARCHAR[]}, if(__eval_is_list(__eval_a), 'list', 'none'))
            AS __eval_ps,
        struct_extract({text: NULL::VARCHAR, number: CASE WHEN false THEN coalesce(
            struct_extract({own: __eval_ys[1], none: NULL}, if(__eval_holds_numbers(__eval_y), 'own', 'none')),
            struct_extract({own: __eval_ps[1], none: NULL}, if(__eval_holds_numbers(__eval_a), 'own', 'none'))
        ) END}, if(__eval_holds_numbers(__eval_y) OR __eval_holds_numbers(__eval_a), 'number', 'text'))
            AS __eval_example
    FROM __eval_evaluated(
        source, y_true, y_pred, 'y_pred', "by", weight := weight, count := count,
        fault := coalesce(fault, __eval_labels_fault(labels))
    )
)
WHERE __eval_row_ok(coalesce(
    __eval_call_fault, __eval_label_set_fault('y_true', __eval_y, __eval_ys),
    __eval_label_set_fault('y_pred', __eval_a, __eval_ps),
    CASE WHEN __eval_is_number(__eval_example) AND (__eval_holds_text(__eval_y) OR __eval_holds_text(__eval_a))
    THEN concat(
        __eval_column('y_true', __eval_y), ' is ', typeof(__eval_y), ' and ', __eval_column('y_pred', __eval_a),
        ' is ', typeof(__eval_a), ', so they cannot match; cast one of them'
    ) END,
    __eval_listed_fault(labels, __eval_example), __eval_weight_fault(__eval_w)
), __eval_as_written);

CREATE OR REPLACE MACRO __eval_indicator_fault(role, written, sets, marks, width) AS
    CASE WHEN bool_and(list_has_all(['0'::BLOB, '1'::BLOB], sets)) AND NOT bool_or(width = 1)
    THEN role || ' column ''' || min(written) || ''' holds ' || __eval_excerpt(any_value(marks))
        || ', and only 0 and 1 in any row, which look like indicators; '
        || 'list the labels that apply to each row, as in [2, 5]'
END;

-- One row, unless a column of the named rows marks every label with 0 or 1 instead of listing those that apply.
CREATE OR REPLACE MACRO __eval_indicator_check(label_set_rows) AS TABLE
SELECT true AS __eval_sets_ok FROM query_table(label_set_rows)
HAVING __eval_ok(coalesce(
    __eval_indicator_fault('y_true', written[1], actual, actual_marks, actual_width),
    __eval_indicator_fault('y_pred', written[2], predicted, predicted_marks, predicted_width)
));
