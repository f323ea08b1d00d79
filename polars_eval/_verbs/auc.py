"""The area under the ROC curve: whole, partial, bounded, or averaged over classes."""

import polars as pl

from polars_eval._metrics.ranking import STEPS, mcclish
from polars_eval._tally.steps import RankedPairs, Steps
from polars_eval._tally.tally import SIZES

# Far above the rounding of weighted sums, so that the bounds hold however they were added up.
_ROUNDING = 1e-13


def auc(
    tally: Steps | RankedPairs,
    max_fpr: float | None = None,
    min_tpr: float | None = None,
    bounds: bool = False,
) -> pl.LazyFrame:
    """Give the area, with one part of it or with `bounds` for its ties if asked."""
    if isinstance(tally, RankedPairs):
        return tally.table.select(*tally.groups.keys, *SIZES, auc=tally.AREA)
    formulas = {"auc": STEPS.auc()}
    if max_fpr is not None:
        formulas |= _partial(STEPS.area_to_fpr(max_fpr), max_fpr)
    elif min_tpr is not None:
        formulas |= _partial(STEPS.area_to_fnr(1 - min_tpr), 1 - min_tpr)
    if bounds:
        margin = _ROUNDING if tally.table.collect_schema()["pos"].is_float() else 0
        formulas["auc_min"] = (STEPS.auc(tie=0) - margin).clip(0, 1)
        formulas["auc_max"] = (STEPS.auc(tie=1) + margin).clip(0, 1)
    named = [formula.alias(name) for name, formula in formulas.items()]
    return tally.with_sizes(tally.groups.agg(tally.running(), named))


def _partial(area: pl.Expr, width: float) -> dict[str, pl.Expr]:
    return {"partial_auc": area, "partial_auc_standardized": mcclish(area, width)}
