"""What a command wants of its input."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal["number", "label", "numbers", "labels", "group", "id", "other"]
MODELS = ("y_pred", "y_score", "a", "b", "scores", "class_score")
"""The options that name what a model said."""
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
    quotes: str | None = None
    row_names: bool = False
    sheet: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    """The names for a file with no header, given under the option `columns_flag`."""
    columns_flag: str = "--columns"
    row_order: bool = False
    labels: tuple[str, ...] = ()
    """Classes that the user listed, which are therefore no slips of the pen."""
    keeps_strays: bool = False
    """Whether the result shows each prediction as it is, and judges none of them."""
