-- Fisher's exact test of two proportions, for many pairs at once.

-- For each `slice_id` of the named table of `count, total, other_count, other_total`, the two-sided `p_value`:
-- the chance of every split of the counts that is no likelier than the one seen.
CREATE OR REPLACE MACRO __eval_fisher(pairs) AS TABLE
WITH __eval_margins AS MATERIALIZED (
    SELECT
        slice_id, count AS seen, total AS m, other_total AS k, count + other_count AS counted,
        counted * m / (m + k) AS mean,
        abs(seen - mean) + __eval_fisher_spreads() * (sqrt(mean * k / (m + k) * (1 - counted / (m + k))) + 1) AS reach,
        -- By Hoeffding's bound, no DOUBLE is small enough for the chance of a count this far out.
        (seen - mean) ** 2 > 400 * least(m, k, counted, m + k - counted) + 1 AS is_remote
    FROM query_table(pairs) WHERE total > 0 AND other_total > 0
),
__eval_splits AS (
    SELECT *, greatest(0, counted - k, floor(mean - reach))::BIGINT AS lowest,
        unnest(generate_series(lowest, least(m, counted, ceil(mean + reach))::BIGINT)) AS x
    FROM __eval_margins WHERE NOT is_remote
),
-- Each split's chance is a simple multiple of the one before.
__eval_log_chances AS (
    SELECT slice_id, x = seen AS is_seen, sum(
        CASE WHEN x > lowest THEN ln((m - x + 1) * (counted - x + 1) / (x * (k - counted + x))) ELSE 0 END
    ) OVER (PARTITION BY slice_id ORDER BY x ASC ROWS UNBOUNDED PRECEDING) AS log_chance
    FROM __eval_splits
)
SELECT slice_id, sum(chance) FILTER (is_as_rare) / sum(chance) AS p_value
FROM (
    SELECT
        slice_id, exp(log_chance - max(log_chance) OVER whole) AS chance,
        log_chance - max(if(is_seen, log_chance, NULL)) OVER whole <= __eval_as_likely() AS is_as_rare
    FROM __eval_log_chances WINDOW whole AS (PARTITION BY slice_id)
)
GROUP BY slice_id
UNION ALL
SELECT slice_id, 0 FROM __eval_margins WHERE is_remote;
