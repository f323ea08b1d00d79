"""A lazy frame gives what an eager one gives, from one scan."""

import polars as pl
import pytest
from support.calls import CALLS, INFERENCE_CALLS, TABLE
from support.engines import assert_same

import polars_eval as pe


@pytest.mark.parametrize(("verb", "columns", "options"), [*CALLS, *INFERENCE_CALLS])
def test_a_lazy_call_reads_nothing_and_its_plan_scans_once(verb, columns, options):
    scans = []

    def scan(with_columns, predicate, n_rows, batch_size):
        scans.append(with_columns)
        rows = TABLE if predicate is None else TABLE.filter(predicate)
        yield rows.select(with_columns or TABLE.columns)

    source = pl.io.plugins.register_io_source(scan, schema=TABLE.schema)
    result = getattr(source.eval, verb)(*columns, **options, by="g")
    schema = result.collect_schema()
    assert scans == []
    assert result.collect().schema == schema
    named = [*columns, *options.values(), "g"]
    named += [name for each in columns if isinstance(each, dict) for name in each.values()]
    named += [name for each in named if isinstance(each, list) for name in each]
    assert [set(scan) for scan in scans] == [{name for name in TABLE.columns if name in named}]


@pytest.mark.parametrize("engine_name", ["streaming", "in-memory"])
@pytest.mark.parametrize("by", [None, "g"])
def test_many_row_groups_give_the_same_curve(tmp_path, engine_name, by):
    table = pl.concat([TABLE] * 300).with_columns(other=pl.int_range(pl.len()).hash() % 9_000)
    table.write_parquet(tmp_path / "t.parquet", row_group_size=500)
    options = {"by": by, "fp_cost": 1, "fn_cost": "amount"}
    lazy = pl.scan_parquet(tmp_path / "t.parquet").eval.thresholds("y", "other", **options)
    assert_same(lazy.collect(engine=engine_name), table.eval.thresholds("y", "other", **options))


@pytest.mark.parametrize(("verb", "columns", "options"), CALLS)
def test_a_long_eager_frame_equals_a_lazy_one(verb, columns, options):
    """Eager frames run with less planning when they, or their tallies, are small."""
    table, function = pl.concat([TABLE] * 110), getattr(pe, verb)
    lazy = function(table.lazy(), *columns, **options, by="g").collect()
    assert_same(function(table, *columns, **options, by="g"), lazy)
