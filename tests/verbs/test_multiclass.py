"""A score for each class, against scikit-learn and a slow oracle, and what is refused."""

import itertools
import math
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics as sk
from support.engines import ENGINES, assert_same

import polars_eval as pe
from polars_eval._metrics.registry import OF_MANY

NAMES = [metric.name for metric in OF_MANY if "multiclass_metrics" in metric.shown_in]
PETS = ["dog", "cat", "eel", "ant"]
both = pytest.mark.parametrize("engine", ["streaming", "duckdb"], indirect=True)


def sample(classes, rows=120):
    rng = np.random.default_rng(classes)
    y = rng.integers(0, classes, rows)
    p = rng.dirichlet(np.ones(classes), rows) + rng.random((rows, 1)) * np.eye(classes)[y]
    table = {"y": y, "p": p / p.sum(1, keepdims=True), "w": rng.integers(0, 4, rows)}
    return pl.DataFrame(table).with_columns(pl.col("p").arr.to_list())


def arrays(table):
    return table["y"].to_numpy(), np.array(table["p"].to_list()), table["w"].to_numpy()


def calibration_error(y, p, w):
    top, bins = p.max(1), np.minimum(p.max(1) * 10, 9).astype(int)
    return np.abs(np.bincount(bins, w * (top - (p.argmax(1) == y)))).sum() / w.sum()


@pytest.mark.parametrize("classes", [2, 4])
def test_the_numbers_are_those_of_scikit_learn(engine, classes):
    y, p, w = arrays(table := sample(classes))
    k, own = classes // 2, p[:, 1] if classes == 2 else p
    found = engine.verb("multiclass_metrics", table, "y", "p", top_k=k, weight="w")
    assert found.columns == ["n", "n_dropped", *NAMES]
    assert found.row(0)[2:] == pytest.approx(
        [
            sk.accuracy_score(y, p.argmax(1), sample_weight=w),
            sk.top_k_accuracy_score(y, own, k=k, sample_weight=w),
            sk.log_loss(y, p, sample_weight=w),
            sk.brier_score_loss(y, p, sample_weight=w),
            calibration_error(y, p, w),
        ]
    )


@both
@pytest.mark.parametrize("average", ["macro", "weighted", "hand_till"])
def test_the_area_of_lists_is_that_of_scikit_learn(engine, average):
    y, p, _ = arrays(table := sample(4))
    options = {"multi_class": "ovo"} if average == "hand_till" else {"average": average}
    expected = sk.roc_auc_score(y, p, **{"multi_class": "ovr", **options})
    found = engine.verb("multiclass_auc", table, "y", "p", average=average)
    assert found.row(0) == (120, 0, pytest.approx(expected))


@both
@pytest.mark.parametrize("k", [2, 3, 9])
def test_a_tie_earns_the_mean_over_every_way_to_break_it(engine, k):
    def credit(scores, k):
        orders = [sorted(o, key=lambda c: -scores[c]) for o in itertools.permutations(range(4))]
        return np.mean([1 in order[:k] for order in orders])

    rows = list(itertools.product([-math.inf, 0.5, math.inf], repeat=4))
    table = pl.DataFrame({"y": 1, "p": list(map(list, rows))}).with_row_index("row")
    found = engine.verb("multiclass_metrics", table, "y", "p", top_k=k, by="row")
    assert found["accuracy"].to_list() == pytest.approx([credit(row, 1) for row in rows])
    assert found["top_k_accuracy"].to_list() == pytest.approx([credit(row, k) for row in rows])


@both
def test_only_probabilities_have_losses(engine):
    rows = {
        "rounded": [0.33, 0.33, 0.33],
        "certain": [0.0, 1.0, 0.0],
        "short": [0.3, 0.3, 0.3],
        "negative": [-0.1, 0.6, 0.5],
        "logits": [-2.0, 3.0, 0.0],
    }
    odd = pl.DataFrame({"g": list(rows), "y": 0, "p": list(rows.values()), "w": 1})
    idle = odd.with_columns(g=pl.lit("certain"), w=0).cast({"w": odd["w"].dtype})
    table = pl.concat([odd, idle, odd.with_columns(p=[0.5, 0.25, 0.25])])
    found = engine.verb("multiclass_metrics", table, "y", "p", by="g", weight="w")
    assert found["accuracy"].null_count() == 0
    for name in ("log_loss", "brier", "ece"):
        assert found.drop_nulls(name)["g"].to_list() == ["certain", "rounded"]
    assert found["log_loss"][0] == pytest.approx(53 * math.log(2) / 2)


@both
def test_a_float32_confidence_of_seven_tenths_begins_its_bin(engine):
    table = pl.DataFrame({"y": [0, 1], "p": [[0.7, 0.3], [0.75, 0.25]]})
    found = engine.verb("multiclass_metrics", table.cast({"p": pl.List(pl.Float32)}), "y", "p")
    assert found["ece"].item() == pytest.approx(0.225)


@both
@pytest.mark.parametrize("verb", ["multiclass_metrics", "multiclass_auc"])
def test_every_form_of_scores_and_counted_rows_give_the_same(engine, verb):
    table = sample(4).with_columns(p=pl.when(pl.row_index() % 9 > 0).then("p"))
    expected = getattr(pe, verb)(table[np.repeat(np.arange(120), table["w"])], "y", "p")
    assert expected["n_dropped"].item() > 0
    table = table.with_columns(
        *(pl.col("p").list.get(i).alias(pet) for i, pet in enumerate(PETS)),
        pet=pl.col("y").replace_strict(range(4), PETS).cast(pl.Enum(sorted(PETS))),
        array=pl.col("p").list.to_array(4),
    )
    assert_same(engine.verb(verb, table, "pet", "array", labels=PETS, count="w"), expected)
    stored = table.rename({"w": "eval_count"})
    assert_same(engine.verb(verb, stored, "pet", {pet: pet for pet in PETS}), expected)


@pytest.mark.parametrize("verb", [pe.multiclass_metrics, pe.multiclass_auc])
@pytest.mark.parametrize("lazy", [False, True])
def test_several_models_equal_each_alone(verb, lazy):
    table = sample(4).with_columns(q=pl.col("p").list.reverse())
    together = verb(table.lazy() if lazy else table, "y", ["q", "p"], by="w").lazy().collect()
    for model in "qp":
        assert_same(together.filter(model=model).drop("model"), verb(table, "y", model, by="w"))


@pytest.mark.parametrize("verb", [pe.multiclass_metrics, pe.multiclass_auc])
def test_a_matrix_of_probabilities_goes_straight_in(verb):
    y, p, _ = arrays(table := sample(4))
    pets, expected = np.array(PETS), verb(table, "y", "p")
    assert_same(verb({"y_true": y, "scores": p}), expected)
    assert_same(verb({"y_true": pets[y], "y_score": np.asfortranarray(p)}, labels=pets), expected)
    assert_same(verb(pd.DataFrame({"y": y, "p": list(p)}), "y", "p"), expected)
    assert_same(verb(table.to_arrow(), "y", "p"), expected)
    with pytest.raises(pe.EvalError, match="labels is a set, which has no order; list"):
        verb({"y_true": pets[y], "scores": p}, labels=set(PETS))


def test_scores_keep_their_own_type():
    table = pl.DataFrame({"y": [0], "p": [[2**60 + 1, 2**60]]})
    assert table.eval.multiclass_metrics("y", "p")["accuracy"].item() == 1
    for dtype in (pl.Boolean, pl.Decimal(5, 2), pl.Int128, pl.UInt8, pl.Float16):
        hot = table.with_columns(p=pl.lit([1, 0]).cast(pl.List(dtype)))
        assert hot.eval.multiclass_metrics("y", "p").row(0)[2:] == pytest.approx([1, 1, 0, 0, 0])


GOOD = [0.5, 0.25, 0.25]
REFUSED = [
    ({"p": [GOOD, [0.5, 0.5], GOOD]}, {}, r"'p' holds \[0.5, 0.5\], of length 2, where most .* 3"),
    ({"p": [GOOD, [], None]}, {"labels": [0, 1, 2]}, r"holds \[\], of length 0, where labels .* 3"),
    ({"p": [[1.0]] * 3, "y": [0] * 3}, {}, r"holds \[1.0\], not two or more"),
    ({"p": [GOOD, [0.5, None, 0.5], GOOD]}, {}, r"\[0.5, (null|NULL), 0.5\], with a null; fill"),
    ({"p": [[math.nan] * 9] * 3}, {}, r"holds \[(NaN, |nan, ){6}\.\.\.\], with NaN; fill"),
    ({"y": [0, 1, 3]}, {}, "'y' holds '?3'?, which has no score.*unless labels"),
    ({"y": [0, -1, 1]}, {}, "'y' holds '?-1'?, which has no score"),
    ({"y": ["a", "b", "x"]}, {"labels": list("abc")}, "holds 'x', which has no score; list it in"),
    ({"y": list("abc")}, {}, "'y' holds text; name the class of each position .* labels"),
    ({}, {"labels": list("abc")}, "labels got .*cannot match"),
    ({}, {"labels": [0, 1, 1]}, "each once"),
    ({"p": GOOD}, {}, "not a list of numbers"),
    ({"p": [["a", "b"]] * 3}, {}, "not a list of numbers"),
]


@both
@pytest.mark.parametrize(("changes", "options", "message"), REFUSED)
def test_bad_lists_are_refused(engine, changes, options, message):
    table = pl.DataFrame({"y": [0, 1, 1], "p": [GOOD] * 3} | changes)
    for verb in ("multiclass_metrics", "multiclass_auc"):
        with pytest.raises(engine.error, match=message):
            engine.verb(verb, table, "y", "p", **options)


def test_lists_must_be_as_long_in_every_group(engine):
    table = pl.DataFrame({"g": [0] * 14 + [1] * 7, "y": 0, "p": [GOOD] * 14 + [[0.5, 0.5]] * 7})
    with pytest.raises(engine.error, match="of length 2"):
        engine.verb("multiclass_metrics", table, "y", "p", by="g")


@pytest.mark.parametrize("name", ["eager", "duckdb"])
@pytest.mark.parametrize(
    ("verb", "columns", "fix"),
    [
        ("metrics", ("y", "tags"), "label goes.*multilabel_metrics"),
        ("auc", ("tags", "y"), "label goes"),
        ("auc", ("y", "tags"), "number goes.*multiclass_metrics"),
        ("multiclass_metrics", ("tags", "tags"), "label goes"),
        ("compare", ("y", "p", "tags"), "label goes"),
    ],
)
def test_a_list_where_one_value_goes_is_shown(name, verb, columns, fix):
    table, engine = pl.DataFrame({"y": [0, 1], "p": 1, "tags": [[3, 4]] * 2}), ENGINES[name]
    with pytest.raises(engine.error, match=r"'tags' has type .* holds \[3, 4\] where one " + fix):
        engine.verb(verb, table, *columns)


def test_a_database_refuses_what_needs_lists():
    with closing(sqlite3.connect(":memory:")) as connection:
        table = pe.table(connection, query="SELECT 0 AS y, 0.5 AS p")
        for verb, output in [
            (pe.multiclass_metrics, "p"),
            (pe.multiclass_auc, "p"),
            (pe.multilabel_metrics, "p"),
        ]:
            with pytest.raises(
                pe.EvalError, match="not available on Spark or in a database; write"
            ):
                verb(table, "y", output)
