"""The report says what the verbs found, in a page that stands alone."""

import re
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support.pages import Page

import polars_eval as pe

DATA = Path(__file__).parents[2] / "data"
PAYMENTS = pl.read_parquet(DATA / "synthetic_transactions.parquet")
MODELS = ["champion", "challenger"]
MARKUP = "</script><img src=x onerror=alert(1)>{{7*7}}&amp;\"'"


def first(table):
    return table.row(0, named=True)


def test_a_cost_matrix_prices_the_scores(report):
    frame = pl.DataFrame({"y_true": ["ok", "ok", "bad"] * 9, "y_score": [0.2, 0.6, 0.5] * 9})
    page = report(frame, pos_label="bad", costs={"bad": {"ok": 7}, "ok": {"bad": 2}})
    assert "a false positive costs 2, and a false negative costs 7" in page.text
    assert "expect a cost of 18, against 36" in page.findings


def test_a_fraud_model_with_costs(rendered):
    frame = PAYMENTS.with_columns(pl.when(pl.col("id") >= 30).then("challenger"))
    costs = {"fp_cost": 5, "fn_cost": "amount"}
    page = rendered(frame.lazy(), "is_fraud", MODELS, by="country", threshold=0.2, **costs)
    area = first(pe.interval(frame, "is_fraud", "challenger", metric="auc"))
    test = first(pe.baseline(frame, "is_fraud", "challenger", threshold=0.2, details=True, **costs))
    for sentence in (
        "The answers below are about challenger.",
        "challenger ranks better than chance. "
        "Its AUC is {estimate:.3f} ({ci_low:.3f} to {ci_high:.3f})".format(**area),
        "challenger at 0.2 beats the baseline.",
        "challenger is better than champion in total cost. On the same 29,970 rows",
        "saves {savings:,.0f} ({savings_low:,.0f} to {savings_high:,.0f}).".format(**test),
        "95% confidence intervals, for independent rows.",
        "Up to 30 of 30,000 rows were left out.",
    ):
        assert sentence in page.findings
    assert "champion at 0.2 beats the baseline." in page.text.replace(page.findings, "")
    assert page.tags.count("svg") == 7


@pytest.mark.parametrize("dtype", [pl.Float64, pl.Float32])
def test_a_chosen_threshold_is_short_and_its_cost_is_cross_fitted(rendered, dtype):
    rng = np.random.default_rng(0)
    y = rng.random(300) < 0.3
    frame = pl.DataFrame({"y_true": y, "y_score": pl.Series(rng.normal(y)).cast(dtype)})
    best = first(pe.best_threshold(frame, metric="total_cost", cross_fit=10))
    page = rendered(frame, fp_cost=1, fn_cost=1)
    decided = rendered(frame, threshold=best["threshold"])
    limit, cost = re.search(r"for y_score is (\S+): expect a cost of (\d+)", page.findings).groups()
    assert float(cost) == best["cross_fitted"] > best["total_cost"]
    assert f"y_score at {best['threshold']:.6g} " in decided.findings
    digits, scores = len(limit.partition(".")[2]), frame["y_score"]
    assert (scores >= float(limit)).sum() == best["predicted_positives"]
    coarser = np.floor(best["threshold"] * 10 ** (digits - 1)) / 10 ** (digits - 1)
    assert (scores >= coarser).sum() > best["predicted_positives"]
    assert not re.search(r"Threshold: -?\d\.\d{10}", page.text)


def test_a_large_table_with_thousands_of_errors_is_not_cross_fitted(report):
    row = pl.int_range(1_000_000)
    frame = pl.select(y_true=row < 500_000, y_score=row.is_between(2000, 502_999) * 0.9)
    page = report(frame, fp_cost=1, fn_cost=1)
    assert "is 0.9: expect a cost of 5,000, against 500,000 with no model" in page.findings
    assert "none were held out" in page.findings


def test_accuracy_does_not_condemn_a_model_of_a_rare_class(report):
    cells = [(1, 1, 93), (1, 0, 7), (0, 1, 693), (0, 0, 9207)]
    frame = pl.DataFrame(cells, ["y_true", "y_pred", "w"], orient="row")
    page = report(frame, weight="w", weight_kind="counts")
    assert "y_pred is better than chance. Its balanced accuracy" in page.findings
    assert "is 93.0% (" in page.findings
    assert "as many rows as w counts." in page.findings
    assert "not beat" not in page.text
    both = {"y_pred": ["idle", "y_pred"], "weight": "w", "weight_kind": "counts"}
    page = report(frame.with_columns(idle=0), **both)
    assert "y_pred is better than idle in balanced accuracy. On the same" in page.findings
    page = report(frame, weight="w", weight_kind="importance")
    assert "y_pred is not shown to beat the baseline." in page.findings
    assert "one observation, with the importance in w" in page.findings


def test_three_models_get_a_leaderboard(report):
    truth = ["ok"] * 90 + ["fraud"] * 10
    frame = pl.DataFrame({"y": truth, "good": truth, "idle": "ok", "same": truth})
    page = report(frame, "y", y_pred=["idle", "good", "same"], pos_label="fraud")
    for sentence in (
        "good beats the baseline.",
        "against 90.0% for the baseline of always predicting negative",
        "The data cannot tell good and same apart in accuracy. good is better than idle.",
        "No rows were left out.",
    ):
        assert sentence in page.findings
    assert "idle does not beat the baseline." in page.text
    board = pe.leaderboard(frame, "y", ["idle", "good", "same"], metric="accuracy")
    line = "3idle90.0%-10.00 points{p_adjusted:.3f}yes"
    assert line.format(**board.row(2, named=True)) in page.text
    assert "against the best by McNemar's exact test." in page.text
    assert (
        "recall and specificity; the analytic method for balanced accuracy, F1"
        in page.text.replace("precision, ", "")
    )


def test_a_perfect_and_a_constant_model_differ(report):
    frame = pl.DataFrame({"y_true": [0, 1] * 20, "perfect": [0.1, 0.9] * 20, "constant": 0.5})
    page = report(frame, y_score=["constant", "perfect"])
    assert "perfect is better than constant in AUC." in page.findings
    assert "perfect ranks better than chance." in page.findings
    assert "its interval is by the analytic method." in page.text


@pytest.mark.parametrize("planted", [False, True])
def test_of_50_groups_only_a_weak_one_is_flagged(rendered, planted):
    rng, g = np.random.default_rng(0), np.arange(10_000) % 50
    y, wrong = rng.random(g.size) < 0.5, rng.random(g.size) < 0.1 + 0.2 * planted * (g == 7)
    frame = pl.DataFrame({"y_true": y, "y_pred": y ^ wrong, "a": g % 5, "b": g})
    page = rendered(frame, by=["a", pl.col("b").replace(7, None)])
    assert ("y_pred is less accurate where b = (null)." in page.findings) == planted
    assert ("No group is shown to have a lower accuracy" in page.findings) != planted
    assert "tested by Fisher's exact test" in page.text


def test_rows_repeated_within_clusters_prove_nothing(report):
    rows = [(1, 1, 1, 0)] * 5 + [(1, 0, 1, 1)] * 3 + [(0, 0, 0, 1)] * 6 + [(0, 1, 1, 0)] * 2
    frame = pl.DataFrame(rows, ["y_true", "a", "b", "g"], orient="row").with_row_index("patient")
    frame = pl.concat([frame] * 50)
    page = report(frame, y_score=["a", "b"], threshold=1, by="g", cluster="patient")
    area = first(pe.interval(frame, y_pred="b", metric="auc", cluster="patient"))
    for sentence in (
        "Its AUC is {estimate:.3f} ({ci_low:.3f} to {ci_high:.3f})".format(**area),
        "The data cannot tell b and a apart in AUC and accuracy.",
        "No group is shown to have a lower AUC",
        "for 16 independent clusters of rows, by patient.",
        "take them as rough",
    ):
        assert sentence in page.findings
    assert "a at 1 is not shown to beat the baseline." in page.text
    assert not re.search("Wilson|DeLong|McNemar|bootstrap", page.text)


@pytest.mark.parametrize(
    "model", [{"y_pred": "predicted"}, {"y_score": {i: f"p_{i}" for i in range(10)}}]
)
def test_many_classes(rendered, model):
    digits = pl.read_parquet(DATA / "digits.parquet")
    accuracy = (digits["digit"] == digits["predicted"]).mean()
    tests = pe.compare_slices(digits, "digit", "predicted", slice="digit", metric="accuracy")
    weakest = tests.filter(verdict="worse").sort("estimate")["digit"][0]
    page = rendered(digits, "digit", **model)
    assert f"beats the baseline. Its accuracy is {accuracy:.1%}" in page.findings
    assert f"misses more where the class is {weakest}. Its recall" in page.findings


@pytest.mark.parametrize(
    ("y_true", "y_score", "sentence"),
    [
        ([], [], "cannot be judged"),
        ([1, 1], [0.2, 0.7], "cannot be judged"),
        ([None, 0], [0.2, None], "2 of 2 rows were left out"),
        ([1, 0], [0.5, 0.5], "is not shown to rank better than chance"),
        ([1, 0], [9.0, -3.0], "is not shown to rank better than chance"),
        ([1] * 20 + [0, 1] + [0] * 20, range(42), "ranks worse than chance"),
    ],
)
def test_degenerate_scores_are_not_praised(rendered, y_true, y_score, sentence):
    frame = pl.DataFrame(
        [y_true, y_score], {"y_true": pl.Int64, "y_score": pl.Float64}, orient="col"
    )
    page = rendered(frame.with_columns(g=1), by="g", threshold=0.5)
    assert sentence in page.findings
    assert "ranks better" not in page.findings


def test_no_rows_of_text_labels(rendered):
    empty = pl.DataFrame(schema={"y_true": pl.String, "y_pred": pl.String})
    assert "y_pred cannot be judged." in rendered(empty).findings


@pytest.mark.slow
def test_the_page_stays_small_whatever_the_rows_groups_and_models(rendered, tmp_path):
    rng = np.random.default_rng(0)
    y = rng.random(20_000) < 0.1
    scores = {f"m{i}": 1 / (1 + np.exp(rng.normal(size=y.size) - y)) for i in range(10)}
    frame = pl.DataFrame({"y_true": y, "g": np.arange(y.size) % 300, **scores})
    assert "The 10 weakest of 300 groups" in rendered(frame, y_score=list(scores), by="g").text
    assert (tmp_path / "report.html").stat().st_size < 3_000_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y_score": "champion", "features": "country"}, "pass threshold= or y_pred="),
        ({"y_score": "champion", "split": "country"}, "never holds 'train'"),
        ({"y_score": "champion", "period": "dya"}, "did you mean 'day'"),
        ({"y_score": "champion", "path": "missing/r.html"}, "there is no folder"),
        ({"y_score": "champion", "path": "old.parquet"}, "named like a table"),
        ({}, "no model to report on"),
        ({"y_score": "champoin"}, "did you mean 'champion'"),
        ({"y_score": "country"}, "pass predicted classes as y_pred="),
        ({"y_pred": "champion"}, "pass threshold="),
        ({"y_score": "champion", "cluster": "dya"}, "did you mean 'day'"),
        ({"y_score": "champion", "weight": "id"}, "needs weight_kind"),
        ({"y_score": "champion", "weight": "amount", "weight_kind": "counts"}, "cannot count"),
        (
            {"y_score": "champion", "weight": pl.col("id") - 1, "weight_kind": "counts"},
            "at least 0",
        ),
        ({"y_score": "champion", "weight": "country", "weight_kind": "counts"}, "not a number"),
    ],
)
def test_an_error_leaves_the_old_file(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    Path("r.html").write_text("old")
    with pytest.raises(pe.EvalError, match=message):
        PAYMENTS.head(100).eval.report("is_fraud", **{"path": "r.html", **options})
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("r.html", "old")]


def test_without_the_extra_the_error_says_what_to_install(report, monkeypatch):
    monkeypatch.setitem(sys.modules, "vl_convert", None)
    with pytest.raises(ImportError, match="vl-convert-python"):
        report(PAYMENTS, "is_fraud", "champion")


@pytest.fixture(scope="module")
def marked_up(tmp_path_factory):
    """A report whose title, labels, columns and groups are all markup."""
    y, p, g = (f"{role}{MARKUP}" for role in "ypg")
    frame = PAYMENTS.head(2000).select(
        pl.when("is_fraud").then(pl.lit(MARKUP)).otherwise(pl.lit("ok")).alias(y),
        pl.col("champion").alias(p),
        (pl.col("country") + MARKUP).alias(g),
    )
    path = tmp_path_factory.mktemp("report") / "report.html"
    return frame.eval.report(y, p, path, pos_label=MARKUP, threshold=0.1, by=g, title=MARKUP)


def check_is_inert(page):
    assert not {"script", "img", "link", "iframe", "a", "image"} & set(page.tags)
    assert not {"src", "href", "xlink:href", "onerror"} & page.attributes
    assert f"p{MARKUP} ranks better than chance." in page.findings
    assert page.tags.count("svg") == 6


def test_text_stays_text_and_nothing_is_fetched(marked_up):
    check_is_inert(Page(marked_up.read_text(encoding="utf-8")))


def test_a_browser_shows_it(marked_up, browser):
    done = browser(marked_up)
    page = Page(done.stdout)
    check_is_inert(page)
    assert "Threshold: " in page.text
    # The page's policy forbids every request, and the browser logs any that is tried.
    assert "CONSOLE" not in done.stderr
