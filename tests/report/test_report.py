"""The report says what the verbs found, in a page that stands alone."""

import os
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import polars_eval as pe

DATA = Path(__file__).parents[2] / "data"
PAYMENTS = pl.read_parquet(DATA / "synthetic_transactions.parquet")
MODELS = ["champion", "challenger"]
MARKUP = "</script><img src=x onerror=alert(1)>{{7*7}}&amp;\"'"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.pieces = [], set(), []
        self.feed(html)
        self.text = " ".join("".join(self.pieces).split())
        self.findings = self.text.partition("Findings")[2].partition("A range in brackets")[0]

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.pieces.append(data)


@pytest.fixture
def report(tmp_path):
    def report(frame, *args, **options):
        path = frame.eval.report(*args, path=tmp_path / "report.html", resamples=100, **options)
        return Page(path.read_text(encoding="utf-8"))

    return report


def test_scores(report):
    frame = PAYMENTS.with_columns(pl.when(pl.col("id") >= 30).then("challenger"))
    costs = {"fp_cost": 5, "fn_cost": "amount"}
    page = report(frame.lazy(), "is_fraud", MODELS, by="country", threshold=0.2, **costs)
    area = pe.interval(frame, "is_fraud", "champion", metric="auc").row(0, named=True)
    best = pe.best_threshold(frame, "is_fraud", "champion", metric="total_cost", **costs)
    weakest = pe.auc(frame, "is_fraud", "challenger", by="country").sort("auc")["country"][0]
    for sentence in (
        "champion ranks better than chance. "
        "Its AUC is {estimate:.3f} ({ci_low:.3f} to {ci_high:.3f})".format(**area),
        "champion at 0.2 does not beat the baseline.",
        "challenger ranks better than champion. On the same 29,970 rows",
        "challenger costs less than champion.",
        f"The cheapest threshold for champion is about {best['threshold'].item():.4g}. "
        f"It costs {best['total_cost'].item():,.0f}",
        f"challenger is weakest where country = {weakest}.",
        "Up to 30 of 30,000 rows were left out.",
    ):
        assert sentence in page.findings
    assert repr(best["threshold"].item()) in page.text
    assert page.tags.count("svg") == 7


@pytest.mark.parametrize("weight", [None, "w"])
def test_predictions(report, weight):
    truth = ["ok"] * 90 + ["fraud"] * 10
    frame = pl.DataFrame({"y": truth, "good": truth, "idle": "ok", "same": truth, "w": 2})
    page = report(frame, "y", y_pred=["good", "idle", "same"], pos_label="fraud", weight=weight)
    for sentence in (
        "good beats the baseline.",
        "idle does not beat the baseline.",
        "against 90.0% for always predicting negative",
        "good is more accurate than idle.",
        "same and good are not shown to differ in accuracy.",
        "No rows were left out.",
    ):
        assert sentence in page.findings


@pytest.mark.parametrize(
    "model", [{"y_pred": "predicted"}, {"y_score": {i: f"p_{i}" for i in range(10)}}]
)
def test_many_classes(report, model):
    digits = pl.read_parquet(DATA / "digits.parquet")
    accuracy = (digits["digit"] == digits["predicted"]).mean()
    weakest = pe.class_metrics(digits, "digit", "predicted").sort("recall")["label"][0]
    page = report(digits, "digit", **model)
    assert f"beats the baseline. Its accuracy is {accuracy:.1%}" in page.findings
    assert f"is {weakest}. It finds" in page.findings


@pytest.mark.parametrize(
    ("y_true", "y_score", "sentence"),
    [
        ([], [], "cannot be judged"),
        ([1, 1], [0.2, 0.7], "cannot be judged"),
        ([None, 0], [0.2, None], "2 of 2 rows were left out"),
        ([1, 0], [0.5, 0.5], "is not shown to rank better than chance"),
        ([1, 0], [9.0, -3.0], "ranks these rows perfectly"),
        ([1] * 20 + [0, 1] + [0] * 20, range(42), "ranks worse than chance"),
    ],
)
def test_degenerate_scores_are_not_praised(report, y_true, y_score, sentence):
    frame = pl.DataFrame(
        [y_true, y_score], {"y_true": pl.Int64, "y_score": pl.Float64}, orient="col"
    )
    page = report(frame.with_columns(g=1), by="g", threshold=0.5)
    assert sentence in page.findings
    assert "ranks better" not in page.findings


def test_no_rows_of_text_labels(report):
    empty = pl.DataFrame(schema={"y_true": pl.String, "y_pred": pl.String})
    assert "y_pred cannot be judged." in report(empty).findings


def test_the_page_stays_small_whatever_the_rows_groups_and_models(report, tmp_path):
    rng = np.random.default_rng(0)
    y = rng.random(20_000) < 0.1
    scores = {f"m{i}": 1 / (1 + np.exp(rng.normal(size=y.size) - y)) for i in range(10)}
    frame = pl.DataFrame({"y_true": y, "g": np.arange(y.size) % 300, **scores})
    assert "The 50 weakest of 300 groups" in report(frame, y_score=list(scores), by="g").text
    assert (tmp_path / "report.html").stat().st_size < 3_000_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y_score": "champion", "path": None}, "name it with path="),
        ({"y_score": "champion", "path": "missing/r.html"}, "there is no folder"),
        ({"y_score": "champion", "path": "old.parquet"}, "named like a table"),
        ({}, "no model to report on"),
        ({"y_score": "champoin"}, "did you mean 'champion'"),
        ({"y_score": "country"}, "pass predicted classes as y_pred="),
        ({"y_pred": "champion"}, "pass threshold="),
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
    assert page.tags.count("svg") == 7


def test_text_stays_text_and_nothing_is_fetched(marked_up):
    check_is_inert(Page(marked_up.read_text(encoding="utf-8")))


def test_a_browser_shows_it(marked_up, tmp_path):
    browser = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if browser is None:
        pytest.skip("there is no Chromium on PATH")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync"
    flags += " --disable-background-networking --disable-component-update --enable-logging=stderr"
    flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = [browser, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    done = subprocess.run(
        [*command, marked_up.as_uri()],
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        check=True,
    )
    page = Page(done.stdout)
    check_is_inert(page)
    assert "Threshold: " in page.text
    # The page's policy forbids every request, and the browser logs any that is tried.
    assert "CONSOLE" not in done.stderr
