"""`plot.monitor` draws what the verb gives."""

import re

import polars as pl
import pytest
import vl_convert
from support.days import DAYS, SINCE

import polars_eval as pe

WATCH = {"period": "day", "since": 10, "tolerance": 0.01}


def test_each_layer_has_the_verbs_figures():
    south = DAYS.filter(region="south")
    chart, result = south.eval.plot.monitor(**WATCH), south.eval.monitor(**WATCH)
    assert chart.title == "Error rate, with an alarm"
    fields = [layer["encoding"]["y"]["field"] for layer in chart.to_dict()["layer"][:3]]
    assert fields == ["estimate", "ci_low", "bound"]
    assert chart.layer[0].data[fields].equals(result[fields])
    assert chart.layer[-1].data["x"].to_list() == [result.filter("alarm")["day"][0]]


@pytest.mark.parametrize(("period", "since"), [("day", 10), ("date", SINCE), ("text", str(SINCE))])
def test_only_the_group_that_got_worse_has_a_mark_for_each_model(period, since):
    models = ["y_pred", pl.col("y_pred").alias("twin")]
    options = WATCH | {"period": period, "since": since, "by": "region"}
    svg = vl_convert.vegalite_to_svg(DAYS.eval.plot.monitor("y_true", models, **options).to_dict())
    marks = re.findall(r'<line aria-label="([^"]*)"[^>]*"rule mark"', svg)
    assert len(marks) == 2
    assert all("Alarm: true" in mark for mark in marks)


def test_periods_may_be_floats():
    days = DAYS.cast({"day": pl.Float64})
    alarm = days.eval.plot.monitor(**WATCH).layer[-1].data["x"]
    assert alarm.to_list() == DAYS.eval.plot.monitor(**WATCH).layer[-1].data["x"].to_list()


def test_too_many_periods_are_refused():
    hours = pl.DataFrame({"day": range(5001), "y_true": 1, "y_pred": 1})
    with pytest.raises(pe.EvalError, match="use longer periods"):
        hours.eval.plot.monitor(**WATCH)
