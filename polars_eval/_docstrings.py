"""Complete a public docstring, so that `help` explains every parameter in place.

A docstring describes only the parameters that are its own, and `described` adds the others. A
description that begins with `...` continues the one that it would otherwise get.
"""

import inspect
import re
from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

_SHARED_SECTION = """
frame
    The table to read. A method of `.eval` reads the table that it is called on.
y_true
    The true labels: a column's name or an expression.
y_pred
    The column of one model's predictions, or a list of several models' columns.
y_score
    The column of one model's scores, or a list of several models'. Higher means positive.
threshold
    Read the predictions as scores, positive from this value up: a number or a column, or a
    list with one for each model.
pos_label
    The positive class; every other is negative. Boolean, 0/1 and -1/1 labels need none.
labels
    All the classes. Any other prediction, such as a refusal to answer, is then wrong.
by
    The column or columns to group by. Each group is evaluated on its own.
weight
    The column of row weights.
weight_kind
    What the weights are, which an interval or a test must be told: `"counts"` of repeated
    rows, or `"importance"`, where each row is one observation that carries its weight.
count
    A column of whole numbers: each row stands for that many identical rows. By default,
    `eval_count` if the table has it, as a `tally` does.
cluster
    The column of the unit, such as a patient or a customer, whose rows are not independent.
tp_cost, fp_cost, fn_cost, tn_cost
    What a true positive, a false alarm, a miss and a true negative cost: a number or a column
    each, negative for a gain. `fp_cost` and `fn_cost` come together; the others default to 0.
costs
    In place of the four costs, a table `actual, predicted, cost` or a mapping
    `{actual: {predicted: cost}}`. A missing diagonal cell is 0.
metric
    A metric of predictions such as `"error_rate"` or `"f1"`; `"total_cost"` or `"mean_cost"`;
    or one of scores: `"auc"`, `"gini"`, `"average_precision"`, `"ks"`, `"log_loss"`, `"brier"`.
average
    `"binary"` measures the positive class. For any number of classes, `"macro"` is their mean,
    `"weighted"` weighs each by its rows, and `"micro"` pools them. The classes are `labels`, or
    else those in the group.
beta
    How many times more recall matters than precision in `fbeta`.
kappa_weights
    For kappa of ordered classes, charge an error by how many places apart its classes lie
    (`"linear"`), or by the square of that (`"quadratic"`). The order is that of the classes
    listed, of an Enum, or of the numbers.
select
    Compute only these columns, in this order. If labelled rows lack a prediction, `n_dropped`
    must be among them.
resolution
    Pool scores in [0, 1] into this many buckets, in constant memory.
level
    The confidence, between 0 and 1.
adjust
    `"holm"` corrects the p-values for the number of tests in the result, so that the chance of
    any false finding is at most `1 - level`. None leaves them as they are.
slice
    The column whose values are compared, such as a week or a region. With a list of columns,
    each combination of their values is a slice.
reference
    The value or values of `slice` to compare with, which get no row. By default, all other rows
    of the group. For several columns, a tuple with a value of each, or a list of such tuples.
proxy
    A cheap label on every row, such as a language model's, where `y_true` is null on all but
    a random sample. The estimate and its limits are for the true labels. It takes a binary
    metric of hard predictions, and independent rows.
resamples
    The bootstrap's number of draws. It does not choose the bootstrap; `method` does.
progress
    Whether a long bootstrap shows a progress bar.
seed
    Chooses among the random outcomes. The same seed gives the same result.
repeats
    Stack this many copies, each split anew and numbered in a `repeat` column.
replace
    Draw a hold-out's training rows with replacement. `draws` says how often each was drawn,
    and is 0 for held-out rows.
stable
    Assign by the hash of `key` or `groups` alone. It streams, and no row moves when rows are
    added, but sizes are only about even and it cannot stratify.
stratify
    Columns whose values get the same share of every part. Null is a stratum.
groups
    Integer or text columns whose rows stay together. The parts are as even as groups allow.
key
    Integer or text columns that identify a row, so that row order does not matter.
**options
    Any of the parameters below, by name.
gap
    In time folds, train only on rows more than this long before the first test row: a number
    for a numeric column, else a `timedelta` or a Polars duration such as `"7d"` or `"1mo"`.
"""
OF_ONE_MODEL = """
y_pred
    The model's predictions: a column's name or an expression.
y_score
    The model's scores: a column's name or an expression. Higher means positive.
threshold
    Read the predictions as scores, positive from this value up: a number or a column.
"""
"""The descriptions that differ where a function takes no list of models."""

_HEADING = re.compile(r"\n\n(\w+)\n-+\n")
_ENTRY = re.compile(r"^(\S.*)\n((?:    .*\n?)+)", re.MULTILINE)


def sections(documented: object) -> tuple[str, dict[str, str]]:
    """Split a docstring into its opening text, and the text under each heading."""
    opening, *rest = _HEADING.split(inspect.cleandoc(documented.__doc__ or ""))
    return opening, dict(zip(rest[::2], rest[1::2], strict=True))


def descriptions(section: str) -> dict[str, str]:
    """Read the description of each name in a section. Several names may share one."""
    entries = _ENTRY.findall(section)
    return {name: text.rstrip() for names, text in entries for name in names.split(", ")}


def parameters_of(function: object) -> dict[str, str]:
    """Read the description of each parameter in a function's docstring."""
    return descriptions(sections(function)[1].get("Parameters", ""))


def grouped(texts: dict[str, str]) -> list[tuple[list[str], str]]:
    """Put together the names that share a description."""
    names: dict[str, list[str]] = {}
    for name, text in texts.items():
        names.setdefault(text, []).append(name)
    return [(sharing, text) for text, sharing in names.items()]


SHARED = descriptions(_SHARED_SECTION)


def described(like: str | Callable[..., Any] = "") -> Callable[[Function], Function]:
    """Describe a function's other parameters, and begin its examples with their imports.

    A description comes from `like`, a function or a text, or else from the shared ones. Where
    `**options` are passed on to `like`, each of those is described too.
    """
    borrowed = descriptions(like) if isinstance(like, str) else parameters_of(like)
    inherited = SHARED | borrowed

    def complete(function: Function) -> Function:
        opening, parts = sections(function)
        texts = inherited.copy()
        for name, text in descriptions(parts.pop("Parameters", "")).items():
            addition = text.removeprefix("    ... ")
            texts[name] = text if addition == text else f"{inherited[name]}\n    {addition}"
        names = []
        for name, parameter in inspect.signature(function).parameters.items():
            names += [f"**{name}", *borrowed] if parameter.kind is parameter.VAR_KEYWORD else [name]
        entries = grouped({name: texts[name] for name in names if name in texts})
        if entries:
            listed = "\n".join(f"{', '.join(sharing)}\n{text}" for sharing, text in entries)
            parts = {"Parameters": listed, **parts}
        if examples := parts.get("Examples"):
            polars = ">>> import polars as pl\n" if "pl." in examples else ""
            parts["Examples"] = f"{polars}>>> import polars_eval as pe\n{examples}"
        blocks = (f"{heading}\n{'-' * len(heading)}\n{text}" for heading, text in parts.items())
        function.__doc__ = "\n\n".join([opening, *blocks])
        return function

    return complete
