"""What every doctest may use without importing it, and the option `--one-in`."""

import re
from collections import Counter

import polars as pl
import pytest

import polars_eval as pe


def pytest_addoption(parser):
    parser.addoption(
        "--one-in",
        metavar="N:PATH",
        help="Under PATH, run only every Nth case of each file and engine, from the first.",
    )


def pytest_collection_modifyitems(config, items):
    if not (option := config.getoption("one_in")):
        return
    step, _, path = option.partition(":")
    seen, kept, left_out = Counter(), [], []
    for item in items:
        file, _, case = item.nodeid.partition("::")
        key = file, *re.findall("duckdb|streaming|in-memory", case)[:1]
        (left_out if file.startswith(path) and seen[key] % int(step) else kept).append(item)
        seen[key] += 1
    config.hook.pytest_deselected(items=left_out)
    items[:] = kept


@pytest.fixture(autouse=True)
def _doctest_names(doctest_namespace):
    doctest_namespace.update(pl=pl, pe=pe)
