"""A list of metrics gives what each gives alone, in one result with one correction."""

import duckdb
import polars as pl
import pytest
from support.calls import COSTS, TABLE
from support.engines import ENGINES, assert_same

import polars_eval as pe

OF_SCORES = ("auc", "gini", "average_precision", "ks", "brier", "log_loss")
MIXED = ["auc", "error_rate", "brier", "f1", "mean_cost", "gini", "log_loss"]
SAMPLE = {"weight": "w", "weight_kind": "importance", "cluster": "amount"}
CUT = {"threshold": 0.5, **COSTS}
CASES = [
    ("interval", ("y", "p"), [*MIXED, "ks", "total_cost"], CUT),
    ("interval", ("y", ["p", "other"]), ["accuracy", "auc", "mcc"], {"threshold": [0.5, 0.2]}),
    ("interval", ("y", "p"), ["accuracy", "auc", "mcc"], {"threshold": 0.5, **SAMPLE}),
    ("interval", ("kind", "guess"), ["accuracy", "kappa", "f1"], {"average": "macro"}),
    ("interval", ("y", "pred"), ["accuracy", "f1"], {"method": "bootstrap", "resamples": 20}),
    ("compare", ("y", "p", "other"), MIXED, {**CUT, "threshold_b": 0.3, "adjust": None}),
    ("compare", ("kind", "guess", "g"), ["accuracy", "mcc"], {"average": "macro", "adjust": None}),
    (
        "compare_slices",
        ("y", "p"),
        ["accuracy", "auc", "recall"],
        {"threshold": 0.5, "slice": "kind", "adjust": None},
    ),
]
ROWS = TABLE.with_columns(g=pl.col("guess").shift(), flag=pl.col("p") > 0.5)


def alone(verb, columns, metric, options):
    spare = [*(() if "cost" in metric else COSTS)]
    spare += ["threshold", "threshold_b"] if metric in OF_SCORES else []
    own = {name: value for name, value in options.items() if name not in spare}
    return getattr(pe, verb)(ROWS, *columns, metric=metric, by="h", **own)


@pytest.mark.parametrize(("verb", "columns", "metrics", "options"), CASES)
def test_a_list_equals_one_at_a_time(verb, columns, metrics, options):
    each = pl.concat(alone(verb, columns, metric, options) for metric in metrics)
    keys = each.columns[: each.columns.index("metric")]
    order = [pl.col(key).cast(pl.Enum(columns[1])) if key == "model" else key for key in keys]
    expected = each.sort(order, nulls_last=True, maintain_order=True)
    for engine in (ENGINES["eager"], ENGINES["streaming"]):
        assert_same(engine.verb(verb, ROWS, *columns, metric=metrics, by="h", **options), expected)


@pytest.mark.parametrize("models", ["p", ["p", "other"]])
def test_several_tallies_scan_the_needed_columns_once(models):
    scans = []

    def scan(with_columns, predicate, n_rows, batch_size):
        scans.append(set(with_columns))
        yield ROWS.select(with_columns)

    source = pl.io.plugins.register_io_source(scan, schema=ROWS.schema)
    result = source.eval.interval("y", models, metric=["f1", "auc", "brier"], threshold=0.5)
    schema = result.collect_schema()
    assert scans == []
    assert result.collect().schema == schema
    assert scans == [{"y", "p", *([] if models == "p" else ["other"])}]


@pytest.mark.parametrize(
    ("verb", "columns", "options", "verdict"),
    [
        ("compare", ("y", "a", "b"), {}, "better"),
        ("compare_slices", ("y", "a"), {"slice": "half", "reference": 0}, "verdict"),
    ],
)
def test_one_correction_covers_every_metric(verb, columns, options, verdict):
    rows = pl.DataFrame({"y": 1, "a": [1] * 54 + [0] * 6, "b": 1, "half": [0] * 30 + [1] * 30})
    function, metrics = getattr(pe, verb), ["error_rate", "accuracy", "recall"]
    plain = function(rows, *columns, metric=metrics, adjust=None, **options)
    assert plain[verdict].to_list() == ["b" if verb == "compare" else "worse"] * 3
    corrected = function(rows, *columns, metric=metrics, **options)
    assert corrected["p_adjusted"].to_list() == pytest.approx(list(3 * plain["p_value"]))
    assert corrected[verdict].to_list() == [None] * 3


def test_unnamed_columns_are_read_as_each_metric_needs():
    rows = ROWS.select(y_true="y", y_pred="pred", y_score="p")
    expected = [rows.eval.metrics()["f1"].item(), rows.eval.auc()["auc"].item()]
    assert rows.eval.interval(metric=["f1", "auc"])["estimate"].to_list() == pytest.approx(expected)


def test_a_database_is_read_once_for_each_family(monkeypatch):
    from polars_eval._engines.database.engine import DatabaseEngine

    tallies, tally = [], DatabaseEngine.tally
    monkeypatch.setattr(DatabaseEngine, "tally", lambda *both: tallies.append(1) or tally(*both))
    connection = duckdb.connect()
    connection.register("rows", ROWS.to_arrow())
    options = {"metric": ["f1", "auc", "accuracy", "ks", "mcc"], "threshold": 0.5, "by": "h"}
    found = pe.interval(pe.table(connection, "rows"), "y", "p", **options)
    assert_same(found, pe.interval(ROWS, "y", "p", **options))
    assert len(tallies) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": []}, "list at least one"),
        ({"metric": ["recall", "tpr"]}, "each once"),
        ({"metric": ["f1", "f2"]}, "'f2' is not known"),
        ({"metric": ["f1", "auc"], **COSTS}, "costs do not apply"),
        ({"metric": ["recall", "auc"], "method": "wilson"}, "does not fit metric='auc'"),
        ({"metric": ["recall", "f1"], "at_least": {"ppv": 0.5}}, "a threshold for one metric"),
        ({"metric": ["auc", "f1"]}, "which is not a class"),
    ],
)
def test_what_is_refused(options, message):
    with pytest.raises(pe.EvalError, match=message):
        ENGINES["streaming"].verb("interval", ROWS, "y", "p", **options)


@pytest.mark.sql
@pytest.mark.parametrize(
    ("verb", "columns", "options", "message"),
    [
        ("interval", ("y", "pred"), {"metric": ["f1"]}, "metric takes one name"),
        ("compare", ("y", "pred", "h"), {"metric": ["f1", "mcc"]}, "metric takes one name"),
        ("compare_slices", ("y", "pred"), {"slice": "h", "metric": ["f1"]}, "takes one name"),
        ("compare_slices", ("y", "pred"), {"slice": ["h", "kind"]}, "slice takes the one column"),
        ("drift", ("p",), {"slice": ["h", "kind"]}, "slice takes the one column"),
        ("drift", ("kind",), {"slice": "h"}, "drift of classes is in Python only"),
        ("drift", ("flag",), {"slice": "h"}, "drift of classes is in Python only"),
    ],
)
def test_the_macros_refuse_what_only_python_has(verb, columns, options, message):
    with pytest.raises(duckdb.Error, match=message):
        ENGINES["duckdb"].verb(verb, ROWS, *columns, **options)
