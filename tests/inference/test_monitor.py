"""`monitor` in Polars and in DuckDB."""

import math
from datetime import datetime
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from support.days import DAYS, SINCE
from support.engines import ENGINES, assert_same

import polars_eval as pe

WATCH = {"period": "day", "since": 10, "tolerance": 0.01, "by": "region"}
FIXED = WATCH | {"since": None, "bound": 0.15}
SAMPLE = {"weight": "w", "weight_kind": "importance", "cluster": "shop"}
DAY, ALARM, IS_JUDGED = pl.col("day"), pl.col("alarm"), pl.col("evidence").is_not_null()


def errors(wrong, rows):
    """Give counted rows with so many errors on each day."""
    wrong, rows = np.broadcast_arrays(wrong, rows)
    counts = np.stack([wrong, rows - wrong], axis=1).ravel()
    cells = {"day": np.arange(counts.size) // 2, "y_pred": np.arange(counts.size) % 2}
    return pl.DataFrame(cells | {"y_true": 1, "eval_count": counts})


def by_a_loop(wrong, rows, limit, horizon):
    """Give the evidence of an error rate after seven days, as the docs define it."""
    rates, sums, found = wrong / rows, np.zeros(4), []
    for day in range(7, len(rows)):
        n, x, k = rows[:day], rates[:day], day - 1
        mean, within = n @ x / n.sum(), (n**2 * x * (1 - x) / (n - 1)).sum() / n.sum()
        pairs = np.array([1 / (1 / a + 1 / b) for a, b in pairwise(n)])
        between = max(0, pairs @ np.diff(x) ** 2 - k * within) / (2 * pairs.sum()) * (1 + 4 / k)
        per_row = (within * n.sum() / (1 - mean) + 2) / (mean * n.sum() + 2)
        variance = per_row / rows[day] + between / (mean * (1 - mean))
        m = 1 / max(variance, 1.5 * per_row * math.sqrt(k) / pairs.sum())
        q = limit + np.array([0.5, 1, 2, 4]) * math.sqrt(limit * (1 - limit) / m)
        q, seen = np.minimum(q, (1 + limit) / 2), rates[day]
        if seen > limit and between > 0:
            scale = 2 * limit / (m * between / (mean * (1 - mean))) ** 2
            seen = limit + scale * math.log1p((seen - limit) / scale)
        step = m * (seen * np.log(q / limit) + (1 - seen) * np.log((1 - q) / (1 - limit)))
        sums = (sums + 1 / horizon) * np.exp(step.clip(-50, 50))
        found.append(sums.mean() + max(0, 1 - (day - 6) / horizon))
    return found


def test_the_evidence_is_that_of_the_recursion_long_past_the_horizon(engine):
    """The likelihood ratios fall by far more than a float can hold, and then rise."""
    rng = np.random.default_rng(0)
    rows = rng.integers(100, 3000, 700)
    wrong = rng.binomial(rows, np.repeat([0.1, 0.17], [690, 10]))
    options = {"period": "day", "since": 7, "tolerance": 0.03, "horizon": 100}
    found = engine.verb("monitor", errors(wrong, rows), **options)[7:]
    expected = by_a_loop(wrong, rows, found["bound"][0], 100)
    assert found["evidence"].to_list() == pytest.approx(expected, rel=1e-8, abs=0)
    assert found["alarm"].to_list() == list(np.maximum.accumulate(expected) >= 20)
    assert 690 <= found.filter("alarm")["day"][0] < 697


@pytest.mark.parametrize(
    "options",
    [
        WATCH | {"period": "date", "since": str(SINCE)},
        WATCH | {"metric": "f1", "count": "k", "max_dropped": 0.9, "level": 0.8},
        WATCH | {"metric": "gini", "y_pred": "y_score", **SAMPLE},
        WATCH | {"metric": "log_loss", "y_pred": "y_score", "period": "text", "since": "2026-01-1"},
        FIXED | {"metric": "brier", "y_pred": "y_score", "horizon": 5},
        FIXED | {"metric": "tpr", "y_pred": "y_score", "threshold": 0.4, "bound": 0.9, "by": None},
    ],
    ids=lambda options: options.get("metric"),
)
def test_every_engine_finds_the_region_that_got_worse(engine, options):
    found = engine.verb("monitor", DAYS, **options)
    assert_same(found, pe.monitor(DAYS, **options), rel_tol=1e-7)
    alarms = found.filter("alarm")
    assert 6 < alarms.height <= 12
    assert not options["by"] or set(alarms["region"]) == {"south"}


@pytest.mark.parametrize("metric", ["recall", "auc", "log_loss"])
def test_the_limits_are_those_of_each_period_alone(metric):
    found = DAYS.eval.monitor(metric=metric, **WATCH)
    alone = DAYS.eval.interval(metric=metric, method="analytic", by=["region", "day"])
    assert found.columns[-3:] == ["bound", "evidence", "alarm"]
    assert_same(found[:, :-3], alone.drop("std_error", "method"))


def test_f1_is_watched_as_jaccards_index():
    f1, jaccard = (
        DAYS.eval.monitor(metric=m, **WATCH | {"tolerance": 0}) for m in ("f1", "jaccard")
    )
    assert_same(
        f1["estimate", "n"], DAYS.eval.metrics(by=["region", "day"]).select(estimate="f1", n="n")
    )
    figures = pl.col("estimate", "ci_low", "ci_high", "bound")
    assert_same(f1.drop("metric"), jaccard.with_columns(figures * 2 / (figures + 1)).drop("metric"))


def test_which_periods_are_judged():
    found = DAYS.eval.monitor(metric="recall", **WATCH)
    judged = dict(found.filter(IS_JUDGED).group_by("region").agg("day").rows())
    assert judged == {
        "south": list(range(10, 30)),
        "north": [day for day in range(10, 28) if day not in (12, 16)],
        "late": list(range(21, 30)),
    }
    assert found["alarm"].is_null().equals(found["evidence"].is_null())
    sampled = DAYS.eval.monitor(max_dropped=0.9, **WATCH).filter(IS_JUDGED, region="north")
    assert sampled["day"].to_list() == list(range(10, 30))


def test_a_waiting_period_adds_nothing():
    without = DAYS.filter((DAY != 12) | (pl.col("region") != "north")).eval.monitor(**WATCH)
    assert_same(DAYS.eval.monitor(**WATCH).filter(IS_JUDGED), without.filter(IS_JUDGED))


def test_an_alarm_stays_through_a_recovery_and_a_wait(engine):
    table = errors(np.array([100] * 8 + [180] + [90] * 26), 1000)
    table = table.with_columns(y_true=pl.when(DAY < 34).then(1))
    found = engine.verb("monitor", table, period="day", since=7, tolerance=0)
    assert found["alarm"].to_list() == [None] * 7 + [False] + [True] * 27
    assert found["evidence"][-2] < 20
    assert found["evidence"][-1] is None


@pytest.mark.parametrize("options", [WATCH, FIXED])
def test_later_periods_change_no_earlier_row(options):
    whole = DAYS.eval.monitor(**options)
    for end in (8, 11, 13, 20, 25):
        assert_same(DAYS.filter(end > DAY).eval.monitor(**options), whole.filter(end > DAY))


@pytest.mark.parametrize(("metric", "worse"), [("fpr", 0.05), ("recall", -0.05), ("f1", -0.05)])
def test_the_bound_includes_the_tolerance(metric, worse):
    def bounds(**options):
        return DAYS.eval.monitor(metric=metric, **options)["bound"]

    moved = bounds(**WATCH | {"tolerance": 0.05}) - bounds(**WATCH | {"tolerance": 0})
    assert moved.drop_nulls().to_numpy() == pytest.approx(worse)
    assert bounds(**FIXED | {"tolerance": 0.05}).to_numpy() == pytest.approx(0.15 + worse)


def test_the_level_is_shared_among_the_models_and_the_first_groups():
    models = DAYS.eval.monitor("y_true", ["y_pred", pl.col("y_pred").alias("twin")], **WATCH)
    assert models.columns[:3] == ["region", "day", "model"]
    for region in ("north", "south"):
        alone = DAYS.filter(region=region).eval.monitor(level=1 - 0.05 / 4, **WATCH)
        shared = models.filter(region=region, model="twin").drop("model")
        assert_same(shared.drop("ci_low", "ci_high"), alone.drop("ci_low", "ci_high"))


@pytest.mark.parametrize("metric", ["f1", "auc"])
def test_a_stored_tally_and_counts_give_what_the_rows_give(metric):
    rows = DAYS.select(pl.all().repeat_by("k").explode(empty_as_null=False))
    expected, options = rows.eval.monitor(metric=metric, **WATCH), WATCH | {"metric": metric}
    assert_same(rows.eval.tally(by=["region", "day"]).eval.monitor(**options), expected)
    weighted = DAYS.eval.monitor(weight="k", weight_kind="counts", **options)
    assert_same(weighted.drop("n", "n_dropped"), expected.drop("n", "n_dropped"))


@pytest.mark.parametrize(
    ("dtype", "since"),
    [
        (pl.Categorical, "2026-01-11"),
        (pl.Enum(DAYS["text"].unique().sort()), "2026-01-11"),
        (pl.Datetime("ms", "Asia/Tokyo"), datetime(2026, 1, 10, 12)),
    ],
    ids=["categorical", "enum", "zoned"],
)
def test_periods_of_any_type_that_sorts(dtype, since):
    periods = pl.col("date" if dtype.is_temporal() else "text").cast(dtype).alias("day")
    found = DAYS.eval.monitor(**WATCH | {"period": periods, "since": since})
    assert_same(found.drop("day"), DAYS.eval.monitor(**WATCH).drop("day"))


@pytest.mark.parametrize("metric", ["error_rate", "auc", "brier", "log_loss"])
def test_a_perfect_reference_raises_an_alarm_only_once_it_fails(engine, metric):
    day, y = np.arange(1200) // 100, np.arange(1200) % 2
    table = pl.DataFrame({"day": day, "y_true": y, "y_pred": np.where(day < 10, y, 1 - y)})
    found = engine.verb("monitor", table, period="day", since=7, tolerance=0, metric=metric)
    assert found["alarm"].to_list()[7:] == [False] * 3 + [True] * 2
    assert found["evidence"].is_finite().all()


def test_steady_days_seldom_raise_an_alarm():
    """The first group is alone in the first period, so each of the others has the whole level."""
    rng = np.random.default_rng(1)
    rows = rng.lognormal(7, 1, 300 * 114).astype(int) + 1
    table = errors(rng.binomial(rows, rng.normal(0.1, 0.01, rows.size)), rows)
    table = table.with_columns(trial=DAY // 114, day=DAY % 114 - (DAY < 114))
    found = table.eval.monitor(period="day", since=14, tolerance=0, horizon=100, by="trial")
    assert found.group_by("trial").agg(ALARM.any())["alarm"].mean() <= 0.05


def test_a_low_rate_that_varies_seldom_raises_an_alarm():
    rng = np.random.default_rng(2)
    table = errors(rng.binomial(5000, rng.lognormal(math.log(0.02), 0.5, 300 * 379)), 5000)
    table = table.with_columns(trial=DAY // 379, day=DAY % 379 - (DAY < 379))
    found = table.eval.monitor(period="day", since=14, tolerance=0, by="trial")
    assert found.group_by("trial").agg(ALARM.any())["alarm"].mean() <= 0.05


@pytest.mark.parametrize(
    ("wrong", "is_raised"), [([1] + [0] * 5, False), ([2] + [0] * 5, False), ([3] * 6, True)]
)
def test_a_certain_and_wrong_score_raises_an_alarm_only_if_it_keeps_coming(
    engine, wrong, is_raised
):
    cells = [(0, 0.0, 500), (0, 0.02, 490), (1, 0.02, 10)]
    rows = [(day, *cell) for day in range(106) for cell in cells]
    rows += [(day, 1, 0.0, count) for day, count in enumerate(wrong, 100)]
    table = pl.DataFrame(rows, ["day", "y_true", "y_pred", "eval_count"], orient="row")
    found = engine.verb("monitor", table, period="day", since=14, tolerance=0, metric="log_loss")
    assert found["alarm"].any() == is_raised


def months(form):
    month = pl.date(2024, 1, 1).dt.offset_by(pl.format("{}mo", DAY))
    return errors(np.full(24, 10), 100).with_columns(day=month.dt.to_string(form))


@pytest.mark.parametrize("form", ["%Y-%m", "%Y%m", "%G-W%V", "month %Y/%m", "%Y-%m-%dT00:00Z"])
def test_text_that_sorts_in_time_is_a_period(engine, form):
    found = engine.verb("monitor", months(form), period="day", bound=0.2, tolerance=0)
    assert found["day"].equals(months(form)["day"].unique(maintain_order=True))


def test_no_rows_give_no_rows(engine):
    found = engine.verb("monitor", DAYS.clear(), **WATCH)
    assert_same(found, DAYS.eval.monitor(**WATCH).clear())


SAMPLED = DAYS.with_columns(y_true=pl.when(pl.col("shop") < 6).then("y_true"))
NORTH_SAMPLED = pl.concat([SAMPLED.filter(region="north"), DAYS.filter(region="south")])


@pytest.mark.parametrize("name", ["eager", pytest.param("duckdb", marks=pytest.mark.sql)])
@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (DAYS, {"since": 6}, "needs 7 periods .* leaves it 6"),
        (DAYS, {"since": None}, "either since or bound"),
        (DAYS, {"bound": 0.1}, "either since or bound"),
        (DAYS, {"since": "monday"}, "since.* cannot be a value of period column 'day'"),
        (DAYS, {"since": 10.5}, "since.* cannot be a value of period column 'day'"),
        (DAYS, {"tolerance": -0.1}, "tolerance.* out of range"),
        (DAYS, FIXED | {"bound": 15}, "bound.* out of range"),
        (DAYS, {"horizon": 0}, "horizon.* out of range"),
        (DAYS, {"max_dropped": 2}, "max_dropped.* out of range"),
        (DAYS, {"metric": "mean_cost"}, "too skewed"),
        (DAYS, {"metric": "prevalence"}, "no worse side"),
        (DAYS, {"metric": "mcc"}, "no alarm that is known"),
        (DAYS, {"period": None}, "period takes one column"),
        (DAYS, {"period": "region"}, "in by as well"),
        (DAYS, {"weight": "w"}, "needs weight_kind"),
        (DAYS.with_columns(pl.when(DAY != 3).then(DAY)), {}, "'day' holds null"),
        (DAYS.cast({"day": pl.String}), {"since": "9"}, "may not sort in time"),
        (DAYS.with_columns(day=pl.col("date").dt.to_string("%d/%m/%Y")), FIXED, "may not sort"),
        *(
            (months(form), FIXED | {"by": None}, "may not sort in time")
            for form in ("%Y-%b", "%b %Y", "Q%q %Y", "W%V-%y", "%m %Y")
        ),
        (DAYS.with_columns(day=pl.col("date").dt.to_string("%d%m%Y")), FIXED, "may not sort"),
        *(
            (DAYS, {"period": "text", "since": since}, "not written as the periods are")
            for since in ("2026/01/11", "20260111", "31-01-2026")
        ),
        (SAMPLED, {}, "still waiting.*max_dropped"),
        (SAMPLED, {"by": None}, "the reference is still waiting"),
        (NORTH_SAMPLED, {}, "the reference of the group .*north.* is still waiting"),
        (DAYS.with_columns(y_true=pl.when(DAY > 5).then("y_true")), {}, "still waiting"),
        (DAYS.with_columns(y_true=pl.lit(None, pl.Boolean)), FIXED, "still waiting"),
    ],
)
def test_refusals(name, table, options, message):
    with pytest.raises(ENGINES[name].error, match=message):
        ENGINES[name].verb("monitor", table, **WATCH | options)


@pytest.mark.parametrize("metric", [["f1", "recall"], "f2"])
def test_no_metric_is_offered_that_would_be_refused(metric):
    with pytest.raises(pe.EvalError, match=r"once for each metric|is not known") as caught:
        DAYS.eval.monitor(metric=metric, **WATCH)
    assert "mcc" not in str(caught.value)
