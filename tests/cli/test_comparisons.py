"""`--where` never compares dates, times or numbers as text where that would choose other rows."""

from datetime import date

import polars as pl
import pytest

TABLE = pl.DataFrame(
    {
        "y_true": [1, 1, 1],
        "y_pred": [1, 1, 1],
        "day": ["2026-01-09", "2026-01-15", "2026-02-01"],
        "typed": [date(2026, 1, 9), date(2026, 1, 15), date(2026, 2, 1)],
        "at": ["2026-01-09T23:00:00", "2026-01-15T00:00:00", "2026-01-15T13:00:00"],
        "zoned": ["2026-01-15T01:00:00+02:00", "2026-01-15T01:00:00Z", None],
        "local": ["01/02/2026", "15/01/2026", "03/03/2025"],
        "worded": ["Jan 9, 2026", "Feb 1, 2026", None],
        "clock": ["9:30", "10:15", "14:00"],
        "size": ["9", "10", "100"],
        "zip": ["00700", "10000", "K1A"],
        "gappy": ["2026-01-09", "NA", "2026-02-01"],
        "season": ["2011-12", "2022-23", "2023-24"],
    }
)


def kept(run, condition, *more):
    TABLE.write_parquet("t.parquet")
    return run("cost t.parquet --format json --where", condition, *more)


@pytest.mark.parametrize(
    "condition",
    [
        "day >= '15/01/2026'",
        "day <> '15/01/2026'",
        "day NOT IN ('15/01/2026', '01/02/2026')",
        "day BETWEEN '2026-1-1' AND '2026-1-31'",
        "day >= '2026/01/15'",
        "day >= '20260115'",
        "day >= 'Jan 15 2026'",
        "day >= '2026-01-15 00:00'",
        "day >= 2026-01-15",
        "at >= '2026-01-15 12:00'",
        "at <= '2026-01-15'",
        "zoned >= '2026-01-15T00:00:00Z'",
        "typed >= '15/01/2026'",
        "typed >= 20260115",
        "typed >= 2026-01-15",
        "typed >= '01/02/2026'::date",
        "local >= '15/01/2026'",
        "local >= '2026-01-15'",
        "local::date >= DATE '2026-01-15'",
        "date(local) >= typed",
        "local > day",
        "worded > 'Jan 15, 2026'",
        "clock < '10:00'",
        "clock < '1:00 PM'",
        "size > '50'",
        "y_true = 1 AND NOT (trim(size) > '50')",
        "gappy >= '2026-01-15'",
    ],
)
def test_a_misleading_comparison_is_refused(run, condition):
    assert "--where" in kept(run, condition).error


@pytest.mark.parametrize(
    ("condition", "n"),
    [
        ("day >= '2026-01-15'", 2),
        ("day >= '2026-02'", 1),
        ("day >= '2026'", 3),
        ("day LIKE '2026-01%'", 2),
        ("substr(day, 1, 7) = '2026-01'", 2),
        ("day IN ('2026-01-09', '2026-03-01')", 1),
        ("day <> 'unknown'", 3),
        ("day::date >= DATE '2026-01-15'", 2),
        ("typed >= '2026-01-15'", 2),
        ("at >= '2026-01-15'", 2),
        ("at BETWEEN '2026-01-01' AND '2026-01-31'", 3),
        ("at >= '2026-01-15T12:00'", 1),
        ("at::timestamp >= TIMESTAMP '2026-01-15T12:00:00'", 1),
        ("local = '15/01/2026'", 1),
        ("strptime(local, '%d/%m/%Y') >= DATE '2026-01-20'", 1),
        ("size::float > 50", 1),
        ("size = '10'", 1),
        ("zip = '700'", 0),
        ("zip >= '10000'", 2),
        ("season >= '2011-12'", 3),
    ],
)
@pytest.mark.filterwarnings("ignore:Casting from String:DeprecationWarning")
def test_a_sound_comparison_is_made(run, condition, n):
    assert kept(run, condition).rows[0]["n"] == n


def test_the_error_names_the_row_and_a_fix_that_works(run):
    error = kept(run, "gappy >= '2026-01-15'").error
    assert "row 2 of t.parquet: --where would compare 'NA' with '2026-01-15'" in error
    assert kept(run, "gappy >= '2026-01-15'", "--null", "NA").rows[0]["n"] == 1
