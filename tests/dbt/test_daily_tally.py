"""The guide's incremental tally and its test, as printed, over nights on which the rows change."""

import re
import shutil
from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pytest
from support.dbt import PACKAGE, assert_as_in_python, write_project

import polars_eval as pe

GUIDE = (Path(__file__).parents[2] / "docs" / "warehouse.md").read_text("utf-8")
OLD, EARLY, LATE = (date.today() - timedelta(days) for days in (200, 40, 3))
COLUMNS = ["day", "is_fraud", "score"]
FIRST = [
    *((EARLY, None, score) for score in (0.25, 0.5, 0.75)),
    *((LATE, label, score) for label, score in ((True, 0.2), (False, 0.8))),
    (date(2199, 1, 1), True, 0.9),
    (None, False, 0.1),
]
# Labels arrive after 40 days, two are swapped, and the odd days are corrected.
SECOND = [
    *((EARLY, score > 0.4, score) for score in (0.25, 0.5, 0.75)),
    *((LATE, label, score) for label, score in ((False, 0.2), (True, 0.8))),
    (date.today() - timedelta(2), True, 0.9),
    (EARLY, False, 0.1),
]
DROPPED = [(OLD, True, 0.6)]


def printed(language, word):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", GUIDE, re.M | re.S)
    return next(block for block in blocks if word in block)


def payments(rows):
    return pl.DataFrame(rows, COLUMNS, orient="row").with_columns(amount=10.0)


@pytest.mark.slow
def test_every_change_reaches_the_tally_and_no_day_is_lost(
    dbt, postgres_target, on_postgres, tmp_path
):
    files = {
        "models/predictions.sql": "{{ config(materialized='table') }} TABLE public.payments",
        "models/daily_tally.sql": printed("jinja", "is_incremental"),
        "models/schema.yml": printed("yaml", "tally_matches"),
    }
    write_project(tmp_path, postgres_target | {"schema": "nightly"}, files)
    shutil.copytree(PACKAGE, tmp_path / "dbt_packages" / "polars_eval")
    on_postgres.load("payments", payments(FIRST + DROPPED))
    dbt(tmp_path, "build")

    # A tally from the earlier recipe lacks the mean score.
    on_postgres.run("ALTER TABLE nightly.daily_tally DROP COLUMN score")
    assert "score" in dbt(tmp_path, "run", succeeds=False)["daily_tally"]["message"]
    on_postgres.run("ALTER TABLE nightly.daily_tally ADD COLUMN score double precision")
    dbt(tmp_path, "build")

    on_postgres.load("payments", payments(SECOND))
    dbt(tmp_path, "build")
    options = {"y_score": "score", "digits": 2, "mean": ["amount", "score"], "by": "day"}
    expected = pe.tally(payments(SECOND + DROPPED), "is_fraud", **options)
    found = on_postgres.query("TABLE nightly.daily_tally").select(expected.columns)
    assert_as_in_python(found, expected, "unordered")
