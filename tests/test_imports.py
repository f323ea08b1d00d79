"""What `import polars_eval` costs, and what it needs."""

import subprocess
import sys
import tomllib
from pathlib import Path

import polars as pl
from support.calls import TABLE, each_call

import polars_eval as pe

WITHOUT_UNSTABLE_POLARS = r"""
import pkgutil, re
import polars as pl

for owner in (pl, pl.api, pl.selectors, pl.DataFrame, pl.LazyFrame, pl.Expr, pl.Series):
    for name, member in list(vars(owner).items()):
        # Below the first heading, the same note is about one parameter.
        summary = (member.__doc__ or "").split("---")[0]
        if not name.startswith("_") and re.search(r"considered\s+\**unstable", summary):
            delattr(owner, name)
assert not hasattr(pl, "pipe_with_dtype")

import polars_eval

for module in pkgutil.walk_packages(polars_eval.__path__, "polars_eval."):
    if module.name != "polars_eval.__main__":
        __import__(module.name)
"""


def test_importing_loads_polars_only():
    heavy = "{'duckdb', 'numpy', 'scipy', 'pyarrow', 'altair', 'sklearn', 'tqdm', 'click'}"
    code = f"import sys, polars_eval; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_every_module_imports_without_what_polars_marks_unstable(monkeypatch):
    monkeypatch.setenv("POLARS_WARN_UNSTABLE", "1")
    subprocess.run([sys.executable, "-W", "error", "-c", WITHOUT_UNSTABLE_POLARS], check=True)


@each_call
def test_a_verb_draws_no_warning_of_an_unstable_function(verb, columns, options):
    with pl.Config(warn_unstable=True):
        for frame in (TABLE, TABLE.lazy()):
            assert getattr(pe, verb)(frame, *columns, **options, by="g").lazy().collect().height


def test_every_requirement_has_a_lower_bound():
    settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    project = settings["project"]
    lists = [project["dependencies"], *project["optional-dependencies"].values()]
    named = [each for listed in (*lists, settings["build-system"]["requires"]) for each in listed]
    assert [each for each in named if "=" not in each and "polars-eval[" not in each] == []
