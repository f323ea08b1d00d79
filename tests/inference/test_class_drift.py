"""The drift of text, Categorical and Boolean columns."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import chi2_contingency
from support.engines import ENGINES, assert_same

import polars_eval as pe

rng = np.random.default_rng(0)
ROWS = pl.DataFrame(
    {
        "week": rng.integers(0, 3, 900),
        "said": rng.choice(["cat", "dog", "", "eel"], 900, p=[0.4, 0.3, 0.2, 0.1]),
        "score": rng.random(900),
        "user": rng.integers(0, 40, 900),
        "k": rng.integers(0, 4, 900),
    }
).with_columns(pl.when(pl.col("said") != "eel").then("said").alias("holed"), g=pl.col("user") % 2)


def counted(*weeks):
    """Make a table from the rows of each class in each week."""
    rows = [(week, *cell) for week, counts in enumerate(weeks) for cell in counts.items()]
    return pl.DataFrame(rows, ["week", "y_score", "eval_count"], orient="row")


@pytest.mark.parametrize("reference", [None, 0])
@pytest.mark.parametrize(
    "column",
    [
        pl.col("said"),
        pl.col("holed").cast(pl.Categorical),
        pl.col("said").cast(pl.Enum(["eel", "unused", "dog", "cat", ""])),
        pl.col("score") > 0.7,
    ],
    ids=["text", "categorical", "enum", "boolean"],
)
def test_it_is_scipys_chi_squared_test(column, reference):
    found = pe.drift(ROWS, column, slice="week", reference=reference)
    values = ROWS.select(column.cast(pl.String).fill_null("missing")).to_series().to_numpy()
    week = ROWS["week"].to_numpy()
    for row in found.rows(named=True):
        sides = week == row["week"], week != row["week"] if reference is None else week == 0
        table = np.array([[np.sum(values[side] == v) for v in set(values)] for side in sides])
        p, q = table / table.sum(axis=1, keepdims=True)
        assert row["p_value"] == pytest.approx(chi2_contingency(table).pvalue, rel=1e-8)
        assert row["ks"] == pytest.approx(abs(p - q).sum() / 2)
        assert row["psi"] == pytest.approx(((p - q) * np.log(p / q)).sum())
        assert row["n_dropped"] == np.sum(values[sides[0]] == "missing")


@pytest.mark.parametrize("cluster", [None, "user"])
def test_groups_counts_weights_and_lazy_frames(cluster):
    options = {"slice": "week", "cluster": cluster, "adjust": None}
    repeated = ROWS[np.arange(900).repeat(ROWS["k"])]
    expected = pl.concat(pe.drift(repeated.filter(g=g), "holed", **options) for g in (0, 1))
    lazy = ENGINES["streaming"].verb("drift", ROWS, "holed", **options, by="g", count="k")
    assert_same(lazy.drop("g"), expected)
    weighted = pe.drift(ROWS, "holed", **options, by="g", weight="k", weight_kind="counts")
    figures = ["psi", "ks", "p_value"]
    assert_same(weighted[figures], expected[figures])
    tiny = {"weight": pl.lit(1e-200), "weight_kind": "importance"}
    assert_same(pe.drift(ROWS, "holed", **options, **tiny), pe.drift(ROWS, "holed", **options))


@pytest.mark.parametrize("columns", [["said", "score"], ["said", "holed", "is_high"]])
def test_several_columns_of_any_types(columns):
    rows, options = ROWS.with_columns(is_high=pl.col("score") > 0.5), {"adjust": None}
    found = ENGINES["streaming"].verb("drift", rows, columns, slice="week", **options)
    for name in columns:
        alone = pe.drift(rows, name, slice="week", **options)
        assert_same(found.filter(model=name).drop("model"), alone)


@pytest.mark.parametrize(
    ("usual", "now", "drifted"),
    [
        ({"a": 500, "b": 500}, {"a": 600, "b": 400}, True),
        ({"a": 500_000, "b": 500_000}, {"a": 510_000, "b": 490_000}, False),  # real, but small
        ({"a": 99_500, "b": 500}, {"a": 99_000, "b": 1000}, True),  # a small class has doubled
        ({"a": 50_000, "b": 50_000}, {"a": 495, "b": 495, "new": 10}, True),
        ({"a": 50_000, "b": 50_000, "c": 5}, {"a": 25, "b": 24, "c": 1}, False),
        ({"a": 100}, {None: 100}, True),
        ({"a": 100}, {"a": 100}, False),
        ({None: 100}, {None: 100}, None),
    ],
)
def test_what_counts_as_drift(usual, now, drifted):
    rows = counted(usual, now).cast({"y_score": pl.String})
    assert pe.drift(rows, slice="week", reference=0)["drifted"].item() is drifted


def test_one_customer_is_no_drift():
    odd = pl.DataFrame({"week": 2, "said": ["fox"] * 200, "user": 99})
    rows = pl.concat([ROWS[odd.columns], odd], how="vertical_relaxed")
    options = {"slice": "week", "reference": [0, 1]}
    assert pe.drift(rows, "said", **options)["drifted"].item()
    assert not pe.drift(rows, "said", **options, cluster="user")["drifted"].item()
    everyone = rows.with_columns(user=pl.row_index() % 40)
    assert pe.drift(everyone, "said", **options, cluster="user")["drifted"].item()


@pytest.mark.parametrize("cluster", [None, "user"])
def test_nothing_to_compare_with(cluster):
    assert pe.drift(ROWS.clear(), "said", slice="week", cluster=cluster).is_empty()
    alone = pe.drift(ROWS.filter(week=0), "said", slice="week", cluster=cluster)
    assert alone.select("ks", "p_value", "drifted").rows() == [(None, None, None)]


def test_an_id_is_refused():
    ids = pl.DataFrame({"id": map(str, range(1001))}).with_columns(week=pl.row_index() % 2)
    with pytest.raises(pe.EvalError, match="column 'id' has more than 1,000 values"):
        pe.drift(ids, "id", slice="week")
