"""The translator alone: a function gives the same rows in Polars as its SQL does."""

import inspect
import itertools
from types import SimpleNamespace

import jinja2
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from support.engines import connection, fetch

from translator import stand_in, writing
from translator.cases import Cases
from translator.expressions import kind_of
from translator.for_dbt import Dbt
from translator.for_duckdb import DuckDB
from translator.frames import Frame
from translator.merging import merged_steps
from translator.one_pass import in_one_pass
from translator.sites import UntranslatableError, run

pytestmark = pytest.mark.sql
ROWS = pl.DataFrame(
    {
        "id": [1, 2, 3, 4, 5, 6, 7],
        "key": ["a", "a", "a", "b", "b", "c", "it's"],
        "x": [0.5, None, 4.0, 0.25, 1.5, None, 3.0],
        "n": [3, 1, 2, 7, 2, 2, 5],
        "flag": [True, False, None, True, True, None, False],
    }
)
DIALECT = {"float": "double", "integer": "bigint", "bit": "integer", "boolean": "boolean"}
PACKAGE = SimpleNamespace(_dialect=lambda: DIALECT | {"text": "text", "fence": ""})


def translated(function, cases, late=(), rewritten=lambda frame: frame):
    rows = Frame.table("rows", {name: kind_of(dtype) for name, dtype in ROWS.schema.items()})
    arguments = {"pl": stand_in.polars, "rows": rows}
    frames = [rewritten(run(function, (arguments | case).items())) for case in cases]
    return merged_steps(frames, Cases(cases, late)), Cases(cases, late)


def in_duckdb(con, function, cases, late=()):
    steps, known = translated(function, cases, late)
    for name, body in writing.macros("__eval_tried", steps, DuckDB(known)).items():
        parameters = writing.parameters(body)
        con.execute(f"CREATE OR REPLACE TEMP MACRO {name}({', '.join(parameters)}) AS TABLE {body}")
    for case in cases:
        values = {"rows": "source", "given": "given"} | case
        arguments = ", ".join(f"{name} := {values[name[1:]]!r}" for name in parameters)
        flags = ", ".join(f"{case[name]} AS {name}" for name in late) or "1"
        yield f"WITH given AS (SELECT {flags}) FROM __eval_tried({arguments})"


def in_dbt(con, function, cases, late=(), **options):
    steps, known = translated(function, cases, **options)
    template = jinja2.Template(writing.query(steps, Dbt(known)))
    return (template.render(polars_eval=PACKAGE, rows="source", **case) for case in cases)


def read_once(con, function, cases, late=()):
    queries = [next(in_dbt(con, function, [case], rewritten=in_one_pass)) for case in cases]
    assert all(query.count("FROM source ") == 1 for query in queries)
    return queries


@pytest.fixture(params=[in_duckdb, in_dbt, read_once])
def agrees(request):
    """Check that the SQL of a function gives Polars' rows in each case."""
    con = connection().cursor()
    con.register("source", ROWS.to_arrow())

    def check(function, cases=({},), late=()):
        for case, query in zip(cases, request.param(con, function, cases, late), strict=True):
            expected = function(pl, ROWS.lazy(), **case).collect()
            # For dbt, a keyword becomes a name by an underscore.
            found = fetch(query, con).rename(lambda name: name.removesuffix("_"))
            found = found.select(expected.columns).cast(expected.schema)
            assert_frame_equal(found, expected, check_row_order=False, rel_tol=1e-12)

    return check


def test_arithmetic_keeps_its_order_its_nulls_and_its_fractions(agrees):
    def formulas(pl, rows):
        x, n, flag = map(pl.col, ("x", "n", "flag"))
        return rows.with_columns(
            of_counts=n / (n + 1),
            brackets=x - (n - x) / (2 * n) - -x,
            of_flags=flag * x + (~flag | (n > 2)) * 0.1,
            powers=(x**2 + n**0.5).log().exp().sqrt(),
            long_number=n * (1 / 3),
            clipped=x.clip(0.4, "n") + x.clip(upper_bound=1),
            least=pl.min_horizontal(x, n, 2),
            added=pl.sum_horizontal("x", "n"),
            chosen=pl.when(flag, n > 2).then("x").when(n == 2).then(0.5).otherwise(n),
            text=pl.when(pl.col("key") == "it's").then(pl.lit("o'clock")),
            select=x.fill_null(0).ne_missing(x),
        )

    agrees(formulas)


def test_aggregates_and_windows_nest(agrees):
    def moments(pl, rows):
        x, flag = pl.col("x"), pl.col("flag")
        shares = rows.with_columns(share=pl.col("n") / pl.col("n").sum().over("key"))
        return shares.group_by("key").agg(
            pl.len(),
            pl.col("share").max(),
            squares=((x - x.mean()) ** 2).sum(),
            of_none=x.filter(pl.col("n") > 100).sum(),
            every=flag.all(),
            some=flag.any(),
            flags=flag.sum(),
        )

    agrees(moments)


def test_windows_follow_the_last_sort(agrees):
    def running(pl, rows):
        n = pl.col("n")
        ordered = rows.sort("id", descending=True).drop("id")
        return ordered.with_columns(
            so_far=n.cum_sum().over("key"),
            to_come=n.cum_sum(reverse=True),
            before=n.shift(fill_value=0).over("key"),
            top=n.first().over("key"),
            place=n.rank("min"),
        )

    agrees(running)


def test_a_filter_comes_before_the_windows_after_it_and_after_those_before(agrees):
    def filtered(pl, rows):
        n = pl.col("n")
        totals = rows.with_columns(before=n.sum()).filter(n > 1).with_columns(after=n.sum())
        return totals.filter(n < n.max()).with_columns(last=n.sum())

    agrees(filtered)


def test_joins_and_unions(agrees):
    def combined(pl, rows):
        totals = rows.filter("flag").group_by("key").agg(pl.col("n").sum())
        joined = rows.join(totals, "key", "left").join(pl.LazyFrame({"k": [0.5, 2.0]}), how="cross")
        return pl.concat([joined.drop("x"), rows.select("x", id="n")], how="diagonal")

    agrees(combined)


def with_options(pl, rows, kind, is_scaled):
    value = pl.col("x") * {"plain": 1, "double": 2, "ranked": 3}[kind]
    if is_scaled:
        rows = rows.with_columns(pl.col("x") / pl.col("x").max().over("key"))
    for _ in range(6 if kind == "ranked" else 0):
        most = rows.group_by("key").agg(most=pl.col("n").max())
        rows = rows.join(most, "key").with_columns(n=pl.col("n") + pl.col("most")).drop("most")
    extra = {"extra": pl.col("n") + 1} if kind == "double" and is_scaled else {}
    return rows.with_columns(value=value, kind=pl.lit(kind), **extra)


@pytest.mark.parametrize("late", [(), ("is_scaled",)])
def test_one_query_serves_every_case(agrees, late):
    pairs = itertools.product(("plain", "double", "ranked"), (False, True))
    agrees(with_options, [{"kind": kind, "is_scaled": each} for kind, each in pairs], late)


def test_a_repeated_part_gets_the_name_that_it_has_in_python():
    def repeated(pl, rows):
        pooled = (pl.col("x") * pl.col("n") + 1) / (pl.col("n") + 2)
        return rows.select(spread=pooled * (1 - pooled))

    steps, cases = translated(repeated, [{}])
    assert "pooled * (1 - pooled) AS spread" in writing.query(steps, DuckDB(cases))


@pytest.mark.parametrize(
    ("function", "problem"),
    [
        (lambda pl, rows: rows.select(pl.col("x").median()), "Expr.median"),
        (lambda pl, rows: rows.map_batches(print), "LazyFrame.map_batches"),
        (lambda pl, rows: rows.select(pl.struct("x")), "pl.struct"),
        (lambda pl, rows: rows.join(rows, "id", "anti"), "'anti'"),
        (lambda pl, rows: rows.select(pl.col("x").cum_sum()), "sort them first"),
        (lambda pl, rows: rows.select(max(pl.col("x"), 1)), "a Python condition"),
        (lambda pl, rows: rows.drop("x").select("x"), "'x' is not among"),
    ],
)
def test_what_sql_lacks_fails_with_its_line(function, problem):
    with pytest.raises(UntranslatableError, match=problem) as raised:
        translated(function, [{}])
    assert str(raised.value).startswith(f"{__file__}:{inspect.getsourcelines(function)[1]}: ")


@given(st.lists(st.sampled_from([True, False, None]), min_size=24, max_size=24).filter(any))
def test_a_condition_tells_its_cases_from_the_others(wanted):
    cases = [dict(zip("abc", each, strict=True)) for each in itertools.product("pq", "rst", "uvwx")]
    yes, no = (sum(1 << at for at, each in enumerate(wanted) if each is v) for v in (True, False))
    condition = Cases(cases).condition(yes, no)
    for case, expected in zip(cases, wanted, strict=True):
        by_values = any(all(case[t.option] in t.values for t in box) for box in condition)
        by_others = any(all(case[t.option] not in t.others for t in box) for box in condition)
        assert expected is None or by_values == by_others == expected
