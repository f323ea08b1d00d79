"""Bad options and bad rows get an error that names what does work."""

import duckdb
import polars as pl
import pytest
from support.engines import connection

import polars_eval as pe

NAN = float("nan")
TABLE = pl.DataFrame(
    {
        "y": [1, 0, 1, 0],
        "a": [1, 0, 0, 1],
        "p": [0.9, 0.2, 0.4, 0.6],
        "nan": [0.9, NAN, 0.4, 0.6],
        "inf": [0.9, float("inf"), 0.4, 0.6],
        "gap": [None, 2.0, 3.0, 4.0],
        "signed": [1, -1, 1, -1],
        "text": ["x", "y", "x", "y"],
        "split": ["train", "train", "test", "test"],
        "method": [1, 1, 1, 2],
    }
)
ONE, TWO, SCORES = ("y", "a"), ("y", "a", "a"), ("y", "p", "p")
FOLDS = {"higher_is_better": True, "test_fraction": 0.2}
CASES = [
    ("interval", ONE, {"level": 95}, r"level.*95.*\(0, 1\)"),
    ("compare", TWO, {"level": 0}, r"level.*\(0, 1\)"),
    ("baseline", ONE, {"level": 1}, r"level.*\(0, 1\)"),
    ("interval", ONE, {"metric": "acuracy"}, "acuracy.*accuracy"),
    ("interval", ONE, {"metric": "f1", "method": "wilson"}, "f1.*bootstrap"),
    ("interval", ONE, {"metric": "auc", "method": "exact"}, "exact.*auc.*delong"),
    ("compare", TWO, {"metric": "precision", "method": "mcnemar"}, "precision.*bootstrap"),
    ("compare", TWO, {"method": "delong"}, "delong.*mcnemar"),
    ("compare", TWO, {"adjust": "bonferroni"}, "bonferroni.*holm"),
    ("interval", ONE, {"weight": "p"}, "weight needs weight_kind"),
    ("interval", ONE, {"weight": "method", "metric": "f1"}, "weight needs weight_kind"),
    ("interval", ONE, {"weight": "p", "weight_kind": "counts"}, "0.9.*cannot count rows"),
    ("interval", ONE, {"cluster": "gap"}, "'gap' holds null"),
    ("interval", ONE, {"cluster": "nan"}, "'nan' holds NaN"),
    ("interval", ONE, {"cluster": "text", "method": "wilson"}, "cluster.*analytic"),
    ("compare", SCORES, {"metric": "ks", "method": "analytic"}, "ks"),
    ("interval", ("y", "p"), {"metric": "auc", "labels": [0, 1]}, "labels does not apply"),
    ("compare", TWO, {"weight": "p", "method": "mcnemar"}, "bootstrap"),
    ("interval", ("y", "p"), {}, "y_pred column 'p' holds 0.*threshold"),
    ("interval", ("y", "nan"), {"metric": "auc"}, "'nan' holds NaN"),
    ("interval", ("text", "p"), {"metric": "auc"}, "'text'.*pos_label"),
    ("interval", ("text", "p"), {"metric": "auc", "pos_label": "z"}, "'z' does not occur"),
    ("interval", ONE, {"by": "method"}, "'method' is named like a result column"),
    ("compare", ("y", "a", "p"), {}, "b column 'p' holds 0.*threshold"),
    ("compare", ("y", "a", "text"), {}, "'text'.*cannot match"),
    ("compare", ("y", "a", "signed"), {"metric": "recall"}, "not 0/1 or -1/1"),
    ("compare", ("y", "p", "nan"), {"metric": "auc"}, "b column 'nan' holds NaN"),
    ("compare", ("y", "p", "text"), {"metric": "brier"}, "b column 'text'.*not a number"),
    ("compare", ("y", "p", "gap"), {"metric": "log_loss"}, r"'gap'.*outside \[0, 1\]"),
    ("compare", SCORES, {"metric": "auc", "threshold_b": 0.5}, "threshold does not apply"),
    ("compare", SCORES, {"threshold": 0.5, "threshold_a": "gap"}, "gap.*holds null"),
    ("compare", TWO, {"fp_cost": 1, "fn_cost": 2}, "costs do not apply.*mean_cost"),
    ("compare", TWO, {"metric": "mean_cost", "fn_cost": 2}, "come together"),
    ("compare", TWO, {"metric": "mean_cost", "fp_cost": 1, "fn_cost": "gap"}, "'gap' holds null"),
    ("compare", TWO, {"metric": "mean_cost", "costs": {0: {1: 5}}}, "no cell for actual '?1"),
    ("compare_folds", ("p", "gap"), {"higher_is_better": True}, "test_fraction.*paired"),
    ("compare_folds", ("p", "gap"), {**FOLDS, "test_fraction": 5}, r"test_fraction.*\(0, 1\)"),
    ("compare_folds", ("p", "gap"), {**FOLDS, "higher_is_better": "no"}, "(?i)true or false"),
    ("compare_folds", ("p", "gap"), {**FOLDS, "by": "split"}, "1 fold.*at least two"),
    ("compare_folds", ("p", "nan"), FOLDS, "'nan' holds NaN"),
    ("compare_folds", ("inf", "p"), FOLDS, "'inf' holds an infinite value"),
    ("fit_check", ONE, {"test": "holdout"}, "'holdout' does not occur.*'test'.*'train'"),
    ("fit_check", ONE, {"test": "train"}, "two different values"),
    ("fit_check", ONE, {"tolerance": -1}, "tolerance"),
    ("gate", (), {}, "no bounds"),
    ("gate", (), {"at_least": 0.9}, "mapping"),
    ("gate", (), {"at_least": {"recal": 0.9}}, "'recal' is not in the table"),
    ("gate", (), {"at_most": {"p": None}}, "out of range"),
    ("gate", (), {"at_least": {"nan": 0}}, "'nan' holds NaN"),
    ("gate", (), {"at_least": {"text": 0}}, "'text'.*not a number"),
]


@pytest.mark.parametrize(("verb", "columns", "options", "message"), CASES)
def test_refused(engine, verb, columns, options, message):
    with pytest.raises(engine.error, match=message):
        engine.verb(verb, TABLE, *columns, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"resamples": 1}, "resamples"),
        ({"seed": -1}, "seed"),
        ({"weight": "method"}, "weight needs weight_kind"),
        ({"weight": "nan", "weight_kind": "importance"}, "'nan' holds NaN"),
        ({"weight": "inf", "weight_kind": "importance"}, "'inf' holds inf"),
        ({"weight": "signed", "weight_kind": "importance"}, "'signed' holds -1"),
        ({"weight": "p", "weight_kind": "counts"}, "cannot count rows"),
        ({"weight": pl.col("y") * 1e20, "weight_kind": "counts"}, "too large"),
        ({"metric": "auc", "average": "macro"}, "no average"),
        ({"metric": "mean_cost", "fp_cost": "nan", "fn_cost": 1}, "'nan' holds NaN"),
        ({"metric": "mean_cost", "fp_cost": "inf", "fn_cost": 1}, "'inf' holds inf"),
    ],
)
def test_refused_by_the_bootstrap(options, message):
    with pytest.raises(pe.EvalError, match=message):
        pe.interval(TABLE, *ONE, method="bootstrap", **options)


@pytest.mark.sql
@pytest.mark.parametrize(
    ("name", "numbers", "message"),
    [
        ("compare_rates", (15, 30, 0.25, 5000), r"rate_a.*\[0, 1\]"),
        ("compare_rates", (0.15, 30, 0.25, 0), "n_b"),
        ("error_distribution", (2.5, 0.1), "whole number"),
        ("sample_size", (0.1, 0), "margin"),
    ],
)
def test_numbers_out_of_range(name, numbers, message):
    with pytest.raises(pe.EvalError, match=message):
        getattr(pe, name)(*numbers)
    with pytest.raises(duckdb.Error, match=message):
        connection().sql(f"FROM eval_{name}{numbers}").fetchall()


@pytest.mark.sql
def test_a_check_runs_whichever_column_is_kept():
    lazy = TABLE.lazy().eval
    for query, column in (
        (lazy.compare("y", "p", "nan", metric="auc"), "n"),
        (lazy.compare_folds("p", "gap", **FOLDS, by="split"), "method"),
        (lazy.gate(at_least={"p": 0.5}, strict=True), "metric"),
    ):
        with pytest.raises(pe.EvalError):
            query.select(column).head(1).collect()
    rows = "WITH t AS (FROM (VALUES (1, 0.9, 0.1), (0, 0.2, 'nan'::DOUBLE)) v(y, p, q))"
    for call in (
        "n FROM eval_compare('t', y, p, q, metric := 'auc')",
        "method FROM eval_compare_folds('t', p, p, true, 0.2, by := 'y')",
        "metric FROM eval_gate('t', at_least := {p: 0.5}, strict := true)",
    ):
        with pytest.raises(duckdb.InvalidInputException):
            connection().sql(f"{rows} SELECT {call} LIMIT 1").fetchall()
