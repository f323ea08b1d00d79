-- The options at_least and at_most.

-- A struct or MAP of bounds as a list of (key, value); empty if there are none.
CREATE OR REPLACE MACRO __eval_bounds(bounds) AS
    coalesce(map_entries(TRY_CAST(TRY_CAST(bounds AS MAP(VARCHAR, VARCHAR)) AS MAP(VARCHAR, DOUBLE))), []);

-- A sum of weights or costs that meets its bound may round to this far beyond it.
CREATE OR REPLACE MACRO __eval_slack(bound) AS if(isfinite(bound), 1e-12 * abs(bound), 0);
