-- The option `count`: how many identical rows a row stands for. Once read, it is a row's `size`, which is a BIGINT,
-- or the INTEGER 1 in a call that has no count.

-- What stands in for the column eval_count in a source that lacks it.
CREATE OR REPLACE MACRO __eval_no_count() AS NULL::ENUM('no count');

CREATE OR REPLACE MACRO __eval_is_count(x) AS typeof([x]) <> 'ENUM(''no count'')[]';

CREATE OR REPLACE MACRO __eval_count_fault(count) AS CASE
    WHEN NOT __eval_is_count(count) THEN NULL
    WHEN __eval_given(count) AND NOT __eval_is_number(count) THEN concat(
        'count column ''__eval_n'' has type ', typeof(count), ', not a number; cast it to BIGINT, ',
        'and write its name without single quotes'
    )
    WHEN NOT coalesce(TRY_CAST(count AS BIGINT) >= 0 AND TRY_CAST(count AS DOUBLE) = TRY_CAST(count AS BIGINT), false)
    THEN concat(
        'count column ''__eval_n'' holds ', coalesce(replace(count::VARCHAR, 'nan', 'NaN'), 'null'),
        '; counts must be whole numbers, 0 or more, so fill or filter, or pass fractions as weight :='
    )
END;

-- The rows that a group stands for. Only one of the two aggregates is planned.
CREATE OR REPLACE MACRO __eval_rows(size, condition := true) AS CASE
    WHEN typeof(min(size)) = 'BIGINT' THEN coalesce(sum(size) FILTER (condition), 0)::BIGINT
    ELSE count(*) FILTER (condition)
END;

-- A tally's cost may be a mean, which hides the spread that an interval or a test needs. Whatever is left of the four
-- costs as written, without literals, casts and the names of functions, is a column.
CREATE OR REPLACE MACRO __eval_counted_cost_fault(size, as_written) AS CASE WHEN typeof(size) = 'BIGINT' THEN
    CASE WHEN regexp_matches(regexp_replace(
        array_to_string(as_written[8:11], ' '),
        '''[^'']*''|\b[\d.]+(e[-+]?\d+)?\b|"?\w+"?\(|\bAS "?\w+"?|::\w+|\$\w+|\bNULL\b', '', 'g'
    ), '[\pL_"#]') THEN
        'count does not go with a cost column in an interval or a test, since it may hold means; '
        || 'pass costs that are numbers, or use the rows themselves'
    END
END;
