"""Refuse labels that could be read in two ways."""

from collections.abc import Collection, Iterable, Mapping

import polars as pl

from polars_eval._cli.headers import fold
from polars_eval._cli.source import Source, column
from polars_eval._cli.terminal import note
from polars_eval._errors import EvalError, listing

_CODES = {"0", "1", "-1", "0.0", "1.0", "true", "false"}
_UNCLEAR = {"none", "nan", "nil", "missing", "-", "--", "?", ".", "\u2013", "\u2014"}


def _fault(source: Source, names: Collection[str], values: list[str], message: str) -> EvalError:
    """Make an error that begins with the first row of each value."""
    places = []
    for value in values:
        cells = {name: column(name).cast(pl.String).str.normalize("NFC") for name in names}
        exact = [(name, cell == value) for name, cell in cells.items()]
        padded = [(name, cell.str.strip_chars() == value) for name, cell in cells.items()]
        places += next(filter(None, (source.find(*each) for each in exact + padded)), [])
    return EvalError(f"{' and '.join(dict.fromkeys(places))}: {message}")


def refuse_lookalikes(source: Source, names: Collection[str], values: Iterable[str]) -> None:
    """Raise if two of the values in the named columns differ only in case or spacing."""
    seen: dict[str, str] = {}
    for value in sorted(values):
        if (twin := seen.setdefault(fold(value), value)) != value:
            where = (
                f"columns {listing(names)} hold"
                if len(names) > 1
                else f"column {listing(names)} holds"
            )
            raise _fault(
                source,
                names,
                [twin, value],
                f"{where} {twin!r} and {value!r}, which differ only in case or spacing; "
                "spell them alike, or pass --as-text with the column if they are distinct",
            )


def warn_of_strays(source: Source, names: Collection[str], values: Collection[str]) -> None:
    """Warn of labels that are probably no classes of their own: blank, or `ok.` beside `ok`."""
    for value in sorted(values):
        bare = value.strip(" .,;:!*`'\"")
        if not value or (bare and bare != value and bare in values):
            like = f"is a class apart from {bare!r}" if value else "is a class, not missing"
            fix = "spell them alike" if value else "pass --null ''"
            message = f"the label {value!r} {like}; {fix} if that is not meant"
            note(f"warning: {_fault(source, names, [value], message)}")
            return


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
