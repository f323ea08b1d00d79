"""The closed form: its standard error, its limits, and when it is the default."""

import numpy as np
import polars as pl
import pytest
from support.calls import PRICES
from support.engines import assert_same
from support.tables import cells, scored

import polars_eval as pe
from polars_eval._metrics.registry import METRICS

SMOOTH = [name for name, metric in METRICS.items() if metric.is_smooth]
ROWS = 60
_RNG = np.random.default_rng(3)
TABLE = scored(ROWS, ties=True).with_columns(
    w=_RNG.lognormal(size=ROWS),
    repeats=_RNG.integers(0, 4, ROWS),
    c=np.sqrt(np.arange(ROWS) * 2).astype(int),
    kind=_RNG.choice(list("abc"), ROWS),
    guess=_RNG.choice(list("abc"), ROWS),
)
SAMPLE = {"weight": "w", "weight_kind": "importance", "cluster": "c"}


def options_for(name):
    family = METRICS[name].family
    options = {"fn_cost": "amount", "fp_cost": 3, "tp_cost": -1} if family == "cost" else {}
    options |= {"beta": 2} if name == "fbeta" else {}
    return options | ({"threshold": 0.5} if family in ("cells", "cost") else {})


def by_nudging(value_of):
    """The standard error from what a little more and less weight in each cluster does."""
    nudges = pl.DataFrame({"nudged": TABLE["c"].unique()}).join(
        pl.DataFrame({"step": [-1e-5, 1e-5]}), how="cross"
    )
    factor = 1 + pl.col("step") * (pl.col("c") == pl.col("nudged"))
    values = value_of(TABLE.join(nudges, how="cross").with_columns(pl.col("w") * factor))
    influence = np.diff(np.reshape(values, (-1, 2))).ravel() / 2e-5
    return np.std(influence, ddof=1) * len(influence) ** 0.5


def per_nudge(value):
    keys = ("nudged", "step")
    return lambda table: table.group_by(keys).agg(value=value).sort(keys)["value"]


@pytest.mark.parametrize("name", SMOOTH)
def test_the_standard_error_follows_from_the_metric_itself(name):
    options = options_for(name)
    a, b = (getattr(pe.expr, name)("y", model, weight="w", **options) for model in "ab")
    alone = pe.interval(TABLE, "y", "a", metric=name, **options, **SAMPLE).row(0, named=True)
    assert alone["estimate"] == pytest.approx(TABLE.select(a).item(), rel=1e-12)
    assert alone["std_error"] == pytest.approx(by_nudging(per_nudge(a)), rel=1e-6)
    assert (alone["method"], alone["n_clusters"]) == ("analytic", 11)
    pair = pe.compare(TABLE, "y", "a", "b", metric=name, **options, **SAMPLE).row(0, named=True)
    assert pair["std_error"] == pytest.approx(by_nudging(per_nudge(a - b)), rel=1e-6, abs=1e-9)
    assert pair["ci_low"] < pair["difference"] < pair["ci_high"]


@pytest.mark.parametrize("name", ["f1", "specificity", "mcc", "kappa", "balanced_accuracy"])
@pytest.mark.parametrize(
    "average",
    [
        {"average": "macro"},
        {"average": "weighted"},
        {"average": "micro", "labels": ["a", "c", "z"]},
    ],
    ids=lambda options: options["average"],
)
def test_an_average_over_classes(name, average):
    def value_of(table, by=("nudged", "step")):
        return pe.metrics(table, "kind", "guess", weight="w", by=by, **average)[name]

    result = pe.interval(TABLE, "kind", "guess", metric=name, **average, **SAMPLE)
    assert result["estimate"][0] == pytest.approx(value_of(TABLE, None).item(), rel=1e-12)
    assert result["std_error"][0] == pytest.approx(by_nudging(value_of), rel=1e-6)


def test_limits_over_rare_classes_allow_for_their_bias_and_for_unseen_ones(engine):
    # 100 classes of two rows. In 40 of them, one row is given the next of those 40.
    row = pl.int_range(200)
    guess = pl.when(row % 2 == 0, row < 80).then((row // 2 + 1) % 40).otherwise(row // 2)
    table = pl.select(y_true=row // 2, y_pred=guess)
    micro, macro, with_unseen = (
        engine.verb("interval", table, metric="recall", **options).row(0, named=True)
        for options in (
            {"average": "micro"},
            {"average": "macro"},
            {"average": "macro", "labels": list(range(125))},
        )
    )
    assert (micro["estimate"], macro["estimate"]) == pytest.approx((0.8, 0.8))
    assert macro["ci_high"] - macro["ci_low"] > 2 * (0.8 * 0.2 / 4 + 1.9 * macro["std_error"])
    assert with_unseen["estimate"] == pytest.approx(0.64)
    assert with_unseen["ci_high"] > 0.8


def test_a_table_of_costs():
    def value_of(table):
        by = ("nudged", "step")
        return pe.cost(table, "kind", "guess", costs=PRICES, weight="w", by=by)["mean_cost"]

    result = pe.interval(TABLE, "kind", "guess", metric="mean_cost", costs=PRICES, **SAMPLE)
    assert result["std_error"][0] == pytest.approx(by_nudging(value_of), rel=1e-6)


@pytest.mark.parametrize(
    "name", ["recall", "mcc", "auc", "average_precision", "total_cost", "brier"]
)
@pytest.mark.parametrize("models", ["a", "ab"])
class TestLaws:
    @pytest.fixture
    def run(self, name, models):
        verb, options = pe.interval if models == "a" else pe.compare, options_for(name)
        options |= {} if models == "a" else {"adjust": None}
        return lambda table, **more: verb(
            table, "y", *models, metric=name, method="analytic", **options, **more
        ).drop("n", "n_clusters", strict=False)

    def test_weights_that_count_rows_equal_the_rows(self, run):
        repeated = TABLE[np.repeat(np.arange(ROWS), TABLE["repeats"])]
        counted = {"weight": "repeats", "weight_kind": "counts"}
        assert_same(run(TABLE, **counted), run(repeated))
        assert_same(run(TABLE, cluster="c", **counted), run(repeated, cluster="c"))

    def test_a_cluster_for_each_row_changes_nothing(self, run):
        assert_same(run(TABLE, cluster=pl.row_index()), run(TABLE))

    def test_groups_equal_their_own_tables(self, run):
        table = TABLE.with_columns(g=pl.row_index() % 2)
        each = [run(part, **SAMPLE) for part in table.partition_by("g")]
        assert_same(run(table.lazy(), by="g", **SAMPLE).collect().drop("g"), pl.concat(each))

    def test_one_cluster_or_no_rows_give_no_limits(self, run):
        for table in (TABLE.with_columns(c=1), TABLE.clear()):
            limits = run(table, cluster="c").select("std_error", "ci_low", "ci_high")
            assert limits.rows() == [(None, None, None)]


@pytest.mark.parametrize("scale", [1e-200, 1e160])
@pytest.mark.parametrize("name", ["mcc", "auc", "mean_cost", "total_cost"])
def test_the_scale_of_importance_weights_does_not_matter(name, scale):
    plain, scaled = (
        pe.interval(table, "y", "a", metric=name, **options_for(name), **SAMPLE)
        for table in (TABLE, TABLE.with_columns(pl.col("w") * scale))
    )
    unit = scale if name == "total_cost" else 1
    assert_same(scaled.with_columns(pl.selectors.float() / unit), plain)


@pytest.mark.parametrize("name", SMOOTH)
def test_five_separable_rows_prove_little(name):
    table = pl.DataFrame({"y": [0, 0, 0, 1, 1], "a": [0.0, 0, 0, 1, 1], "amount": 9})
    result = pe.interval(table, "y", "a", metric=name, **options_for(name)).row(0, named=True)
    if result["estimate"] is not None:
        assert result["ci_low"] <= result["estimate"] <= result["ci_high"]
        assert result["ci_high"] - result["ci_low"] > 0.3


def test_a_test_with_no_closed_form_has_no_limits_rather_than_no_width():
    table = pl.DataFrame({"y": [0, 1] * 20, "a": [0, 1] * 20, "b": [1, 2] * 20})
    result = pe.compare(table, "y", "a", "b", metric="ks")
    assert result.select("difference", "ci_low", "ci_high", "method").rows() == [
        (0, None, None, "bootstrap")
    ]


@pytest.mark.parametrize("name", ["auc", "gini"])
@pytest.mark.parametrize(("misplaced", "method"), [(4, "analytic"), (6, "delong")])
def test_delong_pairs_rankings_only_if_each_misplaces_enough(engine, name, misplaced, method):
    row = pl.int_range(200)
    table = pl.select(y=row % 2).with_columns(
        a=pl.col("y") - 2 * pl.col("y") * (row < 2 * misplaced), b=pl.col("y") + row % 7
    )
    assert engine.verb("compare", table, "y", "a", "b", metric=name)["method"][0] == method


def test_a_perfect_model_differs_from_a_constant_one(engine):
    table = pl.DataFrame({"y": [0, 1] * 40, "a": [0.1, 0.9] * 40, "b": 0.5})
    result = engine.verb("compare", table, "y", "a", "b", metric="auc").row(0, named=True)
    assert (result["better"], result["method"]) == ("a", "analytic")
    assert 0 < result["ci_low"] < 0.5 < result["ci_high"]


@pytest.mark.parametrize("name", ["auc", "gini"])
@pytest.mark.parametrize("verb", [pe.interval, pe.compare], ids=lambda verb: verb.__name__)
def test_only_a_group_with_few_events_leaves_delong(verb, name):
    sizes = [scored(3000), scored(20), scored(50, ties=True)]
    table = pl.concat(part.with_columns(g=g) for g, part in enumerate(sizes))
    models = "a" if verb is pe.interval else "ab"
    left, delong, closed = (
        verb(table, "y", *models, metric=name, method=method, by="g")
        for method in (None, "delong", "analytic")
    )
    assert delong["method"].to_list() == ["delong"] * 3
    assert_same(left, pl.concat([delong.head(1), closed.tail(2)]))


@pytest.mark.parametrize("name", ["f1", "mean_cost", "log_loss", "average_precision"])
@pytest.mark.parametrize("verb", ["interval", "compare"])
def test_the_closed_form_is_the_default_at_any_size(engine, verb, name):
    call = (scored(2000), "y", *("a" if verb == "interval" else "ab"))
    options = options_for(name) | {"metric": name}
    closed = getattr(pe, verb)(*call, method="analytic", **options)
    assert_same(engine.verb(verb, *call, **options), closed)


def test_options_of_the_bootstrap_do_not_choose_it():
    table = cells(tp=300, fn=200, fp=100, tn=400)
    assert_same(
        pe.interval(table, metric="f1", resamples=50, seed=3), pe.interval(table, metric="f1")
    )


@pytest.mark.parametrize("name", ["mean_cost", "total_cost"])
def test_a_limit_is_negative_only_if_a_cost_can_be(engine, name):
    table, options = cells(tp=5, fn=1, tn=30), {"metric": name, "fn_cost": 100, "fp_cost": 1}
    assert engine.verb("interval", table, **options)["ci_low"][0] == 0
    assert engine.verb("interval", table, **options, tn_cost=-0.01)["ci_low"][0] < -1


def test_a_cost_at_a_chosen_threshold_has_no_negative_limit():
    table = TABLE.with_columns(c=pl.row_index() % 3)
    options = {"metric": "mean_cost", "fn_cost": "amount", "fp_cost": 3, "cluster": "c"}
    assert pe.interval(table, "y", "a", at_least={}, resamples=100, **options)["ci_low"][0] == 0


@pytest.mark.parametrize("name", ["accuracy", "auc", "ks", "mean_cost"])
def test_a_bootstrap_of_clusters_is_not_narrowed_by_their_copies(name):
    options = options_for(name) | {"metric": name, "method": "bootstrap", "resamples": 400}
    table = scored(200).with_row_index()
    once = pe.interval(table, "y", "a", **options)
    tenfold = pe.interval(pl.concat([table] * 10), "y", "a", cluster="index", **options)
    assert tenfold["std_error"][0] == pytest.approx(once["std_error"][0], rel=0.15)
    assert tenfold["n_clusters"][0] == 200


def test_whole_sampling_weights_are_not_read_as_repeats_when_told():
    table = cells(tp=30, fn=20).with_columns(w=100)
    told = pe.interval(table, weight="w", weight_kind="importance")
    assert_same(told, pe.interval(table, method="analytic"))
