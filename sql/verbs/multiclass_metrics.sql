-- The metrics of a score for each class.

-- What a row earns when the `k` highest scores count, if `above` are higher than its class's and `tied` are equal.
CREATE OR REPLACE MACRO __eval_credit(k, above, tied) AS __eval_share(k - above, tied);

CREATE OR REPLACE MACRO eval_multiclass_metrics(
    source, y_true, scores, labels := NULL, top_k := 3, weight := NULL, "by" := NULL, count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_read AS (
    SELECT *, numbers[place] AS own, list_max(numbers) AS top
    FROM __eval_class_rows(
        '__eval_from', y_true, scores, labels, "by", weight := weight, count := count,
        fault := __eval_whole_fault('top_k', top_k, 1)
    )
),
__eval_standings AS (
    SELECT
        *, CASE WHEN kept AND amount > 0 THEN amount END AS part,
        len(list_filter(numbers, lambda __eval_s: __eval_s > own)) AS above,
        len(list_filter(numbers, lambda __eval_s: __eval_s = own)) AS tied,
        CASE WHEN top <= 1 AND list_min(numbers) >= 0 THEN abs(list_sum(numbers) - 1) <= __eval_sum_tolerance()
            ELSE false END AS is_proper
    FROM __eval_read
),
__eval_tally AS MATERIALIZED (
    SELECT
        __eval_key, kept, width, CASE WHEN is_proper THEN
            if(is_narrow, __eval_uniform_bin(top::FLOAT, 10), __eval_uniform_bin(top, 10))
        END AS bin,
        sum(size)::BIGINT AS size, any_value(numbers) AS numbers, any_value(written) AS written,
        sum(part * __eval_credit(1, above, tied)) AS hits, sum(part * top) AS confidence,
        sum(part * __eval_credit(TRY_CAST(top_k AS BIGINT), above, tied)) AS in_top_k,
        sum(part * __eval_loss('log_loss', true, own)) AS log_loss,
        -- Two classes' errors are equal, and the Brier score counts one of them.
        sum(CASE WHEN is_proper THEN
            part * (list_sum(list_transform(numbers, lambda __eval_s: __eval_s * __eval_s)) - own ** 2
                + (1 - own) ** 2)
            / if(len(numbers) = 2, 2, 1)
        END) AS brier,
        sum(part) AS amount
    FROM __eval_standings GROUP BY 1, 2, 3, 4
),
__eval_means AS (
    SELECT
        __eval_key, count(bin) = count(*) AS is_proper, sum(hits) / sum(amount) AS accuracy,
        sum(in_top_k) / sum(amount) AS top_k_accuracy, sum(log_loss) / sum(amount) AS log_loss,
        sum(brier) / sum(amount) AS brier, sum(abs(confidence - hits)) / sum(amount) AS ece
    FROM __eval_tally WHERE amount > 0 GROUP BY __eval_key
),
__eval_result AS (
    SELECT
        s.*, 0 AS __eval_order, accuracy, top_k_accuracy,
        CASE WHEN is_proper THEN COLUMNS(['log_loss', 'brier', 'ece']) END AS '\0'
    FROM __eval_width_check('__eval_tally') CROSS JOIN __eval_sizes_of('__eval_tally', "by") s
    LEFT JOIN __eval_means m ON s.__eval_key IS NOT DISTINCT FROM m.__eval_key
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_multiclass_metrics IS
    'Accuracy, top-k accuracy, log loss, Brier score and calibration error of a score for each class.';
