"""The reference: a folder for each kind of thing, with an index and a page for each name."""

import click

import polars_eval as pe
from polars_eval._cli import _PROGRAM
from website import macros, python
from website.entries import Entry, code


def _command_pages() -> dict[str, list[Entry]]:
    program = click.Context(_PROGRAM, info_name="polars-eval", **_PROGRAM.context_settings)
    found = {}
    for name, command in sorted(_PROGRAM.commands.items()):
        context = click.Context(command, program, name, terminal_width=80)
        usage = code("text", command.get_help(context))
        found[name] = [Entry(f"polars-eval {name}", command.get_short_help_str(200), usage)]
    return found


def _folders() -> dict[str, tuple[str, dict[str, list[Entry]]]]:
    return {
        "functions": ("Functions and classes", python.pages(pe)),
        "aggregates": ("Aggregates", python.pages(pe.expr)),
        "plots": ("Plots", python.pages(pe.plot)),
        "spark": ("Spark's own splits", python.pages(pe.spark)),
        "loading": ("Loading the macros", python.pages(pe.sql)),
        "duckdb": ("DuckDB macros", macros.duckdb_pages()),
        "dbt": ("dbt macros and tests", macros.dbt_pages()),
        "commands": ("Commands", _command_pages()),
    }


def pages() -> dict[str, dict[str, str]]:
    """Give each section's pages, its index first, as Markdown by the path in the site."""
    sections = {}
    for folder, (heading, names) in _folders().items():
        index, texts = f"# {heading}\n\n| Name | What it does |\n|---|---|\n", {}
        for name, (first, *others) in names.items():
            # `Table` and `table` would be one file where letter case is ignored.
            file = f"{name}.md" if name.islower() else f"{name}-class.md"
            index += f"| [`{first.title}`]({file}) | {first.summary} |\n"
            parts = [first.markdown(depth=1), *(each.markdown(depth=2) for each in others)]
            texts[f"reference/{folder}/{file}"] = "\n\n".join(parts) + "\n"
        sections[heading] = {f"reference/{folder}/index.md": index, **texts}
    return sections
