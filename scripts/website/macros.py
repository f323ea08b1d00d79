"""The reference to the DuckDB macros and the dbt package, from their signatures and comments."""

import re

import yaml

import polars_eval as pe
from polars_eval._docstrings import OF_ONE_MODEL, SHARED, descriptions, parameters_of, sections
from website import ROOT
from website.entries import Entry, call, code

_MACRO = re.compile(
    r"^CREATE OR REPLACE MACRO (eval_\w+)\((.*?)\) AS( TABLE)?\s"
    r".*?^COMMENT ON MACRO (?:TABLE )?\1 IS\s+'(.*?)';$",
    re.MULTILINE | re.DOTALL,
)
_IN_SQL = {
    "source": "The quoted name of a table, view or CTE, or a file's path or glob.",
    "scores": "A list or array with a score for each class, or a struct or map of class to score.",
    "gap": "Train only on rows more than this long before the first test row: a number for a "
    "numeric column, else an `INTERVAL`.",
    "costs": "In place of the four costs, the quoted name of a table `actual, predicted, cost`.",
    "model": "The column that names each row's model, for one hull over several.",
}
"""The parameters that a macro takes in another form than its Python function does."""
_NOTE = """\
The descriptions are those of [`{title}`]({page}). In SQL a column is a bare expression, but `by`,
`key`, `slice` and `mean` take quoted names. There is no bootstrap, and no list of models or
metrics. [The guide](../../sql.md) gives the other differences."""


def _in_sql(text: str) -> str:
    """Reword a description for one model, with SQL's quotes and NULL."""
    for name, of_one in descriptions(OF_ONE_MODEL).items():
        text = text.replace(SHARED[name], of_one)
    return re.sub(r"\bNone\b", "NULL", text).replace('"', "'")


def _arguments(signature: str) -> list[str]:
    return re.split(r",\s+(?![^\[]*\])", signature.strip()) if signature.strip() else []


def duckdb_pages() -> dict[str, list[Entry]]:
    """Give the entries for each name: a table macro, one for `SELECT`, or both in that order."""
    found: dict[str, list[Entry]] = {}
    macros = sorted(_MACRO.findall(pe.sql.script()), key=lambda macro: (macro[0], not macro[2]))
    for name, signature, is_table, comment in macros:
        own_name, arguments = name.removeprefix("eval_"), _arguments(signature)
        is_aggregate = not is_table and own_name in pe.expr.__all__
        twin = getattr(pe.expr if is_aggregate else pe, own_name)
        prefix, folder = ("pe.expr", "aggregates") if is_aggregate else ("pe", "functions")
        note = _NOTE.format(title=f"{prefix}.{own_name}", page=f"../{folder}/{own_name}.md")
        texts = parameters_of(twin) | _IN_SQL
        names = [argument.partition(" :=")[0].strip('"') for argument in arguments]
        returns = sections(twin)[1].get("Returns")
        usage = call(f"{'FROM' if is_table else 'SELECT'} {name}", arguments)
        entry = Entry(
            f"{name} in SELECT" if name in found else name,
            re.sub(r"'\n\s*'", "", comment).replace("''", "'"),
            f"{code('sql', usage)}\n\n{note}",
            {each: _in_sql(texts[each]) for each in names},
            {"Returns": _in_sql(returns)} if returns else {},
        )
        found.setdefault(name, []).append(entry)
    return found


def dbt_pages() -> dict[str, list[Entry]]:
    """Give the entry for each macro and test in properties.yml."""
    folder = ROOT / "sql" / "dbt" / "macros"
    source = "".join(path.read_text("utf-8") for path in folder.glob("*.sql"))
    declared = re.findall(r"{% (macro|test) (\w+)\((.*?)\) %}", source, re.DOTALL)
    signatures = {f"{kind} {name}": signature for kind, name, signature in declared}
    found = {}
    for macro in yaml.safe_load((folder / "properties.yml").read_text("utf-8"))["macros"]:
        name = macro["name"].removeprefix("test_")
        kind = "macro" if name == macro["name"] else "test"
        usage = call(f"polars_eval.{name}", _arguments(signatures[f"{kind} {name}"]))
        parameters = {each["name"]: each["description"] for each in macro.get("arguments", [])}
        entry = Entry(f"{name} (dbt {kind})", macro["description"], code("py", usage), parameters)
        found[macro["name"]] = [entry]
    return dict(sorted(found.items()))
