"""Plots and the report on other frames, on counted rows and on tables that live elsewhere."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest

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


def drawn(name, frame, **options):
    """The numbers in a plot's first panel."""
    options |= {"slice": "split"} if name == "drift" else {}
    options |= {"period": "amount", "since": 15, "tolerance": 0} if name == "monitor" else {}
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


@pytest.mark.parametrize(
    ("unsafe", "safe", "other", "pos_label"),
    [("unsafe", "safe", "I cannot help", "unsafe"), ("unsafe", "safe", "", None), (1, 0, 2, None)],
)
def test_an_answer_outside_labels_is_wrong(report, unsafe, safe, other, pos_label):
    y, said = [unsafe] * 10 + [safe] * 90, [unsafe] * 10 + [other] * 90
    frame = pl.DataFrame({"y_true": y, "a": said, "b": said, "c": said, "g": [0, 1] * 50})
    if isinstance(other, str):
        with pytest.raises(pe.EvalError, match=f"{other!r}, which never occurs"):
            report(frame, y_pred="a", pos_label=pos_label)
    for models in (["a", "b"], ["a", "b", "c"]):
        page = report(frame, y_pred=models, pos_label=pos_label, labels=[safe, unsafe], by="g")
        assert "a does not beat the baseline. Its accuracy is 10.0%" in page.findings
        assert "accuracy is 10.0%" in page.findings.partition("Which model is best?")[2]
        assert ("Specificity0.0%" if other else "F1, mean over classes0.500") in page.text


def test_class_scores_name_their_classes(report):
    scores = pd.DataFrame(np.eye(4)[[2, 1, 0] * 9], columns=["fox", "dog", "cat", "owl"])
    table = {"y_true": ["cat", "dog", "dog"] * 9, "y_score": scores}
    for labels in (None, ["cat", "dog", "fox", "owl"]):
        page = report(table, labels=labels)
        assert "Its accuracy is 66.7%" in page.findings
        assert f"F1, mean over classes{(1 + 2 / 3 + 0) / 3:.3f}" in page.text


def test_two_columns_of_probabilities_are_one_score(report):
    p, options = ROWS["y_score"].to_numpy(), {"threshold": 1 / 3}
    expected = report({"y_true": ROWS["y_true"], "y_score": p}, **options).findings
    pairs = {"y_true": ROWS["y_true"], "y_score": np.column_stack([1 - p, p])}
    assert report(pairs, **options).findings == expected


def test_the_verdict_counts_labelled_rows_without_an_answer(report):
    cells = [(1, 1, 20), (0, 0, 30), (1, None, 50), (None, 1, 7), (None, None, 3)]
    frame = pl.DataFrame(cells, ["y_true", "y_pred", "eval_count"], orient="row")
    findings = report(frame).findings
    assert "y_pred gave no answer for 50 of 100 labelled rows (50.0%)." in findings
    assert "60 of 110 rows were left out." in findings
    assert "no answer" not in report(frame.remove(eval_count=50)).findings


def test_default_columns_are_found_in_any_letter_case(report):
    stored = pe.tally(ROWS, digits=2)
    expected = report(stored).findings
    assert report(stored.rename(str.upper).lazy()).findings.lower() == expected.lower()


@pytest.mark.parametrize("lazy", [False, True])
def test_what_a_tally_cannot_answer_is_an_error(report, lazy):
    close = ROWS.with_columns(y_score=0.5001 + pl.col("y_true") * 0.0007)
    coarse, fine = pe.tally(ROWS, digits=1), pe.tally(ROWS, digits=2)
    for frame, options, message in (
        (pe.tally(close, digits=2), {}, "more digits"),
        (pl.concat([coarse, fine]), {}, "different grids"),
        (coarse, {"threshold": 0.33}, "lies between 0.3 and 0.4"),
        (pe.tally(ROWS, weight="amount"), {}, "pass weight='weight'"),
        (ROWS.with_columns(y_pred=1 - pl.col("y_score")), {"threshold": 0.5}, "name the one"),
    ):
        with pytest.raises(pe.EvalError, match=message):
            report(frame.lazy() if lazy else frame, **options)


def test_a_coarse_tally_is_reported_at_the_points_of_its_grid(report):
    stored = pe.tally(ROWS, by="model", digits=1).cast({"y_pred": pl.Float64})
    best = pe.best_threshold(stored, metric="total_cost")["threshold"].item()
    findings = report(stored, by="model", threshold=0.5, fp_cost=1, fn_cost=1).text
    accuracy = ((ROWS["y_score"] >= 0.5) == ROWS["y_true"]).mean()
    assert f"Accuracy{accuracy:.1%}" in findings
    assert f"The cheapest threshold for y_score is {best:g}:" in findings


def test_a_tally_of_a_trillion_rows_is_cross_fitted_as_it_is(report):
    cells = [(0, 0.1, 10**12), (0, 0.9, 900), (1, 0.1, 100), (1, 0.9, 10**6)]
    frame = pl.DataFrame(cells, ["y_true", "y_score", "eval_count"], orient="row")
    findings = report(frame, fp_cost=1, fn_cost=1).findings
    assert "expect a cost of 1,000, against 1,000,100 with no model" in findings
    assert "held out in turn" in findings
