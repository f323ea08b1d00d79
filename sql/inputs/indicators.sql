-- Tell rows of indicators, which mark every label as on or off, from lists of the labels that apply. An ARRAY column of
-- indicators is read as the positions that are on. Any other column that evidently holds indicators is refused.

CREATE OR REPLACE MACRO __eval_list_them() AS
    'list the labels that apply to each row, as in [2, 5], '
    || 'or cast indicators of 0/1, -1/1 or Booleans to an ARRAY, such as INTEGER[3]';

CREATE OR REPLACE MACRO __eval_may_mark(x) AS
    regexp_matches(typeof([x]), '\[\d+\]\[\]$') AND (__eval_holds_numbers(x) OR typeof([x]) ^@ 'BOOLEAN[');

-- A list's `width`, the positions that are `marked` if it is such an ARRAY, and the list itself as a `suspect` if it
-- would be a row of indicators were there only two values. Of pairs, [0, 1] is likelier to be two labels.
CREATE OR REPLACE MACRO __eval_list_shape(x, list) AS {
    width: len(list),
    marked: CASE WHEN __eval_may_mark(x) THEN list_filter(list_transform(
        list, lambda __eval_v, __eval_i: if(TRY_CAST(__eval_v AS DOUBLE) = 1, encode((__eval_i - 1)::VARCHAR), NULL)
    ), lambda __eval_v: __eval_v IS NOT NULL) END,
    suspect: CASE WHEN len(list) > 2 OR len(list) = 2 AND list[1] >= list[2] THEN list[:] END
};

-- The aggregate of a column's values, if there are at most three. Only sets that small are gathered.
CREATE OR REPLACE MACRO __eval_few_values(sets) AS CASE WHEN max(len(sets)) <= 3 THEN list_transform(
    list_distinct(flatten(list(DISTINCT sets) FILTER (len(sets) <= 3))), lambda __eval_v: decode(__eval_v)
) END;

CREATE OR REPLACE MACRO __eval_is_coding(few) AS len(list_filter(
    [['0', '1'], ['-1', '1'], ['false', 'true'], ['no', 'yes'], ['n', 'y']],
    lambda __eval_c: list_has_all(__eval_c, list_transform(few, lambda __eval_v: __eval_text(lower(trim(__eval_v)))))
)) > 0;

-- The aggregate of what one column is like. Its `width` is NULL unless it is read as indicators.
CREATE OR REPLACE MACRO __eval_column_coding(role, written, sets, shape) AS {
    name: role || ' column ''' || min(written) || '''',
    width: CASE WHEN __eval_is_coding(__eval_few_values(sets))
        THEN max((shape).width) FILTER ((shape).marked IS NOT NULL) END,
    few: __eval_few_values(sets), shortest: min((shape).width), has_single: bool_or((shape).width = 1),
    suspect: __eval_excerpt(any_value((shape).suspect))
};

CREATE OR REPLACE MACRO __eval_indicator_fault(side, is_repetitive) AS
    CASE WHEN (side).width IS NULL AND (__eval_is_coding((side).few) AND NOT (side).has_single OR is_repetitive)
    THEN (side).name || ' holds ' || (side).suspect || ', and only such values in any row, which look like indicators; '
        || __eval_list_them()
END;

-- The first of some labels that is no position of the indicators `marks`.
CREATE OR REPLACE MACRO __eval_beyond(marks, labels) AS list_filter(
    labels, lambda __eval_v: TRY_CAST(__eval_v AS DOUBLE) NOT BETWEEN 0 AND (marks).width - 1
)[1];

-- The column beside some indicators, and `labels`, must have their positions for labels.
CREATE OR REPLACE MACRO __eval_positions_fault(marks, other, others, labels) AS CASE WHEN (marks).width IS NOT NULL THEN
    coalesce(
        (other).name || ' holds ' || CASE
            WHEN (other).width IS NULL THEN __eval_beyond(marks, others)
            WHEN (other).width <> (marks).width THEN (other).width || ' indicators'
        END || ', where ' || (marks).name || ' has indicators of the labels 0 to ' || ((marks).width - 1)
            || '; give both the same labels',
        'labels lists ' || __eval_beyond(marks, TRY_CAST(labels AS VARCHAR[])) || ', where ' || (marks).name
            || ' has indicators of the labels 0 to ' || ((marks).width - 1) || '; list those of them to judge'
    )
END;

-- The aggregate of a column's least and greatest label, where the other column may be indicators.
CREATE OR REPLACE MACRO __eval_as_numbers(sets, other_shape) AS CASE WHEN (other_shape).marked IS NOT NULL
    THEN list_transform(sets, lambda __eval_v: TRY_CAST(decode(__eval_v) AS HUGEINT)) END;

CREATE OR REPLACE MACRO __eval_extremes(sets, other_shape) AS [
    min(list_min(__eval_as_numbers(sets, other_shape))), max(list_max(__eval_as_numbers(sets, other_shape)))
]::VARCHAR[];

-- One row, with the width of each side of the named __eval_label_set_rows that is indicators, or else an error.
CREATE OR REPLACE MACRO __eval_indicator_widths(label_set_rows, labels) AS TABLE
SELECT __eval_y.width AS actual_width, __eval_p.width AS predicted_width
FROM (
    SELECT
        __eval_column_coding('y_true', written[1], actual, actual_shape) AS __eval_y,
        __eval_column_coding('y_pred', written[2], predicted, predicted_shape) AS __eval_p,
        __eval_is_number(min(example)) AND bool_and(actual_shape.width = predicted_shape.width) IS NOT FALSE
            AS __eval_are_even,
        __eval_extremes(actual, predicted_shape) AS __eval_actuals,
        __eval_extremes(predicted, actual_shape) AS __eval_predictions
    FROM query_table(label_set_rows)
)
WHERE __eval_ok(coalesce(
    -- Rows of numbers that have one length on both sides, and fewer values than that, such as 1 and 2.
    __eval_indicator_fault(
        __eval_y, __eval_are_even AND len(__eval_y.few) <= 3 AND __eval_y.shortest > greatest(len(__eval_y.few), 2)
    ),
    __eval_indicator_fault(__eval_p, false),
    __eval_positions_fault(__eval_y, __eval_p, __eval_predictions, labels),
    __eval_positions_fault(__eval_p, __eval_y, __eval_actuals, labels)
));
