"""Every metric, described once. The aggregates, macros, dbt routing and docs are made from it."""

import math
from collections.abc import Callable, Collection
from typing import Literal, NamedTuple

import polars as pl

from polars_eval._metrics import probabilities
from polars_eval._metrics.ranking import Placement, Ranking, Stages
from polars_eval._options import one_of

CELLS = ("tp", "fp", "fn", "tn")
TERMS = {
    "positives": "tp + fn",
    "negatives": "fp + tn",
    "flagged": "tp + fp",
    "passed": "fn + tn",
    "total": "tp + fp + fn + tn",
    "agreement": "tp * tn - fp * fn",
}
"""What the formulas of the cells have in common."""


class Metric(NamedTuple):
    """One number that says how good some predictions are."""

    name: str
    family: Literal["cells", "cost", "ranking", "loss", "classes", "labels"]
    formula: str
    """For the family "cells" this is run: arithmetic and `sqrt` over `CELLS`, `TERMS`, `beta` and
    other metrics, where x / 0 is null. For the other families it is the definition in the docs."""
    description: str
    better: Literal["higher", "lower"] | None = "higher"
    low: float = 0.0
    high: float = 1.0
    synonyms: tuple[str, ...] = ()
    """Other names that options accept."""
    known_as: str = ""
    """Another name, for the docs only."""
    is_proportion: bool = False
    """Whether the formula divides a count of rows by a count that includes them."""
    needs_positive_class: bool = True
    compute: Callable[..., pl.Expr] = NotImplemented
    """A ranking metric from a `Ranking`, or one row's loss from its class and score."""
    shown_in: tuple[str, ...] = ()
    """The verbs that have it as a column. A new metric has none: a call keeps its columns."""
    influence: Callable[[Placement], Stages] | None = None
    """How each row moves a ranking metric. That of any other follows from its formula."""

    @property
    def direction(self) -> int:
        """The sign of a change for the better."""
        return {"higher": 1, "lower": -1, None: 0}[self.better]

    @property
    def is_smooth(self) -> bool:
        """Whether it has closed-form limits."""
        return self.family != "ranking" or self.influence is not None

    @property
    def is_amount(self) -> bool:
        """Whether it adds up what each row costs or loses."""
        return self.family in ("cost", "loss")


def _shown_in(verbs: tuple[str, ...], *metrics: Metric) -> list[Metric]:
    return [metric._replace(shown_in=verbs + metric.shown_in) for metric in metrics]


# fmt: off
_METRICS = (
    *_shown_in(
        ("metrics", "class_metrics", "thresholds", "best_threshold"),
        Metric("accuracy", "cells", "(tp + tn) / total",
               "the share of rows predicted correctly, for any number of classes",
               is_proportion=True, needs_positive_class=False, shown_in=("cost", "baseline")),
        Metric("error_rate", "cells", "(fp + fn) / total",
               "the share of rows predicted wrongly, for any number of classes", "lower",
               known_as="zero-one loss", is_proportion=True, needs_positive_class=False),
        Metric("balanced_accuracy", "cells", "(recall + specificity) / 2",
               "the mean of recall and specificity"),
        Metric("prevalence", "cells", "positives / total",
               "the share of rows that are positive", None,
               known_as="base rate", is_proportion=True, shown_in=("score_metrics",)),
        Metric("precision", "cells", "tp / flagged",
               "the share of flagged rows that are positive",
               synonyms=("ppv",), is_proportion=True, shown_in=("multilabel_metrics",)),
        Metric("recall", "cells", "tp / positives",
               "the share of positives that are flagged",
               synonyms=("sensitivity", "tpr", "hit_rate"), is_proportion=True,
               shown_in=("multilabel_metrics",)),
        Metric("specificity", "cells", "tn / negatives",
               "the share of negatives that are passed",
               synonyms=("tnr",), is_proportion=True),
        Metric("npv", "cells", "tn / passed",
               "the share of passed rows that are negative",
               known_as="negative predictive value", is_proportion=True),
        Metric("fpr", "cells", "fp / negatives",
               "the share of negatives that are flagged", "lower",
               synonyms=("fall_out",), is_proportion=True),
        Metric("fnr", "cells", "fn / positives",
               "the share of positives that are passed", "lower",
               synonyms=("miss_rate",), is_proportion=True),
        Metric("fdr", "cells", "fp / flagged",
               "the share of flagged rows that are negative", "lower",
               known_as="false discovery rate", is_proportion=True),
        Metric("false_omission_rate", "cells", "fn / passed",
               "the share of passed rows that are positive", "lower", is_proportion=True),
        Metric("f1", "cells", "2 * tp / (2 * tp + fn + fp)",
               "the harmonic mean of precision and recall", known_as="Dice coefficient",
               shown_in=("multilabel_metrics",)),
        Metric("fbeta", "cells", "(1 + beta**2) * tp / ((1 + beta**2) * tp + beta**2 * fn + fp)",
               "the F-score in which recall matters `beta` times as much as precision"),
        Metric("jaccard", "cells", "tp / (flagged + fn)",
               "the overlap of positive and flagged rows over their union",
               known_as="threat score", is_proportion=True, shown_in=("multilabel_metrics",)),
        Metric("mcc", "cells", "agreement / sqrt((positives * negatives) * (flagged * passed))",
               "Matthews' correlation of labels and predictions",
               low=-1, known_as="phi coefficient"),
        Metric("kappa", "cells", "2 * agreement / (flagged * negatives + positives * passed)",
               "Cohen's agreement beyond chance", low=-1),
        Metric("informedness", "cells", "agreement / (positives * negatives)",
               "recall + specificity - 1", low=-1, synonyms=("youden",)),
        Metric("markedness", "cells", "agreement / (flagged * passed)",
               "precision + npv - 1", low=-1),
        Metric("lr_positive", "cells", "recall / fpr",
               "the likelihood ratio of a positive prediction", high=math.inf),
        Metric("lr_negative", "cells", "fnr / specificity",
               "the likelihood ratio of a negative prediction", "lower", high=math.inf),
        Metric("diagnostic_odds_ratio", "cells", "tp * tn / (fp * fn)",
               "lr_positive / lr_negative", high=math.inf),
        Metric("predicted_positive_rate", "cells", "flagged / total",
               "the share of rows that are flagged", None,
               known_as="alert rate", is_proportion=True),
    ),
    *_shown_in(
        ("cost", "thresholds", "best_threshold"),
        Metric("total_cost", "cost", "The weighted sum of each row's cost",
               "what the predictions cost in all", "lower", -math.inf, math.inf),
        Metric("mean_cost", "cost", "total_cost / total",
               "what the predictions cost per row", "lower", -math.inf, math.inf),
    ),
    *_shown_in(
        ("score_metrics",),
        Metric("auc", "ranking",
               "The share of positive-negative pairs in the right order, a tie counting half",
               "the area under the ROC curve",
               known_as="c-statistic", compute=Ranking.auc, influence=Placement.auc,
               shown_in=("auc",)),
        Metric("gini", "ranking", "2 * auc - 1",
               "the AUC on a scale where chance is 0",
               low=-1, known_as="Somers' D", compute=Ranking.gini, influence=Placement.gini),
        Metric("average_precision", "ranking",
               "The sum over steps of precision times the gain in recall, with no interpolation",
               "the mean precision at each positive",
               compute=Ranking.average_precision, influence=Placement.average_precision),
        Metric("ks", "ranking", "The largest absolute difference of tpr and fpr",
               "the largest gap between the true and false positive rates",
               known_as="Kolmogorov-Smirnov", compute=Ranking.ks),
        Metric("log_loss", "loss",
               "The mean of -ln(probability of the true class), clipped at Float64 epsilon",
               "the mean negative natural log of the true class's probability", "lower",
               high=math.inf, known_as="cross-entropy", compute=probabilities.log_loss),
        Metric("brier", "loss", "The mean of (score - label)**2",
               "the mean squared error of the probabilities", "lower", compute=probabilities.brier),
    ),
)
OF_MANY = (
    *_shown_in(
        ("multiclass_metrics",),
        Metric("accuracy", "classes", "The same as `top_k_accuracy` with `top_k=1`",
               "the share of rows whose class has the highest score"),
        Metric("top_k_accuracy", "classes",
               "The mean of (top_k - classes above) / (classes tied, with its own), within [0, 1]",
               "the share of rows whose class is among the `top_k` highest scores"),
        Metric("log_loss", "classes",
               "The mean of -ln(probability of the true class), clipped at Float64 epsilon",
               "the mean negative natural log of the true class's probability", "lower",
               high=math.inf, known_as="cross-entropy"),
        Metric("brier", "classes",
               "The mean of the sum over classes of (score - label)**2, halved for two classes",
               "the mean squared error of the probabilities", "lower", high=2),
        Metric("ece", "classes",
               "The mean absolute difference of the highest score and `accuracy` over ten bins",
               "how far the model's confidence is from its accuracy", "lower",
               known_as="top-label calibration error"),
    ),
    *_shown_in(
        ("multilabel_metrics",),
        Metric("exact_match", "labels", "The share of rows with no false or missed label",
               "how often the whole set of labels is right", known_as="subset accuracy"),
        Metric("hamming_loss", "labels", "The mean of each label's `error_rate`",
               "the share of wrong answers, over every row and label", "lower"),
    ),
)
"""The metrics of a score for each class and of sets of labels. They are columns of their verbs and
no more: as an aggregate or an option, a name means its entry in `METRICS`."""
# fmt: on
METRICS = {metric.name: metric for metric in _METRICS}
SYNONYMS = {synonym: metric.name for metric in _METRICS for synonym in metric.synonyms}

AREAS = ("auc", "gini")
"""The metrics that are a mean over the pairs of a positive and a negative row."""

VERB_OF_FAMILY = {
    "cells": "metrics",
    "cost": "cost",
    "ranking": "score_metrics",
    "loss": "score_metrics",
}
"""The verb whose arguments a metric takes."""
OTHER_FIGURES = {
    **dict.fromkeys(CELLS, "metrics"),
    "baseline_cost": "cost",
    "savings": "cost",
    "ece": "score_metrics",
}
"""The result columns that are no metric, but that a gate can bound, and the verb of each."""


def of_family(*families: str) -> tuple[str, ...]:
    """Name the metrics of some families."""
    return tuple(name for name, metric in METRICS.items() if metric.family in families)


def shown_in(verb: str, *families: str) -> tuple[str, ...]:
    """Name the metrics of some families that are columns of a verb's result, in order."""
    return tuple(name for name in of_family(*families) if verb in METRICS[name].shown_in)


def canonical(option: str, name: str, choices: Collection[str] = METRICS) -> str:
    """Resolve a synonym, and list the choices if the name is not among them."""
    known = SYNONYMS.get(name) if isinstance(name, str) else None
    return known if known is not None and known in choices else one_of(option, name, choices)
