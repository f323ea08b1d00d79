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

CREATE OR REPLACE MACRO __eval_quoted_fault(role, x) AS
    CASE WHEN typeof(x) = 'VARCHAR' AND __eval_written(x) ^@ '''' THEN
        CASE WHEN __eval_text(alias(x)) = __eval_show(x)
        THEN concat(role, ' got the text ', __eval_show(x), ', not a column; write the name without single quotes') END
    END;

-- Each row's __eval_key and arguments, as columns. The caller's expressions are bound here, in a query with no CTE
-- and no name that could capture them. `role` is what messages call `a`. `fault` is about constant options;
-- `row_fault` and `extra` may use the source's columns, and the constant `only_if` may test their types.
-- __eval_size is how many rows each stands for, by `count` or else the source's eval_count. Those of 0 are left out.
-- __eval_digits is how finely a tally stored the row's score.
CREATE OR REPLACE MACRO __eval_evaluated(
    source, y_true, a, role, "by", b := NULL, threshold := NULL, threshold_a := NULL, threshold_b := NULL,
    weight := NULL, tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL,
    cluster := NULL, count := NULL, extra := NULL, fault := NULL, row_fault := NULL, only_if := true
) AS TABLE
SELECT
    * EXCLUDE (eval_count, eval_digits, __eval_n, __eval_d, __eval_has_weights, __eval_first_fault),
    struct_extract({one: 1, given: TRY_CAST(__eval_n AS BIGINT)}, if(__eval_is_count(__eval_n), 'given', 'one'))
        AS __eval_size,
    struct_extract(
        {none: NULL::INTEGER, stored: __eval_read_digits(__eval_d)}, if(__eval_is_count(__eval_d), 'stored', 'none')
    ) AS __eval_digits,
    if(__eval_is_count(__eval_n), __eval_first_of(
        __eval_first_fault, __eval_count_fault(__eval_n), __eval_counted_twice_fault(__eval_w, __eval_as_written),
        __eval_unweighted_fault(__eval_w, __eval_has_weights AND __eval_given(__eval_y))
    ), __eval_first_fault) AS __eval_call_fault
FROM (
    SELECT
        struct_extract({none: NULL::BOOLEAN, given: __eval_key}, if(__eval_ungrouped("by") = 1, 'none', 'given'))
            AS __eval_key,
        y_true AS __eval_y, a AS __eval_a, b AS __eval_b, weight AS __eval_w, extra AS __eval_extra,
        threshold AS __eval_t, threshold_a AS __eval_ta, threshold_b AS __eval_tb,
        tp_cost AS __eval_tp, fp_cost AS __eval_fp, fn_cost AS __eval_fn, tn_cost AS __eval_tn, cluster AS __eval_c,
        [
            __eval_written(y_true), __eval_written(a), __eval_written(b), __eval_written(weight),
            __eval_written(threshold), __eval_written(threshold_a), __eval_written(threshold_b),
            __eval_written(tp_cost), __eval_written(fp_cost), __eval_written(fn_cost), __eval_written(tn_cost),
            __eval_written(cluster), if(__eval_given(count), __eval_written(count), 'eval_count')
        ] AS __eval_as_written,
        coalesce(
            row_fault, __eval_quoted_fault('y_true', y_true), __eval_quoted_fault(role, a),
            __eval_quoted_fault('b', b), __eval_quoted_fault('cluster', cluster)
        ) AS __eval_first_fault,
        len(list_value(UNPACK(typeof([
            COLUMNS(lambda __eval_name: lower(__eval_name) IN ('eval_count', 'weight', '__eval_key'))
        ])))) = 3 AS __eval_has_weights,
        -- A column wins over an alias of the same name. These come after the caller's expressions, out of reach.
        __eval_no_count() AS eval_count, __eval_no_count() AS eval_digits, eval_digits AS __eval_d,
        struct_extract({given: count, stored: eval_count}, if(__eval_given(count), 'given', 'stored')) AS __eval_n
    FROM __eval_keyed(source, "by", fault) WHERE only_if
)
WHERE __eval_is_text(__eval_n) OR TRY_CAST(__eval_n AS DOUBLE) IS DISTINCT FROM 0;

-- True, unless there is a fault in those columns to raise, under the names that the caller wrote.
CREATE OR REPLACE MACRO __eval_row_ok(fault, as_written) AS CASE WHEN fault IS NULL THEN true ELSE __eval_ok(
    list_aggr(list_transform(string_split(fault, ''''), lambda __eval_part: coalesce(as_written[list_position(
        ['y', 'a', 'b', 'w', 't', 'ta', 'tb', 'tp', 'fp', 'fn', 'tn', 'c', 'n'],
        regexp_extract(__eval_part, '^__eval_(\w+)$', 1)
    )], __eval_part)), 'string_agg', '''')
) END;
