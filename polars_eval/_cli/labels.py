"""Refuse labels that could be read in two ways."""

import re
from collections.abc import Collection, Iterable, Mapping

import polars as pl

from polars_eval._cli.folding import fold
from polars_eval._cli.source import Source, column
from polars_eval._cli.uses import MISSING, Reading
from polars_eval._errors import EvalError, listing

_CODES = {"0", "1", "-1", "0.0", "1.0", "true", "false"}
_UNCLEAR = {"none", "nan", "nil", "missing", "-", "--", "?", ".", "\u2013", "\u2014"}
_WORDS_FOR_MISSING = {"NA", "N/A", "n/a", "NULL", "null"}
NO_LABEL = tuple(each for each in MISSING if each not in _WORDS_FOR_MISSING)
"""What is missing among text labels. A word such as NA could be a class."""


def _fault(source: Source, names: Collection[str], values: list[str], message: str) -> EvalError:
    """Make an error that begins with the first row of each value."""
    places = []
    for value in values:
        cells = {name: column(name).cast(pl.String).str.normalize("NFC") for name in names}
        exact = [(name, cell == value) for name, cell in cells.items()]
        padded = [(name, cell.str.strip_chars() == value) for name, cell in cells.items()]
        places += next(filter(None, (source.find(*each) for each in exact + padded)), [])
    return EvalError(f"{' and '.join(dict.fromkeys(places))}: {message}")


def check_classes(
    source: Source, classes: Mapping[str, set[str]], actual: str | None, reading: Reading
) -> None:
    """Raise for labels that are probably slips. `actual` names the column of true labels."""
    if actual is None or actual not in classes:
        return
    known, listed = classes[actual], set(reading.labels)
    refuse_lookalikes(source, actual, known, listed)
    for value in sorted(known - listed):
        if not value.strip():
            problem = f"the blank label {value!r}; pass --null {value!r} if it means missing"
        elif (bare := _bare(value)) != value and bare in known:
            problem = f"{value!r} beside {bare!r}; spell them alike"
        else:
            continue
        text = f"column {actual!r} holds {problem}, or pass --as-text {actual!r} if it is a class"
        raise _fault(source, [actual], [value], text)
    if reading.keeps_strays:
        return
    alike = {fold(value): value for value in sorted(known)}
    for name, values in classes.items():
        for stray in sorted(values - known - listed):
            # Where the classes are listed, an answer such as `ok.` is simply wrong.
            if twin := alike.get(fold(stray if listed else _bare(stray))):
                text = (
                    f"column {name!r} holds {stray!r} where column {actual!r} holds {twin!r}; "
                    "spell the classes alike in both, or list both in --labels"
                )
                raise _fault(source, [name, actual], [stray, twin], text)


def _bare(label: str) -> str:
    """Drop the marks of a sentence or of emphasis, as in `ok.` and `**ok**`, but not of `A*`."""
    return re.sub(r"""^([*`'"]+)(.+)\1$""", r"\2", label.rstrip(".,;:!")).rstrip(".,;:!")


def refuse_lookalikes(
    source: Source, name: str, values: Iterable[str], listed: Collection[str]
) -> None:
    """Raise if two of a column's values differ only in case or spacing, unless both are listed."""
    seen: dict[str, str] = {}
    for value in sorted(values):
        twin = seen.setdefault(fold(value), value)
        if twin != value and not (twin in listed and value in listed):
            raise _fault(
                source,
                [name],
                [twin, value],
                f"column {name!r} holds {twin!r} and {value!r}, which differ only in case or "
                "spacing; spell them alike, or pass --as-text with the column if they are distinct",
            )


def refuse_late_quotes(source: Source, name: str, values: Iterable[str]) -> None:
    """Raise if a space kept the reader from seeing that a cell is quoted."""
    for value in sorted(values):
        if value[:1].isspace() and value.lstrip().startswith('"'):
            raise _fault(
                source,
                [name],
                [value],
                f"column {name!r} holds {value!r}, with a space before its quote; "
                "remove the spaces after the separators",
            )


def refuse_unclear(source: Source, name: str, values: Collection[str]) -> None:
    """Raise if a CSV column of text labels holds something that is probably not a label."""
    words = sorted(value for value in values if fold(value) not in _CODES)
    unclear = [v for v in words if fold(v) in _UNCLEAR or (v.startswith("#") and v.endswith("!"))]
    unclear += sorted(_WORDS_FOR_MISSING.intersection(values))
    if "+" in values and "-" in unclear:
        unclear.remove("-")
    if len(values) - len(words) > 1 and not any(word.isdigit() for word in words):
        unclear += words or sorted(values)
    if unclear:
        odd, rest = unclear[0], listing(sorted(set(values) - {unclear[0]}))
        raise _fault(
            source,
            [name],
            [odd],
            f"column {name!r} holds {odd!r} beside {rest or 'nothing else'}; pass --null {odd!r} "
            f"if it means missing, or --as-text {name!r} if it is a class",
        )


def sharing_text(labels: Mapping[str, Collection[str]], text: Collection[str]) -> list[str]:
    """List the label columns to read as text: those that share a class with a column of text."""
    classes = {value for name in text for value in labels[name]}
    return [name for name, values in labels.items() if name in text or classes & set(values)]
