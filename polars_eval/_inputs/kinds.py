"""The kinds of tally that a verb can ask of an engine."""

from typing import Literal, NamedTuple, TypeAlias

import polars as pl


class ByClass:
    """`Cells`: the weight of each actual and predicted class, and of any details."""


class ByScore(NamedTuple):
    """`Steps`: the weight of each class at each score."""

    resolution: int | None = None
    """Pool the scores into this many equal buckets, each under its lowest score."""
    at: tuple[float, ...] | None = None
    """Pool the scores that lie between the same two of these rising thresholds."""


class ForArea(NamedTuple):
    """Only the area under the ROC curve matters: `RankedPairs`, or any `Steps` with that area."""

    partial_limit: tuple[Literal["pos", "neg"], float] | None = None
    """The area on each side of the score that has this share of a class above it matters too."""
    ties: bool = False
    """Whether the weight of the tied pairs matters too."""


class ByBin(NamedTuple):
    """`Bins`: the weight and the scores in each of so many equal bins."""

    bins: int


class ByClassScore(NamedTuple):
    """`ClassSteps` or `ClassAreas`: each class against the rest, by the score of the same place."""

    classes: pl.Series | None
    """None for 0, 1, 2, ..., as many as the lists of scores are long."""
    equal_weight: bool
    """Whether to scale the weights so that every class has the same total."""
    whole_curves: bool = False
    """Whether more than the areas matters, so that the tally must be `ClassCurves`."""


class ByTopScore(NamedTuple):
    """`TopBins`: how each row's class stands among its scores, in bins of the highest."""

    classes: pl.Series | None
    top_k: int


class ByLabel(NamedTuple):
    """`LabelSets`: the cells of each label, and how the rows' two sets overlap."""

    labels: pl.Series | None = None
    """Ignore any other."""


class ByOutcome:
    """`Cells` that count rows, with the weight as one more detail."""


class ByRow:
    """`Outcomes`: each row that counts."""


class ForStorage:
    """`CountedRows`: how many rows have the same details, and the sums of their charges.

    Every row is kept, and the tally may have any size.
    """


Kind: TypeAlias = (
    ByClass
    | ByScore
    | ForArea
    | ByBin
    | ByClassScore
    | ByTopScore
    | ByLabel
    | ByOutcome
    | ByRow
    | ForStorage
)
