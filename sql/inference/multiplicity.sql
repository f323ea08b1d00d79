-- Allow for the many chances that many tests give to a false alarm.

-- The named table of `p_value` with `p_adjusted`: by Holm's method over all the rows, if asked.
CREATE OR REPLACE MACRO __eval_holm(tests, adjust) AS TABLE
SELECT * EXCLUDE (stepped), if(
    adjust IS NULL OR p_value IS NULL, p_value, least(max(stepped) OVER (ORDER BY p_value ASC NULLS LAST), 1)
) AS p_adjusted
FROM (
    SELECT *, p_value * (count(p_value) OVER () + 1 - rank() OVER (ORDER BY p_value ASC NULLS LAST)) AS stepped
    FROM query_table(tests)
);
