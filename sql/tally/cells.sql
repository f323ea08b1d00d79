-- The tally of hard predictions. One GROUP BY takes the labels as they are, and they are read and checked on its few
-- rows.

-- Rows of __eval_key, the classes `actual` and `predicted`, `amount`, n and n_dropped. A pair of classes may have
-- several. Every group has one, even if nothing in it counts: such rows have NULL classes and no amount.
-- With the cost options a row is `priced`, and has the weighted sum of each, as __eval_tp and so on.
-- `may_pick` is for __eval_named_classes, and `any_spelling` and `is_macro` are for __eval_pair_check.
CREATE OR REPLACE MACRO __eval_cells(
    source, y_true, y_pred, pos_label, "by", threshold := NULL, weight := NULL, is_binary := false,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, fault := NULL, row_fault := NULL,
    count := NULL, labels := NULL, may_pick := true, any_spelling := false, is_macro := false
) AS TABLE
-- From the inside out: group the rows, check each pair of label and prediction, and read its classes. With a threshold
-- the prediction is 0 or 1, for whether the score reached it.
WITH __eval_sums AS MATERIALIZED (
    SELECT
        *, __eval_y IS NOT NULL AND __eval_a IS NOT NULL AS kept, kept AND amount > 0 AS counted,
        CASE WHEN NOT is_cut THEN __eval_a END AS label,
        unnest(__eval_row_classes(__eval_y, __eval_a, NULL, {
            actual: is_positive, predicted: CASE WHEN is_cut THEN TRY_CAST(__eval_a AS BOOLEAN)
                ELSE __eval_answer(is_positive, __eval_a, pos_label, CASE WHEN binarised THEN named END)
            END
        }, is_binary OR pos_label IS NOT NULL OR __eval_given(any_threshold) OR __eval_given(any_cost)))
    FROM (
        SELECT
            -- This `amount` gives way to that of any weights.
            *, size AS amount, __eval_positive(__eval_y, pos_label) AS is_positive,
            is_coded OR pos_label IS NOT NULL AS binarised,
            CASE WHEN COLUMNS(if_named.* EXCLUDE (off)) THEN __eval_named_classes(labels, pos_label, may_pick) END
                AS named, NULL::VARCHAR[] AS named,
            CASE WHEN COLUMNS(if_mixed.* EXCLUDE (off))
                THEN __eval_mismatch_fault('y_pred', __eval_y, __eval_a, is_coded)
            END AS pair_fault,
            CASE WHEN COLUMNS(if_named.* EXCLUDE (off)) THEN coalesce(
                __eval_pos_label_fault('y_true', __eval_y, pos_label),
                CASE WHEN NOT is_cut THEN __eval_pos_label_fault('y_pred', __eval_a, pos_label) END
            ) END AS pos_label_fault,
            CASE WHEN COLUMNS(if_maybe_no_class.* EXCLUDE (off))
                THEN __eval_class_fault('y_true', __eval_y, __eval_class_fault('y_pred', __eval_a))
            END AS class_fault,
            __eval_uncoded_fault('y_true', __eval_y, is_coded, NOT is_cut) AS y_true_fault,
            __eval_uncoded_fault('y_pred', __eval_a, is_coded AND labels IS NULL, true) AS y_pred_fault
        FROM (
            SELECT
                -- Grouping by small integers alone is twice as fast. A constant key would prevent that, so with no
                -- groups the label stands in for it, and is planned away as a duplicate.
                __eval_pick(__eval_is_plain(__eval_key), __eval_exact(__eval_y), __eval_key) AS __eval_group,
                __eval_exact(__eval_y) AS __eval_y,
                __eval_pick(
                    __eval_given(__eval_t), __eval_reaches(__eval_a, __eval_t)::TINYINT, __eval_exact(__eval_a)
                ) AS __eval_a,
                __eval_all_rows(__eval_size) AS size,
                sum(CASE WHEN COLUMNS(__eval_if_weighted.* EXCLUDE (off)) THEN __eval_amount END) AS amount,
                sum(TRY_CAST(COLUMNS('^__eval_[tf][pn]$') AS DOUBLE) * nullif(__eval_amount, 0)),
                __eval_coarsest(__eval_digits) AS coarsest, __eval_finest(__eval_digits) AS finest,
                -- Only the types of these two are read. any_value() would make an untyped NULL an INTEGER on 1.4.
                max(__eval_t) AS any_threshold, __eval_given(any_threshold) AS is_cut,
                max(__eval_fp) AS any_cost, __eval_given(any_cost) AS priced,
                pos_label IS NULL AND (is_binary OR is_cut OR priced) AS is_coded,
                __eval_switch(typeof(min(__eval_y)) <> typeof(min(__eval_a)) AND NOT is_cut) AS if_mixed,
                __eval_switch(pos_label IS NOT NULL OR labels IS NOT NULL) AS if_named,
                __eval_switch(NOT (__eval_is_class(min(__eval_y)) AND (is_cut OR __eval_is_class(min(__eval_a)))))
                    AS if_maybe_no_class,
                min(CASE WHEN COLUMNS(__eval_if_counted.* EXCLUDE (off)) AND __eval_y IS NOT NULL AND __eval_amount > 0
                    THEN __eval_off_grid_fault(__eval_a, __eval_t, __eval_digits)
                END) AS grid_fault
            FROM __eval_evaluated(
                source, y_true, y_pred, 'y_pred', "by", threshold := threshold, weight := weight, count := count,
                tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost,
                pos_label := pos_label, fault := coalesce(fault, __eval_labels_fault(labels)), row_fault := row_fault
            )
            WHERE __eval_row_ok(__eval_call_fault, __eval_as_written) GROUP BY 1, 2, 3
        ), __eval_described(source, y_true, y_pred)
    )
    WHERE __eval_named_ok(coalesce(*COLUMNS('_fault$')), __eval_written)
),
__eval_pairs AS (SELECT __eval_y, label AS __eval_a, counted, binarised FROM __eval_sums),
-- One row, unless the pairs show a mistake when taken together.
__eval_judged AS (
    SELECT *, CASE WHEN COLUMNS(if_doubtful.* EXCLUDE (off)) THEN (FROM __eval_pair_check(
        '__eval_pairs', source, y_true, y_pred, pos_label,
        classes := __eval_named_classes(labels, pos_label, may_pick), any_spelling := any_spelling, is_macro := is_macro
    )) END AS pairs_ok
    FROM (
        SELECT
            __eval_ok(coalesce(
                CASE WHEN bit_or(__eval_codings(__eval_y, label, is_coded AND named IS NULL)) = 3
                    THEN __eval_coding_fault(min(__eval_written[1]))
                END,
                __eval_mixed_digits_fault(min(coarsest) FILTER (is_cut), max(finest)),
                __eval_overflow_fault(sum(amount) FILTER (counted))
            )) AS sums_ok,
            __eval_switch(
                pos_label IS NOT NULL OR labels IS NOT NULL OR typeof(min(actual)) <> 'BOOLEAN' AND NOT any_spelling
            ) AS if_doubtful
        FROM __eval_sums
    )
)
SELECT
    __eval_pick(__eval_ungrouped("by") = 1, NULL::BOOLEAN, __eval_group) AS __eval_key,
    -- Each coalesce gives the two columns one type.
    CASE WHEN counted THEN coalesce(s.actual, s.predicted) END AS actual,
    CASE WHEN counted THEN coalesce(s.predicted, s.actual) END AS predicted,
    CASE WHEN counted THEN s.amount ELSE 0 END AS amount,
    CASE WHEN kept THEN size ELSE 0 END AS n, CASE WHEN NOT kept THEN size ELSE 0 END AS n_dropped,
    __eval_tp, __eval_fp, __eval_fn, __eval_tn, binarised, priced
FROM (FROM __eval_judged WHERE COLUMNS('_ok$')) LEFT JOIN __eval_sums s ON true
WHERE size IS NOT NULL OR __eval_ungrouped("by") = 1;
