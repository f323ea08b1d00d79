-- The options that intervals and tests share.

CREATE OR REPLACE MACRO __eval_level_fault(level) AS __eval_range_fault('level', level, 0, 1, '()');

-- What is wrong with the options, given the methods that fit the metric.
CREATE OR REPLACE MACRO __eval_method_fault(metric, method, fitting, metrics) AS CASE
    WHEN fitting IS NULL OR regexp_matches(metric::VARCHAR, '[^a-z0-9_]') THEN concat(
        'metric := ''', metric, ''' is not known, or needs the bootstrap, which is in Python only; use ', metrics
    )
    WHEN method IS NOT NULL AND NOT list_contains(fitting, __eval_text(method)) THEN concat(
        'method := ''', method, ''' does not fit metric := ''', metric, '''; use ''',
        array_to_string(fitting, ''' or '''), ''', or ''bootstrap'' in Python'
    )
END;

CREATE OR REPLACE MACRO __eval_adjust_fault(adjust) AS
    CASE WHEN adjust IS NOT NULL THEN __eval_choice_fault('adjust', adjust, ['holm']) END;
