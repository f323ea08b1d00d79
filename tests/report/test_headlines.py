"""Under default settings, the verdict says what matters most, and nothing that misleads."""

import re

import polars as pl
import pytest
from report import cases

import polars_eval as pe


def answers(report, question):
    """Give the status and the text of each finding, those of the verdict first."""
    found = report.findings.filter(pl.col("question").str.contains(question))
    return found.select("status", "text").rows()


@pytest.mark.parametrize("by", ["race", ["sex", "age", "race", "ward"]])
def test_unequal_false_alarms_are_the_first_bad_news(by):
    report = cases.recidivism().eval.report(y_score="decile", threshold=5, by=by)
    unfair, weak = report.findings.filter(status="bad")["text"]
    assert unfair.startswith(
        "decile at 5 wrongly flags 44.9% of the negatives where race = African-American, "
        "against 23.5% where race = Caucasian."
    )
    assert "It flags 58.8% of the rows where race = African-American, against 34.8%" in unfair
    assert weak.startswith("decile ranks less well where race = Hispanic.")


def test_equal_error_rates_with_unequal_flag_rates_are_a_warning():
    cells = [(1, 1, 80), (1, 0, 20), (0, 1, 10), (0, 0, 90)]
    rows = [(g, y, p, n * (4 if g and y else 1)) for g in (True, None) for y, p, n in cells]
    frame = pl.DataFrame(rows, ["g", "y_true", "y_pred", "eval_count"], orient="row")
    ((status, text),) = answers(frame.eval.report(by="g"), "groups alike")
    assert status == "warning"
    assert "flags 66.0% of the rows where g = True, against 45.0% where g = (null)" in text


def test_with_costs_the_leader_is_the_cheapest_on_held_out_rows():
    frame, models = cases.rivals(), ["ranker", "saver"]
    costs = {"fp_cost": 1, "fn_cost": "amount"}
    assert "are about ranker." in repr(frame.eval.report(y_score=models))
    best = frame.eval.best_threshold(y_score=models, metric="total_cost", cross_fit=10, **costs)
    report = frame.eval.report(y_score=models, **costs)
    assert report.findings["text"][0] == (
        "saver is better than ranker in cost. With each at its cheapest threshold, expect a cost "
        "of {1:,.0f} for saver and {0:,.0f} for ranker.".format(*best["cross_fitted"])
    )
    assert "are about saver." in repr(report)
    assert "in AUC" not in repr(report)


def test_a_model_does_not_lead_by_leaving_costly_rows_out():
    answered = pl.when(pl.row_index() % 4 == 0).then("ranker")
    frame = cases.rivals().with_columns(ranker=answered)
    report = frame.eval.report(y_score=["ranker", "saver"], fp_cost=1, fn_cost="amount")
    assert "are about saver." in repr(report)


@pytest.mark.parametrize("models", [cases.FIVE[1:3], cases.FIVE])
@pytest.mark.parametrize("costs", [{}, {"fp_cost": 1, "fn_cost": 4}])
def test_a_draw_is_said_first(models, costs):
    report = cases.five_models().eval.report(y_score=models, **costs)
    assert re.match(
        "The data cannot tell .* apart in " + ("cost" if costs else "AUC"),
        report.findings["text"][0],
    )


def test_a_threshold_that_flags_nothing_can_be_compared():
    frame = cases.rare(2_000)
    report = frame.eval.report(y_score=["true", "low"], fp_cost=1_000, fn_cost=1)
    assert report.findings["text"][0].startswith("The data cannot tell true and low apart in cost")


def test_probabilities_of_a_rare_event_are_judged():
    frame = cases.rare()
    report = frame.eval.report(y_score=["true", "low", "extreme"])
    found = report.findings.filter(question="Can its probabilities be trusted?").sort("model")
    assert found["status"].to_list() == ["bad", "bad", "good"]
    extreme, low, _ = found["text"]
    fit = frame.eval.calibration_fit(y_score="low", details=True)
    ratio = fit.select(pl.col("^observed_to_expected.*$")).row(0)
    assert "are too low. It predicts that 0.7% of the rows are positive, and 2.0% are" in low
    assert "{:.2f} ({:.2f} to {:.2f}) times as many".format(*ratio) in low
    assert "are too extreme." in extreme


def test_few_rows_neither_clear_nor_condemn_probabilities_however_often_repeated():
    few = cases.rare(300).with_row_index()
    for frame, cluster in ((few, None), (pl.concat([few] * 100), "index")):
        report = frame.eval.report(y_score="true", cluster=cluster)
        assert answers(report, "probabilities")[0][0] == "warning"


@pytest.mark.parametrize("model", ["true", "low"])
def test_the_calibration_plot_of_a_rare_event_is_readable(rendered, tmp_path, model):
    rendered(cases.rare(), y_score=model)
    plot = (tmp_path / "report.html").read_text(encoding="utf-8").rpartition("<figure>")[2]
    dots = re.findall(r'"circle" transform="translate\(([\d.]+),([\d.]+)\)', plot)
    across, down = pl.DataFrame(dots, orient="row").cast(pl.Float64)
    assert len(dots) == 10
    assert across.diff().min() > 5
    assert down.max() - down.min() > 170  # half of the plot
    labels = re.findall(r">([\d.]+%)</text>", plot)
    assert len(set(labels)) == len(labels) / 2 >= 5


def test_without_costs_no_threshold_is_advised():
    report = cases.rare().eval.report(y_score="true")
    ((status, text),) = answers(report, "cost")
    assert (status, text[:39]) == ("note", "Costs are needed to choose a threshold.")
    assert not re.search("cheapest|flag nothing", report.to_markdown(), re.I)


@pytest.mark.parametrize("options", [{}, {"by": "topic"}, {"fp_cost": 1, "fn_cost": 2}])
def test_rows_marked_correct_have_no_baseline(options):
    row = pl.int_range(200)
    frame = pl.select(y_true=True, old=row % 10 < 6, new=row % 10 < 9, topic=row // 100)
    report = frame.eval.report(y_pred=["old", "new"], **options)
    assert report.findings["text"][0].startswith("new is better than old in")
    assert "new is right on 90.0% (85.1% to 93.4%) of the rows." in repr(report)
    assert set(report.findings["status"]) == {"good", "note"}
    assert not re.search("beat the baseline|undefined", report.to_markdown())


def test_a_cost_has_one_interval():
    frame = cases.five_models().with_columns(pl.when(pl.row_index() > 0).then("knn"))
    options = {"y_pred": cases.FIVE[2:], "threshold": 0.3, "fp_cost": 1, "fn_cost": 4}
    text = frame.eval.report(**options).to_markdown()
    for row in frame.eval.interval(metric="total_cost", **options).rows(named=True):
        shown = re.findall(rf" {row['estimate']:,.0f} \((.*?)\)", text)
        assert shown == ["{ci_low:,.0f} to {ci_high:,.0f}".format(**row)]


def test_the_lowest_group_is_named_even_if_it_could_be_luck():
    frame = cases.five_models()
    lowest = pe.auc(frame, y_score="knn", by="region").sort("auc").row(0, named=True)
    ((status, text),) = answers(frame.eval.report(y_score="knn", by="region"), "weak")
    assert status == "note"
    assert "The AUC is lowest where region = {region}: {auc:.3f} on".format(**lowest) in text


def test_where_the_auc_is_a_draw_the_better_decisions_lead():
    frame = cases.rivals().with_columns(timid=pl.col("ranker") / 2)
    report = repr(frame.eval.report(y_score=["timid", "ranker"], threshold=0.4))
    assert "apart in AUC. ranker is better than timid" in report
    assert "are about ranker." in report


@pytest.mark.parametrize("dtype", [pl.Float64, pl.Date, pl.Duration("ms"), pl.String])
def test_a_column_of_any_type_keeps_its_finding_beside_an_id(dtype):
    group = (pl.col("race") == "Caucasian").cast(pl.Int32).cast(dtype)
    frame = cases.recidivism().with_columns(g=group, id=pl.row_index() % 1_001)
    found = answers(frame.eval.report(y_pred="decile", threshold=5, by=["id", "g"]), "alike")
    assert found[0][1].startswith("Left out: the error rates by id.")
    assert "against 23.5% where g = " in found[1][1]


def counted(cells, *more):
    return pl.DataFrame(cells, [*more, "y_true", "p", "eval_count"], orient="row")


def test_groups_are_tested_at_the_recommended_threshold():
    frame, options = cases.recidivism(), {"y_score": "decile", "by": "race"}
    advised = frame.eval.report(**options, fp_cost=1, fn_cost=1)
    assert "The cheapest threshold for decile is 5:" in repr(advised)
    given = frame.eval.report(**options, threshold=5)
    assert answers(advised, "alike") == answers(given, "alike")
    assert "bad: decile at 5 wrongly flags 44.9%" in repr(advised)
    assert "| race = African-American | decile | 3,696 | 44.9% |" in advised.to_markdown()


@pytest.mark.parametrize("costs", [{}, {"fp_cost": 1_000, "fn_cost": 1}])
def test_with_no_threshold_the_verdict_says_that_groups_were_not_checked(costs):
    report = cases.recidivism().eval.report(y_score="decile", by="race", **costs)
    assert "by group were not checked for decile: they need a threshold." in repr(report)


def test_rivals_do_not_soften_what_is_said_of_a_model():
    cells = [(g, y, y, n) for y in (0, 1) for g, n in [("a", 180), ("b", 80)]]
    cells += [("a", 0, 1, 20), ("a", 1, 0, 20), ("b", 0, 1, 24), ("b", 1, 0, 10)]
    frame = counted(cells, "g").with_columns(**dict.fromkeys("qrstu", "p"))
    alone, among = (
        frame.eval.report(y_pred=list(models), by="g", features="g").findings.filter(
            pl.col("question").str.contains("alike|weak"), model="p"
        )
        for models in ("p", "pqrstu")
    )
    assert alone["status"].to_list()[:2] == ["bad", "bad"]
    assert among.rows() == alone.rows()


@pytest.mark.parametrize(
    ("threshold", "shown"),
    [(1 / 6, "0.166667"), (0.12345678, "0.12345678"), (1 - 1e-7 / 3, "0.99999997")],
)
def test_a_given_threshold_is_written_in_one_way(threshold, shown):
    frame = pl.DataFrame({"y_true": [0, 1] * 50, "p": [0.1, 0.9] * 50, "q": [0.16, 0.17] * 50})
    text = frame.eval.report(y_score=["p", "q"], threshold=threshold).to_markdown()
    assert set(re.findall(r"\b[pq] at ([\d.]*\d)", text)) == {shown}
    assert "If a threshold was chosen on these rows, the figures flatter it." in text


def test_a_proven_loss_is_called_a_loss():
    frame = counted([(1, 1, 120), (1, 0, 180), (0, 1, 70), (0, 0, 630)])
    report = frame.eval.report(y_pred="p", fp_cost=1, fn_cost=5)
    assert "bad: p is better than chance, but costs more than the baseline." in repr(report)
    assert re.search(r"bad: p costs 270 \(\d+ to \d+\) more than no model", repr(report))


def test_a_saving_that_could_be_a_loss_does_not_beat_the_baseline():
    frame = counted([(1, 1, 59), (1, 0, 41), (0, 1, 41), (0, 0, 59)])
    options = {"y_pred": "p", "fp_cost": 1, "fn_cost": 1}
    assert frame.eval.baseline(**options)["beats_baseline"].item()
    report = repr(frame.eval.report(**options))
    assert "warning: p is not shown to beat the baseline." in report
    assert re.search(r"warning: p saves 18\.0 \(-\d\.\d to \d\d\.\d\), but a loss is not", report)


def test_the_calibration_verdict_shows_a_slope_that_is_just_too_steep():
    cells = [(1, 0.25, 20_126), (0, 0.25, 79_874), (1, 0.75, 79_874), (0, 0.75, 20_126)]
    ((_, text),) = answers(counted(cells).eval.report(y_score="p"), "probabilities")
    assert "too timid" in text
    assert re.search(r"slope is 1\.255 \(1\.24 to 1\.26\)", text)


@pytest.mark.parametrize("model", ["y_score", "y_pred"])
@pytest.mark.parametrize(("fp_cost", "rule"), [(1, "every"), (3, "no")])
def test_no_model_is_spelled_out(model, fp_cost, rule):
    frame = counted([(1, 1, 90), (1, 0, 10), (0, 1, 10), (0, 0, 90)])
    ((_, text),) = answers(frame.eval.report(**{model: "p"}, fp_cost=fp_cost, fn_cost=2), "cost")
    assert f"with no model (flagging {rule} row)" in text
    assert "flatters" not in text  # held-out rows cost the same


def test_a_cost_on_the_shared_rows_says_so():
    frame = cases.rivals().with_columns(pl.when(pl.row_index() < 500).then("ranker"))
    report = frame.eval.report(y_score=["ranker", "saver"], fp_cost=1, fn_cost="amount")
    assert "Those costs are for the 500 rows that all models scored." in report.findings["text"][0]
