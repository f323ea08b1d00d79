"""Four rates, compared between groups of people."""

import math

import duckdb
import numpy as np
import polars as pl
import pytest
from scipy import optimize, stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint
from support.calls import TABLE
from support.engines import ENGINES, assert_same
from support.tables import cells

import polars_eval as pe

# tp, fp, fn, tn
CELLS = {"a": (40, 10, 20, 130), "b": (12, 9, 18, 41), "c": (0, 0, 4, 6), None: (3, 1, 1, 5)}
PEOPLE = pl.concat(
    cells(*counts).with_columns(race=pl.lit(name, pl.String)) for name, counts in CELLS.items()
).with_columns(old=pl.row_index() % 3 == 0)
SAMPLE = {"weight": "w", "weight_kind": "importance", "cluster": "amount"}


def shares(tp, fp, fn, tn):
    """As Fairlearn defines selection rate, true and false positive rate, and precision."""
    return {
        "predicted_positive_rate": (tp + fp, tp + fp + fn + tn),
        "recall": (tp, tp + fn),
        "fpr": (fp, fp + tn),
        "precision": (tp, tp + fp),
    }


def test_rates_and_tests_are_those_of_each_groups_cells():
    found = PEOPLE.eval.fairness(groups="race")
    assert " ".join(found.columns) == (
        "attribute group metric n estimate estimate_reference difference "
        "ratio ratio_low ratio_high p_adjusted differs"
    )
    assert found["group", "metric"].rows() == [
        (group, metric) for group in ("b", "c", None) for metric in shares(*CELLS["a"])
    ]
    tested, p_values = found.drop_nulls("estimate"), []
    for row in tested.rows(named=True):
        (x, m), (y, k) = (shares(*CELLS[group])[row["metric"]] for group in (row["group"], "a"))
        expected = (sum(CELLS[row["group"]]), x / m, y / k, x / m - y / k, x / m / (y / k))
        assert list(row.values())[3:8] == pytest.approx(expected)
        p_values.append(stats.fisher_exact([[x, m - x], [y, k - y]]).pvalue)
    differs, holm, *_ = multipletests(p_values, method="holm", alpha=0.4)
    assert tested["p_adjusted"].to_list() == pytest.approx(holm)
    loose = PEOPLE.eval.fairness(groups="race", level=0.6)
    assert loose["differs"].drop_nulls().to_list() == differs.tolist()
    assert found.filter(group="c", metric="precision").row(0)[4:] == (None, 0.8, *[None] * 6)


def test_the_limits_are_where_those_of_a_weighted_difference_touch_zero():
    a, b = 12 / 30, 40 / 60
    (a_low, a_high), (b_low, b_high) = (
        proportion_confint(*counts, alpha=0.1, method="wilson") for counts in ((12, 30), (40, 60))
    )
    low = optimize.brentq(lambda r: a - r * b - math.hypot(a - a_low, r * (b_high - b)), 0, 9)
    high = optimize.brentq(lambda r: a - r * b + math.hypot(a_high - a, r * (b - b_low)), 0, 9)
    found = PEOPLE.eval.fairness(groups="race", level=0.9).filter(group="b", metric="recall")
    assert found["ratio_low", "ratio_high"].row(0) == pytest.approx((low, high))


def test_a_rate_of_zero_leaves_one_limit_open():
    def recall(group, reference):
        found = PEOPLE.eval.fairness(groups="race", reference={"race": reference})
        return found.filter(group=group, metric="recall")["ratio", "ratio_low", "ratio_high"].row(0)

    ratio, low, high = recall("c", "a")
    assert (ratio, low) == (0, 0)
    assert recall("a", "c") == (None, pytest.approx(1 / high), math.inf)


def test_each_column_is_taken_alone_against_its_own_reference():
    options = {"reference": {"old": True}, "adjust": None}
    both = PEOPLE.eval.fairness(groups=["race", "old"], **options)
    race = PEOPLE.eval.fairness(groups="race", adjust=None)
    assert_same(both, pl.concat([race, PEOPLE.eval.fairness(groups="old", **options)]))
    assert both["attribute", "group"].row(-1) == ("old", "false")


@pytest.mark.parametrize(("reference", "others"), [(None, "abc"), (["a", "b"], ["c", None])])
def test_the_reference_may_be_null_or_several_values(reference, others):
    found = PEOPLE.eval.fairness(groups="race", reference={"race": reference})
    tp, _, fn, _ = np.sum([own for name, own in CELLS.items() if name not in [*others]], axis=0)
    recalls = found.filter(metric="recall")["group", "estimate_reference"].rows()
    assert recalls == [(group, pytest.approx(tp / (tp + fn))) for group in others]


def test_the_default_reference_is_never_the_unknown_group():
    mostly_unknown = PEOPLE.with_columns(pl.col("race").replace("a", None))
    assert set(mostly_unknown.eval.fairness(groups="race")["group"]) == {"c", None}


@pytest.mark.parametrize("metric", ["predicted_positive_rate", "recall", "fpr", "precision"])
def test_with_clusters_and_weights_the_test_is_that_of_compare_slices(metric):
    options = {"adjust": None, **SAMPLE}
    found = TABLE.eval.fairness("y", "pred", groups="kind", reference={"kind": "a"}, **options)
    expected = TABLE.eval.compare_slices(
        "y", "pred", slice="kind", reference="a", metric=metric, **options
    )
    shared = ["n", "estimate", "estimate_reference", "difference", "ratio", "p_adjusted"]
    assert_same(found.filter(metric=metric)[shared], expected[shared])


def test_copies_of_one_person_do_not_narrow_the_limits():
    people = PEOPLE.filter(pl.col("race") < "c").with_row_index("person")
    once = people.eval.fairness(groups="race")["ratio_low", "ratio_high"]
    copied = pl.concat([people] * 9).eval.fairness(groups="race", cluster="person")
    assert_same(copied[once.columns], once, rel_tol=0.1)


@pytest.mark.parametrize("sample", [{}, SAMPLE], ids=["plain", "clusters"])
def test_groups_models_and_engines_agree(sample):
    options = {"groups": ["kind", "h"], "threshold": 0.5, "adjust": None, **sample}
    both = ENGINES["streaming"].verb("fairness", TABLE, "y", ["p", "other"], **options, by="g")
    for key in ("x", "Y"):
        alone = TABLE.filter(g=key).reverse().eval.fairness("y", "p", **options)
        assert_same(both.filter(g=key, model="p").drop("g", "model"), alone)
    con = duckdb.connect().register("t", TABLE.to_arrow())
    assert_same(pe.fairness(pe.table(con, "t"), "y", ["p", "other"], **options, by="g"), both)
    with pytest.raises(pe.EvalError, match="no row has both a label in y_true column 'y'"):
        TABLE.clear().eval.fairness("y", "p", **options)


@pytest.mark.parametrize("dtype", [pl.Int64, pl.Float64, pl.String, pl.Date])
def test_an_id_of_any_type_is_refused_but_not_a_table_of_counts(dtype):
    table = pl.concat([PEOPLE] * 3).with_columns(id=pl.row_index().cast(dtype), w=40)
    with pytest.raises(pe.EvalError, match="'id' looks like an id, with 900 values"):
        table.eval.fairness(groups="id")
    assert table.head(60).eval.fairness(groups="id", weight="w", weight_kind="counts").height == 236


def test_whole_weights_equal_repeated_rows():
    table = PEOPLE.with_columns(w=pl.when(race="b").then(5).otherwise(pl.row_index() % 2))
    expected = table[np.arange(table.height).repeat(table["w"])].eval.fairness(groups="race")
    assert_same(table.eval.fairness(groups="race", count="w"), expected)
    weighted = table.eval.fairness(groups="race", weight="w", weight_kind="counts")
    assert_same(weighted.drop("n"), expected.drop("n"))
    assert weighted["n"][0] == 200


@pytest.mark.parametrize("engine", ["eager", "streaming"], indirect=True)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": {"race": "z"}}, "'z' does not occur in groups column 'race'"),
        ({"reference": "a"}, "pass a mapping with the key 'race'"),
        ({"reference": {"sex": "f"}}, "pass a mapping with the key 'race'"),
        ({"groups": "id"}, "'id' looks like an id, with 1,200 values"),
        ({"groups": pl.col("id").clip(50)}, "has over 1,000 values"),
        ({"groups": pl.duration(days="id")}, "has type Duration"),
        ({"y_true": "unknown"}, "no row has both a label"),
        ({"y_true": "race", "y_pred": pl.col("race").reverse()}, "pos_label"),
    ],
)
def test_refusals(engine, options, message):
    table = pl.concat([PEOPLE] * 4).with_columns(id=pl.row_index(), unknown=pl.lit(None, pl.Int8))
    with pytest.raises(pe.EvalError, match=message):
        engine.verb("fairness", table, **{"groups": "race"} | options)
