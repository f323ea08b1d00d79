"""The function `cv`: a split as the pairs of row numbers that scikit-learn takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import polars as pl

from polars_eval._errors import EvalError
from polars_eval._inputs.frames import Convertible
from polars_eval._options import MAX_ROWS, one_of
from polars_eval._splits.inputs import as_foreign
from polars_eval._splits.plan import SPLIT_COLUMNS, Fold, Plan, SplitColumn

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True, eq=False, repr=False)
class Pair(Sequence[Any]):
    """The training and the scored row numbers of a fold, made whenever they are read.

    The pairs are lazy and their list is not, because scikit-learn copies its `cv` into a list.
    """

    fold: Fold
    parts: tuple[str, str]

    def __len__(self) -> int:
        return len(self.parts)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        return self.fold.rows(self.parts[index]).to_numpy(writable=True)

    def __repr__(self) -> str:
        return f"({', '.join(f'<{self.fold.sizes[part]} {part} rows>' for part in self.parts)})"


def cv(
    frame: pl.DataFrame | pl.LazyFrame | Convertible,
    *,
    fold: SplitColumn = None,
    split: SplitColumn = None,
    score_on: Literal["test", "validation"] = "test",
) -> list[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    """List the training and test row numbers of each fold, for scikit-learn's `cv=`.

    The numbers are rows of `frame`, stacked copies included, so take `X` and `y` from it too.
    `repeat`, `is_validation` and `draws` columns are honoured: validation rows never train, and
    a row drawn twice is listed twice. Above 100,000,000 numbers in all, as with leave-one-out on
    many rows, each pair makes its two arrays when they are read, and keeps neither.

    Parameters
    ----------
    fold, split
        The columns of the split, by default `"fold"` and `"split"` where the table has them.
        False ignores one.
    score_on
        `"validation"` pairs the training rows with the validation rows, to tune without seeing
        the test rows.

    Examples
    --------
    >>> pe.cv(pl.DataFrame({"fold": [0, 1, 0]}))
    [(array([1]), array([0, 2])), (array([0, 2]), array([1]))]
    """
    one_of("score_on", score_on, ("test", "validation"))
    if not isinstance(frame, pl.DataFrame | pl.LazyFrame):
        foreign, used = as_foreign(frame), (fold, split, *SPLIT_COLUMNS)
        frame = foreign.converted(specs=[name for name in foreign.names if name in used])
    folds = list(Plan.read(frame, fold, split))
    for one in folds:
        if not one.sizes[score_on]:
            raise EvalError(f"{one} has no {score_on!r} rows; split with validation=")
    pairs: list[Any] = [Pair(one, ("train", score_on)) for one in folds]
    fits = sum(one.sizes["train"] + one.sizes[score_on] for one in folds) <= MAX_ROWS
    return list(map(tuple, pairs)) if fits else pairs
