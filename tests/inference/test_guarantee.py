"""A threshold whose bound holds on unseen rows."""

import math

import numpy as np
import polars as pl
import pytest
from scipy import stats
from support.engines import ENGINES, assert_same
from support.tables import scored

import polars_eval as pe

ROWS = scored(1500).rename({"y": "y_true", "a": "y_score"})
RULES = [
    {"metric": "precision", "at_least": {"recall": 0.9}},
    {"metric": "recall", "at_least": {"specificity": 0.9}},
    {"metric": "recall", "at_least": {"precision": 0.75}},
]
each_rule = pytest.mark.parametrize("rule", RULES, ids=str)


def test_recall_takes_an_order_statistic_of_the_positives():
    positives = ROWS.filter(y_true=1)["y_score"].sort()
    place = int(stats.binom.ppf(0.05, len(positives), 0.1))
    options = {"metric": "specificity", "at_least": {"recall": 0.9}, "level": 0.95}
    assert ROWS.eval.best_threshold(**options)["threshold"].item() == positives[place - 1]


def test_specificity_allows_the_false_alarms_that_a_binomial_test_does():
    allowed = stats.binom.ppf(0.01, (ROWS["y_true"] == 0).sum(), 0.1) - 1
    curve = ROWS.eval.thresholds().filter(pl.col("fp") <= allowed)
    assert ROWS.eval.best_threshold(**RULES[1], level=0.99)["tp"].item() == curve["tp"].max()


@pytest.mark.parametrize("digits", [1, 2, 9])
@pytest.mark.parametrize("spoilt", [0, 4])
def test_precision_follows_a_walk_with_a_budget(digits, spoilt):
    """Some negatives at the very top end the first walk, and not the later ones."""
    table = ROWS.sort("y_score", descending=True).with_columns(
        pl.col("y_score").round(digits), pl.col("y_true") * (pl.row_index() >= spoilt)
    )

    def first(starts):
        return math.ceil(math.log(0.05 / starts) / math.log(0.75))

    most = table["y_true"].sum() / 0.75
    starts = max(j for j in range(1, 9) if first(j) * 4 ** (j - 1) <= most / 2)
    budget, reached, tested, best = 0, 0, None, None
    for tp, flagged in table.eval.thresholds()["tp", "predicted_positives"].rows():
        while reached < starts and flagged >= first(starts) * 4**reached:
            budget, reached = budget + 0.05 / starts, reached + 1
        if reached and tested != (point := (reached, math.log(flagged / first(starts), 1.02) // 1)):
            tested = point
            if stats.binom.sf(tp - 1, flagged, 0.75) <= budget:
                best = tp
            else:
                budget = 0
    assert best
    assert table.eval.best_threshold(**RULES[2], level=0.95)["tp"].item() == best


@each_rule
def test_a_bound_on_the_complement_is_the_same_bound(rule):
    ((name, floor),) = rule["at_least"].items()
    complement = {"recall": "miss_rate", "specificity": "fpr", "precision": "fdr"}[name]
    found = ROWS.eval.best_threshold(
        metric=rule["metric"], at_most={complement: 1 - floor}, level=0.9
    )
    assert_same(found, ROWS.eval.best_threshold(**rule, level=0.9))
    assert found[name].item() > ROWS.eval.best_threshold(**rule)[name].item()


def test_a_perfect_ranking_needs_29_positives_to_promise_90_percent():
    table = pl.DataFrame({"positives": [28] * 99 + [29] * 99, "y_score": [*range(99)] * 2})
    table = table.with_columns(y_true=pl.col("y_score") >= 99 - pl.col("positives"))
    for bound in ("recall", "precision"):
        options = {"metric": "f1", "at_least": {bound: 0.9}, "level": 0.95, "by": "positives"}
        assert table.eval.best_threshold(**options)["tp", "n"].rows() == [(None, 99), (29, 99)]


@each_rule
def test_groups_weights_and_engines_agree(rule):
    table = pl.concat([ROWS] * 7).with_columns(g=pl.col("amount") % 2, w=pl.col("amount") % 3)
    options = {**rule, "level": 0.9, "fn_cost": "amount", "fp_cost": 9}
    grouped = ENGINES["streaming"].verb("best_threshold", table, **options, count="w", by="g")
    own = table.filter(g=1)
    repeated = own[np.arange(own.height).repeat(own["w"])].reverse()
    assert_same(grouped.filter(g=1).drop("g"), repeated.eval.best_threshold(**options))
    weighted = table.eval.best_threshold(**options, weight="w", weight_kind="counts", by="g")
    assert_same(weighted.drop("n"), grouped.drop("n"), check_dtypes=False)
    assert ROWS.clear().eval.best_threshold(**options)["threshold", "n"].row(0) == (None, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at_least": None}, "exactly one bound"),
        ({"at_least": {"f1": 0.5}}, "exactly one bound"),
        ({"at_least": {"fpr": 0.5}}, "exactly one bound"),
        ({"at_most": {"fpr": 0.5}}, "exactly one bound"),
        ({"at_least": {"recall": 1}}, r"pass a number in \(0, 1\)"),
        ({"level": 95}, "level=95 is out of range"),
        ({"cross_fit": 5}, "pass one"),
        ({"weight": "amount"}, "rows that count alike"),
        ({"weight": "amount", "weight_kind": "importance"}, "rows that count alike"),
        ({"weight": "b", "weight_kind": "counts"}, "cannot count rows"),
    ],
    ids=str,
)
def test_what_cannot_be_promised_is_refused(options, message):
    with pytest.raises(pe.EvalError, match=message):
        ROWS.eval.best_threshold(**RULES[0] | {"level": 0.95} | options)
