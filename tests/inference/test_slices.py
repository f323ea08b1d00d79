"""One model on different rows."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep
from support.engines import assert_same
from support.tables import cells, scored

import polars_eval as pe

# Errors and rows of each slice.
COUNTS = {"a": (0, 40), "b": (9, 30), "c": (25, 900), "d": (3, 3), None: (4, 60)}
REGIONS = pl.concat(
    cells(fn=errors, tp=rows - errors).with_columns(region=pl.lit(name, pl.String))
    for name, (errors, rows) in COUNTS.items()
)
COSTS = {"threshold": 0.5, "fn_cost": "amount", "fp_cost": 3}
METRICS = {
    "recall": {"threshold": 0.5},
    "f1": {"threshold": 0.5},
    "mcc": {"threshold": 0.5},
    "gini": {},
    "average_precision": {},
    "mean_cost": COSTS,
    "log_loss": {},
}
SAMPLE = {"weight": "w", "weight_kind": "importance", "cluster": "c"}


def sliced(rows, slices):
    rng = np.random.default_rng(rows)
    return scored(rows, ties=True).with_columns(
        s=np.where(rng.random(rows) < 0.3, 0, rng.integers(slices, size=rows)),
        c=rng.integers(50, size=rows),
        w=rng.lognormal(size=rows),
    )


@pytest.mark.parametrize("reference", [None, "c", ["a", "c"]], ids=str)
def test_proportions_get_fishers_test_and_newcombes_limits(engine, reference):
    result = engine.verb("compare_slices", REGIONS, slice="region", reference=reference)
    assert result["region"].to_list() == [s for s in COUNTS if s not in list(reference or ())]
    for row in result.rows(named=True):
        errors, rows = COUNTS[row["region"]]
        others = reference or [name for name in COUNTS if name != row["region"]]
        wrong, total = np.sum([COUNTS[name] for name in others], axis=0)
        p = stats.fisher_exact([[errors, rows - errors], [wrong, total - wrong]]).pvalue
        limits = confint_proportions_2indep(errors, rows, wrong, total, method="newcomb")
        own, other = errors / rows, wrong / total
        expected = (rows, 0, total, own, other, own - other, own / other, *limits, p)
        assert list(row.values())[2:12] == pytest.approx(expected, rel=1e-7)
    holm = multipletests(result["p_value"], method="holm")[1]
    assert result["p_adjusted"].to_list() == pytest.approx(holm)


@pytest.mark.parametrize(
    ("metric", "verdicts"),
    [
        ("error_rate", [None, "worse", "better", "worse", None]),
        ("recall", [None, "worse", "better", "worse", None]),
        ("predicted_positive_rate", [None, "lower", "higher", "lower", None]),
    ],
)
def test_the_verdict_follows_the_metrics_direction(engine, metric, verdicts):
    result = engine.verb("compare_slices", REGIONS, slice="region", metric=metric)
    assert result["verdict"].to_list() == verdicts


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize(("rows", "slices", "slack"), [(400, 4, 1e-9), (6000, 20, 0.15)])
def test_the_rest_is_every_other_slice(name, rows, slices, slack):
    """A small slice of a large table gets the rest's variance from the whole's."""
    table, options = sliced(rows, slices), METRICS[name] | SAMPLE | {"metric": name}
    result = pe.compare_slices(table, "y", "a", slice="s", adjust=None, **options)
    for own in (0, 3):
        others = [each for each in range(slices) if each != own]
        named = pe.compare_slices(table, "y", "a", slice="s", reference=others, **options)
        rest = pe.interval(table.filter(pl.col("s") != own), "y", "a", **options)
        assert result["estimate_reference"][own] == pytest.approx(rest["estimate"][0], rel=1e-9)
        found = result[own]
        assert_same(found.select(found.columns[:9]), named.select(named.columns[:9]))
        width = named["ci_high"][0] - named["ci_low"][0]
        for limit in ("ci_low", "ci_high"):
            assert found[limit][0] == pytest.approx(named[limit][0], abs=slack * width)


def test_the_rest_of_many_slices_averages_its_own_classes():
    table = sliced(6000, 30).with_columns(
        y=pl.when(s=7).then(9).otherwise(pl.col("amount") % 3), a=pl.col("amount") % 4
    )
    result = pe.compare_slices(table, "y", "a", slice="s", metric="f1", average="macro")
    for own in (3, 7):
        rest = pe.metrics(table.filter(pl.col("s") != own), "y", "a", average="macro")
        assert result["estimate_reference"][own] == pytest.approx(rest["f1"][0], rel=1e-9)


@pytest.mark.parametrize("reference", [None, "z"])
@pytest.mark.parametrize(
    ("options", "tested"),
    [
        ({"metric": "recall", "average": "macro"}, False),
        ({"metric": "recall", "average": "macro", "labels": list("abc")}, False),
        ({"metric": "balanced_accuracy", "average": "weighted", "labels": list("ab")}, False),
        ({"metric": "recall", "average": "macro", "labels": list("ab")}, True),
        ({"metric": "recall", "average": "weighted"}, True),
    ],
)
def test_a_class_that_one_side_lacks_makes_no_slice_worse(engine, options, tested, reference):
    labels = list("ab") * 50 + list("abc") * 50
    table = pl.DataFrame({"y_true": labels, "y_pred": labels, "s": ["x"] * 100 + ["z"] * 150})
    result = engine.verb("compare_slices", table, slice="s", reference=reference, **options)
    assert result.select("p_value", "verdict").row(0) == (1 if tested else None, None)


def test_counts_beyond_memory_get_fishers_test():
    table = pl.DataFrame({"s": [0, 0, 1, 1], "y_true": 1, "y_pred": [0, 1] * 2})
    table = table.with_columns(w=pl.Series([1e12, 9e12, 5e12, 5e12]))
    result = pe.compare_slices(
        table, slice="s", reference=np.array([0]), weight="w", weight_kind="counts"
    )
    assert result.select("p_value", "verdict").rows() == [(0, "worse")]


def test_a_date_is_read_in_the_time_zone_of_the_slice():
    day = pl.datetime(2026, 3, 1 + pl.row_index() % 2, time_zone="Europe/Berlin")
    result = pe.compare_slices(cells(tp=6, fn=2), slice=day, reference=date(2026, 3, 2))
    assert result.to_series().dt.day().to_list() == [1]


def test_a_frame_in_several_chunks():
    table = sliced(30_000, 300).with_columns(c=pl.row_index())
    options = {"slice": "s", "threshold": 0.5, "cluster": "c"}
    lazy = pe.compare_slices(table.lazy(), "y", "a", **options).collect()
    assert_same(pe.compare_slices(table, "y", "a", **options), lazy)


def test_a_rest_with_no_error_has_exactly_none():
    table = sliced(6000, 30).with_columns(a=pl.when(s=7).then(1 - pl.col("y")).otherwise("y"))
    result = pe.compare_slices(table, "y", "a", slice="s", **SAMPLE)[7]
    assert result.select("estimate_reference", "ratio", "verdict").row(0) == (0, None, "worse")


def test_the_same_customers_on_both_sides_make_a_small_change_plain(engine):
    """Customers differ widely, and each has two more errors of twenty in the second week."""
    table = pl.concat(
        cells(fn=(errors := customer % 16 + 2 * week), tp=20 - errors).with_columns(
            week=week, same=customer, other=customer + 100 * week
        )
        for customer in range(32)
        for week in (0, 1)
    )
    same, other = (
        engine.verb("compare_slices", table, slice="week", reference=0, cluster=name)
        for name in ("same", "other")
    )
    assert (same["verdict"][0], other["verdict"][0]) == ("worse", None)
    assert same["n_clusters"][0] == 32


def test_groups_and_models_are_compared_apart_and_corrected_together():
    table = sliced(600, 3).with_columns(g=pl.row_index() % 2)
    options = {"slice": "s", "metric": "auc"}
    result = pe.compare_slices(table.lazy(), "y", ["b", "a"], by="g", **options).collect()
    assert result.columns[:3] == ["g", "s", "model"]
    assert result["model"].to_list() == ["b", "a"] * 6
    alone = pe.compare_slices(table.filter(g=1), "y", "a", **options).drop("p_adjusted", "verdict")
    assert_same(result.filter(g=1, model="a").select(alone.columns), alone)
    holm = multipletests(result["p_value"], method="holm")[1]
    assert result["p_adjusted"].to_list() == pytest.approx(holm)


@pytest.mark.parametrize("metric", ["error_rate", "f1", "auc"])
def test_a_slice_with_nothing_to_compare_has_nulls(engine, metric):
    table = cells(tp=5, fn=3, fp=2, tn=6).with_columns(s=1)
    unlabelled = table.with_columns(y_true=None, s=2)
    both = pl.concat([table, unlabelled], how="vertical_relaxed")
    result = engine.verb("compare_slices", both, "y_true", "y_pred", slice="s", metric=metric)
    assert result.select("n", "n_dropped", "n_reference", "p_value", "verdict").rows() == [
        (16, 0, 0, None, None),
        (0, 16, 16, None, None),
    ]
    empty = engine.verb(
        "compare_slices", both.clear(), "y_true", "y_pred", slice="s", metric=metric
    )
    assert empty.is_empty()


@pytest.mark.parametrize("reference", [date(2026, 3, 2), "2026-03-02"], ids=repr)
def test_a_date_as_the_reference(reference):
    table = cells(tp=6, fn=2).with_columns(day=pl.date(2026, 3, 1 + pl.row_index() % 2))
    result = pe.compare_slices(table, slice="day", reference=reference)
    assert result["day"].to_list() == [date(2026, 3, 1)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": "z"}, "'z' does not occur.*'a'"),
        ({"reference": []}, "lists nothing"),
        ({"reference": 0.5, "slice": "y_true"}, "0.5"),
        ({"metric": "total_cost"}, "mean_cost"),
        ({"metric": "ks"}, "ks"),
        ({"weight": "y_true"}, "weight_kind"),
        ({"by": "region"}, "region"),
    ],
)
def test_refused(engine, options, message):
    with pytest.raises(engine.error, match=message):
        engine.verb("compare_slices", REGIONS, **{"slice": "region", **options})


def test_average_precision_against_the_rest_of_very_many_slices_is_refused():
    table = scored(6000).with_row_index()
    with pytest.raises(pe.EvalError, match=r"25,000,000 rows.*reference="):
        pe.compare_slices(table, "y", "a", slice="index", metric="average_precision")
