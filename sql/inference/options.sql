-- The options that intervals and tests share.

CREATE OR REPLACE MACRO __eval_level_fault(level) AS __eval_range_fault('level', level, 0, 1, '()');

CREATE OR REPLACE MACRO __eval_adjust_fault(adjust) AS
    CASE WHEN adjust IS NOT NULL THEN __eval_choice_fault('adjust', adjust, ['holm']) END;

CREATE OR REPLACE MACRO __eval_lists_classes(metric, average, labels) AS
    labels IS NOT NULL AND __eval_is_averaged(metric, average);

-- `known` lists the metrics that the call takes.
CREATE OR REPLACE MACRO __eval_metric_fault(metric, known, average, labels, beta) AS coalesce(
    CASE WHEN metric::VARCHAR LIKE '[%'
        THEN 'metric takes one name, and a list is in Python only; call the macro once for each metric'
    WHEN NOT coalesce(list_contains(known, __eval_text(__eval_canonical(metric))), false)
        OR regexp_matches(metric::VARCHAR, '[^a-z0-9_]')
    THEN concat(
        'metric := ', __eval_show(metric), ' is not known, or needs the bootstrap, which is in Python only; use ',
        array_to_string(known, ', ')
    ) END,
    __eval_choice_fault('average', average, ['binary', 'macro', 'micro', 'weighted']),
    CASE
        WHEN labels IS NOT NULL AND __eval_reads_scores(metric)
            THEN 'labels does not apply to a metric of scores; leave it out'
        WHEN average <> 'binary'
            AND (__eval_reads_scores(metric) OR __eval_is_cost(metric) OR __eval_is_unbounded(metric))
            THEN concat('metric := ''', metric, ''' has no average over classes; leave average out')
    END,
    __eval_labels_fault(labels), __eval_beta_fault(beta)
);

CREATE OR REPLACE MACRO __eval_method_fault(metric, method, fitting) AS
    CASE WHEN method IS NOT NULL AND NOT list_contains(fitting, __eval_text(method)) THEN concat(
        'method := ''', method, ''' does not fit metric := ''', metric, ''' with these options; use ''',
        array_to_string(fitting, ''' or '''), ''', or ''bootstrap'' in Python'
    ) END;

-- What is wrong with the method if the call has a weight or a cluster.
CREATE OR REPLACE MACRO __eval_general_fault(method) AS CASE WHEN method <> 'analytic' THEN concat(
    'method := ''', method, ''' does not take weight or cluster; pass method := ''analytic'', ',
    'or ''bootstrap'' in Python'
) END;
