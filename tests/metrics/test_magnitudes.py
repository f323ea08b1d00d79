"""Results at the limits of the number types: huge and tiny weights, narrow floats, many rows."""

import polars as pl
import pytest
from support.calls import TABLE, each_call
from support.engines import assert_same

import polars_eval as pe

AMOUNTS = {
    *("count", "support", "tp", "fp", "fn", "tn", "predicted_positives", "positives"),
    *("total_cost", "baseline_cost", "savings"),
}
SCALES = (2.0**-990, 2.0**266, 2.0**990)


def at_each_scale():
    """The same rows in one group for each scale, the first of which is 1."""
    scales = pl.DataFrame({"scale": [1.0, *SCALES]})
    return TABLE.join(scales, how="cross").with_columns(pl.col("w") * pl.col("scale"))


def assert_same_at_each_scale(result):
    rescaled = result.with_columns(pl.col(AMOUNTS & set(result.columns)) / pl.col("scale"))
    parts = rescaled.partition_by("scale", as_dict=True, include_key=False)
    for scale in SCALES:
        assert_same(parts[scale,], parts[1.0,])


@each_call
@pytest.mark.parametrize("engine", ["eager", "duckdb"], indirect=True)
def test_scaling_the_weights_changes_no_ratio(engine, verb, columns, options):
    options = {name: value for name, value in options.items() if name != "at_most"}
    result = engine.verb(verb, at_each_scale(), *columns, **options, weight="w", by="scale")
    assert_same_at_each_scale(result)


@pytest.mark.parametrize("name", pe.expr.__all__)
@pytest.mark.parametrize("engine", ["eager", "duckdb"], indirect=True)
def test_scaling_the_weights_changes_no_aggregate(engine, name):
    output = "p" if "y_score" in getattr(pe.expr, name).__annotations__ else "pred"
    result = engine.aggregate(name, at_each_scale(), "y", output, weight="w", by="scale")
    assert_same_at_each_scale(result)


@pytest.mark.parametrize("weight", [1e80, 1e160, 1e-200])
def test_a_bootstrap_of_scaled_weights_is_the_same(weight):
    options = {"metric": "mcc", "weight": "w", "weight_kind": "importance"}
    options |= {"method": "bootstrap", "resamples": 50}
    plain, scaled = (
        TABLE.with_columns(w=each).eval.interval("y", "pred", **options) for each in (1.0, weight)
    )
    assert_same(scaled, plain)


def test_weights_too_large_to_add_up_are_refused(engine):
    table = pl.DataFrame({"y": [0, 1, 1], "p": [0, 1, 0], "w": 1e308})
    for run, name in ((engine.verb, "metrics"), (engine.verb, "auc"), (engine.aggregate, "mcc")):
        with pytest.raises(engine.error, match="divide"):
            run(name, table, "y", "p", weight="w")


@pytest.mark.parametrize("dtype", [pl.Float32, pl.Float64])
class TestEdges:
    """Every hundredth, which as a float lies just above or just below its decimal."""

    @pytest.fixture
    def table(self, dtype):
        scores = pl.Series([i / 100 for i in range(100)], dtype=dtype)
        return pl.DataFrame({"y": [i // 10 % 2 for i in range(100)], "p": scores})

    def test_a_score_on_an_edge_begins_its_bin(self, engine, table):
        bins = engine.verb("calibration", table, "y", "p", bins=100)
        assert bins["bin"].to_list() == list(range(100))

    def test_a_score_on_an_edge_begins_its_bucket(self, engine, table):
        assert engine.verb("roc", table, "y", "p", resolution=100).height == 101

    def test_the_calibration_error_has_the_same_bins(self, engine, table):
        gaps = [abs(tenth % 2 - (tenth / 10 + 0.045)) for tenth in range(10)]
        ece = engine.verb("score_metrics", table, "y", "p")["ece"].item()
        assert ece == pytest.approx(sum(gaps) / 10, rel=1e-6)

    @pytest.mark.parametrize("limit", [0.1, 0.7])
    def test_a_score_meets_a_bound_of_its_own_value(self, engine, table, limit):
        bounds = dict.fromkeys(("at_least", "at_most"), {"threshold": limit})  # noqa: RUF024
        best = engine.verb("best_threshold", table, "y", "p", metric="f1", **bounds)
        assert best["predicted_positives"].item() == round(100 - 100 * limit)


@pytest.mark.slow
class TestMoreRowsThan32BitsCount:
    ROWS = 257 * 2**24

    @pytest.fixture
    def table(self):
        true = pl.repeat(True, 2**24, eager=True)
        return pl.concat([pl.LazyFrame({"y_true": true, "y_pred": true})] * 257)

    def test_a_verb_counts_them(self, table):
        assert table.eval.confusion().collect()["count"].to_list() == [0, 0, 0, self.ROWS]

    def test_an_aggregate_refuses_them(self, table):
        polars_1, polars_2 = pl.exceptions.PanicException, pl.exceptions.ComputeError
        with pytest.raises((polars_1, polars_2), match=r"polars\[rt64\]"):
            table.select(pe.expr.recall()).collect()
