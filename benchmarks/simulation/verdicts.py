"""The studies of tests, whose event is that something is found."""

import functools
import math
from functools import partial

import numpy as np
import polars as pl

import polars_eval as pe

from .population import COSTS, CUT, FAIR, MEAN_AMOUNT, WEAK, Model, opposites
from .samples import SLICES, Sample
from .study import Study

_P = pl.col("p_value")


def _outputs(sample: Sample, metric: str, **models: Model) -> dict[str, np.ndarray]:
    return {
        k: model.output(sample.evidence(model.separation), metric) for k, model in models.items()
    }


def _table(sample: Sample, metric: str, **columns: np.ndarray) -> tuple[pl.DataFrame, dict]:
    """Give the rows, and the options that read them."""
    options = {"metric": metric, **sample.options}
    if metric == "mean_cost":
        return sample.table(amount=sample.amounts(), **columns), options | COSTS
    return sample.table(**columns), options


def _compare(sample: Sample, metric: str, columns: dict, **named) -> pl.DataFrame:
    table, options = _table(sample, metric, **columns)
    if named:
        options.pop("cluster", None)
    return pe.compare(table, "y", "a", "b", adjust=None, progress=False, **options, **named)


def twins_differ(sample: Sample, metric: str) -> pl.DataFrame:
    model = Model(sample.setting.prevalence)
    columns = _outputs(sample, metric, a=model, b=model)
    return _compare(sample, metric, columns).select(event=_P < 0.05)


def opposites_differ(sample: Sample, metric: str, **named) -> pl.DataFrame:
    a, b = opposites(sample.setting.prevalence, metric)
    columns = _outputs(sample, metric, a=a, b=b)
    return _compare(sample, metric, columns, **named).select(event=_P < 0.05)


def erratic_differs(sample: Sample, **named) -> pl.DataFrame:
    """The same AUC, from scores of positives that are twice as spread."""
    columns = {"a": sample.evidence(FAIR), "b": sample.evidence(FAIR * math.sqrt(2.5), spread=2)}
    return _compare(sample, "auc", columns, **named).select(event=_P < 0.05)


def brittle_differs(sample: Sample) -> pl.DataFrame:
    """The same AUC, from a perfect ranking but for some positives that come last."""
    lost = sample.errs(1 - Model(sample.setting.prevalence).truth("auc"))
    columns = {"a": sample.evidence(FAIR), "b": sample.y * np.where(lost, -1, 1)}
    return _compare(sample, "auc", columns).select(event=_P < 0.05)


def better_wins(sample: Sample, metric: str) -> pl.DataFrame:
    a, b = (Model(sample.setting.prevalence, separation) for separation in (FAIR, WEAK))
    found = _compare(sample, metric, _outputs(sample, metric, a=a, b=b))
    return found.select(event=pl.col("better").eq_missing("a"))


def trails_the_best(sample: Sample, metric: str, last: float = FAIR) -> pl.DataFrame:
    models = {f"model {i}": Model(sample.setting.prevalence) for i in range(9)}
    models["last"] = Model(sample.setting.prevalence, last)
    table, options = _table(sample, metric, **_outputs(sample, metric, **models))
    found = pe.leaderboard(table, "y", list(models), **options)
    found = found if last == FAIR else found.filter(model="last")
    return found.group_by("trial").agg(event=pl.col("worse_than_best").any())


def _flags(sample: Sample, recall: float, fpr: float) -> np.ndarray:
    return sample.y ^ sample.errs(np.where(sample.y, 1 - recall, fpr))


def beats_majority(sample: Sample, false_per_true: float = 1) -> pl.DataFrame:
    """With as many false positives as true, a model is exactly as accurate as the majority."""
    odds = sample.setting.prevalence / (1 - sample.setting.prevalence)
    table = sample.table(a=_flags(sample, 0.95, 0.95 * odds * false_per_true))
    return pe.baseline(table, "y", "a", **sample.options).select(event="beats_baseline")


def beats_cheapest(sample: Sample, waste: float = 1) -> pl.DataFrame:
    """A model that saves 80% of the cheaper constant's cost, and loses `waste` times that."""
    prevalence = sample.setting.prevalence
    pass_all, flag_all = prevalence * MEAN_AMOUNT, (1 - prevalence) * COSTS["fp_cost"]
    lost = 0.8 * waste * min(pass_all / flag_all, flag_all / pass_all)
    flags = _flags(sample, 0.8, lost) if pass_all < flag_all else _flags(sample, 1 - lost, 0.2)
    table = sample.table(a=flags, amount=sample.amounts())
    return pe.baseline(table, "y", "a", **COSTS, **sample.options).select(event="beats_baseline")


def _fit(sample: Sample, in_training: float, in_test: float) -> pl.DataFrame:
    """Each test set has a training set of the same kind."""
    training = Sample(sample.setting, sample.trial[-1] + 1, sample.rng.integers(2**32))
    table = pl.concat(
        part.table(a=part.evidence(separation) > CUT).with_columns(split=pl.lit(name))
        for name, part, separation in (("train", training, in_training), ("test", sample, in_test))
    )
    if "cluster" in table:
        table = table.with_columns(2 * pl.col("cluster") + (pl.col("split") == "test"))
    return pe.fit_check(table, "y", "a", tolerance=0, **sample.options)


def overfits(sample: Sample, in_training: float = FAIR) -> pl.DataFrame:
    return _fit(sample, in_training, FAIR).select(event=pl.col("verdict") == "overfit")


def has_learnt(sample: Sample, separation: float = 0) -> pl.DataFrame:
    return _fit(sample, separation, separation).select(event=pl.col("verdict") != "underfit")


def _in_a_family(found: pl.DataFrame, only_first: bool) -> pl.DataFrame:
    """Take the first step of Holm's correction in each trial; `adjust` would pool the trials."""
    smallest = (_P.filter(pl.col("slice") == 0) if only_first else _P).min()
    return found.group_by("trial").agg(event=smallest * _P.count() < 0.05)


def _slices(sample: Sample, metric: str, a: np.ndarray, only_first: bool) -> pl.DataFrame:
    table, options = _table(sample, metric, a=a, slice=sample.slice)
    found = pe.compare_slices(table, "y", "a", slice="slice", adjust=None, **options)
    return _in_a_family(found, only_first)


def slice_errs(sample: Sample, rate: float, factor: float = 1) -> pl.DataFrame:
    wrong = sample.errs(rate * np.where(sample.slice == 0, factor, 1))
    return _slices(sample, "error_rate", sample.y ^ wrong, factor != 1)


def slice_differs(sample: Sample, metric: str, first: float = FAIR) -> pl.DataFrame:
    evidence = sample.evidence(np.where(sample.slice == 0, first, FAIR))
    output = Model(sample.setting.prevalence).output(evidence, metric)
    return _slices(sample, metric, output, first != FAIR)


def drifts(sample: Sample, shift: float = 0) -> pl.DataFrame:
    """The level is that of Holm's first step, as in `_in_a_family`."""
    table = sample.table(a=sample.evidence(FAIR) + shift * (sample.slice == 0), slice=sample.slice)
    found = pe.drift(
        table, "a", slice="slice", adjust=None, level=1 - 0.05 / SLICES, **sample.options
    )
    found = found.filter(slice=0) if shift else found
    return found.group_by("trial").agg(event=pl.col("drifted").any())


def rates_differ(sample: Sample, method: str) -> pl.DataFrame:
    """Set a 10% error rate on the trial's rows against the same rate on 5,000 other rows."""

    @functools.cache
    def alarm(errors: int, rows: int, others: int) -> bool:
        found = pe.compare_rates(errors / rows, rows, others / 5000, 5000, method=method)
        return found["p_value"][0] < 0.05

    table = sample.table(wrong=sample.errs(0.1))
    counts = table.group_by("trial", maintain_order=True).agg(pl.sum("wrong"), pl.len()).rows()
    return pl.DataFrame(
        {"event": [alarm(k, n, sample.rng.binomial(5000, 0.1)) for _, k, n in counts]}
    )


def folds_differ(sample: Sample, method: str) -> pl.DataFrame:
    """Cross-validate, 5 times 5-fold, two learners that cut a score at its training mean."""

    def in_training(value: pl.Expr) -> pl.Expr:
        return value.over("trial") - value.over("trial", "fold")

    def is_right(score: str) -> pl.Expr:
        cut = in_training(pl.col(score).sum()) / in_training(pl.len())
        return (pl.col(score) >= cut) == pl.col("y")

    table = sample.table(a=sample.evidence(FAIR), b=sample.evidence(FAIR))
    folds = pl.concat(
        table.with_columns(draw=sample.rng.random(sample.size))
        .with_columns(fold=pl.col("draw").rank("ordinal").over("trial") % 5)
        .with_columns(is_right("a"), is_right("b"))
        .group_by("trial", "fold")
        .agg(pl.col("a", "b").mean())
        for _ in range(5)
    )
    options = {"higher_is_better": True, "test_fraction": 0.2, "method": method, "adjust": None}
    return pe.compare_folds(folds, "a", "b", by="trial", **options).select(event=_P < 0.05)


def _study(name: str, run, effect: dict, most_rows: int = Study.most_rows, **options) -> Study:
    return Study(name, partial(run, **options), partial(run, **options, **effect), most_rows)


def _comparisons(name: str, metric: str, **unlike) -> list[Study]:
    twins = Study(
        f"`compare`, {name}",
        partial(twins_differ, metric=metric),
        partial(better_wins, metric=metric),
    )
    rows = unlike or {"opposite": partial(opposites_differ, metric=metric)}
    return [twins, *(Study(f"`compare`, {name}, {how}", run) for how, run in rows.items())]


DEFAULT_TESTS = (
    *_comparisons("error rate", "error_rate"),
    *_comparisons("AUC", "auc", erratic=erratic_differs, brittle=brittle_differs),
    *_comparisons("F1", "f1"),
    *_comparisons("log loss", "log_loss"),
    *_comparisons("skewed cost", "mean_cost"),
    Study(
        "`compare`, KS", partial(twins_differ, metric="ks"), partial(better_wins, metric="ks"), 200
    ),
    _study("`baseline`", beats_majority, {"false_per_true": 0.5}),
    _study("`baseline`, skewed cost", beats_cheapest, {"waste": 0.5}),
    _study("`fit_check`, overfit", overfits, {"in_training": 3}),
    _study("`fit_check`, not underfit", has_learnt, {"separation": WEAK}),
    _study("`leaderboard`, error rate", trails_the_best, {"last": WEAK}, 1000, metric="error_rate"),
    _study("`leaderboard`, AUC", trails_the_best, {"last": WEAK}, 300, metric="auc"),
)
SLICE_TESTS = (
    _study("`compare_slices`, error rate of 10%", slice_errs, {"factor": 3}, rate=0.1),
    _study("`compare_slices`, error rate of 2%", slice_errs, {"factor": 3}, rate=0.02),
    _study("`compare_slices`, AUC", slice_differs, {"first": 0.6}, metric="auc"),
    _study("`compare_slices`, skewed cost", slice_differs, {"first": 0.6}, metric="mean_cost"),
    _study("`drift`", drifts, {"shift": 1}),
)
NAMED_TESTS = (
    Study('`compare`, AUC, erratic, `"delong"`', partial(erratic_differs, method="delong")),
    Study(
        '`compare`, skewed cost, opposite, `"paired"`',
        partial(opposites_differ, metric="mean_cost", method="paired"),
    ),
    *(
        Study(f'`compare_rates`, `"{method}"`', partial(rates_differ, method=method))
        for method in ("newcombe", "normal")
    ),
    *(
        Study(f'`compare_folds`, `"{method}"`', partial(folds_differ, method=method))
        for method in ("corrected", "paired")
    ),
)
