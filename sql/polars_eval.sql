-- polars_eval: classifier evaluation as DuckDB macros. MIT licence.
-- Generated from the numbered files in sql/ by `polars-eval sql`; edit those, not this.

-- Options: telling whether one was given, reading it exactly, and refusing a bad one.
-- A "fault" is the text of an error, or NULL when all is well. Names that begin with
-- __eval_ are private; they also keep inner names from capturing the caller's columns.

CREATE OR REPLACE MACRO __eval_given(x) AS typeof(x) <> typeof(NULL);

-- 'null', 'boolean', 'integer', 'float', 'text' or 'other'; a constant once bound.
CREATE OR REPLACE MACRO __eval_kind(x) AS coalesce(
    CASE split_part(typeof(x), '(', 1)
        WHEN typeof(NULL) THEN 'null'
        WHEN 'BOOLEAN' THEN 'boolean'
        WHEN 'FLOAT' THEN 'float' WHEN 'DOUBLE' THEN 'float' WHEN 'DECIMAL' THEN 'float'
        WHEN 'VARCHAR' THEN 'text' WHEN 'ENUM' THEN 'text'
    END,
    if(regexp_full_match(typeof(x), 'U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)'), 'integer', 'other')
);

-- A literal such as 0.9136340002842525 is a DECIMAL, whose direct cast can miss the nearest
-- DOUBLE. A threshold would then fall on the wrong side of its own score, so go through text.
CREATE OR REPLACE MACRO __eval_double(x) AS
    CASE WHEN typeof(x) ^@ 'DECIMAL' THEN TRY_CAST(x::VARCHAR AS DOUBLE) ELSE TRY_CAST(x AS DOUBLE) END;

-- A value as a message shows it.
CREATE OR REPLACE MACRO __eval_show(x) AS coalesce(
    if(typeof(x) = 'VARCHAR' OR typeof(x) ^@ 'ENUM', '''' || x::VARCHAR || '''', x::VARCHAR), 'NULL'
);

-- True, unless there is a fault to raise. Use it in WHERE, which is never optimised away.
CREATE OR REPLACE MACRO __eval_ok(fault) AS error(fault) IS NULL;

-- The name of the source, unless an option has a fault. query_table() raises it while binding.
CREATE OR REPLACE MACRO __eval_source(source, fault) AS
    CASE WHEN fault IS NULL THEN source ELSE error(fault) END;

CREATE OR REPLACE MACRO __eval_choice_fault(option, x, choices) AS
    CASE WHEN NOT coalesce(list_contains(choices, x::VARCHAR), false) THEN concat(
        option, ' := ', __eval_show(x), ' is not known; use ''', array_to_string(choices, ''', '''), ''''
    ) END;

-- `ends` is '()', '[]', '(]' or '[)'.
CREATE OR REPLACE MACRO __eval_range_fault(option, x, low, high, ends) AS
    CASE WHEN NOT coalesce(
        TRY_CAST(x AS DOUBLE) BETWEEN low AND high AND typeof(x) NOT IN ('VARCHAR', 'BOOLEAN')
        AND (ends[1] = '[' OR TRY_CAST(x AS DOUBLE) > low) AND (ends[2] = ']' OR TRY_CAST(x AS DOUBLE) < high),
        false
    ) THEN concat(
        option, ' := ', __eval_show(x), ' is out of range; pass a number in ', ends[1], low, ', ', high, ends[2]
    ) END;

CREATE OR REPLACE MACRO __eval_whole_fault(option, x, low, high := 2147483647) AS
    CASE WHEN NOT coalesce(__eval_kind(x) = 'integer' AND TRY_CAST(x AS HUGEINT) BETWEEN low AND high, false)
    THEN concat(
        option, ' := ', __eval_show(x), ' is out of range; pass a whole number from ', low, ' to ', high
    ) END;

CREATE OR REPLACE MACRO __eval_flag_fault(option, x) AS CASE WHEN typeof(x) <> 'BOOLEAN' OR x IS NULL
    THEN concat(option, ' := ', __eval_show(x), ' is not known; use true or false') END;

-- Groups. The `by` columns travel as one struct, __eval_key, which is NULL when there are none.
-- Join on it with IS NOT DISTINCT FROM. To get the one row of an empty, ungrouped table:
--     GROUP BY GROUPING SETS ((__eval_key), ()) HAVING grouping(__eval_key) = __eval_ungrouped("by")

-- None, one or several quoted names, as a list.
CREATE OR REPLACE MACRO __eval_names(names) AS
    CASE WHEN typeof(names) = 'VARCHAR' THEN [names::VARCHAR] ELSE coalesce(TRY_CAST(names AS VARCHAR[]), []) END;

CREATE OR REPLACE MACRO __eval_ungrouped("by") AS (len(__eval_names("by")) = 0)::INTEGER;

-- A NULL struct with these fields. In coalesce() it puts another struct's fields in this order.
CREATE OR REPLACE MACRO __eval_template(names) AS
    from_json('null', to_json(map(names, list_transform(names, lambda __eval_name: 'NULL'))));

CREATE OR REPLACE MACRO __eval_by_fault("by") AS CASE
    WHEN typeof("by") NOT IN ('VARCHAR', 'VARCHAR[]') AND "by"::VARCHAR <> '[]'
        THEN concat('by := ', "by"::VARCHAR, ' is not a list of names; write it like by := [''country'']')
    WHEN list_unique(list_transform(__eval_names("by"), lambda __eval_name: lower(__eval_name))) < len(__eval_names("by"))
        THEN concat('by := ', "by"::VARCHAR, ' lists a column twice, or NULL; list each column once')
END;

-- The source's columns and __eval_key, unless an option has a `fault`.
CREATE OR REPLACE MACRO __eval_keyed(source, "by", fault := NULL) AS TABLE
SELECT * EXCLUDE (__eval_all, __eval_packed), CASE WHEN __eval_ungrouped("by") = 0 THEN coalesce(
    __eval_template(list_concat(__eval_names("by"), ['__eval_all'])), __eval_packed
) END AS __eval_key
FROM (
    -- The sentinel keeps the struct from being empty.
    SELECT *, struct_pack(*COLUMNS(list_concat(__eval_names("by"), ['__eval_all']))) AS __eval_packed
    FROM (SELECT *, true AS __eval_all FROM query_table(__eval_source(source, coalesce(fault, __eval_by_fault("by")))))
);

-- `struct_type` is the text of a struct's type, whose field names are the result's columns.
CREATE OR REPLACE MACRO __eval_clash_fault("by", struct_type) AS
    'by column ''' || list_filter(
        __eval_names("by"),
        lambda __eval_name: list_contains(regexp_extract_all(struct_type, '[(,] ?"?(\w+)"? ', 1), lower(__eval_name))
    )[1] || ''' is named like a result column; rename it first';

-- The last step of every verb: `result` names a table of __eval_key, __eval_order and the result's columns.
CREATE OR REPLACE MACRO __eval_finish(result, "by") AS TABLE
SELECT * EXCLUDE (__eval_all, __eval_key, __eval_order, __eval_own)
FROM (
    SELECT unnest(__eval_key), *, struct_pack(*COLUMNS(* EXCLUDE (__eval_key, __eval_order))) AS __eval_own
    FROM query_table(result)
)
WHERE __eval_ok(__eval_clash_fault("by", typeof(__eval_own)))
ORDER BY __eval_key ASC NULLS LAST, __eval_order ASC;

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

-- What can be wrong with a row. Each macro gives the error's text, or NULL.
-- They take the caller's own expressions, because alias() reads the column's name from them.

CREATE OR REPLACE MACRO __eval_column(role, x) AS concat(role, ' column ''', alias(x), '''');

CREATE OR REPLACE MACRO __eval_is_quoted(x) AS typeof(x) = 'VARCHAR' AND alias(x) ^@ '''' AND alias(x) = '''' || x::VARCHAR || '''';

CREATE OR REPLACE MACRO __eval_quoted_message(role, x) AS
    concat(role, ' got the text ', alias(x), ', not a column; write the name without single quotes');

CREATE OR REPLACE MACRO __eval_quoted_fault(role, x) AS CASE WHEN __eval_is_quoted(x) THEN __eval_quoted_message(role, x) END;

CREATE OR REPLACE MACRO __eval_number_fault(role, x) AS CASE
    WHEN __eval_is_quoted(x) THEN __eval_quoted_message(role, x)
    WHEN __eval_kind(x) IN ('text', 'other')
        THEN concat(__eval_column(role, x), ' has type ', typeof(x), ', not a number; cast it to DOUBLE')
    WHEN typeof(x) IN ('FLOAT', 'DOUBLE') AND isnan(TRY_CAST(x AS DOUBLE))
        THEN __eval_column(role, x) || ' holds NaN; replace it, for example with nullif(x, ''NaN''::DOUBLE)'
END;

-- `is_binary` says that the label will be read as positive or negative.
CREATE OR REPLACE MACRO __eval_label_fault(role, x, pos_label, is_binary) AS CASE
    WHEN __eval_is_quoted(x) THEN __eval_quoted_message(role, x)
    WHEN __eval_kind(x) = 'other'
        THEN concat(__eval_column(role, x), ' has type ', typeof(x), '; cast it to BOOLEAN, integer or text')
    WHEN pos_label IS NOT NULL AND __eval_given(x) AND (
        __eval_is_text(x) <> __eval_is_text(pos_label)
        OR NOT __eval_is_text(x) AND TRY_CAST(pos_label AS DOUBLE) % 1 IS DISTINCT FROM 0
        OR typeof(x) = 'BOOLEAN' AND TRY_CAST(pos_label AS DOUBLE) NOT IN (0, 1)
    ) THEN concat(
        'pos_label got ', __eval_show(pos_label), ', which cannot match ', __eval_column(role, x),
        ' of type ', typeof(x), '; pass a label of that type'
    )
    WHEN __eval_kind(x) = 'float' AND TRY_CAST(x AS DOUBLE) - floor(TRY_CAST(x AS DOUBLE)) <> 0 THEN concat(
        __eval_column(role, x), ' holds ', CASE
            WHEN isnan(TRY_CAST(x AS DOUBLE)) THEN 'NaN; make it NULL to leave the row out'
            WHEN role = 'y_true' THEN x::VARCHAR || ', which is not a class; labels are whole numbers'
            ELSE x::VARCHAR || ', which is not a class; pass threshold :='
        END
    )
    WHEN is_binary AND pos_label IS NULL
        AND CASE WHEN __eval_is_text(x) THEN x IS NOT NULL ELSE abs(TRY_CAST(x AS DOUBLE)) > 1 END
    THEN concat(
        __eval_column(role, x), ' holds ', __eval_show(x), ', not 0/1 or -1/1; say which is positive with ',
        'pos_label := (for more than two classes, see average := in eval_metrics)'
    )
END;

-- Text matches only text, and numbers match Booleans only as 0 and 1, or by the default coding.
CREATE OR REPLACE MACRO __eval_match_fault(y_true, y_pred, is_coded, role := 'y_pred') AS CASE
    WHEN __eval_is_text(y_true) <> __eval_is_text(y_pred) AND __eval_given(y_true) AND __eval_given(y_pred) THEN concat(
        __eval_column('y_true', y_true), ' is ', typeof(y_true), ' and ', __eval_column(role, y_pred), ' is ',
        typeof(y_pred), ', so they cannot match; cast one of them, or pass threshold := if the prediction is a score'
    )
    WHEN (typeof(y_true) = 'BOOLEAN') <> (typeof(y_pred) = 'BOOLEAN') AND NOT is_coded
        AND (TRY_CAST(y_true AS DOUBLE) NOT BETWEEN 0 AND 1 OR TRY_CAST(y_pred AS DOUBLE) NOT BETWEEN 0 AND 1)
    THEN concat(
        __eval_column('y_true', y_true), ' holds ', y_true::VARCHAR, ' and ', __eval_column(role, y_pred), ' holds ', y_pred::VARCHAR,
        ', which cannot match; cast one of them'
    )
END;

CREATE OR REPLACE MACRO __eval_weight_fault(weight) AS CASE WHEN __eval_given(weight) THEN coalesce(
    __eval_number_fault('weight', weight),
    CASE WHEN NOT coalesce(TRY_CAST(weight AS DOUBLE) >= 0 AND isfinite(TRY_CAST(weight AS DOUBLE)), false) THEN concat(
        __eval_column('weight', weight), ' holds ', coalesce(weight::VARCHAR, 'null'),
        '; weights must be finite and at least 0, so fill or filter'
    ) END
) END;

CREATE OR REPLACE MACRO __eval_cost_fault(role, cost, chargeable) AS CASE WHEN __eval_given(cost) THEN coalesce(
    __eval_number_fault(role, cost),
    CASE WHEN chargeable AND NOT coalesce(isfinite(TRY_CAST(cost AS DOUBLE)), false) THEN concat(
        __eval_column(role, cost), ' holds ', coalesce(cost::VARCHAR, 'null'),
        ' in a row which could be charged it; fill in a finite cost'
    ) END
) END;

-- `actual` is NULL for a row that does not count.
CREATE OR REPLACE MACRO __eval_costs_fault(actual, tp_cost, fp_cost, fn_cost, tn_cost) AS CASE
    WHEN __eval_given(fp_cost) AND __eval_given(fn_cost) THEN coalesce(
        __eval_cost_fault('tp_cost', tp_cost, actual), __eval_cost_fault('fp_cost', fp_cost, NOT actual),
        __eval_cost_fault('fn_cost', fn_cost, actual), __eval_cost_fault('tn_cost', tn_cost, NOT actual)
    )
    WHEN __eval_given(tp_cost) OR __eval_given(fp_cost) OR __eval_given(fn_cost) OR __eval_given(tn_cost)
        THEN 'fp_cost and fn_cost come together; pass both'
END;

CREATE OR REPLACE MACRO __eval_counts(y_true, output, weight) AS
    y_true IS NOT NULL AND output IS NOT NULL AND __eval_weight(weight) > 0;

CREATE OR REPLACE MACRO __eval_prediction_fault(y_true, y_pred, threshold, pos_label, weight, is_binary, role := 'y_pred') AS coalesce(
    CASE WHEN NOT __eval_given(threshold) THEN __eval_match_fault(y_true, y_pred, is_binary AND pos_label IS NULL, role) END,
    __eval_label_fault('y_true', y_true, pos_label, is_binary OR __eval_given(threshold)),
    CASE WHEN __eval_given(threshold) THEN coalesce(
        __eval_number_fault(role, y_pred),
        __eval_number_fault('threshold', threshold),
        CASE WHEN threshold IS NULL AND y_true IS NOT NULL AND y_pred IS NOT NULL
            THEN __eval_column('threshold', threshold) || ' holds null; give every scored row a threshold with coalesce'
        END
    ) ELSE __eval_label_fault(role, y_pred, pos_label, is_binary) END,
    __eval_weight_fault(weight)
);

-- `probabilities_for` names the feature that needs scores in [0, 1], if one does.
CREATE OR REPLACE MACRO __eval_score_fault(y_true, y_score, pos_label, weight, probabilities_for := NULL, role := 'y_score') AS coalesce(
    __eval_number_fault(role, y_score),
    __eval_label_fault('y_true', y_true, pos_label, true),
    __eval_weight_fault(weight),
    CASE WHEN probabilities_for IS NOT NULL AND TRY_CAST(y_score AS DOUBLE) NOT BETWEEN 0 AND 1
        AND __eval_counts(y_true, y_score, weight)
    THEN concat(
        __eval_column(role, y_score), ' holds ', y_score::VARCHAR, ', outside [0, 1], and ', probabilities_for,
        ' needs probabilities; rescale the scores, for example with a sigmoid'
    ) END
);

CREATE OR REPLACE MACRO __eval_coding_fault(described) AS
    'found -1 and 0 in ' || described || ', not 0/1 or -1/1; say which is positive with pos_label :=';

-- From the caller's source to checked rows. The caller's expressions are bound here and nowhere
-- else, in queries with no CTE and no name that could capture them. Each source is scanned once.

-- A label as the checks of the whole table need it, in as few bytes as possible.
CREATE OR REPLACE MACRO __eval_seen(x, pos_label) AS struct_extract(
    {code: TRY_CAST(x AS TINYINT), label: __eval_label(x)},
    CASE WHEN pos_label IS NULL THEN 'code' ELSE 'label' END
);

-- Which type the classes take: BOOLEAN for a binary question, else the one that both columns share.
CREATE OR REPLACE MACRO __eval_class_type(y_true, y_pred, is_binary) AS CASE
    WHEN is_binary OR 'BOOLEAN' IN (typeof(y_true), typeof(y_pred)) THEN 'flag'
    WHEN __eval_kind(y_true) IN ('integer', 'float') AND __eval_kind(y_pred) IN ('integer', 'float') THEN 'number'
    ELSE 'label'
END;

-- struct_extract() picks a type while binding; DuckDB 1.4 cannot wrap that in a scalar macro.
-- An amount is a row's weight, typed as counts are reported: BIGINT without weights, else DOUBLE.
-- Both row macros give __eval_key, actual, the model's output, amount, `flagged` and `passed` (the
-- row's weighted cost under each prediction), `seen` for __eval_verdict, and the caller's `extra`.
-- `fault` is about constant options; `row_fault` may look at the source's columns.
CREATE OR REPLACE MACRO __eval_prediction_rows(
    source, y_true, y_pred, threshold, pos_label, weight, "by", is_binary,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL,
    fault := NULL, row_fault := NULL, extra := NULL, role := 'y_pred'
) AS TABLE
SELECT
    __eval_key, __eval_pair.actual, __eval_pair.predicted, __eval_amount AS amount,
    __eval_flagged * __eval_amount AS flagged, __eval_passed * __eval_amount AS passed,
    __eval_binary AS binarised, CASE WHEN __eval_binary THEN __eval_seen END AS seen, __eval_extra AS extra
FROM (
    SELECT
        __eval_key,
        is_binary OR __eval_given(threshold) OR pos_label IS NOT NULL AS __eval_binary,
        struct_extract({
            flag: {actual: __eval_positive(y_true, pos_label), predicted: __eval_flagged(y_pred, threshold, pos_label)},
            label: {actual: y_true::VARCHAR, predicted: y_pred::VARCHAR},
            number: {actual: y_true, predicted: y_pred}
        }, __eval_class_type(y_true, y_pred, is_binary OR __eval_given(threshold) OR pos_label IS NOT NULL)) AS __eval_pair,
        struct_extract({one: 1::BIGINT, given: __eval_weight(weight)}, if(__eval_given(weight), 'given', 'one')) AS __eval_amount,
        __eval_charge(__eval_positive(y_true, pos_label), true, tp_cost, fp_cost, fn_cost, tn_cost) AS __eval_flagged,
        __eval_charge(__eval_positive(y_true, pos_label), false, tp_cost, fp_cost, fn_cost, tn_cost) AS __eval_passed,
        -- A Boolean goes with either coding of numbers.
        {
            y: CASE WHEN typeof(y_true) <> 'BOOLEAN' OR pos_label IS NOT NULL THEN __eval_seen(y_true, pos_label) END,
            p: CASE WHEN (typeof(y_pred) <> 'BOOLEAN' OR pos_label IS NOT NULL) AND NOT __eval_given(threshold)
                THEN __eval_seen(y_pred, pos_label)
            END
        } AS __eval_seen,
        extra AS __eval_extra,
        coalesce(
            row_fault,
            __eval_prediction_fault(y_true, y_pred, threshold, pos_label, weight, is_binary, role),
            __eval_costs_fault(
                CASE WHEN __eval_counts(y_true, y_pred, weight) THEN __eval_positive(y_true, pos_label) END,
                tp_cost, fp_cost, fn_cost, tn_cost
            )
        ) AS __eval_fault
    FROM __eval_keyed(source, "by", fault)
)
WHERE __eval_ok(__eval_fault);

-- `only_if` is a constant that may test the types of the source's columns; false gives no rows.
CREATE OR REPLACE MACRO __eval_score_rows(
    source, y_true, y_score, pos_label, weight, "by",
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, probabilities_for := NULL,
    fault := NULL, row_fault := NULL, extra := NULL, role := 'y_score', only_if := true
) AS TABLE
SELECT
    __eval_key, __eval_actual AS actual, __eval_score AS score, __eval_amount AS amount,
    __eval_flagged * __eval_amount AS flagged, __eval_passed * __eval_amount AS passed,
    __eval_seen AS seen, __eval_extra AS extra
FROM (
    SELECT
        __eval_key,
        __eval_positive(y_true, pos_label) AS __eval_actual,
        y_score AS __eval_score,
        struct_extract({one: 1::BIGINT, given: __eval_weight(weight)}, if(__eval_given(weight), 'given', 'one')) AS __eval_amount,
        __eval_charge(__eval_positive(y_true, pos_label), true, tp_cost, fp_cost, fn_cost, tn_cost) AS __eval_flagged,
        __eval_charge(__eval_positive(y_true, pos_label), false, tp_cost, fp_cost, fn_cost, tn_cost) AS __eval_passed,
        __eval_seen(y_true, pos_label) AS __eval_seen,
        extra AS __eval_extra,
        coalesce(
            row_fault,
            __eval_score_fault(y_true, y_score, pos_label, weight, probabilities_for, role),
            __eval_costs_fault(
                CASE WHEN __eval_counts(y_true, y_score, weight) THEN __eval_positive(y_true, pos_label) END,
                tp_cost, fp_cost, fn_cost, tn_cost
            )
        ) AS __eval_fault
    FROM __eval_keyed(source, "by", fault)
    WHERE only_if
)
WHERE __eval_ok(__eval_fault);

-- One row, unless the table's labels, taken together, show a mistake. `seen` names a table whose
-- column `label` holds what the rows saw. Put it first in FROM, beside the tally that it guards.
-- The source is only bound, to word the error: LIMIT 0 reads no rows.
CREATE OR REPLACE MACRO __eval_verdict(seen, source, y_true, pos_label) AS TABLE
SELECT true AS __eval_sound
FROM
    (
        SELECT __eval_column('y_true', y_true) AS __eval_described
        FROM (SELECT 1 AS __eval_one) LEFT JOIN (FROM query_table(source) LIMIT 0) ON true
    ),
    (
        SELECT list_sort(list(DISTINCT label::VARCHAR) FILTER (label IS NOT NULL), 'ASC') AS __eval_labels
        FROM query_table(seen)
    )
WHERE __eval_ok(CASE
    WHEN pos_label IS NULL AND list_has_all(__eval_labels, ['-1', '0'])
        THEN __eval_coding_fault(__eval_described || ' or the predictions')
    WHEN len(__eval_labels) > 1 AND NOT list_contains(__eval_labels, __eval_label(pos_label)) THEN concat(
        'pos_label ', __eval_show(pos_label), ' does not occur in ', __eval_described, ' or the predictions; pass one of ''',
        array_to_string(__eval_labels[:10], ''', '''), '''', CASE WHEN len(__eval_labels) > 10 THEN ' or more' END
    )
END);

-- The two tallies. Nearly every verb is a formula over one of them.

-- Cells: per group and pair of classes, `amount`, the costs, n and n_dropped. Every group has a
-- row, even if nothing in it counts: such rows have NULL classes and no amount.
CREATE OR REPLACE MACRO __eval_cells(
    source, y_true, y_pred, threshold, pos_label, weight, "by", is_binary,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, fault := NULL, row_fault := NULL
) AS TABLE
WITH __eval_raw AS MATERIALIZED (
    SELECT
        __eval_key, actual, predicted, seen, binarised, extra AS priced,
        cast_to_type(sum(amount), min(amount)) AS amount, count(*) AS size,
        sum(flagged) FILTER (amount > 0) AS flagged, sum(passed) FILTER (amount > 0) AS passed
    FROM __eval_prediction_rows(
        source, y_true, y_pred, threshold, pos_label, weight, "by", is_binary,
        tp_cost, fp_cost, fn_cost, tn_cost, fault, row_fault, extra := __eval_given(fp_cost)
    )
    GROUP BY ALL
),
__eval_seen AS (SELECT unnest([seen.y, seen.p]) AS label FROM __eval_raw),
__eval_marked AS (
    SELECT *, actual IS NOT NULL AND predicted IS NOT NULL AS kept, kept AND amount > 0 AS counted FROM __eval_raw
    UNION ALL BY NAME
    SELECT 0::BIGINT AS size, true AS kept, false AS counted WHERE __eval_ungrouped("by") = 1
)
SELECT
    __eval_key,
    -- Each CASE also gives the two columns one type.
    CASE WHEN counted THEN coalesce(c.actual, c.predicted) END AS actual,
    CASE WHEN counted THEN coalesce(c.predicted, c.actual) END AS predicted,
    cast_to_type(coalesce(sum(c.amount) FILTER (counted), 0), min(c.amount)) AS amount,
    sum(c.flagged) FILTER (counted) AS flagged, sum(c.passed) FILTER (counted) AS passed,
    coalesce(sum(size) FILTER (kept), 0)::BIGINT AS n, coalesce(sum(size) FILTER (NOT kept), 0)::BIGINT AS n_dropped,
    bool_or(c.binarised) AS binarised, bool_or(c.priced) AS priced
FROM __eval_verdict('__eval_seen', source, y_true, pos_label), __eval_marked c
GROUP BY 1, 2, 3;

-- A sum of amounts, in their own type and 0 when empty.
CREATE OR REPLACE MACRO __eval_total(amount, condition := true) AS
    cast_to_type(coalesce(sum(amount) FILTER (condition), 0), min(amount));

-- Amounts: per group and distinct score, `pos`, `neg` and the costs. `resolution` or `limits` pool
-- the scores into buckets, each under its lowest score. Every group also has one row with a NULL
-- score and no amounts, which holds n, n_dropped and the totals `positives` and `negatives`.
CREATE OR REPLACE MACRO __eval_amounts(
    source, y_true, y_score, pos_label, weight, "by", resolution := NULL, limits := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL,
    probabilities_for := NULL, fault := NULL, only_if := true
) AS TABLE
WITH __eval_raw AS MATERIALIZED (
    SELECT
        __eval_key, seen, grouping(seen) = 0 AS is_label, bucket, min(score) FILTER (counted) AS score,
        __eval_total(amount, counted AND actual) AS pos, __eval_total(amount, counted AND NOT actual) AS neg,
        sum(flagged) FILTER (counted) AS flagged, sum(passed) FILTER (counted) AS passed,
        count(*) FILTER (kept) AS n, count(*) FILTER (NOT kept) AS n_dropped
    FROM (
        SELECT
            *, actual IS NOT NULL AND score IS NOT NULL AS kept, kept AND amount > 0 AS counted,
            CASE
                WHEN resolution IS NOT NULL THEN floor(__eval_double(score) * TRY_CAST(resolution AS DOUBLE))
                WHEN limits IS NOT NULL THEN len(list_filter(limits::DOUBLE[], lambda __eval_limit: __eval_reaches(score, __eval_limit)))
            END AS bucket,
            CASE WHEN resolution IS NULL AND limits IS NULL THEN score END AS exact
        FROM __eval_score_rows(
            source, y_true, y_score, pos_label, weight, "by", tp_cost, fp_cost, fn_cost, tn_cost,
            CASE WHEN resolution IS NULL THEN probabilities_for ELSE 'resolution' END,
            coalesce(fault, CASE WHEN resolution IS NOT NULL THEN __eval_whole_fault('resolution', resolution, 1) END),
            only_if := only_if
        )
    )
    GROUP BY GROUPING SETS ((__eval_key, bucket, exact), (seen))
),
__eval_seen AS (SELECT seen AS label FROM __eval_raw WHERE is_label)
SELECT __eval_key, bucket, score, pos, neg, flagged, passed FROM __eval_raw WHERE NOT is_label AND score IS NOT NULL
UNION ALL BY NAME
SELECT sizes.* FROM __eval_verdict('__eval_seen', source, y_true, pos_label), (
    SELECT
        __eval_key, 0::BIGINT AS pos, 0::BIGINT AS neg, __eval_total(r.pos) AS positives, __eval_total(r.neg) AS negatives,
        coalesce(sum(n), 0)::BIGINT AS n, coalesce(sum(n_dropped), 0)::BIGINT AS n_dropped
    FROM __eval_raw r WHERE NOT is_label
    GROUP BY GROUPING SETS ((__eval_key), ()) HAVING grouping(__eval_key) = __eval_ungrouped("by")
) sizes;

-- Steps: the named amounts with their running cells and cost, from the highest score down.
-- The row with no score comes first, as __eval_order 1: it flags nothing. Every row gets its totals.
-- Sums from the far end are slow, so take from here only what you need: the rest is planned away.
CREATE OR REPLACE MACRO __eval_steps(amounts, priced := false) AS TABLE
SELECT * EXCLUDE (spent), CASE WHEN priced THEN spent ELSE fp + fn END AS cost
FROM (
    SELECT
        * REPLACE (first_value(a.positives) OVER above AS positives, first_value(a.negatives) OVER above AS negatives),
        row_number() OVER down AS __eval_order, coalesce(__eval_double(score), 'inf'::DOUBLE) AS threshold,
        cast_to_type(sum(pos) OVER above, pos) AS tp, cast_to_type(sum(neg) OVER above, neg) AS fp,
        -- The total less a running sum is exact for counts, but would leave dust of weights.
        CASE WHEN typeof(pos) = 'DOUBLE' THEN cast_to_type(coalesce(sum(pos) OVER below, 0), pos)
            ELSE first_value(a.positives) OVER above - tp END AS fn,
        CASE WHEN typeof(pos) = 'DOUBLE' THEN cast_to_type(coalesce(sum(neg) OVER below, 0), neg)
            ELSE first_value(a.negatives) OVER above - fp END AS tn,
        coalesce(sum(flagged) OVER above, 0) + coalesce(sum(passed) OVER below, 0) AS spent
    FROM query_table(amounts) a
    WINDOW
        down AS (PARTITION BY __eval_key ORDER BY score DESC NULLS FIRST),
        above AS (down ROWS UNBOUNDED PRECEDING),
        below AS (down ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)
);

-- The metrics of the four cells, and what options need to know about them.

-- Division, NULL where the answer is undefined.
CREATE OR REPLACE MACRO __eval_ratio(numerator, denominator) AS numerator::DOUBLE / nullif(denominator::DOUBLE, 0);

-- The cells must be DOUBLE: products of counts outgrow every integer type.
CREATE OR REPLACE MACRO __eval_formulas(tp, fp, fn, tn, beta2) AS {
    accuracy: __eval_ratio(tp + tn, tp + fp + fn + tn),
    error_rate: __eval_ratio(fp + fn, tp + fp + fn + tn),
    balanced_accuracy: (__eval_ratio(tp, tp + fn) + __eval_ratio(tn, tn + fp)) / 2,
    prevalence: __eval_ratio(tp + fn, tp + fp + fn + tn),
    "precision": __eval_ratio(tp, tp + fp),
    recall: __eval_ratio(tp, tp + fn),
    specificity: __eval_ratio(tn, tn + fp),
    npv: __eval_ratio(tn, tn + fn),
    fpr: __eval_ratio(fp, fp + tn),
    fnr: __eval_ratio(fn, fn + tp),
    fdr: __eval_ratio(fp, fp + tp),
    false_omission_rate: __eval_ratio(fn, fn + tn),
    f1: __eval_ratio(2 * tp, 2 * tp + fn + fp),
    fbeta: __eval_ratio((1 + beta2) * tp, (1 + beta2) * tp + beta2 * fn + fp),
    jaccard: __eval_ratio(tp, tp + fp + fn),
    mcc: __eval_ratio(tp * tn - fp * fn, sqrt(((tp + fn) * (tn + fp)) * ((tp + fp) * (tn + fn)))),
    kappa: __eval_ratio(2 * (tp * tn - fp * fn), (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)),
    informedness: __eval_ratio(tp * tn - fp * fn, (tp + fn) * (tn + fp)),
    markedness: __eval_ratio(tp * tn - fp * fn, (tp + fp) * (tn + fn)),
    lr_positive: __eval_ratio(__eval_ratio(tp, tp + fn), __eval_ratio(fp, fp + tn)),
    lr_negative: __eval_ratio(__eval_ratio(fn, fn + tp), __eval_ratio(tn, tn + fp)),
    diagnostic_odds_ratio: __eval_ratio(tp * tn, fp * fn),
    predicted_positive_rate: __eval_ratio(tp + fp, tp + fp + fn + tn)
};

-- The same from cells of any type. Naming one field leaves the others uncomputed.
CREATE OR REPLACE MACRO __eval_rates(tp, fp, fn, tn, beta := 1) AS
    __eval_formulas(tp::DOUBLE, fp::DOUBLE, fn::DOUBLE, tn::DOUBLE, TRY_CAST(beta AS DOUBLE) ** 2);

-- Every metric as a struct, from aggregates. list_transform() acts as a "let", so each is pasted in once.
CREATE OR REPLACE MACRO __eval_glossary(tp, fp, fn, tn, beta := 1) AS list_transform(
    [{tp: tp::DOUBLE, fp: fp::DOUBLE, fn: fn::DOUBLE, tn: tn::DOUBLE, beta2: TRY_CAST(beta AS DOUBLE) ** 2}],
    lambda __eval_c: __eval_formulas(__eval_c['tp'], __eval_c['fp'], __eval_c['fn'], __eval_c['tn'], __eval_c['beta2'])
)[1];

-- The named table of `tp, fp, fn, tn`, followed by every metric as a column.
CREATE OR REPLACE MACRO __eval_with_glossary(cells, beta) AS TABLE
SELECT * EXCLUDE (__eval_rates), unnest(__eval_rates)
FROM (SELECT *, __eval_rates(tp, fp, fn, tn, beta) AS __eval_rates FROM query_table(cells));

CREATE OR REPLACE MACRO __eval_glossary_names() AS [
    'accuracy', 'error_rate', 'balanced_accuracy', 'prevalence', 'precision', 'recall', 'specificity', 'npv', 'fpr',
    'fnr', 'fdr', 'false_omission_rate', 'f1', 'fbeta', 'jaccard', 'mcc', 'kappa', 'informedness', 'markedness',
    'lr_positive', 'lr_negative', 'diagnostic_odds_ratio', 'predicted_positive_rate'
];

CREATE OR REPLACE MACRO __eval_canonical(name) AS coalesce(MAP {
    'sensitivity': 'recall', 'tpr': 'recall', 'hit_rate': 'recall', 'tnr': 'specificity', 'ppv': 'precision',
    'fall_out': 'fpr', 'miss_rate': 'fnr', 'youden': 'informedness'
}[name::VARCHAR], name::VARCHAR);

-- 1 if higher is better, -1 if lower is, NULL if neither. Takes a canonical name.
CREATE OR REPLACE MACRO __eval_direction(name) AS CASE
    WHEN name IN (
        'error_rate', 'fpr', 'fnr', 'fdr', 'false_omission_rate', 'lr_negative', 'total_cost', 'mean_cost', 'log_loss', 'brier'
    ) THEN -1
    WHEN name NOT IN ('prevalence', 'predicted_positive_rate') THEN 1
END;

CREATE OR REPLACE MACRO __eval_beta_fault(beta) AS __eval_range_fault('beta', beta, 0, 'inf'::DOUBLE, '()');

-- What one step, or one row, adds to each metric of scores.

-- Pairs ranked correctly, where a pair within one step counts as `tie`. Divide by all pairs.
CREATE OR REPLACE MACRO __eval_wins(pos, neg, tp, tie := 0.5) AS neg::DOUBLE * (tp - (1 - tie) * pos::DOUBLE);

-- Divide the sum by the positives for the average precision.
CREATE OR REPLACE MACRO __eval_precision_gain(pos, tp, fp) AS pos * __eval_ratio(tp, tp + fp);

-- Divide the largest by all pairs for the KS statistic.
CREATE OR REPLACE MACRO __eval_gap(tp, fp, positives, negatives) AS abs(tp::DOUBLE * negatives - fp::DOUBLE * positives);

-- A ratio that rounding must not push out of [0, 1]. least() and greatest() would hide a NULL.
CREATE OR REPLACE MACRO __eval_share(part, whole) AS __eval_ratio(least(greatest(part, 0), whole), whole);

CREATE OR REPLACE MACRO __eval_gini(auc) AS 2 * auc - 1;

-- The area under a segment that starts at (x, y) and moves by (dx, dy), as far as x = stop.
CREATE OR REPLACE MACRO __eval_area(x, y, dx, dy, stop) AS
    greatest(least(dx, stop - x), 0) * (y + __eval_ratio(dy * greatest(least(dx, stop - x), 0), 2 * dx));

-- Rescale a partial area so that chance is 0.5 and perfect is 1.
CREATE OR REPLACE MACRO __eval_mcclish(area, width) AS (1 + (area - width * width / 2) / (width - width * width / 2)) / 2;

CREATE OR REPLACE MACRO __eval_log_loss(actual, score) AS
    -ln(least(greatest(CASE WHEN actual THEN score ELSE 1 - score END, 2 ** -52), 1 - 2 ** -52));

CREATE OR REPLACE MACRO __eval_brier(actual, score) AS (score - actual::DOUBLE) ** 2;

-- The bin whose edges hold a score: closed on the left, the last on both sides. Flooring the
-- product would put 0.29 below the edge 29 / 100, so test the nearest edge.
CREATE OR REPLACE MACRO __eval_uniform_bin(score, bins) AS
    least(greatest(round(score * bins) - (score < round(score * bins) / bins)::INTEGER, 0), bins - 1)::BIGINT;

-- Bin a step by the weight before it. The nudge keeps one that begins on an edge from rounding down.
CREATE OR REPLACE MACRO __eval_quantile_bin(before, total, bins) AS
    least(floor(bins * (before::DOUBLE / total + 1e-12)), bins - 1)::BIGINT;

-- Classes: the `labels` option, and each class against the rest.

CREATE OR REPLACE MACRO __eval_labels_fault(labels) AS CASE
    WHEN labels IS NULL THEN NULL
    WHEN typeof(labels) NOT LIKE '%[]' THEN concat('labels got ', __eval_show(labels), '; pass a list of labels')
    WHEN list_unique(TRY_CAST(labels AS VARCHAR[])) < greatest(len(TRY_CAST(labels AS VARCHAR[])), 1)
        THEN concat('labels got ', labels::VARCHAR, '; list at least one class, and each once')
END;

-- Each group's classes that count, as `label`, with their `place` in the order of the result:
-- `labels` if given, else those that occur, else with `both_booleans`, false and true.
CREATE OR REPLACE MACRO __eval_classes(cells, labels, both_booleans) AS TABLE
WITH __eval_counted AS (FROM query_table(cells) WHERE amount > 0),
__eval_listed AS (
    SELECT __eval_key, example, unnest(list) AS given, unnest(range(len(list))) AS place
    FROM (
        SELECT __eval_key, min(actual) AS example, CASE
            WHEN labels IS NOT NULL THEN struct_extract(
                {list: labels, other: [NULL]}, CASE WHEN typeof(labels) LIKE '%[]' THEN 'list' ELSE 'other' END
            )
        END AS list
        FROM __eval_counted GROUP BY __eval_key
    )
)
SELECT __eval_key, cast_to_type(__eval_label(given), example) AS label, place
FROM __eval_listed
WHERE __eval_ok(CASE
    WHEN __eval_is_text(given) <> __eval_is_text(example)
        OR NOT __eval_is_text(given) AND TRY_CAST(given AS DOUBLE) % 1 IS DISTINCT FROM 0
        OR typeof(example) = 'BOOLEAN' AND TRY_CAST(given AS DOUBLE) NOT IN (0, 1)
    THEN concat('labels got ', __eval_show(given), ', which cannot match classes of type ', typeof(example), '; pass labels of that type')
END)
UNION ALL
SELECT DISTINCT __eval_key, unnest(CASE
    WHEN both_booleans AND typeof(actual) = 'BOOLEAN' THEN [cast_to_type('0', actual), cast_to_type('1', actual)]
    ELSE [actual, predicted]
END), 0
FROM __eval_counted WHERE labels IS NULL;

-- `label, tp, fp, fn, tn` for each class that occurs or is listed; `place` is NULL for one that `labels` omits.
-- The work grows with the pairs that occur, never with the square of the classes.
CREATE OR REPLACE MACRO __eval_one_against_rest(cells, labels) AS TABLE
WITH __eval_pairs AS (FROM query_table(cells) WHERE amount > 0),
__eval_sides AS (
    SELECT __eval_key, actual AS label, amount, CASE WHEN actual = predicted THEN 'tp' ELSE 'fn' END AS cell FROM __eval_pairs
    UNION ALL BY NAME
    SELECT __eval_key, predicted AS label, amount, 'fp' AS cell FROM __eval_pairs WHERE actual <> predicted
    UNION ALL BY NAME
    FROM __eval_classes(cells, labels, false)
),
__eval_sums AS (
    SELECT
        __eval_key, label, min(place) AS place, count(cell) AS pairs, __eval_total(amount, cell = 'tp') AS tp,
        __eval_total(amount, cell = 'fp') AS fp, __eval_total(amount, cell = 'fn') AS fn
    FROM __eval_sides GROUP BY __eval_key, label
)
SELECT
    s.__eval_key, label, place, tp, fp, fn,
    -- Subtracting weights leaves rounding dust where the answer is 0; counting pairs does not.
    CASE WHEN pairs < all_pairs THEN greatest(total - tp - fp - fn, 0) ELSE 0 END AS tn
FROM __eval_sums s
JOIN (SELECT __eval_key, __eval_total(amount) AS total, count(*) AS all_pairs FROM __eval_pairs GROUP BY __eval_key) t
    ON s.__eval_key IS NOT DISTINCT FROM t.__eval_key;

-- The confusion matrix.

CREATE OR REPLACE MACRO eval_confusion(
    source, y_true, y_pred, labels := NULL, normalize := 'all',
    threshold := NULL, pos_label := NULL, weight := NULL, "by" := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (
    FROM __eval_cells('__eval_from', y_true, y_pred, threshold, pos_label, weight, "by", false, fault := coalesce(
        __eval_choice_fault('normalize', normalize, ['all', 'actual', 'predicted']), __eval_labels_fault(labels)
    ))
),
__eval_any_classes AS MATERIALIZED (FROM __eval_classes('__eval_tally', labels, true)),
-- An id column passed by mistake must be refused before its square is built.
__eval_few_classes AS MATERIALIZED (
    FROM __eval_any_classes WHERE (
        SELECT __eval_ok(CASE WHEN count(DISTINCT label) > 5000 THEN
            'y_true and y_pred hold more than 5,000 classes, the limit for a confusion matrix; '
            || 'check for an id column, choose classes with labels :=, or use eval_class_metrics'
        END) FROM __eval_any_classes
    )
),
__eval_result AS (
    SELECT
        a.__eval_key, (a.place, a.label, p.place, p.label) AS __eval_order, a.label AS actual, p.label AS predicted,
        coalesce(c.amount, 0) AS count,
        __eval_ratio(coalesce(c.amount, 0), sum(c.amount) OVER (
            PARTITION BY a.__eval_key, CASE normalize WHEN 'actual' THEN a.label WHEN 'predicted' THEN p.label END
        )) AS share
    FROM __eval_few_classes a
    JOIN __eval_few_classes p ON a.__eval_key IS NOT DISTINCT FROM p.__eval_key
    LEFT JOIN __eval_tally c ON a.__eval_key IS NOT DISTINCT FROM c.__eval_key AND a.label = c.actual AND p.label = c.predicted
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_confusion IS 'Every pair of actual and predicted class, with its count and share.';

-- The glossary of hard predictions: binary, averaged or per class.

CREATE OR REPLACE MACRO eval_metrics(
    source, y_true, y_pred, beta := 1, average := 'binary', labels := NULL, zero_division := 0,
    threshold := NULL, pos_label := NULL, weight := NULL, "by" := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (
    FROM __eval_cells('__eval_from', y_true, y_pred, threshold, pos_label, weight, "by", average = 'binary', fault := coalesce(
        __eval_beta_fault(beta),
        __eval_choice_fault('average', average, ['binary', 'macro', 'micro', 'weighted']),
        CASE WHEN zero_division IS NOT NULL THEN __eval_range_fault('zero_division', zero_division, 0, 1, '[]') END,
        CASE WHEN average = 'binary' AND labels IS NOT NULL
            THEN 'labels chooses the classes of an average; pass average :=, or pos_label :='
        END,
        __eval_labels_fault(labels)
    ))
),
__eval_sizes AS MATERIALIZED (
    SELECT
        __eval_key, sum(n)::BIGINT AS n, sum(n_dropped)::BIGINT AS n_dropped,
        CASE WHEN average = 'binary' THEN __eval_total(amount, actual::VARCHAR = 'true' AND actual = predicted) END AS tp,
        CASE WHEN average = 'binary' THEN __eval_total(amount, actual::VARCHAR = 'false' AND actual <> predicted) END AS fp,
        CASE WHEN average = 'binary' THEN __eval_total(amount, actual::VARCHAR = 'true' AND actual <> predicted) END AS fn,
        CASE WHEN average = 'binary' THEN __eval_total(amount, actual::VARCHAR = 'false' AND actual = predicted) END AS tn
    FROM __eval_tally GROUP BY __eval_key
),
__eval_per_class AS MATERIALIZED (
    SELECT __eval_key, label, place, tp::DOUBLE AS tp, fp::DOUBLE AS fp, fn::DOUBLE AS fn, tn::DOUBLE AS tn
    FROM __eval_one_against_rest('__eval_tally', labels) WHERE average <> 'binary'
),
-- The sets of cells whose metrics are averaged: the one binary set, one per class, or the classes pooled.
__eval_parts AS (
    SELECT __eval_key, tp, fp, fn, tn FROM __eval_sizes WHERE average = 'binary'
    UNION ALL
    SELECT __eval_key, sum(tp), sum(fp), sum(fn), sum(tn) FROM __eval_per_class WHERE place IS NOT NULL
    GROUP BY __eval_key, CASE WHEN average <> 'micro' THEN label END
),
__eval_means AS (
    SELECT __eval_key, __eval_ratio(
        sum(part * coalesce(COLUMNS(* EXCLUDE (__eval_key, part, filler)), filler)),
        sum(part * (coalesce(COLUMNS(* EXCLUDE (__eval_key, part, filler)), filler) IS NOT NULL)::INTEGER)
    ) AS '\0'
    FROM (
        SELECT
            __eval_key, CASE WHEN average = 'weighted' THEN tp + fn ELSE 1 END AS part,
            CASE WHEN average <> 'binary' THEN TRY_CAST(zero_division AS DOUBLE) END AS filler,
            * EXCLUDE (__eval_key, tp, fp, fn, tn)
        FROM __eval_with_glossary('__eval_parts', beta)
    )
    GROUP BY __eval_key
),
-- These describe the whole matrix. Summing per-class products avoids subtracting squares.
__eval_whole AS (
    SELECT
        __eval_key, __eval_ratio(sum(tp), sum(tp + fn)) AS accuracy, __eval_ratio(sum(fn), sum(tp + fn)) AS error_rate,
        avg(__eval_ratio(tp, tp + fn)) AS balanced_accuracy,
        __eval_ratio(sum(tp * tn - fp * fn), sqrt(sum((tp + fn) * (tn + fp)) * sum((tp + fp) * (tn + fn)))) AS mcc,
        __eval_ratio(sum(tp * tn - fp * fn), sum((tp + fp) * (fp + tn))) AS kappa
    FROM __eval_per_class GROUP BY __eval_key
),
__eval_result AS (
    SELECT s.*, 0 AS __eval_order, m.* EXCLUDE (__eval_key) REPLACE (
        CASE WHEN average = 'binary' THEN m.accuracy ELSE w.accuracy END AS accuracy,
        CASE WHEN average = 'binary' THEN m.error_rate ELSE w.error_rate END AS error_rate,
        CASE WHEN average = 'binary' THEN m.balanced_accuracy ELSE w.balanced_accuracy END AS balanced_accuracy,
        CASE WHEN average = 'binary' THEN m.mcc ELSE w.mcc END AS mcc,
        CASE WHEN average = 'binary' THEN m.kappa ELSE w.kappa END AS kappa,
        CASE WHEN average = 'binary' THEN m.lr_positive END AS lr_positive,
        CASE WHEN average = 'binary' THEN m.lr_negative END AS lr_negative,
        CASE WHEN average = 'binary' THEN m.diagnostic_odds_ratio END AS diagnostic_odds_ratio
    )
    FROM __eval_sizes s
    LEFT JOIN __eval_means m ON s.__eval_key IS NOT DISTINCT FROM m.__eval_key
    LEFT JOIN __eval_whole w ON s.__eval_key IS NOT DISTINCT FROM w.__eval_key
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_metrics IS 'The four cells and every metric of hard predictions, binary or averaged over classes.';

CREATE OR REPLACE MACRO eval_class_metrics(
    source, y_true, y_pred, labels := NULL, beta := 1, threshold := NULL, pos_label := NULL, weight := NULL, "by" := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (
    FROM __eval_cells(
        '__eval_from', y_true, y_pred, threshold, pos_label, weight, "by", false,
        fault := coalesce(__eval_beta_fault(beta), __eval_labels_fault(labels))
    )
),
__eval_per_class AS (
    SELECT __eval_key, (place, label) AS __eval_order, label, tp + fn AS support, tp, fp, fn, tn
    FROM __eval_one_against_rest('__eval_tally', labels) WHERE place IS NOT NULL
),
__eval_result AS (FROM __eval_with_glossary('__eval_per_class', beta))
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_class_metrics IS 'The four cells and every metric for each class against the rest.';

-- What predictions cost, beside the cheapest constant prediction.

-- The named cost table with its classes as text. A binary question reads them as it reads the labels.
CREATE OR REPLACE MACRO __eval_prices(costs, cells, pos_label) AS TABLE
WITH __eval_no_costs AS (SELECT '' AS actual, '' AS predicted, 0 AS cost WHERE false),
__eval_read AS (
    SELECT
        t.actual AS given_actual, t.predicted AS given_predicted, t.cost AS given_cost, TRY_CAST(t.cost AS DOUBLE) AS price,
        CASE WHEN binarised AND typeof(t.actual) <> 'BOOLEAN'
            THEN [__eval_label(__eval_positive(t.actual, pos_label)), __eval_label(__eval_positive(t.predicted, pos_label))]
            ELSE [__eval_label(t.actual), __eval_label(t.predicted)]
        END AS pair
    FROM query_table(coalesce(costs, '__eval_no_costs')) t, (SELECT bool_or(binarised) AS binarised FROM query_table(cells))
)
SELECT pair[1] AS actual, pair[2] AS predicted, price
FROM __eval_read
QUALIFY __eval_ok(CASE
    WHEN given_actual IS NULL OR given_predicted IS NULL THEN 'costs holds a null class; name both classes of every cell'
    WHEN NOT coalesce(isfinite(price), false) THEN concat(
        'costs holds ', coalesce(replace(given_cost::VARCHAR, 'nan', 'NaN'), 'null'), ' for actual ', __eval_show(given_actual),
        ', predicted ', __eval_show(given_predicted), '; fill in a finite cost'
    )
    WHEN count(*) OVER (PARTITION BY pair) > 1 THEN concat(
        'costs lists actual ', __eval_show(given_actual), ', predicted ', __eval_show(given_predicted), ' more than once; ',
        'give each cell one cost (with threshold := or pos_label := there are only two classes)'
    )
END);

CREATE OR REPLACE MACRO eval_cost(
    source, y_true, y_pred, tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, costs := NULL,
    threshold := NULL, pos_label := NULL, weight := NULL, "by" := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (
    FROM __eval_cells(
        '__eval_from', y_true, y_pred, threshold, pos_label, weight, "by", __eval_given(fp_cost), tp_cost, fp_cost, fn_cost, tn_cost,
        row_fault := CASE WHEN costs IS NOT NULL AND __eval_given(fp_cost)
            THEN 'costs replaces tp_cost, fp_cost, fn_cost and tn_cost; pass one kind'
        END
    )
),
__eval_table AS MATERIALIZED (FROM __eval_prices(costs, '__eval_tally', pos_label)),
__eval_charged AS (
    SELECT c.*, CASE
        WHEN c.priced THEN CASE WHEN c.predicted::VARCHAR = 'true' THEN flagged ELSE passed END
        WHEN costs IS NULL THEN amount * (c.actual <> c.predicted)::INTEGER
        ELSE amount * coalesce(price, CASE WHEN c.actual = c.predicted THEN 0 END)
    END AS spent
    FROM __eval_tally c
    LEFT JOIN __eval_table t ON __eval_label(c.actual) = t.actual AND __eval_label(c.predicted) = t.predicted
),
__eval_totals AS (
    SELECT
        __eval_key, sum(n)::BIGINT AS n, sum(n_dropped)::BIGINT AS n_dropped, sum(amount) AS total,
        __eval_total(amount, actual = predicted) AS correct, sum(spent) AS spent,
        CASE WHEN bool_or(priced) THEN least(sum(flagged), sum(passed)) END AS constant
    FROM __eval_charged
    WHERE __eval_ok(CASE WHEN amount > 0 AND spent IS NULL THEN concat(
        'costs has no cell for actual ', __eval_show(actual), ', predicted ', __eval_show(predicted), ', which occurs; add its cost'
    ) END)
    GROUP BY __eval_key
),
__eval_actuals AS MATERIALIZED (
    SELECT
        __eval_key, __eval_label(actual) AS label, sum(amount) AS support,
        count(*) OVER (PARTITION BY __eval_key) AS classes, sum(sum(amount)) OVER (PARTITION BY __eval_key) AS total
    FROM __eval_tally WHERE amount > 0 GROUP BY __eval_key, actual
),
-- Try each class as the only prediction, skipping any that the table cannot price.
__eval_constants AS (
    SELECT __eval_key, total - support AS constant FROM __eval_actuals WHERE costs IS NULL
    UNION ALL
    SELECT __eval_key, sum(support * coalesce(price, 0))
    FROM (
        SELECT a.*, offered.predicted AS choice FROM __eval_actuals a, (SELECT DISTINCT predicted FROM __eval_table) offered
        UNION
        SELECT *, label FROM __eval_actuals WHERE costs IS NOT NULL
    ) a
    LEFT JOIN __eval_table t ON a.label = t.actual AND a.choice = t.predicted
    WHERE price IS NOT NULL OR label = choice
    GROUP BY __eval_key, choice HAVING count(*) = min(classes)
),
__eval_result AS (
    SELECT
        t.__eval_key, 0 AS __eval_order, n, n_dropped, __eval_ratio(correct, total) AS accuracy, spent::DOUBLE AS total_cost,
        __eval_ratio(spent, total) AS mean_cost, coalesce(t.constant, c.constant)::DOUBLE AS baseline_cost,
        baseline_cost - total_cost AS savings
    FROM __eval_totals t
    LEFT JOIN (SELECT __eval_key, min(constant) AS constant FROM __eval_constants GROUP BY __eval_key) c
        ON t.__eval_key IS NOT DISTINCT FROM c.__eval_key
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_cost IS 'What the predictions cost, and what they save over the cheapest constant prediction.';

-- The ROC and precision-recall curves.

-- The steps of the groups in which something counts.
CREATE OR REPLACE MACRO __eval_curve(source, y_true, y_score, resolution, pos_label, weight, "by") AS TABLE
WITH __eval_tally AS (FROM __eval_amounts(source, y_true, y_score, pos_label, weight, "by", resolution))
SELECT __eval_key, __eval_order, threshold, tp, fp, fn, tn
FROM __eval_steps('__eval_tally') WHERE positives + negatives > 0;

CREATE OR REPLACE MACRO eval_roc(source, y_true, y_score, resolution := NULL, pos_label := NULL, weight := NULL, "by" := NULL) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_result AS (
    SELECT *, __eval_rates(tp, fp, fn, tn)['recall'] AS tpr, __eval_rates(tp, fp, fn, tn)['fpr'] AS fpr
    FROM __eval_curve('__eval_from', y_true, y_score, resolution, pos_label, weight, "by")
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_roc IS 'The ROC curve: one row per distinct score, from flagging nothing down.';

CREATE OR REPLACE MACRO eval_pr(source, y_true, y_score, resolution := NULL, pos_label := NULL, weight := NULL, "by" := NULL) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_result AS (
    SELECT *, __eval_rates(tp, fp, fn, tn)['precision'] AS "precision", __eval_rates(tp, fp, fn, tn)['recall'] AS recall
    FROM __eval_curve('__eval_from', y_true, y_score, resolution, pos_label, weight, "by")
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_pr IS 'The precision-recall curve: one row per distinct score, from flagging nothing down.';

-- The area under the ROC curve: whole, partial or bounded.

-- Every column of eval_auc from the steps. `width` is how much of the curve the partial area spans.
CREATE OR REPLACE MACRO __eval_areas(amounts, max_fpr, width) AS TABLE
SELECT
    __eval_key, max(n) AS n, max(n_dropped) AS n_dropped, __eval_share(sum(__eval_wins(pos, neg, tp)), min(pairs)) AS auc,
    __eval_share(sum(CASE
        WHEN max_fpr IS NOT NULL THEN __eval_area(fp - neg, tp - pos, neg, pos, width * negatives)
        WHEN width IS NOT NULL THEN __eval_area(fn, tn, pos, neg, width * positives)
    END), min(pairs)) AS partial_auc,
    __eval_mcclish(partial_auc, width) AS partial_auc_standardized,
    -- The margin is far above the rounding of weighted sums, so the bounds hold however they were added up.
    __eval_share(sum(__eval_wins(pos, neg, tp, 0)) - min(margin * pairs), min(pairs)) AS auc_min,
    __eval_share(sum(__eval_wins(pos, neg, tp, 1)) + min(margin * pairs), min(pairs)) AS auc_max
FROM (
    SELECT *, positives::DOUBLE * negatives AS pairs, CASE WHEN typeof(tp) = 'DOUBLE' THEN 1e-13 ELSE 0 END AS margin
    FROM __eval_steps(amounts)
)
GROUP BY __eval_key;

-- The least that the fast path needs of a row. Its check rides on the score, which every result
-- depends on, because a filter before the sort would cost a fifth of the time.
CREATE OR REPLACE MACRO __eval_rank_rows(source, y_true, y_score, pos_label, "by", only_if) AS TABLE
SELECT __eval_key, __eval_seen AS seen, __eval_score AS score
FROM (
    SELECT __eval_key, __eval_seen(y_true, pos_label) AS __eval_seen, CASE
        WHEN NOT __eval_ok(__eval_score_fault(y_true, y_score, pos_label, NULL)) THEN NULL
        WHEN y_true IS NOT NULL THEN y_score
    END AS __eval_score
    FROM __eval_keyed(source, "by") WHERE only_if
);

-- The fast path for the whole, unweighted area: mid-ranks from one sort, with no tally of scores.
CREATE OR REPLACE MACRO __eval_rank_auc(source, y_true, y_score, pos_label, "by", only_if) AS TABLE
WITH __eval_scored AS NOT MATERIALIZED (FROM __eval_rank_rows(source, y_true, y_score, pos_label, "by", only_if)),
__eval_ranks AS MATERIALIZED (
    -- A window with no partition is three times faster than one partitioned by a constant.
    SELECT NULL AS __eval_key, seen AS label, kept, count(*) AS size, sum(low) AS low, fsum(high) AS high
    FROM (
        SELECT seen, score IS NOT NULL AS kept, rank() OVER up AS low, cume_dist() OVER up AS high
        FROM __eval_scored WHERE __eval_ungrouped("by") = 1 WINDOW up AS (ORDER BY score ASC NULLS LAST)
    )
    GROUP BY seen, kept
    UNION ALL
    SELECT __eval_key, seen, kept, count(*), sum(low), fsum(high)
    FROM (
        SELECT __eval_key, seen, score IS NOT NULL AS kept, rank() OVER up AS low, cume_dist() OVER up AS high
        FROM __eval_scored WHERE __eval_ungrouped("by") = 0 WINDOW up AS (PARTITION BY __eval_key ORDER BY score ASC NULLS LAST)
    )
    GROUP BY __eval_key, seen, kept
)
SELECT __eval_key, n, n_dropped, __eval_share(ranks - p * (p + 1), 2 * p * (n - p)) AS auc
FROM __eval_verdict('__eval_ranks', source, y_true, pos_label), (
    SELECT
        __eval_key, __eval_total(size, kept) AS n, __eval_total(size, NOT kept) AS n_dropped,
        sum(size) FILTER (kept AND positive) AS p,
        -- A tie's lowest and highest rank add up to twice its mid-rank; cume_dist() is the highest over the row count.
        sum(low) FILTER (kept AND positive) + round(fsum(high) FILTER (kept AND positive) * sum(size))::HUGEINT AS ranks
    FROM (SELECT *, label::VARCHAR = coalesce(__eval_label(pos_label), '1') AS positive FROM __eval_ranks)
    GROUP BY __eval_key
);

CREATE OR REPLACE MACRO eval_auc(
    source, y_true, y_score, max_fpr := NULL, min_tpr := NULL, resolution := NULL,
    pos_label := NULL, weight := NULL, "by" := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS (
    FROM __eval_amounts(
        '__eval_from', y_true, y_score, pos_label, weight, "by", resolution,
        only_if := __eval_given(weight) OR max_fpr IS NOT NULL OR min_tpr IS NOT NULL OR resolution IS NOT NULL,
        fault := CASE
            WHEN max_fpr IS NOT NULL AND min_tpr IS NOT NULL THEN 'max_fpr and min_tpr choose different parts of the curve; pass one'
            WHEN max_fpr IS NOT NULL THEN __eval_range_fault('max_fpr', max_fpr, 0, 1, '(]')
            WHEN min_tpr IS NOT NULL THEN __eval_range_fault('min_tpr', min_tpr, 0, 1, '[)')
        END
    )
),
-- Exactly one of the two paths reads the source; the other is planned away.
__eval_either AS (
    FROM __eval_areas('__eval_tally', max_fpr, coalesce(__eval_double(max_fpr), 1 - __eval_double(min_tpr)))
    UNION ALL BY NAME
    FROM __eval_rank_auc(
        '__eval_from', y_true, y_score, pos_label, "by",
        NOT __eval_given(weight) AND max_fpr IS NULL AND min_tpr IS NULL AND resolution IS NULL
    )
),
__eval_result AS (
    SELECT __eval_key, 0 AS __eval_order, max(COLUMNS(lambda c:
        c IN ('n', 'n_dropped', 'auc')
        OR c IN ('partial_auc', 'partial_auc_standardized') AND (max_fpr IS NOT NULL OR min_tpr IS NOT NULL)
        OR c IN ('auc_min', 'auc_max') AND resolution IS NOT NULL
    ))
    FROM __eval_either GROUP BY __eval_key
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_auc IS 'The area under the ROC curve; partial with max_fpr or min_tpr, in constant memory with resolution.';

-- Every metric and cost at every threshold, and the best of them under constraints.

-- Add the other columns of eval_thresholds to a table of `threshold`, the cells and `cost`.
CREATE OR REPLACE MACRO __eval_threshold_table(steps, beta) AS TABLE
WITH __eval_flagging AS (SELECT *, tp + fp AS predicted_positives FROM query_table(steps))
SELECT * EXCLUDE (cost), cost AS total_cost, __eval_ratio(cost, tp + fp + fn + tn) AS mean_cost
FROM __eval_with_glossary('__eval_flagging', beta);

-- One or several thresholds as a sorted list of distinct DOUBLEs; NULL if none or not numbers.
CREATE OR REPLACE MACRO __eval_limits(given) AS list_sort(list_distinct(TRY_CAST(
    CASE WHEN typeof(given) LIKE '%[]' THEN TRY_CAST(given AS VARCHAR[]) WHEN given IS NOT NULL THEN [given::VARCHAR] END
AS DOUBLE[])), 'ASC');

CREATE OR REPLACE MACRO eval_thresholds(
    source, y_true, y_score, "at" := NULL, resolution := NULL, beta := 1,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, pos_label := NULL, weight := NULL, "by" := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS (
    FROM __eval_amounts(
        '__eval_from', y_true, y_score, pos_label, weight, "by", resolution, __eval_limits("at"), tp_cost, fp_cost, fn_cost, tn_cost,
        fault := coalesce(__eval_beta_fault(beta), CASE
            WHEN "at" IS NULL THEN NULL
            WHEN resolution IS NOT NULL THEN 'at and resolution both choose the thresholds; pass one'
            WHEN regexp_matches(typeof("at"), 'VARCHAR|BOOLEAN') OR regexp_matches("at"::VARCHAR, 'NULL|nan')
                OR coalesce(len(__eval_limits("at")), 0) = 0
            THEN concat('at := ', "at"::VARCHAR, ' is out of range; pass at least one number, and no NULL or NaN')
        END)
    )
),
__eval_every AS NOT MATERIALIZED (FROM __eval_steps('__eval_tally', __eval_given(fp_cost)) WHERE positives + negatives > 0),
-- A bucket says how many of the limits its scores reach, so its step serves each limit down to the next bucket.
__eval_served AS (
    SELECT *, unnest(CASE WHEN "at" IS NULL THEN [0] ELSE range(
        coalesce(bucket, len(__eval_limits("at")))::BIGINT, next_bucket::BIGINT, -1
    ) END) AS place
    FROM (
        SELECT *, CASE WHEN "at" IS NOT NULL THEN lead(bucket, 1, 0) OVER (PARTITION BY __eval_key ORDER BY __eval_order ASC) END AS next_bucket
        FROM __eval_every
    )
),
__eval_chosen AS (
    SELECT
        __eval_key, CASE WHEN "at" IS NULL THEN __eval_order ELSE -place END AS __eval_order,
        coalesce(__eval_limits("at")[place], threshold) AS threshold, tp, fp, fn, tn, cost
    FROM __eval_served
),
__eval_result AS (FROM __eval_threshold_table('__eval_chosen', beta))
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_thresholds IS 'Every metric and the cost at each distinct score, or at the thresholds in at.';

CREATE OR REPLACE MACRO __eval_threshold_columns() AS list_concat(
    ['threshold', 'tp', 'fp', 'fn', 'tn', 'predicted_positives'], __eval_glossary_names(), ['total_cost', 'mean_cost']
);

-- A struct or MAP of bounds as a list of (key, value); empty if there are none.
CREATE OR REPLACE MACRO __eval_bounds(bounds) AS coalesce(map_entries(TRY_CAST(TRY_CAST(bounds AS MAP(VARCHAR, VARCHAR)) AS MAP(VARCHAR, DOUBLE))), []);

CREATE OR REPLACE MACRO __eval_bounds_fault(option, bounds) AS CASE
    WHEN bounds IS NOT NULL AND NOT regexp_matches(typeof(bounds), '^(STRUCT|MAP)')
        THEN concat(option, ' got ', __eval_show(bounds), '; pass a mapping such as {''precision'': 0.9}')
    ELSE list_min(list_transform(__eval_bounds(bounds), lambda __eval_b: coalesce(
        __eval_choice_fault(option, __eval_canonical(__eval_b['key']), __eval_threshold_columns()),
        __eval_range_fault(option, __eval_b['value'], '-inf'::DOUBLE, 'inf'::DOUBLE, '[]')
    )))
END;

-- Each bound as the place of its column, and the least value of `sign` times that column.
-- A sum of weights or costs that meets its bound may round to just beyond it, hence the slack.
CREATE OR REPLACE MACRO __eval_floors(bounds, sign) AS list_transform(__eval_bounds(bounds), lambda __eval_b: {
    place: list_position(__eval_threshold_columns(), __eval_canonical(__eval_b['key'])),
    factor: sign,
    lowest: sign * __eval_b['value']
        - CASE WHEN __eval_b['key'] <> 'threshold' AND isfinite(__eval_b['value']) THEN 1e-12 * abs(__eval_b['value']) ELSE 0 END
});

CREATE OR REPLACE MACRO eval_best_threshold(
    source, y_true, y_score, metric := NULL, at_least := NULL, at_most := NULL, resolution := NULL, beta := 1,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, pos_label := NULL, weight := NULL, "by" := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (
    FROM __eval_amounts(
        '__eval_from', y_true, y_score, pos_label, weight, "by", resolution, NULL, tp_cost, fp_cost, fn_cost, tn_cost,
        fault := coalesce(
            __eval_beta_fault(beta),
            CASE WHEN metric IS NOT NULL AND __eval_direction(metric::VARCHAR) IS NULL
                THEN concat('metric := ', __eval_show(metric), ' has no better direction; bound it with at_most instead')
            END,
            __eval_choice_fault('metric', __eval_canonical(metric), list_filter(
                __eval_threshold_columns()[7:], lambda __eval_name: __eval_direction(__eval_name) IS NOT NULL
            )),
            __eval_bounds_fault('at_least', at_least), __eval_bounds_fault('at_most', at_most)
        )
    )
),
__eval_sizes AS (
    SELECT __eval_key, max(n) AS n, max(n_dropped) AS n_dropped, max(__eval_double(score)) AS top FROM __eval_tally GROUP BY __eval_key
),
__eval_every AS (
    SELECT __eval_key, __eval_order, threshold, tp, fp, fn, tn, cost FROM __eval_steps('__eval_tally', __eval_given(fp_cost)) WHERE positives + negatives > 0
),
__eval_candidates AS (
    SELECT
        c.__eval_key, __eval_order, threshold, tp, fp, fn, tn, total_cost AS cost,
        __eval_direction(__eval_canonical(metric)) * vals[list_position(__eval_threshold_columns(), __eval_canonical(metric))] AS gain
    FROM (SELECT *, list_value(*COLUMNS(* EXCLUDE (__eval_key, __eval_order))) AS vals FROM __eval_threshold_table('__eval_every', beta)) c
    JOIN __eval_sizes s ON c.__eval_key IS NOT DISTINCT FROM s.__eval_key
    -- Where a score is +inf, no threshold flags nothing, so that row cannot be the answer.
    WHERE (__eval_order > 1 OR top < 'inf'::DOUBLE) AND len(list_filter(
        list_concat(__eval_floors(at_least, 1), __eval_floors(at_most, -1)),
        lambda __eval_f: NOT coalesce(__eval_f['factor'] * vals[__eval_f['place']] >= __eval_f['lowest'], false)
    )) = 0
),
__eval_best AS (
    SELECT DISTINCT ON (__eval_key) * EXCLUDE (gain, best, __eval_order)
    FROM (SELECT *, max(gain) OVER (PARTITION BY __eval_key) AS best FROM __eval_candidates)
    WHERE gain >= best - 1e-12 * abs(best)
    ORDER BY __eval_order ASC
),
__eval_result AS (
    SELECT s.__eval_key, 0 AS __eval_order, b.* EXCLUDE (__eval_key), n, n_dropped
    FROM __eval_sizes s LEFT JOIN __eval_threshold_table('__eval_best', beta) b ON s.__eval_key IS NOT DISTINCT FROM b.__eval_key
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_best_threshold IS 'The best row of eval_thresholds by a metric or cost, within at_least and at_most.';

-- The convex hull of one or several ROC curves.

-- Quickhull, for all groups at once. Every round splits each chord a-b at its highest point and
-- drops the points below. The area left above a chord shrinks fourfold per round on average, so
-- the rounds are few. `points` names a table of distinct (__eval_key, fpr, tpr).
CREATE OR REPLACE MACRO __eval_corners(points) AS TABLE
WITH RECURSIVE __eval_rounds(__eval_key, x, y, a, b, is_corner) AS (
    SELECT __eval_key, fpr, tpr, {x: 0::DOUBLE, y: 0::DOUBLE}, {x: 1::DOUBLE, y: 1::DOUBLE}, fpr = tpr AND fpr IN (0, 1)
    FROM query_table(points)
    UNION ALL
    SELECT __eval_key, x, y, CASE WHEN {x: x, y: y} > c THEN c ELSE a END, CASE WHEN {x: x, y: y} < c THEN c ELSE b END, {x: x, y: y} = c
    FROM (
        -- Of several equally high points, the first is a corner and the middle ones are not.
        SELECT *, min(CASE WHEN height >= top - noise THEN {x: x, y: y} END) OVER (PARTITION BY __eval_key, a) AS c
        FROM (
            SELECT *, max(height) OVER (PARTITION BY __eval_key, a) AS top
            FROM (
                SELECT
                    *, (b.x - a.x) * (y - a.y) - (b.y - a.y) * (x - a.x) AS height,
                    -- How far rounding can move a rate. A point no further than this from a chord lies on it.
                    1e-14 * ((b.x - a.x) * b.y + (b.y - a.y) * b.x) AS noise
                FROM __eval_rounds WHERE NOT is_corner
            )
            WHERE height > noise
        )
    )
)
SELECT __eval_key, x AS fpr, y AS tpr FROM __eval_rounds WHERE is_corner;

-- The source with its group and its model as columns. The type UHUGEINT marks that there is no model.
CREATE OR REPLACE MACRO __eval_with_model(source, model, "by") AS TABLE
SELECT * EXCLUDE (__eval_key), __eval_key AS __eval_group, struct_extract(
    {given: model, none: NULL::UHUGEINT}, CASE WHEN __eval_given(model) THEN 'given' ELSE 'none' END
) AS __eval_model
FROM __eval_keyed(source, "by") WHERE __eval_ok(__eval_quoted_fault('model', model));

CREATE OR REPLACE MACRO eval_roc_hull(source, y_true, y_score, pos_label := NULL, weight := NULL, "by" := NULL, model := NULL) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_models AS NOT MATERIALIZED (FROM __eval_with_model('__eval_from', model, "by")),
__eval_knees AS (
    SELECT
        __eval_key.__eval_group AS __eval_outer, __eval_key.__eval_model AS __eval_owner, __eval_order, threshold, tp, fp, fn, tn,
        __eval_rates(tp, fp, fn, tn)['recall'] AS tpr, __eval_rates(tp, fp, fn, tn)['fpr'] AS fpr
    FROM __eval_curve('__eval_models', y_true, y_score, NULL, pos_label, weight, ['__eval_group', '__eval_model'])
    WINDOW along AS (PARTITION BY __eval_key ORDER BY __eval_order ASC)
    -- Only an end, or a point reached by rising and left by moving right, can be a corner.
    QUALIFY coalesce((tp > lag(tp) OVER along)::INTEGER + (fp < lead(fp) OVER along)::INTEGER, 2) = 2
),
__eval_points AS MATERIALIZED (
    SELECT DISTINCT ON (__eval_outer, fpr, tpr) __eval_outer AS __eval_key, * EXCLUDE (__eval_outer)
    FROM __eval_knees WHERE tpr IS NOT NULL AND fpr IS NOT NULL
    ORDER BY __eval_owner ASC NULLS LAST, __eval_order ASC
),
__eval_owned AS (
    SELECT p.__eval_key, (p.fpr, p.tpr) AS __eval_order, __eval_owner AS model, threshold, tp, fp, fn, tn, p.tpr, p.fpr
    FROM __eval_points p
    JOIN __eval_corners('__eval_points') c ON p.__eval_key IS NOT DISTINCT FROM c.__eval_key AND p.fpr = c.fpr AND p.tpr = c.tpr
),
-- Out here `model` can no longer be bound, so the column is dropped by its type.
__eval_result AS (
    SELECT __eval_key, __eval_order, unnest(struct_extract(
        {
            several: {model: o.model, threshold: threshold, tp: tp, fp: fp, fn: fn, tn: tn, tpr: tpr, fpr: fpr},
            one: {threshold: threshold, tp: tp, fp: fp, fn: fn, tn: tn, tpr: tpr, fpr: fpr}
        },
        CASE WHEN typeof(o.model) = 'UHUGEINT' THEN 'one' ELSE 'several' END
    ))
    FROM __eval_owned o
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_roc_hull IS 'The corners of the ROC curve''s convex hull; with model, the joint hull and who owns each corner.';

-- Tables with one row per bin of scores: gains and calibration.

CREATE OR REPLACE MACRO eval_gains(source, y_true, y_score, bins := 10, pos_label := NULL, weight := NULL, "by" := NULL) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS (
    FROM __eval_amounts('__eval_from', y_true, y_score, pos_label, weight, "by", fault := __eval_whole_fault('bins', bins, 1))
),
__eval_binned AS (
    SELECT
        __eval_key, __eval_quantile_bin(tp + fp - pos - neg, s.positives + negatives, bins) AS bin, min(threshold) AS threshold,
        __eval_total(pos + neg) AS count, __eval_total(pos) AS positives, __eval_glossary(max(tp), max(fp), min(fn), min(tn)) AS rate
    FROM __eval_steps('__eval_tally') s WHERE score IS NOT NULL
    GROUP BY 1, 2
),
__eval_result AS (
    SELECT
        * EXCLUDE (rate), bin AS __eval_order, rate.predicted_positive_rate AS depth, rate.recall AS gain,
        __eval_ratio(rate.recall, rate.predicted_positive_rate) AS lift, rate.informedness
    FROM __eval_binned
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_gains IS 'How many positives each score quantile finds, from the highest scores down.';

-- Pool a table of `bin, score, pos, neg` into the rows of a calibration table.
CREATE OR REPLACE MACRO __eval_pooled(binned) AS TABLE
SELECT
    __eval_key, bin, min(p) AS bin_low, max(p) AS bin_high, __eval_total(pos + neg) AS count,
    __eval_ratio(sum((pos + neg) * p), sum(pos + neg)) AS mean_score, __eval_ratio(sum(pos), sum(pos + neg)) AS positive_rate
FROM (SELECT *, __eval_double(score) AS p FROM query_table(binned) WHERE score IS NOT NULL)
GROUP BY __eval_key, bin;

CREATE OR REPLACE MACRO eval_calibration(
    source, y_true, y_score, bins := 10, strategy := 'uniform', pos_label := NULL, weight := NULL, "by" := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS NOT MATERIALIZED (
    FROM __eval_amounts('__eval_from', y_true, y_score, pos_label, weight, "by", probabilities_for := 'calibration', fault := coalesce(
        __eval_whole_fault('bins', bins, 1), __eval_choice_fault('strategy', strategy, ['uniform', 'quantile'])
    ))
),
__eval_binned AS (
    SELECT __eval_key, score, pos, neg, __eval_uniform_bin(__eval_double(score), bins) AS bin
    FROM __eval_tally WHERE strategy = 'uniform'
    UNION ALL
    SELECT __eval_key, score, pos, neg, __eval_quantile_bin(fn + tn, positives + negatives, bins)
    FROM __eval_steps('__eval_tally') WHERE strategy = 'quantile' AND score IS NOT NULL
),
__eval_result AS (
    SELECT bin AS __eval_order, * REPLACE (
        CASE WHEN strategy = 'uniform' THEN bin::DOUBLE / bins ELSE bin_low END AS bin_low,
        CASE WHEN strategy = 'uniform' THEN (bin + 1)::DOUBLE / bins ELSE bin_high END AS bin_high
    )
    FROM __eval_pooled('__eval_binned')
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_calibration IS 'The mean probability and the rate of positives in each bin of scores.';

-- Metrics that need no threshold: all of them for two classes, and the AUC for many.

CREATE OR REPLACE MACRO eval_score_metrics(source, y_true, y_score, pos_label := NULL, weight := NULL, "by" := NULL) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (FROM __eval_amounts('__eval_from', y_true, y_score, pos_label, weight, "by")),
__eval_binned AS (SELECT *, __eval_uniform_bin(__eval_double(score), 10) AS bin FROM __eval_tally),
__eval_calibrated AS (
    SELECT
        __eval_key, min(bin_low) >= 0 AND max(bin_high) <= 1 AS inside,
        __eval_ratio(sum(count * abs(mean_score - positive_rate)), sum(count)) AS ece
    FROM __eval_pooled('__eval_binned') GROUP BY __eval_key
),
__eval_sums AS (
    SELECT
        __eval_key, max(n) AS n, max(n_dropped) AS n_dropped, sum(pos)::DOUBLE AS positives, sum(neg)::DOUBLE AS negatives,
        sum(__eval_wins(pos, neg, tp)) AS wins, sum(__eval_precision_gain(pos, tp, fp)) AS precisions,
        max(__eval_gap(tp, fp, s.positives, s.negatives)) AS gap,
        sum(pos * __eval_log_loss(true, threshold) + neg * __eval_log_loss(false, threshold)) FILTER (score IS NOT NULL) AS log_loss,
        sum(pos * __eval_brier(true, threshold) + neg * __eval_brier(false, threshold)) FILTER (score IS NOT NULL) AS brier
    FROM __eval_steps('__eval_tally') s GROUP BY __eval_key
),
__eval_result AS (
    SELECT
        s.__eval_key, 0 AS __eval_order, n, n_dropped, __eval_ratio(positives, positives + negatives) AS prevalence,
        __eval_share(wins, positives * negatives) AS auc, __eval_gini(auc) AS gini,
        __eval_share(precisions, positives) AS average_precision, __eval_share(gap, positives * negatives) AS ks,
        CASE WHEN inside THEN s.log_loss / (positives + negatives) END AS log_loss,
        CASE WHEN inside THEN s.brier / (positives + negatives) END AS brier,
        CASE WHEN inside THEN c.ece END AS ece
    FROM __eval_sums s LEFT JOIN __eval_calibrated c ON s.__eval_key IS NOT DISTINCT FROM c.__eval_key
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_score_metrics IS 'AUC, Gini, average precision, KS, log loss, Brier score and calibration error.';

-- Checked rows with the label as text and every class's score in a list of (key, value).
CREATE OR REPLACE MACRO __eval_multiclass_rows(source, y_true, scores, weight, "by", fault) AS TABLE
SELECT
    __eval_key, __eval_label AS label, __eval_weight AS amount, __eval_scores AS entries,
    __eval_label IS NOT NULL AND list_count(__eval_values) = len(__eval_values) AS kept
FROM (
    SELECT
        *, list_transform(__eval_scores, lambda __eval_e: __eval_e['value']) AS __eval_values,
        list_transform(__eval_scores, lambda __eval_e: __eval_e['key']) AS __eval_classes
    FROM (
        SELECT
            __eval_key, __eval_label(y_true) AS __eval_label, __eval_weight(weight) AS __eval_weight,
            list_transform(map_entries(TRY_CAST(scores AS MAP(VARCHAR, DOUBLE))), lambda __eval_e: {
                key: CASE
                    WHEN __eval_is_text(y_true) THEN __eval_e['key']
                    ELSE coalesce(TRY_CAST(__eval_e['key'] AS HUGEINT), TRY_CAST(__eval_e['key'] AS BOOLEAN)::HUGEINT)::VARCHAR
                END,
                value: __eval_e['value']
            }) AS __eval_scores,
            __eval_column('y_true', y_true) AS __eval_described,
            coalesce(__eval_label_fault('y_true', y_true, NULL, false), __eval_weight_fault(weight), CASE
                WHEN regexp_matches(typeof(scores), ' VARCHAR[,)]')
                    THEN 'scores holds text, not a number; write the columns without quotes, or cast them to DOUBLE'
            END) AS __eval_fault
        FROM __eval_keyed(source, "by", fault)
    )
)
WHERE __eval_ok(coalesce(__eval_fault, CASE
    WHEN coalesce(len(__eval_scores), 0) < 2 THEN 'scores must map two or more classes to columns, like {''cat'': p_cat, ...}'
    WHEN list_contains(__eval_values, 'NaN'::DOUBLE) THEN concat(
        'scores holds NaN for class ''', __eval_classes[list_position(__eval_values, 'NaN'::DOUBLE)], '''; make it NULL to leave the row out'
    )
    WHEN NOT list_contains(__eval_classes, __eval_label) AND __eval_weight > 0 AND list_count(__eval_values) = len(__eval_values)
        THEN concat(__eval_described, ' holds ''', __eval_label, ''', which has no score; add its column to scores')
END));

CREATE OR REPLACE MACRO eval_multiclass_auc(source, y_true, scores, average := 'macro', weight := NULL, "by" := NULL) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_read AS MATERIALIZED (
    FROM __eval_multiclass_rows(
        '__eval_from', y_true, scores, weight, "by", __eval_choice_fault('average', average, ['macro', 'weighted', 'hand_till'])
    )
),
__eval_long AS (
    SELECT
        __eval_key AS outer_key, label, unnest(entries, recursive := true),
        -- With every class given the same total weight, one against the rest averages the pairs.
        amount / CASE WHEN average = 'hand_till' THEN sum(amount) OVER (PARTITION BY __eval_key, label) ELSE 1 END AS part
    FROM __eval_read WHERE kept AND amount > 0
),
__eval_tally AS MATERIALIZED (FROM __eval_amounts('__eval_long', label = key, value, NULL, part, ['outer_key', 'key'])),
__eval_means AS (
    SELECT a.__eval_key.outer_key, __eval_ratio(sum(auc * part), sum(part)) AS auc
    FROM __eval_areas('__eval_tally', NULL, NULL::DOUBLE) a
    JOIN (SELECT __eval_key, CASE WHEN average = 'weighted' THEN sum(pos) ELSE 1 END AS part FROM __eval_tally GROUP BY __eval_key) w
        ON a.__eval_key IS NOT DISTINCT FROM w.__eval_key
    WHERE auc IS NOT NULL GROUP BY 1
),
__eval_result AS (
    SELECT s.*, 0 AS __eval_order, auc
    FROM (
        SELECT __eval_key, count(*) FILTER (kept) AS n, count(*) FILTER (NOT kept) AS n_dropped FROM __eval_read
        GROUP BY GROUPING SETS ((__eval_key), ()) HAVING grouping(__eval_key) = __eval_ungrouped("by")
    ) s
    LEFT JOIN __eval_means ON s.__eval_key IS NOT DISTINCT FROM outer_key
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_multiclass_auc IS 'The AUC averaged over classes; scores maps each class to its column.';

-- Aggregates of hard predictions: one number per group, plain or with GROUP BY.

-- `result`, unless one of the group's rows has a `fault` or the group mixes the 0/1 and -1/1 codings.
CREATE OR REPLACE MACRO __eval_checked(result, fault, y_true, y_pred, is_coded) AS CASE WHEN __eval_ok(coalesce(
    min(fault),
    CASE WHEN bool_or(is_coded AND 0 IN (TRY_CAST(y_true AS DOUBLE), y_pred)) AND bool_or(-1 IN (TRY_CAST(y_true AS DOUBLE), y_pred))
        THEN __eval_coding_fault(any_value(__eval_column('y_true', y_true)) || ' or the predictions')
    END
)) THEN result END;

-- `result` over checked predictions. They are binary if `is_binary`, or with a threshold or pos_label.
CREATE OR REPLACE MACRO __eval_of_predictions(result, y_true, y_pred, threshold, pos_label, weight, is_binary, fault := NULL) AS __eval_checked(
    result,
    coalesce(__eval_prediction_fault(y_true, y_pred, threshold, pos_label, weight, is_binary), fault),
    y_true, CASE WHEN NOT __eval_given(threshold) AND typeof(y_pred) <> 'BOOLEAN' THEN TRY_CAST(y_pred AS DOUBLE) END,
    pos_label IS NULL AND (is_binary OR __eval_given(threshold)) AND typeof(y_true) <> 'BOOLEAN'
);

CREATE OR REPLACE MACRO __eval_cell(actual, predicted, weight) AS coalesce(sum(__eval_weight(weight)) FILTER (actual AND predicted), 0);

CREATE OR REPLACE MACRO __eval_glossary_of(actual, predicted, weight, beta) AS __eval_glossary(
    __eval_cell(actual, predicted, weight), __eval_cell(NOT actual, predicted, weight),
    __eval_cell(actual, NOT predicted, weight), __eval_cell(NOT actual, NOT predicted, weight), beta
);

CREATE OR REPLACE MACRO __eval_of_cells(y_true, y_pred, threshold, pos_label, weight, beta := 1) AS __eval_of_predictions(
    __eval_glossary_of(__eval_positive(y_true, pos_label), __eval_flagged(y_pred, threshold, pos_label), weight, beta),
    y_true, y_pred, threshold, pos_label, weight, true, __eval_beta_fault(beta)
);

-- Whether a prediction is right, which needs no positive class.
CREATE OR REPLACE MACRO __eval_hit(y_true, y_pred, threshold, pos_label) AS CASE
    WHEN __eval_given(threshold) OR pos_label IS NOT NULL
        THEN __eval_positive(y_true, pos_label) = __eval_flagged(y_pred, threshold, pos_label)
    WHEN __eval_is_text(y_true) THEN y_true::VARCHAR = y_pred::VARCHAR
    ELSE TRY_CAST(y_true AS HUGEINT) = TRY_CAST(y_pred AS HUGEINT)
END;

-- The weighted `total` and `mean` of a value over the rows that count.
CREATE OR REPLACE MACRO __eval_summed(value, counts, weight) AS {
    total: sum(value * __eval_weight(weight)) FILTER (counts),
    mean: sum(value * __eval_weight(weight)) FILTER (counts) / sum(__eval_weight(weight)) FILTER (counts)
};

CREATE OR REPLACE MACRO __eval_of_hits(wanted, y_true, y_pred, threshold, pos_label, weight) AS __eval_of_predictions(
    __eval_summed((__eval_hit(y_true, y_pred, threshold, pos_label) = wanted)::DOUBLE, __eval_counts(y_true, y_pred, weight), weight),
    y_true, y_pred, threshold, pos_label, weight, false
);

CREATE OR REPLACE MACRO __eval_of_costs(y_true, y_pred, tp_cost, fp_cost, fn_cost, tn_cost, threshold, pos_label, weight) AS __eval_of_predictions(
    __eval_summed(CASE
        WHEN __eval_given(fp_cost) THEN __eval_charge(
            __eval_positive(y_true, pos_label), __eval_flagged(y_pred, threshold, pos_label), tp_cost, fp_cost, fn_cost, tn_cost
        )
        ELSE (NOT __eval_hit(y_true, y_pred, threshold, pos_label))::DOUBLE
    END, __eval_counts(y_true, y_pred, weight), weight),
    y_true, y_pred, threshold, pos_label, weight, __eval_given(fp_cost),
    __eval_costs_fault(
        CASE WHEN __eval_counts(y_true, y_pred, weight) THEN __eval_positive(y_true, pos_label) END, tp_cost, fp_cost, fn_cost, tn_cost
    )
);

CREATE OR REPLACE MACRO eval_accuracy(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_hits(true, y_true, y_pred, threshold, pos_label, weight)['mean'];
COMMENT ON MACRO eval_accuracy IS 'The share of rows predicted correctly, for any number of classes.';

CREATE OR REPLACE MACRO eval_error_rate(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_hits(false, y_true, y_pred, threshold, pos_label, weight)['mean'];
COMMENT ON MACRO eval_error_rate IS 'The share of rows predicted wrongly, for any number of classes.';

CREATE OR REPLACE MACRO eval_balanced_accuracy(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['balanced_accuracy'];
COMMENT ON MACRO eval_balanced_accuracy IS 'The mean of recall and specificity.';

CREATE OR REPLACE MACRO eval_prevalence(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['prevalence'];
COMMENT ON MACRO eval_prevalence IS 'The share of rows that are positive.';

CREATE OR REPLACE MACRO eval_precision(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['precision'];
COMMENT ON MACRO eval_precision IS 'The share of flagged rows that are positive.';

CREATE OR REPLACE MACRO eval_recall(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['recall'];
COMMENT ON MACRO eval_recall IS 'The share of positives that are flagged.';

CREATE OR REPLACE MACRO eval_specificity(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['specificity'];
COMMENT ON MACRO eval_specificity IS 'The share of negatives that are passed.';

CREATE OR REPLACE MACRO eval_npv(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['npv'];
COMMENT ON MACRO eval_npv IS 'The share of passed rows that are negative.';

CREATE OR REPLACE MACRO eval_fpr(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['fpr'];
COMMENT ON MACRO eval_fpr IS 'The share of negatives that are flagged.';

CREATE OR REPLACE MACRO eval_fnr(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['fnr'];
COMMENT ON MACRO eval_fnr IS 'The share of positives that are passed.';

CREATE OR REPLACE MACRO eval_fdr(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['fdr'];
COMMENT ON MACRO eval_fdr IS 'The share of flagged rows that are negative.';

CREATE OR REPLACE MACRO eval_false_omission_rate(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['false_omission_rate'];
COMMENT ON MACRO eval_false_omission_rate IS 'The share of passed rows that are positive.';

CREATE OR REPLACE MACRO eval_f1(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['f1'];
COMMENT ON MACRO eval_f1 IS 'The harmonic mean of precision and recall.';

CREATE OR REPLACE MACRO eval_fbeta(y_true, y_pred, beta := 1, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight, beta)['fbeta'];
COMMENT ON MACRO eval_fbeta IS 'The F-score in which recall matters beta times as much as precision.';

CREATE OR REPLACE MACRO eval_jaccard(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['jaccard'];
COMMENT ON MACRO eval_jaccard IS 'The overlap of positive and flagged rows over their union.';

CREATE OR REPLACE MACRO eval_mcc(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['mcc'];
COMMENT ON MACRO eval_mcc IS 'Matthews'' correlation of labels and predictions.';

CREATE OR REPLACE MACRO eval_kappa(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['kappa'];
COMMENT ON MACRO eval_kappa IS 'Cohen''s agreement beyond chance.';

CREATE OR REPLACE MACRO eval_informedness(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['informedness'];
COMMENT ON MACRO eval_informedness IS 'recall + specificity - 1.';

CREATE OR REPLACE MACRO eval_markedness(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['markedness'];
COMMENT ON MACRO eval_markedness IS 'precision + npv - 1.';

CREATE OR REPLACE MACRO eval_lr_positive(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['lr_positive'];
COMMENT ON MACRO eval_lr_positive IS 'recall / fpr.';

CREATE OR REPLACE MACRO eval_lr_negative(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['lr_negative'];
COMMENT ON MACRO eval_lr_negative IS 'fnr / specificity.';

CREATE OR REPLACE MACRO eval_diagnostic_odds_ratio(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['diagnostic_odds_ratio'];
COMMENT ON MACRO eval_diagnostic_odds_ratio IS 'lr_positive / lr_negative, as (tp * tn) / (fp * fn).';

CREATE OR REPLACE MACRO eval_predicted_positive_rate(y_true, y_pred, threshold := NULL, pos_label := NULL, weight := NULL) AS
    __eval_of_cells(y_true, y_pred, threshold, pos_label, weight)['predicted_positive_rate'];
COMMENT ON MACRO eval_predicted_positive_rate IS 'The share of rows that are flagged.';

CREATE OR REPLACE MACRO eval_total_cost(
    y_true, y_pred, tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, threshold := NULL, pos_label := NULL, weight := NULL
) AS
    __eval_of_costs(y_true, y_pred, tp_cost, fp_cost, fn_cost, tn_cost, threshold, pos_label, weight)['total'];
COMMENT ON MACRO eval_total_cost IS 'What the predictions cost in all.';

CREATE OR REPLACE MACRO eval_mean_cost(
    y_true, y_pred, tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, threshold := NULL, pos_label := NULL, weight := NULL
) AS
    __eval_of_costs(y_true, y_pred, tp_cost, fp_cost, fn_cost, tn_cost, threshold, pos_label, weight)['mean'];
COMMENT ON MACRO eval_mean_cost IS 'What the predictions cost per row.';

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

-- The normal, t and binomial distributions, all as cases of the beta. Every argument is a DOUBLE.
-- They work on u, the log-odds of a beta variable, whose density is smooth with a concave log.

-- The log of that density, less a constant. 2 atanh(x / (2 + x)) is ln(1 + x), exact for small x.
CREATE OR REPLACE MACRO __eval_beta_kernel(u, a, b) AS
    a * least(u, 0) - b * greatest(u, 0) - (a + b) * 2 * atanh(1 / (1 + 2 * exp(abs(u))));

-- What Stirling's formula leaves out of lgamma(), whose own differences lose digits at large counts.
CREATE OR REPLACE MACRO __eval_stirling(x) AS
    if(x < 500, lgamma(x) - (x - 0.5) * ln(x) + x - ln(2 * pi()) / 2, (1 - 1 / (30 * x * x)) / (12 * x));

CREATE OR REPLACE MACRO __eval_log_beta(a, b) AS __eval_beta_kernel(ln(a / b), a, b)
    + ln(2 * pi() * (1 / a + 1 / b)) / 2 + __eval_stirling(a) + __eval_stirling(b) - __eval_stirling(a + b);

-- About how far from u the density takes to fall, signed away from the mode.
CREATE OR REPLACE MACRO __eval_beta_width(u, a, b) AS
    sign(u - ln(a / b) + 1e-300) / (abs(a / (1 + exp(u)) - b / (1 + exp(-u))) + 3 * sqrt((a + b) / (2 + 2 * cosh(u))));

-- The tail on that side as a multiple of the density, whose kernel at u is `top`.
-- The double-exponential rule integrates it with the same points for counts of any size.
CREATE OR REPLACE MACRO __eval_beta_ratio(u, a, b, width, top) AS abs(width) / 9 * list_sum(list_transform(
    list_transform(range(-31, 49), lambda __eval_i: [exp(__eval_i / 9 - exp(-__eval_i / 9)), 1 + exp(-__eval_i / 9)]),
    lambda __eval_x: __eval_x[1] * __eval_x[2] * exp(__eval_beta_kernel(u + width * __eval_x[1], a, b) - top)
));

-- The named table with `tail`: the beta distribution function at its columns `u`, `alpha` and `beta`.
CREATE OR REPLACE MACRO __eval_beta_tail(points) AS TABLE
SELECT * EXCLUDE (width, top), CASE
    WHEN isinf(u) THEN (u > 0)::DOUBLE
    -- Rounding off the last digits makes a tail such as 1 / 4 exact, for a test at just that level.
    WHEN u IS NOT NULL THEN printf('%.12e', (width > 0)::INTEGER
        - sign(width) * exp(top - __eval_log_beta(alpha, beta)) * __eval_beta_ratio(u, alpha, beta, width, top))::DOUBLE
END AS tail
FROM (
    SELECT *, CASE WHEN isfinite(u) THEN __eval_beta_width(u, alpha, beta) END AS width, __eval_beta_kernel(u, alpha, beta) AS top
    FROM query_table(points)
);

-- The inverse: each distinct `alpha, beta` of the named table, with the `u` whose tail is p.
-- Newton's method cannot diverge on the log of the tail. Above the median it solves the mirror image.
CREATE OR REPLACE MACRO __eval_beta_quantiles(shapes, p) AS TABLE
WITH RECURSIVE __eval_newton AS (
    SELECT
        alpha, beta, if(p > 0.5, beta, alpha) AS a, if(p > 0.5, alpha, beta) AS b, __eval_log_beta(alpha, beta) AS log_beta,
        ln(least(p, 1 - p)) AS target, ln(a / b) - ln(1 + sqrt(-2 * target * (1 / a + 1 / b))) AS u, 1::DOUBLE AS miss, 0 AS step
    FROM (SELECT DISTINCT alpha, beta FROM query_table(shapes) WHERE alpha > 0 AND beta > 0)
    UNION ALL
    SELECT alpha, beta, a, b, log_beta, target, u - (ln(below) - target) * below / density, abs(ln(below) - target), step + 1
    FROM (
        SELECT *, exp(top - log_beta) AS density, (width > 0)::INTEGER - sign(width) * density * ratio AS below
        FROM (
            SELECT *, __eval_beta_ratio(u, a, b, width, top) AS ratio
            FROM (
                SELECT *, __eval_beta_width(u, a, b) AS width, __eval_beta_kernel(u, a, b) AS top
                FROM __eval_newton WHERE miss > 1e-7 AND step < 20
            )
        )
    )
)
SELECT alpha, beta, if(p > 0.5, -u, u) AS u FROM (SELECT alpha, beta, arg_max(u, step) AS u FROM __eval_newton GROUP BY ALL);

-- A t statistic's two-sided p-value is the tail at (ln(degrees / t²), degrees / 2, 1 / 2).
-- With this many degrees of freedom it is the normal's, to the last digit.
CREATE OR REPLACE MACRO __eval_normal_degrees() AS 1e30;

CREATE OR REPLACE MACRO __eval_log_odds(yes, "no") AS
    CASE WHEN yes = 0 THEN '-inf'::DOUBLE WHEN "no" = 0 THEN 'inf'::DOUBLE ELSE ln(yes) - ln("no") END;

-- Each distinct `degrees` of the named table, with the t that has `level` between -t and t.
CREATE OR REPLACE MACRO __eval_criticals(tests, level) AS TABLE
WITH __eval_shapes AS (SELECT degrees / 2 AS alpha, 0.5::DOUBLE AS beta FROM query_table(tests))
SELECT 2 * alpha AS degrees, sqrt(2 * alpha * exp(-u)) AS critical
FROM __eval_beta_quantiles('__eval_shapes', 1 - __eval_double(level));

-- One row: the normal's critical value, `z`.
CREATE OR REPLACE MACRO __eval_z(level) AS TABLE
WITH __eval_normal AS (SELECT __eval_normal_degrees() AS degrees)
SELECT critical AS z FROM __eval_criticals('__eval_normal', level);

-- The tallies under eval_interval and eval_compare: what each row contributes to a metric.

-- For each proportion, the cells of its numerator and of its denominator. Accuracy and error rate
-- take any number of classes: every row is positive, and a hit is a prediction of it.
CREATE OR REPLACE MACRO __eval_proportions() AS MAP {
    'accuracy': 'tp / tp fn', 'error_rate': 'fn / tp fn', 'recall': 'tp / tp fn', 'specificity': 'tn / tn fp',
    'fpr': 'fp / tn fp', 'fnr': 'fn / tp fn', 'precision': 'tp / tp fp', 'npv': 'tn / tn fn', 'fdr': 'fp / tp fp',
    'false_omission_rate': 'fn / tn fn', 'jaccard': 'tp / tp fp fn', 'prevalence': 'tp fn / tp fp fn tn',
    'predicted_positive_rate': 'tp fp / tp fp fn tn'
};

-- What is wrong with the options, given the methods that fit the metric.
CREATE OR REPLACE MACRO __eval_method_fault(metric, method, fitting, metrics) AS CASE
    WHEN fitting IS NULL THEN concat(
        'metric := ''', metric, ''' is not known, or needs the bootstrap, which is in Python only; use ', metrics
    )
    WHEN method IS NOT NULL AND NOT list_contains(fitting, method::VARCHAR) THEN concat(
        'method := ''', method, ''' does not fit metric := ''', metric, '''; use ''', array_to_string(fitting, ''' or '''),
        ''', or ''bootstrap'' in Python'
    )
END;

-- Whether two labels are the same class.
CREATE OR REPLACE MACRO __eval_same(x, y) AS
    CASE WHEN __eval_is_text(x) THEN x::VARCHAR = y::VARCHAR ELSE TRY_CAST(x AS HUGEINT) = TRY_CAST(y AS HUGEINT) END;

-- The checked rows of one model, `role` 'y_pred', or of two, `role` 'a'.
CREATE OR REPLACE MACRO __eval_outcome_rows(
    source, y_true, a, b, role, metric, is_score, is_binary, threshold_a, threshold_b, pos_label, "by", fault, row_fault,
    tp_cost, fp_cost, fn_cost, tn_cost, costs
) AS TABLE
SELECT
    __eval_key, __eval_kept AS kept, __eval_actual AS positive, __eval_binary AS binarised,
    __eval_said_a AS said_a, __eval_said_b AS said_b,
    if(binarised, positive = said_a, __eval_hit_a) AS hit_a, if(binarised, positive = said_b, __eval_hit_b) AS hit_b,
    if(binarised, __eval_seen_y, NULL) AS seen_y,
    if(binarised, __eval_seen_a, NULL) AS seen_a, if(binarised, __eval_seen_b, NULL) AS seen_b,
    __eval_a AS output_a, __eval_b AS output_b, __eval_priced AS priced, __eval_flagged AS flagged, __eval_passed AS passed,
    CASE WHEN costs IS NOT NULL THEN if(binarised, [positive, said_a, said_b]::INTEGER[]::VARCHAR[], __eval_classes) END AS classes
FROM (
    SELECT
        __eval_key, a AS __eval_a, b AS __eval_b,
        y_true IS NOT NULL AND a IS NOT NULL AND (b IS NOT NULL OR role <> 'a') AS __eval_kept,
        is_binary AS __eval_binary, __eval_positive(y_true, pos_label) AS __eval_actual,
        __eval_flagged(a, threshold_a, pos_label) AND NOT is_score AS __eval_said_a,
        __eval_flagged(b, threshold_b, pos_label) AND NOT is_score AS __eval_said_b,
        __eval_same(y_true, a) AS __eval_hit_a, __eval_same(y_true, b) AS __eval_hit_b,
        __eval_seen(y_true, pos_label) AS __eval_seen_y,
        CASE WHEN NOT (is_score OR __eval_given(threshold_a)) THEN __eval_seen(a, pos_label) END AS __eval_seen_a,
        CASE WHEN NOT (is_score OR __eval_given(threshold_b)) THEN __eval_seen(b, pos_label) END AS __eval_seen_b,
        [__eval_label(y_true), __eval_label(a), __eval_label(b)] AS __eval_classes, __eval_given(fp_cost) AS __eval_priced,
        __eval_charge(__eval_actual, true, tp_cost, fp_cost, fn_cost, tn_cost) AS __eval_flagged,
        __eval_charge(__eval_actual, false, tp_cost, fp_cost, fn_cost, tn_cost) AS __eval_passed,
        coalesce(
            row_fault,
            CASE
                WHEN NOT is_score THEN __eval_prediction_fault(y_true, a, threshold_a, pos_label, NULL, __eval_binary, role)
                WHEN __eval_given(threshold_a) OR __eval_given(threshold_b) THEN 'threshold does not apply to a metric of scores; leave it out'
                ELSE __eval_score_fault(y_true, a, pos_label, NULL, if(metric IN ('log_loss', 'brier'), metric, NULL), role)
            END
        ) AS __eval_fault
    FROM __eval_keyed(source, "by", fault)
)
WHERE __eval_ok(__eval_fault);

-- One scan's tally of the rows, with `size`, and `kept` for those that every model scored:
-- `cell_a, cell_b` for proportions; `score_a, score_b` for a ranking; `classes` for a table of costs;
-- and for other costs and losses `sum_a, sum_b`, with the mean and sum of squares of their difference.
-- Every group has a row.
CREATE OR REPLACE MACRO __eval_outcomes(
    source, y_true, a, b, role, metric, is_score, is_binary, threshold_a, threshold_b, pos_label, "by", fault, row_fault,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, costs := NULL
) AS TABLE
WITH __eval_raw AS MATERIALIZED (
    SELECT
        __eval_key, seen_y, seen_a, seen_b, kept, actual, binarised, score_a, score_b, flag_a, flag_b, classes, count(*) AS size,
        sum(value_a) AS sum_a, sum(value_b) AS sum_b, avg(value_a - value_b) AS mean, var_pop(value_a - value_b) * size AS squares
    FROM (
        SELECT
            *, positive OR metric IN ('accuracy', 'error_rate') AS actual,
            if(metric IN ('auc', 'gini'), output_a, NULL) AS score_a, if(metric IN ('auc', 'gini'), output_b, NULL) AS score_b,
            CASE WHEN kept THEN CASE
                WHEN metric = 'log_loss' THEN __eval_log_loss(actual, __eval_double(output_a))
                WHEN metric = 'brier' THEN __eval_brier(actual, __eval_double(output_a))
                WHEN metric LIKE '%cost' THEN if(priced, if(said_a, flagged, passed), (NOT hit_a)::DOUBLE)
            END END AS value_a,
            CASE WHEN kept THEN CASE
                WHEN metric = 'log_loss' THEN __eval_log_loss(actual, __eval_double(output_b))
                WHEN metric = 'brier' THEN __eval_brier(actual, __eval_double(output_b))
                WHEN metric LIKE '%cost' THEN if(priced, if(said_b, flagged, passed), (NOT hit_b)::DOUBLE)
            END END AS value_b,
            if(metric IN ('accuracy', 'error_rate'), hit_a, said_a) AS flag_a,
            if(metric IN ('accuracy', 'error_rate'), hit_b, said_b) AS flag_b
        FROM __eval_outcome_rows(
            source, y_true, a, b, role, metric, is_score, is_binary, threshold_a, threshold_b, pos_label, "by", fault, row_fault,
            tp_cost, fp_cost, fn_cost, tn_cost, costs
        )
    )
    GROUP BY __eval_key, seen_y, seen_a, seen_b, kept, actual, binarised, score_a, score_b, flag_a, flag_b, classes
),
__eval_seen AS (SELECT unnest([seen_y, seen_a, seen_b]) AS label FROM (SELECT DISTINCT seen_y, seen_a, seen_b FROM __eval_raw))
SELECT
    t.*, concat(if(actual = flag_a, 't', 'f'), if(flag_a, 'p', 'n')) AS cell_a, concat(if(actual = flag_b, 't', 'f'), if(flag_b, 'p', 'n')) AS cell_b
FROM __eval_verdict('__eval_seen', source, y_true, pos_label), (
    FROM __eval_raw UNION ALL BY NAME SELECT 0::BIGINT AS size, false AS kept WHERE __eval_ungrouped("by") = 1
) t;

-- The named tally with `place`: twice the rows of the other class that score below, plus those that tie.
CREATE OR REPLACE MACRO __eval_placements(tally) AS TABLE
SELECT * EXCLUDE (pos, neg), if(
    actual, 2 * sum(neg) OVER up - sum(neg) OVER tie, 2 * sum(pos) OVER up - sum(pos) OVER tie
)::BIGINT AS place
FROM (SELECT *, if(actual, size, 0) AS pos, size - pos AS neg FROM query_table(tally))
WINDOW
    up AS (PARTITION BY __eval_key ORDER BY score ASC RANGE UNBOUNDED PRECEDING),
    tie AS (PARTITION BY __eval_key ORDER BY score ASC RANGE CURRENT ROW);

-- DeLong's estimates from `place_a` and `place_b`, which is 0 for one model. The sums are exact.
CREATE OR REPLACE MACRO __eval_delong(placed, metric) AS TABLE
SELECT
    __eval_key, if(metric = 'gini', 2, 1) AS scale, scale * __eval_ratio(a, pairs) - (scale - 1) AS estimate_a,
    scale * __eval_ratio(b, pairs) - (scale - 1) AS estimate_b, scale * __eval_ratio(a - b, pairs) AS difference,
    scale * __eval_ratio(sqrt(spread), pairs) AS std_error
FROM (
    SELECT
        __eval_key, if(count(*) = 2, 2 * product(size), 0) AS pairs, max(a) FILTER (actual) AS a, max(b) FILTER (actual) AS b,
        CASE WHEN min(size) > 1 THEN sum(__eval_ratio(size * squares - (c.a - c.b) * (c.a - c.b), size - 1)) END AS spread
    FROM (
        SELECT
            __eval_key, actual, sum(p.size) AS size, sum(p.size * place_a) AS a, sum(p.size * place_b) AS b,
            sum(p.size::HUGEINT * ((place_a - place_b) * (place_a - place_b))) AS squares
        FROM query_table(placed) p GROUP BY __eval_key, actual
    ) c
    GROUP BY __eval_key
);

-- A metric with its confidence interval.

CREATE OR REPLACE MACRO __eval_level_fault(level) AS __eval_range_fault('level', level, 0, 1, '()');

-- least() and greatest() would hide a NULL.
CREATE OR REPLACE MACRO __eval_clip(x, low, high) AS CASE WHEN x < low THEN low WHEN x > high THEN high ELSE x END;

-- How far Wilson's lower limit lies below the rate; 1 - rate gives the upper's rise.
CREATE OR REPLACE MACRO __eval_wilson_drop(rate, total, z) AS
    (z * z * (rate - 0.5) + z * sqrt(total * rate * (1 - rate) + z * z / 4)) / (total + z * z);

-- How far Newcombe's lower limit lies below a - b; swapping them gives the rise.
CREATE OR REPLACE MACRO __eval_newcombe_drop(rate_a, n_a, rate_b, n_b, z) AS
    sqrt(__eval_wilson_drop(rate_a, n_a, z) ** 2 + __eval_wilson_drop(1 - rate_b, n_b, z) ** 2);

-- Each group's n and n_dropped, and for a proportion its numerators, `total` and `discordant` rows.
CREATE OR REPLACE MACRO __eval_shares(tally, metric) AS TABLE
SELECT
    __eval_key, name, __eval_total(size, kept) AS n, __eval_total(size, NOT kept) AS n_dropped,
    nullif(sum(size) FILTER (among), 0)::DOUBLE AS total,
    __eval_total(size, among AND contains(parts[1], cell_a))::DOUBLE AS count_a,
    __eval_total(size, among AND contains(parts[1], cell_b))::DOUBLE AS count_b,
    __eval_total(size, among AND cell_a <> cell_b)::DOUBLE AS discordant
FROM (
    SELECT *, __eval_canonical(metric) AS name, split(__eval_proportions()[name], '/') AS parts, kept AND contains(parts[2], cell_a) AS among
    FROM query_table(tally)
)
GROUP BY __eval_key, name;

CREATE OR REPLACE MACRO eval_interval(
    source, y_true, y_pred, metric := 'error_rate', method := NULL, level := 0.95,
    threshold := NULL, pos_label := NULL, "by" := NULL, weight := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (
    FROM __eval_outcomes(
        '__eval_from', y_true, y_pred, NULL, 'y_pred', metric, metric IN ('auc', 'gini'),
        metric NOT IN ('accuracy', 'error_rate') OR __eval_given(threshold) OR pos_label IS NOT NULL, threshold, NULL, pos_label, "by",
        coalesce(__eval_level_fault(level), __eval_method_fault(metric, method, CASE
            WHEN metric IN ('auc', 'gini') THEN ['delong']
            WHEN map_contains(__eval_proportions(), __eval_canonical(metric)) THEN ['wilson', 'normal', 'exact']
        END, 'auc, gini, ' || array_to_string(map_keys(__eval_proportions()), ', '))),
        CASE WHEN __eval_given(weight) THEN 'only method ''bootstrap'' takes weight, and it is in Python only' END
    )
),
__eval_scored AS (SELECT __eval_key, actual, size, score_a AS score FROM __eval_tally WHERE kept AND metric IN ('auc', 'gini')),
__eval_placed AS (SELECT *, place AS place_a, 0 AS place_b FROM __eval_placements('__eval_scored')),
__eval_estimates AS MATERIALIZED (
    SELECT
        s.*, coalesce(method, if(name IN ('auc', 'gini'), 'delong', 'wilson')) AS chosen,
        coalesce(count_a / total, estimate_a) AS estimate, coalesce(sqrt(estimate * (1 - estimate) / total), d.std_error) AS std_error
    FROM __eval_shares('__eval_tally', metric) s
    LEFT JOIN __eval_delong('__eval_placed', metric) d ON s.__eval_key IS NOT DISTINCT FROM d.__eval_key
),
-- Clopper and Pearson's upper limit is 1 less the lower limit of the rows not counted.
__eval_shapes AS (
    SELECT unnest([count_a, total - count_a]) AS alpha, total - alpha + 1 AS beta FROM __eval_estimates WHERE method = 'exact'
),
__eval_exact AS MATERIALIZED (FROM __eval_beta_quantiles('__eval_shapes', (1 - __eval_double(level)) / 2)),
__eval_limits AS (
    SELECT e.*, CASE chosen
        WHEN 'wilson' THEN [estimate - __eval_wilson_drop(estimate, total, z), estimate + __eval_wilson_drop(1 - estimate, total, z)]
        WHEN 'exact' THEN CASE WHEN total > 0 THEN [coalesce(1 / (1 + exp(-low.u)), 0), coalesce(1 / (1 + exp(high.u)), 1)] END
        ELSE [estimate - z * std_error, estimate + z * std_error]
    END AS limits
    FROM __eval_estimates e CROSS JOIN __eval_z(level)
    LEFT JOIN __eval_exact low ON low.alpha = count_a AND low.beta = total - count_a + 1
    LEFT JOIN __eval_exact high ON high.alpha = total - count_a AND high.beta = count_a + 1
),
__eval_result AS (
    SELECT
        __eval_key, 0 AS __eval_order, name AS metric, n, n_dropped, estimate, std_error,
        __eval_clip(limits[1], if(name = 'gini', -1, 0), 1) AS ci_low, __eval_clip(limits[2], -1, 1) AS ci_high, chosen AS method
    FROM __eval_limits
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_interval IS 'A proportion or the AUC with its confidence interval: wilson, normal, exact or delong.';

-- Whether two models differ on the same rows.

CREATE OR REPLACE MACRO __eval_test_fault(level, adjust) AS
    coalesce(__eval_level_fault(level), CASE WHEN adjust IS NOT NULL THEN __eval_choice_fault('adjust', adjust, ['holm']) END);

-- The named table of `estimate_a, estimate_b, difference, std_error` with `statistic`: 0 for identical
-- models and NULL for x / 0. A spread within `dust` is the rounding of the subtraction.
CREATE OR REPLACE MACRO __eval_standardised(estimates) AS TABLE
SELECT *, CASE WHEN std_error > dust THEN difference / std_error WHEN std_error <= dust AND abs(difference) <= dust THEN 0 END AS statistic
FROM (SELECT *, 1e-14 * (abs(estimate_a) + abs(estimate_b)) AS dust FROM query_table(estimates));

-- The result of every comparison. Besides the result's own columns, `tests` has `degrees`, `span` and
-- `direction`; the limits as `centre - critical * drop` and `centre + critical * rise`; and for an
-- exact test `larger` and `smaller`, the two kinds of disagreement.
CREATE OR REPLACE MACRO __eval_comparison(tests, level, adjust, "by") AS TABLE
WITH __eval_points AS (
    SELECT
        *, coalesce(larger, degrees / 2) AS alpha, coalesce(smaller + 1, 0.5) AS beta, CASE
            WHEN larger IS NOT NULL THEN if(larger = 0, 'inf'::DOUBLE, 0)
            WHEN statistic IS NOT NULL THEN __eval_log_odds(degrees, statistic ** 2)
        END AS u
    FROM query_table(tests)
),
__eval_stepped AS (
    SELECT
        *, __eval_clip(if(larger IS NULL, 1, 2) * tail, 0, 1) AS p_value,
        p_value * (count(p_value) OVER () + 1 - rank() OVER (ORDER BY p_value ASC NULLS LAST)) AS stepped
    FROM __eval_beta_tail('__eval_points')
),
__eval_adjusted AS (
    SELECT *, if(adjust IS NULL OR p_value IS NULL, p_value, least(max(stepped) OVER (ORDER BY p_value ASC NULLS LAST), 1)) AS p_adjusted
    FROM __eval_stepped
),
__eval_result AS (
    SELECT
        __eval_key, 0 AS __eval_order, name AS metric, n, n_dropped, estimate_a, estimate_b, difference, std_error,
        __eval_clip(centre - critical * "drop", -span, span) AS ci_low, __eval_clip(centre + critical * rise, -span, span) AS ci_high,
        statistic, p_value, p_adjusted,
        CASE WHEN p_adjusted < 1 - __eval_double(level) THEN CASE sign(direction * difference) WHEN 1 THEN 'a' WHEN -1 THEN 'b' END END AS better,
        chosen AS method
    FROM __eval_adjusted LEFT JOIN __eval_criticals(tests, level) USING (degrees)
)
FROM __eval_finish('__eval_result', "by");

-- The paired t-test's estimates from the named tally, whose `classes` are priced by the table `costs`.
CREATE OR REPLACE MACRO __eval_paired_means(tally, costs, pos_label) AS TABLE
WITH __eval_table AS MATERIALIZED (FROM __eval_prices(costs, tally, pos_label)),
__eval_charged AS (
    SELECT
        __eval_key, size, classes,
        coalesce(a.price, if(classes[1] = classes[2], 0, NULL)) AS price_a, coalesce(b.price, if(classes[1] = classes[3], 0, NULL)) AS price_b,
        coalesce(size * price_a, sum_a) AS total_a, coalesce(size * price_b, sum_b) AS total_b,
        coalesce(price_a - price_b, mean) AS gap, if(costs IS NULL, squares, 0) AS within
    FROM (FROM query_table(tally) WHERE kept AND mean IS NOT NULL)
    LEFT JOIN __eval_table a ON classes[1] = a.actual AND classes[2] = a.predicted
    LEFT JOIN __eval_table b ON classes[1] = b.actual AND classes[3] = b.predicted
)
SELECT
    __eval_key, sum(total_a) / sum(size) AS estimate_a, sum(total_b) / sum(size) AS estimate_b, min(overall) AS difference,
    sqrt(__eval_ratio(sum(within + size * (gap - overall) ** 2), sum(size) * (sum(size) - 1))) AS std_error
FROM (
    SELECT *, sum(size * gap) OVER whole / sum(size) OVER whole AS overall FROM __eval_charged
    WHERE __eval_ok(CASE WHEN costs IS NOT NULL AND price_a + price_b IS NULL THEN concat(
        'costs has no cell for actual ''', classes[1], ''', predicted ''', classes[if(price_a IS NULL, 2, 3)], ''', which occurs; add its cost'
    ) END)
    WINDOW whole AS (PARTITION BY __eval_key)
)
GROUP BY __eval_key;

CREATE OR REPLACE MACRO __eval_compare_method(metric) AS CASE
    WHEN metric IN ('auc', 'gini') THEN 'delong'
    WHEN metric IN ('mean_cost', 'total_cost', 'log_loss', 'brier') THEN 'paired'
    WHEN __eval_canonical(metric) IN ('error_rate', 'accuracy', 'recall', 'specificity', 'fpr', 'fnr') THEN 'mcnemar'
END;

-- The tally of two models, each with its own threshold, after the checks that the second one adds.
CREATE OR REPLACE MACRO __eval_rivals(
    source, y_true, a, b, metric, is_score, is_binary, threshold_a, threshold_b, pos_label, "by", fault, row_fault,
    tp_cost, fp_cost, fn_cost, tn_cost, costs
) AS TABLE
FROM __eval_outcomes(
    source, y_true, a, b, 'a', metric, is_score, is_binary, threshold_a, threshold_b, pos_label, "by", fault,
    coalesce(
        row_fault,
        CASE
            WHEN metric NOT LIKE '%cost' AND (costs IS NOT NULL OR __eval_given(fp_cost))
                THEN concat('costs do not apply to metric := ''', metric, '''; pass metric := ''mean_cost''')
            WHEN costs IS NOT NULL AND __eval_given(fp_cost) THEN 'costs replaces tp_cost, fp_cost, fn_cost and tn_cost; pass one kind'
        END,
        __eval_costs_fault(CASE WHEN __eval_kept THEN __eval_actual END, tp_cost, fp_cost, fn_cost, tn_cost),
        CASE
            WHEN is_score THEN __eval_score_fault(y_true, b, pos_label, NULL, if(metric IN ('log_loss', 'brier'), metric, NULL), 'b')
            ELSE __eval_prediction_fault(y_true, b, threshold_b, pos_label, NULL, __eval_binary, 'b')
        END
    ),
    tp_cost, fp_cost, fn_cost, tn_cost, costs
);

CREATE OR REPLACE MACRO eval_compare(
    source, y_true, a, b, metric := 'error_rate', method := NULL, level := 0.95, adjust := NULL,
    threshold := NULL, threshold_a := NULL, threshold_b := NULL, pos_label := NULL, "by" := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL, costs := NULL, weight := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (
    FROM __eval_rivals(
        '__eval_from', y_true, a, b, metric, metric IN ('auc', 'gini', 'log_loss', 'brier'),
        metric NOT IN ('accuracy', 'error_rate', 'mean_cost', 'total_cost') OR pos_label IS NOT NULL
            OR __eval_given(threshold) OR __eval_given(threshold_a) OR __eval_given(threshold_b) OR __eval_given(fp_cost),
        if(__eval_given(threshold_a), threshold_a, threshold), if(__eval_given(threshold_b), threshold_b, threshold), pos_label, "by",
        coalesce(__eval_test_fault(level, adjust), __eval_method_fault(
            metric, method, split(__eval_compare_method(metric), ' '),
            'error_rate, accuracy, recall, specificity, fpr, fnr, auc, gini, mean_cost, total_cost, log_loss, brier'
        )),
        CASE WHEN __eval_given(weight) THEN 'only method ''bootstrap'' takes weight, and it is in Python only' END,
        tp_cost, fp_cost, fn_cost, tn_cost, costs
    )
),
__eval_first AS (SELECT __eval_key, actual, size, score_a AS score, score_b FROM __eval_tally WHERE kept AND metric IN ('auc', 'gini')),
__eval_second AS (SELECT __eval_key, actual, size, score_b AS score, place AS place_a FROM __eval_placements('__eval_first')),
__eval_placed AS (SELECT *, place AS place_b FROM __eval_placements('__eval_second')),
__eval_estimates AS (
    SELECT
        s.*, __eval_compare_method(metric) AS chosen, if(name = 'total_cost', n, 1) AS times, count_a - count_b AS lead,
        coalesce(count_a / total, times * e.estimate_a) AS estimate_a, coalesce(count_b / total, times * e.estimate_b) AS estimate_b,
        coalesce(lead / total, times * e.difference) AS difference,
        coalesce(sqrt(greatest(discordant - lead ** 2 / total, 0)) / total, times * e.std_error) AS std_error
    FROM __eval_shares('__eval_tally', metric) s
    LEFT JOIN (FROM __eval_delong('__eval_placed', metric) UNION ALL BY NAME FROM __eval_paired_means('__eval_tally', costs, pos_label)) e
        ON s.__eval_key IS NOT DISTINCT FROM e.__eval_key
),
-- Only a proportion has a `total`. Its test is McNemar's, and its interval Bonett and Price's.
__eval_tests AS MATERIALIZED (
    SELECT
        * REPLACE (if(total > 0, coalesce(__eval_ratio(lead, sqrt(discordant)), 0), statistic) AS statistic),
        if(total > 0, (discordant + abs(lead)) / 2, NULL) AS larger, discordant - larger AS smaller,
        coalesce(lead / (total + 2), difference) AS centre,
        coalesce(sqrt(discordant + 2 - lead ** 2 / (total + 2)) / (total + 2), std_error) AS rise, rise AS "drop",
        if(chosen = 'paired', n - 1, __eval_normal_degrees()) AS degrees, __eval_direction(name) AS direction,
        CASE WHEN name = 'gini' THEN 2 WHEN name IN ('mean_cost', 'total_cost', 'log_loss') THEN 'inf'::DOUBLE ELSE 1 END AS span
    FROM __eval_standardised('__eval_estimates')
)
FROM __eval_comparison('__eval_tests', level, adjust, "by");
COMMENT ON MACRO TABLE eval_compare IS 'Whether two models differ on the same rows, by McNemar''s, DeLong''s or the paired t-test.';

-- Comparing results that are already summarised: two rates, or a result per fold.

CREATE OR REPLACE MACRO eval_compare_rates(rate_a, n_a, rate_b, n_b, method := 'newcombe', higher_is_better := false, level := 0.95) AS TABLE
WITH __eval_rates AS (
    SELECT
        __eval_double(rate_a) AS estimate_a, __eval_double(rate_b) AS estimate_b,
        TRY_CAST(n_a AS DOUBLE) AS size_a, TRY_CAST(n_b AS DOUBLE) AS size_b
),
__eval_estimates AS (
    SELECT *, estimate_a - estimate_b AS difference, sqrt(estimate_a * (1 - estimate_a) / size_a + estimate_b * (1 - estimate_b) / size_b) AS std_error
    FROM query_table(__eval_source('__eval_rates', coalesce(
        __eval_range_fault('rate_a', rate_a, 0, 1, '[]'), __eval_whole_fault('n_a', n_a, 1, 9007199254740992),
        __eval_range_fault('rate_b', rate_b, 0, 1, '[]'), __eval_whole_fault('n_b', n_b, 1, 9007199254740992),
        __eval_choice_fault('method', method, ['newcombe', 'normal']),
        __eval_flag_fault('higher_is_better', higher_is_better), __eval_level_fault(level)
    )))
),
-- Newcombe's statistic is the z at which the interval just reaches zero, found by halving its log.
__eval_touching AS (
    SELECT *, sign(difference) * exp(list_reduce(
        range(60)::DOUBLE[],
        lambda __eval_log, __eval_i: __eval_log + 64 / 2 ** __eval_i * sign(abs(difference) - __eval_newcombe_drop(
            greatest(estimate_a, estimate_b), if(difference > 0, size_a, size_b),
            least(estimate_a, estimate_b), if(difference > 0, size_b, size_a), exp(__eval_log)
        ))
    )) AS touching
    FROM __eval_standardised('__eval_estimates')
),
__eval_tests AS MATERIALIZED (
    SELECT
        * REPLACE (if(method = 'normal', statistic, touching) AS statistic),
        {__eval_all: true} AS __eval_key, 'rate' AS name, (size_a + size_b)::BIGINT AS n, 0::BIGINT AS n_dropped, method AS chosen, difference AS centre,
        if(method = 'normal', std_error, __eval_newcombe_drop(estimate_a, size_a, estimate_b, size_b, z) / z) AS "drop",
        if(method = 'normal', std_error, __eval_newcombe_drop(estimate_b, size_b, estimate_a, size_a, z) / z) AS rise,
        NULL::DOUBLE AS larger, NULL::DOUBLE AS smaller, __eval_normal_degrees() AS degrees, 1 AS span, if(higher_is_better, 1, -1) AS direction
    FROM __eval_touching, __eval_z(level)
)
FROM __eval_comparison('__eval_tests', level, NULL, NULL);
COMMENT ON MACRO TABLE eval_compare_rates IS 'Whether two rates, measured on separate test sets, differ.';

CREATE OR REPLACE MACRO eval_compare_folds(
    source, a, b, higher_is_better := NULL, test_fraction := NULL, method := 'corrected', level := 0.95, adjust := NULL, "by" := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_folds AS (
    SELECT __eval_key, __eval_double(a) AS value_a, __eval_double(b) AS value_b
    FROM __eval_keyed('__eval_from', "by", coalesce(
        __eval_flag_fault('higher_is_better', higher_is_better), __eval_choice_fault('method', method, ['corrected', 'paired']),
        __eval_test_fault(level, adjust),
        CASE
            WHEN test_fraction IS NOT NULL THEN __eval_range_fault('test_fraction', test_fraction, 0, 1, '()')
            WHEN method = 'corrected' THEN 'method := ''corrected'' needs test_fraction; pass 1 / k for k-fold, or method := ''paired'''
        END
    ))
    WHERE __eval_ok(coalesce(__eval_number_fault('a', a), __eval_number_fault('b', b), CASE
        WHEN isinf(TRY_CAST(a AS DOUBLE)) THEN __eval_column('a', a) WHEN isinf(TRY_CAST(b AS DOUBLE)) THEN __eval_column('b', b)
    END || ' holds an infinite value; make it null to leave the fold out'))
),
__eval_means AS (
    SELECT
        __eval_key, count(gap) AS n, count(*) - n AS n_dropped, avg(gap) AS difference, var_samp(gap) AS variance,
        avg(value_a) FILTER (gap IS NOT NULL) AS estimate_a, avg(value_b) FILTER (gap IS NOT NULL) AS estimate_b
    FROM (SELECT *, value_a - value_b AS gap FROM __eval_folds)
    GROUP BY GROUPING SETS ((__eval_key), ()) HAVING grouping(__eval_key) = __eval_ungrouped("by")
),
__eval_estimates AS (
    SELECT *, if(method = 'corrected', __eval_double(test_fraction), 0) AS fraction, sqrt(variance * (1 / n + fraction / (1 - fraction))) AS std_error
    FROM __eval_means
),
__eval_tests AS MATERIALIZED (
    SELECT
        *, 'mean' AS name, method AS chosen, difference AS centre, std_error AS "drop", std_error AS rise,
        NULL::DOUBLE AS larger, NULL::DOUBLE AS smaller, n - 1.0::DOUBLE AS degrees, 'inf'::DOUBLE AS span, if(higher_is_better, 1, -1) AS direction
    FROM __eval_standardised('__eval_estimates')
    QUALIFY __eval_ok(CASE WHEN min(n) OVER () < 2 THEN concat(
        'found ', min(n) OVER (), ' fold(s) with both results, and the test needs at least two folds in each group; ',
        'for one test set, use eval_compare on its rows'
    ) END)
)
FROM __eval_comparison('__eval_tests', level, adjust, "by");
COMMENT ON MACRO TABLE eval_compare_folds IS 'Whether two learners differ, from a row per fold, by the corrected or the plain paired t-test.';

-- Whether a model beats the majority class, and whether it underfits or overfits.

-- From the named cells: `total, correct, majority, majority_class, matches`, and the p-value as `tail`.
CREATE OR REPLACE MACRO __eval_against_majority(cells) AS TABLE
WITH __eval_classes AS (
    SELECT __eval_key, label, sum(support)::DOUBLE AS support, sum(hits) AS hits, sum(chosen) AS chosen
    FROM (
        SELECT
            __eval_key, unnest([actual, predicted]) AS label, unnest([amount, 0]) AS support, unnest([0, amount]) AS chosen,
            if(actual = predicted, support, 0) AS hits
        FROM query_table(cells) WHERE amount > 0
    )
    GROUP BY __eval_key, label
),
__eval_points AS (
    SELECT
        __eval_key, sum(support) AS total, sum(hits)::DOUBLE AS correct, max(support) AS majority,
        first(label ORDER BY support DESC, label ASC) AS majority_class, sum(support * chosen) AS matches,
        correct AS alpha, total - correct + 1 AS beta, if(correct = 0, 'inf'::DOUBLE, __eval_log_odds(majority, total - majority)) AS u
    FROM __eval_classes GROUP BY __eval_key
)
FROM __eval_beta_tail('__eval_points');

CREATE OR REPLACE MACRO eval_baseline(source, y_true, y_pred, level := 0.95, threshold := NULL, pos_label := NULL, "by" := NULL) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (
    FROM __eval_cells('__eval_from', y_true, y_pred, threshold, pos_label, NULL, "by", false, fault := __eval_level_fault(level))
),
__eval_result AS (
    SELECT
        s.__eval_key, 0 AS __eval_order, n, n_dropped, correct / total AS accuracy, majority_class, majority / total AS baseline_accuracy,
        matches / (total * total) AS chance_accuracy, tail AS p_value, tail < 1 - __eval_double(level) AS beats_baseline
    FROM (SELECT __eval_key, sum(n)::BIGINT AS n, sum(n_dropped)::BIGINT AS n_dropped FROM __eval_tally GROUP BY __eval_key) s
    LEFT JOIN __eval_against_majority('__eval_tally') m ON s.__eval_key IS NOT DISTINCT FROM m.__eval_key
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_baseline IS 'Whether the predictions are more accurate than always naming the most common class.';

CREATE OR REPLACE MACRO eval_fit_check(
    source, y_true, y_pred, split := NULL, train := 'train', test := 'test', tolerance := 0.02, level := 0.95,
    threshold := NULL, pos_label := NULL, "by" := NULL
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_tally AS MATERIALIZED (
    SELECT
        __eval_key, actual, predicted, seen, extra AS side, count(*) AS amount, actual IS NOT NULL AND predicted IS NOT NULL AS kept,
        __eval_positive(side, train) AS in_train, __eval_positive(side, test) AS in_test
    FROM __eval_prediction_rows(
        '__eval_from', y_true, y_pred, threshold, pos_label, NULL, "by", false,
        fault := coalesce(
            __eval_level_fault(level), __eval_range_fault('tolerance', tolerance, 0, 1, '[]'),
            CASE WHEN coalesce(train::VARCHAR = test::VARCHAR, true) THEN 'train and test must be two different values' END
        ),
        row_fault := __eval_quoted_fault('split', split),
        -- A default cannot name a column, so the one called split is looked up.
        extra := struct_extract(
            struct_pack(__eval_split := split, *COLUMNS(lambda __eval_name: __eval_name IN ('split', '__eval_key'))),
            if(__eval_given(split), '__eval_split', 'split')
        )
    )
    GROUP BY __eval_key, actual, predicted, seen, extra
),
__eval_seen AS (SELECT unnest([seen.y, seen.p]) AS label FROM __eval_tally),
__eval_training AS (FROM __eval_tally WHERE kept AND in_train),
__eval_sizes AS (
    SELECT
        __eval_key, __eval_total(amount, kept AND (in_train OR in_test)) AS n,
        __eval_total(amount, side IS NULL OR NOT kept AND (in_train OR in_test)) AS n_dropped,
        sum(amount) FILTER (kept AND in_test)::DOUBLE AS tested,
        __eval_total(amount, in_test AND actual IS NOT DISTINCT FROM predicted AND kept) AS hits
    FROM __eval_tally
    GROUP BY GROUPING SETS ((__eval_key), ()) HAVING grouping(__eval_key) = __eval_ungrouped("by")
),
__eval_result AS (
    SELECT
        s.__eval_key, 0 AS __eval_order, n, n_dropped, (total - correct) / total AS train_error, (tested - hits) / tested AS test_error,
        (total - majority) / total AS baseline_error, test_error - train_error AS gap,
        gap - __eval_newcombe_drop(test_error, tested, train_error, total, z) AS ci_low,
        gap + __eval_newcombe_drop(train_error, total, test_error, tested, z) AS ci_high,
        CASE
            WHEN tail >= 1 - __eval_double(level) THEN 'underfit'
            WHEN ci_low > __eval_double(tolerance) THEN 'overfit' WHEN ci_low IS NOT NULL THEN 'ok'
        END AS verdict
    FROM __eval_verdict('__eval_seen', '__eval_from', y_true, pos_label), __eval_z(level), (
        SELECT true AS __eval_both_sides
        FROM (SELECT bool_or(in_train) AS has_train, bool_or(in_test) AS has_test, list_sort(list(DISTINCT side::VARCHAR)) AS sides FROM __eval_tally WHERE side IS NOT NULL)
        WHERE __eval_ok(CASE
            WHEN list_contains(sides, 'nan') AND NOT __eval_is_text(train) THEN 'split column holds NaN; make it null'
            WHEN len(sides) > 0 AND NOT coalesce(has_train AND has_test, false) THEN concat(
                if(has_train, 'test := ' || __eval_show(test), 'train := ' || __eval_show(train)), ' does not occur in the split column, which holds ''',
                array_to_string(sides[:10], ''', '''), '''; the check needs predictions for training and test rows'
            )
        END)
    ), __eval_sizes s
    LEFT JOIN __eval_against_majority('__eval_training') m ON s.__eval_key IS NOT DISTINCT FROM m.__eval_key
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_fit_check IS 'Training and test error beside the baseline, with a verdict: underfit, overfit or ok.';

-- What to expect of a test set before there is one.

CREATE OR REPLACE MACRO eval_error_distribution(n, error_rate) AS TABLE
WITH __eval_given AS (SELECT TRY_CAST(n AS DOUBLE) AS size, __eval_double(error_rate) AS rate),
__eval_counts AS (
    SELECT *, unnest(range(size::BIGINT + 1)) AS errors, size * rate * (1 - rate) AS variance
    FROM query_table(__eval_source('__eval_given', coalesce(
        __eval_whole_fault('n', n, 1), __eval_range_fault('error_rate', error_rate, 0, 1, '[]')
    )))
)
SELECT
    errors,
    CASE WHEN variance = 0 THEN (errors = size * rate)::DOUBLE ELSE exp(
        __eval_beta_kernel(ln(rate / (1 - rate)), errors, size - errors) - __eval_log_beta(errors + 1, size - errors + 1)
    ) / (size + 1) END AS probability,
    least(sum(probability) OVER (ORDER BY errors ASC ROWS UNBOUNDED PRECEDING), 1) AS cumulative,
    exp(-((errors - size * rate) ** 2) / (2 * variance)) / nullif(sqrt(2 * pi() * variance), 0) AS normal_approximation
FROM __eval_counts ORDER BY errors ASC;
COMMENT ON MACRO TABLE eval_error_distribution IS 'The chance of each number of errors in n independent test rows.';

CREATE OR REPLACE MACRO eval_sample_size(error_rate, margin, level := 0.95) AS TABLE
WITH __eval_given AS (SELECT __eval_double(error_rate) AS rate, __eval_double(margin) AS reach)
SELECT ceil(rate * (1 - rate) * (z / reach) ** 2)::BIGINT AS sample_size
FROM query_table(__eval_source('__eval_given', coalesce(
    __eval_range_fault('error_rate', error_rate, 0, 1, '()'), __eval_range_fault('margin', margin, 0, 1, '()'), __eval_level_fault(level)
))), __eval_z(level);
COMMENT ON MACRO TABLE eval_sample_size IS 'The test rows that the normal interval needs to be within margin of error_rate.';

CREATE OR REPLACE MACRO eval_sample_size(error_rate, margin, level := 0.95) AS (FROM eval_sample_size(error_rate, margin, level));
COMMENT ON MACRO eval_sample_size IS 'The test rows that the normal interval needs, as one number, for constant arguments.';

-- Holding any result to bounds, for a release check.

CREATE OR REPLACE MACRO eval_gate(source, at_least := NULL, at_most := NULL, strict := false, "by" := NULL) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_rows AS (
    -- Through text, any column can be looked up by name, and a FLOAT of 0.7 meets that bound.
    -- Joining to one row leaves an empty table with a row of NULLs, which fails.
    SELECT __eval_key, __eval_row, struct_pack(*COLUMNS(* EXCLUDE (__eval_key, __eval_row, __eval_one)))::MAP(VARCHAR, VARCHAR) AS texts
    FROM (SELECT 1 AS __eval_one) LEFT JOIN (
        SELECT *, row_number() OVER () AS __eval_row FROM __eval_keyed('__eval_from', "by", CASE
            WHEN NOT regexp_full_match(typeof(at_least) || ';' || typeof(at_most), '(?s)(((STRUCT|MAP).*|"NULL");?){2}')
                THEN 'at_least and at_most each take a mapping such as {''recall'': 0.8}'
            WHEN len(__eval_bounds(at_least)) + len(__eval_bounds(at_most)) = 0
                THEN 'gate has no bounds; pass at_least := or at_most :=, such as {''recall'': 0.8}'
            ELSE __eval_flag_fault('strict', strict)
        END)
    ) ON true
),
__eval_limits AS (
    SELECT bound, unnest(map_keys(given)) AS name, unnest(map_values(given)) AS limit_text, unnest(range(cardinality(given)::BIGINT)) AS place
    FROM (VALUES ('at_least', TRY_CAST(at_least AS MAP(VARCHAR, VARCHAR))), ('at_most', TRY_CAST(at_most AS MAP(VARCHAR, VARCHAR)))) b(bound, given)
),
__eval_read AS (
    SELECT
        *, if(map_contains(texts, name), name, __eval_canonical(name)) AS metric, texts[metric] AS text,
        TRY_CAST(replace(replace(text, 'true', '1'), 'false', '0') AS DOUBLE) AS value,
        TRY_CAST(replace(replace(limit_text, 'true', '1'), 'false', '0') AS DOUBLE) AS limit_value,
        -- A sum of weights or costs that meets its bound may round to just beyond it.
        if(isinf(limit_value), 0, 1e-12 * abs(limit_value)) AS slack,
        coalesce(if(bound = 'at_least', value >= limit_value - slack, value <= limit_value + slack), false) AS passed
    FROM __eval_rows, __eval_limits
),
__eval_result AS (
    SELECT __eval_key, (__eval_row, bound, place) AS __eval_order, metric, value, bound, limit_value, passed
    FROM __eval_read
    -- The window makes every row's check run, whichever rows the caller keeps.
    QUALIFY __eval_ok(min(CASE
        WHEN NOT map_contains(texts, metric)
            THEN concat(bound, ' column ''', name, ''' is not in the table; pass one of ', array_to_string(map_keys(texts), ', '))
        WHEN coalesce(isnan(limit_value), true) THEN concat(bound, '[''', name, '''] := ', limit_text, ' is out of range; pass a number')
        WHEN isnan(value) THEN concat(bound, ' column ''', metric, ''' holds NaN; replace it')
        WHEN value IS NULL AND text IS NOT NULL THEN concat(bound, ' column ''', metric, ''' holds ''', text, ''', not a number')
        WHEN strict AND NOT passed THEN concat(
            'the gate failed: ', metric, ' is ', coalesce(text, 'null'), ', not ', replace(bound, '_', ' '), ' ', limit_text,
            ' ' || replace(__eval_key::VARCHAR, ', ''__eval_all'': true', '')
        )
    END) OVER ())
)
FROM __eval_finish('__eval_result', "by");
COMMENT ON MACRO TABLE eval_gate IS 'Each row of a result against at_least and at_most. A NULL or an empty table fails; strict raises.';

-- The hash behind every split. It is frozen: docs/hash.md defines it, and tests pin its values.
-- A word is a BIGINT below 2^32. The multipliers are below 2^31, so no product overflows.

CREATE OR REPLACE MACRO __eval_xorshift(x, bits) AS xor(x, x >> bits);

CREATE OR REPLACE MACRO __eval_mix(x) AS __eval_xorshift(
    (__eval_xorshift((__eval_xorshift(x, 16) * 569420461) & 4294967295, 15) * 1935289751) & 4294967295, 15
);

CREATE OR REPLACE MACRO __eval_absorb(state, words) AS
    list_reduce(list_prepend(state, words), lambda __eval_h, __eval_w: __eval_mix(xor(__eval_h, __eval_w)));

-- The state that an id's words are mixed into. `purpose` is 0 to assign, 1 to validate, 2 to draw.
CREATE OR REPLACE MACRO __eval_start(seed, copy, purpose) AS
    __eval_absorb(2654435769, [seed::BIGINT & 4294967295, seed::BIGINT >> 32, copy, purpose]);

-- The hash of each unit of a split, for the copy that __eval_copies describes.
CREATE OR REPLACE MACRO __eval_hash(starts, purpose, words) AS __eval_absorb(starts[purpose + 1], words);

-- The number of hashes, of the 2^32, that make up a fraction; or as many of any other total.
CREATE OR REPLACE MACRO __eval_portion(fraction, total := 4294967296) AS
    floor(__eval_double(fraction) * total + 0.5)::BIGINT;

CREATE OR REPLACE MACRO __eval_is_whole(x) AS
    regexp_full_match(typeof(x), 'U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DECIMAL\(\d+, ?0\)');

-- One column of an id, in a type that is the same for all and sorts by value, whatever the
-- collation. `bytes` is set for text, and for integers that do not fit 64 bits.
CREATE OR REPLACE MACRO __eval_id(x) AS {
    number: CASE WHEN __eval_is_whole(x) THEN TRY_CAST(x AS HUGEINT) END,
    bytes: CASE WHEN NOT (__eval_is_whole(x) AND coalesce(
        TRY_CAST(x AS HUGEINT) BETWEEN -9223372036854775808 AND 18446744073709551615, false
    )) THEN encode(x::VARCHAR) END
};

CREATE OR REPLACE MACRO __eval_digest(bytes) AS list_sum(list_transform(
    list_transform(
        regexp_extract_all(hex(bytes) || '00000000', '.{8}'),
        lambda __eval_w, __eval_i: xor(('0x' || __eval_w)::BIGINT, __eval_mix(__eval_i))
    ),
    lambda __eval_w: __eval_mix(__eval_w)
))::BIGINT & 4294967295;

-- Two words for each column of an id.
CREATE OR REPLACE MACRO __eval_words(id) AS flatten(list_transform(id, lambda __eval_c: CASE
    WHEN __eval_c.bytes IS NULL
    THEN [(__eval_c.number & 4294967295)::BIGINT, ((__eval_c.number >> 32) & 4294967295)::BIGINT]
    ELSE [__eval_digest(__eval_c.bytes), octet_length(__eval_c.bytes)]
END));

-- What every split shares: its checked rows, its stacked copies and the columns of its result.
-- An argument that names a table here is the name of a CTE of the calling macro. An option picks
-- among CTEs with query_table(if(...)), so that only one is planned. A caller's expression cannot
-- be bound there, so whether `stratify` and `groups` were given travels in the rows.

CREATE OR REPLACE MACRO __eval_has_key(key) AS len(__eval_names(key)) > 0;

CREATE OR REPLACE MACRO __eval_key_names(key) AS
    CASE WHEN __eval_has_key(key) THEN __eval_names(key) ELSE ['__eval_position'] END;

CREATE OR REPLACE MACRO __eval_split_fault(repeats, validation, stable, key, seed) AS coalesce(
    CASE WHEN typeof(key) NOT IN ('VARCHAR', 'VARCHAR[]') AND key::VARCHAR <> '[]'
        THEN concat('key := ', key::VARCHAR, ' is not a list of names; write it like key := [''id'']') END,
    __eval_whole_fault('repeats', repeats, 1, high := 10000),
    __eval_range_fault('validation', validation, 0, 1, '[)'),
    __eval_flag_fault('stable', stable),
    __eval_whole_fault('seed', seed, 0, high := 9223372036854775807)
);

CREATE OR REPLACE MACRO __eval_unquoted_fault(role, x) AS CASE
    WHEN regexp_matches(alias(x), '^((main\.)?"?(list_value|row)"?\(|\[|\()?''')
    THEN concat(role, ' := ', x::VARCHAR, ' is quoted, so it is a constant; write the column bare, or several as (a, b)')
END;

CREATE OR REPLACE MACRO __eval_id_fault(role, name, x) AS CASE
    WHEN NOT (__eval_is_whole(x) OR typeof(x) IN ('VARCHAR', 'UUID') OR typeof(x) ^@ 'ENUM')
    THEN concat(role, ' column ''', name, ''' is ', typeof(x), '; ids must be integers or text, so cast it')
    WHEN x IS NULL THEN concat(role, ' column ''', name, ''' holds null; fill or drop those rows')
END;

CREATE OR REPLACE MACRO __eval_stack_fault(n, copies) AS CASE WHEN copies > 1 AND n * copies > 250000000 THEN concat(
    copies, ' copies of ', n, ' rows are over the limit of 250000000 stacked rows; ',
    'ask for fewer repeats or folds, or split once for each seed'
) END;

-- Each source row as a struct, with its position, stratum, key and id (its group, or else its key).
CREATE OR REPLACE MACRO __eval_split_rows(source, stratify, groups, key, stable) AS TABLE
SELECT __eval_row, __eval_position, __eval_stratum, __eval_key, __eval_stratified, __eval_grouped,
    if(__eval_grouped, list_value(UNPACK(__eval_id(COLUMNS(lambda c: NOT c ^@ '__eval_')))), __eval_key) AS __eval_id
FROM (
    SELECT __eval_row, __eval_position, __eval_stratum, __eval_group_name, __eval_stratified, __eval_grouped,
        -- COLUMNS gives the table's order, and the hash needs the order given.
        list_select(
            list_value(UNPACK(__eval_id(COLUMNS(__eval_key_names(key))))),
            list_transform(__eval_key_names(key), lambda __eval_k: list_position(
                list_value(UNPACK(lower(alias(COLUMNS(__eval_key_names(key)))))), lower(__eval_k)
            ))
        ) AS __eval_key,
        unnest(struct_pack(part := __eval_group), recursive := true)
    FROM (
        SELECT *, __eval_table AS __eval_row, row_number() OVER () - 1 AS __eval_position,
            stratify AS __eval_stratum, __eval_given(stratify) AS __eval_stratified, groups AS __eval_group,
            __eval_given(groups) AS __eval_grouped, concat(alias(groups)) AS __eval_group_name
        FROM query_table(source) AS __eval_table
        WHERE __eval_ok(coalesce(
            __eval_unquoted_fault('stratify', stratify),
            __eval_unquoted_fault('groups', groups),
            CASE
                WHEN stable AND __eval_given(stratify)
                THEN 'a stable split cannot stratify; leave out stratify or stable := true'
                WHEN stable AND NOT (__eval_given(groups) OR __eval_has_key(key))
                THEN 'a stable split assigns by id; pass key or groups'
                WHEN CASE WHEN regexp_matches(typeof(stratify), '\b(FLOAT|DOUBLE)\b')
                    THEN regexp_matches(stratify::VARCHAR, '(^|[( ])-?nan($|[,)}])') END
                THEN concat(__eval_column('stratify', stratify), ' holds NaN; fill or drop those rows')
            END
        ))
    )
    WHERE __eval_ok(coalesce(UNPACK(
        __eval_id_fault('key', alias(COLUMNS(__eval_key_names(key))), COLUMNS(__eval_key_names(key)))
    )))
)
WHERE __eval_ok(CASE WHEN __eval_grouped THEN coalesce(UNPACK(
    __eval_id_fault('groups', __eval_group_name, COLUMNS(lambda c: NOT c ^@ '__eval_'))
)) END);

-- One row, that counts the rows and the units: the groups, or else the rows.
CREATE OR REPLACE MACRO __eval_count_units(split_rows) AS TABLE
SELECT count(*) AS n, if(bool_or(__eval_grouped), 'groups', 'rows') AS units,
    count(*) FILTER (NOT __eval_grouped)
        + (SELECT count(DISTINCT __eval_id) FROM query_table(split_rows) WHERE __eval_grouped) AS n_units
FROM query_table(split_rows);

-- A fault if two of the first `most` rows have the same key.
CREATE OR REPLACE MACRO __eval_duplicate_fault(split_rows, key, most) AS TABLE
SELECT min(concat(
    'key column ''', array_to_string(__eval_key_names(key), ''', '''), ''' holds the duplicate ',
    array_to_string(list_transform(__eval_key, lambda c: coalesce(c.number::VARCHAR, __eval_show(decode(c.bytes)))), ', '),
    '; pass a unique key, or pass it as groups to keep its rows together'
)) AS fault
FROM (
    SELECT __eval_key FROM (FROM query_table(split_rows) LIMIT most)
    WHERE __eval_has_key(key) GROUP BY __eval_key HAVING count(*) > 1
);

CREATE OR REPLACE MACRO __eval_starts(seed, copy) AS
    list_transform([0, 1, 2], lambda __eval_purpose: __eval_start(seed, copy, __eval_purpose));

-- A row for each repeat. Nothing is stacked without it, so the checks of the whole table are here.
CREATE OR REPLACE MACRO __eval_copies(split_rows, key, repeats, seed, most := NULL) AS TABLE
SELECT range AS repeat, n AS n_rows, __eval_starts(seed, range) AS starts
FROM range(repeats), (
    SELECT n FROM (SELECT count(*) AS n FROM query_table(split_rows)), __eval_duplicate_fault(split_rows, key, most)
    WHERE __eval_ok(coalesce(__eval_stack_fault(n, repeats), fault))
);

-- The rows of a stable split with what their hashes need. A single copy streams, in input order.
CREATE OR REPLACE MACRO __eval_stable_rows(split_rows, key, repeats, seed) AS TABLE
WITH __eval_once AS (
    SELECT NULL AS __eval_row, NULL::BIGINT AS repeat, NULL::BIGINT[] AS starts, NULL::BIGINT[] AS words
    FROM __eval_duplicate_fault(split_rows, key, 100000) WHERE NOT __eval_ok(fault)
    UNION ALL
    SELECT __eval_row, 0, __eval_starts(seed, 0), __eval_words(__eval_id) FROM query_table(split_rows)
), __eval_stacked AS (
    SELECT __eval_row, repeat, starts, __eval_words(__eval_id) AS words
    FROM query_table(split_rows), __eval_copies(split_rows, key, repeats, seed, most := 100000)
    ORDER BY repeat, __eval_position
)
FROM query_table(if(repeats = 1, '__eval_once', '__eval_stacked'));

-- The source's columns, then those of the __eval_new_* columns that are listed in `names`.
-- These replace source columns of the same name.
CREATE OR REPLACE MACRO __eval_split_result(assigned, names) AS TABLE
SELECT COLUMNS('(?s)^(?:__eval_new_)?(.*)$') AS '\1'
FROM (
    SELECT COLUMNS(lambda c: list_contains(names, lower(replace(c, '__eval_new_', ''))) = (c ^@ '__eval_new_'))
    FROM (SELECT unnest(__eval_row), COLUMNS('^__eval_new_') FROM query_table(assigned))
);

-- Shuffling the units of a split, which are its groups or else its rows. A unit is known by the
-- position of its first row. docs/hash.md gives the rules that this file follows.

-- The units of each repeat, with their hash and their place in the order of hashes.
CREATE OR REPLACE MACRO __eval_shuffle(units, copies) AS TABLE
SELECT * EXCLUDE (id), row_number() OVER (PARTITION BY repeat ORDER BY hash, id) - 1 AS place
FROM (
    SELECT *, __eval_hash(starts, 0, words) AS hash
    FROM (SELECT *, __eval_words(id) AS words FROM query_table(units)), query_table(copies)
);

-- Adds `slot`: the place once each stratum is brought together where it first appears.
CREATE OR REPLACE MACRO __eval_by_stratum(shuffled) AS TABLE
SELECT *, row_number() OVER (PARTITION BY repeat ORDER BY stratum_place, place) - 1 AS slot
FROM (SELECT *, min(place) OVER (PARTITION BY repeat, stratum) AS stratum_place FROM query_table(shuffled) WHERE stratified)
UNION ALL
SELECT *, 0, place FROM query_table(shuffled) WHERE NOT stratified;

CREATE OR REPLACE MACRO __eval_row_deck(split_rows, copies) AS TABLE
WITH __eval_row_units AS (
    SELECT __eval_position AS unit, __eval_id AS id, __eval_stratum AS stratum, __eval_stratified AS stratified
    FROM query_table(split_rows) WHERE NOT __eval_grouped
), __eval_row_shuffle AS MATERIALIZED (
    FROM __eval_shuffle('__eval_row_units', copies)
)
SELECT *, n_rows AS n_units FROM __eval_by_stratum('__eval_row_shuffle');

-- The rows of each stratum in each group, and their share of the stratum in units of 2^-30.
CREATE OR REPLACE MACRO __eval_group_cells(split_rows) AS TABLE
SELECT *, (n << 30) // total AS share, max(code) OVER () AS n_strata
FROM (
    SELECT id, n, min(first_row) OVER (PARTITION BY id) AS unit,
        dense_rank() OVER (ORDER BY stratum) AS code, (sum(n) OVER (PARTITION BY stratum))::BIGINT AS total
    FROM (
        SELECT __eval_id AS id, __eval_stratum AS stratum, count(*) AS n, min(__eval_position) AS first_row
        FROM query_table(split_rows) WHERE __eval_grouped GROUP BY ALL
    )
)
QUALIFY __eval_ok(CASE WHEN n_strata > 1000 THEN concat(
    'stratify has ', n_strata, ' strata, over the limit of 1000 with groups; merge rare labels or bin the values'
) END);

-- A group's stratum is the one of which it holds the largest share. Labels sort differently by
-- type and engine, so a stratum is known by its groups' hashes.
CREATE OR REPLACE MACRO __eval_group_deck(cells, copies) AS TABLE
WITH __eval_group_units AS (
    SELECT DISTINCT unit, id, true AS stratified FROM query_table(cells)
), __eval_group_shuffle AS MATERIALIZED (
    FROM __eval_shuffle('__eval_group_units', copies)
), __eval_group_kinds AS (
    FROM __eval_group_shuffle JOIN (
        SELECT repeat, unit, max([share, signature])[2] AS stratum, sum(share)::BIGINT AS weight
        FROM (
            SELECT repeat, unit, share, (sum(n * hash) OVER (PARTITION BY repeat, code))::BIGINT AS signature
            FROM __eval_group_shuffle JOIN query_table(cells) USING (unit)
        ) GROUP BY ALL
    ) USING (repeat, unit)
)
SELECT *, count(*) OVER (PARTITION BY repeat) AS n_units FROM __eval_by_stratum('__eval_group_kinds');

-- Deals the groups of each stratum into bundles that double in size from the heaviest and from
-- the lightest, and gives each group the turn of its bundle, heaviest first.
CREATE OR REPLACE MACRO __eval_turns(deck, steadiness, width) AS TABLE
WITH __eval_ranked AS (
    SELECT repeat, unit, stratum, place, width AS bundles, weight * (steadiness + (hash >> 16)) AS heft,
        row_number() OVER (PARTITION BY repeat, stratum ORDER BY heft DESC, place) - 1 AS from_top,
        count(*) OVER (PARTITION BY repeat, stratum) AS peers
    FROM query_table(deck)
), __eval_bundled AS (
    SELECT repeat, unit, sum(heft) OVER bundle AS bundle_heft, min(place) OVER bundle AS bundle_place
    FROM (SELECT *, least(from_top, peers - 1 - from_top) AS depth FROM __eval_ranked)
    WINDOW bundle AS (
        PARTITION BY repeat, stratum, depth < from_top, len(ltrim(bin(depth // bundles), '0')), depth % bundles
    )
)
SELECT repeat, unit, dense_rank() OVER (PARTITION BY repeat ORDER BY bundle_heft DESC, bundle_place) AS turn
FROM __eval_bundled;

-- Gives each bundle in turn to the part that it unbalances least. `goals` is a table of one row,
-- whose list `targets` says how the parts' rows should compare. Parts count from 1.
CREATE OR REPLACE MACRO __eval_share_out(deck, cells, goals, steadiness, width) AS TABLE
WITH RECURSIVE __eval_group_turns AS MATERIALIZED (
    FROM __eval_turns(deck, steadiness, width)
), __eval_bundles AS MATERIALIZED (
    SELECT repeat, turn, n_strata, count(*) OVER (PARTITION BY repeat) - turn + 1 AS remaining,
        list({code: code, n: n, price: (((n << 30) // total) << 30) // total // n_strata}) AS held
    FROM (
        SELECT repeat, turn, n_strata, code, total, sum(n)::BIGINT AS n
        FROM __eval_group_turns JOIN query_table(cells) USING (unit) GROUP BY ALL
    ) GROUP BY repeat, turn, n_strata
), __eval_steps AS (
    -- loads[part][code] is the rows of a stratum that a part has so far.
    SELECT repeat, 1::BIGINT AS turn, 0::BIGINT AS part, targets,
        list_transform(targets, lambda t: list_resize([]::BIGINT[], n_strata, 0)) AS loads
    FROM __eval_bundles, query_table(goals) WHERE turn = 1
    UNION ALL
    SELECT repeat, turn + 1, chosen, targets, list_transform(loads, lambda l, p: CASE
        WHEN p = chosen THEN list_transform(l, lambda x, c: x + coalesce(held[list_position(codes, c)].n, 0))
        ELSE l
    END)
    FROM (
        SELECT repeat, turn, targets, loads, held, codes, list_min(list_transform(loads, lambda l, p: {
            barred: tight AND list_sum(l) > 0,
            strain: list_sum(list_transform(held, lambda h: h.price * (2 * l[h.code] + h.n)))::BIGINT::DOUBLE / targets[p],
            size: list_sum(l),
            part: p
        })).part AS chosen
        FROM (
            SELECT repeat, turn, targets, loads, held, list_transform(held, lambda h: h.code) AS codes,
                remaining <= len(list_filter(loads, lambda l: list_sum(l) = 0)) AS tight
            FROM __eval_steps JOIN __eval_bundles USING (repeat, turn)
        )
    )
)
SELECT repeat, unit, part
FROM __eval_group_turns JOIN (SELECT repeat, turn - 1 AS turn, part FROM __eval_steps) USING (repeat, turn);

-- How many of the first `place` are taken when `count` of `total` are taken at even steps.
CREATE OR REPLACE MACRO __eval_taken(place, count, total) AS (place * count + total // 2) // total;

CREATE OR REPLACE MACRO __eval_is_taken(place, count, total) AS
    __eval_taken(place + 1, count, total) > __eval_taken(place, count, total);

-- Each source row, in each repeat, beside what was decided for its unit.
CREATE OR REPLACE MACRO __eval_spread(split_rows, decided) AS TABLE
FROM (
    SELECT __eval_row, __eval_position, min(__eval_position) OVER (PARTITION BY __eval_id) AS unit
    FROM query_table(split_rows) WHERE __eval_grouped
    UNION ALL
    SELECT __eval_row, __eval_position, __eval_position FROM query_table(split_rows) WHERE NOT __eval_grouped
) JOIN query_table(decided) USING (unit)
ORDER BY repeat, __eval_position;

-- k-fold splits. docs/hash.md gives the rules that this file follows.

-- The number of folds, or NULL for leave-one-out.
CREATE OR REPLACE MACRO __eval_fold_count(k) AS TRY_CAST(k AS BIGINT);

CREATE OR REPLACE MACRO __eval_kfold_fault(k, stable) AS CASE
    WHEN typeof(k) <> 'VARCHAR' THEN __eval_whole_fault('k', k, 2)
    WHEN k::VARCHAR <> 'loo' THEN concat('k := ', __eval_show(k), ' is not known; pass a whole number from 2, or ''loo''')
    WHEN stable THEN 'k := ''loo'' depends on the number of rows; leave out stable := true'
END;

CREATE OR REPLACE MACRO __eval_too_few_fault(n, parts, units, asked) AS CASE
    WHEN n < parts THEN concat(n, ' ', units, ' are too few for ', parts, ' ', asked, ' or add ', units)
END;

CREATE OR REPLACE MACRO __eval_group_folds(split_rows, copies, k) AS TABLE
WITH __eval_cells AS MATERIALIZED (
    FROM __eval_group_cells(split_rows)
), __eval_deck AS MATERIALIZED (
    FROM __eval_group_deck('__eval_cells', copies)
), __eval_crowd AS (
    FROM __eval_deck WHERE n_units > k  -- Otherwise each group is a fold.
), __eval_goals AS (
    SELECT list(1::DOUBLE) AS targets FROM __eval_deck WHERE repeat = 0 AND slot < k
)
SELECT repeat, unit, slot, n_units, coalesce(part - 1, slot) AS fold
FROM __eval_deck
LEFT JOIN __eval_share_out('__eval_crowd', '__eval_cells', '__eval_goals', 262144, 4 * k) USING (repeat, unit);

CREATE OR REPLACE MACRO __eval_mark_validation(folds, validation) AS TABLE
SELECT repeat, unit, fold, is_validation
FROM (
    SELECT *, __eval_is_taken(
        row_number() OVER (PARTITION BY repeat ORDER BY fold, slot) - 1, __eval_portion(validation, total := n_units), n_units
    ) AS is_validation
    FROM query_table(folds)
)
WINDOW copy AS (PARTITION BY repeat)
QUALIFY __eval_ok('validation := ' || validation || ' leaves the ' || CASE
    WHEN count(DISTINCT fold) FILTER (is_validation) OVER copy < 2 THEN 'validation'
    WHEN count(DISTINCT fold) FILTER (NOT is_validation) OVER copy < 2 THEN 'training'
END || ' part of a fold empty; change the fraction or add rows');

CREATE OR REPLACE MACRO __eval_even_folds(split_rows, k, repeats, validation, key, seed) AS TABLE
WITH __eval_kept AS MATERIALIZED (
    FROM query_table(split_rows)
), __eval_repeats AS MATERIALIZED (
    FROM __eval_copies('__eval_kept', key, repeats, seed)
), __eval_folds AS (
    SELECT repeat, unit, slot, n_units, slot % coalesce(k, n_units) AS fold
    FROM __eval_row_deck('__eval_kept', '__eval_repeats')
    UNION ALL
    FROM __eval_group_folds('__eval_kept', '__eval_repeats', k)
), __eval_marked AS (
    FROM __eval_mark_validation('__eval_folds', validation)
), __eval_unmarked AS (
    SELECT repeat, unit, fold, false AS is_validation FROM __eval_folds
)
-- The first branch has no rows. It is there to raise, even for an empty table.
SELECT NULL AS __eval_row, NULL::BIGINT AS repeat, NULL::BIGINT AS fold, NULL::BOOLEAN AS is_validation
FROM __eval_count_units('__eval_kept')
WHERE NOT __eval_ok(__eval_too_few_fault(n_units, coalesce(k, 2), units, 'folds; lower k'))
UNION ALL
SELECT __eval_row, repeat, fold, is_validation
FROM __eval_spread('__eval_kept', if(validation > 0, '__eval_marked', '__eval_unmarked'));

CREATE OR REPLACE MACRO eval_kfold(
    source, k := 5, repeats := 1, validation := 0, stable := false,
    stratify := NULL, groups := NULL, key := NULL, seed := 0
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_input AS NOT MATERIALIZED (
    FROM __eval_split_rows(
        __eval_source('__eval_from', coalesce(__eval_split_fault(repeats, validation, stable, key, seed), __eval_kfold_fault(k, stable))),
        stratify, groups, key, stable
    )
), __eval_even AS (
    FROM __eval_even_folds('__eval_input', __eval_fold_count(k), repeats, validation, key, seed)
), __eval_stable AS (
    SELECT __eval_row, repeat, (__eval_hash(starts, 0, words) * __eval_fold_count(k)) >> 32 AS fold,
        __eval_hash(starts, 1, words) < __eval_portion(validation) AS is_validation
    FROM __eval_stable_rows('__eval_input', key, repeats, seed)
), __eval_assigned AS (
    SELECT __eval_row, repeat AS __eval_new_repeat, fold AS __eval_new_fold, is_validation AS __eval_new_is_validation
    FROM query_table(if(stable, '__eval_stable', '__eval_even'))
)
FROM __eval_split_result('__eval_assigned', [if(repeats > 1, 'repeat', 'fold'), 'fold', if(validation > 0, 'is_validation', 'fold')]);

COMMENT ON MACRO TABLE eval_kfold IS
    'The rows with a fold from 0 for k-fold cross-validation; k := ''loo'' is leave-one-out. The same folds as in Polars.';

-- Hold-out splits. docs/hash.md gives the rules that this file follows.
-- A part is 1 for training, 2 for validation and 3 for test.

CREATE OR REPLACE MACRO __eval_holdout_fault(test, validation, replace) AS coalesce(
    __eval_range_fault('test', test, 0, 1, '()'),
    __eval_flag_fault('replace', replace),
    CASE WHEN __eval_double(test) + __eval_double(validation) >= 1 THEN concat(
        'test := ', test, ' and validation := ', validation, ' leave no training rows; make their sum less than 1'
    ) END
);

-- One row, with the `sizes` of the three parts in rows, and the `parts` that are asked for.
CREATE OR REPLACE MACRO __eval_holdout_sizes(split_rows, test, validation) AS TABLE
SELECT sizes, parts, list_select(sizes, parts)::DOUBLE[] AS targets, 4 * least(n // list_min(targets)::BIGINT, 100) AS width
FROM (
    SELECT *, __eval_portion(test, total := n) AS n_test, __eval_portion(validation, total := n) AS n_validation,
        [n - n_test - n_validation, n_validation, n_test] AS sizes, if(validation > 0, [1, 2, 3], [1, 3]) AS parts
    FROM __eval_count_units(split_rows)
)
WHERE __eval_ok(coalesce(
    'test := ' || test || ' and validation := ' || validation || ' of ' || n || ' rows leave the ' || CASE
        WHEN n_test < 1 THEN 'test'
        WHEN sizes[1] < 1 THEN 'training'
        WHEN validation > 0 AND n_validation < 1 THEN 'validation'
    END || ' part empty; change the fractions or add rows',
    __eval_too_few_fault(n_units, len(parts), units, 'parts; pass finer groups')
));

CREATE OR REPLACE MACRO __eval_group_parts(split_rows, copies, goals) AS TABLE
WITH __eval_cells AS MATERIALIZED (
    FROM __eval_group_cells(split_rows)
), __eval_deck AS MATERIALIZED (
    FROM __eval_group_deck('__eval_cells', copies), query_table(goals)
)
SELECT repeat, unit, stratum_place, slot, starts, words, parts[shared.part] AS part
FROM __eval_deck JOIN __eval_share_out('__eval_deck', '__eval_cells', goals, 4096, width) AS shared USING (repeat, unit);

-- Each training unit draws one training unit of its own stratum.
CREATE OR REPLACE MACRO __eval_draw(parted) AS TABLE
WITH __eval_pool AS MATERIALIZED (
    SELECT repeat, unit, part, stratum_place,
        row_number() OVER (peers ORDER BY slot) - 1 AS seat,
        (__eval_hash(starts, 2, words) * count(*) OVER peers) >> 32 AS drawn
    FROM query_table(parted) WINDOW peers AS (PARTITION BY repeat, stratum_place, part)
)
SELECT repeat, unit, part, coalesce(draws, 0) AS draws
FROM __eval_pool LEFT JOIN (
    SELECT repeat, stratum_place, part, drawn AS seat, count(*) AS draws FROM __eval_pool WHERE part = 1 GROUP BY ALL
) USING (repeat, stratum_place, part, seat);

CREATE OR REPLACE MACRO __eval_even_parts(split_rows, test, validation, repeats, replace, key, seed) AS TABLE
WITH __eval_kept AS MATERIALIZED (
    FROM query_table(split_rows)
), __eval_repeats AS MATERIALIZED (
    FROM __eval_copies('__eval_kept', key, repeats, seed)
), __eval_goals AS MATERIALIZED (
    FROM __eval_holdout_sizes('__eval_kept', test, validation)
), __eval_parted AS (
    SELECT repeat, unit, stratum_place, slot, starts, words, CASE
        WHEN __eval_is_taken(slot, sizes[3], n_rows) THEN 3
        WHEN __eval_is_taken(slot - __eval_taken(slot, sizes[3], n_rows), sizes[2], n_rows - sizes[3]) THEN 2
        ELSE 1
    END AS part
    FROM __eval_row_deck('__eval_kept', '__eval_repeats'), __eval_goals
    UNION ALL
    FROM __eval_group_parts('__eval_kept', '__eval_repeats', '__eval_goals')
), __eval_undrawn AS (
    SELECT repeat, unit, part, 0::BIGINT AS draws FROM __eval_parted
), __eval_drawn AS (
    FROM __eval_draw('__eval_parted')
)
SELECT __eval_row, repeat, part, draws
FROM __eval_spread('__eval_kept', if(replace, '__eval_drawn', '__eval_undrawn'));

-- How many times a hash draws its row: Poisson(1), by its distribution function times 2^32.
CREATE OR REPLACE MACRO __eval_poisson(hash) AS len(list_filter([
    1580030169, 3160060337, 3950075422, 4213413783, 4279248374, 4292415292,
    4294609778, 4294923276, 4294962463, 4294966817, 4294967253, 4294967292
], lambda __eval_cut: __eval_cut <= hash));

CREATE OR REPLACE MACRO eval_holdout(
    source, test := 0.2, validation := 0, repeats := 1, replace := false, stable := false,
    stratify := NULL, groups := NULL, key := NULL, seed := 0
) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_input AS NOT MATERIALIZED (
    FROM __eval_split_rows(
        __eval_source('__eval_from', coalesce(
            __eval_split_fault(repeats, validation, stable, key, seed), __eval_holdout_fault(test, validation, replace)
        )),
        stratify, groups, key, stable
    )
), __eval_even AS (
    FROM __eval_even_parts('__eval_input', test, validation, repeats, replace, key, seed)
), __eval_stable AS (
    SELECT __eval_row, repeat,
        1 + (hash < __eval_portion(test))::INTEGER + (hash < __eval_portion(test) + __eval_portion(validation))::INTEGER AS part,
        if(part = 1, __eval_poisson(draw_hash), 0) AS draws
    FROM (
        SELECT *, __eval_hash(starts, 0, words) AS hash, __eval_hash(starts, 2, words) AS draw_hash
        FROM __eval_stable_rows('__eval_input', key, repeats, seed)
    )
), __eval_assigned AS (
    SELECT __eval_row, repeat AS __eval_new_repeat, ['train', 'validation', 'test'][part] AS __eval_new_split,
        draws AS __eval_new_draws
    FROM query_table(if(stable, '__eval_stable', '__eval_even'))
)
FROM __eval_split_result('__eval_assigned', [if(repeats > 1, 'repeat', 'split'), 'split', if(replace, 'draws', 'split')]);

COMMENT ON MACRO TABLE eval_holdout IS
    'The rows with a split of ''train'', ''validation'' or ''test''. The same split as in Polars.';

-- Time folds: an expanding window. docs/hash.md gives the rule that this file follows.

CREATE OR REPLACE MACRO __eval_is_moment(x) AS typeof(x) = 'DATE' OR typeof(x) ^@ 'TIMESTAMP';

CREATE OR REPLACE MACRO __eval_time_fault(moment, gap) AS CASE
    WHEN __eval_is_moment(moment) THEN CASE WHEN typeof(gap) NOT IN (typeof(NULL), 'INTERVAL')
        THEN 'gap does not suit a time column of dates; pass an interval, such as interval 7 days' END
    WHEN __eval_kind(moment) NOT IN ('integer', 'float')
    THEN concat('the time column is ', typeof(moment), '; write its name bare, and cast it to a date, a datetime or a number')
    WHEN __eval_kind(gap) NOT IN ('null', 'integer', 'float')
    THEN 'gap does not suit a time column of numbers; pass a number'
END;

CREATE OR REPLACE MACRO __eval_time_rows(source, moment, gap) AS TABLE
SELECT __eval_row, __eval_position, __eval_name,
    -- A missing key fails while binding, before a wrong type can fail obscurely in the subtraction.
    struct_extract({ok: __eval_time}, coalesce(__eval_time_fault(__eval_time, gap), 'ok')) AS __eval_time
FROM (
    SELECT __eval_table AS __eval_row, row_number() OVER () AS __eval_position, moment AS __eval_time,
        __eval_column('time', moment) AS __eval_name
    FROM query_table(source) AS __eval_table
)
WHERE __eval_ok(CASE
    WHEN __eval_time IS NULL THEN __eval_name || ' holds null; fill or drop those rows'
    WHEN __eval_kind(__eval_time) = 'float' AND isnan(TRY_CAST(__eval_time AS DOUBLE))
    THEN __eval_name || ' holds NaN; fill or drop those rows'
END);

CREATE OR REPLACE MACRO eval_time_folds(source, "time", k := 5, gap := NULL) AS TABLE
WITH __eval_from AS NOT MATERIALIZED (FROM query_table(source)),
__eval_kept AS MATERIALIZED (
    FROM __eval_time_rows(__eval_source('__eval_from', __eval_whole_fault('k', k, 2, high := 10000)), "time", gap)
), __eval_times AS MATERIALIZED (
    SELECT __eval_time AS moment, row_number() OVER (ORDER BY __eval_time) - 1 AS place,
        (sum(count(*)) OVER (ORDER BY __eval_time) - count(*))::BIGINT AS earlier
    FROM __eval_kept GROUP BY __eval_time
), __eval_wanted AS (
    SELECT range AS fold, n_times, first_time, n - (k - range) * (n // (k + 1)) AS earlier
    FROM range(k), (
        SELECT count(*) AS n, count(DISTINCT __eval_time) AS n_times, min(__eval_time) AS first_time FROM __eval_kept
        HAVING __eval_ok(coalesce(__eval_stack_fault(n, k), CASE WHEN n_times <= k THEN concat(
            coalesce(any_value(__eval_name), 'the time column'), ' has ', n_times, ' distinct times, too few for ', k,
            ' folds; lower k or add rows'
        ) END))
    )
), __eval_fold_starts AS MATERIALIZED (
    SELECT fold, moment AS start, lead(moment) OVER (ORDER BY fold) AS stop, try(moment - gap) AS cut
    FROM (
        -- Long runs of equal times would leave folds empty, so each gets a time of its own.
        SELECT fold, first_time,
            fold + least(greatest(max(coalesce(place, n_times) - fold) OVER (ORDER BY fold), 1), n_times - k) AS place
        FROM __eval_wanted AS wanted ASOF LEFT JOIN __eval_times AS times ON wanted.earlier <= times.earlier
    ) JOIN __eval_times USING (place)
    WHERE __eval_ok(CASE
        WHEN gap IS NULL THEN NULL
        WHEN gap::VARCHAR ^@ '-' OR gap::VARCHAR = 'nan'
        THEN concat('gap := ', gap, ' is out of range; pass one that is not negative')
        WHEN NOT coalesce(first_time < try(moment - gap), false)
        THEN concat('gap := ', gap, ' leaves the training part of fold 0 empty; shorten it')
    END)
), __eval_assigned AS (
    SELECT __eval_row, fold AS __eval_new_fold, CASE
        WHEN __eval_time >= start THEN if(stop IS NULL OR __eval_time < stop, 'test', NULL)
        WHEN gap IS NULL OR __eval_time < cut THEN 'train'
    END AS __eval_new_split
    FROM __eval_kept, __eval_fold_starts
    ORDER BY fold, __eval_position
)
FROM __eval_split_result('__eval_assigned', ['fold', 'split']);

COMMENT ON MACRO TABLE eval_time_folds IS
    'A copy of the rows for each fold, with a split that trains on the past and tests on the next block of time; NULL for unused rows.';
