"""One run of a command: from its options to the table it reads and the result it writes."""

import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from polars_eval._cli import options, output
from polars_eval._cli.sources import find_files, open_files
from polars_eval._cli.table import Kind, Reading, Use, typed
from polars_eval._cli.terminal import progress
from polars_eval._cli.wording import in_flags
from polars_eval._engines.polars.engine import LazyEngine
from polars_eval._errors import EvalError, amended, error_part, listing
from polars_eval._inputs.costs import COST_OPTIONS
from polars_eval._inputs.labels import NOT_LISTED, is_text
from polars_eval._options import as_list
from polars_eval._report.files import check_target, whole_file

_AMOUNTS = ("weight", "threshold", "threshold_a", "threshold_b", *COST_OPTIONS)
# A column named by two options is read for the later one.
_KINDS: dict[str, Kind] = {
    "by": "group",
    "stratify": "group",
    "groups": "id",
    "key": "id",
    "y_true": "label",
    "y_pred": "label",
    "a": "label",
    "b": "label",
    "y_score": "number",
    **dict.fromkeys(_AMOUNTS, "number"),
}
_PRICES = {
    "actual": Use("costs", "label"),
    "predicted": Use("costs", "label"),
    "cost": Use("costs", "number"),
}


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    """Keep the options that were passed, a repeatable one as a list only if it was repeated."""
    passed = {name: value for name, value in values.items() if value not in (None, (), {})}
    for name, value in passed.items():
        if isinstance(value, tuple) and name not in ("files", "labels", *options.READING):
            passed[name] = value[0] if len(value) == 1 else list(value)
    return passed


def column_uses(arguments: Mapping[str, Any], **kinds: Kind) -> dict[str, Use]:
    """List the columns that the arguments name. `kinds` overrides what an option expects."""
    return {
        name: Use(option, kind)
        for option, kind in (_KINDS | kinds).items()
        for name in as_list(arguments.get(option))
        if isinstance(name, str)
    }


@dataclass(frozen=True)
class Job:
    """The input, ready to evaluate."""

    frame: pl.LazyFrame
    arguments: dict[str, Any]
    """The options that are the verb's own, with labels in the type of the label column."""
    step: Callable[[str], None]
    """Names the current step for the progress line."""


@contextmanager
def start(
    passed: Mapping[str, Any], uses: Mapping[str, Use], *, type_all: bool = False
) -> Iterator[Job]:
    """Open the input. `type_all` also converts the CSV columns that no option names."""
    with tempfile.TemporaryDirectory() as scratch, progress() as step:
        step("Reading")
        files = find_files(passed["files"], Path(scratch))
        prices = find_files(as_list(passed.get("costs")), Path(scratch))
        if target := passed.get("output"):
            check_target(target)
            if target.exists() and any(target.samefile(file) for file in files + prices):
                raise EvalError(f"{target} is an input file; write the result to another file")
        reading = Reading(passed.get("decimal"), passed.get("null", ()), passed.get("as_text", ()))
        wanted = [*uses, *reading.as_text]
        source = open_files(files, wanted, passed.get("encoding"), passed.get("separator"))
        uses = {n: use for n, use in uses.items() if not use.optional or n in source.names()}
        if type_all:
            uses = {**dict.fromkeys(source.names(), Use("file", "other")), **uses}
        frame = typed(source, uses, reading)
        shared = ("files", *options.READING, *options.WRITING)
        arguments = {name: value for name, value in passed.items() if name not in shared}
        if prices:
            table = open_files(prices, _PRICES, passed.get("encoding"), None)
            arguments["costs"] = typed(table, _PRICES, Reading(reading.decimal)).collect()
        step("Evaluating")
        try:
            yield Job(frame, _with_typed_labels(frame, arguments), step)
        except EvalError as error:
            if (
                error_part(error, "seen") == NOT_LISTED
            ):  # a verb does not read a lazy frame to list them
                engine = LazyEngine(frame)
                seen = engine.labels(engine.column("y_true", error.column))
                error = amended(error, seen=listing(seen))
            raise EvalError(in_flags(error, uses)) from error


def _with_typed_labels(frame: pl.LazyFrame, arguments: dict[str, Any]) -> dict[str, Any]:
    dtype = frame.collect_schema().get(arguments.get("y_true", ""))
    if dtype is None or is_text(dtype):
        return arguments

    def label(text: str) -> Any:
        return {"true": True, "false": False}.get(text.lower(), options.number_or_text(text))

    if "pos_label" in arguments:
        arguments["pos_label"] = label(arguments["pos_label"])
    if "labels" in arguments:
        arguments["labels"] = [label(text) for text in arguments["labels"]]
    if "class_score" in arguments:
        arguments["class_score"] = {label(k): v for k, v in arguments["class_score"].items()}
    return arguments


def deliver(
    passed: Mapping[str, Any],
    uses: Mapping[str, Use],
    compute: Callable[[Job], pl.LazyFrame],
    *,
    keeps_rows: bool = False,
) -> None:
    """Compute a table and write it. With `keeps_rows` it is the input, with columns added."""
    target = passed.get("output")
    kind = output.format_for(target, passed.get("format"), "csv" if keeps_rows else "table")
    if kind == "parquet" and target is None:
        raise EvalError("Parquet is not text; name a file with -o")
    escape = passed["escape_formulas"]
    # From CSV to CSV, the other columns pass through exactly as they were written.
    with start(passed, uses, type_all=keeps_rows and kind != "csv") as job:
        result = compute(job)
        if target is not None:
            with whole_file(target) as stream:
                output.write(result, stream, kind, escape_formulas=escape)
            return
        finished = result.collect()  # so that an error comes before any output
    output.write(finished.lazy(), sys.stdout.buffer, kind, escape_formulas=escape)
    sys.stdout.buffer.flush()
