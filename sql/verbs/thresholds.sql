-- Every metric and the cost at every threshold.

-- Add every metric in the registry to a table of `threshold`, the cells and `cost`.
CREATE OR REPLACE MACRO __eval_threshold_table(steps, beta) AS TABLE
WITH __eval_flagging AS (SELECT *, tp + fp AS predicted_positives FROM query_table(steps))
SELECT * EXCLUDE (cost), cost AS total_cost, __eval_ratio(cost, tp + fp + fn + tn) AS mean_cost
FROM __eval_with_metrics('__eval_flagging', beta);

-- One or several thresholds as a sorted list of distinct DOUBLEs; NULL if none or not numbers.
CREATE OR REPLACE MACRO __eval_limits(given) AS list_sort(list_distinct(TRY_CAST(
    CASE WHEN typeof(given) LIKE '%[]' THEN TRY_CAST(given AS VARCHAR[])
    WHEN given IS NOT NULL THEN [given::VARCHAR] END
AS DOUBLE[])), 'ASC');

CREATE OR REPLACE MACRO eval_thresholds(
    source, y_true, y_score, "at" := NULL, resolution := NULL, beta := 1,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, pos_label := NULL, weight := NULL, "by" := NULL,
    count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS (
    FROM __eval_score_counts(
        '__eval_from', y_true, y_score, pos_label, "by", weight := weight, count := count, resolution := resolution,
        tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost, limits := __eval_limits("at"),
        fault := coalesce(__eval_beta_fault(beta), CASE
            WHEN "at" IS NULL THEN NULL
            WHEN resolution IS NOT NULL THEN 'at and resolution both choose the thresholds; pass one'
            WHEN regexp_matches(typeof("at"), 'VARCHAR|BOOLEAN|ENUM') OR regexp_matches("at"::VARCHAR, 'NULL|nan')
                OR coalesce(len(__eval_limits("at")), 0) = 0
            THEN concat('at := ', "at"::VARCHAR, ' is out of range; pass at least one number, and no NULL or NaN')
        END)
    )
),
-- A bucket says how many of the limits its scores reach, so its step serves each limit down to the next bucket.
__eval_step_per_limit AS (
    SELECT *, unnest(CASE WHEN "at" IS NULL THEN [0] ELSE range(
        coalesce(bucket, len(__eval_limits("at")))::BIGINT, next_bucket::BIGINT, -1
    ) END) AS place
    FROM (
        SELECT *, CASE WHEN "at" IS NOT NULL
            THEN lead(bucket, 1, 0) OVER (PARTITION BY __eval_key ORDER BY __eval_order ASC) END AS next_bucket
        FROM __eval_steps('__eval_tally', __eval_given(fp_cost)) WHERE positives + negatives > 0
        QUALIFY CASE WHEN "at" IS NULL THEN true ELSE __eval_ok(__eval_size_fault(
            count(*) FILTER (score IS NULL) OVER () * len(__eval_limits("at")), 'pass fewer thresholds or groups'
        )) END
    )
),
__eval_chosen AS (
    SELECT
        __eval_key, CASE WHEN "at" IS NULL THEN __eval_order ELSE -place END AS __eval_order,
        coalesce(__eval_limits("at")[place], threshold) AS threshold, tp, fp, fn, tn, cost
    FROM __eval_step_per_limit
),
__eval_measured AS (FROM __eval_threshold_table('__eval_chosen', beta)),
__eval_result AS (FROM __eval_without('__eval_measured', __eval_hidden_in('thresholds')))
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_thresholds IS
    'Every metric and the cost at each distinct score, or at the thresholds in at.';
