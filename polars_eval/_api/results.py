"""The public functions that judge finished results: rates, folds and any table."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Literal

import polars as pl

from polars_eval._api.call import Call, IntoFrame, engine_for
from polars_eval._docstrings import described
from polars_eval._engines.interface import Engine
from polars_eval._engines.polars.engine import EagerEngine, LazyEngine
from polars_eval._errors import refusal
from polars_eval._inference.methods import Analysis, read_adjust, read_level
from polars_eval._inference.proportions import independent_rates
from polars_eval._inputs.bounds import Bound, read_bounds
from polars_eval._inputs.checks import Check
from polars_eval._inputs.columns import Column, Columns, Frame, IntoColumn, IntoColumns
from polars_eval._inputs.kinds import ByRow
from polars_eval._inputs.models import Model
from polars_eval._inputs.numbers import is_infinite, read_number
from polars_eval._metrics.registry import SYNONYMS, Metric
from polars_eval._options import bad_option, flag, number_in, one_of, whole_number
from polars_eval._tally.groups import Groups
from polars_eval._tally.tally import SIZES
from polars_eval._verbs import compare as compare_verbs
from polars_eval._verbs import gate as gate_verbs


@described()
def compare_rates(
    rate_a: float,
    n_a: int,
    rate_b: float,
    n_b: int,
    *,
    method: Literal["newcombe", "normal"] = "newcombe",
    higher_is_better: bool = False,
    level: float = 0.95,
) -> pl.DataFrame:
    """Test whether two rates, measured on separate test sets, differ.

    Parameters
    ----------
    rate_a, n_a, rate_b, n_b
        Each rate, and the rows it was measured on.
    method
        `"newcombe"` joins two Wilson intervals; its p-value is the level at which that interval
        touches zero. `"normal"` is the classroom method, which small test sets mislead.
    higher_is_better
        True for accuracies, False for error rates.

    Returns
    -------
    One row with the columns of `compare`.

    Examples
    --------
    >>> result = pe.compare_rates(0.15, 30, 0.25, 5000, method="normal")
    >>> result.select(pl.col("ci_low", "ci_high", "p_value").round(3), "better").row(0)
    (-0.228, 0.028, 0.127, None)
    """
    a = number_in("rate_a", rate_a, 0, 1, "[]"), float(whole_number("n_a", n_a, 1, 2**53))
    b = number_in("rate_b", rate_b, 0, 1, "[]"), float(whole_number("n_b", n_b, 1, 2**53))
    metric = _directed("rate", higher_is_better, 0, 1)
    analysis = Analysis(metric, one_of("method", method, ("newcombe", "normal")), read_level(level))
    test = independent_rates(a, b, method, analysis.level)
    return compare_verbs.verdicts(test, Groups(), analysis, None).collect()


@described()
def compare_folds(
    frame: IntoFrame[Frame],
    a: IntoColumn,
    b: IntoColumn,
    *,
    higher_is_better: bool,
    test_fraction: float | None = None,
    method: Literal["corrected", "paired"] = "corrected",
    level: float = 0.95,
    adjust: Literal["holm"] | None = "holm",
    by: IntoColumns | None = None,
) -> Frame:
    """Test whether two learners differ, from a table with a row per fold.

    Parameters
    ----------
    a, b
        Each learner's result on the same folds.
    higher_is_better
        The direction of those results.
    test_fraction
        The share of rows that each fold tests on: 1 / k for k-fold, repeated or not.
    method
        `"corrected"` is Nadeau and Bengio's t-test, which allows for the overlap of training
        sets and needs `test_fraction`. `"paired"` is the plain t-test, for disjoint data sets.

    Returns
    -------
    The columns of `compare`, where `n` counts folds.

    Examples
    --------
    >>> folds = pl.DataFrame({"new": [0.91, 0.93, 0.9, 0.94], "old": [0.9, 0.9, 0.9, 0.9]})
    >>> result = folds.eval.compare_folds("new", "old", higher_is_better=True, test_fraction=1 / 4)
    >>> result.select(pl.col("difference", "p_value").round(3), "better").row(0)
    (0.02, 0.247, None)
    """
    metric = _directed("mean", higher_is_better, -math.inf, math.inf)
    one_of("method", method, ("corrected", "paired"))
    analysis = Analysis(metric, method, read_level(level))
    if method == "corrected" and test_fraction is None:
        text = "needs {test_fraction}; pass 1 / k for k-fold, or {method='paired'}"
        raise bad_option("method", method, text)
    fraction = 0 if test_fraction is None else number_in("test_fraction", test_fraction, 0, 1)
    overlap = fraction / (1 - fraction) if method == "corrected" else 0
    adjusted = partial(compare_verbs.compare_folds, adjust=read_adjust(adjust))
    engine = _engine_of_results(frame)
    model = _read_folds(engine.column("a", a), engine.column("b", b))
    call = Call.of(engine, ByRow(), by, model)
    return call.run(partial(adjusted, analysis=analysis, overlap=overlap))


@described()
def gate(
    frame: IntoFrame[Frame],
    *,
    at_least: Mapping[str, float] | None = None,
    at_most: Mapping[str, float] | None = None,
    strict: bool = False,
    by: IntoColumns | None = None,
    max_dropped: float | None = None,
) -> Frame:
    """Check each row of a result against inclusive bounds.

    Parameters
    ----------
    frame
        The result of a verb, or any table of figures.
    at_least, at_most
        A bound for each of some numeric or Boolean columns, such as `{"recall": 0.8}`.
    strict
        Raise `EvalError` if any bound fails.
    by
        The columns that identify a row, to carry into the result.
    max_dropped
        The largest share of its rows that a result may have left out for a null. It adds a check
        of `dropped_share`, which is `n_dropped / (n + n_dropped)`. Without it or a bound on
        `n_dropped`, a row whose `n_dropped` is above 0 gets one more check, which fails.

    Returns
    -------
    `metric, value, bound, limit_value, passed` for each row and bound. A null value fails, an
    empty table fails every bound, and a row whose `n` is 0 fails any on `tp`, `fp`, `fn` or `tn`.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [0, 0, 1, 1], "y_pred": [0, 1, 1, 1]})
    >>> df.eval.metrics().eval.gate(at_least={"recall": 0.9}, at_most={"fpr": 0.1}).rows()
    [('recall', 1.0, 'at_least', 0.9, True), ('fpr', 0.5, 'at_most', 0.1, False)]
    """
    flag("strict", strict)
    engine = _engine_of_results(frame)
    bounds: list[Bound] = read_bounds(at_least=at_least, at_most=at_most)
    if not bounds and max_dropped is None:
        text = "gate has no bounds; pass {at_least=} or {at_most=}, such as {{'recall': 0.8}}"
        raise refusal(text)
    schema = engine.types_of([*(bound.name for bound in bounds), *SIZES])
    synonyms = {name: own for name, own in SYNONYMS.items() if name not in schema}
    bounds = [bound._replace(name=synonyms.get(bound.name, bound.name)) for bound in bounds]
    figures = [engine.column(bound.option, bound.name, i) for i, bound in enumerate(bounds)]
    sizes = {n: engine.column(n, n) for n in SIZES if n in schema and schema[n].is_numeric()}
    counts = [size for name, size in sizes.items() if name != "n" or max_dropped is not None]
    if max_dropped is not None:
        limit = number_in("max_dropped", max_dropped, 0, 1, "[]")
        if len(sizes) < len(SIZES):
            text = "needs the numeric columns n and n_dropped; keep them in the result"
            raise bad_option("max_dropped", max_dropped, text)
        bounds.append(Bound("max_dropped", "dropped_share", limit))
    no_nan = (check for count in counts for check in read_number(count)[2])
    call = Call.of(engine, ByRow(), by, _read_figures(figures, sizes).with_checks(*no_nan))
    result = call.run(partial(gate_verbs.gate, bounds=bounds))
    if not strict:
        return result
    if isinstance(result, pl.DataFrame):
        return gate_verbs.all_passed(result)
    return result.map_batches(gate_verbs.all_passed)


def _engine_of_results(frame: IntoFrame[Frame]) -> Engine[Frame]:
    """Refuse a remote table, whose engine would merge equal rows and lose their order."""
    engine = engine_for(frame)
    if not issubclass(type(engine), EagerEngine | LazyEngine):
        raise refusal("this reads a finished result; fetch it into a Polars or pandas frame first")
    return engine


def _directed(name: str, higher_is_better: bool, low: float, high: float) -> Metric:
    """Describe a figure of the user's own."""
    is_higher = flag("higher_is_better", higher_is_better)
    return Metric(name, "cost", "", "", "higher" if is_higher else "lower", low, high)


def _read_folds(a: Column, b: Column) -> Model:
    """Take `a` as the output and `b` as its rival. A fold that lacks either is left out."""
    first, second = a.term.cast(pl.Float64), b.term.cast(pl.Float64)
    checks = read_number(a)[2] + read_number(b)[2]
    text = "{column} holds an infinite value; make it null to leave the fold out"
    checks += [Check(a, is_infinite(first), text), Check(b, is_infinite(second), text)]
    model = Model({"a": a, "b": b}, actual=second, output=first, dtype=pl.Float64())
    return model.with_checks(*checks, details={"rival": second})


def _read_figures(figures: Sequence[Column], sizes: Columns) -> Model:
    """Keep every row, with its sizes and each figure, named by its place, as details."""
    columns = {str(place): column for place, column in enumerate(figures)}
    details, checks = {name: size.term for name, size in sizes.items()}, []
    for name, column in columns.items():
        value, dtype, own = read_number(column)
        # Through text, a Float32 of 0.7 is 0.7 and meets that bound.
        details[name] = (value.cast(pl.String) if dtype == pl.Float32 else value).cast(pl.Float64)
        checks += own
    return Model.of_every_row({**columns, **sizes}).with_checks(*checks, details=details)
