"""Tally another library's table in memory, as a Polars frame of the columns in use."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from polars_eval._engines.polars.engine import EagerEngine
from polars_eval._inputs.columns import Column
from polars_eval._inputs.frames import ForeignFrame
from polars_eval._inputs.matrices import NamedMatrix


class ForeignEngine(EagerEngine):
    """For a pandas frame, an Arrow table or a mapping. Its frame grows as columns are named."""

    def __init__(self, table: ForeignFrame) -> None:
        super().__init__(pl.DataFrame())
        self._table = table

    @property
    def names(self) -> Sequence[str]:
        return self._table.names

    def column(self, role: str, spec: Any, place: int = 0) -> Column:
        self.frame = self._table.converted(role, [spec])
        self._schema = self.frame.schema
        column = super().column(role, spec, place)
        if isinstance(column.dtype, pl.Array) and column.source.meta.is_column():
            return NamedMatrix(**vars(column), names=self._table.names_inside(column.name))
        return column
