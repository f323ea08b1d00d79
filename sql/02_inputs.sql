-- Reading one row: labels, scores, thresholds, weights and costs. Verbs and aggregates share these.
-- Tests of typeof() fold away while binding, so a row pays only for its own types' branches.

CREATE OR REPLACE MACRO __eval_is_text(x) AS typeof(x) = 'VARCHAR' OR typeof(x) ^@ 'ENUM';

-- A label as text, the same for true, 1 and 1.0.
CREATE OR REPLACE MACRO __eval_label(x) AS
    CASE WHEN __eval_is_text(x) THEN x::VARCHAR ELSE TRY_CAST(x AS HUGEINT)::VARCHAR END;

CREATE OR REPLACE MACRO __eval_positive(x, pos_label) AS CASE
    WHEN pos_label IS NULL THEN TRY_CAST(x AS DOUBLE) = 1
    WHEN __eval_is_text(x) THEN x::VARCHAR = pos_label::VARCHAR
    ELSE TRY_CAST(x AS HUGEINT) = TRY_CAST(pos_label AS HUGEINT)
END;

-- score >= threshold, in the score's own width: a FLOAT score of 0.7 reaches 0.7.
CREATE OR REPLACE MACRO __eval_reaches(score, threshold) AS CASE
    WHEN typeof(score) = 'FLOAT'
        THEN TRY_CAST(score AS DOUBLE) >= coalesce(TRY_CAST(__eval_double(threshold) AS FLOAT), __eval_double(threshold))
    WHEN typeof(score) LIKE '%INT%' AND typeof(threshold) LIKE '%INT%'
        THEN TRY_CAST(score AS HUGEINT) >= TRY_CAST(threshold AS HUGEINT)
    ELSE __eval_double(score) >= __eval_double(threshold)
END;

CREATE OR REPLACE MACRO __eval_flagged(y_pred, threshold, pos_label) AS
    CASE WHEN __eval_given(threshold) THEN __eval_reaches(y_pred, threshold) ELSE __eval_positive(y_pred, pos_label) END;

CREATE OR REPLACE MACRO __eval_weight(weight) AS
    CASE WHEN __eval_given(weight) THEN TRY_CAST(weight AS DOUBLE) ELSE 1 END;

-- What a prediction costs a row. With no cost option, an error costs 1.
CREATE OR REPLACE MACRO __eval_charge(actual, predicted, tp_cost, fp_cost, fn_cost, tn_cost) AS CASE
    WHEN NOT __eval_given(fp_cost) THEN (actual <> predicted)::DOUBLE
    WHEN actual AND predicted THEN coalesce(TRY_CAST(tp_cost AS DOUBLE), 0)
    WHEN NOT actual AND predicted THEN TRY_CAST(fp_cost AS DOUBLE)
    WHEN actual AND NOT predicted THEN TRY_CAST(fn_cost AS DOUBLE)
    WHEN NOT actual AND NOT predicted THEN coalesce(TRY_CAST(tn_cost AS DOUBLE), 0)
END;
