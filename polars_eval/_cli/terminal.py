"""What goes to standard error: notes, progress and the one line of an error."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 1.0


def note(message: str) -> None:
    """Print one line, with any control characters in it made visible."""
    line = "".join(c if c.isprintable() else repr(c)[1:-1] for c in message)
    wipe = "\r\x1b[K" if sys.stderr.isatty() else ""  # the progress line
    print(f"{wipe}polars-eval: {line}", file=sys.stderr)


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
