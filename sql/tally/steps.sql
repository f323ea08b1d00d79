-- The tally of scores.

-- The amount of each class in some rows. Without weights the two take only two counts, which are the least to hold.
CREATE OR REPLACE MACRO __eval_positives(actual, amount, size) AS
    CASE WHEN typeof(min(amount)) = 'DOUBLE' THEN __eval_total(amount, actual) ELSE __eval_rows(size, actual) END;

CREATE OR REPLACE MACRO __eval_negatives(actual, amount, size) AS CASE
    WHEN typeof(min(amount)) = 'DOUBLE' THEN __eval_total(amount, NOT actual)
    ELSE __eval_all_rows(size) - __eval_rows(size, actual)
END;

-- A sum of costs. Without cost options it is NULL, and is not planned.
CREATE OR REPLACE MACRO __eval_spent(cost, amount) AS
    CASE WHEN typeof(min(cost)) = 'DOUBLE' THEN sum(cost) FILTER (amount > 0) END;

-- The named __eval_score_rows, pooled by `resolution` or `limits`: one for each label and bucket, whose number is its
-- `place`, under its lowest score.
CREATE OR REPLACE MACRO __eval_pooled(score_rows, pos_label, "by", resolution, limits) AS TABLE
WITH __eval_by_resolution AS NOT MATERIALIZED (
    SELECT *, __eval_edges_reached(score, TRY_CAST(resolution AS DOUBLE)) AS bucket FROM query_table(score_rows)
),
-- Of the limits, only the next above a score can fall inside its step of the grid.
__eval_by_limits AS NOT MATERIALIZED (
    FROM (
        SELECT *, CASE WHEN score IS NOT NULL
            THEN len(list_filter(limits::DOUBLE[], lambda __eval_limit: __eval_reaches(score, __eval_limit)))::DOUBLE
        END AS bucket
        FROM query_table(score_rows)
    )
    WHERE CASE WHEN __eval_is_rounded(digits) AND amount > 0
        THEN __eval_ok(__eval_off_grid_fault(score, (limits::DOUBLE[])[bucket::BIGINT + 1], digits)) ELSE true
    END
)
SELECT
    * EXCLUDE (__eval_group, grid), __eval_is_positive(seen, pos_label) AS actual,
    __eval_pick(__eval_ungrouped("by") = 1, NULL::BOOLEAN, __eval_group) AS __eval_key
FROM (
    SELECT
        -- A constant would slow the grouping, so the label stands in for it, and is planned away as a duplicate.
        seen, bucket AS place, __eval_pick(__eval_is_plain(__eval_key), seen, __eval_key) AS __eval_group,
        __eval_pick(__eval_has_digits(r.digits), r.digits, seen) AS grid, __eval_coarsest(r.digits) AS digits,
        CASE WHEN typeof(min(r.amount)) = 'DOUBLE' THEN min(score) FILTER (amount > 0) ELSE min(score) END AS score,
        __eval_all_rows(size) AS size,
        CASE WHEN typeof(min(amount)) = 'DOUBLE' THEN __eval_total(amount) ELSE __eval_all_rows(size) END AS amount,
        sum(square) AS square,
        cast_to_type(__eval_spent(COLUMNS(['flagged', 'passed']), amount), min(flagged))
    FROM query_table(if(limits IS NULL, '__eval_by_resolution', '__eval_by_limits')) r
    GROUP BY 1, 2, 3, 4
);

-- Per group and distinct score of the named __eval_score_rows, `pos`, `neg`, the costs and the squared weights.
-- `resolution` or `limits` pool the scores into buckets, each under its lowest score. Every group also has one row
-- with a NULL score and no amounts, which holds n, n_dropped and the totals `positives` and `negatives`.
-- `for_ranking` says that a ranking metric will be read off them.
CREATE OR REPLACE MACRO __eval_count_scores(
    score_rows, source, y_true, y_score, pos_label, "by", resolution := NULL, limits := NULL, for_ranking := false
) AS TABLE
WITH __eval_at_scores AS NOT MATERIALIZED (SELECT *, score AS place FROM query_table(score_rows)),
__eval_in_buckets AS NOT MATERIALIZED (FROM __eval_pooled(score_rows, pos_label, "by", resolution, limits)),
__eval_sums AS MATERIALIZED (
    SELECT
        __eval_key, seen, grouping(seen) = 0 AS is_label, place IS NOT NULL AS kept,
        CASE WHEN resolution IS NOT NULL OR limits IS NOT NULL THEN TRY_CAST(place AS DOUBLE) END AS bucket,
        __eval_pick(
            resolution IS NULL AND limits IS NULL, place,
            CASE WHEN resolution IS NOT NULL OR limits IS NOT NULL THEN min(score) END
        ) AS score,
        __eval_all_rows(size) AS all_rows,
        __eval_positives(actual, amount, size) AS pos, __eval_negatives(actual, amount, size) AS neg,
        __eval_spent(flagged, amount) AS flagged, __eval_spent(passed, amount) AS passed,
        sum(square) FILTER (actual) AS pos_squares, sum(square) FILTER (NOT actual) AS neg_squares,
        __eval_coarsest(digits) AS coarsest, __eval_finest(digits) AS finest
    FROM query_table(if(resolution IS NULL AND limits IS NULL, '__eval_at_scores', '__eval_in_buckets'))
    GROUP BY GROUPING SETS ((__eval_key, place), (seen))
),
__eval_seen AS (SELECT seen AS label FROM __eval_sums WHERE is_label),
__eval_ranked AS (
    SELECT __eval_key, 1 AS model, score, pos, neg, coarsest AS digits FROM __eval_sums
    WHERE NOT is_label AND kept AND pos + neg > 0
),
__eval_few_ties AS (FROM __eval_tie_check('__eval_ranked')),
__eval_any_ties AS (SELECT true)
SELECT __eval_key, bucket, score, pos, neg, flagged, passed, pos_squares, neg_squares
FROM __eval_sums WHERE NOT is_label AND score IS NOT NULL AND (typeof(pos) <> 'DOUBLE' OR pos + neg > 0)
UNION ALL BY NAME
SELECT sizes.* FROM __eval_label_check('__eval_seen', source, y_true, y_score, pos_label), (
    SELECT count(*) AS __eval_labels FROM __eval_sums WHERE is_label AND __eval_has_digits(coarsest)
    HAVING __eval_ok(__eval_mixed_digits_fault(min(coarsest), max(finest)))
), query_table(if(for_ranking, '__eval_few_ties', '__eval_any_ties')), (
    SELECT
        __eval_key, 0::BIGINT AS pos, 0::BIGINT AS neg,
        __eval_total(r.pos, kept) AS positives, __eval_total(r.neg, kept) AS negatives,
        __eval_total(all_rows, kept) AS n, __eval_total(all_rows, NOT kept) AS n_dropped
    FROM __eval_sums r WHERE NOT is_label
    GROUP BY GROUPING SETS ((__eval_key), ()) HAVING grouping(__eval_key) = __eval_ungrouped("by")
) sizes
WHERE __eval_ok(__eval_overflow_fault(positives + negatives));

-- The same from the caller's source.
CREATE OR REPLACE MACRO __eval_score_counts(
    source, y_true, y_score, pos_label, "by", weight := NULL, resolution := NULL, limits := NULL,
    tp_cost := NULL, fp_cost := NULL, fn_cost := NULL, tn_cost := NULL,
    probabilities_for := NULL, fault := NULL, count := NULL,
    row_fault := NULL, has_limits := false, weight_kind := NULL, for_ranking := false
) AS TABLE
WITH __eval_checked_scores AS NOT MATERIALIZED (
    FROM __eval_score_rows(
        source, y_true, y_score, pos_label, "by", weight := weight, count := count,
        tp_cost := tp_cost, fp_cost := fp_cost, fn_cost := fn_cost, tn_cost := tn_cost, resolution := resolution,
        row_fault := row_fault, has_limits := has_limits, weight_kind := weight_kind,
        probabilities_for := probabilities_for, fault := fault
    )
)
FROM __eval_count_scores(
    '__eval_checked_scores', source, y_true, y_score, pos_label,
    "by" := "by", resolution := resolution, limits := limits, for_ranking := for_ranking
);

-- How many steps a sum from the far end covers: all, or none where neither weights nor costs need it.
-- Such sums are the slowest, and DuckDB 1.4 computes them even if nothing reads them.
CREATE OR REPLACE MACRO __eval_reach_below(pos, passed) AS
    CASE WHEN 'DOUBLE' IN (typeof(pos), typeof(passed)) THEN 1e15::BIGINT ELSE 0 END;

-- The named score counts with their running cells and cost, from the highest score down.
-- The row with no score comes first, as __eval_order 1: it flags nothing. Every row gets its totals.
-- Each running sum is slow, so take from here only what you need: DuckDB 2 plans the rest away.
CREATE OR REPLACE MACRO __eval_steps(score_counts) AS TABLE
WITH __eval_held_counts AS MATERIALIZED (FROM query_table(score_counts)),
-- One of the two is planned. With no groups the window needs no partition, and the totals need no window.
__eval_running AS (
    FROM (
        SELECT
            * EXCLUDE (__eval_key, positives, negatives), row_number() OVER down AS __eval_order,
            sum(COLUMNS(['pos', 'neg', 'flagged'])) OVER (down ROWS UNBOUNDED PRECEDING) AS '\0_above',
            sum(COLUMNS(['pos', 'neg', 'passed']))
                OVER (down ROWS BETWEEN 1 FOLLOWING AND __eval_reach_below(pos, passed) FOLLOWING) AS '\0_below'
        FROM __eval_held_counts WHERE __eval_is_plain(__eval_key) WINDOW down AS (ORDER BY score DESC NULLS FIRST)
    ), (SELECT __eval_key, positives, negatives FROM __eval_held_counts WHERE score IS NULL)
    UNION ALL
    SELECT
        * EXCLUDE (__eval_key, positives, negatives), row_number() OVER along,
        sum(COLUMNS(['pos', 'neg', 'flagged'])) OVER (along ROWS UNBOUNDED PRECEDING),
        sum(COLUMNS(['pos', 'neg', 'passed']))
            OVER (along ROWS BETWEEN 1 FOLLOWING AND __eval_reach_below(pos, passed) FOLLOWING),
        __eval_key, first_value(COLUMNS(['positives', 'negatives'])) OVER (along ROWS UNBOUNDED PRECEDING)
    FROM __eval_held_counts WHERE NOT __eval_is_plain(__eval_key)
    WINDOW along AS (PARTITION BY __eval_key ORDER BY score DESC NULLS FIRST)
)
SELECT * EXCLUDE (spent), CASE WHEN typeof(flagged) = 'DOUBLE' THEN spent ELSE (fp + fn)::DOUBLE END AS cost
FROM (
    SELECT
        * EXCLUDE (pos_above, neg_above, flagged_above, pos_below, neg_below, passed_below),
        coalesce(__eval_double(score), 'inf'::DOUBLE) AS threshold,
        cast_to_type(pos_above, pos) AS tp, cast_to_type(neg_above, neg) AS fp,
        -- The total less a running sum is exact for counts, but would leave dust of weights.
        if(typeof(pos) = 'DOUBLE', cast_to_type(coalesce(pos_below, 0), pos), positives - tp) AS fn,
        if(typeof(pos) = 'DOUBLE', cast_to_type(coalesce(neg_below, 0), neg), negatives - fp) AS tn,
        coalesce(flagged_above, 0) + coalesce(passed_below, 0) AS spent
    FROM __eval_running
)
WHERE CASE WHEN typeof(flagged) = 'DOUBLE' THEN __eval_ok(__eval_overflow_fault(spent, 'weighted costs')) ELSE true END;

CREATE OR REPLACE MACRO __eval_price(tp, fp, fn, tn, prices) AS
    tp * prices['tp_price'] + fp * prices['fp_price'] + fn * prices['fn_price'] + tn * prices['tn_price'];

-- The same steps, charged by the table `costs` if one is named.
CREATE OR REPLACE MACRO __eval_priced_steps(score_counts, costs, source, y_true, pos_label) AS TABLE
WITH __eval_as_tallied AS NOT MATERIALIZED (FROM __eval_steps(score_counts)),
__eval_by_table AS (
    SELECT s.* REPLACE (__eval_price(tp, fp, fn, tn, p) AS cost)
    FROM __eval_cost_key_check(costs, source, y_true, pos_label), __eval_as_tallied s,
        __eval_cell_prices(costs, pos_label) p
),
__eval_checked AS (FROM __eval_by_table WHERE __eval_ok(__eval_overflow_fault(cost, 'weighted costs')))
FROM query_table(if(costs IS NULL, '__eval_as_tallied', '__eval_checked'));

-- The points of a curve: the steps of the groups in which something counts.
-- Where most scores of a whole table of single rows are distinct, a tally costs more than it saves. It is then given
-- just the lowest, for the checks and the two ends, and the points between come from one window over the rows.
CREATE OR REPLACE MACRO __eval_curve(
    source, y_true, y_score, pos_label, "by", weight, count, resolution := NULL
) AS TABLE
WITH __eval_read AS NOT MATERIALIZED (
    FROM __eval_score_rows(
        source, y_true, y_score, pos_label, "by", weight := weight, count := count, resolution := resolution
    )
),
__eval_held AS MATERIALIZED (
    FROM __eval_read WHERE resolution IS NULL AND "by" IS NULL AND __eval_is_single(size, amount, digits)
),
-- One row if the window pays, and else none.
__eval_distinct AS MATERIALIZED (
    SELECT min(score) AS lowest, sum(actual AND score IS NOT NULL)::BIGINT AS positives, count(score) AS n
    FROM __eval_held HAVING approx_count_distinct(score) * 4 > n
),
__eval_lowered AS NOT MATERIALIZED (
    SELECT r.* REPLACE (CASE WHEN score IS NOT NULL THEN coalesce(lowest, score) END AS score)
    FROM __eval_held r LEFT JOIN __eval_distinct ON true
    UNION ALL
    FROM __eval_read WHERE NOT __eval_is_single(size, amount, digits)
),
__eval_tally AS (
    FROM __eval_count_scores(
        if(resolution IS NULL AND "by" IS NULL, '__eval_lowered', '__eval_read'), source, y_true, y_score, pos_label,
        "by" := "by", resolution := resolution
    )
),
__eval_of_tally AS (
    SELECT __eval_key, __eval_order, threshold, tp, fp, fn, tn FROM __eval_steps('__eval_tally')
    WHERE positives + negatives > 0
),
__eval_of_both AS (
    SELECT t.* REPLACE (if(__eval_order = 1, 0, coalesce(n, __eval_order)) AS __eval_order)
    FROM __eval_of_tally t LEFT JOIN __eval_distinct ON true
    UNION ALL
    SELECT NULL, place, __eval_double(score), tp, place - tp AS fp, positives - tp, n - positives - fp
    FROM (
        SELECT score, row_number() OVER down AS place, (sum(actual) OVER down)::BIGINT AS tp
        FROM __eval_held WHERE score IS NOT NULL AND EXISTS (FROM __eval_distinct)
        WINDOW down AS (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) QUALIFY lead(score) OVER down < score
    ), __eval_distinct
)
FROM query_table(if(resolution IS NULL AND "by" IS NULL, '__eval_of_both', '__eval_of_tally'));
