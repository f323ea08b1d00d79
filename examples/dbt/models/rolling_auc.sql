-- The AUC of the 28 days up to each day, from the tally. That of the rows lies between auc_min and auc_max.
{{ config(schema='quality') }}

WITH windows AS (
    SELECT ends.day AS last_day, tally.*
    FROM (SELECT DISTINCT day FROM {{ ref('daily_tally') }}) ends
    JOIN (SELECT * FROM {{ ref('daily_tally') }}) tally ON tally.day BETWEEN ends.day - 27 AND ends.day
)
SELECT * FROM ({{ polars_eval.auc('windows', bounds=true, by='last_day') }}) areas
