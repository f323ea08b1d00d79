-- Set each slice against all the other rows, without a copy of them for every slice.
-- The rest of a small slice is nearly the whole group. Its estimate follows exactly from the whole's and the slice's,
-- and its variance, a small part of the difference's, is scaled from the whole's. Only the rest of a large slice, or of
-- any in a small group, is copied.

-- From the named influence on whole groups: how much of it each slice holds, and whether its rest `is_copied`.
-- Of the rankings, only an area's rest can be had by subtraction.
CREATE OR REPLACE MACRO __eval_held(whole, metric) AS TABLE
SELECT
    * EXCLUDE (size, tallied), __eval_is_ranking(metric) AND NOT __eval_is_area(metric) AS is_ranked_again,
    is_ranked_again OR greatest(held_1, held_2, 0) >= __eval_large_share() * __eval_just_under()
        OR sum(size) OVER of_group * count(*) OVER of_group <= __eval_few_copies() AS is_copied,
    sum(tallied) OVER of_group AS copied
FROM (
    SELECT
        slice_id, group_id, sum(copies * share_1) AS held_1, sum(copies * share_2) AS held_2,
        sum(copies * z) AS held_z, sum(copies) AS size, count(*) AS tallied
    FROM query_table(whole) GROUP BY slice_id, group_id
)
WINDOW of_group AS (PARTITION BY group_id);

-- The named observations once for each slice whose rest is copied, as the side 'rest'.
CREATE OR REPLACE MACRO __eval_copied_rests(observations, held, metric) AS TABLE
SELECT o.* REPLACE ({side: 'rest', id: h.slice_id} AS __eval_key)
FROM query_table(observations) o
JOIN (
    FROM query_table(held) WHERE is_copied
    QUALIFY __eval_ok(CASE WHEN is_ranked_again AND sum(copied) OVER () > __eval_most_copies() THEN concat(
        'metric := ''', metric, ''' must rank the other rows again for each slice, which would take over ',
        format('{:,}', __eval_most_copies()::BIGINT), ' rows; pass reference :=, fewer slices, or metric := ''auc'''
    ) END)
) h ON o.group_id = h.group_id AND o.slice_id <> h.slice_id;

-- For each slice whose rest is not copied, `of_rest`: the formula of the whole's cells less the slice's.
CREATE OR REPLACE MACRO __eval_of_other_cells(observations, held, metric, average, labels, beta) AS TABLE
WITH __eval_inside AS MATERIALIZED (
    SELECT group_id, slice_id, actual, cast_to_type(predicted, actual) AS predicted, sum(copies * weight) AS mass
    FROM query_table(observations) GROUP BY 1, 2, 3, 4
),
__eval_outside AS MATERIALIZED (
    SELECT slice_id AS __eval_key, actual, predicted, (every - coalesce(mass, 0)) / total AS amount
    FROM (
        SELECT group_id, actual, predicted, sum(mass) AS every, sum(every) OVER (PARTITION BY group_id) AS total
        FROM __eval_inside GROUP BY 1, 2, 3
    )
    JOIN (SELECT group_id, slice_id FROM query_table(held) WHERE NOT is_copied) USING (group_id)
    LEFT JOIN __eval_inside USING (group_id, slice_id, actual, predicted)
    WHERE every - coalesce(mass, 0) > __eval_dust() * every
)
SELECT __eval_key AS slice_id, min(estimate) AS of_rest
FROM __eval_slopes('__eval_outside', metric, average, labels, beta) GROUP BY __eval_key;

-- The side 'rest' of each of the other slices, from the named sides 'whole' and 'own' as __eval_linked gives them.
CREATE OR REPLACE MACRO __eval_scaled_rests(sides, observations, held, metric, average, labels, beta) AS TABLE
WITH __eval_by_cells AS (
    FROM __eval_of_other_cells(observations, held, metric, average, labels, beta := beta)
),
__eval_not_by_cells AS (SELECT 0 AS slice_id, 0::DOUBLE AS of_rest WHERE false),
__eval_rests AS (
    SELECT whole.*, slice_id, 1 - (held_1 + held_2) / 2 AS remaining, CASE
        WHEN __eval_needs_slopes(metric, average) THEN of_rest
        -- Less the pairs that have a row in the slice.
        WHEN __eval_is_area(metric) THEN (
            whole.estimate * (1 - held_1 - held_2) - held_z + coalesce(own.estimate, 0) * held_1 * held_2
        ) / ((1 - held_1) * (1 - held_2))
        ELSE whole.estimate - held_z / remaining
    END AS found
    FROM (FROM query_table(held) WHERE NOT is_copied)
    JOIN query_table(sides) whole ON whole.__eval_key.side = 'whole' AND whole.__eval_key.id = group_id
    JOIN query_table(sides) own ON own.__eval_key.side = 'own' AND own.__eval_key.id = slice_id
    LEFT JOIN query_table(if(__eval_needs_slopes(metric, average), '__eval_by_cells', '__eval_not_by_cells'))
        USING (slice_id)
)
SELECT * EXCLUDE (slice_id, remaining, found) REPLACE (
    {side: 'rest', id: slice_id} AS __eval_key, size * remaining AS size, variance / remaining AS variance,
    deviation / sqrt(remaining) AS deviation, unit_spread / remaining AS unit_spread,
    __eval_clip(
        found * (abs(found) > __eval_dust() * abs(estimate))::INTEGER, __eval_lowest(metric), __eval_highest(metric)
    ) AS estimate
)
FROM __eval_rests;
