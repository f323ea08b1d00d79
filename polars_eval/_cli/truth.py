"""Join predictions to labels that are kept in another file."""

from collections.abc import Collection, Mapping, Sequence

import polars as pl

from polars_eval._cli.folding import fold
from polars_eval._cli.source import FILE, ROW, TRUTH_FILE, TRUTH_ROW, Source, column
from polars_eval._cli.terminal import note
from polars_eval._cli.uses import MODELS, Reading, Use
from polars_eval._errors import EvalError, listing
from polars_eval._inputs.counts import EVAL_COUNT

_KEY = "__eval_key"


def join(
    predictions: Source,
    truth: Source,
    on: Sequence[str],
    label: tuple[str, str],
    uses: Mapping[str, Use],
    reading: Reading,
) -> Source:
    """Give a row for each labelled row. `label` is that column's name in `truth`, and here.

    With no key in `on`, the rows are matched in their order.
    """
    truth.require("y_true", label[0])
    others = {name: use for name, use in uses.items() if name != label[1]}
    theirs, ours = _share_out(predictions, truth, others)
    shared = [name for name in theirs if name in predictions.schema and name not in on]
    shared = [name for name in shared if uses[name].option not in ("weight", "count")]
    left = _keyed(truth, on, reading, [*map(column, theirs), column(label[0]).alias(label[1])])
    right = _keyed(predictions, on, reading, [*map(column, ours + shared)])
    if on:
        _report(truth, left, predictions, right, on, reading.as_text)
    elif left.height != right.height:
        raise EvalError(
            f"{predictions.origin(ROW)} has {right.height:,} rows and {truth.origin(ROW)} has "
            f"{left.height:,}; --row-order needs as many in each, so correct them, or use --on"
        )
    for name in shared:
        _refuse_disagreement(name, left, right, truth.origin(name))
    right = right.drop(pl.selectors.by_name(shared))
    left = left.rename({FILE: TRUTH_FILE, ROW: TRUTH_ROW})
    rows = left.join(right, _KEY, "left", maintain_order="left").drop(_KEY)
    cells = (truth.cells & {*theirs}) | (predictions.cells & {*ours})
    return Source(
        rows.lazy(),
        predictions.files,
        cells | ({label[1]} if label[0] in truth.cells else set()),
        predictions.separators | truth.separators,
        frozenset([*theirs, label[1]]),
        truth.files,
    )


def _share_out(
    predictions: Source, truth: Source, uses: Mapping[str, Use]
) -> tuple[list[str], list[str]]:
    """List the columns to take from the labels' files, and those to take from the others."""
    theirs, ours = [], []
    for name, use in uses.items():
        if name in truth.schema and use.option not in (*MODELS, "digits"):
            truth.require(use.option, name)
            theirs.append(name)
        elif fold(name) == EVAL_COUNT and (use.optional or use.option != "count"):
            continue  # a submission must not weigh its own rows
        elif not use.optional or name in predictions.schema:
            predictions.require(use.option, name)
            ours.append(name)
    if EVAL_COUNT in map(fold, theirs):
        # The verbs refuse a weighted tally that is read without its weights, if they see them.
        weights = [name for name in truth.schema if name.lower() == "weight"]
        theirs += [name for name in weights if name not in uses]
    return theirs, ours


def _refuse_disagreement(name: str, left: pl.DataFrame, right: pl.DataFrame, labelled: str) -> None:
    """Either file could be meant, as with the dates of a label and of a prediction."""
    if left[name].dtype.is_nested() or right[name].dtype.is_nested():
        value = column(name)
    else:
        value = column(name).cast(pl.String).str.strip_chars().str.to_lowercase()
        value = value.str.replace(r"(\.\d*?)0+$", "$1").str.strip_suffix(".")
    both = right.select(_KEY, FILE, ROW, ours=value).join(
        left.select(_KEY, theirs=value), _KEY, maintain_order="left"
    )
    for file, row in (
        both.filter(pl.col("ours") != pl.col("theirs")).select(FILE, ROW).head(1).rows()
    ):
        raise EvalError(
            f"row {row} of {file}: column {name!r} differs from the one in {labelled}; "
            "rename or remove the one that you do not mean"
        )


def _keyed(
    source: Source, on: Sequence[str], reading: Reading, kept: list[pl.Expr]
) -> pl.DataFrame:
    """Read the rows, with their keys as text, in which form files of any format can meet."""
    if not on:
        return source.frame.select(*kept, FILE, ROW).with_row_index(_KEY).collect()
    parts: list[pl.Expr] = []
    for name in on:
        dtype = source.require("on", name)
        part = column(name).cast(pl.String)
        if name in source.cells and name not in reading.as_text:
            part = part.str.strip_chars().str.normalize("NFC")
        elif dtype.is_numeric() or dtype.is_temporal():
            part = part.str.replace(r"\.0+$", "")
        parts.append(pl.when(~part.is_in(["", *reading.null])).then(part).alias(str(len(parts))))
    rows = source.frame.select(*kept, FILE, ROW, pl.struct(parts).alias(_KEY)).collect()
    read, key = Source(rows.lazy(), source.files), pl.col(_KEY)
    for i, name in enumerate(on):
        if rows[_KEY].struct[i].has_nulls():
            message = f"--on column {name!r} is missing; give every row a key"
            raise read.fault(name, key.struct[i].is_null(), message)
    if rows[_KEY].n_unique() < rows.height:
        twice = rows.filter(key.is_duplicated()).head(1)
        message = (
            f"--on {listing(on)} holds the duplicate {_keys(twice)}; "
            "keep one row for each key, or repeat --on for a key of several columns"
        )
        raise read.fault(on[0], key == pl.lit(twice[_KEY]).first(), message, most=2)
    return rows


def _report(
    truth: Source,
    left: pl.DataFrame,
    predictions: Source,
    right: pl.DataFrame,
    on: Sequence[str],
    as_text: Collection[str],
) -> None:
    """Tell of the rows that have no partner, and raise if they were probably meant to."""
    labelled, predicted = truth.origin(on[0]), predictions.origin(on[0])
    unpredicted = left.select(_KEY).join(right, _KEY, "anti", maintain_order="left")
    unlabelled = right.select(_KEY, FILE, ROW).join(left, _KEY, "anti", maintain_order="left")
    parts = {name: pl.col(_KEY).struct[i] for i, name in enumerate(on)}
    loose = pl.struct(
        part
        if name in as_text
        else part.str.strip_chars().str.to_lowercase().str.replace_all(r"^0+\B|\.0+$", "")
        for name, part in parts.items()
    ).alias("loose")
    near = unlabelled.with_columns(loose).join(unpredicted.with_columns(loose), "loose")
    if near.height:
        twin = near.sort(FILE, ROW).head(1)
        raise EvalError(
            f"row {twin[ROW].item()} of {twin[FILE].item()}: the key {_keys(twin)} is "
            f"{_keys(twin, f'{_KEY}_right')} in {labelled}; "
            "write them alike, or pass --as-text with the column if they are distinct"
        )
    if 0 < unlabelled.height == right.height and left.height:
        raise EvalError(
            f"no key of {predicted}, such as {_keys(right)}, is among those of {labelled}, "
            f"such as {_keys(left)}; check --on"
        )
    if unpredicted.height:
        note(
            f"{unpredicted.height:,} of {left.height:,} rows of {labelled} have no "
            f"prediction: {_keys(unpredicted)}"
        )
    if unlabelled.height:
        note(
            f"{unlabelled.height:,} of {right.height:,} rows of {predicted} are not in "
            f"{labelled}, and are left out: {_keys(unlabelled)}"
        )


def _keys(rows: pl.DataFrame, name: str = _KEY) -> str:
    keys = rows[name].head(4).struct.unnest().rows()
    return listing((key if len(key) > 1 else key[0] for key in keys), most=3)
