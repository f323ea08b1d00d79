-- Each group's `n` and `n_dropped`, from a table of `size`, `amount` and `kept`.

CREATE OR REPLACE MACRO __eval_sizes_of(table_name, "by") AS TABLE
SELECT __eval_key, __eval_rows(size, kept) AS n, __eval_rows(size, NOT kept) AS n_dropped FROM query_table(table_name)
GROUP BY GROUPING SETS ((__eval_key), ()) HAVING grouping(__eval_key) = __eval_ungrouped("by")
    AND __eval_ok(__eval_overflow_fault(sum(amount::DOUBLE) FILTER (kept)));
