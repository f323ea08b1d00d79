"""What a command wants of its input."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal["number", "label", "numbers", "labels", "group", "id", "other"]
MISSING = ("", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NULL", "null", "\\N")


@dataclass(frozen=True)
class Use:
    """The option that names a column, and what it expects there."""

    option: str
    kind: Kind
    optional: bool = False


@dataclass(frozen=True)
class Reading:
    """The options that settle what a file leaves open."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    null: tuple[str, ...] = ()
    as_text: tuple[str, ...] = ()
