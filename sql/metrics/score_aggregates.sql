-- What the aggregates of scores are made of. The ranking ones hold each group's scores in a list, so for
-- millions of rows in one group the table macros are the better choice.

CREATE OR REPLACE MACRO __eval_checked_scores(result, y_true, y_score, pos_label, weight, probabilities_for := NULL) AS
__eval_checked_group(
    result, __eval_score_fault(y_true, y_score, pos_label, weight, probabilities_for), y_true, NULL, pos_label IS NULL
);

-- The term of the step that a walk down the scores has open. Its `tp` and `fp` stop short of that step.
CREATE OR REPLACE MACRO __eval_open_term(metric, walk) AS __eval_step_term(
    metric, walk['pos'], walk['neg'], walk['tp'] + walk['pos'], walk['fp'] + walk['neg'],
    positives := walk['positives'], negatives := walk['negatives']
);

-- One more row of that walk. A new score closes the open step.
CREATE OR REPLACE MACRO __eval_walk_on(metric, walk, next) AS CASE
    WHEN walk['score'] = next['score']
        THEN struct_update(walk, pos := walk['pos'] + next['pos'], neg := walk['neg'] + next['neg'])
    ELSE struct_update(
        next, tp := walk['tp'] + walk['pos'], fp := walk['fp'] + walk['neg'],
        total := walk['total'] + coalesce(__eval_open_term(metric, walk), 0),
        largest := greatest(walk['largest'], __eval_open_term(metric, walk))
    )
END;

-- A ranking metric of the rows that count. The outer list_transform() calls act as "let". Rows carry the totals,
-- since on DuckDB 1.x list_reduce() misreads anything it captures. A last row with no score closes the last step.
CREATE OR REPLACE MACRO __eval_walked(metric, actual, score, amount, counts) AS list_transform(
    list_transform(
        [{
            scored: list({score: score, pos: amount * actual::INTEGER, neg: amount * (NOT actual)::INTEGER})
                FILTER (counts),
            positives: sum(amount) FILTER (counts AND actual), negatives: sum(amount) FILTER (counts AND NOT actual)
        }],
        lambda __eval_g: list_reduce(
            list_transform(list_append(list_sort(__eval_g['scored'], 'DESC'), NULL), lambda __eval_r: {
                score: __eval_r['score'], pos: __eval_r['pos'], neg: __eval_r['neg'],
                positives: coalesce(__eval_g['positives'], 0), negatives: coalesce(__eval_g['negatives'], 0),
                tp: 0::DOUBLE, fp: 0::DOUBLE, total: 0::DOUBLE, largest: NULL::DOUBLE
            }),
            lambda __eval_walk, __eval_next: __eval_walk_on(metric, __eval_walk, __eval_next)
        )
    ),
    lambda __eval_w: __eval_from_terms(metric, __eval_w['total'], __eval_w['largest'], __eval_w['tp'], __eval_w['fp'])
)[1];

CREATE OR REPLACE MACRO __eval_aggregate_ranking(metric, y_true, y_score, pos_label, weight) AS __eval_checked_scores(
    __eval_walked(
        metric, __eval_positive(y_true, pos_label), y_score, __eval_weight(weight),
        __eval_is_counted(y_true, y_score, weight)
    ),
    y_true, y_score, pos_label, weight
);

-- The sum of the positives' places in a sorted list of (score, flag), where they have the flag `wanted`.
CREATE OR REPLACE MACRO __eval_rank_sum(scored, wanted) AS list_sum(list_transform(
    list_sort(scored, 'ASC'), lambda __eval_r, __eval_i: CASE WHEN __eval_r['flag'] = wanted THEN __eval_i ELSE 0 END
));

-- The fast path without weights: mid-ranks from sorting ties both ways, with no walk.
CREATE OR REPLACE MACRO __eval_auc_of_ranks(actual, score, counts) AS __eval_ratio(
    __eval_rank_sum(list({score: score, flag: actual}) FILTER (counts), true)
        + __eval_rank_sum(list({score: score, flag: NOT actual}) FILTER (counts), false)
        - count_if(counts AND actual) * (count_if(counts AND actual) + 1),
    2 * count_if(counts AND actual) * count_if(counts AND NOT actual)
);

CREATE OR REPLACE MACRO __eval_aggregate_auc(y_true, y_score, pos_label, weight) AS __eval_checked_scores(
    coalesce(
        __eval_auc_of_ranks(
            __eval_positive(y_true, pos_label), y_score,
            NOT __eval_given(weight) AND __eval_is_counted(y_true, y_score, NULL)
        ),
        __eval_walked(
            'auc', __eval_positive(y_true, pos_label), y_score, __eval_weight(weight),
            __eval_given(weight) AND __eval_is_counted(y_true, y_score, weight)
        )
    ),
    y_true, y_score, pos_label, weight
);

CREATE OR REPLACE MACRO __eval_aggregate_loss(metric, y_true, y_score, pos_label, weight) AS __eval_checked_scores(
    __eval_total_and_mean(
        __eval_loss(metric, __eval_positive(y_true, pos_label), __eval_double(y_score)),
        __eval_is_counted(y_true, y_score, weight), weight
    ),
    y_true, y_score, pos_label, weight, probabilities_for := metric
)['mean'];
