-- The metrics of a score for each class.

CREATE OR REPLACE MACRO eval_multiclass_auc(
    source, y_true, scores, average := 'macro', weight := NULL, "by" := NULL, labels := NULL, count := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(__eval_named(source))),
__eval_read AS MATERIALIZED (
    FROM __eval_class_rows(
        '__eval_from', y_true, scores, labels, "by", weight := weight, count := count,
        fault := __eval_choice_fault('average', average, ['macro', 'weighted', 'hand_till'])
    )
),
__eval_row_per_class AS (
    SELECT
        __eval_key AS outer_key, label, unnest(numbers) AS value,
        unnest(coalesce(classes, range(len(numbers))::VARCHAR[])) AS key,
        -- With every class given the same total weight, one against the rest averages the pairs.
        amount / if(average = 'hand_till', sum(amount) OVER (PARTITION BY __eval_key, label), 1) AS part
    FROM __eval_read WHERE kept AND amount > 0
),
__eval_tally AS (
    FROM __eval_score_counts('__eval_row_per_class', label = key, value, NULL, ['outer_key', 'key'], weight := part)
),
__eval_every AS (
    SELECT * REPLACE (s.__eval_key.outer_key AS __eval_key), s.__eval_key.key AS label
    FROM __eval_steps('__eval_tally') s
),
__eval_sizes AS (SELECT s.* FROM __eval_width_check('__eval_read'), __eval_sizes_of('__eval_read', "by") s),
__eval_result AS (
    SELECT *, 0 AS __eval_order
    FROM __eval_mean_area(_steps := '__eval_every', _sizes := '__eval_sizes', _by_support := average = 'weighted')
)
FROM __eval_finish('__eval_result', "by", has_text := false);
COMMENT ON MACRO TABLE eval_multiclass_auc IS
    'The AUC averaged over classes; scores is a list by position, or maps each class to its column.';

-- What a row earns when the `k` highest scores count, if `above` are higher than its class's and `tied` are equal.
CREATE OR REPLACE MACRO __eval_credit(k, above, tied) AS __eval_clip(__eval_ratio(k - above, tied), 0, 1);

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
        sum(part * __eval_credit(1, above, tied)) AS pos, sum(part * top) AS score_sum,
        sum(part * __eval_credit(TRY_CAST(top_k AS BIGINT), above, tied)) AS in_top_k,
        sum(part * __eval_loss('log_loss', true, own)) AS log_loss,
        -- Two classes' errors are equal, and the Brier score counts one of them.
        sum(CASE WHEN is_proper THEN
            part * (list_sum(list_transform(numbers, lambda __eval_s: __eval_s * __eval_s)) - own ** 2
                + (1 - own) ** 2)
            / if(len(numbers) = 2, 2, 1)
        END) AS brier,
        sum(part) AS amount, sum(part) FILTER (NOT is_proper) AS improper
    FROM __eval_standings GROUP BY 1, 2, 3, 4
),
__eval_sizes AS (SELECT s.* FROM __eval_width_check('__eval_tally'), __eval_sizes_of('__eval_tally', "by") s),
__eval_result AS (
    SELECT *, 0 AS __eval_order FROM __eval_metrics_of_top_bins(_bins := '__eval_tally', _sizes := '__eval_sizes')
)
FROM __eval_finish('__eval_result', "by", has_text := false);
COMMENT ON MACRO TABLE eval_multiclass_metrics IS
    'Accuracy, top-k accuracy, log loss, Brier score and calibration error of a score for each class.';
