"""The `gate` command, whose exit code says whether a model is good enough."""

from __future__ import annotations

import inspect
from typing import Any

import click
import polars as pl

import polars_eval as pe
from polars_eval._cli import options
from polars_eval._cli.job import Job, column_uses, deliver, given
from polars_eval._cli.table import Use
from polars_eval._cli.terminal import note
from polars_eval._core.cells import CELLS
from polars_eval._core.columns import as_list
from polars_eval._core.costs import COST_OPTIONS
from polars_eval._core.errors import EvalError, listing
from polars_eval._formulas.catalogue import GLOSSARY, canonical

FAILED = 1
_SIZES = ("n", "n_dropped")
_OF_SCORES = ("auc", "gini", "average_precision", "ks", "log_loss", "brier", "ece")
_OF_COSTS = ("total_cost", "mean_cost", "baseline_cost", "savings")
_OF_CLASSES = (*CELLS, *GLOSSARY)
_CHECKING = ("by", "at_least", "at_most", "results")
_EVALUATING = (
    "y_true",
    "y_pred",
    "y_score",
    "threshold",
    "pos_label",
    "weight",
    "average",
    "beta",
    "costs",
)


def _run(**values: Any) -> None:
    passed = given(values)
    finished = passed.pop("results")
    bounds = {side: passed.pop(side, {}) for side in ("at_least", "at_most")}
    if not any(bounds.values()):
        raise EvalError("there is no bound; pass --at-least or --at-most, such as auc=0.8")
    if finished:
        if extra := [f"{name}=" for name in (*_EVALUATING, *COST_OPTIONS) if name in passed]:
            raise EvalError(f"--results checks the file's own columns; leave out {extra[0]}")
        uses = column_uses(passed) | {n: Use(s, "number") for s in bounds for n in bounds[s]}
        verbs = {}
    else:
        known = (*_SIZES, *_OF_SCORES, *_OF_CLASSES, *_OF_COSTS)
        names = {canonical(side, name, known) for side in bounds for name in bounds[side]}
        verbs = _verbs(passed, names)
        uses = column_uses(passed, y_pred="number" if "threshold" in passed else "label")
    outcomes = []

    def compute(job: Job) -> pl.LazyFrame:
        by = as_list(passed.get("by"))
        table, keys = (job.frame, by) if finished else _measured(job, verbs, by)
        outcomes.append(pe.gate(table.collect(), by=keys, **bounds))
        return outcomes[0].lazy()

    deliver(passed, uses, compute)
    if failed := (~outcomes[0]["passed"]).sum():
        note(f"the gate failed {failed} of {outcomes[0].height} checks")
        raise click.exceptions.Exit(FAILED)


def _verbs(passed: dict[str, Any], names: set[str]) -> dict[Any, str]:
    """Choose the verbs that give the bounded metrics, and the option that has their models."""
    passed.setdefault("y_true", "y_true")
    scored = "y_score" in passed and "y_pred" not in passed
    cut = "threshold" in passed
    classes = {
        verb: "y_score" if cut and "y_pred" not in passed else "y_pred"
        for verb, own in ((pe.metrics, _OF_CLASSES), (pe.cost, _OF_COSTS))
        if names & set(own)
    }
    if classes and scored and not cut:
        needy = listing(sorted(names & {*_OF_CLASSES, *_OF_COSTS}))
        raise EvalError(f"scores are not classes; for {needy}, pass --threshold or --y-pred")
    verbs: dict[Any, str] = classes
    if names & set(_OF_SCORES) or (scored and not classes):
        ranks = pe.score_metrics if (names & set(_OF_SCORES)) - {"auc"} else pe.auc
        verbs = {ranks: "y_pred" if cut and "y_pred" in passed else "y_score", **classes}
    verbs = verbs or {pe.cost: "y_pred"}
    for option in verbs.values():
        passed.setdefault(option, option)
    if len(set(verbs.values())) > 1 and list in (type(passed["y_pred"]), type(passed["y_score"])):
        raise EvalError("several models cannot mix --y-pred and --y-score; run a gate for each")
    return verbs


def _measured(job: Job, verbs: dict[Any, str], by: list[str]) -> tuple[pl.LazyFrame, list[str]]:
    """Put the verbs' results side by side. Each has the same groups and models, in order."""
    columns: dict[str, pl.Series] = {}
    for verb, models in verbs.items():
        own = set(inspect.signature(verb).parameters) - {"y_pred", "y_score", "y_true"}
        chosen = {name: value for name, value in job.arguments.items() if name in own}
        result = verb(job.frame, job.arguments["y_true"], job.arguments[models], **chosen).collect()
        if columns:  # a bound on the sizes holds for every verb
            columns["n"] = columns["n"].clip(upper_bound=result["n"])
            columns["n_dropped"] = columns["n_dropped"].clip(lower_bound=result["n_dropped"])
        columns = result.to_dict() | columns
    several = any(isinstance(job.arguments[models], list) for models in verbs.values())
    # With no rows the cells are 0, which must not pass for having made no mistakes.
    cells = [pl.when(pl.col("n") > 0).then(cell) for cell in CELLS if cell in columns]
    return pl.LazyFrame(columns).with_columns(cells), [*by, "model"] if several else by


command = click.Command(
    "gate",
    callback=_run,
    params=options.parameters(
        [*_EVALUATING, *COST_OPTIONS, *_CHECKING, *options.READING, *options.WRITING],
        escape_formulas={"default": True},
    ),
    help="Hold metrics to bounds. Exit with 1 if one fails, and with 2 for bad input.",
)
