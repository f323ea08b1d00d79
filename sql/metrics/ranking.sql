-- The metrics of a ranking, for the aggregates and the verbs alike. Each is the sum or the largest of one term per
-- step, rescaled. A new one takes a line in each of the last two macros, besides its entry in the registry.

-- Pairs ranked correctly, where a pair within one step counts as `tie`. Divide by all pairs.
CREATE OR REPLACE MACRO __eval_wins(pos, neg, tp, tie := 0.5) AS neg::DOUBLE * (tp - (1 - tie) * pos::DOUBLE);

CREATE OR REPLACE MACRO __eval_gini(auc) AS 2 * auc - 1;

-- A step is one distinct score, with the weights `pos` and `neg`. `tp` and `fp` are the running totals down to
-- and including it, and `positives` and `negatives` those of the group. All are DOUBLE.
CREATE OR REPLACE MACRO __eval_step_term(metric, pos, neg, tp, fp, positives, negatives) AS CASE
    WHEN metric IN ('auc', 'gini') THEN __eval_wins(pos, neg, tp)
    WHEN metric = 'average_precision' THEN pos * __eval_ratio(tp, tp + fp)
    WHEN metric = 'ks' THEN abs(tp * negatives - fp * positives)
END;

-- The metric from the `total` and the `largest` of its terms.
CREATE OR REPLACE MACRO __eval_from_terms(metric, total, largest, positives, negatives) AS CASE metric
    WHEN 'auc' THEN __eval_share(total, positives * negatives)
    WHEN 'gini' THEN __eval_gini(__eval_share(total, positives * negatives))
    WHEN 'average_precision' THEN __eval_share(total, positives)
    WHEN 'ks' THEN __eval_share(largest, positives * negatives)
END;
