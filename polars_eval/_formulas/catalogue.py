"""Every metric that an option can name: its family, direction and range."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from polars_eval._core.errors import one_of


@dataclass(frozen=True)
class Metric:
    name: str
    family: Literal["cells", "cost", "ranking", "loss"]
    higher_is_better: bool | None
    low: float = 0.0
    high: float = 1.0


_METRICS = (
    Metric("accuracy", "cells", True),
    Metric("error_rate", "cells", False),
    Metric("balanced_accuracy", "cells", True),
    Metric("prevalence", "cells", None),
    Metric("precision", "cells", True),
    Metric("recall", "cells", True),
    Metric("specificity", "cells", True),
    Metric("npv", "cells", True),
    Metric("fpr", "cells", False),
    Metric("fnr", "cells", False),
    Metric("fdr", "cells", False),
    Metric("false_omission_rate", "cells", False),
    Metric("f1", "cells", True),
    Metric("fbeta", "cells", True),
    Metric("jaccard", "cells", True),
    Metric("mcc", "cells", True, low=-1),
    Metric("kappa", "cells", True, low=-1),
    Metric("informedness", "cells", True, low=-1),
    Metric("markedness", "cells", True, low=-1),
    Metric("lr_positive", "cells", True, high=math.inf),
    Metric("lr_negative", "cells", False, high=math.inf),
    Metric("diagnostic_odds_ratio", "cells", True, high=math.inf),
    Metric("predicted_positive_rate", "cells", None),
    Metric("total_cost", "cost", False, -math.inf, math.inf),
    Metric("mean_cost", "cost", False, -math.inf, math.inf),
    Metric("auc", "ranking", True),
    Metric("gini", "ranking", True, low=-1),
    Metric("average_precision", "ranking", True),
    Metric("ks", "ranking", True),
    Metric("log_loss", "loss", False, high=math.inf),
    Metric("brier", "loss", False),
)
METRICS = {metric.name: metric for metric in _METRICS}
GLOSSARY = tuple(metric.name for metric in _METRICS if metric.family == "cells")

SYNONYMS = {
    "sensitivity": "recall",
    "tpr": "recall",
    "hit_rate": "recall",
    "tnr": "specificity",
    "ppv": "precision",
    "fall_out": "fpr",
    "miss_rate": "fnr",
    "youden": "informedness",
}


def canonical(option: str, name: str, choices: Collection[str] = METRICS) -> str:
    """Resolve a synonym, and list the choices if the name is not among them."""
    known = SYNONYMS.get(name) if isinstance(name, str) else None
    return known if known is not None and known in choices else one_of(option, name, choices)
