"""The figures of dbt's plain SQL, from the CTEs of its macro `_cells`."""

from collections.abc import Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import polars as pl

from generators.macros import GROUPS, TableMacro, every, table
from generators.primitives import Labels
from generators.translated.shared import BETA
from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.averages import AVERAGES
from polars_eval._metrics.probabilities import bin_edge
from polars_eval._metrics.ranking import Ranking
from polars_eval._metrics.registry import CELLS, of_family
from polars_eval._tally.cells import BinaryCells, Cells
from polars_eval._tally.steps import Bins, Steps
from polars_eval._tally.tally import Tally
from polars_eval._verbs import cost, curves, metrics, score_bins, score_metrics, thresholds
from translator.nodes import Kind
from translator.stand_in import option, primitive

_FLAGS = (False, True)
_NAMES = tuple(of_family("cells"))
_ACTUAL, _PREDICTED, _AMOUNT, _SCORE = map(pl.col, ("actual", "predicted", "amount", "score"))
_CHARGES = dict.fromkeys(Steps.SUMS, Kind.FLOAT)
_BINS = option("bins", Kind.COUNT)


def sizes(**more: Kind) -> Any:
    return table("__eval_sizes", n=Kind.COUNT, n_dropped=Kind.COUNT, **more)


def _cells(**kinds: Kind) -> Any:
    return table("__eval_cells", **kinds, amount=Kind.FLOAT, kept=Kind.BOOLEAN)


def _classes(kind: Kind = Kind.OTHER, **charges: Kind) -> Cells:
    rows = _cells(actual=kind, predicted=kind, **charges).filter("kept")
    return Cells(rows.rename({"amount": "count"}), sizes(), GROUPS)


def _labels(has_labels: bool) -> Any:
    return Labels() if has_labels else None


def metrics_of() -> pl.LazyFrame:
    """Each group's four cells, and every metric of them."""
    return metrics.metrics(_classes(Kind.BOOLEAN), beta=BETA, names=_NAMES)


def averages_of(average: str, has_labels: bool) -> pl.LazyFrame:
    """Every metric averaged over each group's classes."""
    zero_division = option("zero_division")
    return metrics.metrics(_classes(), average, _labels(has_labels), BETA, zero_division, _NAMES)


def class_metrics_of(has_labels: bool) -> pl.LazyFrame:
    """The cells and the metrics of each class against the rest."""
    return metrics.class_metrics(_classes(), _labels(has_labels), BETA)


def accuracy_of() -> pl.LazyFrame:
    """Each group's accuracy and error rate, for any number of classes."""
    cells = _classes()
    hits = cells.table.with_columns(actual=True, predicted=_ACTUAL == _PREDICTED)
    return metrics.metrics(replace(cells, table=hits), names=("accuracy", "error_rate"))


def cost_of(has_costs: bool) -> pl.LazyFrame:
    """What each group's predictions cost, beside the cheapest constant."""
    if not has_costs:
        return cost.cost(_classes())
    cells, spent = (
        _classes(Kind.BOOLEAN, **_CHARGES),
        pl.when(_PREDICTED).then("flagged").otherwise("passed"),
    )
    charges = GROUPS.agg(cells.table, [spent.sum().alias("spent"), pl.col(Steps.SUMS).sum()])
    return cost.cost(BinaryCells(GROUPS.join(cells.four_cells(), charges), sizes(), GROUPS))


class _Steps(Steps):
    """Each score is in one row. `is_float32` says in which width it meets an edge."""

    @classmethod
    def summed(cls, **charges: Kind) -> Any:
        rows = _cells(actual=Kind.BOOLEAN, score=Kind.OTHER, is_float32=Kind.BOOLEAN, **charges)
        sums = [
            _AMOUNT.filter(_ACTUAL).sum().alias("pos"),
            _AMOUNT.filter(~_ACTUAL).sum().alias("neg"),
        ]
        sums += [pl.col("is_float32").any(), *(pl.col(name).sum() for name in charges)]
        return cls(GROUPS.agg(rows.filter("kept", _AMOUNT > 0), sums, "score"), sizes(), GROUPS)

    def edges(self, limits: Sequence[float]) -> Any:
        return tuple(_edge(pl.lit(limit, pl.Float64)) for limit in limits)

    def curve(self) -> Any:
        """Each group's highest score is doubled, and the copy stands for flagging nothing."""
        steps: Any = self.table
        places = pl.LazyFrame({"is_start": [False, True]})
        is_start = pl.col("is_start")
        doubled = steps.with_columns(highest=GROUPS.over(_SCORE.max())).join(places, how="cross")
        ordered = doubled.filter(~is_start | (pl.col("highest") == _SCORE)).with_columns(
            pl.when(~is_start).then(_SCORE),
            pl.when(~is_start)
            .then(pl.selectors.by_name(*self.WEIGHTS, *self.SUMS, require_all=False))
            .otherwise(0),
        )
        return self._accumulate(
            ordered.sort("is_start", "score", descending=True), steps.collect_schema()
        )


def _edge(limit: pl.Expr) -> Any:
    return primitive("edge", Kind.FLOAT, pl.col("is_float32"), limit)


class _OfPairs(Ranking):
    """The AUC from the `pairs` of dbt's macro `_ranked_pairs`."""

    def __init__(self, is_weighted: bool) -> None:
        def of_class(rows: pl.Expr) -> pl.Expr:
            others = _AMOUNT.filter(~rows).sum()
            every = _AMOUNT.filter(rows).sum() * (others > 0 if is_weighted else others)
            return ratio(pl.col("pairs").filter(rows).sum(), every)

        self.won_or_tied, self.lost_or_tied = of_class(_ACTUAL), of_class(~_ACTUAL)

    def auc(self, tie: float = 0.5) -> pl.Expr:
        return (tie * self.won_or_tied + (1 - tie) * (1 - self.lost_or_tied)).clip(0, 1)


def auc_of(is_weighted: bool) -> pl.LazyFrame:
    """Each group's AUC, with the bounds for its ties."""
    kinds = dict.fromkeys(("actual", "kept"), Kind.BOOLEAN)
    rows = table("__eval_reduced", **kinds, amount=Kind.FLOAT, pairs=Kind.FLOAT).filter("kept")
    pairs: Any = SimpleNamespace(
        RANKING=_OfPairs(is_weighted),
        is_weighted=is_weighted,
        groups=GROUPS,
        running=lambda: rows,
        with_sizes=Tally(rows, sizes(), GROUPS).with_sizes,
    )
    return score_metrics.auc(pairs, bounds=True)


def partial_auc_of(part: str) -> pl.LazyFrame:
    """Each group's AUC, and its area up to the `limit` that the option `part` gave."""
    return score_metrics.auc(_Steps.summed(), **{part: option("limit", Kind.FLOAT)})


def score_metrics_of() -> pl.LazyFrame:
    """Every metric that needs no threshold."""
    return score_metrics.score_metrics(_Steps.summed(), of_family("ranking", "loss"))


def roc_of() -> pl.LazyFrame:
    """The points of each group's ROC curve."""
    return curves.roc(_Steps.summed())


def thresholds_of() -> pl.LazyFrame:
    """Every metric and cost at each point of the curve, and the score of the `next` point."""
    points = thresholds.thresholds(_Steps.summed(**_CHARGES), None, BETA, names=_NAMES)
    return points.with_columns(next=GROUPS.over(pl.col("threshold").shift(-1, fill_value=0)))


class _Candidates(Steps):
    def picked(self, pick: object) -> Any:
        """The points within the bounds, which only the macro can read."""
        return self.table.sort("threshold", "tn", descending=True)


def best_threshold_of() -> pl.LazyFrame:
    """The same for each group's candidate with the highest `gain`."""
    kinds = dict.fromkeys(("threshold", *CELLS, "total_cost", "gain"), Kind.FLOAT)
    points = table("__eval_candidates", **kinds).rename({"total_cost": "cost"})
    return thresholds.best_threshold(_Candidates(points, sizes(), GROUPS), None, "", (), BETA)


def calibration_of(strategy: str) -> pl.LazyFrame:
    """The scores and the share of positives in each bin."""
    steps = _Steps.summed()
    if strategy == "quantile":
        return score_bins.quantile_calibration(steps, _BINS)
    nearest = (_SCORE.cast(pl.Float64) * _BINS + 0.5).floor()
    reached = nearest - (_SCORE.cast(pl.Float64) < _edge(bin_edge(nearest, _BINS)))
    binned = steps.table.with_columns(bin=reached.cast(pl.Int64).clip(0, _BINS - 1))
    bins = GROUPS.agg(binned, Bins.sums(_SCORE), "bin")
    return score_bins.calibration(Bins(bins, sizes(), GROUPS), _BINS)


def gains_of() -> pl.LazyFrame:
    """Each quantile's rows, and what is found by flagging down to it."""
    return score_bins.gains(_Steps.summed(), _BINS)


DBT_FILES = {
    "predictions": [
        TableMacro(metrics_of),
        TableMacro(averages_of, every(average=AVERAGES[1:], has_labels=_FLAGS)),
        TableMacro(class_metrics_of, every(has_labels=_FLAGS)),
        TableMacro(accuracy_of),
        TableMacro(cost_of, every(has_costs=_FLAGS)),
    ],
    "scores": [
        TableMacro(auc_of, every(is_weighted=_FLAGS)),
        TableMacro(partial_auc_of, every(part=("max_fpr", "min_tpr"))),
        TableMacro(score_metrics_of),
        TableMacro(roc_of),
        TableMacro(thresholds_of),
        TableMacro(best_threshold_of),
        TableMacro(calibration_of, every(strategy=("uniform", "quantile"))),
        TableMacro(gains_of),
    ],
}
