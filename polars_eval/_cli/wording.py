"""Errors in the words of the command line."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from polars_eval._cli import options
from polars_eval._cli.table import Use
from polars_eval._errors import ColumnName, EvalError, Wording, amended, message_for

_READER_FAULTS = {
    "invalid utf-8 sequence": "the text is not all UTF-8; pass --encoding, such as cp1252",
    "found more fields than defined in 'Schema'": (
        "a row has more cells than the header; quote the cells that hold the separator"
    ),
}


class Flags(Wording):
    """Writes `pos_label=` as `--pos-label`, and a model under the option that named it."""

    def __init__(self, uses: Mapping[str, Use]) -> None:
        self._uses = uses

    def argument(self, name: str, value: str | None) -> str:
        if name not in options.NAMES:
            return super().argument(name, value)
        return f"--{name.replace('_', '-')}{f' {value}' if value and value != 'True' else ''}"

    def column(self, column: ColumnName) -> str:
        use = self._uses.get(column.name) if column.role == "y_pred" else None
        return super().column(column if use is None else replace(column, role=use.option))


def in_flags(error: EvalError, uses: Mapping[str, Use]) -> str:
    if error.column and error.value != error.value:
        error = amended(error, fix="pass --null NaN to read it as missing")
    return message_for(error, Flags(uses))


def one_line(error: BaseException) -> str:
    """Say what went wrong, whoever raised it."""
    expected = isinstance(error, OSError | ImportError | pl.exceptions.PolarsError)
    text = str(error) if expected else f"{type(error).__name__}: {error}"
    text = in_flags(error, {}) if isinstance(error, EvalError) else text
    message = " ".join(text.strip().split("\n\n")[0].splitlines())
    if message.startswith(("CSV malformed", 'could not parse `"')):
        return f"a quote is left open or stands inside an unquoted cell; fix it ({message[:100]})"
    for fault, ours in _READER_FAULTS.items():
        message = message.replace(fault, ours)
    return message
