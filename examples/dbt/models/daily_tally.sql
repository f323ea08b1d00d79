-- The challenger's predictions as counted rows, from which any period can be evaluated.
-- Each run redoes the days in which some label has other rows than the tally says: more, fewer, or of other scores.
{{ config(materialized='incremental', schema='quality', on_schema_change='append_new_columns', **replacing_days()) }}

WITH fresh AS (
    SELECT * FROM {{ ref('predictions') }}
    {% if is_incremental() %}
    WHERE day IN (
        SELECT day FROM (
            SELECT day, is_fraud AS label, 1 AS n, challenger AS total FROM {{ ref('predictions') }}
            UNION ALL
            SELECT day, y_true, -eval_count, -eval_count * kept.challenger FROM {{ this }} kept
        ) differences
        GROUP BY day, label
        HAVING sum(n) <> 0 OR abs(sum(total)) > 1e-10 * sum(abs(total))
    )
    {% endif %}
)
SELECT *, {{ today() }} AS tallied_on
FROM ({{ polars_eval.tally(
    'fresh', 'is_fraud', y_score='challenger', digits=2, mean=['amount', 'challenger'],
    count=none, by=['day', 'country']
) }}) tally
