"""What every doctest may use without importing it, and the option `--one-in`."""

import re
from collections import Counter

import polars as pl
import pytest

import polars_eval as pe

# The first case that `--one-in` keeps of each engine. The databases take different ones.
_STARTS = {"postgres": 0, "clickhouse": 1, "sqlite": 1, "duckdb": 0, "streaming": 0, "in-memory": 0}


def pytest_addoption(parser):
    parser.addoption(
        "--one-in",
        action="append",
        default=[],
        metavar="N:PATH",
        help="Of tests whose ids start with PATH, run every Nth of each file and engine. "
        "The last match counts.",
    )


def pytest_collection_modifyitems(config, items):
    rules = [option.split(":", 1) for option in reversed(config.getoption("one_in"))]
    seen, kept, left_out = Counter(), [], []
    for item in items:
        file, _, case = item.nodeid.partition("::")
        step = next((int(step) for step, path in rules if item.nodeid.startswith(path)), 1)
        engine = next(iter(re.findall("|".join(_STARTS), case)), None)
        place = seen[file, engine] - _STARTS.get(engine, 0)
        (left_out if place % step else kept).append(item)
        seen[file, engine] += 1
    config.hook.pytest_deselected(items=left_out)
    items[:] = kept


@pytest.fixture(autouse=True)
def _doctest_names(doctest_namespace):
    doctest_namespace.update(pl=pl, pe=pe)
