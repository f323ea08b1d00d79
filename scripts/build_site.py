"""Build the site from docs/ and the source, into FOLDER/html. It needs the `docs` extra.

The navigation is the list of pages in docs/index.md. A link that leads nowhere is an error.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from website import ROOT, manual, reference


def _list_of_links(heading: str, links: list[tuple[str, str]]) -> str:
    return f"\n## {heading}\n\n" + "".join(f"- [{title}]({path})\n" for title, path in links)


def write_sources(folder: Path) -> None:
    """Write every page, llms.txt and the generator's settings."""
    settings = yaml.safe_load((ROOT / "scripts/website/settings.yml").read_text("utf-8"))
    chapters, sections = manual.contents(), reference.pages()
    settings["nav"] = [
        {"Home": "index.md"},
        *({heading: [dict([link]) for link in links]} for heading, links in chapters.items()),
        {"Reference": [{heading: list(pages)} for heading, pages in sections.items()]},
    ]

    files = manual.files()
    files["wide.css"] = (ROOT / "scripts/website/wide.css").read_bytes()
    for pages in sections.values():
        files |= pages
    indexes = [(heading, next(iter(pages))) for heading, pages in sections.items()]
    to_reference = _list_of_links("Reference", indexes)
    to_manual = "".join(_list_of_links(heading, links) for heading, links in chapters.items())
    files["index.md"] = str(files["index.md"]) + to_reference
    about = f"# {settings['site_name']}\n\n> {settings['site_description']}\n"
    files["llms.txt"] = about + to_manual + to_reference

    shutil.rmtree(folder / "pages", ignore_errors=True)
    for name, content in files.items():
        path = folder / "pages" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    (folder / "mkdocs.yml").write_text(yaml.safe_dump(settings), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "build" / "site")
    folder = parser.parse_args().folder
    if folder.exists() and any(folder.iterdir()) and not (folder / "pages" / "llms.txt").exists():
        sys.exit(f"{folder} holds other files, which the site could replace; name an empty folder")
    write_sources(folder)
    command = [sys.executable, "-m", "zensical", "build", "--strict", "--clean"]
    if failure := subprocess.run(command, cwd=folder).returncode:
        sys.exit(failure)
    # llms.txt links to each page's Markdown.
    shutil.copytree(folder / "pages", folder / "html", dirs_exist_ok=True)
    print(f"wrote {folder / 'html' / 'index.html'}")


if __name__ == "__main__":
    main()
