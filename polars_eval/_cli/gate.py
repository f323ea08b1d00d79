"""The `gate` command, whose exit code says whether a model is good enough."""

import inspect
import sys
from typing import Any

import click
import polars as pl

import polars_eval as pe
from polars_eval._cli import options
from polars_eval._cli.inputs import SCORE
from polars_eval._cli.job import Job, column_uses, deliver, given
from polars_eval._cli.source import PRIVATE, column
from polars_eval._cli.terminal import note
from polars_eval._cli.unanswered import without_meaning
from polars_eval._cli.uses import Use
from polars_eval._errors import EvalError, listing, refusal
from polars_eval._inputs.costs import COST_OPTIONS
from polars_eval._inputs.counts import EVAL_COUNT
from polars_eval._metrics.registry import CELLS, METRICS, OTHER_FIGURES, VERB_OF_FAMILY, canonical
from polars_eval._options import as_list
from polars_eval._tally.tally import SIZES

FAILED = 1
_UNANSWERED = "n_unanswered"
_VERB_OF = {name: VERB_OF_FAMILY[metric.family] for name, metric in METRICS.items()} | OTHER_FIGURES
_CHECKING = ("by", "at_least", "at_most", "max_dropped", "results", *options.SELECTING)
_EVALUATING = (
    "y_true",
    "y_pred",
    "y_score",
    "threshold",
    "pos_label",
    "labels",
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
        unused = (*_EVALUATING, *COST_OPTIONS, *options.JOINING, "unanswered")
        if extra := [name for name in unused if passed.get(name, False) is not False]:
            raise refusal(
                "{results} checks the file's own columns; leave out {argument}", argument=extra[0]
            )
        uses = column_uses(passed) | {n: Use(s, "number") for s in bounds for n in bounds[s]}
        if set(CELLS) & set(uses):  # which fail where there were no rows
            uses.setdefault("n", Use("results", "number", optional=True))
        for size in SIZES:
            uses.setdefault(size, Use("max_dropped", "number", optional=True))
        names, verbs = set(), {}
    else:
        known = (*SIZES, *_VERB_OF)
        names = {canonical(side, name, known) for side in bounds for name in bounds[side]}
        verbs = _verbs(passed, names)
        if "unanswered" in passed and "score_metrics" in verbs:
            raise without_meaning("a metric of scores")
        scores = "threshold" in passed or verbs.get("score_metrics") == "y_pred"
        uses = column_uses(passed, y_pred="number" if scores else "label")
    outcomes = []

    def compute(job: Job) -> pl.LazyFrame:
        by = as_list(passed.get("by"))
        if finished:
            checks = pe.gate(job.frame.collect(), by=by, max_dropped=max_dropped, **bounds)
        else:
            table, keys = _measured(job, verbs, names, by)
            if max_dropped is None and "n_dropped" not in bounds["at_most"]:
                checks = _with_every_answer(table, keys, _unanswered(job, verbs, by), bounds)
            else:
                checks = pe.gate(table, by=keys, max_dropped=max_dropped, **bounds)
        outcomes.append(checks)
        return checks.lazy()

    deliver(passed, uses, compute)
    failed = outcomes[0].filter(~pl.col("passed"))["metric"]
    if len(failed):
        advice = ""
        if _UNANSWERED in failed:
            count = "" if "score_metrics" in verbs else "count them with --unanswered wrong, or "
            advice = f"; labelled rows lack a prediction, so {count}allow some with --max-dropped"
        elif "n_dropped" in failed and "n_dropped" not in {*bounds["at_least"], *bounds["at_most"]}:
            advice = "; the result left rows out, so allow a share of them with --max-dropped"
        note(f"the gate failed {len(failed)} of {outcomes[0].height} checks{advice}")
        raise click.exceptions.Exit(FAILED)


def _with_every_answer(
    table: pl.DataFrame, keys: list[str], unanswered: pl.Series, bounds: dict[str, Any]
) -> pl.DataFrame:
    """Check the bounds, and fail on unanswered rows but not on those that wait for a label."""
    at_most = {**bounds["at_most"], "n_dropped": sys.float_info.max, _UNANSWERED: 0}
    counted = table.with_columns(unanswered.alias(_UNANSWERED))
    checks = pe.gate(counted, by=keys, at_least=bounds["at_least"], at_most=at_most)
    metric = pl.col("metric")
    is_added = metric.is_in(["n_dropped", _UNANSWERED]) & (pl.col("bound") == "at_most")
    return checks.filter(~is_added | ((metric == _UNANSWERED) & (pl.col("value") > 0)))


def _unanswered(job: Job, verbs: dict[str, str], by: list[str]) -> pl.Series:
    """Count the labelled rows that lack a prediction, in the order of the groups and models."""
    labelled = column(job.arguments["y_true"]).is_not_null()
    outputs = [as_list(job.arguments[option]) for option in set(verbs.values())]
    answered = {
        f"{PRIVATE}{place}": pl.when(
            ~labelled | pl.all_horizontal(column(n).is_not_null() for n in names)
        ).then(True)
        for place, names in enumerate(zip(*outputs, strict=True))
    }
    count = job.arguments.get(
        "count", EVAL_COUNT if EVAL_COUNT in job.frame.collect_schema() else None
    )
    every, copies = f"{PRIVATE}every", f"{PRIVATE}copies"
    rows = job.frame.with_columns(
        **answered, **{every: True, copies: column(count) if count else 1}
    )
    rows = rows.select(*map(column, by), pl.selectors.starts_with(PRIVATE))
    return pe.cost(rows, every, list(answered), by=by, count=copies).collect()["n_dropped"]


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
) -> tuple[pl.DataFrame, list[str]]:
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
    return pl.DataFrame(columns), keys


def _result(job: Job, verb: str, models: Any, names: list[str]) -> pl.LazyFrame:
    """Call a verb, with the named metrics among its columns whether or not it shows them."""
    takes = set(inspect.signature(getattr(pe, verb)).parameters) - {"y_pred", "y_score"}
    chosen = {name: value for name, value in job.arguments.items() if name in takes}
    if verb == "cost":
        return pe.cost(job.frame, y_pred=models, **chosen)
    if verb == "metrics":
        return pe.metrics(job.frame, y_pred=models, select=[*SIZES, *names], **chosen)
    if set(names) <= {"auc"}:
        return pe.auc(job.frame, y_score=models, **chosen)
    return pe.score_metrics(job.frame, y_score=models, select=[*SIZES, *names], **chosen)


command = click.Command(
    "gate",
    callback=_run,
    params=options.parameters(
        [*_EVALUATING, *COST_OPTIONS, *_CHECKING, *options.READING, *options.WRITING],
        escape_formulas={"default": True},
    ),
    help="Hold metrics to bounds. Exit with 1 if one fails, and with 2 for bad input.",
)
