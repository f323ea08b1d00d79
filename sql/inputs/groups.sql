-- Groups. The `by` columns travel as one struct, __eval_key, which is NULL when there are none.
-- Join on it with IS NOT DISTINCT FROM. To get the one row of an empty, ungrouped table:
--     GROUP BY GROUPING SETS ((__eval_key), ()) HAVING grouping(__eval_key) = __eval_ungrouped("by")

-- None, one or several quoted names, as a list.
CREATE OR REPLACE MACRO __eval_names(names) AS
    CASE WHEN typeof(names) = 'VARCHAR' THEN [names::VARCHAR] ELSE coalesce(TRY_CAST(names AS VARCHAR[]), []) END;

CREATE OR REPLACE MACRO __eval_ungrouped("by") AS (len(__eval_names("by")) = 0)::INTEGER;

CREATE OR REPLACE MACRO __eval_by_fault("by") AS CASE
    WHEN typeof("by") NOT IN ('VARCHAR', 'VARCHAR[]') AND "by"::VARCHAR <> '[]'
        THEN concat('by := ', "by"::VARCHAR, ' is not a list of names; write it like by := [''country'']')
    WHEN list_unique(list_transform(__eval_names("by"), lambda __eval_name: lower(__eval_name)))
        < len(__eval_names("by"))
        THEN concat('by := ', "by"::VARCHAR, ' lists a column twice, or NULL; list each column once')
END;

-- The sentinel keeps the struct from being empty.
CREATE OR REPLACE MACRO __eval_key_fields("by") AS list_concat(__eval_names("by"), ['__eval_all']);

-- The source's columns and __eval_key, unless an option has a `fault`.
CREATE OR REPLACE MACRO __eval_keyed(source, "by", fault := NULL) AS TABLE
SELECT * EXCLUDE (__eval_all, __eval_packed), CASE WHEN __eval_ungrouped("by") = 0 THEN coalesce(
    -- A NULL struct with the keys as fields, which puts those of the other in the order given.
    from_json('null', to_json(map(
        __eval_key_fields("by"), list_resize(['NULL'], len(__eval_key_fields("by")), 'NULL')
    ))),
    __eval_packed
) END AS __eval_key
FROM (
    SELECT *, struct_pack(UNPACK(struct_extract(
        {text: __eval_if_text(COLUMNS(__eval_key_fields("by"))), other: COLUMNS(__eval_key_fields("by"))},
        if(__eval_is_varchar(COLUMNS(__eval_key_fields("by"))), 'text', 'other')
    ))) AS __eval_packed
    FROM (SELECT *, true AS __eval_all FROM query_table(__eval_source(source, coalesce(fault, __eval_by_fault("by")))))
);

-- With no groups, __eval_evaluated makes the key a plain BOOLEAN: even a NULL struct is slow to group, join and sort.
CREATE OR REPLACE MACRO __eval_is_plain(key) AS typeof([key]) = 'BOOLEAN[]';

CREATE OR REPLACE MACRO __eval_key_struct(key) AS
    struct_extract({none: {__eval_all: true}, given: key}, if(__eval_is_plain(key), 'none', 'given'));

-- The last step of every verb: `result` names a table of __eval_key, __eval_order and the result's columns.
CREATE OR REPLACE MACRO __eval_finish(result, "by") AS TABLE
-- Text leaves with no collation, since DuckDB refuses to compare two different ones.
SELECT struct_extract({
    text: decode(encode(__eval_if_text(COLUMNS(* EXCLUDE (__eval_all, __eval_key, __eval_order, __eval_own))))),
    other: COLUMNS(* EXCLUDE (__eval_all, __eval_key, __eval_order, __eval_own))
}, if(__eval_is_varchar(COLUMNS(* EXCLUDE (__eval_all, __eval_key, __eval_order, __eval_own))), 'text', 'other'))
FROM (
    SELECT
        unnest(__eval_key_struct(__eval_key)), *,
        struct_pack(*COLUMNS(* EXCLUDE (__eval_key, __eval_order))) AS __eval_own
    FROM query_table(result)
)
WHERE __eval_ok('by column ''' || list_filter(__eval_names("by"), lambda __eval_name: list_contains(
    regexp_extract_all(typeof(__eval_own), '[(,] ?"?(\w+)"? ', 1), __eval_text(lower(__eval_name))
))[1] || ''' is named like a result column; rename it first')
ORDER BY __eval_key ASC NULLS LAST, __eval_order ASC;

-- The named table without the columns in the list `hidden`.
CREATE OR REPLACE MACRO __eval_without(result, hidden) AS TABLE
SELECT COLUMNS(lambda __eval_name: NOT list_contains(hidden, __eval_name)) FROM query_table(result);
