"""Leave no unfinished file behind when the command is told to end."""

import os
import shutil
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

TERMINATED = 128 + signal.SIGTERM
_UNFINISHED: list[Path] = []


@contextmanager
def unfinished(path: Path) -> Iterator[None]:
    """Have a file or a folder removed if SIGTERM comes during the block."""
    _UNFINISHED.append(path)
    try:
        yield
    finally:
        _UNFINISHED.remove(path)


@contextmanager
def watched() -> Iterator[None]:
    """Listen in a thread, since Python would run a handler only after Polars' query has ended."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    listener = threading.Thread(target=_listen, args=[receiver], daemon=True)
    listener.start()
    old_fd = signal.set_wakeup_fd(sender.fileno())
    old_handler = signal.signal(signal.SIGTERM, lambda *_: listener.join())
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, old_handler)
        signal.set_wakeup_fd(old_fd)
        sender.close()
        listener.join()


def _listen(receiver: socket.socket) -> None:
    with receiver:
        while numbers := receiver.recv(16):
            if signal.SIGTERM not in numbers:
                continue
            try:
                for path in reversed(_UNFINISHED):
                    if path.is_dir():
                        shutil.rmtree(path, ignore_errors=True)
                    else:
                        path.unlink(missing_ok=True)
            finally:
                os._exit(TERMINATED)
