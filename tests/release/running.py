"""Run the text of a call, in Polars or in DuckDB, and digest its result."""

import functools

import numpy as np
import polars as pl
from release.digest import digest
from release.tables import tables

import polars_eval as pe


def naive_bayes():
    from sklearn.naive_bayes import GaussianNB

    return GaussianNB()


def in_polars(call, lazy=False):
    frames = {name: frame.lazy() if lazy else frame for name, frame in tables().items()}
    names = {"pe": pe, "pl": pl, "naive_bayes": naive_bayes, **frames, "prices": tables()["prices"]}
    result = eval(call, names)
    return digest(result.collect() if lazy and isinstance(result, pl.LazyFrame) else result)


def copy_table(con, name, frame):
    con.register("incoming", frame.to_arrow())
    con.execute(f'CREATE TABLE "{name}" AS FROM incoming')
    con.unregister("incoming")


@functools.cache
def _connection():
    con = pe.sql.connect()
    for name, frame in tables().items():
        copy_table(con, name, frame)
    return con


def in_duckdb(query, con=None):
    result = (con or _connection()).sql(query)
    return digest(result.pl(), [str(kind) for kind in result.types])


def numpy_draws():
    """Sample NumPy's own streams, which it may change and on which the bootstrap rests."""
    rng = np.random.default_rng(0)
    return [
        *rng.multinomial(12, [0.5, 0.25, 0.25]).tolist(),
        *rng.multinomial(30_000, [0.9, 0.07, 0.03]).tolist(),
        *rng.integers(0, 569, 3).tolist(),
    ]
