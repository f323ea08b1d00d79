-- The registry's formulas of the four cells, applied to cells of any type.

-- Every metric as a struct. Products of counts outgrow every integer type, hence the casts.
-- For a metric that multiplies cells, first divide weights by their __eval_unit.
CREATE OR REPLACE MACRO __eval_cell_metrics(tp, fp, fn, tn, beta := 1) AS
    __eval_cell_formulas(tp::DOUBLE, fp::DOUBLE, fn::DOUBLE, tn::DOUBLE, TRY_CAST(beta AS DOUBLE));

-- The named table of `tp, fp, fn, tn`, followed by every metric as a column.
CREATE OR REPLACE MACRO __eval_with_metrics(cells, beta) AS TABLE
SELECT * EXCLUDE (__eval_struct), unnest(__eval_struct)
FROM (
    SELECT * EXCLUDE (unit, a, b, c, d), __eval_cell_metrics(a, b, c, d, beta) AS __eval_struct
    FROM (
        SELECT *, tp / unit AS a, fp / unit AS b, fn / unit AS c, tn / unit AS d
        FROM (SELECT *, __eval_unit(tp + fp + fn + tn) AS unit FROM query_table(cells))
    )
);
