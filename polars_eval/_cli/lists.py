"""Read CSV cells that hold lists, as pandas, NumPy, DuckDB and JSON write them."""

from collections.abc import Mapping

import polars as pl

from polars_eval._cli.source import Source
from polars_eval._cli.uses import Kind

KINDS = ("numbers", "labels")
_LIST = r"^(?s)\[(.*)\]$"
_ITEMS = {
    "numbers": r"[^,\s]+",
    "labels": r""""[^"]*"|'[^']*'|[^,\s](?:[^,]*[^,\s])?""",
}
_MISSING = ("null", "NULL", "None")
_ITEM = pl.element()


def parsed(
    source: Source, cells: Mapping[str, pl.Expr], kinds: Mapping[str, Kind]
) -> list[pl.Expr]:
    """Give lists of numbers, and lists of labels that are whole numbers if all of them are."""
    lists = {name: _items(source, name, cell, kinds[name]) for name, cell in cells.items()}
    labels = [items for name, items in lists.items() if kinds[name] == "labels"]
    is_code = _ITEM.cast(pl.Int64, strict=False).cast(pl.String).eq_missing(_ITEM)
    whole = [items.list.eval(is_code).list.all().all() for items in labels]
    is_whole = whole and source.frame.select(pl.all_horizontal(whole)).collect().item()
    types = {"numbers": pl.Float64, "labels": pl.Int64 if is_whole else pl.String}
    return [items.cast(pl.List(types[kinds[name]])).alias(name) for name, items in lists.items()]


def _items(source: Source, name: str, cell: pl.Expr, kind: Kind) -> pl.Expr:
    found = cell.str.extract(_LIST).str.extract_all(_ITEMS[kind])
    bare = _ITEM.str.replace(r"""^(?s)(?:"(.*)"|'(.*)')$""", "${1}${2}")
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
