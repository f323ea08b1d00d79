-- Options: telling whether one was given, reading it exactly, and refusing a bad one.
-- A "fault" is the text of an error, or NULL when all is well. Names that begin with
-- __eval_ are private; they also keep inner names from capturing the caller's columns.

-- The type of an untyped NULL column is not known while binding, but that of a list of it is.
CREATE OR REPLACE MACRO __eval_given(x) AS typeof([x]) <> typeof([NULL]);

CREATE OR REPLACE MACRO __eval_is_varchar(x) AS typeof([x]) = 'VARCHAR[]';

CREATE OR REPLACE MACRO __eval_is_text(x) AS regexp_full_match(typeof([x]), '(?s)(VARCHAR|ENUM\(.*\))\[\]');

CREATE OR REPLACE MACRO __eval_is_integer(x) AS regexp_full_match(typeof(x), 'U?((TINY|SMALL|BIG|HUGE)INT|INTEGER)');

CREATE OR REPLACE MACRO __eval_is_float(x) AS regexp_full_match(typeof(x), 'FLOAT|DOUBLE|DECIMAL\(.*\)');

CREATE OR REPLACE MACRO __eval_is_number(x) AS __eval_is_integer(x) OR __eval_is_float(x);

-- A value as text that equals only the same bytes, whatever the column's or the session's collation.
CREATE OR REPLACE MACRO __eval_text(x) AS x::VARCHAR COLLATE "binary";

CREATE OR REPLACE MACRO __eval_if_text(x) AS CASE WHEN __eval_is_text(x) THEN __eval_text(x) END;

-- A literal such as 0.9136340002842525 is a DECIMAL, whose direct cast can miss the nearest
-- DOUBLE. A threshold would then fall on the wrong side of its own score, so go through text.
CREATE OR REPLACE MACRO __eval_double(x) AS
    CASE WHEN typeof(x) ^@ 'DECIMAL' THEN TRY_CAST(x::VARCHAR AS DOUBLE) ELSE TRY_CAST(x AS DOUBLE) END;

-- A value as a message shows it.
CREATE OR REPLACE MACRO __eval_show(x) AS
    coalesce(if(__eval_is_text(x), '''' || __eval_text(x) || '''', __eval_text(x)), 'NULL');

-- True, unless there is a fault to raise. Use it in WHERE, which is never optimised away.
CREATE OR REPLACE MACRO __eval_ok(fault) AS error(fault) IS NULL;

-- The first of some faults, for a check of every row, where coalesce() would take longer than the checks do.
CREATE OR REPLACE MACRO __eval_first_of(a, b, c := NULL, d := NULL) AS
    substr(least('1' || a, '2' || b, '3' || c, '4' || d), 2);

-- A user's table or file, for query_table(). DuckDB 1.4 splits a path at its dots, unless it is in double quotes.
CREATE OR REPLACE MACRO __eval_named(source) AS CASE
    WHEN typeof(source) = 'VARCHAR' AND NOT contains(source::VARCHAR, '"')
        AND regexp_matches(source::VARCHAR, '[/\\]|(\..*){2}\.(parquet|csv|tsv|json|jsonl|ndjson|gz|zst)$')
    THEN cast_to_type('"' || source::VARCHAR || '"', source)
    ELSE source
END;

-- The name of the source, unless an option has a fault. query_table() raises it while binding.
CREATE OR REPLACE MACRO __eval_source(source, fault) AS
    CASE WHEN fault IS NULL THEN source ELSE error(fault) END;

CREATE OR REPLACE MACRO __eval_choice_fault(option, x, choices) AS
    CASE WHEN NOT coalesce(list_contains(choices, __eval_text(x)), false) THEN concat(
        option, ' := ', __eval_show(x), ' is not known; use ''', array_to_string(choices, ''', '''), ''''
    ) END;

-- `ends` is '()', '[]', '(]' or '[)'.
CREATE OR REPLACE MACRO __eval_range_fault(option, x, low, high, ends) AS
    CASE WHEN NOT coalesce(
        TRY_CAST(x AS DOUBLE) BETWEEN low AND high AND __eval_is_number(x)
        AND (ends[1] = '[' OR TRY_CAST(x AS DOUBLE) > low) AND (ends[2] = ']' OR TRY_CAST(x AS DOUBLE) < high),
        false
    ) THEN concat(
        option, ' := ', __eval_show(x), ' is out of range; pass a number in ', ends[1], low, ', ', high, ends[2]
    ) END;

CREATE OR REPLACE MACRO __eval_whole_fault(option, x, low, high := 2147483647) AS
    CASE WHEN NOT coalesce(__eval_is_integer(x) AND TRY_CAST(x AS HUGEINT) BETWEEN low AND high, false)
    THEN concat(option, ' := ', __eval_show(x), ' is out of range; pass a whole number from ', low, ' to ', high) END;

CREATE OR REPLACE MACRO __eval_flag_fault(option, x) AS CASE WHEN typeof(x) <> 'BOOLEAN' OR x IS NULL
    THEN concat(option, ' := ', __eval_show(x), ' is not known; use true or false') END;

CREATE OR REPLACE MACRO __eval_size_fault(size, fix) AS CASE WHEN size > 100000000
    THEN concat('the result would have ', size, ' rows, over the limit of 100,000,000; ', fix) END;

CREATE OR REPLACE MACRO __eval_beta_fault(beta) AS __eval_range_fault('beta', beta, 0, 'inf'::DOUBLE, '()');
