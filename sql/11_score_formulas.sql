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
