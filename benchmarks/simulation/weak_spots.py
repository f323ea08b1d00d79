"""The studies of `weak_slices`, `fairness` and the guarantee of `best_threshold`."""

from functools import partial

import numpy as np
import polars as pl

import polars_eval as pe

from .population import CUT, FAIR, WEAK, Model
from .samples import FEW_CLUSTERS, FIFTEEN, FIFTY, Sample, Setting
from .study import Study

_LARGE = Setting("10,000 rows", 10_000)
_MANY_CLUSTERS = Setting("200 clusters", 200, cluster_size=7)
_WEIGHTS = Setting("Weights", 2000, weighted=True)
SEARCHED = (
    Setting("1,000 rows", 1000),
    _LARGE,
    Setting("20 large clusters", 20, cluster_size=70),
    _MANY_CLUSTERS,
    _WEIGHTS,
)
PLANTED = (_LARGE,)
COMPARED = (FIFTEEN, FIFTY, Setting("2,000 rows", 2000), FEW_CLUSTERS, _MANY_CLUSTERS, _WEIGHTS)
BOUNDED = tuple(Setting(f"{rows:,} rows", rows) for rows in (300, 1000, 3000))
_FEATURES = ["a", "b", "c", "d", "region", "mobile"]
_TRIAL = pl.col("trial")


def _units(sample: Sample, of_clusters: bool) -> np.ndarray:
    """Number what shares a feature's value: a cluster's rows, or each row alone."""
    is_shared = of_clusters and sample.setting.cluster_size
    return sample.table()["cluster"].to_numpy() if is_shared else np.arange(sample.size)


def _features(sample: Sample, of_clusters: bool = False) -> dict[str, np.ndarray]:
    units = _units(sample, of_clusters)
    *numbers, region, mobile = sample.rng.random((6, units[-1] + 1))[:, units]
    regions = np.array(list("NESWC"))[(5 * region).astype(int)]
    return dict(zip(_FEATURES, (*numbers, regions, mobile < 0.3), strict=True))


def _searched(table: pl.DataFrame, **options) -> pl.DataFrame:
    parts = table.with_columns(part=_TRIAL // 100).partition_by("part")
    options = {"features": _FEATURES, "adjust": None} | options
    return pl.concat(pe.weak_slices(part, "y", "pred", **options) for part in parts)


def _any_of(table: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    return table.select(event=_TRIAL.unique().is_in(found["trial"].implode()))


def false_slice(sample: Sample, rate=0.1, of_clusters=False, **options) -> pl.DataFrame:
    table = sample.table(pred=sample.y ^ sample.errs(rate), **_features(sample, of_clusters))
    return _any_of(table, _searched(table, **sample.options | options))


def false_slice_by_hand(sample: Sample) -> pl.DataFrame:
    """Each pair of features in thirds, with no correction."""
    table = sample.table(pred=sample.y ^ sample.errs(0.1), **_features(sample))
    coarse = table.with_columns((pl.col("a", "b", "c", "d") * 3).cast(pl.Int8))
    pairs = [(a, b) for i, a in enumerate(_FEATURES) for b in _FEATURES[:i]]
    cells = (coarse.with_columns(cell=pl.concat_str(a, b)) for a, b in pairs)
    options = {"slice": "cell", "by": "trial", "adjust": None}
    tests = pl.concat(pe.compare_slices(each, "y", "pred", **options) for each in cells)
    return _any_of(table, tests.filter(verdict="worse"))


def recovery(sample: Sample, planted: str) -> pl.DataFrame:
    """The first slice and the planted one share half their union, and no later one is mostly it."""
    table = sample.table(**_features(sample)).with_columns(planted=pl.sql_expr(planted))
    wrong = sample.errs(np.where(table["planted"], 0.2, 0.1))
    table = table.with_columns(pred=sample.y ^ wrong)
    found, events = _searched(table, **sample.options), []
    for (trial,), rows in table.partition_by("trial", as_dict=True).items():
        truth = rows["planted"]
        slices = [
            rows.select(pl.sql_expr(s)).to_series() for s in found.filter(trial=trial)["slice"]
        ]
        is_first = bool(slices) and (slices[0] & truth).sum() >= (slices[0] | truth).sum() / 2
        events.append(is_first and all(truth.filter(each).mean() < 0.5 for each in slices[1:]))
    return pl.DataFrame({"event": events})


def _fairness(sample: Sample, separation: float, of_clusters: bool, **options) -> pl.DataFrame:
    """Three in ten belong to a group for which the model has this separation."""
    units = _units(sample, of_clusters)
    group = (sample.rng.random(units[-1] + 1) < 0.3)[units]
    flagged = sample.evidence(np.where(group, separation, FAIR)) > CUT
    options = sample.options | {"reference": {"group": False}, "adjust": None} | options
    return pe.fairness(
        sample.table(pred=flagged, group=group), "y", "pred", groups="group", **options
    )


def ratio_covered(sample: Sample, metric: str, of_clusters=True, **options) -> pl.DataFrame:
    def rate(separation: float) -> float:
        tp, fp, fn, tn = Model(sample.setting.prevalence, separation).cells()
        rates = {"recall": tp / (tp + fn), "fpr": fp / (fp + tn), "precision": tp / (tp + fp)}
        return rates.get(metric, tp + fp)

    found = _fairness(sample, WEAK, of_clusters, **options).filter(metric=metric)
    return found.select(event=pl.lit(rate(WEAK) / rate(FAIR)).is_between("ratio_low", "ratio_high"))


def equals_differ(sample: Sample) -> pl.DataFrame:
    """Holm's method shows some difference exactly when Bonferroni's does."""
    p = pl.col("p_adjusted")
    found = _fairness(sample, FAIR, of_clusters=True)
    return found.group_by("trial").agg(event=p.min() * p.count() < 0.05)


def equals_fail_four_fifths(sample: Sample) -> pl.DataFrame:
    found = _fairness(sample, FAIR, of_clusters=True).filter(metric="predicted_positive_rate")
    return found.select(event=~pl.col("ratio").is_between(0.8, 1.25))


def _bounded(sample: Sample, bound: dict, level, separation=FAIR, step=0.0) -> pl.DataFrame:
    """Give the true value of the bounded metric. Scores are rounded down to a `step`."""
    scores = sample.evidence(separation)
    scores = step * np.floor(scores / step) if step else scores
    (name,) = bound
    goal = "precision" if name == "recall" else "recall"
    options = {"metric": goal, "at_least": bound, "level": level, "by": "trial"}
    cuts = pe.best_threshold(sample.table(p=scores), "y", "p", **options)["threshold"].to_numpy()
    tp, fp, fn, tn = Model(sample.setting.prevalence, separation, cuts).cells()
    parts = {"recall": (tp, fn), "specificity": (tn, fp), "precision": (tp, fp)}[name]
    return pl.DataFrame({"true": parts[0] / sum(parts)}).fill_nan(None)


def bound_broken(sample: Sample, bound: dict, level=0.95, **options) -> pl.DataFrame:
    (floor,) = bound.values()
    found = _bounded(sample, bound, level, **options)
    return found.select(event=(pl.col("true") < floor).fill_null(False))


def bound_certified(sample: Sample, bound: dict, level=0.95, **options) -> pl.DataFrame:
    return _bounded(sample, bound, level, **options).select(event=pl.col("true").is_not_null())


def _study(name: str, run, power=None, **options) -> Study:
    return Study(name, partial(run, **options), power and partial(power, **options), 10_000)


FALSE_SLICES = [
    _study("weak_slices, 10% errors", false_slice),
    _study("weak_slices, features of clusters", false_slice, of_clusters=True),
    _study("weak_slices, the same at 2% errors", false_slice, of_clusters=True, rate=0.02),
    _study("weak_slices, the same at 70% errors", false_slice, of_clusters=True, rate=0.7),
    _study("weak_slices, recall", false_slice, metric="recall"),
    _study("weak_slices, depth 3", false_slice, depth=3, features=["a", "b", "region", "mobile"]),
]
NAIVE_SLICES = [
    _study("weak_slices with no `cluster`", false_slice, of_clusters=True, cluster=None),
    Study("weak_slices by hand, uncorrected", false_slice_by_hand, most_rows=0),
]
RECOVERIES = [
    _study(f"weak_slices finds `{planted}`", recovery, planted=planted)
    for planted in (
        "region = 'N' AND a > 0.5",
        "a > 0.9",
        "a > 0.85",
        "a > 0.63 AND b <= 0.27",
        "a > 0.4 AND a < 0.5",
        "a > 0.45 AND a < 0.55",
        "a > 0.425 AND a < 0.525",
    )
]
RATIOS = [
    *(
        _study(f"fairness, ratio of `{metric}`", ratio_covered, metric=metric)
        for metric in ("predicted_positive_rate", "recall", "fpr", "precision")
    ),
    _study("fairness, groups within clusters", ratio_covered, metric="recall", of_clusters=False),
]
FALSE_DIFFERENCES = [_study("fairness, any `differs`", equals_differ)]
NAIVE_DIFFERENCES = [_study("fairness by the four-fifths rule", equals_fail_four_fifths)]
_BOUNDS = {
    "recall": {"bound": {"recall": 0.9}},
    "specificity": {"bound": {"specificity": 0.95}},
    "precision": {"bound": {"precision": 0.8}},
    "precision just out of reach": {"bound": {"precision": 0.301}, "separation": 0},
}
GUARANTEES = [
    _study(f"best_threshold, {name}{ties}", bound_broken, bound_certified, step=step, **options)
    for name, options in _BOUNDS.items()
    for ties, step in (("", 0), (", with ties", 0.25))
]
NAIVE_BOUNDS = [
    _study(f"best_threshold with no `level`, {name}", bound_broken, level=None, **_BOUNDS[name])
    for name in ("recall", "specificity", "precision")
]
