"""An Excel workbook reads as the same table would in CSV."""

import sys
from datetime import date

import pytest
import xlsxwriter

HEADER = ["y_true", "y_score", "day", "zip"]
ROWS = [
    [True, 3e-12, date(2026, 1, 2), "007"],
    [False, 1e-12, date(2026, 1, 2), "007"],
    [True, "?", date(2026, 1, 2), "007"],
    [False, 0.5, date(2026, 1, 3), 7],
]
AUC = "auc in.xlsx --null ? --format json"


def save(**sheets):
    with xlsxwriter.Workbook("in.xlsx", {"default_date_format": "dd/mm/yyyy"}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)


@pytest.mark.parametrize("above", [[], [[], ["March"], []]])
def test_a_sheet_keeps_small_numbers_dates_and_codes(run, above):
    save(empty=[], data=[*above, HEADER, *ROWS])
    assert [tuple(row.values()) for row in run(f"{AUC} --by day --by zip").rows] == [
        ("2026-01-02", "007", 2, 1, 1),
        ("2026-01-03", "7", 1, 0, None),
    ]
    assert f"'?' in row {len(above) + 4} of in.xlsx" in run("auc in.xlsx").error


def test_one_of_several_sheets_must_be_named(run):
    save(train=[HEADER, *ROWS], test=[HEADER, *ROWS[:2]])
    for choice in ("", "--sheet tset"):
        assert "'train' and 'test'; name one of them with --sheet" in run(f"{AUC} {choice}").error
    assert run(f"{AUC} --sheet test").rows == [{"n": 2, "n_dropped": 0, "auc": 1}]


def test_a_sheet_has_the_checks_of_csv(run):
    save(data=[[*HEADER[:3], "y_score"], *ROWS])
    assert "2 columns named 'y_score'" in run(AUC).error
    save(data=[HEADER, *ROWS, ["Total", 0.5]])
    assert "row 6 of in.xlsx looks like a total" in run(AUC).error
    save(data=ROWS)
    assert run(AUC, "--columns", ",".join(HEADER)).rows[0]["n"] == 3
    save(data=[])
    assert "in.xlsx is empty" in run(AUC).error


def test_the_extra_is_named_where_it_is_missing(run, monkeypatch):
    save(data=[HEADER, *ROWS])
    monkeypatch.setitem(sys.modules, "fastexcel", None)
    assert "install 'polars-eval[excel]'" in run(AUC).error
