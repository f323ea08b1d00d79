"""Which rows a tally need not tell apart, as a grouping that any remote engine can run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from polars_eval._inputs.checks import conditions
from polars_eval._inputs.columns import Column
from polars_eval._inputs.kinds import ByBin, ByClass, ByOutcome, ByRow, ByScore, ForStorage
from polars_eval._inputs.models import Model
from polars_eval._inputs.request import Request
from polars_eval._inputs.terms import Term, as_term, when
from polars_eval._metrics.arithmetic import as_edges, comparison_width
from polars_eval._metrics.grid import bands

_ALL_WHOLE = 2.0**52
"""No float beyond this has a fraction."""


@dataclass(frozen=True)
class Merge:
    """A grouping by some `keys`, which gives each set of rows a `count` and further aggregates."""

    request: Request
    model: Model
    keys: Mapping[str, Term]
    sums: Mapping[str, Term] = field(default_factory=dict)
    least: Mapping[str, Term] = field(default_factory=dict)
    search: tuple[Term, Sequence[float]] | None = None
    """A score and rising edges. `found(values)` is the value at the number that it reaches."""

    @property
    def flags(self) -> dict[str, Term]:
        """The conditions of the checks. Each becomes a column: whether any of the rows meets it."""
        return conditions(self.model.checks)

    @property
    def sources(self) -> dict[str, Column]:
        """The columns that the terms read, by alias."""
        columns = (*self.request.keys.values(), *self.model.columns.values())
        return {column.alias: column for column in columns if not column.is_constant}


def as_they_are(request: Request, model: Model) -> Merge:
    """Merge the rows with the same class, output and details, and add up `weight` and charges."""
    sums = dict(model.charges)
    if model.weight is not None:
        sums["weight"] = model.weight if model.count is None else model.weight * model.count
        sums = {name: when(model.weight > 0, term) for name, term in sums.items()}
    keys = {key: column.term for key, column in request.keys.items()}
    keys |= {"output": model.output, "actual": model.actual, **model.details}
    keys |= {} if model.ignored is None else {"ignored": model.ignored}
    return Merge(request, model, keys, sums)


def for_tally(request: Request, model: Model) -> Merge:
    """Merge as far as the kind of tally allows. Any key `kept` says which rows are in `n`."""
    merge, counted = as_they_are(request, model), _counted(model)
    keys, output = dict(merge.keys), model.output
    match request.kind:
        case ForStorage():
            return _for_storage(merge)
        case ByClass() if model.dtype == pl.Boolean and not model.details:
            return merge
        case ByOutcome() | ByRow():
            keys |= {} if model.weight is None else {"weight": model.weight}
            keys |= {class_of(name): term.operands[1] for name, term in losses(model).items()}
            merge = replace(merge, sums={})
        case ByScore(resolution=int(resolution)):
            keys["output"] = _edges_reached(output, resolution, model.dtype)
            merge = replace(merge, least={"lowest": when(counted, output)})
        case ByScore(at=tuple(thresholds)):
            edges = as_edges(thresholds, model.dtype).to_list()
            keys["output"] = Term("found", range(len(edges) + 1))
            search = output.cast(comparison_width(model.dtype)), edges
            merge = replace(merge, least={"lowest": when(counted, output)}, search=search)
        case ByBin(bins):
            keys["output"] = _edges_reached(output, bins, model.dtype)
            score = output.cast(pl.Float64)
            least = {"lowest": when(counted, score), "minus_highest": when(counted, score * -1.0)}
            sums = {**merge.sums, "score_sum": when(counted, model.amount(score))}
            merge = replace(merge, sums=sums, least=least)
    # The rows that do not count merge into one, however they differ.
    plain = (*request.keys, "actual", "ignored")
    keys = {name: term if name in plain else when(counted, term) for name, term in keys.items()}
    return replace(merge, keys=keys | {"kept": model.kept})


def losses(model: Model) -> dict[str, Term]:
    """Pick the terms that travel as a score and a class, since their formulas are in Polars."""
    return {name: term for name, term in model.terms.items() if term.operation == "loss"}


def class_of(loss: str) -> str:
    return f"{loss}_class"


def _counted(model: Model) -> Term:
    """Scores passed for classes are an error, which must not first become a huge tally."""
    quoting = (check for check in model.checks if check.quotes)
    fractional = (check for check in quoting if not check.column.dtype.is_integer())
    return Term("all", model.counted, *(~check.broken.fill_null(False) for check in fractional))


def _edges_reached(score: Term, bins: int, dtype: pl.DataType) -> Term:
    """Count the edges as `_metrics.probabilities.edges_reached` does."""
    width = comparison_width(dtype)
    nearest = Term("floor", score.cast(pl.Float64) * float(bins) + 0.5)
    return nearest + when(score.cast(width) < (nearest / float(bins)).cast(width), -1.0, 0.0)


def _for_storage(merge: Merge) -> Merge:
    keys = {name: term for name, term in merge.keys.items() if name not in ("actual", "output")}
    if "y_score" not in keys or keys["y_score"].operation != "on_grid":
        return replace(merge, keys=keys)
    # The steps that `_metrics.grid` describes.
    score, width, digits = keys["y_score"].operands
    lows, scales = zip(*bands(digits, is_float32=width == pl.Float32), strict=True)
    wide, scale = score.cast(pl.Float64), Term("found", scales)
    k = Term("floor", wide * scale)
    up, level = (score >= (step / scale).cast(width) for step in (k + 1.0, k))
    lowered = (k + when(up, 1.0, when(level, 0.0, -1.0))) / scale
    small = (wide > -_ALL_WHOLE) & (wide < _ALL_WHOLE)
    has_fraction = when(small, wide, as_term(0.0)) % 1
    stored = when(has_fraction.ne(0.0), Term("greatest", lowered, Term("found", lows)), wide)
    search = score, as_edges(lows[1:], width).to_list()
    return replace(merge, keys=keys | {"y_score": stored + 0.0}, search=search)  # -0 + 0 is 0
