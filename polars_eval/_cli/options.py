"""Every option, under the name of the verbs' parameter that it fills."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from polars_eval._cli.output import FORMATS


def number_or_text(text: str) -> int | float | str:
    """Read an option that takes a number or else a name."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def _pairs(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = {}
    for pair in given:
        name, sign, value = (part.strip() for part in pair.rpartition("="))
        if not (name and sign):
            raise click.BadParameter(f"{pair!r} is not of the form NAME=VALUE")
        if name in pairs:
            raise click.BadParameter(f"{name!r} is given twice")
        pairs[name] = value
    return pairs


def _bounds(ctx: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
    return {k: click.FLOAT(v, option, ctx) for k, v in _pairs(ctx, option, given).items()}


def _separator(_: click.Context, __: click.Parameter, given: str | None) -> str | None:
    if given in ("tab", "\\t"):
        return "\t"
    if given is not None and len(given.encode()) != 1:
        raise click.BadParameter("give one character, or 'tab'")
    return given


def _names(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name.strip() for row in csv.reader(given) for name in row)


def _header(text: str) -> dict[str, Any]:
    return {"metavar": "A,B,...", "multiple": True, "callback": _names, "help": text}


def _column(text: str, *, multiple: bool = False) -> dict[str, Any]:
    return {"metavar": "COL", "help": text, "multiple": multiple}


def _amount(text: str, *, multiple: bool = False) -> dict[str, Any]:
    return {"metavar": "NUM|COL", "type": number_or_text, "help": text, "multiple": multiple}


def _limit(text: str) -> dict[str, Any]:
    return {"metavar": "NAME=NUM", "multiple": True, "callback": _bounds, "help": text}


_OPTIONS: dict[str, dict[str, Any]] = {
    "y_true": _column("The labels.  [default: y_true]"),
    "y_pred": _column("Predicted classes. Repeat for several models.", multiple=True),
    "y_score": _column("Scores, higher for positive. Repeat for several models.", multiple=True),
    "a": _column("The first model. Or give --y-score or --y-pred twice."),
    "b": _column("The second model."),
    "scores": _column(
        "Lists with a score for each class. Repeat for several models.", multiple=True
    ),
    "class_score": {
        "metavar": "CLASS=COL",
        "multiple": True,
        "callback": _pairs,
        "help": "One class's scores, when there are more than two. Repeat for each.",
    },
    "pos_label": {"metavar": "LABEL", "help": "The positive class, unless labels are 0/1."},
    "labels": {
        "metavar": "LABEL",
        "multiple": True,
        "help": "One of the classes. Any other prediction is wrong. Repeat for each.",
    },
    "threshold": _amount(
        "Predict positive from this score up; one, or one a model.", multiple=True
    ),
    "threshold_a": _amount("The first model's threshold."),
    "threshold_b": _amount("The second model's threshold."),
    "weight": _column("Row weights."),
    "count": _column("How many identical rows each stands for.  [default: eval_count, if present]"),
    "mean": _column(
        "Keep this column's mean, for use as a cost. Repeat for several.", multiple=True
    ),
    "digits": {
        "metavar": "NUM|all",
        "type": number_or_text,
        "default": 3,
        "show_default": True,
        "help": "How many significant digits of a score to keep, from 1 to 6.",
    },
    "bounds": {"is_flag": True, "help": "Add the area with all tied pairs lost, and all won."},
    "by": _column(
        "Evaluate each group, or each 'week(COL)' or 'month(COL)' of dates. Repeat for several.",
        multiple=True,
    ),
    "cluster": _column("The unit, such as a customer, whose rows are not independent."),
    "slice": _column("The column, or 'week(COL)' or 'month(COL)', whose values are compared."),
    "reference": {
        "metavar": "VALUE",
        "multiple": True,
        "help": "Compare with this slice, not with all other rows. Repeat for several.",
    },
    "where": {"metavar": "SQL", "help": "Use only the rows that meet this condition."},
    "truth": {
        "metavar": "FILE",
        "help": "Take --y-true from this file, matched by --on or --row-order.",
    },
    "on": _column("The key that FILES share with --truth. Repeat for several.", multiple=True),
    "row_order": {"is_flag": True, "help": "Match FILES to --truth row by row, not by a key."},
    "truth_columns": _header("The names of the columns of --truth, if it has no header."),
    "unanswered": {
        "type": click.Choice(["wrong"]),
        "help": "Count a labelled row with no prediction as a wrong answer.",
    },
    "tp_cost": _amount("What a true positive costs."),
    "fp_cost": _amount("What a false positive costs."),
    "fn_cost": _amount("What a false negative costs."),
    "tn_cost": _amount("What a true negative costs."),
    "costs": {"metavar": "FILE", "help": "For any classes: a table actual, predicted, cost."},
    "metric": {"metavar": "NAME", "help": "The metric, such as f1, auc or total_cost."},
    "at_least": _limit("An inclusive lower bound. Repeat for several."),
    "at_most": _limit("An inclusive upper bound. Repeat for several."),
    "max_dropped": {
        "type": float,
        "metavar": "SHARE",
        "help": "The largest share of rows that may lack a label or a prediction.",
    },
    "at": {"type": float, "multiple": True, "help": "Report only this threshold. Repeat for more."},
    "average": {"metavar": "KIND", "help": "binary, or for any classes macro, micro or weighted."},
    "top_k": {"type": int, "help": "How many of the highest scores count as a hit."},
    "per_label": {"is_flag": True, "help": "Give a row for each label."},
    "normalize": {"metavar": "KIND", "help": "What shares are of: all, actual or predicted."},
    "wide": {"is_flag": True, "help": "Draw the matrix, with a column for each predicted class."},
    "select": {
        "metavar": "NAME",
        "multiple": True,
        "help": "Compute only this column of the result. Repeat for more.",
    },
    "kappa_weights": {"metavar": "KIND", "help": "For ordered classes: linear or quadratic."},
    "beta": {"type": float, "help": "How much more recall matters than precision in fbeta."},
    "zero_division": {"type": float, "help": "What an undefined value counts as in an average."},
    "max_fpr": {"type": float, "help": "Also measure the curve up to this false positive rate."},
    "min_tpr": {"type": float, "help": "Also measure the curve from this true positive rate."},
    "resolution": {"type": int, "help": "Pool scores into this many buckets, in constant memory."},
    "bins": {"type": int, "help": "The number of bins."},
    "strategy": {"metavar": "KIND", "help": "Bins of equal width or count: uniform or quantile."},
    "edges": {"type": float, "multiple": True, "help": "Where two bins meet. Repeat for more."},
    "level": {"type": float, "help": "The confidence level."},
    "method": {"metavar": "NAME", "help": "The interval or test, if not the metric's usual one."},
    "adjust": {"metavar": "holm|none", "help": "Correct the p-values for their number, or none."},
    "tolerance": {"type": float, "help": "The largest change that does not count as drift."},
    "details": {"is_flag": True, "help": "Add the figures behind the verdict."},
    "cross_fit": {"type": int, "help": "Also judge the choice on this many held-out folds."},
    "resamples": {"type": int, "help": "The bootstrap's number of draws."},
    "k": {"metavar": "NUM|loo", "type": number_or_text, "help": "The number of folds."},
    "test": {"type": float, "help": "The fraction of rows to test on."},
    "validation": {"type": float, "help": "The fraction of rows to validate on."},
    "repeats": {"type": int, "help": "Stack this many copies, each split anew."},
    "replace": {"is_flag": True, "help": "Draw the training rows with replacement."},
    "stable": {"is_flag": True, "help": "Assign by hash alone, so that no row ever moves."},
    "stratify": _column("Give each value of this column an equal share.", multiple=True),
    "groups": _column("Keep rows with the same value together.", multiple=True),
    "key": _column("Identify rows by this column, not by position.", multiple=True),
    "seed": {"type": int, "help": "Chooses among the random outcomes."},
    "weight_kind": {"metavar": "KIND", "help": "What the weights are: counts or importance."},
    "results": {"is_flag": True, "help": "FILES hold finished results: check their own columns."},
    "title": {"help": "The report's heading."},
    "format": {"type": click.Choice(FORMATS), "help": "By default, what the output's suffix says."},
    "output": {"type": click.Path(path_type=Path), "metavar": "FILE", "help": "Write here."},
    "escape_formulas": {"help": "In CSV, put ' before text that a spreadsheet would run."},
    "separator": {"metavar": "CHAR", "callback": _separator, "help": "A CSV file's separator."},
    "decimal": {"type": click.Choice([".", ","]), "help": "A CSV file's decimal mark."},
    "encoding": {"metavar": "NAME", "help": "A text file's encoding, such as cp1251."},
    "null": {"metavar": "TEXT", "multiple": True, "help": "Another way that missing is spelled."},
    "as_text": _column("Take this column exactly as it is written.", multiple=True),
    "columns": _header("The names of the columns, if FILES have no header."),
    "quotes": {
        "type": click.Choice(["csv", "text"]),
        "help": 'Whether a " encloses a cell, or is text like any other.',
    },
    "row_names": {"is_flag": True, "help": "Each row begins with a name that the header lacks."},
    "sheet": {
        "metavar": "NAME",
        "multiple": True,
        "help": "The sheet to read. Repeat if the workbooks name it differently.",
    },
}
_FLAGS = {
    "output": ["-o", "--output"],
    "k": ["-k", "--k"],
    "escape_formulas": ["--escape-formulas/--no-escape-formulas"],
}
OF_CLASS_SCORES: dict[str, dict[str, Any]] = {
    "scores": {},
    "class_score": {"help": "One class's scores, in place of --scores. Repeat for each."},
    "labels": {"help": "The class of each position in --scores, if not 0, 1, ... Repeat for each."},
}
"""The changes for a command that takes a score for each class."""
NAMES = tuple(_OPTIONS)
READING = (
    *("separator", "decimal", "encoding", "null", "as_text"),
    *("columns", "quotes", "row_names", "sheet"),
)
JOINING = ("truth", "on", "row_order", "truth_columns")
SELECTING = ("where", *JOINING, "unanswered")
WRITING = ("format", "output", "escape_formulas")


def _once(_: click.Context, __: click.Parameter, given: tuple[Any, ...]) -> Any:
    if len(given) > 1:
        raise click.BadParameter("it is given more than once, but takes one value")
    return given[0] if given else None


def parameters(names: Iterable[str], **changes: dict[str, Any]) -> list[click.Parameter]:
    """Build the FILE argument and those of the named options that the command line has."""
    wanted = set(names)
    built: list[click.Parameter] = [click.Argument(["files"], nargs=-1, required=True)]
    for name in filter(wanted.__contains__, _OPTIONS):
        settings = _OPTIONS[name] | changes.get(name, {})
        if (
            settings.get("metavar") in ("COL", "SQL") and not settings.get("multiple")
        ) or name == "truth":
            # Click would keep the last of two and drop the first without a word.
            settings |= {"multiple": True, "callback": _once}
        built.append(click.Option(_FLAGS.get(name, [f"--{name.replace('_', '-')}"]), **settings))
    return built
