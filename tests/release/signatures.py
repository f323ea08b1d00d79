"""Find the public signatures of Python, the macros and dbt, and hold them to released ones."""

import inspect
import json
import re
import tempfile
from decimal import Decimal
from inspect import Parameter
from pathlib import Path

import polars as pl

import polars_eval as pe

MODULES = ("pe", "pe.expr", "pe.sql", "pe.plot", "pe.spark")
NAMESPACES = (
    *("pl.DataFrame().eval", "pl.DataFrame().eval.plot"),
    *("pl.LazyFrame().eval", "pl.LazyFrame().eval.plot"),
    "pl.col('y').eval",
)
# Users catch or receive these, and never make one.
_NOT_CALLED = ("pe.EvalError", "pe.EvalWarning", "pe.CrossValidation", "pe.Table")
_JINJA = {"none": None, "true": True, "false": False}


def parse(text):
    """Read a parameter list, such as `a, *, b=1`."""
    return inspect.signature(eval(f"lambda {text}: None", dict(_JINJA)))


def show(signature):
    """Write a parameter list, without annotations and with plain values as defaults."""
    parameters = [
        Parameter(p.name, p.kind)
        if p.default is p.empty
        else Parameter(p.name, p.kind, default=json.loads(json.dumps(p.default)))
        for p in signature.parameters.values()
    ]
    return str(inspect.Signature(parameters))[1:-1]


def assert_extends(signature, released):
    """Released parameters are a prefix, with their kinds and defaults; new ones are optional."""
    now, old = (list(parse(text).parameters.values()) for text in (show(signature), released))
    if old and old[-1].kind is Parameter.VAR_KEYWORD:
        assert now[-1].kind is old.pop().kind, "further options are no longer taken"
    found, expected = ([(p.name, p.kind.name) for p in side] for side in (now[: len(old)], old))
    assert found == expected, f"{signature} does not begin with ({released})"
    for new, was in zip(now, old, strict=False):
        kept = was.default is was.empty or new.default == was.default
        assert kept, f"{new.name} defaults to {new.default!r}, and did to {was.default!r}"
    for new in now[len(old) :]:
        variadic = new.kind in (Parameter.VAR_KEYWORD, Parameter.VAR_POSITIONAL)
        assert variadic or new.default is not new.empty, f"{new.name} is new and required"


def resolve(path):
    return eval(path, {"pe": pe, "pl": pl})


def of_python():
    paths = [f"{module}.{name}" for module in MODULES for name in resolve(module).__all__]
    paths += [f"{n}.{name}" for n in NAMESPACES for name in dir(resolve(n)) if name[0] != "_"]
    paths = [path for path in paths if path not in _NOT_CALLED]
    return {path: inspect.signature(resolve(path)) for path in paths if callable(resolve(path))}


def of_macros(con):
    """Give each public macro's signature. Only an export shows the defaults."""
    with tempfile.TemporaryDirectory() as folder:
        con.execute(f"EXPORT DATABASE '{folder}'")
        schema = (Path(folder) / "schema.sql").read_text("utf-8")
    listed = con.sql(
        "SELECT function_name, function_type, parameters FROM duckdb_functions() "
        "WHERE starts_with(function_name, 'eval_') ORDER BY ALL"
    ).fetchall()
    heads = re.findall(r'CREATE MACRO (?:\S+\.)?"?(eval_\w+)"? ?\((.*?)\) AS (TABLE)?', schema)
    written = {(name, bool(table)): head for name, head, table in heads}
    found = {}
    for name, kind, names in listed:
        head = written[name, kind == "table_macro"]
        defaults = dict(re.findall(r'"?(\w+)"? := (.*?)(?=, "?\w+"? := |$)', head))
        values = {key: _constant(con, text) for key, text in defaults.items()}
        found[f"{kind} {name}"] = inspect.Signature(
            Parameter(
                key, Parameter.POSITIONAL_OR_KEYWORD, default=values.get(key, Parameter.empty)
            )
            for key in names
        )
    return found


def _constant(con, text):
    if text == "NULL":
        return None
    [(value,)] = con.sql(f"SELECT {text}").fetchall()
    return float(value) if isinstance(value, Decimal) else value


def of_dbt(root):
    """Give the signature of each generic test and public macro, whichever file holds it."""
    block = r"\{%-?\s*(test|macro)\s+([a-z]\w*)\s*\((.*?)\)\s*-?%\}(.*?)\{%-?\s*end\1"
    found = {}
    for path in (root / "sql" / "dbt").rglob("*.sql"):
        text = re.sub(r"\{#.*?#\}", "", path.read_text("utf-8"), flags=re.S)
        for kind, name, head, body in re.findall(block, text, re.S):
            if "___" in name:  # An adapter's version of a private macro.
                continue
            # Jinja takes further arguments exactly when the body mentions `kwargs`.
            rest = ["**kwargs"] if re.search(r"\bkwargs\b", body) else []
            parameters = [part for part in (" ".join(head.split()).rstrip(","), *rest) if part]
            found[f"{kind} {name}".replace("macro test_", "test ")] = parse(", ".join(parameters))
    return dict(sorted(found.items()))
