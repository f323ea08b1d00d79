"""Whether scores have moved."""

import math
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats
from support.drift_oracle import slowly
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


IMPORTANCE = {"weight": "w", "weight_kind": "importance"}
COUNTS = {"weight": "copies", "weight_kind": "counts"}
SETTINGS = [
    {},
    {"cluster": "user", "reference": [0], **COUNTS},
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
    assert_same(found.drop("p_adjusted", "drifted"), slowly(table, **options), rel_tol=1e-7)
    assert found.columns[7:10] == ["p_value", "p_adjusted", "drifted"]


@pytest.mark.parametrize(
    "options", [{}, {"bins": 3}, {"reference": [1, None], "bins": 25}], ids=str
)
def test_rows_that_the_sort_kernel_ranks_follow_the_definitions_too(options):
    table = many_groups(rows=1500)
    dominated = table.filter(pl.col("week") != 1, g=4).with_columns(g=20)
    table = pl.concat([table, *[dominated.filter(week=0)] * 9, dominated], how="vertical_relaxed")
    found = pe.drift(table.lazy(), "s", slice="week", by="g", **options).collect()
    assert_same(found.drop("p_adjusted", "drifted"), slowly(table, **options), rel_tol=1e-7)


@in_both
@pytest.mark.parametrize("options", SETTINGS[:4], ids=str)
def test_tails_and_missing_scores_follow_their_definitions(engine, options):
    """Each group is long enough to test its tails, and differs from week 0 in another way."""
    rng, rows = np.random.default_rng(3), 4000
    g, week, user = (rng.integers(0, each, rows) for each in (4, 3, 150))
    s = np.round(rng.normal(size=rows) + rng.normal(0, 0.6, 150)[user], 1)
    odd = (week > 0) & (rng.random(rows) < 0.07)
    s = np.where(odd, np.choose(g, [s + 5, s - 5, np.nan, s]), s * np.where(g == 3, 1 + week, 1))
    table = pl.DataFrame({"g": g, "week": week, "user": user, "s": s}, nan_to_null=True)
    table = table.with_columns(w=rng.choice([0.5, 1, 2], rows), copies=rng.integers(0, 3, rows))
    found = engine.verb("drift", table, "s", slice="week", by="g", **options)
    assert_same(found.drop("p_adjusted", "drifted"), slowly(table, **options), rel_tol=1e-7)


def weeks(*samples):
    numbers = [week for week, sample in enumerate(samples) for _ in sample]
    return pl.DataFrame({"week": numbers, "y_score": np.concatenate(samples)})


@in_both
def test_the_test_is_scipys_and_holm_spans_the_result(engine):
    rng = np.random.default_rng(1)
    # Clipped scores have no tails to test.
    shifts = (0, 0, 0.2, 0.4, 0.6, 1)
    samples = [rng.normal(shift, size=100).clip(-0.5, 1) for shift in shifts]
    table = weeks(*samples)
    found = engine.verb("drift", table, slice="week", reference=0, level=0.99)
    ks = [stats.ks_2samp(sample, samples[0]).statistic for sample in samples[1:]]
    p = stats.kstwobign.sf(np.sqrt(50) * np.array(ks))
    holm = np.maximum.accumulate(np.sort(p) * [5, 4, 3, 2, 1]).clip(0, 1)[p.argsort().argsort()]
    assert found["ks"].to_list() == pytest.approx(ks)
    assert found["p_value"].to_list() == pytest.approx(p, rel=1e-9, abs=0)
    assert found["p_adjusted"].to_list() == pytest.approx(holm, rel=1e-9, abs=0)
    assert found["drifted"].to_list() == list(holm < 0.01)
    assert found["drifted"].n_unique() == 2
    plain = engine.verb("drift", table, slice="week", reference=0, adjust=None)
    assert plain["p_adjusted"].to_list() == plain["p_value"].to_list()


def verdicts(engine, table, **options):
    return engine.verb("drift", table, slice="week", reference=0, **options)["drifted"].to_list()


def counted(*weeks_):
    """Make a tally from each week's counts by score."""
    rows = [(week, *each) for week, counts in enumerate(weeks_) for each in counts.items()]
    schema = {"week": pl.Int64, "y_score": pl.Float64, "eval_count": pl.Int64}
    return pl.DataFrame(rows, schema, orient="row")


@in_both
def test_scores_that_go_missing_are_drift(engine):
    table = counted({0: 500, 1: 500}, {0: 100, 1: 100, None: 800}, {None: 1000}, {0: 50, 1: 50})
    found = engine.verb("drift", table, slice="week", reference=0)
    assert found.select("n", "n_dropped", "ks", "drifted").rows() == [
        (200, 800, 0, True),
        (0, 1000, None, True),
        (100, 0, 0, False),
    ]
    most = 2 * 0.4 * math.log(5) + (0.8 - 0.0005) * math.log(0.8 / 0.0005)
    every = 2 * (0.5 - 0.0005) * math.log(1000) + (1 - 0.0005) * math.log(2000)
    assert found["psi"].to_list() == pytest.approx([most, every, 0])


@in_both
@pytest.mark.parametrize("rare", [0, 1])
@pytest.mark.parametrize(
    ("before", "after"), [(1900, 400), (2100, 200), (3000, 1200), (5100, 2500)]
)
def test_a_rare_event_that_halves_is_drift_and_one_that_wobbles_is_not(engine, rare, before, after):
    table = counted(*({rare: k, 1 - rare: 100_000 - k} for k in (before, after, before + 600)))
    assert verdicts(engine, table) == [True, False]


@in_both
def test_a_reference_with_no_scores(engine):
    table = counted({None: 100}, {1: 100}, {None: 100})
    assert verdicts(engine, table) == [True, None]


@in_both
def test_the_missing_share_has_the_likelihood_ratio_test(engine):
    table = counted({1: 950, None: 50}, {1: 460, None: 40})
    found = engine.verb("drift", table, slice="week", reference=0)
    test = stats.chi2_contingency([[950, 50], [460, 40]], lambda_="log-likelihood")
    assert found["p_value"].item() == pytest.approx(2 * test.pvalue)


@in_both
def test_a_million_rows_that_wobble_are_no_drift(engine):
    scores = np.linspace(-5, 5, 501)

    def day(mean=0, missing=0.05):
        counts = np.round(stats.norm.pdf(scores, mean) * 20_000).astype(int).tolist()
        return dict(zip(scores, counts, strict=True)) | {None: round(missing * 1e6)}

    table = counted(day(), day(0.02), day(-0.04), day(missing=0.06), day(0.06), day(missing=0.08))
    found = engine.verb("drift", table, slice="week", reference=0)
    assert found["p_adjusted"].max() < 1e-20
    assert found["drifted"].to_list() == [False, False, False, True, True]
    assert verdicts(engine, table, tolerance=0) == [True] * 5
    assert verdicts(engine, table, tolerance=0.03) == [False] * 5


@in_both
@pytest.mark.parametrize("sign", [1, -1])
def test_a_rare_event_that_triples_is_drift(engine, sign):
    fraud = pl.read_parquet(Path(__file__).parents[2] / "data/synthetic_transactions.parquet")
    usual = fraud["challenger"].to_numpy()
    tripled = np.concatenate([usual, *[usual[usual > 0.5]] * 2])
    for pair in ((usual, tripled), (tripled, usual)):
        table = weeks(*(sign * each for each in pair))
        found = engine.verb("drift", table, slice="week", reference=0)
        assert found["ks"].item() < 0.02
        assert found["drifted"].item()


@in_both
@pytest.mark.parametrize(
    ("usual", "changed", "drifted"),
    [
        ({0: 99_500, 1: 500}, {0: 99_000, 1: 1000}, True),
        ({0: 99_500, 1: 500}, {0: 99_010, 1: 990}, False),
        ({0: 98_800, 1: 1200}, {0: 97_400, 1: 2600}, True),  # the percentile is the highest score
        ({0: 100_000}, {0: 99_900, 1: 100}, True),
        # A significant change that is small, beside a tail that triples by chance.
        ({0: 50_000, 1: 50_000, 2: 2}, {0: 51_500, 1: 48_500, 2: 6}, False),
    ],
)
def test_a_tail_of_tied_scores_must_double_and_be_significant(engine, usual, changed, drifted):
    assert verdicts(engine, counted(usual, changed)) == [drifted]


def clustered(trials, shift=0.0, stretch=1.0):
    """Two weeks of 60 customers each, of unequal sizes, whose weighted rows are correlated."""
    rng = np.random.default_rng(4)
    user = np.arange(trials * 120).repeat(np.ceil(rng.lognormal(1, 1, trials * 120)).astype(int))
    score = 0.6 * rng.normal(size=trials * 120)[user] + 0.8 * rng.normal(size=len(user))
    score = np.where(user % 2, score * stretch + shift, score)
    columns = {"trial": user // 120, "week": user % 2, "user": user, "y_score": score}
    return pl.DataFrame(columns | {"w": rng.lognormal(0, 0.5, len(user))})


def test_clusters_hold_the_level_and_find_a_shift_or_a_spread():
    def alarms(table, **options):
        found = verdicts(ENGINES["eager"], table, by="trial", adjust=None, **IMPORTANCE, **options)
        return np.mean(found)

    assert alarms(clustered(100)) > 0.15
    assert alarms(clustered(100), cluster="user") <= 0.06
    assert alarms(clustered(20, shift=0.7), cluster="user") >= 0.8
    assert alarms(clustered(20, stretch=2), cluster="user") >= 0.8


@in_both
def test_one_customer_is_one_event(engine):
    """All 300 rows of one customer are extreme, or are missing."""
    usual = clustered(1).select("week", "user", "y_score")
    for score in (9.0, None):
        odd = pl.DataFrame([(1, -1, score)] * 300, usual.schema, orient="row")
        assert verdicts(engine, usual.vstack(odd)) == [True]
        assert verdicts(engine, usual.vstack(odd), cluster="user") == [False]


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
        ({"tolerance": -1}, "tolerance.* is out of range"),
        ({"level": 95}, "level.* is out of range"),
        ({"adjust": "none"}, "adjust.* is not known"),
        ({"weight": "half"}, "needs weight_kind"),
        ({"weight": "half", "weight_kind": "counts"}, "'half' holds 0.5"),
        ({"weight": "hole", "weight_kind": "importance"}, "'hole' holds null"),
        ({"cluster": "hole"}, "cluster column 'hole' holds null"),
        ({"y_score": "nan"}, "'nan' holds NaN"),
        ({"y_score": "day"}, "not a number"),
        ({"slice": "psi"}, "named like a result column"),
    ],
    ids=str,
)
def test_bad_input(engine, options, message):
    table = weeks([1, 2], [3]).with_columns(
        half=0.5, hole=pl.Series([1, None, 2]), nan=math.nan, psi=pl.lit("a"), day=date.min
    )
    with pytest.raises(engine.error, match=message):
        engine.verb("drift", table, **{"slice": "week", **options})
