"""Score the folds of a cross-validation with the package's own verbs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from polars_eval._api.requests import ask_for_cells, ask_for_scores
from polars_eval._api.scores import multiclass_auc
from polars_eval._errors import EvalError, listing, refusal
from polars_eval._inputs.columns import Column, name_of
from polars_eval._inputs.kinds import ByScore
from polars_eval._metrics.averages import AVERAGES
from polars_eval._metrics.registry import METRICS, canonical
from polars_eval._options import as_list, one_of
from polars_eval._splits.models import Target
from polars_eval._verbs.metrics import metrics as label_metrics
from polars_eval._verbs.score_metrics import score_metrics

KEYS = ("repeat", "fold", "split")
LABEL = "__eval_label"

_CLASS_BLIND = {"accuracy", "error_rate", "balanced_accuracy", "mcc", "kappa"}
"""Metrics for which it does not matter which class is positive."""


class Scorer(NamedTuple):
    """The metrics that were asked for, checked before any model is fitted."""

    metrics: dict[str, str | pl.Expr]
    """From the name to report to the catalogue's name, or to the user's aggregate."""
    target: Target
    average: Any

    @classmethod
    def of(cls, metrics: Any, average: str | None, column: Column, target: Target) -> Scorer:
        """Read the `metrics` and `average` options."""
        specs = as_list("accuracy" if metrics is None else metrics)
        asked = [m if isinstance(m, pl.Expr) else canonical("metrics", m) for m in specs]
        named = {name_of(spec): metric for spec, metric in zip(specs, asked, strict=True)}
        if not named or len(named) < len(specs) or named.keys() & set(KEYS):
            raise EvalError("metrics needs at least one metric, each with a name of its own")
        if average is not None:
            one_of("average", average, AVERAGES)
        may_average = average != "binary" and (average is not None or len(target.classes) > 2)
        for name in (metric for metric in asked if isinstance(metric, str)):
            family = METRICS[name].family
            if family == "cost":
                raise EvalError(
                    f"metrics={name!r} needs costs; pass an aggregate such as "
                    f"pe.expr.{name}({column.name!r}, 'y_pred', fp_cost=1, fn_cost=5)"
                )
            blind = name in {*_CLASS_BLIND, "auc"} or (family == "cells" and may_average)
            if target.positive is None and not blind:
                text = "{column} holds {seen}; say which is positive for {name!r} with {pos_label=}"
                raise refusal(text, column=column, seen=listing(target.classes), name=name)
        if target.positive is None and average in (None, "binary"):
            average = "macro"
        return cls(named, target, average or "binary")

    @property
    def reads_rows(self) -> bool:
        """Whether a metric may need the table's own columns."""
        return any(isinstance(metric, pl.Expr) for metric in self.metrics.values())

    @property
    def losses(self) -> list[str]:
        """The reported names of the metrics that need probabilities."""
        named = ((name, m) for name, m in self.metrics.items() if isinstance(m, str))
        return [name for name, metric in named if METRICS[metric].family == "loss"]

    def score(self, scored: pl.DataFrame) -> pl.DataFrame:
        """Give `repeat, fold, split, metric, value` for rows that have `KEYS` and `LABEL`."""
        own = [m.alias(name) for name, m in self.metrics.items() if isinstance(m, pl.Expr)]
        table = scored.group_by(KEYS, maintain_order=True).agg(own)
        named = {name: m for name, m in self.metrics.items() if isinstance(m, str)}
        hard = {name: m for name, m in named.items() if METRICS[m].family == "cells"}
        soft = {name: m for name, m in named.items() if name not in hard}
        for wanted, verb in ((hard, self._of_labels), (soft, self._of_scores)):
            if wanted:
                found = verb(scored, tuple(dict.fromkeys(wanted.values()))).select(*KEYS, **wanted)
                table = table.join(found, on=KEYS, how="left", maintain_order="left")
        values = pl.concat_list(pl.col(name).cast(pl.Float64) for name in self.metrics)
        long = table.select(*KEYS, metric=pl.lit(list(self.metrics)), value=values)
        return long.explode("metric", "value", empty_as_null=False)

    def check(self, predicted: Sequence[str], advice: str) -> None:
        """Raise if the model gave no scores where a metric needs them."""
        missing = [name for name in self.target.score_columns.values() if name not in predicted]
        for name, metric in self.metrics.items():
            if isinstance(metric, str):
                needed = missing if METRICS[metric].family != "cells" else []
            else:
                needed = [column for column in missing if column in metric.meta.root_names()]
            if needed:
                raise EvalError(f"it gave no {needed[0]}, which {name!r} needs; {advice}")

    def _of_labels(self, scored: pl.DataFrame, names: tuple[str, ...]) -> pl.DataFrame:
        positive = self.target.positive if (binary := self.average == "binary") else None
        call = ask_for_cells(scored, LABEL, "y_pred", positive, KEYS, binary=binary)
        return call.run(partial(label_metrics, average=self.average, names=names))

    def _of_scores(self, scored: pl.DataFrame, names: tuple[str, ...]) -> pl.DataFrame:
        if self.target.positive is not None:
            call = ask_for_scores(scored, ByScore(), LABEL, "y_score", self.target.positive, KEYS)
            return call.run(partial(score_metrics, names=names))
        average: Any = "weighted" if self.average == "weighted" else "macro"
        return multiclass_auc(scored, LABEL, self.target.score_columns, average=average, by=KEYS)
