"""The laws that every metric obeys, as an aggregate and as any verb's column, in every engine.

Each law is a group of one table, so that a metric needs one query to be held to them all.
"""

import functools

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.calls import TABLE
from support.engines import ENGINES
from support.oracles import BETA, ORACLES, call_of, expected

import polars_eval as pe
from polars_eval._metrics.registry import METRICS, VERB_OF_FAMILY, of_family

BASE = TABLE.select("y", "pred", "p", w=pl.col("amount") % 4)
GROUPS = {
    "base": BASE,
    "shuffled": BASE.sample(fraction=1, shuffle=True, seed=1),
    "repeated": BASE[np.repeat(np.arange(BASE.height), BASE["w"])].with_columns(w=1),
    "without zeros": BASE.filter(pl.col("w") > 0),
    "single row": BASE.drop_nulls().head(1).with_columns(w=1),
    "constant": BASE.with_columns(pred=0, p=0.5),
    "only positives": BASE.with_columns(y=1),
    "only negatives": BASE.with_columns(y=0, pred=0),
    "perfect": BASE.with_columns(pred="y", p=pl.col("y") * 1.0),
    "all dropped": BASE.with_columns(y=None),
    "no weight": BASE.with_columns(w=0),
}
STACK = pl.concat(
    [rows.with_columns(g=pl.lit(name)) for name, rows in GROUPS.items()], how="vertical_relaxed"
)
NAMED = {0: "ok", 1: "fraud"}
VARIANTS = {
    "weighted": (STACK, {"weight": "w"}),
    "unweighted": (STACK, {}),
    "renamed": (
        STACK.with_columns(pl.col("y", "pred").replace_strict(NAMED)),
        {"weight": "w", "pos_label": "fraud"},
    ),
    "stretched": (STACK.with_columns(p=(pl.col("p") * 9).exp() - 50), {"weight": "w"}),
}
VERB_OF = {name: VERB_OF_FAMILY[metric.family] for name, metric in METRICS.items()}
SHOWN = [name for name, metric in METRICS.items() if VERB_OF[name] in metric.shown_in]
FORMS = [("aggregate", name) for name in METRICS] + [("verb", name) for name in SHOWN]


@functools.cache
def verb_result(engine, variant, verb, column, options):
    table, common = VARIANTS[variant]
    return engine.verb(verb, table, "y", column, by="g", **dict(options), **common)


def by_group(engine, form, variant, name):
    column, options = call_of(name)
    if form == "verb":
        result = verb_result(engine, variant, VERB_OF[name], column, tuple(options.items()))
    else:
        table, common = VARIANTS[variant]
        result = engine.aggregate(name, table, "y", column, by="g", **options, **common)
    assert result.schema[name] == pl.Float64
    return dict(result.select("g", name).iter_rows())


@functools.cache
def truth(name, weighted):
    return {g: expected(name, t if weighted else t.with_columns(w=1)) for g, t in GROUPS.items()}


def near(values):
    if isinstance(values, dict):
        return {key: near(value) for key, value in values.items()}
    return None if values is None else pytest.approx(values, rel=1e-9, abs=1e-12)


def test_the_table_lists_every_metric():
    assert sorted(ORACLES) == sorted(METRICS) == pe.expr.__all__


@pytest.mark.parametrize(("form", "name"), FORMS)
def test_laws(engine, form, name):
    values = by_group(engine, form, "weighted", name)
    assert values == near(truth(name, weighted=True))
    for same in ("shuffled", "repeated", "without zeros"):
        assert values[same] == near(values["base"])
    assert by_group(engine, form, "unweighted", name) == near(truth(name, weighted=False))
    assert by_group(engine, form, "renamed", name) == near(values)
    if METRICS[name].family == "ranking":
        assert by_group(engine, form, "stretched", name) == near(values)


@pytest.mark.parametrize("name", ["accuracy", "mcc", *of_family("cost", "ranking", "loss")])
@pytest.mark.parametrize("rows", [BASE, BASE.clear()], ids=["rows", "empty"])
def test_aggregates_without_groups(engine, name, rows):
    column, options = call_of(name)
    value = engine.aggregate(name, rows, "y", column, **options).item()
    assert value == near(expected(name, rows.with_columns(w=1)))


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize("weight", [None, "w"])
def test_aggregates_in_windows(name, weight):
    column, options = call_of(name)
    metric = getattr(pl.col("y").eval, name)(column, weight=weight, **options)
    over = STACK.select("g", metric.over("g"))
    assert dict(over.iter_rows()) == near(truth(name, weighted=bool(weight)))
    days = STACK.with_columns(day=pl.col("g").rle_id().cast(pl.Int64))
    dynamic = days.group_by_dynamic("day", every="1i").agg(pl.col("g").first(), metric)
    assert dict(dynamic.drop("day").iter_rows()) == near(truth(name, weighted=bool(weight)))


@pytest.mark.parametrize("name", METRICS)
def test_direction_and_range(name):
    metric, values = METRICS[name], truth(name, weighted=True)
    assert all(metric.low <= v <= metric.high + 1e-12 for v in values.values() if v is not None)
    if metric.better is not None and values["perfect"] is not None:
        assert (values["perfect"] > values["base"]) == (metric.better == "higher")


@pytest.mark.parametrize(
    "verb", ["metrics", "class_metrics", "cost", "thresholds", "score_metrics"]
)
def test_a_verb_has_only_the_metrics_shown_in_it(engine, verb):
    column = "p" if verb in ("thresholds", "score_metrics") else "pred"
    columns = engine.verb(verb, BASE, "y", column).columns
    shown = {name for name, metric in METRICS.items() if verb in metric.shown_in}
    assert METRICS.keys() & columns == shown


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize("method", [None, "bootstrap"])
def test_intervals_and_comparisons_estimate_it(name, method):
    column, options = call_of(name)
    rows = BASE.with_columns(w=1)
    options |= {"metric": name, "method": method, "resamples": 40}
    value = near(expected(name, rows))
    assert pe.interval(rows, "y", column, **options)["estimate"].item() == value
    assert pe.compare(rows, "y", column, column, **options)["estimate_a"].item() == value


@pytest.mark.parametrize("name", [n for n in of_family("cells", "ranking", "loss") if n != "fbeta"])
def test_cross_validation_scores_it(name):
    """The loop has no `beta`, which the oracle of `fbeta` needs."""
    rows = BASE.drop_nulls().with_columns(w=1, fold=pl.int_range(pl.len()) % 2)
    found = rows.eval.cross_validate(
        lambda train, validation, test: test.select(y_pred="pred", y_score="p"),
        y_true="y",
        metrics=name,
    )
    each = [expected(name, rows.filter(fold=fold)) for fold in (0, 1)]
    assert found.folds["value"].to_list() == [near(value) for value in each]


@pytest.mark.parametrize("name", [n for n in of_family("cells", "cost") if METRICS[n].better])
def test_no_threshold_beats_the_best(name):
    def value_at(threshold):
        return expected(name, BASE.with_columns(pred=(pl.col("p") >= threshold).cast(pl.Int8)))

    best = pe.best_threshold(BASE, "y", "p", metric=name, weight="w", **call_of(name)[1])
    values = [
        v for t in (np.inf, *BASE["p"].drop_nulls().unique()) if (v := value_at(t)) is not None
    ]
    pick = max if METRICS[name].better == "higher" else min
    assert value_at(best["threshold"].item()) == near(pick(values))


ROW = st.tuples(
    st.sampled_from([0, 1, 0, 1, None]),
    st.sampled_from([0, 1, 0, 1, None]),
    st.one_of(st.sampled_from([0, 0.25, 0.5, 1, None]), st.floats(0, 1)),
    st.one_of(st.just(0), st.floats(0.01, 100)),
)


@pytest.mark.parametrize("name", ["eager", pytest.param("duckdb", marks=pytest.mark.sql)])
@given(rows=st.lists(ROW, max_size=30), weighted=st.booleans())
def test_random_tables_match_the_oracles(name, rows, weighted):
    schema = {"y": pl.Int8, "pred": pl.Int64, "p": pl.Float64, "w": pl.Float64}
    table, engine = pl.DataFrame(rows, schema, orient="row"), ENGINES[name]
    table, weight = (table, "w") if weighted else (table.with_columns(w=1), None)
    found = engine.verb("score_metrics", table, "y", "p", weight=weight).row(0, named=True)
    found |= engine.verb("metrics", table, "y", "pred", beta=BETA, weight=weight).row(0, named=True)
    for metric in of_family("cells", "ranking", "loss"):
        if metric not in SHOWN:
            column, options = call_of(metric)
            value = engine.aggregate(metric, table, "y", column, weight=weight, **options)
            found[metric] = value.item()
        assert found[metric] == near(expected(metric, table)), metric
    assert engine.verb("auc", table, "y", "p", weight=weight)["auc"][0] == near(found["auc"])
