"""The DuckDB macros, beside queries written by hand with no input checks, and beside `pe.table`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import duckdb
import numpy as np
from harness import Job
from tables import predictions

import polars_eval as pe

ONE, GROUPED = "one window", "GROUP BY and a window"

# Tied scores are peers in the frame of this window, and so get the same cells.
RUNNING = """(
    SELECT p, y, sum(y) OVER down AS tp, count(*) OVER down AS flagged FROM t
    WINDOW down AS (ORDER BY p DESC)
)"""
STEPS = """(
    SELECT *, sum(pos) OVER down::BIGINT AS tp, sum(neg) OVER down::BIGINT AS fp
    FROM (SELECT p, sum(y)::BIGINT AS pos, count(*) - pos AS neg FROM t GROUP BY p)
    WINDOW down AS (ORDER BY p DESC ROWS UNBOUNDED PRECEDING)
), (SELECT sum(y)::BIGINT AS positives, count(*) - positives AS negatives FROM t)"""

BEST_F1 = f"""
    SELECT p, 2 * tp / (flagged + (SELECT sum(y) FROM t)) AS f1 FROM {RUNNING}
    ORDER BY f1 DESC, p DESC LIMIT 1"""
SCORE_METRICS = f"""
    SELECT
        sum(neg * (tp - pos / 2)) / sum(pos) / sum(neg), sum(pos * tp / (tp + fp)) / sum(pos),
        max(abs(tp / positives - fp / negatives)),
        -sum(pos * ln(p) + neg * ln(1 - p)) / sum(pos + neg),
        sum(pos * (1 - p) * (1 - p) + neg * p * p) / sum(pos + neg),
        (SELECT sum(abs(gap)) / sum(n) FROM (
            SELECT sum(p - y) AS gap, count(*) AS n FROM t GROUP BY floor(p * 10)
        ))
    FROM {STEPS}"""
ROC = f"""
    SELECT p, tp, fp, positives - tp, negatives - fp, tp / positives, fp / negatives FROM {STEPS}
    ORDER BY p DESC"""
ROC_OF_ROWS = """
    SELECT p, tp, fp, positives - tp, negatives - fp, tp / positives, fp / negatives
    FROM (
        SELECT p, sum(y) OVER down::BIGINT AS tp, row_number() OVER down - tp AS fp FROM t
        WINDOW down AS (ORDER BY p DESC ROWS UNBOUNDED PRECEDING)
        QUALIFY lead(p) OVER down IS DISTINCT FROM p
    ), (SELECT sum(y)::BIGINT AS positives, count(*) - positives AS negatives FROM t)
    ORDER BY p DESC"""
GAINS = """
    SELECT min(p), count(*), sum(y)::BIGINT
    FROM (
        SELECT *, (rank() OVER (ORDER BY p DESC) - 1) * 10 // (SELECT count(*) FROM t) AS bin FROM t
    )
    GROUP BY bin ORDER BY bin"""
AUC = """
    SELECT sum(neg * (tp - pos / 2)) / sum(pos) / sum(neg) FROM (
        SELECT *, sum(pos) OVER (ORDER BY p DESC) AS tp
        FROM (SELECT p, sum(y::DOUBLE) AS pos, count(*) - pos AS neg FROM t GROUP BY p)
    )"""
POOLED_AUC = """
    SELECT sum(neg * (tp - pos / 2)) / sum(pos) / sum(neg) FROM (
        SELECT *, sum(pos) OVER (ORDER BY bucket DESC) AS tp FROM (
            SELECT floor(p * 10000) AS bucket, sum(y) AS pos, count(*) - pos AS neg
            FROM t GROUP BY bucket
        )
    )"""
CELLS = """
    SELECT
        count(*) FILTER (y = 1 AND p >= 0.5), count(*) FILTER (y = 0 AND p >= 0.5),
        count(*) FILTER (y = 1 AND p < 0.5), count(*) FILTER (y = 0 AND p < 0.5)
    FROM t"""

# Calls of the macros of two classes: a verb, its columns, its options, and a result to compare.
CUT = {"threshold": 0.5}
COUNTING = [
    ("confusion", "y p", CUT, "count"),
    ("metrics", "y p", CUT, "f1"),
    ("cost", "y p", CUT | {"fp_cost": 1, "fn_cost": 5}, "total_cost"),
]
OTHERS = [
    ("class_metrics", "y p", CUT, "f1"),
    ("auc", "y p", {}, "auc"),
    ("score_metrics", "y p", {}, "average_precision"),
    ("roc", "y p", {}, "tpr"),
    ("pr", "y p", {}, "recall"),
    ("roc_hull", "y p", {}, "tpr"),
    ("thresholds", "y p", {}, "f1"),
    ("best_threshold", "y p", {"metric": "f1"}, "threshold"),
    ("net_benefit", "y p", {}, "net_benefit"),
    ("gains", "y p", {}, "positives"),
    ("calibration", "y p", {}, "count"),
    ("tally", "y p", {}, "eval_count"),
    ("interval", "y p", CUT, "ci_low"),
    ("interval", "y p", {"metric": "f1"} | CUT, "ci_low"),
    ("interval", "y p", {"metric": "auc"}, "ci_low"),
    ("compare", "y p w", CUT, "ci_low"),
    ("compare", "y p w", {"metric": "auc"}, "ci_low"),
    ("compare_slices", "y p", CUT | {"slice": "g10"}, "ci_low"),
    ("drift", "p", {"slice": "g10"}, "p_value"),
    ("baseline", "y p", CUT, "p_value"),
    ("fit_check", "y p", CUT | {"train": 0, "test": 1}, "ci_low"),
    ("monitor", "y p", CUT | {"period": "g10", "bound": 0.3, "tolerance": 0.02}, "estimate"),
]


def columns(con: duckdb.DuckDBPyConnection, query: str) -> list[np.ndarray]:
    return list(con.execute(query).fetchnumpy().values())


def ends_alike(ours: list[np.ndarray], theirs: list[np.ndarray]) -> bool:
    """Compare all but the first point of our curve, which flags nothing."""
    return all(np.allclose(a[1:], b, rtol=1e-12) for a, b in zip(ours, theirs, strict=True))


def beside_the_table(
    con: duckdb.DuckDBPyConnection, name: str, calls: list[Any], target: float
) -> Iterator[Job]:
    """Time some verbs as macros, and from Python on the same connection."""
    table = pe.table(con, name)
    [(rows,)] = con.execute(f"SELECT count(*) FROM {name}").fetchall()

    def job(verb: str, names: str, options: dict[str, Any], column: str) -> Job:
        arguments = [*names.split(), *(f"{key} := {value!r}" for key, value in options.items())]
        query = f"FROM eval_{verb}('{name}', {', '.join(arguments)})"
        metric = f" ({options['metric']})" if "metric" in options else ""
        return Job(
            f"`eval_{verb}`{metric} of {rows:,} rows",
            lambda: con.execute(query).fetchnumpy()[column],
            {"`pe.table`": lambda: getattr(pe, verb)(table, *names.split(), **options)[column]},
            target,
        )

    return (job(*call) for call in calls)


def jobs(rows: int) -> Iterator[Job]:
    with pe.sql.connect(config={"memory_limit": "6GB"}) as con:
        con.register("frame", predictions(rows).select("y", "p", "w", "g10").to_arrow())
        con.execute("SET enable_progress_bar = false")
        con.execute("CREATE TABLE few AS SELECT *, g10 // 7 AS split FROM frame LIMIT 1000")
        yield from beside_the_table(con, "few", COUNTING + OTHERS, 0.5)

        def job(name: str, ours: str, theirs: dict[str, str], target: float | None = None) -> Job:
            peers = {peer: partial(columns, con, query) for peer, query in theirs.items()}
            return Job(name, partial(columns, con, ours), peers, target)

        con.execute(f"CREATE TABLE t AS SELECT y, p FROM frame LIMIT {(fewer := rows * 3 // 10)}")
        best = "SELECT threshold, f1 FROM eval_best_threshold('t', y, p, 'f1')"
        yield job(f"`eval_best_threshold` of {fewer:,} rows", best, {ONE: BEST_F1}, 1.2)

        con.execute("CREATE OR REPLACE TABLE t AS SELECT y, p FROM frame")
        area = job("`eval_auc`", "SELECT auc FROM eval_auc('t', y, p)", {GROUPED: AUC}, 3)
        yield area
        scores = (
            "SELECT * EXCLUDE (n, n_dropped, prevalence, gini) FROM eval_score_metrics('t', y, p)"
        )
        roc = job("`eval_roc`", "FROM eval_roc('t', y, p)", {ONE: ROC_OF_ROWS, GROUPED: ROC}, 0.8)
        gains = "SELECT threshold, count, positives FROM eval_gains('t', y, p)"
        auc = {area.name: area.ours}
        for each in (
            job("`eval_score_metrics`", scores, {GROUPED: SCORE_METRICS}),
            replace(roc, agree=ends_alike),
            job("`eval_gains`", gains, {ONE: GAINS}),
        ):
            yield each
            yield Job(f"{each.name} beside the AUC", each.ours, auc, 0.333, lambda *_: True)

        pooled = "SELECT auc FROM eval_auc('t', y, p, resolution := 10000)"
        yield job("`eval_auc`, resolution 10,000", pooled, {GROUPED: POOLED_AUC}, 0.7)
        cells = "SELECT tp, fp, fn, tn FROM eval_metrics('t', y, p, threshold := 0.5)"
        yield job("`eval_metrics` at a threshold", cells, {"filtered counts": CELLS}, 0.667)
        yield from beside_the_table(con, "t", COUNTING, 0.667)
