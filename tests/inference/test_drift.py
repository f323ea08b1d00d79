"""Whether scores have moved."""

import itertools
import math
from datetime import date
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from scipy import stats
from support.engines import ENGINES, assert_same

import polars_eval as pe

FIGURES = ["psi", "ks", "p_value"]
in_both = pytest.mark.parametrize(
    "engine",
    [ENGINES["eager"], pytest.param(ENGINES["duckdb"], marks=pytest.mark.sql)],
    ids=["polars", "duckdb"],
)


def many_groups(seed=0, groups=12, rows=700):
    """Groups that differ in their ties and clusters. In some, one slice outweighs the rest."""
    rng = np.random.default_rng(seed)
    g, week = rng.integers(0, groups, rows), rng.choice(4, rows, p=[0.55, 0.3, 0.12, 0.03])
    steps = np.array([1, 2, 4, 9, 1000, 1000])[g % 6]
    table = pl.DataFrame(
        {
            "g": g,
            "week": week,
            "s": np.floor((rng.random(rows) + week * (g % 2) / 5) * steps),
            "w": rng.choice([0, 0.1, 0.7, 3.3], rows)
            * np.where((g % 5 == 0) & (week == 1), 1e6, 1),
            "copies": rng.integers(0, 4, rows),
            "user": rng.integers(0, np.array([2, 7, 40, 40])[g % 4]),
        }
    )
    week, s = pl.col("week"), pl.col("s")
    odd = [
        table.head(3).with_columns(g=-1, week=0),
        table.head(3).with_columns(g=-2, week=1),
        table.head(2).with_columns(g=1, week=7, s=None),
        table.head(2).with_columns(g=1, week=8, w=0.0, copies=0),
    ]
    return pl.concat([table, *odd], how="vertical_relaxed").with_columns(
        g=pl.col("g").replace(3, None),
        week=week.replace(2, None),
        s=s.replace({8.0: math.inf, 3.0: None})
        * pl.when(pl.col("user") == 1).then(-1).otherwise(1),
    )


def kish(rows, kind):
    if "cluster" in rows[0]:
        ids = {row["cluster"] for row in rows}
        weights = [sum(row["w"] for row in rows if row["cluster"] == each) for each in ids]
    elif kind == "counts":
        return sum(row["w"] for row in rows), math.inf
    else:
        weights = [row["w"] for row in rows]
    size = sum(weights) ** 2 / sum(w * w for w in weights)
    return size, len(weights) if "cluster" in rows[0] else math.inf


def oracle(own, rest, bins, kind):
    """Compare two lists of rows by the definitions, in exact fractions."""
    if not (own and rest):
        return None, None, None

    def shares(rows):
        mass = dict.fromkeys(scores, 0)
        for row in rows:
            mass[row["s"]] += row["w"]
        total = sum(mass.values())
        return [mass[score] / total for score in scores]

    scores, nudge = sorted({row["s"] for row in own + rest}), Fraction(1, 10**12)
    mine, theirs = shares(own), shares(rest)
    up_to = list(itertools.accumulate(theirs))
    ks = float(max(abs(a - b) for a, b in zip(itertools.accumulate(mine), up_to, strict=True)))
    ends = {sum(u < Fraction(k, bins) - nudge for u in up_to) + 1 for k in range(1, bins)}
    alone = [i for i, share in enumerate(theirs) if share > Fraction(1, bins) + nudge]
    cuts = sorted({0, len(scores), *ends, *alone, *(i + 1 for i in alone)})
    (n_own, units_own), (n_rest, units_rest), psi = kish(own, kind), kish(rest, kind), 0
    for low, high in itertools.pairwise(cuts):
        p, q = sum(mine[low:high]), sum(theirs[low:high])
        if p or q:
            p, q = p or 0.5 / n_own, q or 0.5 / n_rest
            psi += (p - q) * math.log(p / q)
    p_value = stats.kstwobign.sf(math.sqrt(n_own * n_rest / (n_own + n_rest)) * ks)
    return psi, ks, p_value if min(units_own, units_rest) >= 2 else None


def slowly(table, reference=None, bins=10, weight=None, weight_kind=None, cluster=None):
    named = table.select("g", "week", "s", w=weight or 1, **{"cluster": cluster} if cluster else {})
    results = []
    for (g,), group in named.partition_by("g", as_dict=True).items():
        rows = [row | {"w": Fraction(row["w"])} for row in group.to_dicts()]
        for week in set(group["week"]) - set(reference or []):
            others = reference or set(group["week"]) - {week}
            own, rest = (
                [row for row in rows if row["week"] in weeks and row["s"] is not None]
                for weeks in ([week], others)
            )
            sizes = len(own), sum(row["week"] == week for row in rows) - len(own), len(rest)
            own, rest = ([row for row in side if row["w"]] for side in (own, rest))
            clusters = [len({row["cluster"] for row in own})] if cluster else []
            results.append((g, week, *sizes, *oracle(own, rest, bins, weight_kind), *clusters))
    schema = dict.fromkeys(["g", "week", "n", "n_dropped", "n_reference"], pl.Int64)
    schema |= dict.fromkeys(FIGURES, pl.Float64) | ({"n_clusters": pl.Int64} if cluster else {})
    return pl.DataFrame(results, schema, orient="row").sort("g", "week", nulls_last=True)


IMPORTANCE = {"weight": "w", "weight_kind": "importance"}
COUNTS = {"weight": "copies", "weight_kind": "counts"}
SETTINGS = [
    {},
    {"bins": 3, **IMPORTANCE},
    {"cluster": "user", **IMPORTANCE},
    {"reference": [0], "bins": 2, **COUNTS},
    {"reference": [1, None], "bins": 25, "cluster": "user", **IMPORTANCE},
]


@in_both
@pytest.mark.parametrize("options", SETTINGS, ids=str)
def test_every_figure_follows_its_definition(engine, options):
    table = many_groups()
    found = engine.verb("drift", table, "s", slice="week", by="g", **options)
    assert_same(found.drop("p_adjusted", "drifted"), slowly(table, **options))
    assert found.columns[7:10] == ["p_value", "p_adjusted", "drifted"]


def weeks(*samples):
    numbers = [week for week, sample in enumerate(samples) for _ in sample]
    return pl.DataFrame({"week": numbers, "y_score": np.concatenate(samples)})


@in_both
def test_the_test_is_scipys_and_holm_spans_the_result(engine):
    rng = np.random.default_rng(1)
    samples = [rng.normal(shift, size=400) for shift in (0, 0, 0.1, 0.2, 0.25, 2)]
    table = weeks(*samples)
    found = engine.verb("drift", table, slice="week", reference=0, level=0.99)
    ks = [stats.ks_2samp(sample, samples[0]).statistic for sample in samples[1:]]
    p = stats.kstwobign.sf(np.sqrt(200) * np.array(ks))
    holm = np.maximum.accumulate(np.sort(p) * [5, 4, 3, 2, 1]).clip(0, 1)[p.argsort().argsort()]
    assert found["ks"].to_list() == pytest.approx(ks)
    assert found["p_value"].to_list() == pytest.approx(p, rel=1e-9, abs=0)
    assert found["p_adjusted"].to_list() == pytest.approx(holm, rel=1e-9, abs=0)
    assert found["drifted"].to_list() == list(holm < 0.01)
    assert found["drifted"].n_unique() == 2
    plain = engine.verb("drift", table, slice="week", reference=0, adjust=None)
    assert plain["p_adjusted"].to_list() == plain["p_value"].to_list()


@in_both
def test_heavy_ties_still_show_a_shift(engine):
    def psi(reference, *samples):
        table = weeks(reference, *samples)
        return engine.verb("drift", table, slice="week", reference=0)["psi"].to_list()

    moved = 2 * (1 - 0.005) * math.log(200)
    assert psi([5] * 100, [4] * 100, [6] * 100, [5] * 7) == pytest.approx([moved, moved, 0])
    rare = 0.25 * math.log(0.3 / 0.05) + 0.25 * math.log(0.95 / 0.7)
    assert psi([0] * 5 + [1] * 95, [0] * 30 + [1] * 70) == pytest.approx([rare])


@in_both
def test_the_scale_of_weights_and_the_size_of_scores_change_nothing(engine):
    table = many_groups(groups=1, rows=60).filter(pl.col("s").is_finite())
    options = {"slice": "week", "cluster": "user", **IMPORTANCE}
    expected = pe.drift(table, "s", **options)
    for scale in (1e-280, 1e280):
        scaled = table.with_columns(pl.col("w") * scale, pl.col("s").cast(pl.Int64) + 2**60)
        assert_same(engine.verb("drift", scaled, "s", **options), expected)


def test_counts_are_repeated_rows():
    table = many_groups().filter(pl.col("copies") > 0)
    repeated = table.select(pl.all().repeat_by("copies").explode(empty_as_null=False))
    found = pe.drift(table, "s", slice="week", **COUNTS).select("week", *FIGURES)
    assert_same(found, pe.drift(repeated, "s", slice="week").select("week", *FIGURES))


def test_several_models_share_one_scan_and_one_correction():
    table, scans = many_groups(), []

    def scan(with_columns, predicate, n_rows, batch_size):
        scans.append(set(with_columns))
        yield table.select(with_columns)

    source = pl.io.plugins.register_io_source(scan, schema=table.schema)
    lazy = source.eval.drift(["w", "s"], slice="week", reference=0, cluster="user")
    assert scans == []
    found = lazy.collect()
    assert scans == [{"w", "s", "week", "user"}]
    long = table.unpivot(["w", "s"], index=["week", "user"], variable_name="model")
    expected = pe.drift(long, "value", slice="week", reference=0, cluster="user", by="model")
    ordered = expected.sort("week", "model", descending=[False, True], nulls_last=True)
    assert_same(found, ordered.select("week", pl.exclude("week")))
    assert_same(lazy.collect(engine="in-memory"), found)


@pytest.mark.parametrize("weight", [math.nan, math.inf, 1e308])
def test_a_lazy_frame_names_its_bad_weights(weight):
    table = weeks([1, 2], [3]).lazy().with_columns(w=weight)
    with pytest.raises(pe.EvalError, match="weight column 'w'"):
        pe.drift(table, slice="week", **IMPORTANCE).collect()


@in_both
def test_no_rows_give_no_slices(engine):
    table = many_groups()
    found = engine.verb("drift", table.clear(), "s", slice="week", reference=0)
    assert_same(found, pe.drift(table, "s", slice="week").clear())


@in_both
def test_text_may_spell_a_date(engine):
    table = weeks([1, 2], [3]).with_columns(pl.col("week").cast(pl.Date))
    found = engine.verb("drift", table, slice="week", reference="1970-01-01")
    assert found.select("week", "n_reference", "ks").rows() == [(date(1970, 1, 2), 2, 1)]


@in_both
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"slice": None}, "slice takes the one column"),
        ({"by": "week"}, "list each column once"),
        ({"reference": [0, 9]}, "9'? does not occur in slice column 'week'"),
        ({"reference": 0.5}, "reference.*0.5"),
        ({"reference": []}, "lists nothing"),
        ({"bins": 1}, "bins.* is out of range"),
        ({"level": 95}, "level.* is out of range"),
        ({"adjust": "none"}, "adjust.* is not known"),
        ({"weight": "half"}, "needs weight_kind"),
        ({"weight": "half", "weight_kind": "counts"}, "'half' holds 0.5"),
        ({"weight": "hole", "weight_kind": "importance"}, "'hole' holds null"),
        ({"cluster": "hole"}, "cluster column 'hole' holds null"),
        ({"y_score": "nan"}, "'nan' holds NaN"),
        ({"y_score": "psi"}, "not a number"),
        ({"slice": "psi"}, "named like a result column"),
    ],
    ids=str,
)
def test_bad_input(engine, options, message):
    table = weeks([1, 2], [3]).with_columns(
        half=0.5, hole=pl.Series([1, None, 2]), nan=math.nan, psi=pl.lit("a")
    )
    with pytest.raises(engine.error, match=message):
        engine.verb("drift", table, **{"slice": "week", **options})
