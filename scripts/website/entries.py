"""What the reference says of one function, macro or command, and its Markdown."""

import textwrap
from dataclasses import dataclass, field

from polars_eval._docstrings import grouped


@dataclass
class Entry:
    title: str
    text: str
    usage: str = ""
    """How it is called, as a block of code."""
    parameters: dict[str, str] = field(default_factory=dict)
    sections: dict[str, str] = field(default_factory=dict)
    """The Markdown under each further heading."""

    @property
    def summary(self) -> str:
        """The first sentence."""
        paragraph = " ".join(self.text.partition("\n\n")[0].split())
        return paragraph.partition(". ")[0].removesuffix(".") + "."

    def markdown(self, depth: int) -> str:
        listed = {"Parameters": definitions(self.parameters)} if self.parameters else {}
        blocks = [f"{'#' * depth} {self.title}", self.text, self.usage]
        for heading, text in (listed | self.sections).items():
            blocks += [f"{'#' * (depth + 1)} {heading}", text]
        return "\n\n".join(filter(None, blocks))


def definitions(texts: dict[str, str]) -> str:
    items = []
    for names, text in grouped(texts):
        terms = ", ".join(f"`{name}`" for name in names)
        items.append(f"{terms}\n:   {' '.join(text.split())}")
    return "\n\n".join(items)


def code(language: str, text: str) -> str:
    fence = "````" if "```" in text else "```"
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def call(name: str, arguments: list[str]) -> str:
    """Write a call in lines that fit the page, and break none of its arguments."""
    if len(flat := f"{name}({', '.join(arguments)})") <= 76:
        return flat
    unbroken = ", ".join(argument.replace(" ", "\0") for argument in arguments)
    lines = textwrap.indent(textwrap.fill(unbroken, 72), "    ").replace("\0", " ")
    return f"{name}(\n{lines}\n)"
