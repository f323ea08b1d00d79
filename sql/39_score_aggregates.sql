-- Aggregates of scores: one number per group, plain or with GROUP BY. The ranking ones hold each
-- group's scores in a list, so for millions of rows in one group the table macros are the better choice.

CREATE OR REPLACE MACRO __eval_of_scores(result, y_true, y_score, pos_label, weight, probabilities_for := NULL) AS __eval_checked(
    result, __eval_score_fault(y_true, y_score, pos_label, weight, probabilities_for), y_true, NULL, pos_label IS NULL
);

-- One more row of a walk down the scores. `pos` and `neg` hold the open step, which a new score closes.
CREATE OR REPLACE MACRO __eval_walk(so_far, next) AS CASE
    WHEN so_far['score'] = next['score']
        THEN struct_update(so_far, pos := so_far['pos'] + next['pos'], neg := so_far['neg'] + next['neg'])
    ELSE struct_update(
        next,
        tp := so_far['tp'] + so_far['pos'], fp := so_far['fp'] + so_far['neg'],
        wins := so_far['wins'] + __eval_wins(so_far['pos'], so_far['neg'], so_far['tp'] + so_far['pos']),
        precisions := so_far['precisions']
            + __eval_precision_gain(so_far['pos'], so_far['tp'] + so_far['pos'], so_far['fp'] + so_far['neg']),
        gap := greatest(so_far['gap'], __eval_gap(
            so_far['tp'] + so_far['pos'], so_far['fp'] + so_far['neg'], next['positives'], next['negatives']
        ))
    )
END;

-- `scored` is a list of (score, pos, neg). Rows carry the totals, since on DuckDB 1.x list_reduce()
-- misreads anything it captures. A last row with no score closes the last step.
CREATE OR REPLACE MACRO __eval_ranking(scored, positives, negatives) AS list_transform(
    [list_reduce(
        list_transform(list_append(list_sort(scored, 'DESC'), NULL), lambda __eval_r: {
            score: __eval_r['score'], pos: __eval_r['pos'], neg: __eval_r['neg'], positives: positives, negatives: negatives,
            tp: 0::DOUBLE, fp: 0::DOUBLE, wins: 0::DOUBLE, precisions: 0::DOUBLE, gap: 0::DOUBLE
        }),
        lambda __eval_so_far, __eval_next: __eval_walk(__eval_so_far, __eval_next)
    )],
    lambda __eval_end: {
        auc: __eval_share(__eval_end['wins'], __eval_end['tp'] * __eval_end['fp']),
        average_precision: __eval_share(__eval_end['precisions'], __eval_end['tp']),
        ks: __eval_share(__eval_end['gap'], __eval_end['tp'] * __eval_end['fp'])
    }
)[1];

CREATE OR REPLACE MACRO __eval_ranking_of(actual, score, amount, counts) AS list_transform(
    [{
        scored: list({score: score, pos: amount * actual::INTEGER, neg: amount * (NOT actual)::INTEGER}) FILTER (counts),
        positives: sum(amount) FILTER (counts AND actual), negatives: sum(amount) FILTER (counts AND NOT actual)
    }],
    lambda __eval_g: __eval_ranking(__eval_g['scored'], __eval_g['positives'], __eval_g['negatives'])
)[1];

CREATE OR REPLACE MACRO __eval_of_ranking(y_true, y_score, pos_label, weight) AS __eval_of_scores(
    __eval_ranking_of(__eval_positive(y_true, pos_label), y_score, __eval_weight(weight), __eval_counts(y_true, y_score, weight)),
    y_true, y_score, pos_label, weight
);

-- The sum of the positives' places in a sorted list of (score, flag), where they have the flag `wanted`.
CREATE OR REPLACE MACRO __eval_places(scored, wanted) AS list_sum(list_transform(
    list_sort(scored, 'ASC'), lambda __eval_r, __eval_i: CASE WHEN __eval_r['flag'] = wanted THEN __eval_i ELSE 0 END
));

-- The fast path without weights: mid-ranks from sorting ties both ways, with no walk.
CREATE OR REPLACE MACRO __eval_rank_auc_of(actual, score, counts) AS __eval_ratio(
    __eval_places(list({score: score, flag: actual}) FILTER (counts), true)
        + __eval_places(list({score: score, flag: NOT actual}) FILTER (counts), false)
        - count_if(counts AND actual) * (count_if(counts AND actual) + 1),
    2 * count_if(counts AND actual) * count_if(counts AND NOT actual)
);

CREATE OR REPLACE MACRO __eval_of_pairs(y_true, y_score, pos_label, weight) AS __eval_of_scores(
    coalesce(
        __eval_rank_auc_of(__eval_positive(y_true, pos_label), y_score, NOT __eval_given(weight) AND __eval_counts(y_true, y_score, NULL)),
        __eval_ranking_of(
            __eval_positive(y_true, pos_label), y_score, __eval_weight(weight), __eval_given(weight) AND __eval_counts(y_true, y_score, weight)
        )['auc']
    ),
    y_true, y_score, pos_label, weight
);

CREATE OR REPLACE MACRO __eval_of_losses(name, loss, y_true, y_score, pos_label, weight) AS __eval_of_scores(
    __eval_summed(loss, __eval_counts(y_true, y_score, weight), weight), y_true, y_score, pos_label, weight, name
)['mean'];

CREATE OR REPLACE MACRO eval_auc(y_true, y_score, pos_label := NULL, weight := NULL) AS
    __eval_of_pairs(y_true, y_score, pos_label, weight);
COMMENT ON MACRO eval_auc IS 'The area under the ROC curve.';

CREATE OR REPLACE MACRO eval_gini(y_true, y_score, pos_label := NULL, weight := NULL) AS
    __eval_gini(__eval_of_pairs(y_true, y_score, pos_label, weight));
COMMENT ON MACRO eval_gini IS '2 * auc - 1.';

CREATE OR REPLACE MACRO eval_average_precision(y_true, y_score, pos_label := NULL, weight := NULL) AS
    __eval_of_ranking(y_true, y_score, pos_label, weight)['average_precision'];
COMMENT ON MACRO eval_average_precision IS 'The mean precision at each positive.';

CREATE OR REPLACE MACRO eval_ks(y_true, y_score, pos_label := NULL, weight := NULL) AS
    __eval_of_ranking(y_true, y_score, pos_label, weight)['ks'];
COMMENT ON MACRO eval_ks IS 'The largest gap between the true and false positive rates.';

CREATE OR REPLACE MACRO eval_log_loss(y_true, y_score, pos_label := NULL, weight := NULL) AS
    __eval_of_losses(
        'log_loss', __eval_log_loss(__eval_positive(y_true, pos_label), __eval_double(y_score)), y_true, y_score, pos_label, weight
    );
COMMENT ON MACRO eval_log_loss IS 'The mean negative natural log of the true class''s probability.';

CREATE OR REPLACE MACRO eval_brier(y_true, y_score, pos_label := NULL, weight := NULL) AS
    __eval_of_losses(
        'brier', __eval_brier(__eval_positive(y_true, pos_label), __eval_double(y_score)), y_true, y_score, pos_label, weight
    );
COMMENT ON MACRO eval_brier IS 'The mean squared error of the probabilities.';
