"""A report as a value: its forms, and its parts for slices, time and training rows."""

import json
import re
from datetime import date, datetime, timedelta
from html import escape
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner
from report import cases
from sklearn.metrics import roc_auc_score
from support.pages import Page

import polars_eval as pe
from polars_eval._cli.commands import REPORT

CARD = {"y_score": "points", "threshold": 535}
PARTS = {"split": "split", "period": "month", "features": ["channel", "age"]}


def texts(report, question):
    return report.findings.filter(pl.col("question").str.contains(question))["text"].to_list()


def test_every_form_holds_every_finding(tmp_path):
    days = [datetime.now().astimezone().date()]
    report = cases.rivals(300).eval.report(y_score=["ranker", "saver"])
    days.append(datetime.now().astimezone().date())
    assert isinstance(report, pe.Report)
    assert report.findings.columns == ["question", "status", "model", "text"]
    assert set(report.findings["model"]) == {None, "ranker", "saver"}
    markdown = report.save(tmp_path / "r.MD").read_text(encoding="utf-8")
    assert markdown == report.to_markdown()
    page, inline = report.save(tmp_path / "r.html").read_text("utf-8"), report._repr_html_()
    for form in (Page(page).text, Page(inline).text, markdown.replace("**", "")):
        assert all(text in form for text in report.findings["text"])
        assert any(f"made on {day}" in form for day in days)
    assert not {"html", "body", "meta"} & set(Page(inline).tags)
    with pytest.raises(pe.EvalError, match="named like a table"):
        report.save(tmp_path / "r.csv")


@pytest.mark.parametrize(
    "name", ["<b>a</b> &amp; | `b` \\", "*a* _b_ ~~c~~ [d](e) ![f](g)", "a\n# b", "@a #1 $b$ :x:"]
)
def test_text_stays_text_in_markdown(name):
    parser = pytest.importorskip("markdown_it").MarkdownIt().enable(["table", "strikethrough"])

    def read(name):
        frame = pl.DataFrame({"y_true": [0, 1] * 20, name: [0, 1] * 20, "g": [name] * 39 + ["z"]})
        markdown = frame.eval.report(y_pred=name, by="g", title=name).to_markdown()
        assert not re.search(r"[@#]\w", markdown)
        return Page(parser.render(markdown))

    page, plain = read(name), read("NAME")
    assert page.tags == plain.tags
    assert page.text.replace("\u2060", "") == plain.text.replace("NAME", " ".join(name.split()))


@pytest.mark.parametrize("convert", [pl.DataFrame.lazy, pl.DataFrame.to_pandas])
def test_a_scorecard_with_planted_faults(convert):
    frame = cases.scorecard()
    report = pe.report(convert(frame), **CARD, **PARTS)
    train, test = (frame.filter(split=part) for part in ("train", "test"))
    seen, unseen = (roc_auc_score(rows["y_true"], rows["points"]) for rows in (train, test))
    assert f"Its AUC is {unseen:.3f} (" in texts(report, "good")[0]
    assert f"Its Gini is {2 * unseen - 1:.3f}." in texts(report, "good")[0]
    assert f"{len(test):,} test rows" in report.to_markdown()
    drop = f"The AUC of points drops on new rows. It is {seen:.3f} on the rows that it was trained"
    assert texts(report, "new rows")[0].startswith(drop)
    assert texts(report, "weak")[0].startswith(
        "points makes more errors where \"channel\" = 'web'."
    )
    early = test.filter(pl.col("month") < 8).eval.auc(y_score="points", by="month")["auc"].mean()
    fall = f"The AUC of points fell. It averaged {early:.3f} before month 8"
    assert texts(report, "worse")[0].startswith(fall)


def test_a_sound_scorecard_gets_no_bad_news():
    report = cases.scorecard(decays=False).eval.report(**CARD, **PARTS)
    assert set(report.findings["status"]) == {"good", "note"}
    assert report.findings["question"].n_unique() == 7


def test_periods_that_are_too_few_or_wait_for_labels_are_not_judged():
    day = pl.col("month").replace_strict({m: date(2026, 1, 1) + timedelta(m) for m in range(22)})
    frame = cases.scorecard().with_columns(day=day)
    few = frame.filter(pl.col("month") > 14).eval.report(y_score="points", period="day")
    assert "too few periods" in texts(few, "worse")[0]
    is_known = (pl.row_index() % pl.when(pl.col("month") < 17).then(50).otherwise(2)) > 0
    waiting = frame.with_columns(pl.when(is_known).then("y_true"))
    (text,) = texts(waiting.eval.report(y_score="points", period="day"), "worse")
    assert "is not shown to have fallen" in text
    assert "later periods lack the labels" in text
    with pytest.raises(pe.EvalError, match="use longer periods"):
        frame.with_row_index().eval.report(y_score="points", period="index")


def test_weak_slices_of_a_rare_class_are_not_just_where_it_is_common():
    cells = [(g, 1, p, n * (1 + 4 * g)) for g in (0, 1) for p, n in [(1, 50), (0, 50)]]
    cells += [(g, 0, p, n) for g in (0, 1) for p, n in [(1, 50), (0, 5_000)]]
    frame = pl.DataFrame(cells, ["g", "y_true", "y_pred", "eval_count"], orient="row")
    assert frame.eval.weak_slices(features="g").height == 1
    assert "found no weak spot" in texts(frame.eval.report(features="g"), "weak")[0]


def test_the_loop_gives_a_report():
    result = cases.rivals(200).eval.cross_validate(lambda *parts: parts[2]["ranker"] > 0.4)
    assert "y_pred beats the baseline." in result.report().to_markdown()


def test_the_command_writes_markdown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = cases.scorecard()
    frame.write_csv("in.csv")
    line = "in.csv --y-score points --threshold 535 --split split --period month -o r.md"
    done = CliRunner().invoke(REPORT, f"{line} --features channel --features age")
    assert done.exit_code == 0, done.exception
    expected = frame.eval.report(**CARD, **PARTS).to_markdown()
    assert Path("r.md").read_text("utf-8").split("\n")[3:] == expected.split("\n")[3:]


def test_the_manual_shows_what_is_printed(capsys, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    code, shown = re.findall(r"```\w+\n(.*?)```", Path("docs/report.md").read_text("utf-8"), re.S)
    exec(code, {})
    assert capsys.readouterr().out == shown


MEASURE = """<script>onload = () => {
  const cut = [...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, width = page.documentElement.clientWidth;
    const parts = [...page.querySelectorAll("h1, li, table, th, td, svg")];
    const isCut = part => part.getBoundingClientRect().right > width + 1
      || part.getBoundingClientRect().left < 0 || part.scrollWidth > part.clientWidth + 1;
    return [parts.length, parts.filter(isCut).map(part => part.textContent.slice(0, 40))];
  });
  document.body.textContent = JSON.stringify(cut);
}</script>"""


@pytest.mark.slow
def test_nothing_is_cut_off_on_a_laptop_or_a_phone(browser, tmp_path):
    digits = pl.read_parquet(Path(__file__).parents[2] / "data" / "digits.parquet")
    five, long = cases.five_models(300), {f"{'Model' * 8}{i}": "knn" for i in range(10)}
    priced = {"threshold": 0.3, "by": "region", "fp_cost": 1e6, "fn_cost": 4e6}
    reports = [
        cases.recidivism().eval.report(y_score="decile", threshold=5, by=["race", "sex"]),
        digits.eval.report("digit", y_pred="predicted"),
        five.eval.report(y_score=cases.FIVE, **priced),
        five.with_columns(**long).eval.report(y_score=list(long)),
        cases.rare().eval.report(y_score="low"),
        cases.scorecard().eval.report(**CARD, **PARTS),
    ]
    pages = [escape(each.save(tmp_path / "r.html").read_text("utf-8")) for each in reports]
    frames = [f'<iframe width={w} srcdoc="{p}"></iframe>' for p in pages for w in (1280, 700, 360)]
    (tmp_path / "all.html").write_text(f"<body>{MEASURE}{''.join(frames)}", encoding="utf-8")
    measured = json.loads(Page(browser(tmp_path / "all.html").stdout).text)
    assert [cut for _, cut in measured] == [[]] * len(frames)
    assert min(parts for parts, _ in measured) > 20
