"""The guarantees of `kfold` and `holdout`, and that DuckDB gives the very same rows."""

import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.model_selection import StratifiedGroupKFold
from support.engines import assert_same
from support.splits import in_polars, in_sql, seeds, spread, table

from polars_eval._splits import hashing

tables = st.builds(table, st.integers(60, 400), st.integers(0, 999), classes=st.integers(1, 6))
ks = st.integers(2, 9)
fractions = st.floats(0.1, 0.4)
strata = st.sampled_from([None, "y", ["y", "site"]])
groupings = st.sampled_from([None, "g", ["site", "g"]])
verbs = st.sampled_from(["kfold", "holdout"])
many = settings(max_examples=60)


@st.composite
def requests(draw, verb):
    options = {
        "stratify": draw(strata),
        "groups": draw(groupings),
        "key": draw(st.sampled_from([None, "id", "name", ["site", "id"]])),
        "repeats": draw(st.integers(1, 3)),
        "validation": draw(st.sampled_from([0, 0.35])),
        "seed": draw(seeds),
    }
    if options["key"] and not options["stratify"]:
        options["stable"] = draw(st.booleans())
    if verb == "kfold":
        options["k"] = draw(st.integers(3, 6))
    else:
        options |= {"test": draw(fractions), "replace": draw(st.booleans())}
    return {name: value for name, value in options.items() if value is not None}


@pytest.mark.sql
@pytest.mark.parametrize("verb", ["kfold", "holdout"])
@settings(max_examples=15)
@given(frame=tables, data=st.data())
def test_engines_agree_row_for_row(verb, frame, data):
    options = data.draw(requests(verb))
    assert_same(in_sql(verb, frame, **options), in_polars(verb, frame, **options))


@pytest.mark.sql
@pytest.mark.parametrize(
    ("verb", "options"),
    [
        ("kfold", {"k": 3, "stratify": "y", "groups": "g", "validation": 0.2, "repeats": 2}),
        ("kfold", {"k": "loo", "groups": "g"}),
        ("holdout", {"stratify": "y", "groups": "g", "validation": 0.2, "replace": True}),
        ("holdout", {"key": "name", "stable": True, "validation": 0.2, "replace": True}),
        ("kfold", {"key": "id", "stable": True, "validation": 0.2, "repeats": 2}),
    ],
)
def test_engines_agree_on_many_groups(verb, options):
    frame = table(4000, groups=1200)
    assert_same(in_sql(verb, frame, **options), in_polars(verb, frame, **options))


@many
@given(frame=tables, verb=verbs, data=st.data())
def test_each_repeat_holds_every_row_once_and_groups_whole(frame, verb, data):
    options = data.draw(requests(verb))
    result = getattr(frame.eval, verb)(**options)
    assert_same(result.select(frame.columns), pl.concat([frame] * options["repeats"]))
    if options["repeats"] > 1:
        assert result["repeat"].to_list() == [i // frame.height for i in range(result.height)]
    added = result.drop(frame.columns)
    assert not any(column.has_nulls() for column in added)
    if "groups" in options:
        unit = [*np.atleast_1d(options["groups"]).tolist(), *({"repeat"} & set(added.columns))]
        assert result.n_unique(unit) == result.n_unique(list({*unit, *added.columns}))


@many
@given(tables, ks, strata, seeds)
def test_fold_sizes_differ_by_at_most_one(frame, k, stratify, seed):
    result = frame.eval.kfold(k, stratify=stratify, seed=seed)
    assert set(result["fold"]) == set(range(k))
    for part in [result, *(result.partition_by(stratify) if stratify else [])]:
        assert spread(part, parts=k) <= 1


def test_leftover_rows_of_classes_do_not_pile_up(engine):
    frame = pl.DataFrame({"y": list("aaaabbbbcccc")})
    assert spread(engine.verb("kfold", frame, 3, stratify="y"), parts=3) == 0


def test_leave_one_out(engine):
    frame = table(20)
    assert sorted(engine.verb("kfold", frame, "loo")["fold"]) == list(range(20))
    by_group = engine.verb("kfold", frame, "loo", groups="g")
    assert sorted(by_group.unique(["g", "fold"])["fold"]) == list(range(5))


def test_labels_matter_only_in_being_equal(engine):
    frame = table(90).with_columns(
        text=pl.col("y").replace_strict({0: "z", 1: None, 2: "a"}),
        far=pl.col("y") * -(10**12),
        sparse=pl.col("y") * 7,
        real=pl.col("y").cast(pl.Float32),
        enum=pl.col("y").cast(pl.String).cast(pl.Enum(["2", "unused", "1", "0"])),
    )
    expected = frame.eval.kfold(stratify="y")["fold"]
    for name in ("text", "far", "sparse", "real", "enum"):
        assert engine.verb("kfold", frame, stratify=name)["fold"].equals(expected)


def test_a_stratum_that_first_appears_late():
    frame = pl.DataFrame({"y": [0] * 300_000 + list(range(1, 41)) * 2}).eval.kfold(2, stratify="y")
    assert frame.filter(pl.col("y") > 0).n_unique(["y", "fold"]) == 80


@many
@given(tables, ks, fractions, seeds)
def test_validation_rows_come_evenly_from_every_fold(frame, k, validation, seed):
    result = frame.eval.kfold(k, validation=validation, stratify="y", seed=seed)
    assert result["fold"].equals(frame.eval.kfold(k, stratify="y", seed=seed)["fold"])
    chosen = math.floor(validation * frame.height + 0.5)
    assert result["is_validation"].sum() == chosen
    for part in result.partition_by("fold") + result.partition_by("fold", "y"):
        assert abs(part["is_validation"].sum() - part.height * chosen / frame.height) < 1


@many
@given(tables, fractions, st.just(0) | fractions, strata, seeds)
def test_holdout_sizes(frame, test, validation, stratify, seed):
    result = frame.eval.holdout(test=test, validation=validation, stratify=stratify, seed=seed)
    for name, fraction, slack in (("test", test, 1), ("validation", validation, 2)):
        size = math.floor(fraction * frame.height + 0.5)
        assert (result["split"] == name).sum() == size
        for part in result.partition_by(stratify) if stratify else []:
            assert abs((part["split"] == name).sum() - part.height * size / frame.height) < slack


@given(tables, seeds)
def test_draws_refill_each_stratum_from_its_training_rows(frame, seed):
    options = {"validation": 0.1, "stratify": "y", "seed": seed}
    result = frame.eval.holdout(replace=True, **options)
    assert result["split"].equals(frame.eval.holdout(**options)["split"])
    assert result.filter(pl.col("split") != "train")["draws"].sum() == 0
    for part in result.filter(split="train").partition_by("y"):
        assert part["draws"].sum() == part.height


@pytest.mark.parametrize("stable", [False, True])
def test_draws_are_those_of_a_bootstrap(stable):
    frame = pl.DataFrame({"id": range(50_000)})
    draws = frame.eval.holdout(replace=True, key="id", stable=stable).filter(split="train")["draws"]
    shares = np.bincount(draws)[:4] / len(draws)
    assert shares == pytest.approx(stats.poisson.pmf(range(4), 1), abs=0.01)


@many
@given(st.integers(9, 3000), st.integers(1, 8), ks, seeds)
def test_grouped_folds_differ_by_at_most_the_largest_group(groups, size, k, seed):
    frame = table(groups * size, seed, groups)
    result = frame.eval.kfold(k, groups="g", seed=seed)
    assert result["fold"].n_unique() == k
    assert spread(result) <= frame["g"].value_counts()["count"].max()


def test_small_groups_even_out_large_ones(engine):
    frame = pl.DataFrame({"g": [-1] * 500 + [-2] * 300 + list(range(400))})
    sizes = engine.verb("kfold", frame, 3, groups="g")["fold"].value_counts()["count"]
    assert sorted(sizes) == [350, 350, 500]


def test_no_part_of_a_grouped_holdout_is_empty(engine):
    frame = pl.DataFrame({"g": [1] * 30 + [2] * 30 + [3] * 40})
    result = engine.verb("holdout", frame, test=0.02, validation=0.02, groups="g")
    assert result["split"].n_unique() == 3


def test_grouped_holdout_is_near_its_fractions_and_can_test_any_group():
    frame = table(3000, groups=100)
    result = frame.eval.holdout(validation=0.1, groups="g", stratify="y", repeats=100)
    shares = result.group_by("repeat").agg(
        (pl.col("split") == name).mean().alias(name) for name in ("test", "validation")
    )
    assert (shares["test"] - 0.2).abs().max() < 0.02
    assert (shares["validation"] - 0.1).abs().max() < 0.02
    assert result.filter(split="test")["g"].n_unique() >= 98


@pytest.mark.filterwarnings("ignore:The least populated class")
@pytest.mark.parametrize(("groups", "pure"), [(25, False), (60, True), (400, False), (400, True)])
def test_stratified_groups_balance_about_as_well_as_scikit_learn(groups, pure):
    def imbalance(y, fold):
        counts = np.bincount(fold * 3 + y, minlength=15).reshape(5, 3)
        return (counts / np.maximum(counts.sum(axis=0), 1)).std(axis=0).mean()

    ours, theirs = [], []
    for seed in range(5):
        frame = table(groups * 12, seed, groups)
        frame = frame.with_columns(pl.col("y").first().over("g")) if pure else frame
        y, fold = frame["y"].to_numpy(), np.empty(frame.height, int)
        for i, (_, test) in enumerate(StratifiedGroupKFold(5).split(y, y, frame["g"])):
            fold[test] = i
        theirs.append(imbalance(y, fold))
        ours.append(imbalance(y, frame.eval.kfold(stratify="y", groups="g")["fold"].to_numpy()))
    assert np.mean(ours) <= 1.25 * np.mean(theirs)


@many
@given(frame=tables, verb=verbs, data=st.data())
def test_shuffling_a_keyed_table_changes_nothing(frame, verb, data):
    options = data.draw(requests(verb).filter(lambda o: o.keys() & {"key", "groups"}))
    shuffled = frame.sample(fraction=1, shuffle=True, seed=1)
    results = (getattr(f.eval, verb)(**options) for f in (frame, shuffled))
    assert_same(*results, check_row_order=False)


@given(tables, verbs, st.sampled_from([{"key": "name"}, {"groups": "g"}]), seeds)
def test_appending_rows_moves_none_of_a_stable_split(frame, verb, id, seed):
    options = {"stable": True, "validation": 0.2, "seed": seed, **id}
    before, after = (getattr(f.eval, verb)(**options) for f in (frame.head(30), frame))
    assert_same(before, after.head(30))


def test_a_stable_holdout_is_near_its_fractions():
    result = pl.DataFrame({"id": range(50_000)}).eval.holdout(key="id", stable=True, validation=0.1)
    shares = dict(result["split"].value_counts(normalize=True).rows())
    assert shares == pytest.approx({"train": 0.7, "validation": 0.1, "test": 0.2}, abs=0.01)


@pytest.mark.parametrize(
    "options",
    [{}, {"stratify": "y"}, {"key": "name", "stable": True}, {"groups": "g", "stratify": "y"}],
)
def test_seeds_and_repeats_are_unrelated(options):
    frame = table(6000, groups=1500)
    copies = [frame.eval.kfold(4, repeats=2, seed=seed, **options) for seed in (0, 1)]
    folds = [
        copy.unique("g", keep="first", maintain_order=True)["fold"].to_numpy()
        for result in copies
        for copy in result.partition_by("repeat")
    ]
    for i, a in enumerate(folds):
        for b in folds[:i]:
            assert stats.chi2_contingency(np.bincount(a * 4 + b).reshape(4, 4)).pvalue > 1e-5


def test_seeds_differ_even_when_no_two_groups_are_the_same_size():
    frame = pl.DataFrame({"g": np.repeat(np.arange(40), np.arange(1, 41))})
    a, b = (frame.eval.kfold(groups="g", seed=s).unique("g").sort("g")["fold"] for s in (0, 1))
    assert pl.DataFrame({"a": a, "b": b}).n_unique() > 15


@pytest.mark.parametrize("stratify", ["y", ["y", "site"]])
def test_a_long_table_is_dealt_by_the_rules(stratify):
    rows = 1_100_000
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"y": rng.geometric(0.6, rows), "site": rng.integers(0, 3, rows)})
    hashes = hashing.hashes([], rows, 0, 0, hashing.ASSIGN)
    by_slot = (
        frame.with_row_index()
        .with_columns(hash=hashes)
        .sort(pl.col("hash").min().over(stratify), "hash")["index"]
    )

    def evenly(count, total):
        return np.diff((np.arange(total + 1) * count + total // 2) // total) > 0

    folds = frame.lazy().eval.kfold(7, stratify=stratify, validation=0.3).collect()[by_slot]
    assert np.array_equal(folds["fold"], np.arange(rows) % 7)
    by_fold = folds.sort("fold", maintain_order=True)
    assert np.array_equal(by_fold["is_validation"], evenly(330_000, rows))

    parts = frame.lazy().eval.holdout(stratify=stratify, replace=True).collect()
    assert np.array_equal(parts["split"][by_slot] == "test", evenly(220_000, rows))
    strata = parts.filter(split="train").group_by(stratify).agg(pl.len(), pl.sum("draws"))
    assert (strata["len"] == strata["draws"]).all()
