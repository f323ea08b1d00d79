import json
from dataclasses import dataclass

import pytest

from polars_eval._cli import main


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    @property
    def error(self):
        """The message of a refusal, which is one line, exit code 2 and no output."""
        assert (self.code, self.out) == (2, "")
        *notes, line = self.err.splitlines()
        assert all(note.startswith("polars-eval: ") for note in notes)
        assert line.startswith("polars-eval: error: ")
        return line


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    """Run a command line in an empty folder. The first argument is split at spaces."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), *map(str, more)])
        return Outcome(stop.value.code, *capfd.readouterr())

    return run
