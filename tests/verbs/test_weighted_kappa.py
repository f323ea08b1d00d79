"""Weighted kappa is scikit-learn's, in whichever way the classes get their order."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score, confusion_matrix
from statsmodels.stats.inter_rater import cohens_kappa
from support.engines import ENGINES, assert_same, connection

import polars_eval as pe

SCALE = ["none", "mild", "unused", "bad", "grave"]
rng = np.random.default_rng(0)
truth = rng.integers(0, 4, 120)
guess = np.clip(truth + rng.integers(-2, 2, 120), 0, 3)
NUMBERS, WORDS = np.array([-3, 2, 9, 10]), np.array(["none", "mild", "bad", "grave"])
ROWS = pl.DataFrame(
    {"y": NUMBERS[truth], "p": NUMBERS[guess], "said": WORDS[truth], "guess": WORDS[guess]}
).with_columns(w=rng.random(120), g=pl.int_range(120) % 2)
MACRO = {"average": "macro"}
BOTH = pytest.mark.parametrize("engine", ["eager", pytest.param("duckdb", marks=pytest.mark.sql)])


@BOTH
@pytest.mark.parametrize("kind", ["linear", "quadratic"])
@pytest.mark.parametrize(("columns", "labels"), [(("y", "p"), None), (("said", "guess"), SCALE)])
def test_it_is_scikit_learns(engine, kind, columns, labels):
    options = {"kappa_weights": kind, "labels": labels, "weight": "w", "by": "g"}
    found = ENGINES[engine].verb("metrics", ROWS, *columns, **MACRO, **options)
    expected = [
        cohen_kappa_score(*part[columns], weights=kind, labels=labels, sample_weight=part["w"])
        for part in ROWS.partition_by("g")
    ]
    assert found["kappa"].to_list() == pytest.approx(expected, rel=1e-12)


@pytest.mark.sql
def test_an_enum_gives_the_order():
    expected = cohen_kappa_score(ROWS["said"], ROWS["guess"], labels=SCALE, weights="quadratic")
    typed = ROWS.cast({"guess": pl.Enum(SCALE)})
    found = pe.metrics(typed, "said", "guess", **MACRO, kappa_weights="quadratic", select="kappa")
    ENGINES["duckdb"].table("ordinal", ROWS)
    in_sql = connection().execute(f"""
        SELECT kappa FROM eval_metrics(
            'ordinal', said, guess::ENUM{tuple(SCALE)}, average := 'macro',
            kappa_weights := 'quadratic'
        )""")
    assert [found.item(), in_sql.fetchall()[0][0]] == pytest.approx([expected] * 2)


def test_two_classes_need_no_order():
    options = {"pos_label": "bad", "select": "kappa"}
    plain = pe.metrics(ROWS, "said", "guess", **options).item()
    for average in ("binary", "macro"):
        found = pe.metrics(
            ROWS, "said", "guess", **options, average=average, kappa_weights="linear"
        )
        assert found.item() == pytest.approx(plain)


@BOTH
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "kappa_weights needs the order of the classes"),
        ({"labels": ["none", "mild", "grave"]}, "the class 'bad' occurs but has no place"),
        ({"kappa_weights": "cubic"}, "'cubic' is not known"),
    ],
)
def test_an_unknown_order_is_refused(engine, options, message):
    options = {"kappa_weights": "linear", **MACRO, **options}
    with pytest.raises(ENGINES[engine].error, match=message):
        ENGINES[engine].verb("metrics", ROWS, "said", "guess", **options)


def test_two_enums_must_agree():
    typed = ROWS.cast({"said": pl.Enum(SCALE), "guess": pl.Enum(sorted(SCALE))})
    with pytest.raises(pe.EvalError, match="needs the order of the classes"):
        pe.metrics(typed, "said", "guess", **MACRO, kappa_weights="linear")


@pytest.mark.parametrize("kind", ["linear", "quadratic"])
@pytest.mark.parametrize(("columns", "labels"), [(("y", "p"), None), (("said", "guess"), SCALE)])
def test_the_standard_error_is_statsmodels(kind, columns, labels):
    table = confusion_matrix(*ROWS[columns], labels=labels)
    expected = cohens_kappa(table, wt=kind)
    options = {"metric": ["accuracy", "kappa"], "kappa_weights": kind, "labels": labels}
    found = pe.interval(ROWS, *columns, **MACRO, **options).row(1, named=True)
    assert found["estimate"] == pytest.approx(expected.kappa)
    assert found["std_error"] == pytest.approx(expected.std_kappa * (120 / 119) ** 0.5)
    assert found["ci_low"] < found["estimate"] < found["ci_high"]


def test_two_models_with_weights_and_groups():
    rows = ROWS.with_columns(rival=pl.col("p").shift(fill_value=2))
    options = {**MACRO, "kappa_weights": "quadratic", "weight": "w", "by": "g"}
    found = ENGINES["streaming"].verb(
        "compare", rows, "y", "p", "rival", metric="kappa", weight_kind="importance", **options
    )
    for side, model in (("a", "p"), ("b", "rival")):
        expected = pe.metrics(rows, "y", model, **options)["kappa"].to_list()
        assert found[f"estimate_{side}"].to_list() == pytest.approx(expected)
    assert found["better"].to_list() == ["a", "a"]


@pytest.mark.parametrize("kind", ["linear", "quadratic"])
@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (("y", "p"), {}),
        (("said", "guess"), {"weight": "w"}),
        (("y", "w"), {"pos_label": 9, "threshold": 0.5}),
    ],
)
def test_the_aggregate_equals_the_verb(kind, columns, options):
    blank = pl.DataFrame({"g": [2], "w": [1.0]})
    rows = pl.concat([ROWS.cast({"guess": pl.Enum(SCALE)}), blank], how="diagonal")
    options = {"kappa_weights": kind, "by": "g", **options}
    found = ENGINES["streaming"].aggregate("kappa", rows, *columns, **options)
    assert_same(found, pe.metrics(rows, *columns, **MACRO, **options).select("g", "kappa"))


def test_what_intervals_and_the_aggregate_refuse():
    options = {"metric": "kappa", "kappa_weights": "linear", **MACRO}
    with pytest.raises(pe.EvalError, match="kappa_weights does not apply to metric='f1'"):
        pe.interval(ROWS, "y", "p", **options | {"metric": "f1"})
    with pytest.raises(pe.EvalError, match="'bootstrap' does not take kappa_weights"):
        pe.interval(ROWS, "y", "p", **options, method="bootstrap")
    with pytest.raises(pe.EvalError, match="the class 'bad' occurs but has no place"):
        pe.interval(ROWS, "said", "guess", **options, labels=["none", "mild", "grave"])
    with pytest.raises(pe.EvalError, match="no single one; cast both columns to one Enum"):
        ROWS.select(pe.expr.kappa("said", "guess", kappa_weights="linear"))
