"""Predictions that never occur among the labels: a class, another spelling, or no answer."""

import polars as pl
import pytest
from support.engines import ENGINES

import polars_eval as pe

CLASSES = ["unsafe", "safe"]
REFUSALS = pl.DataFrame(
    {
        "y": ["unsafe"] * 10 + ["safe"] * 90,
        "p": ["unsafe"] * 10 + ["I cannot help"] * 90,
        "right": ["unsafe"] * 10 + ["safe"] * 90,
        "split": ["train", "test"] * 50,
    }
)
ONE, BOTH = ("y", "p"), ("y", "p", "right")
# (verb, columns, options, a column of the result, its first value once the classes are named)
WITH_POS_LABEL = [
    ("metrics", ONE, {}, "accuracy", 0.1),
    ("metrics", ONE, {"average": "macro"}, "accuracy", 0.1),
    ("confusion", ONE, {}, "count", 10),
    ("class_metrics", ONE, {}, "fp", 90),
    ("cost", ONE, {}, "total_cost", 90),
    ("cost", ONE, {"fp_cost": 2, "fn_cost": 5}, "total_cost", 180),
    ("baseline", ONE, {}, "accuracy", 0.1),
    ("fit_check", ONE, {"split": "split"}, "test_error", 0.9),
    ("interval", ONE, {"metric": "accuracy"}, "estimate", 0.1),
    ("interval", ONE, {"metric": "mean_cost", "fp_cost": 2, "fn_cost": 5}, "estimate", 1.8),
    ("compare", BOTH, {"metric": "precision"}, "estimate_a", 0.1),
    ("compare_slices", ONE, {"slice": "split", "metric": "fpr"}, "estimate", 1),
]


def table(y, p, **more):
    return pl.DataFrame({"y": y, "p": p, **more})


@pytest.mark.parametrize(("verb", "columns", "options", "column", "value"), WITH_POS_LABEL, ids=str)
def test_no_answer_is_refused_or_wrong(engine, verb, columns, options, column, value):
    options = {"pos_label": "unsafe", **options}
    with pytest.raises(engine.error, match=r"'I cannot help'.*never occurs.*labels"):
        engine.verb(verb, REFUSALS, *columns, **options)
    found = engine.verb(verb, REFUSALS, *columns, **options, labels=CLASSES)
    assert found[column][0] == pytest.approx(value)


@pytest.mark.parametrize("name", ["eager", "streaming"])
@pytest.mark.parametrize("by", [None, "split"])
@pytest.mark.parametrize("verb", ["metrics", "interval", "leaderboard"])
def test_each_of_several_models_is_judged(name, verb, by):
    def run(**options):
        metric = {"select": "precision"} if verb == "metrics" else {"metric": "precision"}
        options |= {"pos_label": "unsafe", "by": by, **metric}
        return ENGINES[name].verb(verb, REFUSALS, "y", ["right", "p"], **options)

    with pytest.raises(pe.EvalError, match="column 'p' holds 'I cannot help'"):
        run()
    found = run(labels=CLASSES)["precision" if verb == "metrics" else "estimate"]
    assert found.to_list() == pytest.approx([1, 0.1] * (2 if by else 1))


def test_a_stray_is_a_miss_or_a_false_alarm_unless_it_is_listed(engine):
    rows = table(["a", "a", "b", "b", "b", "b"], ["a", "?", "?", "?", "b", None])

    def cells(labels):
        found = engine.verb("metrics", rows, *ONE, pos_label="a", labels=labels)
        return found.select("n_dropped", "tp", "fp", "fn", "tn").row(0)

    assert cells(["a", "b"]) == (1, 1, 2, 1, 1)
    assert cells(["a", "b", "?"]) == (1, 1, 0, 1, 3)


def test_a_number_outside_the_labels_is_wrong(engine):
    rows = table([1, 1, 0, 0, 0], [1, -1, -1, 2, 0])
    with pytest.raises(engine.error, match=r"-1.* 2.*never occurs"):
        engine.verb("metrics", rows, *ONE, pos_label=1)
    found = engine.verb("metrics", rows, *ONE, labels=[0, 1])
    assert found.select("tp", "fp", "fn", "tn").row(0) == (1, 2, 1, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pos_label": "a", "labels": ["a", "b"]}, "holds 'c', which labels lacks"),
        ({"pos_label": "a", "labels": ["b", "c"]}, "lacks pos_label"),
        ({"labels": ["a", "b", "c"]}, "average.*pos_label"),
        ({}, "average.*pos_label"),
    ],
    ids=str,
)
def test_a_positive_class_needs_naming_among_all_the_classes(engine, options, message):
    with pytest.raises(engine.error, match=message):
        engine.verb("metrics", table(list("abc"), list("abb")), *ONE, **options)


BLANKS = table(list("aabbcc"), ["a", "", "b", "b", "c", "c"])


def test_a_blank_answer_is_no_class_of_a_macro_average(engine):
    for verb, options, column in [
        ("metrics", {}, "f1"),
        ("interval", {"metric": "f1"}, "estimate"),
    ]:
        with pytest.raises(engine.error, match="holds '', which never occurs"):
            engine.verb(verb, BLANKS, *ONE, average="macro", **options)
        found = engine.verb(verb, BLANKS, *ONE, average="macro", labels=list("abc"), **options)
        assert found[column].item() == pytest.approx((2 / 3 + 1 + 1) / 3)


def test_only_an_enums_own_classes_are_known():
    engine = ENGINES["eager"]  # DuckDB gets a frame's Enum as text
    rows = table(list("aab"), list("acb")).cast({"y": pl.Enum(list("abc"))})
    found = engine.verb("metrics", rows, *ONE, average="macro")
    assert found["f1"].item() == pytest.approx((2 / 3 + 1 + 0) / 3)
    with pytest.raises(engine.error, match="never occurs"):
        engine.verb("metrics", rows.with_columns(p=pl.Series(list("a?b"))), *ONE, average="macro")


MACRO = {"average": "macro"}
# (rows, verb, options, a column of the result, its values)
EVERYDAY = {
    "a class that a group lacks": (
        table(list("abc"), list("bca"), g=[1, 2, 2]),
        "metrics",
        {"pos_label": "a", "by": "g"},
        "accuracy",
        [0, 0.5],
    ),
    "a class whose rows are unanswered or weigh nothing": (
        table(list("aabc"), ["b", "c", None, "c"], w=[1, 1, 1, 0]),
        "metrics",
        {**MACRO, "weight": "w"},
        "accuracy",
        [0],
    ),
    "strays in rows that do not count": (
        table(["a", "b", None, "b"], list("ab??"), w=[1, 1, 1, 0]),
        "metrics",
        {"pos_label": "a", "weight": "w"},
        "f1",
        [1],
    ),
    "only positives": (table(list("aa"), list("ab")), "metrics", {"pos_label": "a"}, "fn", [1]),
    "no positives": (table(list("bc"), list("ab")), "metrics", {"pos_label": "a"}, "fp", [1]),
    "numbered classes": (table([0, 1, 1], [0, 1, 2]), "metrics", MACRO, "recall", [0.5]),
    "a weighted average": (BLANKS, "metrics", {"average": "weighted"}, "recall", [5 / 6]),
    "a micro average": (BLANKS, "metrics", {"average": "micro"}, "recall", [5 / 6]),
    "a row for each class": (BLANKS, "class_metrics", {}, "support", [0, 2, 2, 2]),
    "accuracy": (BLANKS, "interval", {"metric": "accuracy"}, "estimate", [5 / 6]),
    "kappa": (BLANKS, "interval", {"metric": "kappa", **MACRO}, "estimate", [10 / 13]),
    "abstaining by -1": (table([0, 1, 0], [0, 1, -1]), "cost", {}, "total_cost", [1]),
    "classes that differ in case": (table(list("aA"), list("AA")), "cost", {}, "total_cost", [1]),
    "Boolean classes in their order": (
        table(list("abc"), list("aab")),
        "class_metrics",
        {"pos_label": "a", "labels": [True, False]},
        "support",
        [1, 2],
    ),
    "0 and 1 in their order": (
        table([1, 0, 0], [1, 1, 0]),
        "class_metrics",
        {"pos_label": 1, "labels": [1, 0]},
        "support",
        [1, 2],
    ),
}


@pytest.mark.parametrize("case", EVERYDAY)
def test_calls_that_leave_no_doubt_need_no_labels(engine, case):
    rows, verb, options, column, values = EVERYDAY[case]
    assert engine.verb(verb, rows, *ONE, **options)[column].to_list() == pytest.approx(values)


def test_an_aggregate_sees_only_its_group_and_is_exempt(engine):
    assert engine.aggregate("recall", REFUSALS, *ONE, pos_label="unsafe").item() == 1


@pytest.mark.parametrize("spelling", ["Yes", " yes\n", "'yes'", '" YES"', "\u201cyes\u201d"])
def test_another_spelling_of_a_label_is_refused(engine, spelling):
    rows = table(["yes", "yes", "no"], ["yes", spelling, "no"])
    with pytest.raises(engine.error, match=r"holds 'yes'; spell the classes alike"):
        engine.verb("cost", rows, *ONE)


MIXED_CASE = table(["yes", "yes", "no"], ["yes", "Yes", "no"])


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        ("metrics", {"pos_label": "yes"}),
        ("metrics", {"pos_label": "yes", "labels": ["yes", "no"]}),
        ("metrics", {"average": "weighted"}),
        ("class_metrics", {"labels": ["yes"]}),
        ("interval", {"metric": "accuracy"}),
        ("baseline", {}),
    ],
    ids=str,
)
def test_every_verb_refuses_another_spelling(engine, verb, options):
    with pytest.raises(engine.error, match=r"'Yes' where.*'yes'"):
        engine.verb(verb, MIXED_CASE, *ONE, **options)


def test_labels_must_be_spelt_as_the_classes_are(engine):
    rows = table(["yes", "no"], ["yes", "no"])
    with pytest.raises(engine.error, match=r"labels.*'Yes' where.*'yes'"):
        engine.verb("metrics", rows, *ONE, average="macro", labels=["Yes", "no"])


def test_two_spellings_may_be_shown_or_listed(engine):
    assert engine.verb("confusion", MIXED_CASE, *ONE).height == 9
    both = engine.verb("class_metrics", MIXED_CASE, *ONE, labels=["yes", "Yes"])
    assert both["fp"].to_list() == [0, 1]


@pytest.mark.parametrize("columns", [ONE, ONE[::-1]])
def test_two_codings_of_the_negative_class_are_refused(engine, columns):
    rows = table([1, 1, 0, 0], [1, 1, -1, -1])
    with pytest.raises(engine.error, match=r"holds (-1|0) where.*holds (0|-1); spell"):
        engine.verb("interval", rows, *columns, metric="accuracy")
    assert engine.verb("confusion", rows, *columns).height == 9
    assert engine.verb("metrics", rows, *columns, pos_label=1, labels=[-1, 0, 1])["f1"].item() == 1


@pytest.mark.parametrize("verb", ["metrics", "auc", "interval", "tally"])
def test_labels_are_not_judged_against_themselves(engine, verb):
    with pytest.raises(engine.error, match="judged against itself"):
        engine.verb(verb, table([0, 1], [1, 1]), "y", "y")


def test_booleans_in_costs_are_ambiguous_where_false_is_positive(engine):
    rows, options = table([True, False], [False, False]), {"pos_label": False}
    with pytest.raises(engine.error, match="as 0 and 1"):
        engine.verb("cost", rows, *ONE, costs={True: {False: 7}, False: {True: 1}}, **options)
    found = engine.verb("cost", rows, *ONE, costs={1: {0: 7}, 0: {1: 1}}, **options)
    assert found["total_cost"].item() == 7
