-- Evaluating each of the caller's expressions once per row. DuckDB pastes an argument in wherever a macro
-- names it, so random() would take another value in each place.

-- A text that holds the expression as DuckDB prints it. alias() alone would evaluate it.
-- DuckDB 2 prints it while binding, so it can then be planned away. DuckDB 1.4 prints what is left after
-- planning, and leaves a BETWEEN only around a volatile expression.
CREATE OR REPLACE MACRO __eval_printed(x) AS
    alias(CASE WHEN version() ^@ 'v1.' THEN coalesce(true, (x IS NULL) BETWEEN NULL AND NULL) END);

-- What a message calls an argument.
CREATE OR REPLACE MACRO __eval_written(x) AS __eval_text(CASE
    WHEN contains(__eval_printed(x), ' BETWEEN ')
        THEN regexp_extract(__eval_printed(x), '(?s)COALESCE\(true, \(\((.*) IS NULL\) BETWEEN ', 1)
    ELSE alias(x)
END);

-- The same for many at once: the fields of a row() that stand between two texts '__eval'. DuckDB 1.4 prints what is
-- left after planning, so the row begins with some column, the `anchor`, which keeps it from being folded. The row is
-- never evaluated. Unlike string_split(), regexp_extract_all() does not work anew for each row there.
CREATE OR REPLACE MACRO __eval_each_written(anchor, arguments) AS regexp_extract_all(__eval_text(alias(
    CASE WHEN version() ^@ 'v1.' THEN coalesce(0::UBIGINT, CASE WHEN hash(anchor) = 0 THEN hash(arguments) END) END
)), '(?s)(?:^.*?''__eval'')?, (.*?), ''__eval''', 1);

CREATE OR REPLACE MACRO __eval_literal_fault(role, x, written) AS
    CASE WHEN typeof(x) = 'VARCHAR' AND written ^@ '''' THEN CASE WHEN written = '''' || __eval_text(x) || ''''
        THEN concat(role, ' got the text ', written, ', not a column; write the name without single quotes')
    END END;

CREATE OR REPLACE MACRO __eval_quoted_fault(role, x) AS __eval_literal_fault(role, x, __eval_written(x));

-- Each row's __eval_key and arguments, as columns. The caller's expressions are bound here, where no name could capture
-- them. `role` is what messages call `a`. `fault` is about constant options; `row_fault` and `extra` may use the
-- source's columns. Rows that stand for none are left out.
-- An argument that was not given is an untyped NULL, which DuckDB 1.4 would make an INTEGER in a query with a CTE.
--   __eval_size        how many rows this one stands for, by `count` or else the source's eval_count
--   __eval_own_weight  the weight of each, typed as counts are reported: BIGINT without weights, else DOUBLE
--   __eval_amount      the weight of them all
--   __eval_digits      how finely a tally stored the score
--   __eval_call_fault  what is wrong with the optional arguments, for __eval_row_ok to raise
CREATE OR REPLACE MACRO __eval_evaluated(
    source, y_true, a, role, "by", b := NULL, threshold := NULL, threshold_a := NULL, threshold_b := NULL,
    weight := NULL, tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, pos_label := NULL,
    cluster := NULL, count := NULL, extra := NULL, fault := NULL, row_fault := NULL
) AS TABLE
SELECT *, __eval_own_weight * __eval_size AS __eval_amount, least(*COLUMNS('_fault$')) AS __eval_call_fault
FROM (
    SELECT
        * EXCLUDE (eval_count, eval_digits),
        __eval_pick(__eval_is_count(__eval_n), TRY_CAST(__eval_n AS BIGINT), 1) AS __eval_size,
        __eval_pick(__eval_given(__eval_w), TRY_CAST(__eval_w AS DOUBLE), 1::BIGINT) AS __eval_own_weight,
        CASE WHEN COLUMNS(__eval_if_counted.* EXCLUDE (off)) THEN __eval_read_digits(__eval_d) END AS __eval_digits,
        NULL::INTEGER AS __eval_digits,
        CASE WHEN COLUMNS(__eval_if_counted.* EXCLUDE (off)) THEN __eval_count_fault(
            __eval_n, __eval_w, __eval_as_written, __eval_is_weighted_tally AND __eval_given(__eval_y)
        ) END AS __eval_n_fault,
        CASE WHEN COLUMNS(__eval_if_weighted.* EXCLUDE (off)) THEN __eval_weight_fault(__eval_w) END AS __eval_w_fault,
        CASE WHEN COLUMNS(__eval_if_cut.* EXCLUDE (off))
            THEN __eval_cut_fault(role, __eval_y, __eval_a, __eval_t)
        END AS __eval_t_fault,
        CASE WHEN COLUMNS(__eval_if_priced.* EXCLUDE (off)) THEN __eval_costs_fault(
            CASE WHEN role <> 'a' OR __eval_b IS NOT NULL
                THEN __eval_counted_class(__eval_y, __eval_a, pos_label, __eval_w)
            END, __eval_tp, __eval_fp, __eval_fn, __eval_tn
        ) END AS __eval_price_fault,
        CASE WHEN COLUMNS(__eval_if_texts.* EXCLUDE (off)) AND contains(
            __eval_as_written[1] || __eval_as_written[2] || __eval_as_written[3] || __eval_as_written[12], ''''
        ) THEN least(
            __eval_literal_fault('y_true', __eval_y, __eval_as_written[1]),
            __eval_literal_fault(role, __eval_a, __eval_as_written[2]),
            __eval_literal_fault(if(role = 'a', 'b', 'y_pred'), __eval_b, __eval_as_written[3]),
            __eval_literal_fault('cluster', __eval_c, __eval_as_written[12])
        ) END AS __eval_text_fault
    FROM (
        SELECT
            -- This comes first, or DuckDB 1.4 would print an expression as the number of its column.
            __eval_each_written(__eval_key, row(
                __eval_key, '__eval', y_true, '__eval', a, '__eval', b, '__eval', weight, '__eval', threshold,
                '__eval', threshold_a, '__eval', threshold_b, '__eval', tp_cost, '__eval', fp_cost,
                '__eval', fn_cost, '__eval', tn_cost, '__eval', cluster, '__eval', count, '__eval'
            )) AS __eval_as_written,
            __eval_key, y_true AS __eval_y, a AS __eval_a, b AS __eval_b, weight AS __eval_w, cluster AS __eval_c,
            threshold AS __eval_t, threshold_a AS __eval_ta, threshold_b AS __eval_tb,
            tp_cost AS __eval_tp, fp_cost AS __eval_fp, fn_cost AS __eval_fn, tn_cost AS __eval_tn,
            extra AS __eval_extra, row_fault::VARCHAR AS __eval_own_fault,
            __eval_switch(__eval_given(weight)) AS __eval_if_weighted,
            __eval_switch(__eval_given(threshold)) AS __eval_if_cut,
            __eval_switch(typeof([row(tp_cost, fp_cost, fn_cost, tn_cost)]) <> typeof([row(NULL, NULL, NULL, NULL)]))
                AS __eval_if_priced,
            __eval_switch(contains(typeof([row(y_true, a, b, cluster)]), 'VARCHAR')) AS __eval_if_texts,
            len([UNPACK(typeof([COLUMNS('(?i)^(eval_count|weight|__eval_key)$')]))]) = 3 AS __eval_is_weighted_tally,
            -- A column wins over an alias of the same name. These come after the caller's expressions, out of reach.
            __eval_no_count() AS eval_count, __eval_no_count() AS eval_digits, eval_digits AS __eval_d,
            __eval_pick(__eval_given(count), count, eval_count) AS __eval_n,
            __eval_switch(__eval_given(count) OR __eval_is_count(eval_count) OR __eval_is_count(eval_digits))
                AS __eval_if_counted
        FROM __eval_in_groups(source, "by", fault)
    )
    WHERE typeof(__eval_n) = 'VARCHAR' OR TRY_CAST(__eval_n AS DOUBLE) IS DISTINCT FROM 0
);

-- True, unless there is a fault in those columns to raise, under the names that the caller wrote.
CREATE OR REPLACE MACRO __eval_named_ok(fault, as_written) AS error(list_aggr(
    list_transform(string_split(fault, ''''), lambda __eval_part: coalesce(as_written[list_position([
        '__eval_y', '__eval_a', '__eval_b', '__eval_w', '__eval_t', '__eval_ta', '__eval_tb',
        '__eval_tp', '__eval_fp', '__eval_fn', '__eval_tn', '__eval_c'
    ], __eval_part)], __eval_part)), 'string_agg', ''''
)) IS NULL;

-- The same for many rows, with a quick way to tell whether there is `any_fault`, and a slow one to find the `first`.
CREATE OR REPLACE MACRO __eval_first_ok(any_fault, first, as_written) AS
    CASE WHEN any_fault IS NULL THEN true ELSE __eval_named_ok(first, as_written) END;

-- `fault` is pasted in twice, so it is best a column.
CREATE OR REPLACE MACRO __eval_row_ok(fault, as_written) AS __eval_first_ok(fault, fault, as_written);
