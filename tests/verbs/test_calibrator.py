"""`calibrator`: its curves against scikit-learn's, its stored table, and its SQL."""

import io
import math
import pickle
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from support.database_fixtures import LOCAL, WAREHOUSES
from support.engines import assert_same, fetch
from support.spark import to_spark

import polars_eval as pe

each_method = pytest.mark.parametrize("method", ["isotonic", "sigmoid"])


def sample(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    y = (rng.random(rows) < expit(x - 1)).astype(int)
    return pl.DataFrame({"y": y, "x": x, "p": expit(3 * x), "k": rng.integers(0, 4, rows)})


ROWS = sample()


def applied(curve, scores):
    return pl.DataFrame({"y_score": scores}).select(curve.expr())["y_score"].to_numpy()


@pytest.mark.parametrize("score", [pl.col("p"), pl.col("x").round(1), pl.col("x").cast(pl.Int8)])
@pytest.mark.parametrize("seed", range(3))
def test_isotonic_values_are_those_of_scikit_learn(score, seed):
    rows = sample(seed=seed).with_columns(s=score)
    theirs = IsotonicRegression(out_of_bounds="clip").fit(rows["s"], rows["y"], rows["k"] / 3)
    ours = rows.eval.calibrator("y", "s", weight=pl.col("k") / 3)
    new = np.concatenate([rows["s"], np.linspace(-5, 5, 999)])
    assert applied(ours, new) == pytest.approx(theirs.predict(new), abs=1e-12)


@pytest.mark.parametrize(
    ("score", "scale", "x_of"), [("p", "logit", logit), ("x", "score", np.array)]
)
def test_a_sigmoid_is_a_logistic_regression(score, scale, x_of):
    x = x_of(ROWS[score].to_numpy())[:, None]
    theirs = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    expected = theirs.fit(x, ROWS["y"], ROWS["k"]).predict_proba(x)[:, 1]
    ours = ROWS.eval.calibrator("y", score, method="sigmoid", weight="k")
    assert ours.table["scale"].item() == scale
    assert applied(ours, ROWS[score]) == pytest.approx(expected, abs=1e-9)


def test_a_sigmoid_follows_scores_far_from_zero():
    far = pl.col("x") + 1e9
    near, shifted = (ROWS.eval.calibrator("y", s, method="sigmoid") for s in ("x", far))
    assert_same(ROWS.select(shifted.expr(far)), ROWS.select(near.expr("x")), rel_tol=1e-5)


def test_certain_scores_move_halfway_to_their_neighbours():
    votes = ROWS.with_columns(pl.col("p").round(1))
    curve = votes.eval.calibrator("y", "p", method="sigmoid")
    moved = votes.eval.calibrator("y", pl.col("p").clip(0.05, 0.95), method="sigmoid")
    assert applied(curve, [0.0, 0.3, 1.0]) == pytest.approx(applied(moved, [0.05, 0.3, 0.95]))
    hard = pl.DataFrame({"y_true": [0, 0, 0, 1, 1, 1, 0], "y_score": [0, 0, 0, 0, 1, 1, 1]})
    assert applied(hard.eval.calibrator(method="sigmoid"), [0, 1]) == pytest.approx([1 / 4, 2 / 3])


def test_tiny_scores_keep_their_order():
    rows = pl.DataFrame({"y_true": [0, 0, 1, 0, 1], "y_score": [0.0, 5e-324, 1e-90, 1e-80, 1e-70]})
    assert applied(rows.eval.calibrator(), rows["y_score"]) == pytest.approx([0, 0, 0.5, 0.5, 1])


@each_method
def test_every_way_to_give_the_same_rows_fits_the_same_curve(method, on_duckdb):
    def fit(frame, y="y", **options):
        return pe.calibrator(frame, y, "p", method=method, **options).table

    repeated = ROWS.select(pl.all().repeat_by("k").explode(empty_as_null=False)).reverse()
    holes = pl.DataFrame({"y": [None, 1], "p": [0.5, None]})
    named = repeated.with_columns(pl.col("y").replace_strict({0: "ok", 1: "bad"}))
    for found in (
        fit(ROWS, weight="k"),
        fit(ROWS.lazy(), count="k"),
        fit(ROWS.to_pandas(), weight=pl.col("k") * 1e-200),
        fit(pl.concat([repeated, holes], how="diagonal")),
        fit(named, pos_label="bad"),
        fit(on_duckdb.table(ROWS), weight="k"),
        pe.calibrator(repeated.eval.tally("y", "p", digits=None), method=method).table,
    ):
        assert_same(found, fit(repeated))


def test_spark_fits_the_same_curve(spark):
    found = pe.spark.calibrator(to_spark(spark, ROWS), "y", "p", weight="k")
    assert_same(found.table, ROWS.eval.calibrator("y", "p", weight="k").table)


@each_method
def test_missing_scores_stay_missing_in_any_context(method):
    curve = ROWS.eval.calibrator("y", "x", method=method)
    rows = pl.DataFrame({"g": [0, 0, 1, 1], "*": [None, math.nan, -math.inf, math.inf]})
    found = rows.select(curve.expr("*"))
    missing, nan, low, high = found["*"]
    assert (missing, math.isnan(nan), 0 <= low < 0.01, 0.7 < high <= 1) == (None, True, True, True)
    assert_same(rows.lazy().select(curve.expr("*")).collect(engine="streaming"), found)
    assert_same(rows.select(curve.expr("*").over("g")), found)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"y": 0}, {}, "no positive row has a score"),
        ({"p": None}, {}, "no positive row has a score"),
        ({"p": math.nan}, {}, "holds NaN"),
        ({"p": math.inf}, {}, "clip it"),
        ({"p": pl.col("y") + pl.col("p")}, {"method": "sigmoid"}, "do not overlap.*'isotonic'"),
        ({}, {"method": "platt"}, "use 'isotonic' or 'sigmoid'"),
        ({}, {"y_score": ["p", "x"]}, "a calibrator is for one"),
    ],
)
def test_what_cannot_be_fitted_is_refused(changes, options, message):
    with pytest.raises(pe.EvalError, match=message):
        ROWS.with_columns(**changes).eval.calibrator("y", **{"y_score": "p", **options})


# Users have stored tables like these. Never change them, or what they give.
STORED = {
    "isotonic": ([-9, 0.2, 0.3, 0.5, 0.7, 9], [0, 0, 0.125, 0.25, 0.625, 1]),
    "sigmoid_of_logit": ([0, 0.1, 0.5, 0.8, 1], [1 / 82, 1 / 82, 0.5, 16 / 17, 81 / 82]),
    "sigmoid_of_score": ([-2, 2, 4], [0.11920292202211755, 0.5, 0.7310585786300049]),
}
STORED_TABLES = Path(__file__).with_name("stored_calibrators")


@pytest.mark.parametrize("name", STORED)
def test_a_table_of_the_first_format_is_read(name):
    scores, expected = STORED[name]
    curve = pe.Calibrator.from_table(pl.read_csv(STORED_TABLES / f"{name}.csv"))
    assert applied(curve, np.array(scores)) == pytest.approx(expected, abs=1e-15)
    new = ROWS.eval.calibrator("y", "p", method=name.partition("_")[0])
    assert curve.table.schema == new.table.schema


@each_method
def test_a_table_comes_back_from_storage(method):
    curve = ROWS.eval.calibrator("y", "p", method=method)
    table = curve.table
    for stored in (
        pl.read_csv(io.StringIO(table.write_csv())),
        table.reverse().rename(str.upper).with_columns(model=pl.lit("v2")).lazy(),
        table.to_pandas(),
        table.to_arrow(),
    ):
        assert pe.Calibrator.from_table(stored).table.equals(table)
    assert b"polars_eval._" not in pickle.dumps(curve)
    assert pickle.loads(pickle.dumps(curve)).sql() == curve.sql()


@pytest.mark.parametrize(
    ("method", "spoil", "message"),
    [
        ("isotonic", lambda t: t.clear(), "no rows"),
        ("isotonic", lambda t: t.drop("score"), "no column 'score'"),
        ("isotonic", lambda t: t.with_columns(method=pl.lit("beta")), "methods are 'beta'"),
        ("isotonic", lambda t: t.with_columns(score=pl.lit("1); DROP")), "'score' is missing"),
        ("isotonic", lambda t: t.with_columns(pl.col("probability") * 100), "outside"),
        ("isotonic", lambda t: pl.concat([t, t]), "occurs twice"),
        ("isotonic", lambda t: pl.concat([t, t.with_columns(pl.col("score") + 1)]), "fall"),
        ("sigmoid", lambda t: pl.concat([t, t]), "several curves"),
        ("sigmoid", lambda t: t.with_columns(slope=math.nan), "not finite"),
        ("sigmoid", lambda t: t.with_columns(scale=pl.lit("probit")), "its scale"),
        ("sigmoid", lambda t: t.with_columns(low=1), "its low"),
    ],
)
def test_a_spoilt_table_is_refused(method, spoil, message):
    with pytest.raises(pe.EvalError, match=message):
        pe.Calibrator.from_table(spoil(ROWS.eval.calibrator("y", "p", method=method).table))


def corners(count):
    """A curve that rises and stays level in turn, as a fitted one does."""
    scores = np.sort(np.random.default_rng(0).random(count))
    table = {"score": scores, "probability": np.arange(count) // 2 / max(count // 2, 1)}
    return pe.Calibrator.from_table(pl.DataFrame(table).with_columns(method=pl.lit("isotonic")))


@pytest.mark.parametrize("name", LOCAL + WAREHOUSES)
def test_the_sql_gives_what_the_expression_does(request, name):
    database = request.getfixturevalue(f"on_{name}")
    column = 'it\'s a "score"' if name != "bigquery" else "a score"
    odd = [None, math.nan, -math.inf, math.inf, 0.0, 1.0, 5e-324, 1e-200, 1 - 1e-16, -1e300]
    scores = odd + ROWS["p"][:40].to_list() + ROWS["x"][:20].to_list()
    rows = pl.DataFrame({"id": range(len(scores)), column: scores, "whole": range(-30, 40)})
    rows = rows.fill_nan(None) if name == "sqlite" else rows
    database.load("scored", rows)
    rising_from_zero = {"method": ["isotonic"] * 2, "score": [0, 3], "probability": [0, 0.1]}
    curves = [
        *(ROWS.eval.calibrator("y", s, method=m) for s in "px" for m in ("isotonic", "sigmoid")),
        pe.Calibrator.from_table(rising_from_zero),
        corners(1),
    ]
    # The stand-ins of hosted warehouses are slow to read a long query.
    long = corners(600 if name in (*LOCAL, "trino") else 20)
    uses = [(each, column) for each in (*curves, long)] + [(each, "whole") for each in curves[2:4]]
    listed = ", ".join(f"{each.sql(read, name)} AS c{i}" for i, (each, read) in enumerate(uses))
    found = database.query(f"SELECT {listed} FROM scored ORDER BY id").rename(str.lower)
    expected = rows.select(each.expr(read).alias(f"c{i}") for i, (each, read) in enumerate(uses))
    assert_same(found, expected, rel_tol=1e-9, abs_tol=1e-12)


def test_a_misspelt_column_is_an_error_in_sqlite(on_sqlite):
    with pytest.raises(on_sqlite.failure, match="no such column"):
        on_sqlite.query(f"SELECT {corners(4).sql('scroe', 'sqlite')} FROM (SELECT 1 AS score)")


def test_the_sql_takes_a_name_and_a_known_dialect():
    with pytest.raises(pe.EvalError, match="pass the name of a column"):
        corners(4).sql(pl.col("p"))
    with pytest.raises(pe.EvalError, match="dialect='oracle' is not known"):
        corners(4).sql("p", dialect="oracle")


def test_the_stored_curve_in_the_manual_mends_alike_in_sql(tmp_path, monkeypatch):
    root = Path(__file__).parents[2]
    (tmp_path / "data").symlink_to(root / "data")
    monkeypatch.chdir(tmp_path)
    page, names = (root / "docs" / "risk-model.md").read_text(encoding="utf-8"), {}
    for code in re.findall(r"(?s)```python\n(.*?)```", page):
        exec(code, names)
    query = f"SELECT id, {names['expression']} AS p FROM 'data/breast_cancer.parquet'"
    found = fetch(query).join(names["mended"], "id")
    assert found["p"].to_list() == pytest.approx(found["mended"].to_list())
