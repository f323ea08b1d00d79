"""The SQL that dbt compiles gives Python's columns, values and errors."""

import re
import shutil
from math import inf, nan

import numpy as np
import polars as pl
import pytest
from support import grid
from support.dbt import PACKAGE, write_project
from support.engines import COLUMN_ARGUMENTS, ENGINES, assert_same, fetch, identifier

import polars_eval as pe

ODD, FRAUD = 'it\'s "100%" \\ {{ x }}', "it's \\ %s fraud"


def predictions(size=3000):
    """Every kind of column, with ties, nulls, and groups of one class and of no usable rows."""
    rng, row = np.random.default_rng(7), pl.int_range(pl.len())
    y = rng.random(size) < 0.3
    logits = (y * lead - 1 + rng.normal(size=size) for lead in (2, 1.8))
    score, rival = (np.round(1 / (1 + np.exp(-logit)), 2) for logit in logits)
    drawn = {"score": score, "rival": rival, "amount": rng.lognormal(size=size), "y": y}
    drawn |= {"w": rng.choice([0, 0.1, 2.5], size), "k": rng.integers(0, 4, size)}
    y, score = pl.col("y"), pl.col("score")
    odd = pl.when(row % 50 == 0).then(pl.lit("none")).when(y, row < 99).then(pl.lit("one"))
    return (
        pl.DataFrame(drawn)
        .with_columns(
            pl.when(row % 50 > 0).then(y).alias("y"),
            pl.when(row % 70 > 0).then(score).alias("score"),
            pl.when(row % 3 > 0).then(row % 3).alias("user"),
            odd.alias(ODD),
        )
        .with_columns(y_true=y.cast(int), y_pred=score >= 0.5, y_score=score)
        .with_columns(
            narrow=score.cast(pl.Float32),
            tiny=pl.col("w") * 1e-200,
            signed=2.0 * y - 1,
            same=y,
            said=pl.when(y).then(pl.lit(FRAUD)).when(~y).then(pl.lit("ok")),
            guess=pl.when(score > 0.6).then(pl.lit(FRAUD)).otherwise(pl.lit("ok")),
            three=y + pl.col("k") // 3,
            other=pl.col("y_pred") + row % 7 // 6,
        )
    )  # fmt: skip


def equals(groups=400):
    """Many samples of two equally good models, with 5, 15 or 50 positives among 150 rows."""
    rng = np.random.default_rng(11)
    sample, row = np.divmod(np.arange(3 * groups * 150), 150)
    positives = np.array([5, 15, 50])[sample % 3]
    y = row < positives
    shared = 2 * y - 1.3 + 0.7 * rng.normal(size=y.size)
    score, rival = (np.round(shared + 0.7 * rng.normal(size=y.size), 1) for _ in range(2))
    drawn = {"score": score, "rival": rival, "amount": rng.lognormal(2, size=y.size)}
    unlabelled = pl.Series(y).scatter(np.flatnonzero(row == 149), None)
    return pl.DataFrame({"user": sample, "y_true": unlabelled, **drawn})


def rounded(scores, digits, counts=(3, 1, 2, 5, 4)):
    """A tally of five rows, with a threshold for each in `cut`."""
    columns = {"y_true": [0, 1, 1, 0, 1], "y_score": scores, "cut": [0.1, 0.121, 0.4, 0.4, 0.9]}
    return pl.DataFrame(columns | {"eval_count": counts, "eval_digits": digits})


ROWS = predictions()
TABLES = {
    "scored": ROWS,
    "nothing": ROWS.clear(),
    "equals": equals(),
    "unnamed": ROWS.select(
        "y_true",
        pl.col("y_pred").cast(float),
        y_score="narrow",
        own=pl.col("rival").cast(pl.Float32),
    ),
    "two_scores": ROWS.select("y_true", "y_score", y_pred="rival"),
    "stored": pe.tally(ROWS, y_score="score", digits=1, mean="amount", by="user"),
    "wide": pl.DataFrame({"y_true": 1, "y_score": [score for score, _ in grid.FLOAT64]}),
    "narrow": pl.DataFrame({"y_true": 1, "y_score": [score for score, _ in grid.FLOAT32]}).cast(
        {"y_score": pl.Float32}
    ),
    "faulty": pl.DataFrame(
        {
            **{"y_true": [0, 1, 1], "y_pred": [0, 0, 1], "y_score": [0.1, 0.4, inf]},
            **{"nan": [1.0, nan, 1], "minus": [1, -1, 0], "gap": [1, None, 1], "two": [0, 1, 2]},
            **{"half": [1.0, 0.5, 1], "inf": [1.0, inf, 1], "text": ["a", "b", "b"]},
            **{"capitals": ["A", "B", "B"], "flag": [True, False, True]},
            **{"refusal": ["a", "?", "b"], "quoted": ["a", " \u201cB'\n", "b"], "sign": [-1, 1, 1]},
        }
    ),
    "answers": pl.DataFrame(
        {
            "y_true": ["a", "a", "b", "b", "b", "b", "c", None, "b"],
            "y_pred": ["a", "?", "?", "B", "b", None, "a", "?", "!"],
            "sound": ["c", "a", "b", "a", "b", None, "a", "?", "!"],
            "bit": [1, 1, 0, 0, 0, 1, 1, None, 0],
            "number": [1, -1, -1, 2, 0, 0, None, 1, 0],
            "w": [1, 1, 1, 1, 1, 1, 0, 1, 0],
            "g": [1, 1, 2, 2, 2, 2, 3, 3, 3],
        }
    ),
    "rounded": rounded([0.12, 0.12, 0.5, 0.3, 0.91], 2),
    "partly_known": rounded([0.12, 0.12, 0.5, 0.3, 0.91], [None, None, 2, 2, 1], [3, 1, 2, 5, 0]),
    "mixed": rounded([0.12, 0.123, 0.5, 0.3, 0.91], [2, 0, 2, 3, None]),
    "tied": rounded([0.5, 0.5, 0.5, 0.5, 0.91], 3),
    "tied_exactly": rounded([0.5, 0.5, 0.5, 0.5, 0.91], 0),
    "grades": rounded([2.0, 2, 2, 2, 3], 3),
    "weighted": rounded([0.12, 0.12, 0.5, 0.3, 0.91], 2).with_columns(weight=pl.col("cut")),
    "capitals": rounded([0.12, 0.12, 0.5, 0.3, 0.91], 2).rename({"eval_count": "EVAL_COUNT"}),
}
for name in ("wide", "narrow"):
    TABLES[name] = TABLES[name].with_columns(row=pl.int_range(pl.len())).cast({"y_true": int})
COSTS = {"fp_cost": 0.5, "fn_cost": "amount"}
TEXT = {"y_true": "said", "y_pred": "guess"}
NAMED = {"pos_label": "a", "labels": ["b", "a", "c"]}
OWN = {
    "tally": {"y_score": "score"},
    "confusion": {"y_true": "y"},
    "metrics": {},
    "cost": COSTS,
    "auc": {},
}
SHARED = [{}, {"by": ["user", ODD], "count": "k"}, {"by": ODD, "weight": "w", "count": "k"}]
CALLS = [
    *((verb, "scored", own | shared) for verb, own in OWN.items() for shared in SHARED),
    *((verb, "nothing", own | by) for verb, own in OWN.items() for by in ({}, {"by": "user"})),
    ("tally", "scored", {**TEXT, "y_score": "narrow", "digits": None, "mean": ["score", "k"]}),
    ("tally", "stored", {"y_score": "y_score", "digits": 1, "mean": "amount"}),
    ("confusion", "scored", {**TEXT, "normalize": "actual", "by": ODD}),
    ("confusion", "scored", {**TEXT, "labels": ["ok", "absent", FRAUD], "normalize": "predicted"}),
    ("confusion", "scored", {"y_true": "three", "y_pred": "other", "labels": [2, 0]}),
    ("confusion", "scored", {"y_true": "y", "y_pred": "same", "by": ODD}),
    ("confusion", "scored", {**TEXT, "labels": ["ok"]}),
    ("confusion", "stored", {"threshold": 0.7}),
    ("confusion", "faulty", {"y_true": "text", "y_pred": "capitals"}),
    ("metrics", "scored", {**TEXT, "pos_label": FRAUD, "beta": 0.5, "weight": "tiny"}),
    ("metrics", "scored", {"y_true": "signed", "y_pred": "narrow", "threshold": 0.7}),
    ("metrics", "scored", {"y_true": "three", "y_pred": "other", "pos_label": 2}),
    ("metrics", "scored", {"y_true": "y", "y_pred": "narrow", "threshold": "rival"}),
    ("metrics", "stored", {"threshold": 0.3, "by": "user"}),
    ("metrics", "unnamed", {"threshold": 0.7}),
    ("metrics", "unnamed", {"threshold": float(np.float32(0.3))}),
    ("metrics", "unnamed", {"threshold": "own"}),
    ("cost", "scored", {"y_true": "three", "y_pred": "other", "weight": "w", "by": ODD}),
    ("cost", "scored", {"y_true": "signed", "y_pred": "score", "threshold": 1e300}),
    ("cost", "scored", {}),
    ("cost", "stored", {**COSTS, "tp_cost": -1, "tn_cost": "amount", "threshold": 0.2}),
    ("cost", "faulty", {"fp_cost": "gap", "fn_cost": 1}),
    ("auc", "scored", {"y_true": "said", "pos_label": FRAUD, "weight": "tiny", "bounds": True}),
    ("auc", "scored", {"y_true": "y", "pos_label": False, "y_score": "k"}),
    ("auc", "stored", {"bounds": True, "by": "user"}),
    ("auc", "faulty", {}),
    # Predictions that are no class.
    ("metrics", "answers", {"pos_label": "a", "labels": ["a", "b", "c", "B"], "by": "g"}),
    ("metrics", "answers", {"y_true": "bit", "y_pred": "number", "labels": [0, 1]}),
    ("metrics", "answers", {"y_pred": "sound", "pos_label": "a", "weight": "w", "by": "g"}),
    ("metrics", "answers", {"y_pred": "sound", "pos_label": "d", "labels": list("abcd")}),
    ("metrics", "answers", {**NAMED, "y_pred": "number", "threshold": 1}),
    ("cost", "answers", {**NAMED, "y_pred": "sound", "fp_cost": 2, "fn_cost": "g"}),
    ("cost", "answers", {"labels": ["b", "B"]}),
    ("cost", "answers", {"y_true": "bit", "y_pred": "number"}),
    ("confusion", "answers", NAMED),
    (
        "confusion",
        "answers",
        {"y_true": "bit", "y_pred": "number", "pos_label": 0, "labels": [1, 0]},
    ),
    ("confusion", "scored", {**TEXT, "pos_label": FRAUD, "labels": [True, False]}),
    # Tallies whose rounding does no harm.
    ("metrics", "rounded", {"threshold": 0.131}),
    ("metrics", "partly_known", {"threshold": "cut"}),
    ("auc", "tied", {"bounds": True}),
    *(("auc", table, {}) for table in ("rounded", "tied_exactly", "grades")),
    ("auc", "weighted", {"weight": "weight"}),
    ("tally", "mixed", {"y_score": "y_score", "digits": 2}),
    ("tally", "partly_known", {"y_score": "y_score", "digits": None}),
]
GRID = {
    (table, digits): {"y_score": "y_score", "digits": digits, "by": "row"}
    for table in ("wide", "narrow")
    for digits in range(1, 7)
}
# DuckDB's macros have tests of their own. These calls hand each option over to them.
ON_DUCKDB = [
    (
        "tally",
        "scored",
        {**TEXT, "y_score": "narrow", "digits": None, "mean": ["score", "k"], **SHARED[2]},
    ),
    ("confusion", "scored", {**TEXT, "labels": ["ok", FRAUD], "normalize": "actual", **SHARED[1]}),
    ("metrics", "stored", {"threshold": 0.3, "beta": 0.5, "by": "user"}),
    ("metrics", "answers", {**NAMED, "y_pred": "sound"}),
    ("cost", "answers", {**NAMED, "y_pred": "sound", "fp_cost": 2, "fn_cost": 3, "tn_cost": "w"}),
    ("auc", "scored", {"y_true": "y", "pos_label": False, "bounds": True, **SHARED[2]}),
]
REFUSAL = {"y_true": "text", "y_pred": "refusal", "pos_label": "a"}
# fmt: off
FAULTS = [
    *((verb, {"weight": "minus"}, "weight column '\"minus\"' holds -1") for verb in OWN),
    *((verb, {"count": "half"}, "holds 0.5; counts must be whole") for verb in OWN),
    *((verb, {"y_true": "nan"}, "y_true column '\"nan\"' holds NaN") for verb in OWN),
    *(("auc", {"count": name}, "counts must be whole") for name in ("nan", "minus", "gap", "inf")),
    *(("auc", {"weight": name}, "weights must be finite") for name in ("nan", "gap", "inf")),
    ("auc", {"y_score": "nan"}, "y_score column '\"nan\"' holds NaN"),
    ("auc", {"y_score": "text"}, "+ text"),
    ("auc", {"y_true": "two"}, "holds '2', not 0/1 or -1/1"),
    ("auc", {"y_true": "text"}, "holds 'a', not 0/1 or -1/1"),
    ("auc", {"y_true": "minus"}, "found -1 and 0"),
    ("auc", {"y_true": "text", "pos_label": "c"}, "pos_label 'c' does not occur"),
    ("auc", {"pos_label": "1"}, "pos_label '1' cannot match"),
    ("tally", {"y_score": "nan"}, "holds NaN"),
    ("tally", {"mean": "nan"}, "mean column 'nan' holds NaN"),
    ("tally", {"y_pred": "half"}, "holds 0.5, which is not a class"),
    ("metrics", {"y_pred": "half"}, "holds 0.5, which is not a class; pass a threshold"),
    ("metrics", {"y_pred": "two"}, "y_pred column '\"two\"' holds '2'"),
    ("metrics", {"pos_label": 3}, "pos_label 3 does not occur"),
    ("metrics", {"y_pred": "nan", "threshold": 0.5}, "holds NaN"),
    ("metrics", {"y_pred": "y_score", "threshold": "gap"}, "threshold column '\"gap\"' holds null"),
    ("metrics", {"y_pred": "y_score", "threshold": "nan"}, "threshold column '\"nan\"' holds NaN"),
    ("cost", {"fp_cost": 1, "fn_cost": "gap"}, "holds null in a row which could be charged"),
    ("cost", {"fp_cost": "nan", "fn_cost": 1}, "fp_cost column '\"nan\"' holds NaN"),
    ("cost", {"y_true": "text"}, "cannot match"),
    ("cost", {"y_true": "two", "y_pred": "flag"}, "cannot match"),
    ("cost", {"y_true": "text", "y_pred": "capitals"}, "share no label"),
    *((verb, REFUSAL, "holds '?', which never occurs") for verb in ("metrics", "confusion")),
    ("metrics", {"y_pred": "two", "pos_label": 1}, "holds '2', which never occurs"),
    ("metrics", {**REFUSAL, "labels": ["a", "?"]}, "holds 'b', which labels lacks"),
    ("metrics", {**REFUSAL, "labels": ["a", "B"]}, "labels holds 'B' where y_true"),
    ("metrics", {"pos_label": 1, "labels": ["0", "1"]}, "labels cannot match"),
    ("cost", {"y_true": "text", "y_pred": "quoted"}, "holds 'b'; spell the classes alike"),
    ("cost", {"y_pred": "sign"}, "holds -1 where y_true column 'y_true' holds 0"),
]
MISREAD = [
    *((verb, "weighted", {}, "pass weight='weight', or drop") for verb in ("auc", "tally")),
    ("auc", "mixed", {"bounds": True}, "(eval_digits 0, 2, 3); tally it again with digits=2"),
    ("metrics", "mixed", {"threshold": 0.5}, "different digits"),
    ("tally", "mixed", {}, "different digits"),
    ("metrics", "rounded", {"threshold": 0.121}, "between 0.12 and 0.13"),
    ("cost", "rounded", {"threshold": "cut"}, "threshold 0.121 is off the grid"),
    ("auc", "tied", {}, "43% of the pairs"),
    ("metrics", "two_scores", {"threshold": 0.5}, "name the one you mean"),
]
# fmt: on
FAULTS = [
    (verb, table, {"y_score": "y_score"} | given if verb == "tally" else given, text)
    for verb, table, given, text in [(verb, "faulty", *rest) for verb, *rest in FAULTS] + MISREAD
]
CUTS = {"threshold": 0.5}
# The options of a comparison, and how near its limits come to Python's, in their own width.
COMPARISONS = [
    (CUTS | {"adjust": "holm"}, 1e-5),
    (CUTS | {"metric": "tpr", "level": 0.8, "count": "k"}, 1e-5),
    (CUTS | {"metric": "fpr"}, 1e-5),
    ({"metric": "auc", "count": "k", "adjust": "holm"}, 1e-5),
    (CUTS | {"metric": "total_cost", "fp_cost": "k", "fn_cost": 4}, 0.01),
    (CUTS | {"metric": "total_cost", **COSTS}, 0.01),
    (CUTS | {"metric": "mean_cost", "fp_cost": 1, "fn_cost": 4, "count": "k"}, 0.01),
    (CUTS | {"metric": "fbeta", "beta": 2}, 1e-4),
    (CUTS | {"metric": "mcc", "count": "k"}, 1e-4),
    (CUTS | {"metric": "lr_positive"}, 1e-4),
]
NULL_COMPARISONS = [
    {"metric": "auc"},
    *({"metric": name, "threshold": 0.0} for name in ("recall", "f1", "precision", "mcc")),
    {"metric": "mean_cost", "threshold": 0.0, "fp_cost": 1, "fn_cost": "amount"},
]
BASELINES = [
    {"y_pred": "score", "threshold": 0.85},
    {"y_pred": "score", "threshold": 0.35, "count": "k"},
    {"y_true": "three", "y_pred": "other"},
    {"y_true": "y_true", "y_pred": "other", "pos_label": 1, "labels": [0, 1]},
    {"y_pred": "score", "threshold": 0.6, "fp_cost": 1, "fn_cost": 3},
]


def jinja(macro, table, options):
    """Write a call. Where Python takes a column's name, a macro takes SQL."""
    columns = {*COLUMN_ARGUMENTS, "count"}
    given = {
        name: identifier(value) if name in columns and isinstance(value, str) else value
        for name, value in options.items()
    }
    return f"{{{{ polars_eval.{macro}('dbt_{table}', **{given}) }}}}"


UNANSWERED = jinja(
    "test_metric",
    "scored",
    {"metric": "auc", "y_score": "score", "at_least": 0, "by": "user", "count": "k"},
)


def assert_unanswered(found):
    lacking = ROWS.filter(pl.col("y_true").is_not_null(), pl.col("score").is_null())
    counts = lacking.group_by("user").agg(pl.sum("k")).rows()
    assert set(found.rows()) == {(g, "n_unanswered", k, "at_most", 0, False) for g, k in counts}


def shown(test, options, table="scored"):
    """Call a test so that every group fails it for a null label, and shows its figures."""
    pair = {"champion": "score", "challenger": "rival"} if test == "not_worse" else {}
    return jinja(f"test_{test}", table, pair | options | {"by": "user", "max_dropped": 0})


def compile_all(dbt, project, target, calls):
    """Give the SQL of each call. No table exists yet, and nothing is installed."""
    write_project(project, target, {"analyses/calls.sql": "\n-- next\n".join(calls)})
    shutil.copytree(PACKAGE, project / "dbt_packages" / "polars_eval")
    nodes = dbt(project, "compile", "--select", "calls")
    return dict(zip(calls, nodes["calls"]["compiled_code"].split("-- next"), strict=True))


@pytest.fixture(scope="module")
def run(dbt, postgres_target, query, tmp_path_factory):
    """Give a function that runs a call in PostgreSQL."""
    calls = [jinja(*call) for call in CALLS]
    calls += [jinja(*call) for *call, _ in FAULTS] + [jinja("auc", "capitals", {}), UNANSWERED]
    calls += [shown("not_worse", options) for options, _ in COMPARISONS]
    calls += [shown("beats_baseline", options) for options in BASELINES]
    calls += [shown("not_worse", options, "equals") for options in NULL_COMPARISONS]
    calls += [jinja("tally", table, options) for (table, _), options in GRID.items()]
    target = postgres_target | {"schema": "public"}
    compiled = compile_all(dbt, tmp_path_factory.mktemp("compiled"), target, calls)

    types = {pl.Boolean: "boolean", pl.String: "text", pl.Float32: "real", pl.Float64: "float8"}
    for name, table in TABLES.items():
        columns = [f"{identifier(n)} {types.get(t, 'bigint')}" for n, t in table.schema.items()]
        query(f"CREATE TABLE dbt_{name} ({', '.join(columns)})")
        query(f"COPY dbt_{name} FROM STDIN (FORMAT csv, HEADER)", table.write_csv())
    return lambda call, around="{}": query(around.format(compiled[call]))


@pytest.mark.parametrize(("verb", "table", "options"), CALLS)
def test_a_macro_gives_what_python_does(run, verb, table, options):
    assert_same(run(jinja(verb, table, options)), getattr(pe, verb)(TABLES[table], **options))


@pytest.mark.slow
def test_on_duckdb_too(dbt, tmp_path):
    calls = [jinja(*call) for call in ON_DUCKDB]
    compiled = compile_all(
        dbt, tmp_path, {"type": "duckdb", "path": "own.duckdb"}, [*calls, UNANSWERED]
    )
    for call, (verb, table, options) in zip(calls, ON_DUCKDB, strict=True):
        ENGINES["duckdb"].table(f"dbt_{table}", TABLES[table])
        assert_same(fetch(compiled[call]), getattr(pe, verb)(TABLES[table], **options))
    assert_unanswered(fetch(compiled[UNANSWERED]))


def test_a_gate_counts_the_labelled_rows_that_lack_a_prediction(run):
    assert_unanswered(run(UNANSWERED))


@pytest.mark.parametrize(("table", "vectors"), [("wide", grid.FLOAT64), ("narrow", grid.FLOAT32)])
def test_the_grid_is_the_frozen_one(run, table, vectors):
    for digits in range(1, 7):
        found = run(jinja("tally", table, GRID[table, digits]))
        assert repr(found["y_score"].to_list()) == repr([row[digits - 1] for _, row in vectors])


@pytest.mark.parametrize(("verb", "table", "options", "cause"), FAULTS)
def test_bad_data_is_named_whichever_columns_are_kept(run, query, verb, table, options, cause):
    with pytest.raises(pe.EvalError):
        getattr(pe, verb)(TABLES[table], **options)
    with pytest.raises(query.error, match=re.escape(cause)):
        run(jinja(verb, table, options), "SELECT count(*) FROM ({}) result")


def test_a_count_in_capitals_is_refused_where_dbt_cannot_list_the_columns(run, query):
    with pytest.raises(query.error, match="select it AS eval_count"):
        run(jinja("auc", "capitals", {}))


@pytest.mark.parametrize(("options", "tolerance"), COMPARISONS)
def test_a_comparison_comes_close_to_pythons(run, options, tolerance):
    found = run(shown("not_worse", options)).sort("user", nulls_last=True)
    expected = pe.compare(ROWS, "y_true", "score", "rival", by="user", **{"adjust": None} | options)
    assert found.columns == expected.columns
    exact = ["user", "metric", "n", "n_dropped", "estimate_a", "estimate_b", "difference"]
    exact += ["better", "method"]
    assert_same(found[exact], expected[exact])
    width = (expected["ci_high"] - expected["ci_low"]).max()
    limits, chances = ["std_error", "ci_low", "ci_high"], ["p_value", "p_adjusted"]
    assert_same(found[limits], expected[limits], abs_tol=tolerance * width)
    assert_same(found[chances], expected[chances], abs_tol=max(tolerance, 0.002))


@pytest.mark.parametrize("options", NULL_COMPARISONS)
def test_with_few_positives_equal_models_seldom_differ_and_limits_widen_as_in_python(run, options):
    found = run(shown("not_worse", options, "equals"))
    misses = pl.col("better").is_not_null() | ~pl.lit(0).is_between("ci_low", "ci_high")
    rates = found.group_by(pl.col("user") % 3).agg(
        misses=misses.mean(), tested=pl.col("p_value").count()
    )
    assert rates["tested"].min() > 390
    assert rates["misses"].max() < 0.075  # 5% and two standard errors

    found = found.sort("user").head(30)
    rows = TABLES["equals"].filter(pl.col("user") < 30)
    expected = pe.compare(rows, "y_true", "score", "rival", by="user", **options)
    assert found["method"].equals(expected["method"])
    width = expected["ci_high"] - expected["ci_low"]
    for limit in ("ci_low", "ci_high"):
        assert ((found[limit] - expected[limit]) / width).abs().max() < 0.03


@pytest.mark.parametrize("options", BASELINES)
def test_a_baseline_comes_close_to_pythons(run, options):
    found = run(shown("beats_baseline", options)).sort("user", nulls_last=True)
    expected = pe.baseline(ROWS, by="user", **options)
    shared = [name for name in found.columns if name in expected.columns]
    assert_same(found[shared].drop("p_value"), expected[shared].drop("p_value"))
    assert_same(found[["p_value"]], expected[["p_value"]], abs_tol=0.002)
