"""What every doctest may use without importing it."""

import polars as pl
import pytest

import polars_eval as pe


@pytest.fixture(autouse=True)
def _doctest_names(doctest_namespace):
    doctest_namespace.update(pl=pl, pe=pe)
