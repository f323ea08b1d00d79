"""The plot of drift shows the verb's figures."""

import polars as pl
import pytest
import vl_convert

import polars_eval as pe

WEEKS = {1: range(50), 2: range(1, 51), 10: range(25, 75), 11: [None] * 50}
ROWS = pl.DataFrame(
    [(week, score) for week, scores in WEEKS.items() for score in scores],
    {"week": pl.Int64, "score": pl.Int64},
    orient="row",
).with_columns(ks=pl.row_index() % 2, said=pl.when(pl.col("score") < 25).then(pl.lit("low")))


def test_it_draws_each_distance_and_marks_those_that_drifted():
    chart = ROWS.lazy().eval.plot.drift("score", slice="week", reference=1)
    expected = pe.drift(ROWS, "score", slice="week", reference=1)
    assert chart.layer[1].data["slice"].to_list() == ["2", "10", "11"]
    assert chart.layer[1].data["ks"].equals(expected["ks"])
    svg = vl_convert.vegalite_to_svg(chart.to_json())
    assert svg.count('aria-roledescription="point"') == expected["drifted"].sum() == 2


def test_groups_are_panels_and_columns_may_have_the_names_of_results():
    chart = ROWS.eval.plot.drift(["score", "said"], slice="week", by="ks")
    assert [panel.title.text for panel in chart.concat] == ["ks = 0", "ks = 1"]
    combined = ROWS.eval.plot.drift("said", slice=["week", "ks"], reference=(1, 0))
    assert combined.layer[1].data["slice"].to_list()[:2] == ["1, 1", "2, 0"]


def test_too_many_slices_are_refused():
    rows = pl.DataFrame({"y_score": range(1001)}).with_row_index()
    with pytest.raises(pe.EvalError, match="1,001 slices"):
        rows.eval.plot.drift(slice="index")
