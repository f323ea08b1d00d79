"""The search for rows on which a model does worse."""

from datetime import date, datetime, timedelta

import duckdb
import numpy as np
import polars as pl
import pytest
from scipy import stats
from support.engines import ENGINES, assert_same
from support.tables import cells

import polars_eval as pe

FEATURES = ["region", "amount", "mobile"]


def planted(rows=4000, seed=0, rate=0.5):
    """A tenth of the rows are wrong, but for two slices."""
    rng = np.random.default_rng(seed)
    region, mobile = rng.choice(list("NESW"), rows), rng.random(rows) < 0.3
    amount, y = rng.integers(0, 100, rows) / 10, rng.random(rows) < 0.5
    weak = ((region == "N") & (amount >= 6)) | ((region == "S") & mobile)
    wrong = rng.random(rows) < np.where(weak, rate, 0.1)
    columns = {"region": region, "amount": amount, "mobile": mobile, "y_true": y}
    columns |= {"w": rng.integers(0, 4, rows), "c": rng.integers(0, 400, rows)}
    return pl.DataFrame(columns).with_columns(y_pred=y ^ wrong, g=pl.row_index() % 2)


ROWS = planted()
SAMPLES = {
    "plain": {},
    "counts": {"weight": "w", "weight_kind": "counts"},
    "clusters": {"weight": "w", "weight_kind": "importance", "cluster": "c"},
}
each_sample = pytest.mark.parametrize("sample", SAMPLES.values(), ids=list(SAMPLES))


def shops(**errors_and_rows):
    return pl.concat(
        cells(fn=errors, tp=rows - errors).with_columns(shop=pl.lit(name))
        for name, (errors, rows) in errors_and_rows.items()
    )


def test_each_planted_slice_is_reported_once():
    found = ROWS.eval.weak_slices(features=FEATURES)
    assert " ".join(found.columns) == "rank slice metric n estimate estimate_rest ratio p_adjusted"
    assert found["rank"].to_list() == [1, 2]
    assert found["p_adjusted"].is_sorted()
    assert set(found["slice"]) == {
        """"region" = 'N' AND "amount" > 5.9""",
        """"region" = 'S' AND "mobile" = true""",
    }


def test_a_model_with_no_weak_spot_gets_no_rows():
    found = planted(rate=0.1).eval.weak_slices(features=FEATURES, depth=3)
    assert found.is_empty()
    assert found.schema == ROWS.eval.weak_slices(features=FEATURES).schema


@pytest.mark.parametrize("metric", ["error_rate", "accuracy", "recall", "fpr", "ppv", "jaccard"])
def test_the_figures_are_those_of_the_rows_that_meet_the_condition(metric):
    found = ROWS.eval.weak_slices(features=FEATURES, metric=metric)
    assert found.height
    for row in found.rows(named=True):
        sides = ROWS.eval.metrics(by=pl.sql_expr(row["slice"]).alias("inside"))
        rest, own = sides[row["metric"]]
        expected = (sides["n"][1], own, rest, own / rest)
        assert list(row.values())[3:7] == pytest.approx(expected)
        assert (own > rest) == (metric in ("error_rate", "fpr"))


def test_the_p_value_is_fishers_times_the_candidates():
    table = shops(a=(30, 100), b=(10, 100), c=(9, 100), too_small=(2, 20))
    fisher = stats.fisher_exact([[30, 70], [21, 199]]).pvalue
    alone = table.eval.weak_slices(features="shop")
    assert alone["p_adjusted"].to_list() == pytest.approx([3 * fisher])
    twice = pl.concat(table.with_columns(g=g, other="y_pred") for g in (0, 1))
    options = {"y_pred": ["y_pred", "other"], "features": "shop", "by": "g"}
    for adjust, searches in (("bonferroni", 4), (None, 1)):
        found = twice.eval.weak_slices(**options, adjust=adjust)
        assert found["p_adjusted"].to_list() == pytest.approx([searches * 3 * fisher] * 4)
    assert table.eval.weak_slices(features="shop", level=1 - 2 * fisher).is_empty()


def days(*errors):
    """A hundred rows a day, with so many errors."""
    each = (cells(fn=wrong, tp=100 - wrong).with_columns(day=i) for i, wrong in enumerate(errors))
    return pl.concat(each)


def test_a_band_is_two_conditions_and_counts_in_the_correction():
    table = days(10, 10, 40, 40, 10, 10)
    found = table.eval.weak_slices(features="day")
    assert found["slice", "n"].row() == ('"day" > 1 AND "day" <= 3', 200)
    bands, depths = 6, 2  # the runs of two to four of the four inner days
    fisher = stats.fisher_exact([[80, 120], [40, 360]]).pvalue
    assert found["p_adjusted"].item() / fisher == pytest.approx(bands * depths)
    assert not table.eval.weak_slices(features="day", depth=1)["slice"].str.contains("AND").any()


@pytest.mark.parametrize(
    ("weak", "expected"), [((45, 54), '"day" > 44 AND "day" <= 54'), ((85, 99), '"day" > 84')]
)
def test_one_number_alone_is_cut_halfway_between_deciles_too(weak, expected):
    table = days(*(20 if weak[0] <= day <= weak[1] else 10 for day in range(100)))
    assert table.eval.weak_slices(features="day")["slice"].to_list() == [expected]


def test_a_band_joins_another_feature_at_depth_three():
    is_weak = pl.col("amount").is_between(3, 5) & pl.col("mobile")
    table = ROWS.cast({"amount": pl.Int8}).with_columns(y_true=True, y_pred=~is_weak)
    found = table.eval.weak_slices(features=FEATURES, depth=3)
    assert found["slice"].item() == '"amount" > 2 AND "amount" <= 5 AND "mobile" = true'


@each_sample
@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ([5] * 23 + [60] * 7, ['"day" > 21']),
        ([2] * 21 + [20] * 6 + [95] * 3, ['"day" > 20']),
        ([2] * 9 + [20] * 3 + [95] * 3 + [20] * 3 + [2] * 12, ['"day" > 8 AND "day" <= 17']),
        ([60] * 7 + [5] * 23, ['"day" <= 6']),
        ([5] * 11 + [90] * 8 + [5] * 11, ['"day" > 9 AND "day" <= 18']),
        ([70] * 3 + [5] * 24 + [60] * 3, ['"day" <= 2', '"day" > 26']),
        ([5] * 15 + [70] * 3 + [5] * 9 + [60] * 3, ['"day" > 14 AND "day" <= 17', '"day" > 26']),
    ],
    ids=["last", "a slope", "two slopes", "first", "band", "both ends", "a gap"],
)
def test_an_edge_between_deciles_does_not_give_a_second_slice(sample, errors, expected):
    table = days(*errors).with_columns(w=2, c=pl.row_index())
    both = pl.concat([table.with_columns(g=0), table.with_columns(g=1, day=pl.col("day") // 15)])
    found = both.eval.weak_slices(features="day", by="g", **sample).filter(g=0)
    assert found["slice"].to_list() == expected
    for condition, n, estimate in found["slice", "n", "estimate"].rows():
        rows = table.filter(pl.sql_expr(condition))
        assert (n, estimate) == pytest.approx((rows.height, 1 - rows["y_pred"].mean()))


@each_sample
def test_n_counts_the_rows_of_no_weight(sample):
    table = ROWS.with_columns(amount=pl.col("amount") + (pl.col("w") == 0) * 0.03)
    found = table.eval.weak_slices(features=FEATURES, by="g", **sample)
    assert found.height >= 2
    for g, condition, n in found["g", "slice", "n"].rows():
        assert n == table.filter(pl.sql_expr(condition), g=g).height


def test_a_slice_may_be_the_larger_side_but_not_nearly_all():
    assert shops(a=(180, 600), b=(40, 400)).eval.weak_slices(features="shop")["n"].item() == 600
    assert shops(a=(270, 900), b=(0, 100)).eval.weak_slices(features="shop").is_empty()


def test_min_rows_counts_the_rows_of_the_metric():
    negatives = cells(tn=100).with_columns(shop=pl.lit("a"))
    table = pl.concat([shops(a=(20, 20), b=(0, 200)), negatives])
    options = {"features": "shop", "metric": "recall"}
    assert table.eval.weak_slices(**options).is_empty()
    assert table.eval.weak_slices(**options, min_rows=20)["n"].item() == 120


def test_one_bad_customer_is_no_weak_slice():
    table = shops(a=(40, 300), b=(10, 300), c=(10, 300))
    is_theirs = pl.row_index().is_between(270, 299)  # 30 of the 40 errors of shop a
    table = table.with_columns(customer=pl.when(is_theirs).then(0).otherwise(pl.row_index()))
    assert table.eval.weak_slices(features="shop").height == 1
    assert table.eval.weak_slices(features="shop", cluster="customer").is_empty()


def test_large_clusters_do_not_hide_a_slice_that_cuts_across_them():
    table = ROWS.with_columns(c=pl.col("c") % 20)
    table = table.with_columns(y_pred=pl.when(pl.col("c") < 2).then(False).otherwise("y_pred"))
    found = table.eval.weak_slices(features=FEATURES, cluster="c")
    assert set(found["slice"]) == set(ROWS.eval.weak_slices(features=FEATURES)["slice"])


_STEPS = np.arange(600) % 30
_VALUES = {
    "text": [f"it's \\{i // 6}" for i in _STEPS],
    "enum": pl.Series([str(i // 6) for i in _STEPS], dtype=pl.Enum(list("43210"))),
    "categorical": pl.Series([str(i // 6) for i in _STEPS], dtype=pl.Categorical),
    "boolean": _STEPS >= 24,
    "code": (_STEPS // 6 + 3) % 5,
    "negative": -_STEPS,
    "thirds": _STEPS / 3,
    "tiny": _STEPS * 1e-9,
    "huge": _STEPS * 1e25,
    "float32": (_STEPS / 10).astype(np.float32),
    "infinite": np.where(_STEPS >= 24, np.inf, np.where(_STEPS < 6, -np.inf, _STEPS)),
    "minus infinity": np.where(_STEPS >= 24, -np.inf, _STEPS),
    "both infinities": np.where(_STEPS >= 24, -np.inf, np.inf).astype(np.float32),
    "tiny float32": ((_STEPS + 100) * 1e-12).astype(np.float32),
    "next float32": (0.96992555 + _STEPS // 6 * 2.0**-24).astype(np.float32),
    "next double": 0.48844922708552396 + (_STEPS // 6 - 3) * 2.0**-54,
    "nanoseconds": pl.Series(_STEPS * 7 + 17 * 10**17).cast(pl.Datetime("ns")),
    "one nanosecond": pl.Series((_STEPS >= 24) + 17 * 10**17).cast(pl.Datetime("ns")),
    "decimal": pl.Series(_STEPS / 100).cast(pl.Decimal(9, 2)),
    "date": [date(2026, 1, 1) + timedelta(int(i)) for i in _STEPS],
    "datetime": [datetime(2026, 1, 1) + timedelta(seconds=i / 7) for i in _STEPS.tolist()],
    "null": [None if i >= 24 else float(i) for i in _STEPS],
    "not null": [float(i) if i >= 24 else None for i in _STEPS],
}


@pytest.mark.sql
@pytest.mark.parametrize("kind", _VALUES)
def test_polars_and_duckdb_read_the_condition_alike(kind):
    name = 'a "b"; --'
    table = pl.DataFrame({name: _VALUES[kind], "y_true": 1, "y_pred": _STEPS < 24})
    condition, n, estimate = table.eval.weak_slices(features=name)["slice", "n", "estimate"].row()
    assert (n, estimate) == (120, 1)
    assert table.filter(pl.sql_expr(condition))["y_pred"].to_list() == [False] * 120
    con = duckdb.connect().register("t", table.to_arrow())
    assert con.execute(f"SELECT y_pred FROM t WHERE {condition}").fetchall() == [(False,)] * 120


def test_integers_may_be_wider_than_numpys():
    table = pl.DataFrame({"x": _STEPS, "y_true": 1, "y_pred": _STEPS < 24}).cast({"x": pl.Int128})
    assert table.eval.weak_slices(features="x")["slice"].to_list() == ['"x" > 23']


def test_any_number_of_classes_or_a_threshold():
    expected = ROWS.eval.weak_slices(features=FEATURES)
    three = pl.col("c") % 3
    words = ROWS.with_columns(
        y_true=three.cast(pl.String),
        y_pred=((three + (pl.col("y_true") != pl.col("y_pred"))) % 3).cast(pl.String),
    )
    assert_same(words.eval.weak_slices(features=FEATURES), expected)
    scores = ROWS.with_columns(y_score=pl.col("y_pred") * 0.6).drop("y_pred")
    assert_same(scores.eval.weak_slices(features=FEATURES, threshold=0.5), expected)


@each_sample
def test_a_group_depends_on_neither_other_groups_nor_row_order(sample):
    options = {"features": FEATURES, "adjust": None, **sample}
    unlabelled = ROWS.head(5).with_columns(g=2, y_true=None)
    table = pl.concat([ROWS, unlabelled, ROWS.head(3).with_columns(g=None)], how="vertical_relaxed")
    grouped = ENGINES["streaming"].verb("weak_slices", table, **options, by="g")
    assert grouped["g"].unique().sort().to_list() == [0, 1]
    for key in (0, 1):
        alone = ROWS.filter(g=key).reverse().eval.weak_slices(**options)
        assert_same(grouped.filter(g=key).drop("g"), alone)


def test_counts_and_whole_weights_equal_repeated_rows():
    expected = ROWS[np.arange(ROWS.height).repeat(ROWS["w"])].eval.weak_slices(features=FEATURES)
    assert_same(ROWS.eval.weak_slices(features=FEATURES, count="w"), expected)
    weighted = ROWS.eval.weak_slices(features=FEATURES, **SAMPLES["counts"])
    assert_same(weighted.drop("n"), expected.drop("n"))


@each_sample
def test_several_models_in_a_lazy_frame_equal_one_at_a_time(sample):
    table = ROWS.with_columns(other=pl.col("y_pred") | pl.col("mobile"))
    options = {"features": FEATURES, "adjust": None, **sample}
    both = table.lazy().eval.weak_slices("y_true", ["y_pred", "other"], **options).collect()
    alone = table.eval.weak_slices("y_true", "other", **options)
    assert alone.height
    assert_same(both.filter(model="other").drop("model"), alone)


@pytest.mark.sql
@each_sample
def test_a_database_gives_the_same(sample):
    con = duckdb.connect().register("t", ROWS.to_arrow())
    options = {"features": FEATURES, "metric": "recall", **sample}
    assert_same(pe.weak_slices(pe.table(con, "t"), **options), ROWS.eval.weak_slices(**options))
    with pytest.raises(pe.EvalError, match=r"more than 99 rows.*features must have few values"):
        pe.weak_slices(pe.table(con, "t", max_rows=99), **options)


@each_sample
@pytest.mark.parametrize("rows", [1, 20])
def test_too_few_rows_give_no_slice(sample, rows):
    table = ROWS.head(rows).with_columns(same=1.5, nothing=pl.lit(None, pl.String))
    for features in (FEATURES, ["same", "nothing"], "same"):
        assert table.eval.weak_slices(features=features, **sample).is_empty()


@each_sample
@pytest.mark.parametrize("engine", ["eager", "streaming"], indirect=True)
@pytest.mark.parametrize("by", [None, "g"])
def test_an_empty_table_is_refused(engine, sample, by):
    with pytest.raises(pe.EvalError, match="no row has both a label in y_true column 'y_true'"):
        engine.verb("weak_slices", ROWS.clear(), features=FEATURES, by=by, **sample)


_WIDE = {f"x{i}": pl.col("amount") + i for i in range(40)}
_REFUSED = [
    ({"x": pl.row_index()}, {}, "'x' looks like an id, with 4,000 values"),
    ({"x": pl.format("user {}", "c")}, {}, "'x' looks like an id, with 400 values"),
    ({"x": float("nan")}, {}, "'x' holds NaN"),
    ({"x": pl.lit([1])}, {}, "'x' has type List"),
    ({"x": 1, "y_true": pl.lit(None, pl.Boolean)}, {}, "no row has both a label"),
    ({"x": 1, "w": float("nan")}, SAMPLES["clusters"], "'w' holds NaN"),
    ({"x": 1, "c": pl.lit(None, pl.Int64)}, SAMPLES["clusters"], "'c' holds null"),
    ({}, {"features": []}, "features lists nothing"),
    ({}, {"features": ["region", "region"]}, "listed twice"),
    ({}, {"features": "region", "by": "region"}, "is in by as well"),
    ({}, {"features": [pl.col("amount").log()]}, "is computed"),
    ({"x": 1}, {"metric": "f1"}, "metric='f1' is not known; use 'accuracy'"),
    ({"x": 1}, {"depth": 0}, "depth=0 is out of range"),
    ({"x": 1}, {"weight": "w"}, "weight needs weight_kind"),
    (_WIDE, {"features": list(_WIDE)[:12], "depth": 4}, "over the limit of 10,000,000"),
]


@pytest.mark.parametrize("engine", ["eager", "streaming"], indirect=True)
@pytest.mark.parametrize(("columns", "options", "message"), _REFUSED, ids=[r[2] for r in _REFUSED])
def test_refusals(engine, columns, options, message):
    with pytest.raises(pe.EvalError, match=message):
        engine.verb("weak_slices", ROWS.with_columns(**columns), **{"features": "x"} | options)


def test_too_many_features_are_refused_before_a_row_is_read():
    with pytest.raises(pe.EvalError, match="10,700 sets of features where the limit is 5,000"):
        ROWS.lazy().with_columns(**_WIDE).eval.weak_slices(features=list(_WIDE), depth=3)
