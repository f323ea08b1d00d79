"""The commands that run one verb, with an option for each of its parameters."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

import click
import polars as pl

import polars_eval as pe
from polars_eval._cli import options
from polars_eval._cli.inputs import SCORE
from polars_eval._cli.job import Job, column_uses, deliver, given
from polars_eval._cli.uses import Kind, Use
from polars_eval._errors import EvalError
from polars_eval._metrics.registry import METRICS
from polars_eval._options import as_list

_SPLITS = ("kfold", "holdout")
_VERBS = (
    *("confusion", "metrics", "class_metrics", "cost"),
    *("roc", "pr", "auc", "score_metrics", "thresholds", "best_threshold", "gains", "calibration"),
    *("calibration_fit", "net_benefit"),
    *("multiclass_metrics", "multiclass_auc", "multilabel_metrics"),
    *("interval", "compare", "baseline"),
    *("compare_slices", "drift", "leaderboard"),
    *_SPLITS,
)
_AVERAGES = {
    "multiclass_auc": "macro, weighted or hand_till.",
    "multilabel_metrics": "micro, macro, weighted or samples.",
}


def commands() -> list[click.Command]:
    """Build a command for each verb."""
    return [_command(getattr(pe, name)) for name in _VERBS]


def _command(verb: Callable[..., pl.LazyFrame]) -> click.Command:
    own = inspect.signature(verb).parameters
    splits = verb.__name__ in _SPLITS
    of_sets = verb is pe.multilabel_metrics
    models = ("y_pred", "y_score") if ("y_pred" in own or "a" in own) and not of_sets else ()
    changes: dict[str, dict[str, Any]] = {
        name: {"default": parameter.default, "show_default": True}
        for name, parameter in own.items()
        if name not in ("y_true", "y_pred", "y_score", "a", "b")
        and isinstance(parameter.default, str | int | float)
    }
    if "metric" in own and "metric" not in changes:
        changes["metric"] = {"required": True}
    if "slice" in own:
        changes["slice"] = {"required": True}
    if "scores" in own:
        changes |= options.OF_CLASS_SCORES
    if "average" in own and verb.__name__ in _AVERAGES:
        changes["average"]["help"] = _AVERAGES[verb.__name__]
    changes["escape_formulas"] = {"default": not splits}

    def run(**values: Any) -> None:
        passed = given(values)
        if passed.get("adjust") == "none":
            passed["adjust"] = None
        if verb is pe.confusion:
            passed["keeps_strays"] = True
        if "y_true" in own:
            passed.setdefault("y_true", "y_true")
        kinds = _place_models(passed, "a" in own) if models else {}
        if of_sets:
            passed.setdefault("y_pred", "y_pred")
            kinds = {"y_true": "labels", "y_pred": "labels"}
        if "scores" in own and ("scores" in passed) == ("class_score" in passed):
            raise EvalError(
                "the scores come in one of two ways; "
                "pass --scores COL for lists, or --class-score CLASS=COL for each class"
            )
        if "y_score" in own:
            passed.setdefault("y_score", "y_score")
        if "progress" in own:
            passed["progress"] = sys.stderr.isatty()
        uses = column_uses(passed, **kinds)
        if values.get("y_score") and models:
            uses |= dict.fromkeys(values["y_score"], Use("y_score", "number"))
        deliver(
            passed, uses, compute, default_format="csv" if splits else "table", keeps_rows=splits
        )

    def compute(job: Job) -> pl.LazyFrame:
        if "class_score" in job.arguments:
            job.arguments["scores"] = job.arguments.pop("class_score")
        return verb(job.frame, **job.arguments)

    selecting = ["where"] if "y_true" not in own else options.SELECTING
    names = [*own, *models, *changes, *selecting, *options.READING, *options.WRITING]
    return click.Command(
        verb.__name__.replace("_", "-"),
        callback=run,
        params=options.parameters(names, **changes),
        help=(verb.__doc__ or "").partition("\n")[0].replace("`", ""),
    )


def _place_models(passed: dict[str, Any], paired: bool) -> dict[str, Kind]:
    """Move --y-score to the parameters that take scores and classes alike, and say which it is."""
    if "y_score" in passed and "y_pred" in passed:
        raise EvalError("both --y-pred and --y-score are given; pass one kind")
    metric = METRICS.get(passed.get("metric", ""))
    ranks = metric is not None and metric.family in ("ranking", "loss")
    cuts = {"threshold", "threshold_a", "threshold_b", "at_least", "at_most"} & set(passed)
    if "y_score" in passed and not (ranks or cuts):
        advice = ", or a --metric of scores such as auc" if "metric" in passed else ""
        raise EvalError(f"scores are not classes; pass --threshold with --y-score{advice}")
    models = passed.pop("y_score", None) or passed.pop("y_pred", None)
    if not paired:
        passed["y_pred"] = models or (SCORE if ranks or cuts else "y_pred")
        return {"y_pred": "number"} if ranks or cuts else {}
    pair = [passed[side] for side in "ab" if side in passed] + as_list(models)
    if len(pair) != 2:
        raise EvalError(f"a comparison takes two models, not {len(pair)}; pass --a COL --b COL")
    passed["a"], passed["b"] = pair
    if len(limits := as_list(passed.get("threshold"))) == 2 and cuts == {"threshold"}:
        del passed["threshold"]
        passed["threshold_a"], passed["threshold_b"] = limits
    scored = [side for side in "ab" if ranks or {"threshold", f"threshold_{side}"} & cuts]
    return dict.fromkeys(scored, "number")
