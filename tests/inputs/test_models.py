"""Several models in one call."""

import polars as pl
import pytest
from support.calls import CALLS, TABLE
from support.engines import assert_same

import polars_eval as pe

SEVERAL = [call for call in CALLS if call[1][1] == "p" and call[0] != "roc_hull"]


@pytest.mark.parametrize(("verb", "columns", "options"), SEVERAL)
def test_several_models_equal_each_alone(verb, columns, options):
    table, function = TABLE.with_columns(pl.col("other").cast(pl.Float32)), getattr(pe, verb)
    together = function(table, columns[0], ["p", "other"], **options, by="h")
    assert together.columns[:2] == ["h", "model"]
    order = together.select("h", "model").unique(maintain_order=True).rows()
    assert order == [(0, "p"), (0, "other"), (1, "p"), (1, "other")]
    for model in ("p", "other"):
        alone = function(table, columns[0], model, **options, by="h")
        assert_same(together.filter(model=model).drop("model"), alone)


def test_each_model_may_have_its_own_threshold():
    result = TABLE.eval.metrics("y", ["pred", "p"], threshold=[None, 0.7])
    alone = [TABLE.eval.metrics("y", "pred"), TABLE.eval.metrics("y", "p", threshold=0.7)]
    assert_same(result.drop("model"), pl.concat(alone))
