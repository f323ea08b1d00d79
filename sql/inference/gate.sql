-- Holding any result to bounds, for a release check.

CREATE OR REPLACE MACRO eval_gate(
    source, at_least := NULL, at_most := NULL, strict := false, "by" := NULL, max_dropped := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_rows AS (
    -- Through text, any column can be looked up by name, and a FLOAT of 0.7 meets that bound.
    -- Joining to one row leaves an empty table with a row of NULLs, which fails.
    SELECT
        __eval_key, __eval_row,
        struct_pack(*COLUMNS(* EXCLUDE (__eval_key, __eval_row, __eval_one)))::MAP(VARCHAR, VARCHAR) AS texts,
        -- __eval_one keeps the list from being empty where there is no column n.
        list_value(UNPACK(__eval_is_number(COLUMNS(lambda c: __eval_text(c) IN ('n', '__eval_one'))))) AS n_is_number,
        list_sum(list_value(UNPACK(
            __eval_is_number(COLUMNS(lambda c: __eval_text(c) IN ('n', 'n_dropped', '__eval_one')))::INTEGER
        ))) = 3 AS has_sizes
    FROM (SELECT 1 AS __eval_one) LEFT JOIN (
        SELECT *, row_number() OVER () AS __eval_row FROM __eval_keyed('__eval_from', "by", CASE
            WHEN NOT regexp_full_match(typeof(at_least) || ';' || typeof(at_most), '(?s)(((STRUCT|MAP).*|"NULL");?){2}')
                THEN 'at_least and at_most each take a mapping such as {''recall'': 0.8}'
            WHEN len(__eval_bounds(at_least)) + len(__eval_bounds(at_most)) = 0 AND max_dropped IS NULL
                THEN 'gate has no bounds; pass at_least := or at_most :=, such as {''recall'': 0.8}'
            ELSE coalesce(
                __eval_flag_fault('strict', strict),
                CASE WHEN max_dropped IS NOT NULL THEN __eval_range_fault('max_dropped', max_dropped, 0, 1, '[]') END
            )
        END)
    ) ON true
),
__eval_limits AS (
    SELECT kind, bound, __eval_text(unnest(map_keys(given))) AS name, unnest(map_values(given)) AS limit_text,
        unnest(range(cardinality(given)::BIGINT)) AS place
    FROM (VALUES
        ('at_least', 'at_least', TRY_CAST(at_least AS MAP(VARCHAR, VARCHAR))),
        ('at_most', 'at_most', TRY_CAST(at_most AS MAP(VARCHAR, VARCHAR))),
        ('max_dropped', 'at_most', if(max_dropped IS NULL, NULL, MAP {'dropped_share': max_dropped::VARCHAR})),
        -- Rows left out fail, unless the caller allows for them.
        ('not allowed', 'at_most', CASE
            WHEN max_dropped IS NULL
                AND map_contains(TRY_CAST(at_most AS MAP(VARCHAR, VARCHAR)), 'n_dropped') IS NOT true
            THEN MAP {'n_dropped': '0'}
        END)
    ) b(kind, bound, given)
),
__eval_checks AS (
    SELECT *, CASE
        WHEN kind = 'max_dropped' THEN __eval_ratio(dropped, kept + dropped)::VARCHAR
        -- With no rows the cells are 0, which must not pass for having made no mistakes.
        WHEN has_no_rows AND metric IN ('tp', 'fp', 'fn', 'tn') THEN NULL
        ELSE texts[metric]
    END AS text
    FROM (
        SELECT
            *, if(map_contains(texts, name), name, __eval_canonical(name)) AS metric,
            TRY_CAST(texts['n'] AS DOUBLE) AS kept, TRY_CAST(texts['n_dropped'] AS DOUBLE) AS dropped,
            NOT list_contains(n_is_number, false) AND kept = 0 AS has_no_rows
        FROM __eval_rows, __eval_limits WHERE kind <> 'not allowed' OR dropped > 0
    )
),
__eval_read AS (
    SELECT
        *, TRY_CAST(replace(replace(text, 'true', '1'), 'false', '0') AS DOUBLE) AS value,
        TRY_CAST(replace(replace(limit_text, 'true', '1'), 'false', '0') AS DOUBLE) AS limit_value,
        if(bound = 'at_least', 1, -1) AS side,
        coalesce(side * value >= side * limit_value - __eval_slack(limit_value), false) AS passed
    FROM __eval_checks
),
__eval_result AS (
    SELECT __eval_key, (__eval_row, kind, place) AS __eval_order, metric, value, bound, limit_value, passed
    FROM __eval_read
    -- The window makes every row's check run, whichever rows the caller keeps.
    QUALIFY __eval_ok(min(CASE
        WHEN kind = 'max_dropped' AND NOT has_sizes
            THEN 'max_dropped needs the numeric columns n and n_dropped; gate a result that has them, or leave it out'
        WHEN kind <> 'max_dropped' AND NOT map_contains(texts, metric) THEN concat(
            bound, ' column ''', name, ''' is not in the table; pass one of ', array_to_string(map_keys(texts), ', ')
        )
        WHEN coalesce(isnan(limit_value), true)
            THEN concat(bound, '[''', name, '''] := ', limit_text, ' is out of range; pass a number')
        WHEN isnan(value) THEN concat(bound, ' column ''', metric, ''' holds NaN; replace it')
        WHEN value IS NULL AND text IS NOT NULL
            THEN concat(bound, ' column ''', metric, ''' holds ''', text, ''', not a number')
        WHEN strict AND NOT passed THEN concat(
            'the gate failed: ', metric, ' is ', coalesce(text, 'null'), ', not ', replace(bound, '_', ' '), ' ',
            limit_text, ' ' || replace(__eval_key::VARCHAR, ', ''__eval_all'': true', ''),
            CASE WHEN kind = 'not allowed' THEN '; allow for rows left out with max_dropped :=' END
        )
    END) OVER ())
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_gate IS
    'Each result row against at_least, at_most and max_dropped. NULL, no rows or dropped rows fail; strict raises.';
