"""The laws that every verb of uncertainty obeys, on a table full of awkward groups."""

import polars as pl
import pytest
from support.calls import COSTS, PRICES, TABLE
from support.engines import ENGINES, assert_same

import polars_eval as pe

ROWS = TABLE.with_columns(
    split=pl.Series(["train", "test", "train", "validation", "train", None] * 17)[: TABLE.height],
    rival=pl.col("guess").shift(),
)
ANALYTIC = [
    ("interval", ("kind", "guess"), {}),
    ("interval", ("y", "pred"), {"metric": "ppv", "method": "exact", "level": 0.8}),
    ("interval", ("y", "p"), {"metric": "specificity", "method": "normal", "threshold": 0.4}),
    ("interval", ("kind", "amount"), {"metric": "auc", "pos_label": "a"}),
    ("interval", ("kind", "amount"), {"metric": "ks", "pos_label": "a"}),
    ("compare", ("kind", "guess", "rival"), {"metric": "accuracy", "adjust": "holm"}),
    ("compare", ("y", "p", "pred"), {"metric": "fpr", "threshold_a": "other", "level": 0.5}),
    ("compare", ("y", "p", "amount"), {"metric": "gini", "adjust": "holm"}),
    ("compare", ("y", "p", "other"), {"metric": "log_loss", "method": "paired"}),
    (
        "compare",
        ("y", "p", "other"),
        {"metric": "total_cost", "threshold": 0.5, "threshold_b": 0.2, **COSTS},
    ),
    ("compare", ("kind", "guess", "rival"), {"metric": "mean_cost", "costs": PRICES}),
    ("baseline", ("kind", "guess"), {}),
    ("baseline", ("y", "p"), {"threshold": 0.5}),
    ("fit_check", ("y", "pred"), {}),
    ("fit_check", ("kind", "guess"), {"split": "h", "train": 1, "test": 0, "level": 0.3}),
    ("gate", (), {"at_least": {"p": 0.5, "y": 1}, "at_most": {"amount": 20}}),
]
BOOTSTRAP = {"method": "bootstrap", "resamples": 50}
RESAMPLED = [
    ("interval", ("y", "pred"), {"metric": "mcc", **BOOTSTRAP}),
    ("interval", ("kind", "guess"), {"metric": "f1", "average": "macro", **BOOTSTRAP}),
    ("interval", ("y", "p"), {"metric": "brier", **BOOTSTRAP}),
    ("compare", ("y", "p", "other"), {"metric": "average_precision", "level": 0.5, **BOOTSTRAP}),
]
SHAPES = {
    "whole": (ROWS, {}),
    "grouped": (ROWS, {"by": ["g"]}),
    "empty": (ROWS.clear(), {}),
    "empty-grouped": (ROWS.clear(), {"by": ["h", "g"]}),
}


def each(calls):
    names = [f"{call[0]}-{i}" for i, call in enumerate(calls)]
    return pytest.mark.parametrize(("verb", "columns", "options"), calls, ids=names)


@each(ANALYTIC)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("other", ["in-memory", pytest.param("duckdb", marks=pytest.mark.sql)])
def test_engines_agree(verb, columns, options, shape, other):
    table, by = SHAPES[shape]
    found, expected = (
        ENGINES[name].verb(verb, table, *columns, **options, **by) for name in (other, "streaming")
    )
    assert_same(found, expected)


@each(ANALYTIC[:-1] + RESAMPLED)
def test_a_group_depends_on_neither_other_groups_nor_row_order(verb, columns, options):
    function, options = getattr(pe, verb), options | ({"adjust": None} if verb == "compare" else {})
    grouped = function(ROWS, *columns, **options, by="g")
    for key in ("x", "Y"):
        alone = function(ROWS.filter(g=key).reverse(), *columns, **options)
        assert_same(grouped.filter(g=key).drop("g"), alone)


@each(ANALYTIC + RESAMPLED)
def test_a_lazy_call_reads_nothing_and_its_plan_scans_once(verb, columns, options):
    scans = []

    def scan(with_columns, predicate, n_rows, batch_size):
        scans.append(predicate)
        yield ROWS.select(with_columns or ROWS.columns)

    source = pl.io.plugins.register_io_source(scan, schema=ROWS.schema)
    result = getattr(source.eval, verb)(*columns, **options, by="g")
    schema = result.collect_schema()
    assert scans == []
    assert result.collect().schema == schema
    assert scans == [None]


@pytest.mark.parametrize("verb", ["interval", "baseline", "fit_check"])
def test_several_models_equal_one_at_a_time(verb):
    function = getattr(pe, verb)
    both = function(ROWS, "y", ["p", "other"], threshold=[0.5, 0.3], by="h")
    assert both.columns[:2] == ["h", "model"]
    alone = function(ROWS, "y", "other", threshold=0.3, by="h")
    assert_same(both.filter(model="other").drop("model"), alone)


@each([call for call in ANALYTIC if call[1][:2] == ("y", "p")])
def test_users_columns_may_have_our_names(engine, verb, columns, options):
    names = {"y": "kept", "p": "size", "other": "score", "amount": "a", "pred": "metric"}
    names |= {"g": '^it\'s "b"$', "h": "total"}
    renamed = {k: names.get(v, v) if isinstance(v, str) else v for k, v in options.items()}
    found = engine.verb(
        verb, ROWS.rename(names), *map(names.get, columns), **renamed, by=[names["g"], "total"]
    )
    expected = getattr(pe, verb)(ROWS, *columns, **options, by=["g", "h"])
    assert_same(found, expected.rename({"g": names["g"], "h": "total"}))
