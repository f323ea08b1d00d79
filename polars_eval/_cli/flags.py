"""Every option, under the name of the verbs' parameter that it fills, and commands of them."""

import csv
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import click

from polars_eval._cli.output import FORMATS

Options: TypeAlias = dict[str, Any]
"""The options that were passed, by their parameters' names."""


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
    pairs = _pairs(ctx, option, given)
    return {name: click.FLOAT(value, option, ctx) for name, value in pairs.items()}


def _separator(_: click.Context, __: click.Parameter, given: str | None) -> str | None:
    if given in ("tab", "\\t"):
        return "\t"
    if given is not None and len(given.encode()) != 1:
        raise click.BadParameter("give one character, or 'tab'")
    return given


def _names(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name.strip() for row in csv.reader(given) for name in row)


def _once(_: click.Context, __: click.Parameter, given: tuple[Any, ...]) -> Any:
    if len(given) > 1:
        raise click.BadParameter("it is given more than once, but takes one value")
    return given[0] if given else None


def _option(text: str, **settings: Any) -> dict[str, Any]:
    return {"help": text, **settings}


_repeated = partial(_option, multiple=True)
_column = partial(_option, metavar="COL")
_columns = partial(_repeated, metavar="COL")
_amount = partial(_option, metavar="NUM|COL", type=number_or_text)
_amounts = partial(_amount, multiple=True)
_header = partial(_repeated, metavar="A,B,...", callback=_names)
_limit = partial(_repeated, metavar="NAME=NUM", callback=_bounds)

OPTIONS: dict[str, dict[str, Any]] = {
    "y_true": _column("The labels.  [default: y_true]"),
    "y_pred": _columns("Predicted classes. Repeat for several models."),
    "y_score": _columns("Scores, higher for positive. Repeat for several models."),
    "a": _column("The first model. Or give --y-score or --y-pred twice."),
    "b": _column("The second model."),
    "scores": _columns("Lists with a score for each class. Repeat for several models."),
    "class_score": {
        "metavar": "CLASS=COL",
        "multiple": True,
        "callback": _pairs,
        "help": "One class's scores, when there are more than two. Repeat for each.",
    },
    "pos_label": {"metavar": "LABEL", "help": "The positive class, unless labels are 0/1."},
    "labels": _repeated(
        "One of the classes. Any other prediction is wrong. Repeat for each.", metavar="LABEL"
    ),
    "threshold": _amounts("Predict positive from this score up; one, or one a model."),
    "threshold_a": _amount("The first model's threshold."),
    "threshold_b": _amount("The second model's threshold."),
    "weight": _column("Row weights."),
    "count": _column("How many identical rows each stands for.  [default: eval_count, if present]"),
    "mean": _columns("Keep this column's mean, for use as a cost. Repeat for several."),
    "digits": {
        "metavar": "NUM|all",
        "type": number_or_text,
        "default": 3,
        "show_default": True,
        "help": "How many significant digits of a score to keep, from 1 to 6.",
    },
    "bounds": {"is_flag": True, "help": "Add the area with all tied pairs lost, and all won."},
    "by": _columns(
        "Evaluate each group, or each 'week(COL)' or 'month(COL)' of dates. Repeat for several."
    ),
    "cluster": _column("The unit, such as a customer, whose rows are not independent."),
    "proxy": _column("A cheap label on every row, where --y-true is missing on most."),
    "slice": _columns(
        "The column, or 'week(COL)' or 'month(COL)', whose values are compared. Repeat to combine."
    ),
    "reference": _repeated(
        "Compare with this slice, not with all other rows. Repeat for several.", metavar="VALUE"
    ),
    "period": _column("The column, or 'week(COL)' or 'month(COL)', that sorts in time."),
    "since": {"metavar": "VALUE", "help": "The first period to judge, after its reference."},
    "bound": {"type": float, "help": "In place of --since, the value to hold the metric to."},
    "horizon": {"type": int, "help": "The number of periods for which the level holds."},
    "features": _columns("A column that slices may have a condition on. Repeat for several."),
    "split": _column("The column that marks rows as train or test, to set them side by side."),
    "depth": {"type": int, "help": "The most conditions in a slice."},
    "min_rows": {"type": int, "help": "The fewest rows in a slice that the metric counts."},
    "where": {"metavar": "SQL", "help": "Use only the rows that meet this condition."},
    "truth": {
        "metavar": "FILE",
        "help": "Take --y-true from this file, matched by --on or --row-order.",
    },
    "on": _columns("The key that FILES share with --truth. Repeat for several."),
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
    "per_class": {"is_flag": True, "help": "Give a row for each class."},
    "normalize": {"metavar": "KIND", "help": "What shares are of: all, actual or predicted."},
    "wide": {"is_flag": True, "help": "Draw the matrix, with a column for each predicted class."},
    "select": _repeated("Compute only this column of the result. Repeat for more.", metavar="NAME"),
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
    "stratify": _columns("Give each value of this column an equal share."),
    "groups": _columns("Keep rows with the same value together."),
    "key": _columns("Identify rows by this column, not by position."),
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
    "null": _repeated("Another way that missing is spelled.", metavar="TEXT"),
    "as_text": _columns("Take this column exactly as it is written."),
    "columns": _header("The names of the columns, if FILES have no header."),
    "quotes": {
        "type": click.Choice(["csv", "text"]),
        "help": 'Whether a " encloses a cell, or is text like any other.',
    },
    "row_names": {"is_flag": True, "help": "Each row begins with a name that the header lacks."},
    "sheet": _repeated(
        "The sheet to read. Repeat if the workbooks name it differently.", metavar="NAME"
    ),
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
OF_FAIRNESS: dict[str, dict[str, Any]] = {
    "groups": {"required": True, "help": "Compare this column's values. Repeat for several."},
    "reference": {
        "metavar": "COL=VALUE",
        "callback": _pairs,
        "help": "Compare with this group, not with the largest. Repeat for several columns.",
    },
}
READING = (
    *("separator", "decimal", "encoding", "null", "as_text"),
    *("columns", "quotes", "row_names", "sheet"),
)
JOINING = ("truth", "on", "row_order", "truth_columns")
SELECTING = ("where", *JOINING, "unanswered")
WRITING = ("format", "output", "escape_formulas")
_ALWAYS_SEVERAL = ("files", "labels", "truth_columns", *READING)


def command(
    name: str, run: Callable[[Options], None], summary: str, takes: Iterable[str], **changes: Any
) -> click.Command:
    """Build a command that reads files, with those of the options in `takes` that exist.

    `changes` override the settings of some.
    """
    taken = {*takes, *READING}
    parameters: list[click.Parameter] = [click.Argument(["files"], nargs=-1, required=True)]
    for option in filter(taken.__contains__, OPTIONS):
        settings = OPTIONS[option] | changes.get(option, {})
        chooses_data = settings.get("metavar") in ("COL", "SQL") or option == "truth"
        if chooses_data and not settings.get("multiple"):
            # Click would keep the last of two and drop the first without a word.
            settings |= {"multiple": True, "callback": _once}
        parameters.append(click.Option(_FLAGS.get(option, [flag_of(option)]), **settings))
    return click.Command(
        name, callback=lambda **values: run(_passed(values)), params=parameters, help=summary
    )


def flag_of(option: str) -> str:
    return "--" + option.replace("_", "-")


def _passed(values: Mapping[str, Any]) -> Options:
    """Keep the options that were passed, a repeatable one as a list only if it was repeated."""
    passed = {name: value for name, value in values.items() if value not in (None, (), {})}
    for name, value in passed.items():
        if isinstance(value, tuple) and name not in _ALWAYS_SEVERAL:
            passed[name] = value[0] if len(value) == 1 else list(value)
    return passed
