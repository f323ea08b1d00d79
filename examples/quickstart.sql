-- From the repository's root, with no Python: duckdb < examples/quickstart.sql
.read sql/polars_eval.sql

CREATE VIEW preds AS FROM 'data/breast_cancer.parquet';

-- Which mistakes does it make?
FROM eval_confusion('preds', diagnosis, logistic, threshold := 0.5, pos_label := 'malignant');

-- How well does it rank?
FROM eval_roc('preds', diagnosis, logistic, pos_label := 'malignant') LIMIT 5;
FROM eval_auc('preds', diagnosis, logistic, pos_label := 'malignant');

-- What do its mistakes cost, if a miss is 20 times a false alarm?
FROM eval_cost('preds', diagnosis, logistic, threshold := 0.5, pos_label := 'malignant', fp_cost := 1, fn_cost := 20);

-- Five stratified folds, and one number for each.
WITH folds AS (FROM eval_kfold('preds', k := 5, stratify := diagnosis, key := ['id']))
SELECT fold, count(*) AS n, eval_auc(diagnosis, logistic, pos_label := 'malignant') AS auc
FROM folds GROUP BY fold ORDER BY fold;
