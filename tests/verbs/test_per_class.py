"""Each class against the rest: `multiclass_auc(per_class=True)`, and the plots of its curves."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics as sk
from support.calls import TABLE
from support.engines import ENGINES, assert_same

import polars_eval as pe

PETS = ["dog", "cat", "eel"]
RNG = np.random.default_rng(0)
MARKS = (RNG.random((150, 3)) < 0.35).astype(int)
CLASSES = RNG.integers(0, 3, 150)
SCORES = (RNG.random((150, 3)) + 0.3 * MARKS + 0.3 * np.eye(3)[CLASSES]).round(1)
ROWS = pl.DataFrame(
    {
        "y": CLASSES,
        "pet": [PETS[i] for i in CLASSES],
        "marks": MARKS,
        "places": [np.flatnonzero(row).tolist() for row in MARKS],
        "tags": [[PETS[i] for i in np.flatnonzero(row)] * 2 for row in MARKS],
        "matrix": SCORES,
        "lists": SCORES.tolist(),
        **dict(zip(PETS, SCORES.T, strict=True)),
        "w": RNG.random(150),
    }
)
BY_NAME = {pet: pet for pet in PETS}
in_polars = pytest.mark.parametrize("engine", ["eager", "streaming"], indirect=True)
FORMS = {
    "a class, lists": ("y", "lists", None, np.eye(3)[CLASSES]),
    "a class, columns": ("pet", BY_NAME, None, np.eye(3)[CLASSES]),
    "text lists, lists": ("tags", "lists", PETS, MARKS),
    "text lists, columns": ("tags", BY_NAME, None, MARKS),
    "lists of positions": ("places", "matrix", None, MARKS),
    "indicators": ("marks", "matrix", None, MARKS),
    "Boolean indicators": (pl.col("marks").cast(pl.Array(pl.Boolean, 3)), "lists", None, MARKS),
}
each_form = pytest.mark.parametrize(("y", "scores", "labels", "truth"), FORMS.values(), ids=FORMS)


@in_polars
@each_form
def test_the_figures_are_those_of_scikit_learn(engine, y, scores, labels, truth):
    def ours(**options):
        return engine.verb("multiclass_auc", ROWS, y, scores, labels=labels, weight="w", **options)

    def theirs(metric, average=None):
        return pytest.approx(metric(truth, SCORES, average=average, sample_weight=ROWS["w"]))

    found = ours(per_class=True)
    assert found.columns == ["label", "n", "n_dropped", "auc", "average_precision"]
    assert found["label"].to_list() == (PETS if labels or scores == BY_NAME else [0, 1, 2])
    assert found["auc"].to_list() == theirs(sk.roc_auc_score)
    assert found["average_precision"].to_list() == theirs(sk.average_precision_score)
    for average in ("macro", "weighted"):
        assert ours(average=average)["auc"].item() == theirs(sk.roc_auc_score, average)


@pytest.mark.parametrize("name", ["eager", "streaming", "sqlite", "postgres"])
def test_each_row_is_the_score_metrics_of_its_class(request, name):
    engine = ENGINES.get(name) or request.getfixturevalue(f"on_{name}")
    scores, options = {"c": "amount", "a": "p", "z": "h", "b": "other"}, {"by": "g", "weight": "w"}
    found = engine.verb("multiclass_auc", TABLE, "kind", scores, per_class=True, **options)
    assert found["label"].to_list() == list(scores) * TABLE["g"].n_unique()
    for label, score in scores.items():
        is_own, complete = pl.col("kind") == label, pl.when(pl.col("p").is_not_null()).then(score)
        expected = TABLE.eval.score_metrics(is_own, complete, **options)
        own = found.filter(label=label).drop("label")
        assert_same(own, expected[own.columns])


@in_polars
def test_several_models_null_rows_and_no_rows(engine):
    rows = ROWS.with_columns(
        tags=pl.when(pl.row_index() > 4).then("places"), worse=pl.col("lists").list.reverse()
    )
    found = engine.verb("multiclass_auc", rows, "tags", ["lists", "worse"], per_class=True)
    assert found["model", "label", "n_dropped"].rows() == [
        (model, label, 5) for model in ("lists", "worse") for label in range(3)
    ]
    none = engine.verb("multiclass_auc", rows.clear(), "pet", "lists", labels=PETS, per_class=True)
    assert none.rows() == [(pet, 0, 0, None, None) for pet in PETS]
    bare = ROWS.with_columns(tags=pl.lit([]))
    found = engine.verb("multiclass_auc", bare, "tags", BY_NAME, per_class=True)
    assert found.rows() == [(pet, 150, 0, None, None) for pet in PETS]


def test_a_matrix_may_list_each_rows_labels():
    pairs = np.column_stack([CLASSES, (CLASSES + 1) % 3])
    found = pe.multiclass_auc({"y_true": pairs + 7, "scores": SCORES}, labels=[7, 8, 9])
    assert found["auc"].item() == pytest.approx(sk.roc_auc_score(np.eye(3)[pairs].sum(1), SCORES))


@pytest.mark.parametrize("names", [PETS, [2, 1, 0], [7, 8, 9]])
def test_frames_of_indicators_and_scores_are_matched_by_name(names):
    truth, scores = pd.DataFrame(MARKS, columns=names), pd.DataFrame(SCORES, columns=names)
    with pytest.raises(pe.EvalError, match="labels are its positions"):
        pe.multiclass_auc({"y_true": truth, "scores": scores}, labels=names)
    found = pe.multiclass_auc({"y_true": truth, "scores": scores[names[::-1]]}, per_class=True)
    assert_same(found, ROWS.eval.multiclass_auc("marks", "matrix", per_class=True))


@in_polars
@pytest.mark.parametrize(
    ("y", "scores", "options", "message"),
    [
        ("tags", "lists", {}, "holds text; name the class"),
        ("tags", {"dog": "dog", "cat": "cat"}, {}, "with a label that has no score"),
        ("places", pl.col("lists").list.head(2), {}, "with a label that has no score"),
        ("marks", pl.concat_list("lists", "w"), {}, "where scores has 4 classes"),
        (pl.col("marks").arr.to_list(), "lists", {}, "look like indicators"),
        (pl.concat_list("y", None), "lists", {}, "with a null"),
        ("places", "lists", {"average": "hand_till", "per_class": False}, "where one label goes"),
        ("y", "lists", {"average": "hand_till"}, "over pairs of classes"),
    ],
)
def test_what_is_ambiguous_is_refused(engine, y, scores, options, message):
    with pytest.raises(pe.EvalError, match=message):
        engine.verb("multiclass_auc", ROWS, y, scores, **{"per_class": True, **options})


def drawn(chart):
    """Give the points of each curve, by its legend."""
    tables = [
        pl.DataFrame(rows, infer_schema_length=None)
        for rows in chart.to_dict()["datasets"].values()
    ]
    points = pl.concat(table["legend", "x", "y"] for table in tables if "legend" in table)
    return {
        key: own.drop("legend") for (key,), own in points.group_by("legend", maintain_order=True)
    }


@pytest.mark.parametrize("plot", [pe.plot.roc, pe.plot.pr])
@pytest.mark.parametrize("form", ["a class, columns", "text lists, lists", "indicators"])
def test_each_class_is_drawn_as_a_model_of_its_own_would_be(plot, form):
    y, scores, labels, truth = FORMS[form]
    found = drawn(plot(ROWS.lazy(), y, scores, labels=labels, weight="w"))
    expected = {}
    for place, name in enumerate("012" if form == "indicators" else PETS):
        own = pl.DataFrame({"y": truth[:, place], name: SCORES[:, place], "w": ROWS["w"]})
        expected |= drawn(plot(own, "y", name, weight="w"))
    assert found.keys() == expected.keys()
    for legend, points in found.items():
        assert_same(points, expected[legend])


def test_a_table_in_a_database_is_drawn_in_panels(on_sqlite):
    rows = ROWS.select("pet", *PETS, g=pl.col("w") > 0.5).cast({"g": pl.Int64})
    remote, local = (pe.plot.roc(t, "pet", BY_NAME, by="g") for t in (on_sqlite.table(rows), rows))
    assert len(drawn(local)) == 6
    assert drawn(remote).keys() == drawn(local).keys()


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        ("lists", {"hull": True}, "hull is for one score"),
        ("lists", {"pos_label": 1}, "pos_label is for one score"),
        ("lists", {"resolution": 10}, "resolution is for one score"),
        (["lists", "matrix"], {"labels": [0, 1, 2]}, "class scores of one"),
        (pl.concat_list(["lists"] * 4), {}, "12 classes and a plot shows 10"),
    ],
)
def test_what_a_plot_of_classes_cannot_show_is_refused(scores, options, message):
    with pytest.raises(pe.EvalError, match=message):
        pe.plot.roc(ROWS, "y", scores, **options)
