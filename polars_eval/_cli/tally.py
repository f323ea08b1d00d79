"""The `tally` command, whose result is data to store rather than a table to read."""

import inspect
from pathlib import Path
from typing import Any

import click
import polars as pl

import polars_eval as pe
from polars_eval._cli import options, output
from polars_eval._cli.formats import open_files
from polars_eval._cli.job import Job, column_uses, deliver, given
from polars_eval._cli.paths import File
from polars_eval._cli.table import typed
from polars_eval._cli.uses import Reading, Use
from polars_eval._errors import EvalError
from polars_eval._inputs.labels import is_text
from polars_eval._options import as_list

_FIX = "write it as Parquet, with -o tally.parquet"


def _run(**values: Any) -> None:
    passed = given(values)
    passed.setdefault("y_true", "y_true")
    if "unanswered" in passed:
        raise EvalError(
            "a tally keeps the unanswered rows; pass --unanswered to the command that reads it"
        )
    if passed["digits"] == "all":
        passed["digits"] = None
    uses = column_uses(passed)
    if not {"y_score", "y_pred"} & set(passed):
        uses["y_score"] = Use("y_score", "number", optional=True)
        uses["y_pred"] = Use("y_pred", "label", optional=True)
    style = output.style_of(passed, "csv")
    target = passed.get("output")
    if target and style.kind == "table":
        raise EvalError(f"a table is rounded, and cannot be read back as a tally; {_FIX}")

    def compute(job: Job) -> pl.LazyFrame:
        result = pe.tally(job.frame, **job.arguments).collect()
        if style.kind != "table":
            trial = job.scratch / f"tally{''.join(target.suffixes[-2:]) if target else ''}"
            _try_reading_back(result, trial, style, as_list(passed.get("by")))
        return result.lazy()

    deliver(passed | {"keeps_strays": True}, uses, compute, default_format="csv")


def _try_reading_back(tally: pl.DataFrame, file: Path, style: output.Style, by: list[str]) -> None:
    """Raise unless the other commands would find the same values in such a file."""
    with file.open("wb") as stream:
        output.write(tally.lazy(), stream, style)
    uses = dict.fromkeys(tally.columns, Use("tally", "number"))
    uses |= dict.fromkeys(by, Use("by", "group"))
    uses |= {name: Use(name, "label") for name in ("y_true", "y_pred") if name in tally}
    # Labels that look alike were the same in the rows, so they are no fault of the format.
    classes = tally["y_true"].cast(pl.String).drop_nulls().unique()
    reading = Reading(labels=tuple(classes), keeps_strays=True)
    cannot = f"as {style.kind.upper()}, this tally would not read back the same"
    for written in tally if style.kind == "csv" and style.escape_formulas else ():
        for text in output.formulas(written).head(1):
            raise EvalError(f"a spreadsheet would run {text!r} in a tally's CSV; {_FIX}")
    try:
        found = typed(open_files([File(file, "it")], uses, reading), uses, reading).table.collect()
    except EvalError as error:
        raise EvalError(f"{cannot} ({str(error).rpartition('; ')[0]}); {_FIX}") from error
    if found.height != tally.height:
        raise EvalError(f"{cannot}; {_FIX}")
    for written in tally:
        for value in _changed(written, found[written.name]).head(1):
            raise EvalError(f"{cannot} (column {written.name!r} holds {value!r}); {_FIX}")


def _changed(written: pl.Series, found: pl.Series) -> pl.Series:
    if written.dtype.is_temporal():  # whose ISO text has all of it
        return written.filter(written.is_null() != found.is_null())
    dtype = pl.String if is_text(written.dtype) else written.dtype
    return written.filter(written.cast(dtype).ne_missing(found.cast(dtype, strict=False)))


command = click.Command(
    "tally",
    callback=_run,
    params=options.parameters(
        [
            *inspect.signature(pe.tally).parameters,
            *options.SELECTING,
            *options.READING,
            *options.WRITING,
        ],
        y_score={"multiple": False, "help": "Scores, higher for positive."},
        y_pred={"multiple": False, "help": "Predicted classes."},
        escape_formulas={
            "default": True,
            "help": "In CSV, refuse text that a spreadsheet would run.",
        },
    ),
    help="Shrink predictions to counted rows, which every other command can read.",
)
