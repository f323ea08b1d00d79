-- Groups. The `by` columns travel as one struct, __eval_key, which is NULL when there are none.
-- Join on it with IS NOT DISTINCT FROM. To get the one row of an empty, ungrouped table:
--     GROUP BY GROUPING SETS ((__eval_key), ()) HAVING grouping(__eval_key) = __eval_ungrouped("by")

-- None, one or several quoted names, as a list.
CREATE OR REPLACE MACRO __eval_names(names) AS
    CASE WHEN typeof(names) = 'VARCHAR' THEN [names::VARCHAR] ELSE coalesce(TRY_CAST(names AS VARCHAR[]), []) END;

CREATE OR REPLACE MACRO __eval_ungrouped("by") AS
    ("by" IS NULL OR "by"::VARCHAR = '[]' AND typeof("by") <> 'VARCHAR')::INTEGER;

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
    SELECT *, struct_pack(UNPACK(__eval_exact(COLUMNS(__eval_key_fields("by"))))) AS __eval_packed
    FROM (SELECT *, true AS __eval_all FROM query_table(__eval_source(source, coalesce(fault, __eval_by_fault("by")))))
);

-- The same, but with no groups the key is a plain BOOLEAN: even a NULL struct is slow to group, join and sort.
CREATE OR REPLACE MACRO __eval_in_groups(source, "by", fault) AS TABLE
WITH __eval_as_a_whole AS NOT MATERIALIZED (
    SELECT *, NULL::BOOLEAN AS __eval_key FROM query_table(__eval_source(source, fault))
),
__eval_by_group AS NOT MATERIALIZED (FROM __eval_keyed(source, "by", fault))
FROM query_table(CASE WHEN __eval_ungrouped("by") = 1 THEN '__eval_as_a_whole' ELSE '__eval_by_group' END);

CREATE OR REPLACE MACRO __eval_is_plain(key) AS typeof([key]) = 'BOOLEAN[]';

CREATE OR REPLACE MACRO __eval_key_struct(key) AS __eval_pick(__eval_is_plain(key), {__eval_all: true}, key);

-- Text leaves with no collation, since DuckDB refuses to compare two different ones.
CREATE OR REPLACE MACRO __eval_uncollated(x) AS
    __eval_pick(__eval_is_varchar(x), CASE WHEN __eval_is_varchar(x) THEN decode(encode(x::VARCHAR)) END, x);

-- The named result, led by the `by` columns.
CREATE OR REPLACE MACRO __eval_with_keys(result, "by") AS TABLE
SELECT * EXCLUDE (__eval_all, __eval_own)
FROM (
    SELECT
        unnest(__eval_key_struct(__eval_key)), *,
        struct_pack(*COLUMNS(* EXCLUDE (__eval_key, __eval_order))) AS __eval_own
    FROM query_table(result)
)
WHERE __eval_ok('by column ''' || list_filter(__eval_names("by"), lambda __eval_name: list_contains(
    regexp_extract_all(typeof(__eval_own), '[(,] ?"?(\w+)"? ', 1), __eval_text(lower(__eval_name))
))[1] || ''' is named like a result column; rename it first');

-- The last step of every verb: `result` names a table of __eval_key, __eval_order and the result's columns.
-- It binds sooner if told that none of those is text.
CREATE OR REPLACE MACRO __eval_finish(result, "by", has_text := true) AS TABLE
WITH __eval_with_groups AS NOT MATERIALIZED (FROM __eval_with_keys(result, "by")),
__eval_with_text AS NOT MATERIALIZED (
    SELECT __eval_key, __eval_order, __eval_uncollated(COLUMNS(* EXCLUDE (__eval_key, __eval_order)))
    FROM query_table(CASE WHEN __eval_ungrouped("by") = 1 THEN result ELSE '__eval_with_groups' END)
)
SELECT * EXCLUDE (__eval_key, __eval_order)
FROM query_table(CASE WHEN "by" IS NULL AND NOT has_text THEN result ELSE '__eval_with_text' END)
-- Even a constant key slows the sort. COLUMNS gives the two in the order of the table.
ORDER BY COLUMNS(if("by" IS NULL, ['__eval_order'], ['__eval_key', '__eval_order'])) ASC NULLS LAST;

-- The named table without the columns in the list `hidden`.
CREATE OR REPLACE MACRO __eval_without(result, hidden) AS TABLE
SELECT COLUMNS(lambda __eval_name: NOT list_contains(hidden, __eval_name)) FROM query_table(result);
