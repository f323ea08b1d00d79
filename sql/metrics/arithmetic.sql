-- The arithmetic that every formula shares.

-- Division, NULL where the answer is undefined.
CREATE OR REPLACE MACRO __eval_ratio(numerator, denominator) AS numerator::DOUBLE / nullif(denominator::DOUBLE, 0);

-- A ratio that rounding must not push out of [0, 1]. least() and greatest() would hide a NULL.
CREATE OR REPLACE MACRO __eval_share(part, whole) AS __eval_ratio(least(greatest(part, 0), whole), whole);

-- least() and greatest() would hide a NULL.
CREATE OR REPLACE MACRO __eval_clip(x, low, high) AS CASE WHEN x < low THEN low WHEN x > high THEN high ELSE x END;

-- A power of two near a total of weights. Dividing them by it is exact, and keeps their products in range.
CREATE OR REPLACE MACRO __eval_unit(total) AS
    CASE WHEN typeof(total) = 'DOUBLE' AND total > 0 THEN 2 ** least(floor(log2(total)), 1023) ELSE 1 END;

-- A sum of amounts, in their own type and 0 when empty.
CREATE OR REPLACE MACRO __eval_total(amount, condition := true) AS
    cast_to_type(coalesce(sum(CASE WHEN condition THEN amount END), 0), min(amount));
