"""Plots and the report on other frames, on counted rows and on tables that live elsewhere."""

import re

import numpy as np
import polars as pl
import pytest
from support.pages import Page

import polars_eval as pe

_RNG = np.random.default_rng(0)
_Y = _RNG.integers(0, 2, 120)
COUNTED = pl.DataFrame(
    {
        "y_true": _Y,
        "y_score": (0.25 * _Y + 0.7 * _RNG.random(120)).round(2),
        "y_pred": np.where(_RNG.random(120) < 0.8, _Y, 1 - _Y),
        "model": _RNG.choice(["a", "b"], 120),
        "split": _RNG.choice(["train", "test"], 120),
        "amount": _RNG.integers(1, 30, 120),
        "copies": _RNG.integers(0, 4, 120),
    }
)
ROWS = COUNTED.select(pl.all().repeat_by("copies").explode(empty_as_null=False))


@pytest.fixture
def report(tmp_path, monkeypatch):
    """Pages whose charts are not rendered, which would take most of the time."""
    monkeypatch.setattr("polars_eval._report.page._svg", lambda chart, _: f"[{chart.title}]")

    def report(frame, *args, **options):
        path = pe.report(frame, *args, path=tmp_path / "report.html", resamples=20, **options)
        return Page(path.read_text(encoding="utf-8"))

    return report


def drawn(name, frame, **options):
    """The numbers in a plot's first panel."""
    chart = getattr(pe.plot, name)(frame, by="model", **options)
    panel = chart.concat[0] if hasattr(chart, "concat") else chart
    tables = [chart.data, panel.data, *(layer.data for layer in panel.layer)]
    numbers = [t.select(pl.selectors.numeric()) for t in tables if isinstance(t, pl.DataFrame)]
    return np.concatenate([table.cast(pl.Float64).to_numpy().ravel() for table in numbers])


@pytest.mark.parametrize("name", pe.plot.__all__)
def test_a_plot_of_counted_rows_in_any_frame_is_that_of_the_rows(name):
    expected = pytest.approx(drawn(name, ROWS), nan_ok=True)
    assert drawn(name, COUNTED.to_pandas(), count="copies") == expected
    assert drawn(name, COUNTED.rename({"copies": "eval_count"}).to_arrow().to_reader()) == expected


def test_a_report_of_counted_rows_is_that_of_the_rows(report):
    options = {"by": ["model", "split"], "fp_cost": 1, "fn_cost": 3}
    expected = report(ROWS.to_pandas(), **options).text
    stored = pe.tally(ROWS, by=options["by"])
    for frame in (stored.lazy(), stored.to_arrow().to_reader()):
        text = report(frame, **options).text
        assert f"{ROWS.height} rows · labels from y_true · counted by eval_count" in text
        assert (
            re.sub(" · counted by eval_count| If the scores were .*? scores.", "", text) == expected
        )


def test_a_tally_of_mean_costs_gives_costs_but_no_tests_of_them(report):
    costs = {"fp_cost": 5, "fn_cost": "amount"}
    page = report(pe.tally(ROWS, y_score="y_score", mean="amount"), threshold=0.5, **costs)
    spent = pe.cost(ROWS, y_pred="y_score", threshold=0.5, **costs)["total_cost"].item()
    best = pe.best_threshold(ROWS, metric="total_cost", **costs)["total_cost"].item()
    for sentence in (
        f"y_score at 0.5 costs {spent:g} in all.",
        f"it costs {best:g} and finds",
        "Left out: the limits and tests of costs. The reason: fn_cost column 'amount' may be",
        "Left out: the cost to expect on new rows.",
    ):
        assert sentence in page.findings
    assert not re.search("saves|expect a cost|hardly", page.findings)


def test_bad_input_is_an_error_and_not_left_out(report):
    with pytest.raises(pe.EvalError, match="counts must be whole"):
        report(COUNTED, count="y_score")
    with pytest.raises(pe.EvalError, match="'amount' holds null"):
        report(
            COUNTED.with_columns(amount=pl.lit(None, pl.Int64)),
            count="copies",
            fp_cost=1,
            fn_cost="amount",
        )
