"""Released functions, macros and dbt tests keep their parameters and defaults."""

import inspect
import re
import subprocess
import sys

import duckdb
import numpy as np
import polars as pl
import pytest
from release import signatures
from release.stored import ROOT, entries

import polars_eval as pe


def each(file):
    cases = [pytest.param(name, old, id=f"{v} {name}") for v, name, old in entries(file)]
    assert cases
    return pytest.mark.parametrize(("name", "released"), cases)


@each("python")
def test_a_function_keeps_its_parameters(name, released):
    signatures.assert_extends(inspect.signature(signatures.resolve(name)), released)
    owner, _, member = name.rpartition(".")
    assert owner not in signatures.MODULES or member in signatures.resolve(owner).__all__


def test_the_error_is_a_value_error():
    assert issubclass(pe.EvalError, ValueError)
    with pytest.raises(pe.EvalError):
        pl.DataFrame({"y_true": [1]}).eval.auc()


def test_cv_is_a_list_of_pairs_of_row_numbers():
    pairs = pe.cv(pl.DataFrame({"fold": [0, 1, 0]}))
    assert isinstance(pairs, list)
    assert [[part.tolist() for part in pair] for pair in pairs] == [[[1], [0, 2]], [[0, 2], [1]]]
    assert all(isinstance(pair, tuple) for pair in pairs)
    assert all(isinstance(part, np.ndarray) and part.dtype == np.int64 for part in pairs[0])


def test_the_optional_modules_import_without_spark():
    code = "import sys; sys.modules['pyspark'] = None; import polars_eval.spark, polars_eval.plot"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


@pytest.fixture(scope="module", params=["installed", "sql/polars_eval.sql"])
def macros(request):
    with duckdb.connect() as con:
        if request.param == "installed":
            pe.sql.install(con)
        else:
            con.execute((ROOT / request.param).read_text("utf-8"))
        return signatures.of_macros(con)


@pytest.mark.sql
@each("macros")
def test_a_macro_keeps_its_parameters(macros, name, released):
    signatures.assert_extends(macros[name], released)


@each("dbt")
def test_a_dbt_test_or_macro_keeps_its_arguments(name, released):
    signatures.assert_extends(signatures.of_dbt(ROOT)[name], released)


def test_the_dbt_package_keeps_its_name_and_its_variable():
    project = (ROOT / "sql" / "dbt" / "dbt_project.yml").read_text("utf-8")
    assert re.search(r"^name: *\W?polars_eval\W?$", project, re.M)
    assert re.search(r"var\(\Wpolars_eval_install\W, *true\)", project)
