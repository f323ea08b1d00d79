"""Errors in the words of the command line."""

import re
from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from polars_eval._cli import options
from polars_eval._cli.uses import Use
from polars_eval._errors import ColumnName, EvalError, Wording, amended, message_for

_ADVICE_FOR_PYTHON = r"(?is)\n\n.*|[\s,;.:(]*\b(hint|consider|try|you might|pass|specify|set) .*"


class Flags(Wording):
    """Writes `pos_label=` as `--pos-label`, and a model under the option that named it."""

    def __init__(self, uses: Mapping[str, Use]) -> None:
        self._uses = uses

    def argument(self, name: str, value: str | None) -> str:
        if name == "scores" and any(use.option == "class_score" for use in self._uses.values()):
            name = "class_score"
        if name == "y_pred" and value == "'y_score'":
            name = "y_score"
        if name not in options.NAMES:
            return super().argument(name, value)
        return f"--{name.replace('_', '-')}{f' {value}' if value and value != 'True' else ''}"

    def column(self, column: ColumnName) -> str:
        use = self._uses.get(column.name) if column.role == "y_pred" else None
        return super().column(column if use is None else replace(column, role=use.option))


def in_flags(error: EvalError, uses: Mapping[str, Use]) -> str:
    """Word an error, after the place in the files that was noted on it."""
    places = getattr(error, "__notes__", [])
    if error.column and error.value != error.value:
        error = amended(error, fix="pass --null NaN to read it as missing")
    if (error.fix or "").startswith("select n_dropped"):
        fix = "add --select n_dropped, or for classes count them with --unanswered wrong"
        error = amended(error, fix=fix)
    return ": ".join([*places[:1], message_for(error, Flags(uses))])


def engine_words(error: BaseException) -> str:
    """Give what Polars found, without its advice, which names options that only Python has."""
    return " ".join(re.sub(_ADVICE_FOR_PYTHON, "", str(error).strip()).split())[:200]


def one_line(error: BaseException) -> str:
    """Say what went wrong, whoever raised it."""
    if isinstance(error, EvalError):
        return in_flags(error, {})
    if isinstance(error, pl.exceptions.PolarsError):
        return engine_words(error)
    expected = isinstance(error, OSError | ImportError)
    text = str(error) if expected else f"{type(error).__name__}: {error}"
    return " ".join(text.strip().split("\n\n")[0].splitlines())
