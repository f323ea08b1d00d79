"""The `report` command."""

import inspect
from typing import Any

import click

import polars_eval as pe
from polars_eval._cli import options
from polars_eval._cli.inputs import SCORE
from polars_eval._cli.job import column_uses, given, start, writing
from polars_eval._cli.unanswered import without_meaning
from polars_eval._cli.uses import Use
from polars_eval._errors import EvalError


def _run(**values: Any) -> None:
    passed = given(values)
    passed.setdefault("y_true", "y_true")
    forms = [name for name in ("y_score", "scores", "class_score") if name in passed]
    if len(forms) > 1:
        first, second, *_ = (name.replace("_", "-") for name in forms)
        raise EvalError(f"both --{first} and --{second} are given; pass one kind")
    if "unanswered" in passed and (forms or "threshold" in passed):
        raise without_meaning("a report on scores")
    unnamed = not forms and "y_pred" not in passed
    if unnamed and "threshold" in passed:
        passed["y_score"] = SCORE
    uses = column_uses(passed, y_pred="number" if "threshold" in passed else "label")
    if unnamed and "threshold" not in passed:
        uses["y_score"] = Use("y_score", "number", optional=True)
        uses["y_pred"] = Use("y_pred", "label", optional=True)
    with start(passed, uses, is_macro=True) as job:
        for name in forms:
            job.arguments["y_score"] = job.arguments.pop(name)
        job.step("Writing the report")
        page = pe.report(job.frame, path=job.scratch / "report.html", **job.arguments)
        with writing(passed["output"]) as stream:
            stream.write(page.read_bytes())


command = click.Command(
    "report",
    callback=_run,
    params=options.parameters(
        [
            *inspect.signature(pe.report).parameters,
            *options.OF_CLASS_SCORES,
            "output",
            *options.SELECTING,
            *options.READING,
        ],
        output={"required": True},
        **options.OF_CLASS_SCORES
        | {
            "scores": {"help": "Lists with a score for each class."},
            "labels": {"help": "One of the classes, in the order of --scores. Repeat for each."},
        },
    ),
    help="Write the findings, tables and plots as one HTML file.",
)
