-- Predictions that never occur among the true labels. Such a "stray" may be a class that the sample lacks, another
-- spelling of a class, or no answer at all, and only the whole table can tell.

-- Each label of each model's `role`, and whether it `is_true`, `is_said` in any row, `is_predicted` in one that counts,
-- and `is_listed` in `classes`. `pairs` names a table of `role`, `actual` and `predicted`. It may say which rows are
-- `counted`, and that the call is `binarised`: that it sets a positive class against the rest.
CREATE OR REPLACE MACRO __eval_label_uses(pairs, classes) AS TABLE
SELECT
    role, label, bool_or(side = 1) AS is_true, bool_or(side = 2) AS is_said, bool_or(side = 3) AS is_listed,
    bool_or(side = 2 AND counted IS NOT false) AS is_predicted, bool_or(binarised) AS binarised
FROM (
    SELECT
        role, counted, binarised, unnest([1, 2, 3]) AS side,
        unnest([__eval_text(actual), __eval_text(predicted), __eval_text(listed)]) AS label
    FROM (
        FROM query_table(pairs) UNION ALL BY NAME
        SELECT role, unnest(classes) AS listed, false AS counted, false AS binarised
        FROM (VALUES ('y_pred'), ('a'), ('b')) models(role)
    )
)
WHERE label IS NOT NULL GROUP BY ALL;

-- What all the spellings of a class share: text without its case or the spaces and quotes around it, and for numbers,
-- one code for the negative class.
CREATE OR REPLACE MACRO __eval_folded(label, is_text) AS __eval_text(CASE
    WHEN is_text THEN lower(trim(label, E' \t\r\n"''`' || decode(from_hex('C2A0E2809CE2809DE28098E28099'))))
    WHEN label = '-1' THEN '0' ELSE label
END);

-- Whether an ENUM in the text of some `types` lists a label.
CREATE OR REPLACE MACRO __eval_is_declared(label, types) AS
    list_contains(regexp_extract_all(types, '''((?:[^'']|'''')*)''', 1), replace(label, '''', ''''''));

-- What the named label uses show of each model: the first few `truths`, `predictions` and `strays`, a true label that
-- is `unlisted`, and a prediction that is `misspelt` or a label that is `mislisted`, beside the true label that it
-- stands for. The uses come with __eval_described.
CREATE OR REPLACE MACRO __eval_stray_findings(uses, pos_label, is_macro) AS TABLE
SELECT
    role, bool_or(binarised) AS binarised, bool_or(is_true AND is_said) AS share_a_label,
    count(*) FILTER (is_true OR is_predicted) AS n_labels,
    min(label, 11) FILTER (is_true) AS truths, min(label, 11) FILTER (is_predicted) AS predictions,
    min(label, 11) FILTER (is_stray) AS strays, min(label) FILTER (is_true AND NOT is_listed) AS unlisted,
    min([label, own]) FILTER (is_predicted AND is_variant AND NOT (is_listed AND own_is_listed)) AS misspelt,
    min([label, own]) FILTER (is_listed AND is_variant AND NOT own_is_listed) AS mislisted,
    count(*) FILTER (is_true AND label <> '1') = 1 AS has_one_negative,
    count(*) FILTER (is_predicted AND label <> '1') = 1 AS predicts_one_negative
FROM (
    SELECT
        *, min(label) FILTER (is_true) OVER alike AS own, bool_or(is_true AND is_listed) OVER alike AS own_is_listed,
        NOT is_true AND own IS NOT NULL AS is_variant, is_predicted AND NOT is_true AND CASE
            WHEN pos_label IS NOT NULL THEN label <> __eval_label(pos_label)
            WHEN is_macro AND __eval_has_text THEN
                NOT __eval_is_declared(label, __eval_types[1] || __eval_types[if(role = 'b', 3, 2)])
        END AS is_stray
    FROM query_table(uses) WINDOW alike AS (PARTITION BY role, __eval_folded(label, __eval_has_text))
)
GROUP BY role;
