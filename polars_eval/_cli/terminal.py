"""What goes to standard error: notes, progress and the one line of an error."""

from __future__ import annotations

import re
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

_QUOTED = r"""(?<!\w)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_DROP_NAN = "pass --null NaN to leave such rows out"
_REWORDED = {
    "replace it, for example with fill_nan(None)": _DROP_NAN,
    "make it null with fill_nan(None) to leave the row out": _DROP_NAN,
    "invalid utf-8 sequence": "the text is not all UTF-8; pass --encoding, such as cp1252",
    "found more fields than defined in 'Schema'": (
        "a row has more cells than the header; quote the cells that hold the separator"
    ),
}
_QUIET_SECONDS = 1.0


def note(message: str) -> None:
    """Print one line, with any control characters in it made visible."""
    line = "".join(c if c.isprintable() else repr(c)[1:-1] for c in message)
    wipe = "\r\x1b[K" if sys.stderr.isatty() else ""  # the progress line
    print(f"{wipe}polars-eval: {line}", file=sys.stderr)


def in_option_words(message: str, options: Collection[str]) -> str:
    """Reword a message for the command line: `pos_label=` becomes `--pos-label`."""
    message = " ".join(message.strip().split("\n\n")[0].splitlines())
    if message.startswith(("CSV malformed", 'could not parse `"')):
        return f"a quote is left open or stands inside an unquoted cell; fix it ({message[:100]})"
    for python, shell in _REWORDED.items():
        message = message.replace(python, shell)

    def reword(match: re.Match[str]) -> str:
        name, sign = match["name"], match["sign"]
        role = message.startswith(" column ", match.end())
        if name not in options or not (sign or role or "_" in name):
            return match[0]
        valued = sign and message[match.end() : match.end() + 1] not in ("", " ", ",", ";", ")")
        return f"--{name.replace('_', '-')}{' ' if valued else ''}"

    return re.sub(
        rf"{_QUOTED}|(?<![\w/.-])(?P<name>[a-z_]+)(?![\w/.])(?P<sign>=?)", reword, message
    )


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Show the current step and the time taken, on a terminal, once the work has taken a while."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from tqdm import tqdm

    done = threading.Event()
    with tqdm(bar_format="{desc} [{elapsed}]", delay=_QUIET_SECONDS, leave=False) as bar:

        def tick() -> None:
            while not done.wait(0.2):
                bar.update()

        clock = threading.Thread(target=tick, daemon=True)
        clock.start()
        try:
            yield lambda step: bar.set_description_str(step, refresh=False)
        finally:
            done.set()
            clock.join()
