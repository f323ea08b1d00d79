"""A PostgreSQL of the tests' own, which listens on a private Unix socket and on no port."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

SETTINGS = {"listen_addresses": "", "fsync": "off", "timezone": "UTC"}


def _pg_ctl():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return shutil.which("pg_ctl", path=os.pathsep.join([*os.get_exec_path(), *map(str, debian)]))


@contextmanager
def running(**settings):
    """Run an empty server with these further settings, and give what `psycopg.connect` takes."""
    if not (pg_ctl := _pg_ctl()):
        raise FileNotFoundError("PostgreSQL is not installed; put its pg_ctl on PATH")
    # Not pytest's folder, whose path may be too long for a socket and is closed to other users.
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        data, log, owner = Path(folder, "data"), Path(folder, "log"), {}
        if os.name == "posix" and os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(folder, "nobody")
            owner = {"user": "nobody", "group": 65534, "extra_groups": []}

        def control(*arguments):
            command = [pg_ctl, "--pgdata", data, *arguments]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, **owner)
            assert not done.returncode, done.stderr + (log.read_text() if log.exists() else "")

        control("init", "-o", "--username=postgres --auth=trust -E UTF8 --no-locale --no-sync")
        every = SETTINGS | {"port": 5432, "unix_socket_directories": folder} | settings
        with (data / "postgresql.conf").open("a") as conf:
            conf.writelines(f"{name} = '{value}'\n" for name, value in every.items())
        control("start", "--log", log)
        try:
            yield {"host": folder, "port": every["port"], "user": "postgres", "dbname": "postgres"}
        finally:
            control("stop", "--mode=immediate")


@pytest.fixture(scope="session")
def postgres():
    """The `host` (the socket's folder), `port`, `user` and `dbname` of a running server."""
    if not _pg_ctl():
        pytest.skip("PostgreSQL is not installed; its pg_ctl is not on PATH or in Debian's folder")
    with running() as address:
        yield address
