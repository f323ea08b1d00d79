-- What rounded scores cannot answer. Here `digits` is a row's __eval_digits, which inputs/counts.sql explains.

-- As the column eval_digits holds it.
CREATE OR REPLACE MACRO __eval_as_stored(digits) AS (digits % __eval_exact_digits())::TINYINT;

CREATE OR REPLACE MACRO __eval_is_rounded(digits) AS __eval_has_digits(digits) AND digits < __eval_exact_digits();

-- The fewest and the most digits in a group. Neither is planned for a source that has none.
CREATE OR REPLACE MACRO __eval_coarsest(digits) AS CASE WHEN __eval_has_digits(min(digits)) THEN min(digits) END;

CREATE OR REPLACE MACRO __eval_finest(digits) AS CASE WHEN __eval_has_digits(max(digits)) THEN max(digits) END;

CREATE OR REPLACE MACRO __eval_mixed_digits_fault(coarsest, finest) AS CASE WHEN coarsest < finest THEN concat(
    'column ''eval_digits'' holds ', coarsest, ' and ', __eval_as_stored(finest), ', so the scores lie on different ',
    'grids; put them on one with eval_tally and digits := ', coarsest
) END;

-- One row, unless the named table's `digits` differ.
CREATE OR REPLACE MACRO __eval_digits_check(tally) AS TABLE
SELECT count(*) AS __eval_rows_checked FROM query_table(tally) WHERE __eval_has_digits(digits)
HAVING __eval_ok(__eval_mixed_digits_fault(min(digits), max(digits)));

-- A FLOAT or DOUBLE score lowered to the grid, in the band that has this `low` and `scale`. The product may round
-- across a point of the grid, so `k`, its floor, is compared back.
CREATE OR REPLACE MACRO __eval_on_grid(score, low, scale, k) AS greatest(low, (
    k + (score >= __eval_edge(score, (k + 1) / scale))::INTEGER - (score < __eval_edge(score, k / scale))::INTEGER
) / scale);

-- A list of one struct: the DOUBLE `x`, the point of the grid at or `below` it, and the `scale` there.
-- Each list_transform() acts as a "let".
CREATE OR REPLACE MACRO __eval_grid_around(x, digits) AS list_transform(
    list_transform(
        list_transform([x], lambda __eval_x: {
            'x': __eval_x, band: len(list_filter(__eval_grid_lows(), lambda __eval_low: __eval_low <= __eval_x))
        }),
        lambda __eval_g: {
            'x': __eval_g['x'], low: __eval_grid_lows()[__eval_g['band']],
            scale: __eval_grid_scales(digits, false)[__eval_g['band']]
        }
    ),
    lambda __eval_g: {'x': __eval_g['x'], scale: __eval_g['scale'], below: __eval_on_grid(
        __eval_g['x'], __eval_g['low'], __eval_g['scale'], floor(__eval_g['x'] * __eval_g['scale'])
    )}
);

-- A rounded score stands for any up to the next point of the grid, so a threshold between the two cannot judge it.
-- Only a threshold that is close above the score is looked up.
CREATE OR REPLACE MACRO __eval_off_grid_fault(score, threshold, digits) AS CASE
    WHEN __eval_is_rounded(digits) AND TRY_CAST(threshold AS DOUBLE) - TRY_CAST(score AS DOUBLE)
        BETWEEN 0 AND 20 * abs(TRY_CAST(score AS DOUBLE)) / 10 ** digits + 1e-14
    THEN list_transform(__eval_grid_around(__eval_double(threshold), digits), lambda __eval_g: CASE
        WHEN __eval_edge(score, __eval_g['below']) = TRY_CAST(score AS DOUBLE)
            AND __eval_edge(score, __eval_g['x']) > TRY_CAST(score AS DOUBLE)
        THEN concat(
            'the threshold ', __eval_g['x'], ' lies between ', __eval_g['below'], ' and ',
            (round(__eval_g['below'] * __eval_g['scale']) + 1) / __eval_g['scale'],
            ', and a tally of digits := ', digits, ' cannot tell which scores there reach it; ',
            'use one of those two, or tally the rows with more digits'
        )
    END)[1]
END;

-- One row, unless rounding has tied too many pairs for a ranking metric to mean much. `steps` names a table with a
-- row for each `model`, group and `score`, which has `pos`, `neg` and `digits`.
CREATE OR REPLACE MACRO __eval_tie_check(steps) AS TABLE
WITH __eval_shares AS (
    SELECT __eval_key, model, digits, TRY_CAST(score AS DOUBLE) AS point, COLUMNS(['pos', 'neg']) / whole
    FROM (SELECT *, sum(pos::DOUBLE + neg) OVER () AS whole FROM query_table(steps) WHERE __eval_has_digits(digits))
),
__eval_of_groups AS (
    SELECT
        model, sum(pos * neg) AS tied, sum(pos) * sum(neg) AS pairs, min(digits) AS digits,
        bool_or(floor(point) < point) AS has_fractions
    FROM __eval_shares GROUP BY model, __eval_key
)
SELECT count(*) AS __eval_models_tied
FROM (
    SELECT __eval_ratio(sum(tied), sum(pairs)) AS share, min(digits) AS coarsest FROM __eval_of_groups GROUP BY model
    HAVING share > 0.25 + 1e-12 AND bool_or(has_fractions) AND __eval_is_rounded(coarsest)
)
HAVING __eval_ok(
    'the scores were tallied with digits := ' || min(coarsest) || ', and ' || round(100 * max(share))::INTEGER
    || '% of the pairs of a positive and a negative tie, which hides their ranking; '
    || 'tally the rows with more digits, or with digits := NULL if the ties are real'
);
