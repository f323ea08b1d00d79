"""Hold the rows of any result to bounds."""

from collections.abc import Sequence

import polars as pl

from polars_eval._errors import EvalError, warn
from polars_eval._inputs.bounds import Bound
from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.registry import CELLS
from polars_eval._tally.outcomes import Outcomes
from polars_eval._tally.tally import SIZES

_N, _DROPPED = (pl.col(size).cast(pl.Float64) for size in SIZES)
DROPPED_SHARE = ratio(_DROPPED, _N + _DROPPED).alias("dropped_share")


def gate(rows: Outcomes, bounds: Sequence[Bound]) -> pl.LazyFrame:
    """Test each bound on the detail named by its place. There may be the sizes as details too."""
    has_n, has_dropped = (size in rows.table.collect_schema() for size in SIZES)

    def outcome(place: int, bound: Bound) -> pl.Expr:
        value = pl.col(str(place))
        if has_n and bound.name in CELLS:
            # With no rows the cells are 0, which must not pass for having made no mistakes.
            value = pl.when(pl.col("n").ne_missing(0)).then(value)
        return pl.struct(
            metric=pl.lit(bound.name),
            value=value,
            bound=pl.lit(bound.option),
            limit_value=pl.lit(bound.limit, pl.Float64),
            passed=bound.is_met(value).fill_null(False),
        )

    # Joining to one row leaves an empty table with a row of nulls, which fails.
    numbered = rows.table.with_columns(one=pl.lit(1, pl.Int64)).with_row_index()
    padded = pl.LazyFrame({"one": [1]}).join(numbered, "one", "left").sort("index")
    outcomes = pl.concat_list(outcome(*each) for each in enumerate(bounds))
    judged = padded.with_columns(outcome=outcomes)
    capped = {bound.name for bound in bounds if bound.option == "at_most"}
    if has_n and has_dropped and capped.isdisjoint(("n_dropped", "dropped_share")):
        judged = judged.map_batches(_warn_of_dropped_rows)
    return (
        judged.select(*rows.groups.keys, "outcome")
        .explode("outcome", empty_as_null=False)
        .unnest("outcome")
    )


def _warn_of_dropped_rows(judged: pl.DataFrame) -> pl.DataFrame:
    """A model may pass by answering only the easy rows."""
    passes = pl.col("outcome").list.eval(pl.element().struct.field("passed")).list.all()
    if worst := judged.filter(passes, _DROPPED > 0).top_k(1, by=DROPPED_SHARE).to_dicts():
        warn(
            "the gate passed a result that left out {dropped:,} of {rows:,} rows for a null label "
            "or prediction; say what share may be left out with {max_dropped=}",
            dropped=worst[0]["n_dropped"],
            rows=worst[0]["n_dropped"] + (worst[0]["n"] or 0),
        )
    return judged


def all_passed(result: pl.DataFrame) -> pl.DataFrame:
    """Give back a finished result of `gate`, unless a bound failed."""
    failed = result.filter(~pl.col("passed"))
    if failed.is_empty():
        return result
    reasons = []
    for *keys, metric, value, bound, limit, _ in failed.head(5).rows():
        where = ", ".join(f"{k}={v!r}" for k, v in zip(result.columns, keys, strict=False))
        shown = "null" if value is None else repr(value)
        reason = f"{metric} is {shown}, not {bound.replace('_', ' ')} {limit!r}"
        reasons.append(f"{reason} ({where})" if where else reason)
    raise EvalError(
        f"the gate failed {failed.height} of {result.height} checks: {'; '.join(reasons)}"
    )
