"""`help` explains every parameter in place, and its examples run as they are typed."""

import doctest
import inspect
import re

import polars as pl
import pytest

import polars_eval as pe
from polars_eval._docstrings import described, parameters_of


def public_functions():
    for module in (pe, pe.expr, pe.plot, pe.sql, pe.spark):
        for name in module.__all__:
            export = getattr(module, name)
            if inspect.isclass(export):
                members = (getattr(export, each) for each in vars(export) if each[0] != "_")
                yield from filter(inspect.isroutine, members)
            elif callable(export):
                yield export


each_function = pytest.mark.parametrize(
    "function",
    dict.fromkeys(public_functions()),
    ids=lambda function: f"{function.__module__}.{function.__qualname__}",
)


@each_function
def test_every_parameter_is_described_in_place(function):
    texts = parameters_of(function)
    own = {
        f"**{name}" if parameter.kind is parameter.VAR_KEYWORD else name
        for name, parameter in inspect.signature(function).parameters.items()
    } - {"self"}
    assert own - texts.keys() == set()
    assert "**options" in own or texts.keys() == own
    assert not re.search(
        r"\b[Aa]s\s+(in|for)\s+(the\s+\w+\s+)?`|^\s+\.\.\.", "\n".join(texts.values()), re.M
    )


@each_function
def test_an_example_runs_in_a_new_session(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(function.__doc__, {}, function.__name__, None, 0)
    flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    assert doctest.DocTestRunner(optionflags=flags).run(example).failed == 0


def test_a_method_shows_the_shared_descriptions_and_its_own():
    text = " ".join(inspect.getdoc(pl.DataFrame().eval.compare).split())
    assert "cluster The column of the unit, such as a patient or a customer," in text
    assert "None leaves them as they are. The limits do not change." in text


def test_a_plot_describes_the_options_that_it_passes_on():
    assert parameters_of(pe.plot.monitor)["since"] == parameters_of(pe.monitor)["since"]


def test_a_description_cannot_continue_one_that_does_not_exist():
    def verb(novel):
        """Do it.

        Parameters
        ----------
        novel
            ... And more.
        """

    with pytest.raises(KeyError, match="novel"):
        described()(verb)
