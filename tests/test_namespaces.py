"""The `.eval` namespace of frames."""

import gc
import inspect
import weakref

from support.calls import TABLE

import polars_eval as pe


def test_the_namespace_keeps_signatures_and_docstrings():
    method = TABLE.lazy().eval.auc
    assert method.__doc__ == pe.auc.__doc__
    assert (
        list(inspect.signature(method).parameters) == list(inspect.signature(pe.auc).parameters)[1:]
    )


def test_the_namespace_does_not_keep_a_frame_alive():
    gc.disable()
    try:
        frame = TABLE.clone()
        frame.eval.auc("y", "p")
        alive = weakref.ref(frame)
        del frame
        assert alive() is None
    finally:
        gc.enable()
