"""The commands that run one verb or the report, with an option for each of its parameters."""

import inspect
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import click
import polars as pl

import polars_eval as pe
from polars_eval._cli.flags import (
    OF_CLASS_SCORES,
    OF_FAIRNESS,
    SELECTING,
    WRITING,
    Options,
    command,
    flag_of,
)
from polars_eval._cli.loading import DEFAULT_OUTPUTS, UNNAMED_SCORE, wanted_columns
from polars_eval._cli.running import LoadedInput, deliver, loaded_input
from polars_eval._cli.unanswered import without_meaning
from polars_eval._errors import EvalError
from polars_eval._metrics.registry import of_family
from polars_eval._options import as_list
from polars_eval._readers.source import MODEL_OPTIONS, CellKind, Wanted, column

_SPLITS = ("kfold", "holdout")
_VERBS = (
    *("confusion", "metrics", "class_metrics", "cost"),
    *("roc", "pr", "auc", "score_metrics", "thresholds", "best_threshold", "gains", "calibration"),
    *("calibration_fit", "calibrator", "net_benefit"),
    *("multiclass_metrics", "multiclass_auc", "multilabel_metrics"),
    *("interval", "compare", "baseline"),
    *("compare_slices", "drift", "monitor", "leaderboard", "weak_slices", "fairness"),
    *_SPLITS,
)
_HELP = {
    "calibration_fit": {"details": "Add limits, and the parts of the Brier score."},
    "calibrator": {"method": "The kind of curve: isotonic or sigmoid."},
    "drift": {"y_pred": "Classes, such as predicted ones. Repeat for several."},
    "monitor": {
        "tolerance": "How much worse the metric may get.",
        "max_dropped": "A period waits while a larger share lacks a label.",
    },
    "multiclass_auc": {"average": "macro, weighted or hand_till."},
    "multilabel_metrics": {"average": "micro, macro, weighted or samples."},
}
"""For the flags that mean something else in one command."""


def of_verbs() -> list[click.Command]:
    """Build a command for each verb."""
    return [_command(getattr(pe, name)) for name in _VERBS]


def _command(verb: Callable[..., pl.LazyFrame]) -> click.Command:
    name, own = verb.__name__, inspect.signature(verb).parameters
    changes: dict[str, dict[str, Any]] = {
        option: {"default": parameter.default, "show_default": True}
        for option, parameter in own.items()
        if option not in ("y_true", *MODEL_OPTIONS)
        and isinstance(parameter.default, str | int | float)
    }
    for option in own.keys() & {"metric", "slice", "period", "tolerance", "features"}:
        changes.setdefault(option, {"required": True})
    if verb in (pe.interval, pe.compare, pe.compare_slices):
        text = "The metric, such as f1 or auc. Repeat for several."
        changes["metric"] |= {"multiple": True, "default": [own["metric"].default], "help": text}
    if "scores" in own:
        changes |= OF_CLASS_SCORES
    if verb is pe.fairness:
        changes |= OF_FAIRNESS
    if verb is pe.weak_slices:
        changes["adjust"]["metavar"] = "bonferroni|none"
    for option, text in _HELP.get(name, {}).items():
        changes.setdefault(option, {})["help"] = text
    changes["escape_formulas"] = {"default": name not in _SPLITS}
    takes = [*own, *changes, *WRITING, *(SELECTING if "y_true" in own else ["where"])]
    if _takes_either(verb):
        takes += ["y_pred", "y_score"]
    summary = (verb.__doc__ or "").partition("\n")[0].replace("`", "")
    return command(name.replace("_", "-"), partial(_run_verb, verb), summary, takes, **changes)


def _takes_either(verb: Callable[..., pl.LazyFrame]) -> bool:
    """Tell whether a verb's models may be classes or scores."""
    own = inspect.signature(verb).parameters
    return ("y_pred" in own or "a" in own) and verb is not pe.multilabel_metrics


def _run_verb(verb: Callable[..., pl.LazyFrame], passed: Options) -> None:
    own = inspect.signature(verb).parameters
    if "scores" in own and ("scores" in passed) == ("class_score" in passed):
        raise EvalError(
            "the scores come in one of two ways; "
            "pass --scores COL for lists, or --class-score CLASS=COL for each class"
        )
    classes = as_list(passed.pop("y_pred", None)) if verb is pe.drift else []
    if classes:
        columns = [*as_list(passed.get("y_score")), *classes]
        passed["y_score"] = columns if len(columns) > 1 else columns[0]
    for option in own.keys() & {"y_true", "y_score"}:
        passed.setdefault(option, option)
    if passed.get("adjust") == "none":
        passed["adjust"] = None
    if "progress" in own:
        passed["progress"] = sys.stderr.isatty()
    passed["keeps_strays"] = verb is pe.confusion
    if verb is pe.multilabel_metrics:
        passed.setdefault("y_pred", "y_pred")
        wanted = wanted_columns(passed, y_true="labels", y_pred="labels")
    elif _takes_either(verb):
        scores = dict.fromkeys(as_list(passed.get("y_score")), Wanted("y_score", "number"))
        kinds = _place_models(passed, paired="a" in own)
        wanted = wanted_columns(passed, groups="group", **kinds) | scores
    else:
        wanted = wanted_columns(passed) | dict.fromkeys(classes, Wanted("y_pred", "group"))

    def compute(loaded: LoadedInput) -> pl.LazyFrame:
        if "class_score" in loaded.arguments:
            loaded.arguments["scores"] = loaded.arguments.pop("class_score")
        as_text = (column(name).cast(pl.String) for name in classes)
        result: Any = verb(loaded.frame.with_columns(as_text), **loaded.arguments)
        return result.table.lazy() if isinstance(result, pe.Calibrator) else result

    splits = verb.__name__ in _SPLITS
    deliver(passed, wanted, compute, default_format="csv" if splits else "table", keeps_rows=splits)


def _place_models(passed: dict[str, Any], paired: bool) -> dict[str, CellKind]:
    """Move --y-score to the parameters that take scores and classes alike, and say which it is."""
    if "y_score" in passed and "y_pred" in passed:
        raise EvalError("both --y-pred and --y-score are given; pass one kind")
    of_scores = [name in of_family("ranking", "loss") for name in as_list(passed.get("metric"))]
    ranks = bool(of_scores) and all(of_scores)
    if "unanswered" in passed and (any(of_scores) or "proxy" in passed):
        raise without_meaning("a metric of scores" if any(of_scores) else "rows with only a proxy")
    cuts = {"threshold", "threshold_a", "threshold_b", "at_least", "at_most"} & set(passed)
    if "y_score" in passed and not (ranks or cuts):
        advice = ", or a --metric of scores such as auc" if "metric" in passed else ""
        raise EvalError(f"scores are not classes; pass --threshold with --y-score{advice}")
    models = passed.pop("y_score", None) or passed.pop("y_pred", None)
    if not paired:
        passed["y_pred"] = models or (UNNAMED_SCORE if ranks or cuts else "y_pred")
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


def _run_report(passed: Options) -> None:
    passed.setdefault("y_true", "y_true")
    forms = [option for option in ("y_score", "scores", "class_score") if option in passed]
    if len(forms) > 1:
        first, second, *_ = map(flag_of, forms)
        raise EvalError(f"both {first} and {second} are given; pass one kind")
    has_threshold = "threshold" in passed
    if "unanswered" in passed and (forms or has_threshold):
        raise without_meaning("a report on scores")
    names_no_model = not forms and "y_pred" not in passed
    if names_no_model and has_threshold:
        passed["y_score"] = UNNAMED_SCORE
    wanted = wanted_columns(passed, y_pred="number" if has_threshold else "label")
    if names_no_model and not has_threshold:
        wanted |= DEFAULT_OUTPUTS
    with loaded_input(passed, wanted, is_macro=True) as loaded:
        if forms:
            loaded.arguments["y_score"] = loaded.arguments.pop(forms[0])
        loaded.step("Writing the report")
        pe.report(loaded.frame, path=passed["output"], **loaded.arguments)


REPORT = command(
    "report",
    _run_report,
    "Write the findings, tables and plots as one HTML file, or as Markdown.",
    [*inspect.signature(pe.report).parameters, *OF_CLASS_SCORES, *SELECTING, "output"],
    output={"required": True, "help": "Write here: Markdown if it ends in .md, or else HTML."},
    by={"help": "Compare this column's groups. Repeat for several, each taken alone."},
    features={"help": "Search this column for weak slices. Repeat for several."},
    scores={"help": "Lists with a score for each class."},
    class_score=OF_CLASS_SCORES["class_score"],
    labels={"help": "One of the classes, in the order of --scores. Repeat for each."},
)
