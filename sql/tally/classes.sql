-- Classes: those that a result shows, and each class against the rest.

-- Each group's classes that count, as `label`, with their `place` in the order of the result:
-- `labels` if given, else those that occur, else with `both_booleans`, false and true.
CREATE OR REPLACE MACRO __eval_classes(cells, labels, both_booleans) AS TABLE
WITH __eval_counted AS (FROM query_table(cells) WHERE amount > 0),
-- `labels` may be a long expression, so it is bound once.
__eval_given AS (
    SELECT struct_extract({list: x, other: NULL::INTEGER[]}, if(typeof([x]) LIKE '%[][]', 'list', 'other')) AS list
    FROM (SELECT labels AS x)
),
__eval_listed AS (
    SELECT __eval_key, example, unnest(list) AS given, unnest(range(len(list))) AS place
    FROM (
        SELECT *
        FROM (SELECT __eval_key, min(actual) AS example FROM __eval_counted GROUP BY __eval_key), __eval_given
        WHERE list IS NOT NULL
        QUALIFY __eval_ok(__eval_size_fault(count(*) OVER () * len(list), 'list fewer labels, or use fewer groups'))
    )
)
SELECT __eval_key, cast_to_type(__eval_label(given), example) AS label, place
FROM __eval_listed
WHERE __eval_ok(CASE WHEN __eval_cannot_match(given, example) THEN concat(
    'labels got ', __eval_show(given), ', which cannot match classes of type ', typeof(example),
    '; pass labels of that type'
) END)
UNION ALL
SELECT DISTINCT __eval_key, unnest(CASE
    WHEN both_booleans AND typeof(actual) = 'BOOLEAN' THEN [cast_to_type('0', actual), cast_to_type('1', actual)]
    ELSE [actual, predicted]
END), 0
FROM __eval_counted, __eval_given WHERE list IS NULL;

-- `label, tp, fp, fn, tn` for each class that occurs or is listed; `place` is NULL for one that `labels` omits.
-- The work grows with the pairs that occur, never with the square of the classes.
CREATE OR REPLACE MACRO __eval_one_against_rest(cells, labels) AS TABLE
WITH __eval_pairs AS (FROM query_table(cells) WHERE amount > 0),
__eval_sides AS (
    SELECT __eval_key, actual AS label, amount, if(actual = predicted, 'tp', 'fn') AS cell FROM __eval_pairs
    UNION ALL BY NAME
    SELECT __eval_key, predicted AS label, amount, 'fp' AS cell FROM __eval_pairs WHERE actual <> predicted
    UNION ALL BY NAME
    FROM __eval_classes(cells, labels, false)
),
__eval_sums AS (
    SELECT
        __eval_key, label, min(place) AS place, count(cell) AS pairs, __eval_total(amount, cell = 'tp') AS tp,
        __eval_total(amount, cell = 'fp') AS fp, __eval_total(amount, cell = 'fn') AS fn
    FROM __eval_sides GROUP BY __eval_key, label
)
SELECT
    s.__eval_key, label, place, tp, fp, fn,
    -- Subtracting weights leaves rounding dust where the answer is 0; counting pairs does not.
    CASE WHEN pairs < all_pairs THEN greatest(total - tp - fp - fn, 0) ELSE 0 END AS tn
FROM __eval_sums s
JOIN (SELECT __eval_key, __eval_total(amount) AS total, count(*) AS all_pairs FROM __eval_pairs GROUP BY __eval_key) t
    ON s.__eval_key IS NOT DISTINCT FROM t.__eval_key;
