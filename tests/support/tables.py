"""Small tables of predictions that several tests share."""

import numpy as np
import polars as pl
from hypothesis import strategies as st

TIES = pl.DataFrame(
    {
        "y_true": [1, 1, 0, 0, 0, 1, 0, 1, 0, 1],
        "y_score": [0.95, 0.93, 0.87, 0.85, 0.85, 0.85, 0.76, 0.53, 0.43, 0.25],
    }
)
SCORE = st.one_of(st.sampled_from([0.0, 0.3, 0.5, 1.0]), st.floats(0, 1))


def cells(tp=0, fp=0, fn=0, tn=0):
    counts = [tp, fp, fn, tn]
    return pl.DataFrame(
        {"y_true": np.repeat([1, 0, 1, 0], counts), "y_pred": np.repeat([1, 1, 0, 0], counts)}
    )


def scored(rows, *, ties=False, seed=0):
    """Labels `y`, two correlated models' probabilities `a` and `b`, and an `amount`."""
    rng = np.random.default_rng(seed)
    y, shared = (rng.random(rows) < 0.4).astype(int), rng.normal(size=rows)
    a, b = (1 / (1 + np.exp(1 - skill * y - shared - rng.normal(size=rows))) for skill in (2, 1))
    if ties:
        a, b = a.round(1), b.round(1)
    return pl.DataFrame({"y": y, "a": a, "b": b, "amount": rng.integers(1, 50, rows)})


@st.composite
def drawn_scores(draw):
    """A table with both classes, ties and weights."""
    rows = draw(st.lists(st.tuples(st.integers(0, 1), SCORE, st.floats(0.1, 9)), max_size=30))
    rows += [(0, draw(SCORE), 1.0), (1, draw(SCORE), 1.0)]
    return pl.DataFrame(rows, ["y_true", "y_score", "w"], orient="row")
