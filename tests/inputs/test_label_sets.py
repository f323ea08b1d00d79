"""Text labels and predictions that have nothing in common."""

import polars as pl
import pytest

import polars_eval as pe

SHOUTED = pl.DataFrame(
    {"y": ["spam", "ham", "spam"], "p": ["SPAM", "HAM", "SPAM"], "split": ["train", "test", "test"]}
)
BOTH_SETS = "'ham'.*'spam'.*'HAM'.*'SPAM'.*share no label"


@pytest.mark.parametrize(
    ("verb", "columns", "options"),
    [
        ("metrics", "yp", {"pos_label": "spam"}),
        ("metrics", "yp", {"average": "macro", "by": "split"}),
        ("class_metrics", "yp", {}),
        ("cost", "yp", {}),
        ("cost", "yp", {"pos_label": "spam", "fp_cost": 1, "fn_cost": 2}),
        ("interval", "yp", {}),
        ("baseline", "yp", {}),
        ("fit_check", "yp", {}),
        ("compare", "ycp", {}),
        ("compare", "ypc", {"metric": "recall", "pos_label": "spam"}),
    ],
)
def test_another_spelling_is_an_error_that_shows_both(engine, verb, columns, options):
    with pytest.raises(engine.error, match=BOTH_SETS):
        engine.verb(verb, SHOUTED.with_columns(c="y"), *columns, **options)


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["HAM", "SPAM", "ham", "spam"])])
@pytest.mark.parametrize("columns", [["p"], ["y", "p"]])
def test_every_text_type_is_checked(dtype, columns):
    with pytest.raises(pe.EvalError, match=BOTH_SETS):
        SHOUTED.cast(dict.fromkeys(columns, dtype)).eval.metrics("y", "p", pos_label="spam")


@pytest.mark.parametrize("lazy", [False, True])
def test_one_misspelt_model_among_several_is_named(lazy):
    table = SHOUTED.with_columns(good="y")
    with pytest.raises(pe.EvalError, match="y_pred column 'p' holds 'HAM'"):
        (table.lazy() if lazy else table).eval.cost("y", ["good", "p"]).lazy().collect()


@pytest.mark.parametrize(
    ("truth", "predicted"),
    [("ab", "ba"), ("ab", "cc"), ("aa", "bc"), (["a", "b", None], ["c", "d", "a"])],
    ids=["always wrong", "one prediction", "one label", "shared in a dropped row"],
)
def test_a_model_may_be_wrong_in_every_row(engine, truth, predicted):
    table = pl.DataFrame({"y": list(truth), "p": list(predicted)})
    assert engine.verb("cost", table, "y", "p")["accuracy"].to_list() == [0]


def test_a_label_shared_far_down_the_list_or_in_another_group_counts(engine):
    truth, predicted = ([f"{side}{i}" for i in range(30)] for side in "ab")
    table = pl.DataFrame({"y": [*truth, "z"], "p": ["z", *predicted], "g": [0] * 30 + [1]})
    assert engine.verb("cost", table, "y", "p", by="g")["accuracy"].to_list() == [0, 0]


def test_decisions_may_be_other_words_than_the_labels(engine):
    table = pl.DataFrame({"y": ["fraud", "ok", "ok"], "p": ["block", "block", "allow"]})
    costs = {"fraud": {"block": 0, "allow": 50}, "ok": {"block": 2, "allow": 0}}
    assert engine.verb("cost", table, "y", "p", costs=costs)["total_cost"].to_list() == [2]
    assert engine.verb("confusion", table, "y", "p")["count"].sum() == 3
    assert engine.verb("class_metrics", table, "y", "p", labels=["ok"])["fn"].to_list() == [2]
    averaged = engine.verb("metrics", table, "y", "p", labels=["ok"], average="macro")
    assert averaged["recall"].to_list() == [0]
