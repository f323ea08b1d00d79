-- Which rows are set against which. `slice` is a quoted name, and the last of the keys: tally and finish with
-- __eval_sliced("by", slice) in place of "by". `reference` is NULL for all other rows, a value, or a list of values.

CREATE OR REPLACE MACRO __eval_sliced("by", slice) AS list_concat(__eval_names("by"), __eval_names(slice));

-- The reference values as a list of text, or NULL.
CREATE OR REPLACE MACRO __eval_references(reference) AS CASE
    WHEN typeof(reference) LIKE '%]' THEN TRY_CAST(reference AS VARCHAR[])
    WHEN reference IS NOT NULL THEN [reference::VARCHAR]
END;

CREATE OR REPLACE MACRO __eval_slice_fault("by", slice, reference) AS coalesce(__eval_by_fault("by"), CASE
    WHEN typeof(slice) <> 'VARCHAR' OR slice IS NULL
        THEN 'slice takes the one column whose values are compared; name it, as in slice := ''week'''
    WHEN __eval_by_fault(__eval_sliced("by", slice)) IS NOT NULL
        THEN concat('slice := ', __eval_show(slice), ' is in by as well; list each column once')
    WHEN len(__eval_references(reference)) = 0 THEN 'reference := [] lists nothing; leave it out for all other rows'
END);

-- Whether a text spells a value. A cast alone would round 1.5 to 2, and cut the time off a date.
CREATE OR REPLACE MACRO __eval_spells(text, x) AS CASE
    WHEN text IS NULL OR x IS NULL THEN text IS NULL AND x IS NULL
    WHEN __eval_is_text(x) THEN __eval_text(text) = __eval_text(x)
    WHEN try(cast_to_type(text, x)) IS DISTINCT FROM x THEN false
    WHEN typeof(x) = 'DATE' THEN TRY_CAST(text AS TIMESTAMP) IS NOT DISTINCT FROM TRY_CAST(x AS TIMESTAMP)
    ELSE typeof(x) = 'FLOAT' OR coalesce(TRY_CAST(text AS DOUBLE) = TRY_CAST(x::VARCHAR AS DOUBLE), true)
END;

-- One row for each slice of each group, from a named table with __eval_key, `n` and `n_dropped` in any number of rows:
-- those three, `n_reference`, `is_reference` (such a slice gets no row in a result), and numbers to join and partition
-- by: `slice_id`, which is unique in the table, and `group_id`, which the slices of one `by` group share.
CREATE OR REPLACE MACRO __eval_slices(sizes, "by", slice, reference) AS TABLE
WITH __eval_slice_sizes AS MATERIALIZED (
    SELECT
        __eval_key, __eval_n, __eval_n_dropped,
        struct_extract(__eval_key_struct(__eval_key), coalesce(slice, '__eval_all')) AS __eval_x,
        struct_pack(*COLUMNS(__eval_key_fields("by"))) AS __eval_group
    FROM (
        SELECT
            __eval_key, unnest(__eval_key_struct(__eval_key)),
            sum(n)::BIGINT AS __eval_n, sum(n_dropped)::BIGINT AS __eval_n_dropped
        FROM query_table(sizes) WHERE __eval_key IS NOT NULL GROUP BY __eval_key
    )
),
__eval_wanted AS (SELECT unnest(__eval_references(reference)) AS __eval_spelt),
__eval_found AS MATERIALIZED (
    SELECT __eval_x, __eval_spelt FROM (SELECT DISTINCT __eval_x FROM __eval_slice_sizes), __eval_wanted
    WHERE __eval_spells(__eval_spelt, __eval_x)
),
__eval_absent AS (
    SELECT min(__eval_show(w.__eval_spelt)) AS __eval_lacking FROM __eval_wanted w
    ANTI JOIN __eval_found f ON encode(w.__eval_spelt) IS NOT DISTINCT FROM encode(f.__eval_spelt)
),
__eval_choices AS (
    SELECT string_agg(__eval_show(__eval_x), ', ' ORDER BY __eval_x ASC NULLS LAST) AS __eval_seen
    FROM (SELECT DISTINCT __eval_x FROM __eval_slice_sizes ORDER BY __eval_x ASC NULLS LAST LIMIT 10)
)
SELECT
    __eval_key, row_number() OVER (ORDER BY __eval_key ASC) AS slice_id,
    dense_rank() OVER (ORDER BY __eval_group ASC) AS group_id, __eval_is_reference AS is_reference,
    __eval_n AS n, __eval_n_dropped AS n_dropped, CASE
        WHEN reference IS NULL THEN sum(__eval_n) OVER (PARTITION BY __eval_group) - __eval_n
        ELSE sum(if(__eval_is_reference, __eval_n, 0)) OVER (PARTITION BY __eval_group)
    END::BIGINT AS n_reference
FROM (
    SELECT s.*, EXISTS (FROM __eval_found f WHERE f.__eval_x IS NOT DISTINCT FROM s.__eval_x) AS __eval_is_reference
    FROM __eval_slice_sizes s
), __eval_absent, __eval_choices
-- A value that the whole table lacks is a typing mistake.
WHERE __eval_ok(CASE WHEN __eval_n IS NOT NULL THEN
    'reference := ' || __eval_lacking || ' does not occur in slice column ''' || slice || '''; pass one such as '
    || __eval_seen
END);
