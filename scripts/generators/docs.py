"""The tables of docs/metrics.md, each between two markers that name it."""

import re
from collections.abc import Iterable, Sequence

from polars_eval._metrics.registry import METRICS, OF_MANY, TERMS, VERB_OF_FAMILY, Metric

_MARKED = re.compile(r"(<!-- generated: ([\w ]+) -->\n).*?(<!-- end generated -->)", re.DOTALL)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(row)} |\n".replace("|  ", "| ") for row in (header, *rows))
    return head + "|---" * len(header) + "|\n" + "".join(body)


def _row(metric: Metric) -> list[str]:
    is_column = metric in OF_MANY or VERB_OF_FAMILY[metric.family] in metric.shown_in
    is_prose = metric.formula[0].isupper()
    other_names = [*(f"`{synonym}`" for synonym in metric.synonyms), metric.known_as]
    return [
        f"`{metric.name}`" + ("" if is_column else " (not a column)"),
        metric.description,
        metric.formula.replace("**2", "²") if is_prose else f"`{metric.formula}`",
        metric.better or "",
        ", ".join(filter(None, other_names)),
    ]


def _named_table(name: str) -> str:
    """Give the table of terms, or that of the metrics of some families."""
    if name == "terms":
        rows = [(f"`{term}`", f"`{formula}`") for term, formula in TERMS.items()]
        return _table(["Term", "Formula"], rows)
    header = ["Metric", "Meaning", "Formula", "Better", "Also called"]
    listed = (each for each in (*METRICS.values(), *OF_MANY) if each.family in name.split())
    return _table(header, map(_row, listed))


def with_tables(page: str) -> str:
    return _MARKED.sub(lambda found: found[1] + _named_table(found[2]) + found[3], page)
