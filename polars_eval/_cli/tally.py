"""The `tally` command, whose result is data to store rather than a table to read."""

import inspect
from typing import Any

import click

import polars_eval as pe
from polars_eval._cli import options
from polars_eval._cli.job import column_uses, deliver, given
from polars_eval._cli.uses import Use


def _run(**values: Any) -> None:
    passed = given(values)
    passed.setdefault("y_true", "y_true")
    if passed["digits"] == "all":
        passed["digits"] = None
    uses = column_uses(passed)
    if not {"y_score", "y_pred"} & set(passed):
        uses["y_score"] = Use("y_score", "number", optional=True)
        uses["y_pred"] = Use("y_pred", "label", optional=True)
    deliver(passed, uses, lambda job: pe.tally(job.frame, **job.arguments), default_format="csv")


command = click.Command(
    "tally",
    callback=_run,
    params=options.parameters(
        [
            *inspect.signature(pe.tally).parameters,
            *options.SELECTING,
            *options.READING,
            *options.WRITING,
        ],
        y_score={"multiple": False, "help": "Scores, higher for positive."},
        y_pred={"multiple": False, "help": "Predicted classes."},
        escape_formulas={"default": False},
    ),
    help="Shrink predictions to counted rows, which every other command can read.",
)
