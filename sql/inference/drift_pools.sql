-- The references of many slices, in time that does not grow with their number. A slice is set against a "pool" of
-- slices, which is added up once for all that share it. Where the pool holds the slice itself, the reference's sums
-- are the pool's less the slice's own.

-- From the named slices with their `total` weight: for each slice and pool, whether the slice is `in_pool`, and is
-- `tested` against it. A group has a pool of the rest for the slices that stand apart, and one of everything.
CREATE OR REPLACE MACRO __eval_pool_roles(totals, reference) AS TABLE
SELECT *, sum(if(in_pool, total, 0)) OVER (PARTITION BY pool) AS pool_total
FROM (
    SELECT
        slice_id, total, 2 * group_id + everything::INTEGER AS pool,
        everything OR NOT apart AS in_pool, everything <> apart AS tested
    FROM (
        -- Taking a dominant slice away from its pool would leave mostly rounding.
        SELECT *, if(reference IS NULL, total > 0.9 * sum(total) OVER (PARTITION BY group_id), NOT is_reference)
            AS apart
        FROM query_table(totals)
    ), (VALUES (false), (true)) kinds(everything)
    WHERE reference IS NULL OR NOT everything
)
QUALIFY bool_or(in_pool) OVER (PARTITION BY pool) AND bool_or(tested) OVER (PARTITION BY pool);
