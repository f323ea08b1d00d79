-- Sharing groups among parts so that sizes and strata stay even. docs/hash.md gives the rules that this file follows.

-- Deals the groups of each stratum into bundles that double in size from the heaviest and from the lightest, then
-- gives each bundle, heaviest first, to the part that it unbalances least. `goals` is a table of one row,
-- whose list `targets` says how the parts' rows should compare. Parts count from 1.
CREATE OR REPLACE MACRO __eval_balance(shuffled, cells, goals, steadiness, width) AS TABLE
WITH RECURSIVE __eval_ranked AS (
    SELECT repeat, unit, stratum, place, width AS bundles, weight * (steadiness + (hash >> 16)) AS heft,
        row_number() OVER (PARTITION BY repeat, stratum ORDER BY heft DESC, place ASC) - 1 AS from_top,
        count(*) OVER (PARTITION BY repeat, stratum) AS peers
    FROM query_table(shuffled)
),
__eval_bundled AS (
    SELECT repeat, unit, sum(heft) OVER bundle AS bundle_heft, min(place) OVER bundle AS bundle_place
    FROM (SELECT *, least(from_top, peers - 1 - from_top) AS depth FROM __eval_ranked)
    WINDOW bundle AS (
        PARTITION BY repeat, stratum, depth < from_top, len(ltrim(bin(depth // bundles), '0')), depth % bundles
    )
),
__eval_group_turns AS MATERIALIZED (
    SELECT repeat, unit, dense_rank() OVER (PARTITION BY repeat ORDER BY bundle_heft DESC, bundle_place ASC) AS turn
    FROM __eval_bundled
),
__eval_bundles AS MATERIALIZED (
    SELECT repeat, turn, n_strata, count(*) OVER (PARTITION BY repeat) - turn + 1 AS remaining,
        list({code: code, n: n, price: (((n << 30) // total) << 30) // total // n_strata}) AS held
    FROM (
        SELECT repeat, turn, n_strata, code, total, sum(n)::BIGINT AS n
        FROM __eval_group_turns JOIN query_table(cells) USING (unit) GROUP BY ALL
    ) GROUP BY repeat, turn, n_strata
),
__eval_loads AS (
    -- loads[part][code] is the rows of a stratum that a part has so far.
    SELECT repeat, 1::BIGINT AS turn, 0::BIGINT AS part, targets,
        list_transform(targets, lambda t: list_resize([]::BIGINT[], n_strata, 0)) AS loads
    FROM __eval_bundles, query_table(goals) WHERE turn = 1
    UNION ALL
    SELECT repeat, turn + 1, chosen, targets, list_transform(loads, lambda l, p: CASE
        WHEN p = chosen THEN list_transform(l, lambda x, c: x + coalesce(held[list_position(codes, c)].n, 0))
        ELSE l
    END)
    FROM (
        SELECT repeat, turn, targets, loads, held, codes, list_min(list_transform(loads, lambda l, p: {
            barred: tight AND list_sum(l) > 0,
            strain: list_sum(list_transform(held, lambda h: h.price * (2 * l[h.code] + h.n)))::BIGINT::DOUBLE
                / targets[p],
            size: list_sum(l),
            part: p
        })).part AS chosen
        FROM (
            SELECT repeat, turn, targets, loads, held, list_transform(held, lambda h: h.code) AS codes,
                remaining <= len(list_filter(loads, lambda l: list_sum(l) = 0)) AS tight
            FROM __eval_loads JOIN __eval_bundles USING (repeat, turn)
        )
    )
)
SELECT repeat, unit, part
FROM __eval_group_turns JOIN (SELECT repeat, turn - 1 AS turn, part FROM __eval_loads) USING (repeat, turn);
