"""From a command's options to its table: open, join, filter and type."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from polars_eval._cli.flags import READING, Options
from polars_eval._cli.messages import note
from polars_eval._errors import EvalError
from polars_eval._inputs.costs import COST_OPTIONS
from polars_eval._inputs.counts import EVAL_COUNT, EVAL_DIGITS
from polars_eval._inputs.labels import may_have_fractions
from polars_eval._inputs.scores import OUTPUTS
from polars_eval._options import as_list
from polars_eval._readers import where
from polars_eval._readers.column_types import read_period, with_period, with_types
from polars_eval._readers.files import InputFile
from polars_eval._readers.formats import open_files
from polars_eval._readers.label_join import join_labels
from polars_eval._readers.source import (
    MODEL_OPTIONS,
    ROW,
    CellKind,
    ReadOptions,
    Source,
    Wanted,
    column,
    normalized,
)

UNNAMED_SCORE = "__eval_score"
"""Stands for the score's column, in the options and the wanted columns, if the user named none."""
DEFAULT_OUTPUTS = {
    "y_score": Wanted("y_score", "number", optional=True),
    "y_pred": Wanted("y_pred", "label", optional=True),
}
_GROUPING = ("cluster", "slice", "period", "by")
"""The options that may name a period of dates."""
_AMOUNTS = ("weight", "count", "mean", "threshold", "threshold_a", "threshold_b", *COST_OPTIONS)
# A column named by two options is read for the later one.
_KINDS: dict[str, CellKind] = {
    **dict.fromkeys(("by", "stratify", "slice", "period", "features", "split"), "group"),
    **dict.fromkeys(("cluster", "groups", "key"), "id"),
    **dict.fromkeys(("y_true", "y_pred", "a", "b", "proxy"), "label"),
    "y_score": "number",
    "scores": "numbers",
    **dict.fromkeys(_AMOUNTS, "number"),
}


def wanted_columns(passed: Options, **kinds: CellKind) -> dict[str, Wanted]:
    """List the columns that the options name. `kinds` overrides what an option expects."""
    wanted = {
        name: Wanted(option, kind)
        for option, kind in (_KINDS | kinds).items()
        for name in as_list(passed.get(option))
        if isinstance(name, str)
    }
    class_scores = passed.get("class_score", {}).values()
    wanted |= dict.fromkeys(class_scores, Wanted("class_score", "number"))
    if "y_true" in passed or "y_score" in passed:  # the input may be a tally
        taken = set(map(normalized, wanted))
        if EVAL_COUNT not in taken and "count" not in passed:
            wanted[EVAL_COUNT] = Wanted("count", "number", optional=True)
        if EVAL_DIGITS not in taken:
            wanted[EVAL_DIGITS] = Wanted("digits", "number", optional=True)
    return wanted


def read_options(passed: Options) -> ReadOptions:
    names = (*READING, "row_order", "labels", "keeps_strays")
    return ReadOptions(**{name: passed[name] for name in names if name in passed}, note=note)


def load(
    files: Sequence[InputFile],
    truth_files: Sequence[InputFile],
    passed: Options,
    wanted: dict[str, Wanted],
    *,
    type_all: bool,
) -> Source:
    """Read the table. Where that settles a column's name, update `passed` and `wanted`."""
    reading, condition = read_options(passed), passed.get("where")
    _check_matching(passed)
    _refuse_against_itself(passed, files)
    keys = {name: option for option in _GROUPING for name in as_list(passed.get(option))}
    periods = {name: period for name in keys if (period := read_period(name))}
    to_open = {
        **dict.fromkeys(reading.as_text, Wanted("as_text", "other")),
        **{p.of: Wanted(keys[name], "other", optional=True) for name, p in periods.items()},
        **(where.columns_in(condition) if condition is not None else {}),
        **dict.fromkeys(as_list(passed.get("on")), Wanted("on", "id")),
        **wanted,
        **{name: Wanted(keys[name], "group", optional=True) for name in periods},
    }
    if to_open.pop(UNNAMED_SCORE, None):
        to_open = dict.fromkeys(OUTPUTS, Wanted("y_score", "other", optional=True)) | to_open
    source = open_files(files, to_open, reading)
    if UNNAMED_SCORE in wanted:
        score = _default_score(source, reading)
        passed |= {option: score for option, value in passed.items() if value == UNNAMED_SCORE}
        to_open[score] = wanted[score] = wanted.pop(UNNAMED_SCORE)
    if truth_files:
        header = passed.get("truth_columns", ())
        of_truth = replace(reading, columns=header, columns_flag="--truth-columns")
        truth = open_files(truth_files, to_open, of_truth)
        label = passed["y_true"]
        if to_open[label].option in MODEL_OPTIONS:  # both files call their column the same
            _rename_label(passed, wanted, keys)
            reading = read_options(passed)
        on = as_list(passed.get("on"))
        source = join_labels(source, truth, on, label, passed["y_true"], to_open, reading)
    for name in reading.as_text:
        source.require("as_text", name)
    if condition is not None:
        source = where.filtered(source, condition, reading)
    names = source.schema
    for name, period in periods.items():
        if name not in names:
            source = with_period(source, keys[name], name, period, reading)
    present = {name: want for name, want in wanted.items() if not want.optional or name in names}
    unnamed = dict.fromkeys(names, Wanted("file", "other")) if type_all else {}
    source = with_types(source, unnamed | present, reading)
    return _with_unpredicted_amounts(source, present, passed) if truth_files else source


def _check_matching(passed: Mapping[str, Any]) -> None:
    ways = [option for option in ("on", "row_order") if passed.get(option)]
    if "truth" not in passed and (ways or "truth_columns" in passed):
        raise EvalError("there is no file of labels to match; name it with --truth")
    if "truth" in passed and "proxy" in passed:
        raise EvalError(
            "--truth keeps only the rows that have a true label, and --proxy needs the others too; "
            "put the labels in the same file, blank where there is none"
        )
    if "truth" in passed and len(ways) != 1:
        raise EvalError(
            "--truth is matched in one of two ways; pass --on KEY for a key that the files share, "
            "or --row-order if they have the same rows in the same order"
        )


def _refuse_against_itself(passed: Options, files: Sequence[InputFile]) -> None:
    """Several files are stacked, so a name cannot mean one file's column and then another's."""
    models = [name for option in MODEL_OPTIONS for name in as_list(passed.get(option))]
    same_threshold = passed.get("threshold_a") == passed.get("threshold_b")
    if passed.get("y_true") in models and "truth" not in passed:
        name = passed["y_true"]
    elif "a" in passed and passed["a"] == passed["b"] and same_threshold:
        name = passed["a"]
    else:
        return
    if len(files) == 1:
        raise EvalError(f"column {name!r} is judged against itself; name two columns")
    raise EvalError(
        f"column {name!r} would be judged against itself, as {files[0].name} and {files[1].name} "
        "are stacked; name two columns, or join a file of labels with --truth FILE --on KEY"
    )


def _default_score(source: Source, reading: ReadOptions) -> str:
    """Choose as the verbs would, which must be done before the cells of a CSV file are typed."""
    if "y_pred" not in source.schema:
        return "y_score"
    typed = with_types(source, {"y_pred": Wanted("y_pred", "other")}, reading)
    if not may_have_fractions(typed.schema["y_pred"]):
        return "y_score"  # if there is none, the error says what hard predictions lack
    if "y_score" not in source.schema:
        return "y_pred"
    if rows := typed.find("y_pred", pl.col("y_pred").cast(pl.Float64).fill_nan(0) % 1 > 0):
        raise EvalError(
            f"{rows[0]}: column 'y_pred' holds a fraction, so it could be the score as well as "
            "'y_score'; name the one that you mean, as in --y-score y_score"
        )
    return "y_score"


def _rename_label(passed: Options, wanted: dict[str, Wanted], keys: Iterable[str]) -> None:
    """Call the column of labels `label (truth)`, apart from predictions of the same name."""
    written = passed["y_true"]
    name = passed["y_true"] = f"{written} (truth)"
    in_condition = where.columns_in(passed["where"]) if "where" in passed else ()
    if normalized(written) in map(normalized, [*keys, *in_condition]):
        raise EvalError(
            f"{written!r} names both the labels and the predictions; to choose or group rows "
            f'by the labels write "{name}", or else rename the predictions'
        )
    wanted[name] = Wanted("y_true", "label")
    if written in passed.get("as_text", ()):
        passed["as_text"] += (name,)


def _with_unpredicted_amounts(source: Source, wanted: dict[str, Wanted], passed: Options) -> Source:
    """A row with no prediction must not be refused for its weight, say, unless the row counts."""
    is_absent, amounts = pl.col(ROW).is_null(), []
    for name, want in wanted.items():
        weighs = want.option in ("weight", "count")
        if name in source.from_truth or not (weighs or want.option.startswith("threshold")):
            continue
        if weighs and "unanswered" in passed and source.first(is_absent, is_absent):
            raise EvalError(
                f"the rows that {source.origin(name)} lacks have no {name!r} to count as wrong "
                "with; put that column in the file of labels"
            )
        amounts.append(pl.when(is_absent).then(1).otherwise(column(name)).alias(name))
    return source.with_columns(amounts)
