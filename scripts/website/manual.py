"""The pages of docs/, and those of the repository's other files that they link to."""

import os
import re
from pathlib import Path

from website import ROOT
from website.entries import code

DOCS = ROOT / "docs"
_LINK = re.compile(r"(?<=\]\()[^)#:\s]+(?=[)#])")
_LANGUAGES = {".py": "python", ".sql": "sql", ".yml": "yaml", ".toml": "toml", "": "text"}


def contents() -> dict[str, list[tuple[str, str]]]:
    """Give the title and path of each page that index.md lists, under each of its headings."""
    _, *parts = re.split(r"^## (.*)", (DOCS / "index.md").read_text("utf-8"), flags=re.MULTILINE)
    listed = (re.findall(r"^[-|] \[(.*?)\]\(([\w-]+\.md)\)", text, re.M) for text in parts[1::2])
    return {heading: links for heading, links in zip(parts[::2], listed, strict=True) if links}


def files() -> dict[str, str | bytes]:
    """Give every page and linked file by its path in the site, with its links led there."""
    found: dict[str, str | bytes] = {}

    def add(source: Path) -> str:
        place = _place(source)
        if place not in found:
            found[place] = ""  # Pages may link to each other.
            found[place] = page(source, place) if place.endswith(".md") else source.read_bytes()
        return place

    def page(source: Path, place: str) -> str:
        def led_to_site(link: re.Match[str]) -> str:
            target = (source.parent / link[0]).resolve()
            if not (target.exists() and target.is_relative_to(ROOT)):
                return link[0]  # for the generator to report
            return Path(os.path.relpath(add(target), Path(place).parent)).as_posix()

        title = f"# {source.relative_to(ROOT).as_posix()}\n\n"
        if source.is_dir():
            return title + _LINK.sub(led_to_site, _listing(source))
        text = source.read_text("utf-8")
        if source.suffix != ".md":
            return title + code(_LANGUAGES[source.suffix], text)
        return _LINK.sub(led_to_site, _without_escaped_bars(text))

    for source in sorted(DOCS.rglob("*.md")):
        add(source)
    return found


def _place(source: Path) -> str:
    if source.is_relative_to(DOCS):
        return source.relative_to(DOCS).as_posix()
    place = f"repository/{source.relative_to(ROOT).as_posix()}".replace("/.", "/")  # not hidden
    return f"{place}.md" if source.is_dir() or source.suffix in _LANGUAGES else place


def _listing(folder: Path) -> str:
    """List a folder's files, without what running them leaves behind."""
    left_behind = {"__pycache__", "target", "logs", "dbt_packages"}
    return "".join(
        f"- [{path.name}]({folder.name}/{path.name})\n"
        for path in sorted(folder.iterdir())
        if path.name not in left_behind and path.name[0] != "." and path.suffix != ".duckdb"
    )


def _without_escaped_bars(text: str) -> str:
    """GitHub needs a `|` escaped in the code of a table. The site would show the backslash."""

    def in_row(row: re.Match[str]) -> str:
        return re.sub(r"`[^`]*`", lambda span: span[0].replace("\\|", "|"), row[0])

    return re.sub(r"^\|.*", in_row, text, flags=re.MULTILINE)
