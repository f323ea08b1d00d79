"""The rows of the input, each of which knows where it came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from polars_eval._cli.folding import fold
from polars_eval._engines.polars.dialect import resolve
from polars_eval._errors import EvalError
from polars_eval._inputs.columns import as_expr

# Private columns. A row that was joined from two files has a place in each.
PRIVATE = "__eval_"
FILE, ROW, TRUTH_FILE, TRUTH_ROW = (
    PRIVATE + name for name in ("file", "row", "truth_file", "truth_row")
)


def column(name: str) -> pl.Expr:
    return as_expr("column", name)


def numbered(frame: pl.LazyFrame, file: str, first_row: int = 1) -> pl.LazyFrame:
    """Add each row's `FILE` and `ROW`."""
    return frame.with_row_index(ROW, first_row).with_columns(
        pl.lit(file, pl.Categorical).alias(FILE)
    )


@dataclass(frozen=True)
class Source:
    """A table, with the private columns."""

    frame: pl.LazyFrame
    files: tuple[str, ...]
    cells: frozenset[str] = frozenset()
    """The columns of CSV files, which are still text whatever they hold."""
    separators: frozenset[str] = frozenset()
    from_truth: frozenset[str] = frozenset()
    """The columns that were joined from the files of labels."""
    truth_files: tuple[str, ...] = ()
    unclear: Mapping[str, str] = field(default_factory=dict)
    """The error for using a name, in lower case, that heads several different columns."""

    @cached_property
    def schema(self) -> pl.Schema:
        """The files' own columns."""
        columns = self.frame.collect_schema().items()
        return pl.Schema({name: dtype for name, dtype in columns if not name.startswith(PRIVATE)})

    @cached_property
    def table(self) -> pl.LazyFrame:
        """The rows, without the private columns."""
        return self.frame.drop(pl.selectors.starts_with(PRIVATE))

    def require(self, option: str, name: str) -> pl.DataType:
        """Give the type of a column that must exist."""
        if self.unclear and (message := self.unclear.get(fold(name))):
            raise EvalError(message)
        try:
            return resolve(self.table, self.schema, option, name).dtype
        except EvalError as error:
            error.add_note(self.origin(name))
            raise

    def origin(self, name: str) -> str:
        """Name the files that a column is read from."""
        first, *rest = self.truth_files if name in self.from_truth else self.files
        return f"{first} and {rest[0] if len(rest) == 1 else 'others'}" if rest else first

    def place(self, name: str) -> pl.Expr:
        """Give the `row` and `file` of a column's cells."""
        row, file = (TRUTH_ROW, TRUTH_FILE) if name in self.from_truth else (ROW, FILE)
        return pl.struct(row=row, file=file)

    def find(self, name: str, where: pl.Expr, most: int = 1) -> list[str]:
        """Say where a column's first cells are, among the rows that meet a condition."""
        found = self.frame.filter(where).select(self.place(name)).head(most).collect().to_series()
        return [f"row {each['row']} of {each['file']}" for each in found if each["row"]]

    def fault(self, name: str, where: pl.Expr, message: str, most: int = 1) -> EvalError:
        """Make an error that begins with its place."""
        places = " and ".join(self.find(name, where, most))
        return EvalError(f"{places or self.origin(name)}: {message}")
