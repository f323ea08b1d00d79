"""Which rows a tally need not tell apart, as a grouping that any remote engine can run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from polars_eval._inputs.checks import conditions, finer_keys
from polars_eval._inputs.columns import Column
from polars_eval._inputs.kinds import ByBin, ByClass, ByOutcome, ByRow, ByScore, ForStorage
from polars_eval._inputs.labels import may_have_fractions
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
    masks: Mapping[str, Term] = field(default_factory=dict)
    """Conditions that the keys read as further columns, by alias. Compute them first."""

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
    """Merge as far as the kind of tally and its checks allow."""
    merge, finer = _for_kind(request, model), finer_keys(model.checks)
    return _masked(merge, finer, "sound", _is_sound(model)) if finer else merge


def _masked(merge: Merge, keys: Mapping[str, Term], name: str, condition: Term) -> Merge:
    """Set keys that are null unless a condition holds, which is too long to repeat in each."""
    mask = Column(name, name, pl.Boolean(), None)
    masked = {key: when(mask.term, term) for key, term in keys.items()}
    return replace(
        merge, keys={**merge.keys, **masked}, masks={**merge.masks, mask.alias: condition}
    )


def _for_kind(request: Request, model: Model) -> Merge:
    merge, output = as_they_are(request, model), model.output
    match request.kind:
        case ForStorage():
            return _for_storage(merge)
        case ByClass() if model.dtype == pl.Boolean:
            return merge
        case ByOutcome() | ByRow():
            keys = {class_of(name): term.operands[1] for name, term in losses(model).items()}
            keys |= {} if model.weight is None else {"weight": model.weight}
            return _without_the_rest(replace(merge, keys={**merge.keys, **keys}, sums={}))
        case ByScore(resolution=int(resolution)):
            return _pooled(merge, _edges_reached(output, resolution, model.dtype), lowest=output)
        case ByScore(at=tuple(thresholds)):
            edges = as_edges(thresholds, model.dtype).to_list()
            pool = when(output.is_not_null(), Term("found", range(len(edges) + 1)))
            search = output.cast(comparison_width(model.dtype)), edges
            return _pooled(replace(merge, search=search), pool, lowest=output)
        case ByBin(bins):
            score, pool = output.cast(pl.Float64), _edges_reached(output, bins, model.dtype)
            sums = {**merge.sums, "score_sum": when(model.counted, model.amount(score))}
            return _pooled(
                replace(merge, sums=sums), pool, lowest=score, minus_highest=score * -1.0
            )
    return _without_the_rest(merge)


def losses(model: Model) -> dict[str, Term]:
    """Pick the terms that travel as a score and a class, since their formulas are in Polars."""
    return {name: term for name, term in model.terms.items() if term.operation == "loss"}


def class_of(loss: str) -> str:
    return f"{loss}_class"


def _pooled(merge: Merge, pool: Term, **least: Term) -> Merge:
    if (weight := merge.model.weight) is not None:
        least = {name: when(weight > 0, term) for name, term in least.items()}
    return replace(merge, keys={**merge.keys, "output": pool}, least=least)


def _is_sound(model: Model) -> Term:
    """Scores passed for classes are an error, which must not first become a huge tally either."""
    errors = (c.broken for c in model.checks if c.quotes and may_have_fractions(c.column.dtype))
    return Term("all", as_term(True), *(~broken.fill_null(False) for broken in errors))


def _without_the_rest(merge: Merge) -> Merge:
    """Merge the rows that do not count, however they differ. `kept` says which are in `n`."""
    model, plain = merge.model, (*merge.request.keys, "actual", "ignored")
    keys = {name: term for name, term in merge.keys.items() if name not in plain}
    merge = _masked(merge, keys, "counted", model.counted & _is_sound(model))
    return replace(merge, keys={**merge.keys, "kept": model.kept})


def _edges_reached(score: Term, bins: int, dtype: pl.DataType) -> Term:
    """Count the edges as `_metrics.probabilities.edges_reached` does, for scores in [0, 1]."""
    width, wide = comparison_width(dtype), score.cast(pl.Float64)
    nearest = Term("floor", wide * float(bins) + 0.5)
    short = score.cast(width) < (nearest / float(bins)).cast(width)
    reached = nearest + when(short, -1.0, 0.0)
    return when((wide >= 0.0) & ~(wide > 1.0), reached, when(score.is_not_null(), -1.0))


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
