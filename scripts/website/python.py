"""The reference to Python, from the docstrings as `help` shows them."""

import ast
import inspect
from itertools import pairwise
from types import ModuleType
from typing import Any

import polars as pl

import polars_eval as pe
from polars_eval._docstrings import descriptions, sections
from website.entries import Entry, call, code, definitions

_METHODS = {
    "pe": ("df.eval", pl.DataFrame.eval),  # type: ignore[attr-defined]
    "pe.plot": ("df.eval.plot", pl.DataFrame().eval.plot),  # type: ignore[attr-defined]
    "pe.expr": ("pl.col(y_true).eval", pl.Expr.eval),  # type: ignore[attr-defined]
}


def pages(module: ModuleType) -> dict[str, list[Entry]]:
    """Give the entries for each export, except those that are the package's under another name."""
    prefix = module.__name__.replace("polars_eval", "pe")
    found = {}
    for name in sorted(module.__all__, key=str.lower):
        export = getattr(module, name)
        if inspect.isclass(export):
            found[name] = _class(prefix, export)
        elif callable(export) and (module is pe or export is not getattr(pe, name, None)):
            found[name] = [_function(prefix, export)]
    return found


def _entry(title: str, documented: object, usage: str = "") -> Entry:
    opening, parts = sections(documented)
    parameters = descriptions(parts.pop("Parameters", ""))
    if "Attributes" in parts:
        parts["Attributes"] = definitions(descriptions(parts["Attributes"]))
    if "Examples" in parts:
        parts["Examples"] = code("pycon", parts["Examples"].replace("  # doctest: +SKIP", ""))
    return Entry(title, opening, usage and code("python", usage), parameters, parts)


def _arguments(function: Any) -> list[str]:
    """List the parameters with their defaults, and a `*` before those that must be named."""
    written = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in written:
            written.append("*")
        if parameter.name != "self":
            written.append(str(parameter.replace(annotation=parameter.empty)).replace("'", '"'))
    return written


def _function(prefix: str, function: Any) -> Entry:
    name = function.__name__
    usage = call(f"{prefix}.{name}", _arguments(function))
    owner, namespace = _METHODS.get(prefix, ("", None))
    if hasattr(namespace, name):
        usage += f"\n{owner}.{name}(...)  # the same, without the first argument"
    return _entry(f"{prefix}.{name}", function, usage)


def _class(prefix: str, owner: type) -> list[Entry]:
    whole = _entry(f"{prefix}.{owner.__name__}", owner)
    attributes, methods = _attributes(owner), []
    for name in vars(owner):
        member = getattr(owner, name)
        if isinstance(member, property):
            attributes[name] = member.__doc__ or ""
        elif inspect.isroutine(member) and not name.startswith("_"):
            title = f"{owner.__name__}.{name}"
            methods.append(_entry(title, member, call(title, _arguments(member))))
    if attributes:
        whole.sections["Attributes"] = definitions(attributes)
    return [whole, *methods]


def _attributes(owner: type) -> dict[str, str]:
    """Read the text below each annotated attribute, which only the source keeps."""
    methods = [member for member in vars(owner).values() if inspect.isfunction(member)]
    # A class may claim another module than the one that holds its source. Its methods do not.
    modules = filter(None, map(inspect.getmodule, methods[:1]))
    found = {}
    for node in (node for each in modules for node in ast.parse(inspect.getsource(each)).body):
        if isinstance(node, ast.ClassDef) and node.name == owner.__name__:
            for statement, following in pairwise(node.body):
                if isinstance(statement, ast.AnnAssign) and isinstance(following, ast.Expr):
                    found[ast.unparse(statement.target)] = ast.literal_eval(following.value)
    return found
