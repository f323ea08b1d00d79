-- Counting the rows that a tally stands for, and refusing a result with too many.

-- The rows that a group stands for. Only one of the two aggregates is planned.
CREATE OR REPLACE MACRO __eval_all_rows(size) AS
    CASE WHEN typeof(min(size)) = 'BIGINT' THEN sum(size)::BIGINT ELSE count(*) END;

-- Those that meet a condition. FILTER and CASE would take twice as long.
CREATE OR REPLACE MACRO __eval_rows(size, condition) AS coalesce(
    CASE WHEN typeof(min(size)) = 'BIGINT' THEN sum(size * (condition)::INTEGER) ELSE sum(condition) END::BIGINT, 0
);

-- Each group's `n` and `n_dropped`, from a table of `size`, `amount` and `kept`.
CREATE OR REPLACE MACRO __eval_sizes_of(table_name, "by") AS TABLE
SELECT __eval_key, __eval_rows(size, kept) AS n, __eval_rows(size, NOT kept) AS n_dropped FROM query_table(table_name)
GROUP BY GROUPING SETS ((__eval_key), ()) HAVING grouping(__eval_key) = __eval_ungrouped("by")
    AND __eval_ok(__eval_overflow_fault(sum(amount::DOUBLE) FILTER (kept)));

-- The named cells, unless a row for each of the `labels` in each group would be too many.
CREATE OR REPLACE MACRO __eval_with_room(cells, labels) AS TABLE
WITH __eval_roomy AS (
    FROM query_table(cells) QUALIFY __eval_ok(__eval_size_fault(
        count(DISTINCT [__eval_key]) FILTER (amount > 0) OVER () * len(TRY_CAST(labels AS VARCHAR[])),
        'list fewer labels, or use fewer groups'
    ))
)
FROM query_table(CASE WHEN labels IS NULL THEN cells ELSE '__eval_roomy' END);
