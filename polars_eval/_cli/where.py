"""Keep the rows that meet `--where`."""

from dataclasses import replace

import polars as pl

from polars_eval._cli.comparisons import refuse_misleading
from polars_eval._cli.source import PRIVATE, ROW, Source, column
from polars_eval._cli.table import typed
from polars_eval._cli.terminal import note
from polars_eval._cli.uses import MISSING, Reading, Use
from polars_eval._cli.wording import engine_words
from polars_eval._errors import EvalError

_MET = PRIVATE + "met"


def uses_of(condition: str) -> dict[str, Use]:
    """List the columns that a condition reads."""
    try:
        names = pl.sql_expr(condition).meta.root_names()
    except pl.exceptions.PolarsError as error:
        raise _refusal(condition, engine_words(error)) from error
    return dict.fromkeys(names, Use("where", "other"))


def filtered(source: Source, condition: str, reading: Reading) -> Source:
    """Leave the cells as they are, so that those of the other rows are never judged."""
    uses = uses_of(condition)
    for name in uses:
        source.require("where", name)
    saved = {f"{PRIVATE}saved_{i}": name for i, name in enumerate(uses)}
    copied = source.frame.with_columns(column(name).alias(copy) for copy, name in saved.items())
    frame = typed(replace(source, frame=copied), uses, reading).frame
    text = [name for name in uses if frame.collect_schema()[name] == pl.String]
    refuse_misleading(replace(source, frame=frame), condition)
    met = pl.col(_MET)
    if set(uses) - source.from_truth:  # a row must not escape a gate by having no prediction
        met = met.fill_null(pl.col(ROW).is_null())
    try:
        frame = frame.sql(f"SELECT *, ({condition}\n) AS {_MET} FROM self")
        if frame.collect_schema()[_MET] != pl.Boolean:
            raise _refusal(condition, "it is not true or false")
        if not frame.select(pl.col(_MET).any()).collect().item():
            note(f"no row meets --where {condition!r}")
    except pl.exceptions.PolarsError as error:
        refusal = _refusal(condition, engine_words(error))
        for name in text:
            word = column(name).str.strip_chars().cast(pl.Float64, strict=False).is_null()
            places = source.find(name, word & ~column(name).is_in(MISSING))
            if places and source.find(name, ~word):
                refusal.add_note(f"{places[0]} makes {name!r} text")
        raise refusal from error
    restored = frame.filter(met).with_columns(pl.col(c).alias(name) for c, name in saved.items())
    return replace(source, frame=restored.drop(_MET, *saved))


def _refusal(condition: str, cause: str) -> EvalError:
    return EvalError(
        f"--where {condition!r} cannot be applied: {cause}; "
        "write a SQL condition, such as \"country = 'DE' AND amount > 100\""
    )
