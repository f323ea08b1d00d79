"""The metrics of hard predictions: binary, averaged or per class."""

import polars as pl

from polars_eval._metrics import averages
from polars_eval._metrics.cells import with_metrics
from polars_eval._metrics.registry import CELLS, shown_in
from polars_eval._tally.cells import Cells, one_against_rest
from polars_eval._tally.groups import Groups

_LISTED = pl.col("listed")


def metrics(
    cells: Cells,
    average: str = "binary",
    labels: pl.Series | None = None,
    beta: float = 1.0,
    zero_division: float | None = 0,
    names: tuple[str, ...] = shown_in("metrics", "cells"),
) -> pl.LazyFrame:
    """Give the sizes, cells and named metrics of each group. An average has null cells."""
    if average == "binary":
        return with_metrics(cells.four_cells(), names, beta)
    pairs, groups = cells.pairs(), cells.groups
    listed = _position(labels).is_not_null()
    classes = one_against_rest(pairs, groups, labels).with_columns(listed=listed)
    blank = pl.lit(None, pairs.collect_schema()["count"])
    table = averaged(classes, groups, names, average, beta, zero_division)
    return cells.with_sizes(table.select(*groups.keys, *map(blank.alias, CELLS), *names))


def class_metrics(cells: Cells, labels: pl.Series | None = None, beta: float = 1.0) -> pl.LazyFrame:
    """Give the cells and metrics of each class against the rest."""
    place, groups = _position(labels), cells.groups
    classes = one_against_rest(cells.pairs(), groups, labels)
    listed = classes if labels is None else classes.filter(place.is_not_null())
    support = (pl.col("tp") + pl.col("fn")).alias("support")
    ordered = listed.sort(place, multithreaded=False).select(*groups.keys, "label", support, *CELLS)
    return with_metrics(ordered, shown_in("class_metrics", "cells"), beta)


def averaged(
    classes: pl.LazyFrame,
    groups: Groups,
    names: tuple[str, ...],
    average: str,
    beta: float,
    zero_division: float | None,
) -> pl.LazyFrame:
    """Give each group's metrics from `tp, fp, fn, tn` per class, averaging those `listed`."""
    if average != "micro":
        weight = _LISTED * (pl.col("tp") + pl.col("fn") if average == "weighted" else 1)
        each = with_metrics(classes.with_columns(weight=weight.cast(pl.Float64)), names, beta)
        return groups.agg(each, averages.means(names, zero_division))
    whole = {name: value for name, value in averages.of_whole_matrix().items() if name in names}
    sums = [pl.col(CELLS).filter(_LISTED).sum(), _LISTED.any()]
    sums += [value.alias(f"whole_{name}") for name, value in whole.items()]
    values = (
        pl.col(f"whole_{name}").alias(name)
        if name in whole
        else pl.when(_LISTED).then(averages.defined(name, zero_division))
        for name in names
    )
    return with_metrics(groups.agg(classes, sums), names, beta).select(*groups.keys, *values)


def _position(labels: pl.Series | None) -> pl.Expr:
    """Give the sort key of classes: their place in `labels` (null if absent), or themselves."""
    if labels is None:
        return pl.col("label")
    return pl.col("label").replace_strict(labels, range(len(labels)), default=None)
