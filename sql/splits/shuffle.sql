-- Shuffling the units of a split, which are its groups or else its rows. A unit is known by the
-- position of its first row. docs/hash.md gives the rules that this file follows.

-- The units of each repeat, with their hash and their place in the order of hashes.
CREATE OR REPLACE MACRO __eval_shuffle(units, copies) AS TABLE
SELECT * EXCLUDE (id), row_number() OVER (PARTITION BY repeat ORDER BY hash ASC, id ASC) - 1 AS place
FROM (
    SELECT *, __eval_hash(starts, 0, words) AS hash
    FROM (SELECT *, __eval_words(id) AS words FROM query_table(units)), query_table(copies)
);

-- Adds `slot`: the place once each stratum is brought together where it first appears.
CREATE OR REPLACE MACRO __eval_by_stratum(shuffled) AS TABLE
SELECT *, row_number() OVER (PARTITION BY repeat ORDER BY stratum_place ASC, place ASC) - 1 AS slot
FROM (
    SELECT *, min(place) OVER (PARTITION BY repeat, stratum) AS stratum_place
    FROM query_table(shuffled) WHERE stratified
)
UNION ALL
SELECT *, 0, place FROM query_table(shuffled) WHERE NOT stratified;

CREATE OR REPLACE MACRO __eval_shuffled_rows(split_rows, copies) AS TABLE
WITH __eval_row_units AS (
    SELECT __eval_position AS unit, __eval_id AS id, __eval_stratum AS stratum, __eval_stratified AS stratified
    FROM query_table(split_rows) WHERE NOT __eval_grouped
),
__eval_row_shuffle AS MATERIALIZED (FROM __eval_shuffle('__eval_row_units', copies))
SELECT *, n_rows AS n_units FROM __eval_by_stratum('__eval_row_shuffle');

-- The rows of each stratum in each group, and their share of the stratum in units of 2^-30.
CREATE OR REPLACE MACRO __eval_group_cells(split_rows) AS TABLE
SELECT *, (n << 30) // total AS share, max(code) OVER () AS n_strata
FROM (
    SELECT id, n, min(first_row) OVER (PARTITION BY id) AS unit,
        dense_rank() OVER (ORDER BY stratum ASC) AS code, (sum(n) OVER (PARTITION BY stratum))::BIGINT AS total
    FROM (
        SELECT __eval_id AS id, __eval_stratum AS stratum, count(*) AS n, min(__eval_position) AS first_row
        FROM query_table(split_rows) WHERE __eval_grouped GROUP BY ALL
    )
)
QUALIFY __eval_ok(CASE WHEN n_strata > 1000 THEN concat(
    'stratify has ', n_strata, ' strata, over the limit of 1000 with groups; merge rare labels or bin the values'
) END);

-- A group's stratum is the one of which it holds the largest share. Labels sort differently by
-- type and engine, so a stratum is known by its groups' hashes.
CREATE OR REPLACE MACRO __eval_shuffled_groups(cells, copies) AS TABLE
WITH __eval_group_units AS (SELECT DISTINCT unit, id, true AS stratified FROM query_table(cells)),
__eval_group_shuffle AS MATERIALIZED (FROM __eval_shuffle('__eval_group_units', copies)),
__eval_group_kinds AS (
    FROM __eval_group_shuffle JOIN (
        SELECT repeat, unit, max([share, signature])[2] AS stratum, sum(share)::BIGINT AS weight
        FROM (
            SELECT repeat, unit, share, (sum(n * hash) OVER (PARTITION BY repeat, code))::BIGINT AS signature
            FROM __eval_group_shuffle JOIN query_table(cells) USING (unit)
        ) GROUP BY ALL
    ) USING (repeat, unit)
)
SELECT *, count(*) OVER (PARTITION BY repeat) AS n_units FROM __eval_by_stratum('__eval_group_kinds');

-- How many of the first `place` are taken when `count` of `total` are taken at even steps.
CREATE OR REPLACE MACRO __eval_taken(place, count, total) AS (place * count + total // 2) // total;

CREATE OR REPLACE MACRO __eval_is_taken(place, count, total) AS
    __eval_taken(place + 1, count, total) > __eval_taken(place, count, total);

-- Each source row, in each repeat, beside what was decided for its unit.
CREATE OR REPLACE MACRO __eval_rows_of_units(split_rows, decided) AS TABLE
FROM (
    SELECT __eval_row, __eval_position, min(__eval_position) OVER (PARTITION BY __eval_id) AS unit
    FROM query_table(split_rows) WHERE __eval_grouped
    UNION ALL
    SELECT __eval_row, __eval_position, __eval_position FROM query_table(split_rows) WHERE NOT __eval_grouped
) JOIN query_table(decided) USING (unit)
ORDER BY repeat ASC, __eval_position ASC;
