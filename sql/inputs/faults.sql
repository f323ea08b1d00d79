-- What can be wrong with a row. Each macro gives the error's text, or NULL.
-- They take the arguments themselves, because alias() reads the column's name from them. Some take the fault to give
-- `otherwise`, which is the cheapest way to check two things in every row.

CREATE OR REPLACE MACRO __eval_column(role, x) AS concat(role, ' column ''', alias(x) COLLATE "binary", '''');

-- Whether a label given as an option could never equal a value of the type of `x`.
CREATE OR REPLACE MACRO __eval_cannot_match(label, x) AS
    __eval_is_text(x) <> __eval_is_text(label)
    OR NOT __eval_is_text(x) AND TRY_CAST(label AS DOUBLE) % 1 IS DISTINCT FROM 0
    OR typeof(x) = 'BOOLEAN' AND TRY_CAST(label AS DOUBLE) NOT IN (0, 1);

CREATE OR REPLACE MACRO __eval_number_fault(role, x, otherwise := NULL) AS CASE
    WHEN NOT (__eval_is_number(x) OR typeof(x) IN ('BOOLEAN', '"NULL"')) THEN concat(
        __eval_column(role, x), ' has type ', typeof(x), ', not a number',
        __eval_cast_advice(x, 'number', 'eval_multiclass_metrics', 'DOUBLE, and write its name without single quotes')
    )
    WHEN typeof(x) IN ('FLOAT', 'DOUBLE') AND isnan(TRY_CAST(x AS DOUBLE))
        THEN concat(__eval_column(role, x), ' holds NaN; replace it, for example with nullif(x, ''NaN''::DOUBLE)')
    ELSE otherwise
END;

-- The advice for hard predictions of classes among which none is evidently positive.
CREATE OR REPLACE MACRO __eval_choose_classes() AS
    'for the accuracy or an average of all classes pass average :=, as eval_metrics takes, '
    'or else say which is positive with pos_label :=';

-- Whether `x` has one of the usual types in which __eval_class_fault has nothing to find.
CREATE OR REPLACE MACRO __eval_is_class(x) AS
    typeof([x]) IN ('BOOLEAN[]', 'VARCHAR[]', 'TINYINT[]', 'SMALLINT[]', 'INTEGER[]', 'BIGINT[]');

CREATE OR REPLACE MACRO __eval_class_fault(role, x, otherwise := NULL) AS CASE
    WHEN NOT (__eval_is_number(x) OR __eval_is_text(x) OR typeof(x) IN ('BOOLEAN', '"NULL"')) THEN concat(
        __eval_column(role, x), ' has type ', typeof(x),
        __eval_cast_advice(x, 'label', 'eval_multilabel_metrics', 'BOOLEAN, integer or text')
    )
    WHEN __eval_is_float(x) AND TRY_CAST(x AS DOUBLE) - floor(TRY_CAST(x AS DOUBLE)) <> 0 THEN concat(
        __eval_column(role, x), ' holds ', CASE
            WHEN isnan(TRY_CAST(x AS DOUBLE)) THEN 'NaN; make it NULL to leave the row out'
            WHEN role = 'y_true' THEN __eval_text(x) || ', which is not a class; labels are whole numbers'
            ELSE __eval_text(x) || ', which is not a class; pass threshold :='
        END
    )
    ELSE otherwise
END;

-- `is_coded` says that the label must be 0/1 or -1/1, and `of_classes` that the predictions are labels too.
CREATE OR REPLACE MACRO __eval_uncoded_fault(role, x, is_coded, of_classes) AS
    CASE WHEN is_coded AND if(__eval_is_text(x), x IS NOT NULL, TRY_CAST(x AS DOUBLE) NOT BETWEEN -1 AND 1)
    THEN concat(
        __eval_column(role, x), ' holds ', __eval_show(x), ', not 0/1 or -1/1; ',
        CASE WHEN of_classes THEN __eval_choose_classes() ELSE 'say which is positive with pos_label :=' END
    ) END;

CREATE OR REPLACE MACRO __eval_pos_label_fault(role, x, pos_label, otherwise := NULL) AS CASE
    WHEN pos_label IS NOT NULL AND __eval_given(x) AND NOT __eval_is_list(x) AND __eval_cannot_match(pos_label, x)
    THEN concat(
        'pos_label got ', __eval_show(pos_label), ', which cannot match ', __eval_column(role, x),
        ' of type ', typeof(x), '; pass a label of that type'
    )
    ELSE otherwise
END;

-- `is_binary` says that the label will be read as positive or negative.
CREATE OR REPLACE MACRO __eval_label_fault(role, x, pos_label, is_binary, of_classes := false) AS
    __eval_pos_label_fault(role, x, pos_label, __eval_class_fault(
        role, x, __eval_uncoded_fault(role, x, is_binary AND pos_label IS NULL, of_classes)
    ));

CREATE OR REPLACE MACRO __eval_weight_fault(weight) AS __eval_number_fault('weight', weight, CASE
    WHEN __eval_given(weight) AND (TRY_CAST(weight AS DOUBLE) >= 0 AND isfinite(TRY_CAST(weight AS DOUBLE))) IS NOT true
    THEN concat(
        __eval_column('weight', weight), ' holds ', coalesce(__eval_text(weight), 'null'),
        '; weights must be finite and at least 0, so fill or filter'
    )
END);

CREATE OR REPLACE MACRO __eval_cost_fault(role, cost, chargeable) AS __eval_number_fault(role, cost, CASE
    WHEN __eval_given(cost) AND isfinite(TRY_CAST(cost AS DOUBLE)) IS NOT true THEN CASE WHEN chargeable THEN concat(
        __eval_column(role, cost), ' holds ', coalesce(__eval_text(cost), 'null'),
        ' in a row which could be charged it; fill in a finite cost'
    ) END
END);

CREATE OR REPLACE MACRO __eval_two_costs_fault(costs, fp_cost) AS CASE WHEN costs IS NOT NULL AND __eval_given(fp_cost)
    THEN 'costs replaces tp_cost, fp_cost, fn_cost and tn_cost; pass one kind' END;

-- `actual` is NULL for a row that does not count.
CREATE OR REPLACE MACRO __eval_costs_fault(actual, tp_cost, fp_cost, fn_cost, tn_cost) AS CASE
    WHEN __eval_given(fp_cost) AND __eval_given(fn_cost) THEN least(
        __eval_cost_fault('tp_cost', tp_cost, actual), __eval_cost_fault('fp_cost', fp_cost, NOT actual),
        __eval_cost_fault('fn_cost', fn_cost, actual), __eval_cost_fault('tn_cost', tn_cost, NOT actual)
    )
    WHEN __eval_given(tp_cost) OR __eval_given(fp_cost) OR __eval_given(fn_cost) OR __eval_given(tn_cost)
        THEN 'fp_cost and fn_cost come together; pass both'
END;

-- Of a score and the threshold that makes it a prediction.
CREATE OR REPLACE MACRO __eval_cut_fault(role, y_true, score, threshold) AS
__eval_number_fault(role, score, __eval_number_fault('threshold', threshold, CASE
    WHEN threshold IS NULL AND y_true IS NOT NULL AND score IS NOT NULL
    THEN concat(__eval_column('threshold', threshold), ' holds null; give every scored row a threshold with coalesce')
END));

-- Text matches only text, and numbers match Booleans only as 0 and 1, unless they are `coded` as negative or positive.
CREATE OR REPLACE MACRO __eval_mismatch_fault(role, y_true, y_pred, is_coded) AS CASE
    WHEN __eval_is_text(y_true) <> __eval_is_text(y_pred) AND __eval_given(y_true) AND __eval_given(y_pred)
    THEN concat(
        __eval_column('y_true', y_true), ' is ', typeof(y_true), ' and ', __eval_column(role, y_pred), ' is ',
        typeof(y_pred), ', so they cannot match; cast one of them, or pass threshold := if the prediction is a score'
    )
    WHEN (typeof(y_true) = 'BOOLEAN') <> (typeof(y_pred) = 'BOOLEAN') AND NOT is_coded
        AND (TRY_CAST(y_true AS DOUBLE) NOT BETWEEN 0 AND 1 OR TRY_CAST(y_pred AS DOUBLE) NOT BETWEEN 0 AND 1)
    THEN concat(
        __eval_column('y_true', y_true), ' holds ', __eval_text(y_true), ' and ', __eval_column(role, y_pred),
        ' holds ', __eval_text(y_pred), ', which cannot match; ',
        'compare the number with its positive label to make it Boolean too'
    )
END;

-- With `labels`, a binary call takes any number as a prediction.
CREATE OR REPLACE MACRO __eval_prediction_fault(
    y_true, y_pred, threshold, pos_label, weight, is_binary := false, role := 'y_pred', has_labels := false
) AS __eval_first_of(
    CASE WHEN __eval_given(threshold) THEN __eval_cut_fault(role, y_true, y_pred, threshold)
        ELSE __eval_mismatch_fault(role, y_true, y_pred, is_binary AND pos_label IS NULL)
    END,
    __eval_label_fault('y_true', y_true, pos_label, is_binary OR __eval_given(threshold), NOT __eval_given(threshold)),
    CASE WHEN NOT __eval_given(threshold)
        THEN __eval_label_fault(role, y_pred, pos_label, is_binary AND NOT has_labels, true)
    END,
    __eval_weight_fault(weight)
);

-- `probabilities_for` names the feature that needs scores in [0, 1], if one does.
CREATE OR REPLACE MACRO __eval_probability_fault(role, y_true, y_score, weight, probabilities_for) AS CASE
    WHEN probabilities_for IS NOT NULL AND TRY_CAST(y_score AS DOUBLE) NOT BETWEEN 0 AND 1
    THEN CASE WHEN __eval_is_counted(y_true, y_score, weight) THEN concat(
        __eval_column(role, y_score), ' holds ', __eval_text(y_score), ', outside [0, 1], and ', probabilities_for,
        ' needs probabilities; rescale the scores, for example with a sigmoid'
    ) END
END;

CREATE OR REPLACE MACRO __eval_score_fault(
    y_true, y_score, pos_label, weight, probabilities_for := NULL, role := 'y_score'
) AS __eval_first_of(
    __eval_number_fault(role, y_score), __eval_label_fault('y_true', y_true, pos_label, true),
    __eval_weight_fault(weight), __eval_probability_fault(role, y_true, y_score, weight, probabilities_for)
);

CREATE OR REPLACE MACRO __eval_overflow_fault(total, summed := 'weights') AS CASE WHEN NOT isfinite(total::DOUBLE)
    THEN concat('the ', summed, ' add up to more than a DOUBLE can hold; divide them by a constant') END;

-- The coding that a label shows: 1 for 0/1, 2 for -1/1, or else 0. A Boolean goes with either.
CREATE OR REPLACE MACRO __eval_coding(x) AS CASE
    WHEN typeof(x) = 'BOOLEAN' THEN 0 WHEN TRY_CAST(x AS DOUBLE) = 0 THEN 1 WHEN TRY_CAST(x AS DOUBLE) = -1 THEN 2
    ELSE 0
END;

CREATE OR REPLACE MACRO __eval_coding_fault(y_true) AS concat(
    'found -1 and 0 in y_true column ''', y_true,
    ''' or the predictions, not 0/1 or -1/1; say which is positive with pos_label :='
);
