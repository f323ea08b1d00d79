"""The tallies of a score for each class, and of a set of labels for each row."""

from dataclasses import replace

import polars as pl

from polars_eval._tally.steps import Bins, Steps
from polars_eval._tally.tally import Tally


class ClassAreas(Tally):
    """All that is needed of `ClassSteps`: a row `auc, support` for each class."""

    @staticmethod
    def of_class(steps: Steps) -> pl.LazyFrame:
        support = pl.col("tp").max().cast(pl.Float64)
        formulas = [steps.RANKING.auc().alias("auc"), support.alias("support")]
        return steps.groups.agg(steps.running(), formulas)


class ClassCurves(Tally):
    """A table `place, score, pos, neg`: the steps of the class at each place against the rest.

    Within a group and a class, they run from the highest score down.
    """

    @staticmethod
    def of_class(steps: Steps, place: int) -> pl.LazyFrame:
        ordered = steps.presorted
        if ordered is None:
            ordered = steps.groups.sort(steps.table, "score")
        return ordered.with_columns(place=pl.lit(place, pl.Int32))

    def steps(self) -> Steps:
        """Make each class a group of its own."""
        groups = replace(self.groups, keys=(*self.groups.keys, "place"))
        return Steps(self.table, self.row_counts, groups, presorted=self.table)


class TopBins(Bins):
    """`Bins` of each row's highest score, where `pos` is the weight that it puts in its own class.

    `in_top_k`, `log_loss` and `brier` are weighted sums too, and `improper` is the weight of the
    rows whose scores are not probabilities.
    """

    SUMS = (*Bins.SUMS, "in_top_k", "log_loss", "brier", "improper")  # type: ignore[assignment]


class LabelSets(Tally):
    """Two tables in one, told apart by whether `label` is null. Rows of either may repeat."""

    COLUMNS = ("rows", "label", "tp", "fp", "fn", "count", "n_tp", "n_fp", "n_fn")

    def labels(self) -> pl.LazyFrame:
        """Give `label, tp, fp, fn`, and how many `rows` have the label on either side."""
        return self._where(pl.col("label").is_not_null()).select(
            *self.groups.keys, *self.COLUMNS[:5]
        )

    def overlaps(self) -> pl.LazyFrame:
        """Give the weight (`count`) of the `rows` that have `tp, fp, fn` labels in each cell."""
        rows = self._where(pl.col("count") > 0)
        return rows.select(*self.groups.keys, "rows", "count", tp="n_tp", fp="n_fp", fn="n_fn")

    def _where(self, condition: pl.Expr) -> pl.LazyFrame:
        # A filter that the optimiser could see would be pushed down, and split the tally.
        return self.table.map_batches(
            lambda rows: rows.filter(condition), projection_pushdown=False
        )
