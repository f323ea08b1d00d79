"""Each plot renders, and shows its verb's numbers."""

import datetime
import math
import re
import subprocess
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

import polars as pl
import pytest
import vl_convert
from scipy.integrate import trapezoid
from sklearn.naive_bayes import GaussianNB
from support.customers import CUSTOMERS, NUMBERS

import polars_eval as pe

ROOT = Path(__file__).parents[2]
PAYMENTS = pl.read_parquet(ROOT / "data" / "synthetic_transactions.parquet")
MODELS = ["champion", "challenger"]
SMALL = pl.DataFrame(
    {
        "y_true": [1, 0, 1, 0] * 2,
        "y_score": [0.9, 0.6, 0.4, 0.1] * 2,
        "y_pred": [1, 1, 0, 0, 1, 0, 0, 0],
        "split": ["train"] * 4 + ["test"] * 4,
        "depth": 3,
    }
)


def draw(name, frame, *args, **options):
    if name == "drift":  # which reads no labels
        return frame.eval.plot.drift(*args[1:], slice="split", **options)
    if name == "monitor":  # which needs more than seven periods
        days = pl.LazyFrame({"day": range(9)})
        frame = frame.lazy().join(days, how="cross")
        options |= {"period": "day", "bound": 0.5, "tolerance": 0}
    options |= {"x": "depth"} if name == "fit" else {}
    return getattr(frame.eval.plot, name)(*args, **options)


def rendered(chart):
    """The SVG's pieces of text, and the descriptions of its marks."""
    svg = ET.fromstring(vl_convert.vegalite_to_svg(chart.to_dict()))
    texts = [node.text for node in svg.iter() if node.tag.endswith("text")]
    return texts, [node.get("aria-label") for node in svg.iter() if node.get("aria-label")]


def line(chart):
    tables = [chart.data, *(layer.data for layer in chart.layer)]
    return next(t for t in tables if isinstance(t, pl.DataFrame) and "reachable" in t.columns)


@pytest.mark.parametrize("name", pe.plot.__all__)
def test_names_and_groups_stay_text(name):
    model, by, key = "a.b[0] '\\\" </script>", "model", "</text><b>&constructor"
    source = "y_pred" if name in ("confusion", "intervals", "fit", "monitor") else "y_score"
    frame = pl.concat(SMALL.with_columns(pl.lit(k, pl.String).alias(by)) for k in (key, None))
    frame = frame.with_columns(pl.col(source).alias(model)).lazy()
    texts, _ = rendered(draw(name, frame, "y_true", [source, model], by=by))
    for expected in (f"model = {key}", "model = (null)", model):
        assert any(expected[:28] in text for text in texts if text), expected


@pytest.mark.parametrize("name", pe.plot.__all__)
@pytest.mark.parametrize(
    "frame", [SMALL.clear(), SMALL.with_columns(y_true=0)], ids=["empty", "one class"]
)
def test_a_table_with_nothing_to_show_still_draws(name, frame):
    chart = draw(name, frame)
    assert chart.title in rendered(chart)[0]


def test_roc_shows_the_area_the_counts_chance_and_the_hull():
    chart = SMALL.eval.plot.roc(hull=True)
    texts, marks = rendered(chart)
    assert "y_score: AUC 0.750" in texts
    assert "Chance" in marks
    tip = "Threshold: 0.6; True positives: 2; False positives: 2; False negatives: 2"
    assert any(tip in mark for mark in marks)
    (hull,) = (layer for layer in chart.layer if layer.mark.tooltip == "Convex hull")
    assert hull.data.select("x", "y").rows() == [(0, 0), (0, 0.5), (0.5, 1), (1, 1)]


@pytest.mark.parametrize(("name", "metric"), [("roc", "auc"), ("pr", "average_precision")])
def test_each_panels_legend_has_its_own_area(name, metric):
    options = {"by": "country", "weight": "amount"}
    chart = draw(name, PAYMENTS, "is_fraud", MODELS, **options)
    shown = [
        (panel.title.text, legend.partition(":")[0], legend[-5:])
        for panel in chart.concat
        for legend in line(panel)["legend"].unique(maintain_order=True)
    ]
    areas = pe.score_metrics(PAYMENTS, "is_fraud", MODELS, **options).select(
        "country", "model", metric
    )
    assert shown == [(f"country = {c}", model, f"{area:.3f}") for c, model, area in areas.rows()]


def test_the_steps_of_pr_enclose_the_average_precision():
    points = line(SMALL.eval.plot.pr())
    assert trapezoid(points["y"], points["x"]) == pytest.approx(0.5 * 1 + 0.5 * 2 / 3)


@pytest.mark.parametrize("name", ["roc", "pr", "cost"])
def test_a_long_curve_is_thinned(name):
    assert line(draw(name, PAYMENTS, "is_fraud", "champion")).height <= 480


def test_cost_marks_the_best_threshold():
    costs = {"fp_cost": 5, "fn_cost": "amount"}
    best = pe.best_threshold(PAYMENTS, "is_fraud", MODELS, metric="total_cost", **costs)
    marks = PAYMENTS.eval.plot.cost("is_fraud", MODELS, **costs).layer[-1].data
    assert marks["x"].to_list() == best["threshold"].to_list()
    assert marks["total_cost"].to_list() == pytest.approx(best["total_cost"].to_list())


def test_cost_says_when_flagging_nothing_is_best_and_takes_infinite_scores():
    useless = pl.DataFrame({"y_true": [0, 0, 1], "y_score": [0.9, 0.5, -math.inf]})
    assert "y_score: 1 flagging nothing" in rendered(useless.eval.plot.cost())[0]


def test_gains_runs_from_the_origin():
    points = line(SMALL.eval.plot.gains(bins=2))
    assert points.select("x", "y", "flagged").rows() == [(0, 0, 0), (0.5, 0.5, 4), (1, 1, 8)]


def test_confusion_names_the_positive_class_and_keeps_the_order_of_labels():
    frame = pl.DataFrame({"y_true": ["a", "b", "b"], "y_pred": ["a", "a", "b"]})
    _, marks = rendered(frame.eval.plot.confusion(pos_label="b"))
    assert any("Predicted: not b; Actual: b" in m and "Count: 1; " in m for m in marks)
    texts, _ = rendered(frame.eval.plot.confusion(labels=["b", "a"]))
    assert [text for text in texts if text in ("a", "b")] == ["b", "a", "b", "a"]


def test_intervals_draws_the_verbs_limits():
    options = {"metric": "recall", "threshold": 0.1, "by": "country", "level": 0.9}
    chart = PAYMENTS.eval.plot.intervals("is_fraud", MODELS, **options)
    columns = ["model", "estimate", "ci_low", "ci_high"]
    expected = pe.interval(PAYMENTS, "is_fraud", MODELS, **options)
    assert chart.data.select(columns).equals(expected.select(columns))
    assert "Recall" in rendered(chart)[0]


@pytest.mark.parametrize(("name", "verb"), [("intervals", pe.interval), ("fit", pe.fit_check)])
def test_clusters_and_weights_reach_the_limits(name, verb):
    frame = SMALL.with_columns(w=pl.int_range(1, 9), patient=pl.int_range(8) // 2)
    options = {"cluster": "patient", "weight": "w", "weight_kind": "importance"}
    _, marks = rendered(draw(name, frame, **options))
    (low,) = {m for mark in marks for m in re.findall("ower limit: (.*?);.*Clusters: 4", mark)}
    expected = verb(frame, **options)["ci_low"].item()
    assert float(low.replace("\u2212", "-")) == pytest.approx(expected, abs=1e-4)


def test_intervals_reads_the_score_for_an_operating_point():
    chart = SMALL.drop("y_pred").eval.plot.intervals(
        metric="recall", at_least={"precision": 0.9}, resamples=20
    )
    assert any(re.search("Estimate: 0.5;.*Threshold: 0.9", mark) for mark in rendered(chart)[1])


def test_fit_gives_the_balanced_errors_with_details():
    _, marks = rendered(draw("fit", SMALL, details=True))
    assert any("Balanced test error: 0.25" in mark for mark in marks)


def test_a_threshold_has_the_fewest_digits_that_flag_the_same_rows():
    scores = {"a": [0.1, 0.4678], "b": [0.46771, 0.46789], "c": [-0.6, -0.5432], "d": [30, 1299]}
    texts, _ = rendered(pe.plot.cost({"y_true": [0, 1], **scores}, y_score=list(scores)))
    assert {"a: 0 at 0.4", "b: 0 at 0.4678", "c: 0 at -0.55", "d: 0 at 1000"} <= set(texts)


@pytest.mark.parametrize("depths", [[1, 1000], [2, None], ["a", "b"], [datetime.date(2026, 1, 1)]])
def test_fit_draws_both_errors_at_each_setting(depths):
    frame = SMALL.drop("depth").join(pl.DataFrame({"depth": depths}), how="cross")
    _, marks = rendered(frame.eval.plot.fit(by="depth"))
    found = {
        m
        for mark in marks
        for m in re.findall(r"At: (.*); Training error: 0.5; Test error: 0.25", mark)
    }
    assert found == {"(null)" if depth is None else str(depth) for depth in depths}


def learning(**options):
    models = {"bayes": GaussianNB(), "<b>smooth</b>": GaussianNB(var_smoothing=1)}
    return CUSTOMERS.eval.cross_validate(models, NUMBERS, k=3, metrics=["f1", "auc"], **options)


def test_fit_draws_the_learning_curve_of_the_loop():
    result = learning(train_sizes=[20, 160])
    chart = pe.plot.fit(result, metric="auc")
    texts, marks = rendered(chart)
    assert {"auc", "train_size", "training", "test", "<b>smooth</b>"} <= set(texts)
    pattern = r"Model: (.*); At: (.*); Rows: (test|train).*; Mean: (.*?);"
    found = {(m, int(n), rows): float(y) for s in marks for m, n, rows, y in re.findall(pattern, s)}
    means = result.summary.filter(metric="auc")["model", "train_size", "split", "mean"]
    assert found == pytest.approx({row[:3]: row[3] for row in means.rows()}, abs=1e-4)
    spec = chart.to_dict(validate=False)
    for table in (result.folds, result.summary):
        assert table.eval.plot.fit(metric="auc").to_dict(validate=False) == spec


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pe.plot.fit(learning()), "with train_sizes="),
        (lambda: pe.plot.fit(learning(train_sizes=[20]), metric="mcc"), "use 'f1' or 'auc'"),
        (lambda: pe.plot.fit(learning(), by="shop"), "by is for predictions"),
        (lambda: PAYMENTS.eval.plot.roc("is_fraud", "champion", by="id"), "30,000 groups"),
        (lambda: pe.plot.confusion({"y_true": range(61), "y_pred": range(61)}), "61 classes"),
        (lambda: SMALL.eval.plot.roc(by="splits"), "did you mean 'split'"),
        (lambda: SMALL.eval.plot.pr(y_score=["y_score"] * 2), "different names"),
        (lambda: SMALL.eval.plot.fit(), "name it with x="),
    ],
)
def test_what_cannot_be_drawn_is_an_error(call, message):
    with pytest.raises(pe.EvalError, match=message):
        call()


def test_without_altair_the_error_says_what_to_install():
    code = "import sys; sys.modules['altair'] = None; import polars_eval as pe; pe.plot.roc"
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert re.search("ImportError: .*pip install altair", done.stderr)


def test_charts_side_by_side_keep_their_own_legends_and_colours():
    plot, two = SMALL.with_columns(other=-pl.col("y_score")).eval.plot, ["y_score", "other"]
    charts = [plot.roc(y_score=two), plot.pr(y_score=two[::-1]), plot.confusion(by="split")]

    def legends(chart):
        svg = vl_convert.vegalite_to_svg(chart.to_dict())
        return re.findall(r'role-legend-symbol".*?stroke="(#\w+)".*?<text[^>]*>(.*?)<', svg)

    together = legends(charts[0] | charts[1] | charts[2])
    assert together == legends(charts[0]) + legends(charts[1])
    assert len(together) == 4


@pytest.mark.parametrize(
    ("fp_cost", "fn_cost", "rule", "spent"), [(1e4, 1, "nothing", 4), (2, 1e4, "everything", 8)]
)
def test_cost_draws_the_cheaper_constant_rule_inside_its_axes(fp_cost, fn_cost, rule, spent):
    chart = SMALL.eval.plot.cost(fp_cost=fp_cost, fn_cost=fn_cost)
    assert chart.layer[0].data.rows() == [(spent, f"Flagging {rule}")]
    assert chart.layer[0].encoding.y.to_dict()["scale"]["domainMax"] > spent
    assert f"Flagging {rule}" in rendered(chart)[0]


def test_axes_write_numbers_in_full():
    frame = SMALL.drop("depth").join(pl.DataFrame({"depth": [10, 50, 200]}), how="cross")
    assert {"10", "50", "200"} <= set(rendered(draw("fit", frame))[0])


def test_confusion_keeps_an_enums_order():
    truth = pl.Series(["mid", "high", "low"], dtype=pl.Enum(["low", "unused", "mid", "high"]))
    chart = pe.plot.confusion({"y_true": truth, "y_pred": ["mid", "any", "high"]})
    order = ["low", "mid", "high", "any"]
    assert [text for text in rendered(chart)[0] if text in order] == order * 2


def test_calibration_draws_chosen_bins_with_their_limits():
    options = {"edges": [0.5], "level": 0.9}
    chart, table = SMALL.eval.plot.calibration(**options), SMALL.eval.calibration(**options)
    assert chart.layer[1].data["y", "ci_high"].rows() == table["ci_low", "ci_high"].rows()
    assert "Share that were positive" in rendered(chart)[0]
