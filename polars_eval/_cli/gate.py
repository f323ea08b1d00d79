"""The `gate` command, whose exit code says whether a model is good enough."""

import inspect
from functools import partial
from typing import Any

import click
import polars as pl

import polars_eval as pe
from polars_eval._api.predictions import read_averaging
from polars_eval._api.requests import ask_for_cells, ask_for_scores
from polars_eval._cli import options
from polars_eval._cli.inputs import SCORE
from polars_eval._cli.job import Job, column_uses, deliver, given
from polars_eval._cli.terminal import note
from polars_eval._cli.uses import Kind, Use
from polars_eval._errors import EvalError, listing, refusal
from polars_eval._inputs.costs import COST_OPTIONS
from polars_eval._inputs.kinds import ByScore
from polars_eval._metrics.registry import CELLS, METRICS, OTHER_FIGURES, VERB_OF_FAMILY, canonical
from polars_eval._options import as_list
from polars_eval._tally.tally import SIZES
from polars_eval._verbs.metrics import metrics
from polars_eval._verbs.score_metrics import score_metrics

FAILED = 1
_VERB_OF = {name: VERB_OF_FAMILY[metric.family] for name, metric in METRICS.items()} | OTHER_FIGURES
_CHECKING = ("by", "at_least", "at_most", "max_dropped", "results", *options.SELECTING)
_EVALUATING = (
    "y_true",
    "y_pred",
    "y_score",
    "threshold",
    "pos_label",
    "weight",
    "count",
    "average",
    "beta",
    "costs",
)


def _run(**values: Any) -> None:
    passed = given(values)
    finished = passed.pop("results")
    bounds = {side: passed.pop(side, {}) for side in ("at_least", "at_most")}
    max_dropped = passed.pop("max_dropped", None)
    if not any(bounds.values()) and max_dropped is None:
        raise EvalError("there is no bound; pass --at-least or --at-most, such as auc=0.8")
    if finished:
        if extra := [
            name for name in (*_EVALUATING, *COST_OPTIONS, "truth", "on") if name in passed
        ]:
            raise refusal(
                "{results} checks the file's own columns; leave out {argument}", argument=extra[0]
            )
        uses = column_uses(passed) | {n: Use(s, "number") for s in bounds for n in bounds[s]}
        if set(CELLS) & set(uses):  # which fail where there were no rows
            uses.setdefault("n", Use("results", "number", optional=True))
        for size in SIZES:
            kind: Kind = "other" if max_dropped is None else "number"
            uses.setdefault(size, Use("max_dropped", kind, optional=True))
        names, verbs = set(), {}
    else:
        known = (*SIZES, *_VERB_OF)
        names = {canonical(side, name, known) for side in bounds for name in bounds[side]}
        verbs = _verbs(passed, names)
        scores = "threshold" in passed or verbs.get("score_metrics") == "y_pred"
        uses = column_uses(passed, y_pred="number" if scores else "label")
    outcomes = []

    def compute(job: Job) -> pl.LazyFrame:
        by = as_list(passed.get("by"))
        table, keys = (job.frame, by) if finished else _measured(job, verbs, names, by)
        outcomes.append(pe.gate(table.collect(), by=keys, max_dropped=max_dropped, **bounds))
        return outcomes[0].lazy()

    deliver(passed, uses, compute)
    if failed := (~outcomes[0]["passed"]).sum():
        note(f"the gate failed {failed} of {outcomes[0].height} checks")
        raise click.exceptions.Exit(FAILED)


def _verbs(passed: dict[str, Any], names: set[str]) -> dict[str, str]:
    """Choose the verbs that give the bounded metrics, and the option that has their models."""
    passed.setdefault("y_true", "y_true")
    scored, cut = "y_score" in passed and "y_pred" not in passed, "threshold" in passed
    of_scores = {name for name in names if _VERB_OF.get(name) == "score_metrics"}
    of_classes = sorted(names - of_scores - {*SIZES})
    if of_classes and scored and not cut:
        needy = listing(of_classes)
        raise EvalError(f"scores are not classes; for {needy}, pass --threshold or --y-pred")
    option = "y_score" if cut and "y_pred" not in passed else "y_pred"
    verbs = {_VERB_OF[name]: option for name in of_classes}
    if of_scores or (scored and not verbs):
        # A named --y-pred is the score too, unless it is needed as classes.
        only_pred = "y_pred" in passed and "y_score" not in passed and (cut or not of_classes)
        verbs["score_metrics"] = "y_pred" if only_pred else "y_score"
    verbs = verbs or {"cost": option}
    for option in verbs.values():
        passed.setdefault(option, SCORE if option == "y_score" else option)
    if len(set(verbs.values())) > 1 and list in (type(passed["y_pred"]), type(passed["y_score"])):
        raise EvalError("several models cannot mix --y-pred and --y-score; run a gate for each")
    return verbs


def _measured(
    job: Job, verbs: dict[str, str], names: set[str], by: list[str]
) -> tuple[pl.LazyFrame, list[str]]:
    """Put the verbs' results side by side. Each has the same groups and models, in order."""
    several = any(isinstance(job.arguments[models], list) for models in verbs.values())
    keys, columns = [*by, "model"] if several else by, dict[str, pl.Series]()
    for verb, models in verbs.items():
        own = [name for name in names if _VERB_OF.get(name) == verb]
        result = _result(job, verb, job.arguments[models], own).collect()
        found = {name: result[name] for name in (*keys, *SIZES, *own)}
        if columns:  # a bound on the sizes holds for every verb
            found["n"] = columns["n"].clip(upper_bound=found["n"])
            found["n_dropped"] = columns["n_dropped"].clip(lower_bound=found["n_dropped"])
        columns |= found
    return pl.LazyFrame(columns), keys


def _result(job: Job, verb: str, models: Any, names: list[str]) -> pl.LazyFrame:
    """Call a verb, with the named metrics among its columns whether or not it shows them."""
    takes = set(inspect.signature(getattr(pe, verb)).parameters) - {"y_pred", "y_score"}
    chosen = {name: value for name, value in job.arguments.items() if name in takes}
    wanted = tuple(name for name in names if name in METRICS)
    if verb == "cost":
        return pe.cost(job.frame, y_pred=models, **chosen)
    if verb == "metrics":
        averaging = read_averaging(chosen.pop("average", "binary"), chosen.pop("beta", 1))
        chosen["binary"] = averaging["average"] == "binary"
        call = ask_for_cells(job.frame, y_pred=models, **chosen)
        return call.run(partial(metrics, names=wanted, **averaging))
    if set(names) <= {"auc"}:
        return pe.auc(job.frame, y_score=models, **chosen)
    call = ask_for_scores(job.frame, ByScore(), y_score=models, **chosen)
    return call.run(partial(score_metrics, names=wanted))


command = click.Command(
    "gate",
    callback=_run,
    params=options.parameters(
        [*_EVALUATING, *COST_OPTIONS, *_CHECKING, *options.READING, *options.WRITING],
        escape_formulas={"default": True},
    ),
    help="Hold metrics to bounds. Exit with 1 if one fails, and with 2 for bad input.",
)
