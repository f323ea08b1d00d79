"""One run of a command: from its options to the table it reads and the result it writes."""

import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import polars as pl

from polars_eval._cli import options, output, sigterm, unanswered
from polars_eval._cli.faults import located
from polars_eval._cli.folding import fold
from polars_eval._cli.formats import blame, open_files
from polars_eval._cli.inputs import load, reading_of
from polars_eval._cli.paths import File, find_files, refuse_repeats
from polars_eval._cli.table import typed
from polars_eval._cli.terminal import progress
from polars_eval._cli.uses import Kind, Reading, Use
from polars_eval._cli.wording import in_flags
from polars_eval._errors import EvalError
from polars_eval._inputs.costs import COST_OPTIONS
from polars_eval._inputs.counts import EVAL_COUNT, EVAL_DIGITS
from polars_eval._inputs.labels import is_text
from polars_eval._options import as_list
from polars_eval._report.files import check_target, whole_file

_AMOUNTS = ("weight", "count", "mean", "threshold", "threshold_a", "threshold_b", *COST_OPTIONS)
# A column named by two options is read for the later one.
_KINDS: dict[str, Kind] = {
    "by": "group",
    "stratify": "group",
    "slice": "group",
    "cluster": "id",
    "groups": "id",
    "key": "id",
    "y_true": "label",
    "y_pred": "label",
    "a": "label",
    "b": "label",
    "y_score": "number",
    "scores": "numbers",
    **dict.fromkeys(_AMOUNTS, "number"),
}
_ALWAYS_SEVERAL = ("files", "labels", "truth_columns", *options.READING)
_PRICES = {
    "actual": Use("costs", "label"),
    "predicted": Use("costs", "label"),
    "cost": Use("costs", "number"),
}


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    """Keep the options that were passed, a repeatable one as a list only if it was repeated."""
    passed = {name: value for name, value in values.items() if value not in (None, (), {})}
    for name, value in passed.items():
        if isinstance(value, tuple) and name not in _ALWAYS_SEVERAL:
            passed[name] = value[0] if len(value) == 1 else list(value)
    return passed


def column_uses(arguments: Mapping[str, Any], **kinds: Kind) -> dict[str, Use]:
    """List the columns that the arguments name. `kinds` overrides what an option expects."""
    named = {
        name: Use(option, kind)
        for option, kind in (_KINDS | kinds).items()
        for name in as_list(arguments.get(option))
        if isinstance(name, str)
    }
    class_scores = arguments.get("class_score", {}).values()
    named |= dict.fromkeys(class_scores, Use("class_score", "number"))
    if {"y_true", "y_score"} & arguments.keys():
        taken = set(map(fold, named))
        for option, name in (("count", EVAL_COUNT), ("digits", EVAL_DIGITS)):
            if name not in taken and not (option == "count" and option in arguments):
                named[name] = Use(option, "number", optional=True)
    return named


@dataclass(frozen=True)
class Job:
    """The input, ready to evaluate."""

    frame: pl.LazyFrame
    arguments: dict[str, Any]
    """The options that are the verb's own, with labels in the type of the label column."""
    step: Callable[[str], None]
    """Names the current step for the progress line."""
    scratch: Path
    """A folder that is removed afterwards."""


@contextmanager
def start(
    passed: Mapping[str, Any],
    uses: Mapping[str, Use],
    *,
    type_all: bool = False,
    is_macro: bool = False,
) -> Iterator[Job]:
    """Open the input. `type_all` also converts the CSV columns that no option names.

    `is_macro` says that the result averages over the classes, each with an equal share.
    """
    passed, uses = dict(passed), dict(uses)
    with _scratch() as scratch, progress() as step:
        step("Reading")
        files, labels, prices = (
            find_files(patterns, scratch)
            for patterns in (passed["files"], *(as_list(passed.get(o)) for o in ("truth", "costs")))
        )
        refuse_repeats(files + labels)
        if target := passed.get("output"):
            check_target(target)
            if target.exists() and any(target.samefile(f.path) for f in files + labels + prices):
                raise EvalError(f"{target} is an input file; write the result to another file")
        try:
            source = load(files, labels, passed, uses, type_all=type_all)
            shared = (
                "files",
                "keeps_strays",
                *options.SELECTING,
                *options.READING,
                *options.WRITING,
            )
            arguments = {name: value for name, value in passed.items() if name not in shared}
            if prices:
                arguments["costs"] = _read_prices(prices, reading_of(passed))
            frame, arguments = source.table, _with_typed_labels(source.table, arguments)
            if "unanswered" in passed:
                frame, arguments = unanswered.as_wrong(frame, arguments, uses, is_macro=is_macro)
            step("Evaluating")
            try:
                yield Job(frame, arguments, step, scratch)
            except EvalError as error:
                if prices and error.argument == "costs":
                    error.add_note(prices[0].name)
                raise located(error, source, arguments) from None
        except EvalError as error:
            raise EvalError(in_flags(error, uses)) from error
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            blame(files + labels, uses, reading_of(passed))
            raise


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder, sigterm.unfinished(Path(folder)):
        yield Path(folder)


@contextmanager
def writing(target: Path) -> Iterator[IO[bytes]]:
    """Open a file that appears whole or not at all, even if the command is told to end."""
    with whole_file(target) as stream:
        opened = Path(stream.name)
        with nullcontext() if opened == target else sigterm.unfinished(opened):
            yield stream


def _read_prices(files: list[File], reading: Reading) -> pl.DataFrame:
    own = Reading(decimal=reading.decimal, encoding=reading.encoding)
    return typed(open_files(files, _PRICES, own), _PRICES, own).table.collect()


def _with_typed_labels(frame: pl.LazyFrame, arguments: dict[str, Any]) -> dict[str, Any]:
    dtype = frame.collect_schema().get(arguments.get("y_true", ""))
    dtype = getattr(dtype, "inner", dtype)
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
    default_format: str = "table",
    keeps_rows: bool = False,
) -> None:
    """Compute a table and write it. With `keeps_rows` it is the input, with columns added."""
    target, style = passed.get("output"), output.style_of(passed, default_format)
    # From CSV to CSV, the other columns pass through exactly as they were written.
    type_all, is_macro = keeps_rows and style.kind != "csv", passed.get("average") == "macro"
    with start(passed, uses, type_all=type_all, is_macro=is_macro) as job:
        result = compute(job)
        if target is not None:
            with writing(target) as stream:
                output.write(result, stream, style)
            return
        finished = result.collect()  # so that an error comes before any output
    output.write(finished.lazy(), sys.stdout.buffer, style)
    sys.stdout.buffer.flush()
