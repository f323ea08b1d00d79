"""The tables that the SQL which dbt compiles is run on, and the calls that name them."""

from math import inf, nan

import numpy as np
import polars as pl
from support import grid
from support.days import DAYS
from support.engines import COLUMN_ARGUMENTS, identifier

import polars_eval as pe

ODD, FRAUD = 'it\'s "100%" \\ {{ x }}', "it's \\ %s %% ${a} `{0}` fraud"


def predictions(size=600):
    """Every kind of column, with ties, nulls, and groups of one class and of no usable rows."""
    rng, row = np.random.default_rng(7), pl.int_range(pl.len())
    y = rng.random(size) < 0.3
    logits = (y * lead - 1 + rng.normal(size=size) for lead in (2, 1.8))
    score, rival = (np.round(1 / (1 + np.exp(-logit)), 2) for logit in logits)
    drawn = {"score": score, "rival": rival, "amount": rng.lognormal(size=size), "y": y}
    drawn |= {"w": rng.choice([0, 0.1, 2.5], size), "k": rng.integers(0, 4, size)}
    y, score = pl.col("y"), pl.col("score")
    odd = pl.when(row % 50 == 0).then(pl.lit("none")).when(y, row < 99).then(pl.lit("one"))
    return (
        pl.DataFrame(drawn)
        .with_columns(
            pl.when(row % 50 > 0).then(y).alias("y"),
            pl.when(row % 70 > 0).then(score).alias("score"),
            pl.when(row % 3 > 0).then(row % 3).alias("user"),
            odd.alias(ODD),
            odd.alias("edge"),
        )
        .with_columns(y_true=y.cast(int), y_pred=score >= 0.5, y_score=score)
        .with_columns(
            narrow=score.cast(pl.Float32),
            tiny=pl.col("w") * 1e-200,
            signed=2.0 * y - 1,
            signed_too=2.0 * pl.col("y_pred") - 1,
            same=y,
            said=pl.when(y).then(pl.lit(FRAUD)).when(~y).then(pl.lit("ok")),
            guess=pl.when(score > 0.6).then(pl.lit(FRAUD)).otherwise(pl.lit("ok")),
            shop=row // 7 % 40,
            part=row // 3 % 4,
            many=pl.col("k") * 100,
            three=y + pl.col("k") // 3,
            other=pl.col("y_pred") + row % 7 // 6,
        )
    )  # fmt: skip


def equals(groups=400):
    """Many samples of two equally good models, with 5, 15 or 50 positives among 150 rows."""
    rng = np.random.default_rng(11)
    sample, row = np.divmod(np.arange(3 * groups * 150), 150)
    positives = np.array([5, 15, 50])[sample % 3]
    y = row < positives
    shared = 2 * y - 1.3 + 0.7 * rng.normal(size=y.size)
    score, rival = (np.round(shared + 0.7 * rng.normal(size=y.size), 1) for _ in range(2))
    drawn = {"score": score, "rival": rival, "amount": rng.lognormal(2, size=y.size)}
    unlabelled = pl.Series(y).scatter(np.flatnonzero(row == 149), None)
    return pl.DataFrame({"user": sample, "y_true": unlabelled, **drawn})


def rounded(scores, digits, counts=(3, 1, 2, 5, 4)):
    """A tally of five rows, with a threshold for each in `cut`."""
    columns = {"y_true": [0, 1, 1, 0, 1], "y_score": scores, "cut": [0.1, 0.121, 0.4, 0.4, 0.9]}
    return pl.DataFrame(columns | {"eval_count": counts, "eval_digits": digits})


ROWS = predictions()
TABLES = {
    "scored": ROWS,
    "few": ROWS.head(42),
    "nothing": ROWS.clear(),
    "equals": equals(),
    "days": DAYS,
    "unnamed": ROWS.select(
        "y_true",
        pl.col("y_pred").cast(float),
        y_score="narrow",
        own=pl.col("rival").cast(pl.Float32),
    ),
    "two_scores": ROWS.select("y_true", "y_score", y_pred="rival"),
    "stored": pe.tally(ROWS, y_score="score", digits=1, mean="amount", by="user"),
    "wide": pl.DataFrame({"y_true": 1, "y_score": [score for score, _ in grid.FLOAT64]}),
    "narrow": pl.DataFrame({"y_true": 1, "y_score": [score for score, _ in grid.FLOAT32]}).cast(
        {"y_score": pl.Float32}
    ),
    "faulty": pl.DataFrame(
        {
            **{"y_true": [0, 1, 1], "y_pred": [0, 0, 1], "y_score": [0.1, 0.4, inf]},
            **{"nan": [1.0, nan, 1], "minus": [1, -1, 0], "gap": [1, None, 1], "two": [0, 1, 2]},
            **{"half": [1.0, 0.5, 1], "inf": [1.0, inf, 1], "text": ["a", "b", "b"]},
            **{"capitals": ["A", "B", "B"], "flag": [True, False, True]},
            **{"refusal": ["a", "?", "b"], "quoted": ["a", " \u201cB'\t", "b"], "sign": [-1, 1, 1]},
        }
    ),
    "answers": pl.DataFrame(
        {
            "y_true": ["a", "a", "b", "b", "b", "b", "c", None, "b"],
            "y_pred": ["a", "?", "?", "B", "b", None, "a", "?", "!"],
            "sound": ["c", "a", "b", "a", "b", None, "a", "?", "!"],
            "bit": [1, 1, 0, 0, 0, 1, 1, None, 0],
            "number": [1, -1, -1, 2, 0, 0, None, 1, 0],
            "w": [1, 1, 1, 1, 1, 1, 0, 1, 0],
            "g": [1, 1, 2, 2, 2, 2, 3, 3, 3],
        }
    ),
    "rounded": rounded([0.12, 0.12, 0.5, 0.3, 0.91], 2),
    "partly_known": rounded([0.12, 0.12, 0.5, 0.3, 0.91], [None, None, 2, 2, 1], [3, 1, 2, 5, 0]),
    "mixed": rounded([0.12, 0.123, 0.5, 0.3, 0.91], [2, 0, 2, 3, None]),
    "tied": rounded([0.5, 0.5, 0.5, 0.5, 0.91], 3),
    "tied_exactly": rounded([0.5, 0.5, 0.5, 0.5, 0.91], 0),
    "grades": rounded([2.0, 2, 2, 2, 3], 3),
    "weighted": rounded([0.12, 0.12, 0.5, 0.3, 0.91], 2).with_columns(weight=pl.col("cut")),
    "capitals": rounded([0.12, 0.12, 0.5, 0.3, 0.91], 2).rename({"eval_count": "EVAL_COUNT"}),
}
for name in ("wide", "narrow"):
    TABLES[name] = TABLES[name].with_columns(row=pl.int_range(pl.len())).cast({"y_true": int})
COSTS = {"fp_cost": 0.5, "fn_cost": "amount"}


def jinja(macro, table, options):
    """Write a call. Where Python takes a column's name, a macro takes SQL."""
    columns = {*COLUMN_ARGUMENTS, "count", "cluster", "a", "b"}
    if ODD in options.get("by", []):  # which looks like SQL
        names = [options["by"]] if isinstance(options["by"], str) else options["by"]
        options = options | {"by": list(map(identifier, names))}
    given = (
        f"{name}=polars_eval._quoted({value!r})"
        if name in columns and isinstance(value, str)
        else f"{name}={value!r}"
        for name, value in options.items()
    )
    return f"{{{{ polars_eval.{macro}({', '.join([repr(f'dbt_{table}'), *given])}) }}}}"
