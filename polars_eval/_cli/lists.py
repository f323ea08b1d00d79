"""Read CSV cells that hold lists, as pandas, NumPy, DuckDB and JSON write them."""

from collections.abc import Container, Iterable, Mapping

import polars as pl

from polars_eval._cli.source import Source
from polars_eval._cli.uses import Kind

KINDS = ("numbers", "labels")
_LIST = r"^(?s)\[(.*)\]$"
_BARE = r"[^,\s]+"
_SPACED_VALUES = r"^(?i)(?:\s*(?:[-+]?\d+\.?\d*(?:e[-+]?\d+)?|true|false|nan)(?:\s+|$))+$"
"""NumPy parts them with spaces alone. In any other list a space may be part of a label."""
_LABEL = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^,\s](?:[^,]*[^,\s])?"""
_MISSING = ("null", "NULL", "None")
_ITEM = pl.element()
_AS_LABELS = (
    _ITEM.cast(pl.Int64, strict=False),
    _ITEM.cast(pl.Float64, strict=False),
    _ITEM.str.to_lowercase().replace_strict({"true": True, "false": False}, default=None),
)
"""What labels are read as, if all of them can be. The verb then refuses scores and indicators."""


def parsed(
    source: Source, cells: Mapping[str, pl.Expr], kinds: Mapping[str, Kind], as_text: Container[str]
) -> list[pl.Expr]:
    """Give lists of numbers, and lists of labels that are all of one type."""
    lists = {name: _items(source, name, cell, kinds[name]) for name, cell in cells.items()}
    labels = {name: items for name, items in lists.items() if kinds[name] == "labels"}
    is_text = not labels or any(name in as_text for name in labels)
    label = _ITEM if is_text else _typed_label(source, labels.values())
    item = {"numbers": _ITEM.cast(pl.Float64), "labels": label}
    return [items.list.eval(item[kinds[name]]).alias(name) for name, items in lists.items()]


def _typed_label(source: Source, lists: Iterable[pl.Expr]) -> pl.Expr:
    flat = (source.frame.select(item=each.explode(empty_as_null=False)).unique() for each in lists)
    seen = pl.concat(flat).drop_nulls().select(pl.col("item").implode()).collect().to_series()
    if not seen.list.eval(_ITEM.str.contains(r"^[-+]?0\d")).list.any().item():  # 007 is a code
        for label in _AS_LABELS:
            if seen.list.eval(label.is_not_null()).list.all().item():
                return label
    return _ITEM


def _items(source: Source, name: str, cell: pl.Expr, kind: Kind) -> pl.Expr:
    inside = cell.str.extract(_LIST)
    found = inside.str.extract_all(_BARE)
    if kind == "labels":
        is_spaced = inside.str.contains(_SPACED_VALUES)
        found = pl.when(is_spaced).then(found).otherwise(inside.str.extract_all(_LABEL))
    bare = _ITEM.str.replace(r"""^(?s)(?:"(.*)"|'(.*)')$""", "${1}${2}")
    bare = bare.str.replace_all(r"""\\(["'\\])""", "$1")
    items = found.list.eval(pl.when(~_ITEM.is_in(_MISSING)).then(bare))
    bad, example = cell.is_not_null() & found.is_null(), "[cat, dog]"
    if kind == "numbers":
        is_word = _ITEM.is_not_null() & _ITEM.cast(pl.Float64, strict=False).is_null()
        bad, example = bad | items.list.eval(is_word).list.any(), "[0.1, 0.9]"
    first = source.frame.filter(bad).select(cell).head(1).collect().to_series()
    if len(first):
        text = f"column {name!r} holds {first[0][:60]!r}; write a list of {kind}, as in {example}"
        raise source.fault(name, bad, text)
    return items
