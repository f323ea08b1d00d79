"""Run the text of a call, in Polars or in DuckDB, and digest its result."""

import functools

import numpy as np
import polars as pl
from release.digest import assert_matches, digest, with_types
from release.tables import tables

import polars_eval as pe


def naive_bayes():
    from sklearn.naive_bayes import GaussianNB

    return GaussianNB()


def scored(scorer):
    """Give a scorer's value for a fitted model, as a table."""
    features, labels = tables()["cancer"].select("share", "tied"), tables()["cancer"]["y_true"]
    model = naive_bayes().fit(features, labels)
    return pl.DataFrame({"score": [scorer(model, features, labels)]})


def in_polars(call, lazy=False):
    frames = {name: frame.lazy() if lazy else frame for name, frame in tables().items()}
    costs = {name: tables()[name] for name in ("prices", "stakes")}
    helpers = {"naive_bayes": naive_bayes, "scored": scored, "connection": connection}
    result = eval(call, {"pe": pe, "pl": pl, **helpers, **frames, **costs})
    return digest(result.collect() if lazy and isinstance(result, pl.LazyFrame) else result)


def copy_table(con, name, frame):
    con.register("incoming", frame.to_arrow())
    con.execute(f'CREATE TABLE "{name}" AS FROM incoming')
    con.unregister("incoming")


@functools.cache
def connection():
    con = pe.sql.connect()
    for name, frame in tables().items():
        copy_table(con, name, frame)
    return con


def in_duckdb(query, con=None):
    result = (con or connection()).sql(query)
    return digest(result.pl(), [str(kind) for kind in result.types])


def result_of(python, sql):
    """Digest a call once for both engines, which must agree, with the SQL types beside it."""
    if python is None:
        return {"sql": sql, **in_duckdb(sql)}
    result = in_polars(python)
    if sql is None:
        return result
    found = in_duckdb(sql)
    types = [kind for kind, _ in found["columns"].values()]
    assert_matches(found, with_types(result, types), sql)
    return {"sql": sql, "sql_types": types, **result}


def numpy_draws():
    """Sample NumPy's own streams, which it may change and on which the bootstrap rests."""
    rng = np.random.default_rng(0)
    return [
        *rng.multinomial(12, [0.5, 0.25, 0.25]).tolist(),
        *rng.multinomial(30_000, [0.9, 0.07, 0.03]).tolist(),
        *rng.integers(0, 569, 3).tolist(),
    ]
