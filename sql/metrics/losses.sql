-- The metrics of probabilities. A new one takes a line here, besides its entry in the registry.

-- What one row loses.
CREATE OR REPLACE MACRO __eval_loss(metric, actual, p) AS CASE metric
    WHEN 'log_loss' THEN -ln(least(greatest(CASE WHEN actual THEN p ELSE 1 - p END, 2 ** -52), 1 - 2 ** -52))
    WHEN 'brier' THEN (p - actual::DOUBLE) * (p - actual::DOUBLE)
END;

-- The mean over a group's steps; NULL unless every score is a probability.
CREATE OR REPLACE MACRO __eval_mean_loss(metric, pos, neg, p) AS CASE WHEN min(p) >= 0 AND max(p) <= 1
    THEN sum(pos * __eval_loss(metric, true, p) + neg * __eval_loss(metric, false, p)) / (sum(pos) + sum(neg))
END;
