"""The percentile bootstrap, drawn from a tally of the rows rather than from the rows.

Rows that a metric cannot tell apart are one unit with a count. Resampling the rows is then a
multinomial draw on the units: four numbers for a metric of the cells, however many the rows.
"""

import math
from collections.abc import Callable, Sequence

import polars as pl

from polars_eval._errors import refusal
from polars_eval._inference.methods import Analysis
from polars_eval._tally.cells import Cells
from polars_eval._tally.outcomes import Outcomes

_SECONDS_BEFORE_PROGRESS = 2


def bootstrap(tally: Cells | Outcomes, outputs: Sequence[str], analysis: Analysis) -> pl.LazyFrame:
    """Give each group's estimates, `std_error`, limits and `p_value`, for one model or a - b."""
    names = ["estimate"] if len(outputs) == 1 else ["estimate_a", "estimate_b"]
    figures = dict.fromkeys([*names, "std_error", "ci_low", "ci_high", "p_value"], pl.Float64())
    table = tally.pairs() if isinstance(tally, Cells) else tally.table
    keys, options, schema = list(tally.groups.keys), analysis.resampling, table.collect_schema()

    def each_group(rows: pl.DataFrame) -> pl.DataFrame:
        from tqdm import tqdm

        if "weight" in rows and not rows["weight"].is_finite().all():
            rows = rows.clear()  # the checks of the inputs are about to raise
        counts = "weight" in rows and _are_counts(rows["weight"], options.weight_kind)
        parts = rows.partition_by(keys, maintain_order=True) if keys else [rows] * bool(rows.height)
        with tqdm(
            desc="bootstrap",
            total=options.resamples * len(parts),
            unit=" resamples",
            delay=_SECONDS_BEFORE_PROGRESS,
            leave=False,
            disable=not options.progress,
        ) as bar:
            found = [
                _resample(
                    _units(part, outputs, analysis, counts), outputs, names, analysis, bar.update
                )
                for part in parts
            ]
        finite = [{k: v for k, v in row.items() if math.isfinite(v)} for row in found]
        result = pl.DataFrame(
            {name: [row.get(name) for row in finite] for name in figures}, figures
        )
        return rows.select(keys).unique(maintain_order=True).hstack(result) if keys else result

    found = table.map_batches(each_group, schema={**{key: schema[key] for key in keys}, **figures})
    return tally.with_sizes(found)


def _are_counts(weights: pl.Series, kind: str | None) -> bool:
    """Tell whether the weights count repeated rows, which only whole numbers can."""
    fractions = weights.filter(weights % 1 != 0)
    if kind == "counts" and len(fractions):
        text = "{argument} holds {value}, which cannot count rows; pass {weight_kind='importance'}"
        raise refusal(text, argument="weight", value=fractions[0])
    return kind != "importance" and not len(fractions)


def _units(
    rows: pl.DataFrame, outputs: Sequence[str], analysis: Analysis, counts: bool
) -> pl.DataFrame:
    """Merge and order a group's units, so that the draws do not depend on the order of rows."""
    fields, count = ["actual", *outputs], pl.col("count")
    if "count" in rows and "weight" not in rows:
        return rows.sort(fields, multithreaded=False)  # they come merged
    units = rows if "count" in rows else rows.with_columns(count=pl.lit(1, pl.Int64))
    if counts:
        units = units.with_columns(count * pl.col("weight"))
        if units["count"].sum() > 2**53:
            text = "the weights are too large to count rows; pass {weight_kind='importance'}"
            raise refusal(text, argument="weight")
    elif "weight" in units:
        fields.append("weight")
    if analysis.metric.family == "ranking":
        units = units.with_columns(_step(pl.col(output)) for output in outputs)
    merged = units.lazy().group_by(fields).agg(count.sum().cast(pl.Int64))
    return merged.sort(fields).collect(engine="in-memory")


def _step(score: pl.Expr) -> pl.Expr:
    """Number the steps from the top, pooling the negatives that lie between two positives."""
    # Sorted as a list, since Polars may drop a plain sort that feeds `search_sorted`.
    positives = score.filter("actual").unique().implode().list.sort().explode(empty_as_null=False)
    below, up_to = positives.search_sorted(score, "left"), positives.search_sorted(score, "right")
    return (2 * positives.len().cast(pl.Int64) - below - up_to).alias(score.meta.output_name())


def _resample(
    units: pl.DataFrame,
    outputs: Sequence[str],
    names: Sequence[str],
    analysis: Analysis,
    advance: Callable[[int], object],
) -> dict[str, float]:
    import numpy as np

    from polars_eval._inference import resampling

    counts, options = units["count"].to_numpy(), analysis.resampling
    weights = units["weight"].to_numpy() if "weight" in units else 1.0
    statistics = resampling.statistics(units, outputs, analysis)
    batches: list[list[resampling.Array]] = []
    for drawn in resampling.draws(counts, options.resamples, options.seed):
        # The sample itself leads the first batch, and gives the estimates.
        amounts = (drawn if batches else np.vstack([counts, drawn])) * weights
        with np.errstate(invalid="ignore"):
            batches.append([each(amounts) for each in statistics])
        estimates = [float(values[0]) for values in batches[0]]
        result = dict(zip(names, estimates, strict=True))
        if counts.sum() < 2 or not all(map(math.isfinite, estimates)):
            return result
        advance(len(drawn))
    return result | resampling.percentiles(estimates, np.hstack(batches)[:, 1:], analysis)
