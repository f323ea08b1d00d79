"""The intervals and tests that dbt compiles give Python's figures, in every dialect."""

import polars as pl
from support.dbt import DIALECTS, Suite, assert_as_in_python
from support.dbt_tables import COSTS, ROWS

import polars_eval as pe

CUT = {"y_pred": "score", "threshold": 0.5}
SCORE = {"y_pred": "score"}
PAIR = {"a": "score", "b": "rival"}
CUTS = PAIR | {"threshold": 0.5}
THREE = {"y_true": "three", "y_pred": "other"}
CLUSTERED = {"cluster": "shop", "weight": "w", "weight_kind": "importance"}
COUNTS = {"weight": "k", "weight_kind": "counts"}
SLICED = {"slice": "part", "by": "user"}


def on_scored(verb, *each):
    return [(verb, "scored", options) for options in each]


EVERYWHERE = [
    *on_scored("interval", CUT | {"metric": "mcc", "by": "user", **CLUSTERED}),
    *on_scored("compare", PAIR | {"metric": "auc", "count": "k", "by": "user"}),
    *on_scored(
        "compare_slices",
        CUT | SLICED | {"metric": "recall"},
        SCORE | SLICED | CLUSTERED | {"metric": "auc", "reference": 0},
    ),
    # ZetaSQL's time for a window grows with the square of the rows.
    ("drift", "few", {"y_score": "score", "slice": "user", "bins": 4, **CLUSTERED}),
]
MORE = [
    *on_scored(
        "interval",
        CUT | {"level": 0.8, "by": "edge"},
        THREE | {"metric": "accuracy", **COUNTS},
        CUT | {"metric": "f1", "by": "edge"},
        THREE | {"metric": "f1", "average": "macro", "by": "user"},
        THREE | {"metric": "precision", "average": "weighted", "labels": [2, 0], **CLUSTERED},
        THREE | {"metric": "mean_cost"},
        CUT | {"metric": "total_cost", **COSTS, **CLUSTERED},
        *(SCORE | {"metric": name, "by": "edge"} for name in ("auc", "average_precision", "ks")),
        *(SCORE | {"metric": name, **CLUSTERED} for name in ("gini", "ks", "log_loss")),
        SCORE | {"metric": "ks", **COUNTS},
    ),
    *on_scored(
        "compare",
        CUTS | {"by": "user"},
        CUTS | {"metric": "tpr", "level": 0.8, "count": "k", "by": "user", "adjust": None},
        PAIR | {"metric": "fpr", "threshold_a": 0.4, "threshold_b": "w"},
        PAIR | {"metric": "gini"},
        PAIR | {"metric": "brier", **CLUSTERED},
        CUTS | {"metric": "total_cost", "fp_cost": "k", "fn_cost": 4},
        CUTS | {"metric": "mean_cost", "fp_cost": 1, "fn_cost": 4, "count": "k"},
        CUTS | {"metric": "fbeta", "beta": 2},
        CUTS | {"metric": "mcc", "count": "k"},
        CUTS | {"metric": "lr_positive"},
        {"y_true": "three", "a": "other", "b": "k", "metric": "recall", "average": "macro"},
        # The groups of `edge` have one class, or no usable rows.
        PAIR | {"metric": "auc", "by": "edge"},
        CUTS | {"metric": "mean_cost", **COSTS, "by": "edge"},
        *(
            CUTS | {"metric": name, "by": "edge"}
            for name in ("accuracy", "specificity", "f1", "kappa", "diagnostic_odds_ratio")
        ),
    ),
    *on_scored(
        "compare_slices",
        CUT | {"slice": "edge", "reference": [None], **COUNTS},
        CUT | SLICED | {"metric": "f1", **CLUSTERED},
        CUT | {"slice": "user", "metric": "kappa", "adjust": None},
        CUT | {"slice": "part", "metric": "mean_cost", "reference": [0, 1], **COSTS},
        SCORE | {"slice": "shop", "metric": "auc"},
        SCORE | {"slice": "part", "metric": "average_precision"},
        THREE | {"slice": "part", "metric": "f1", "average": "macro", **CLUSTERED},
    ),
    # Enough rows for the rest of a small slice to be scaled from the whole.
    *(
        ("compare_slices", "scored", CUT | {"slice": "shop", "count": "many", **more})
        for more in ({"metric": "mcc"}, {"metric": "f1", "cluster": "part"})
    ),
    *on_scored(
        "drift",
        {"y_score": "score", **SLICED, **CLUSTERED},
        {"y_score": "score", "slice": "edge"},
        {"y_score": "amount", **SLICED, "reference": [0, 3], "bins": 4, **COUNTS},
        {"y_score": "k", "slice": "y", "reference": True, "tolerance": 0, "adjust": None},
    ),
    *(("interval", "nothing", by) for by in ({}, {"by": "user"})),
    ("drift", "nothing", {"slice": "user"}),
]
CALLS = Suite(EVERYWHERE, MORE, (*DIALECTS, "duckdb"))
FEW_EVENTS = Suite(
    [
        ("compare", "equals", PAIR | {"by": "user", "adjust": None} | options)
        for options in (
            {"metric": "auc"},
            *({"metric": name, "threshold": 0.0} for name in ("recall", "f1", "precision", "mcc")),
            {"metric": "mean_cost", "threshold": 0.0, "fp_cost": 1, "fn_cost": "amount"},
        )
    ],
    names=["postgres"],
)
# A null label in every group fails the test there, and so shows its figures.
SHOWN = {"by": "user", "max_dropped": 0}
BASELINES = Suite(
    on_scored("test_beats_baseline", SHOWN | {"y_pred": "score", "threshold": 0.35, "count": "k"}),
    on_scored(
        "test_beats_baseline",
        SHOWN | THREE,
        SHOWN | THREE | CLUSTERED,
        SHOWN | {"y_pred": "other", "pos_label": 1, "labels": [0, 1], **COUNTS},
        SHOWN | CUT | {"fp_cost": 1, "fn_cost": 3, **CLUSTERED},
        SHOWN | CUT | {"by": "edge"},
        SHOWN | CUT | COSTS | {"by": "edge"},
    ),
)


@CALLS.parametrize
def test_a_macro_gives_pythons_figures(warehouses, dialect, case):
    (verb, table, options), warehouse = case, warehouses(dialect)
    expected = getattr(pe, verb)(warehouse.frame(table), **options)
    assert_as_in_python(CALLS.run(warehouse, case), expected, dialect)


@FEW_EVENTS.parametrize
def test_with_few_positives_equal_models_seldom_differ(warehouses, dialect, case):
    warehouse = warehouses(dialect)
    found = FEW_EVENTS.run(warehouse, case)
    misses = pl.col("better").is_not_null() | ~pl.lit(0).is_between("ci_low", "ci_high")
    rates = found.group_by(pl.col("user") % 3).agg(
        misses=misses.mean(), tested=pl.col("p_value").count()
    )
    assert rates["tested"].min() > 390
    assert rates["misses"].max() < 0.075  # 5% and two standard errors
    assert_as_in_python(found, pe.compare(warehouse.frame("equals"), **case[2]), dialect)


@BASELINES.parametrize
def test_a_baseline_gives_pythons_figures(warehouses, dialect, case):
    options = {name: value for name, value in case[2].items() if name != "max_dropped"}
    found = BASELINES.run(warehouses(dialect), case)
    expected = pe.baseline(ROWS, details=True, **options)
    if "fp_cost" in options:
        expected = expected.rename(
            {"estimate": "mean_cost", "baseline_estimate": "baseline_mean_cost"}
        )
    failing = expected.filter(
        (pl.col("n_dropped") > 0) | ~pl.col("beats_baseline").fill_null(False)
    )
    assert_as_in_python(found, failing[found.columns], "in any order")
