"""Evaluate a table in PostgreSQL, beside fetching it for scikit-learn and beside hand-written SQL.

It starts a server of its own on a private socket. Each call runs in a new process, whose peak
memory is the client's. Calls take turns, and each time is the least of the rounds.
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from pathlib import Path

import psycopg

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

CREATE = """
CREATE UNLOGGED TABLE predictions AS
SELECT y, 1 / (1 + exp(2 - 2 * y - noise - random())) AS p, 1 / (1 + exp(2 - y - noise)) AS q
FROM (
    SELECT (random() < 0.1)::int AS y, 4 * (random() + random() - 1) AS noise
    FROM generate_series(1, {rows})
) AS drawn
"""
CELLS = """
SELECT count(*) FILTER (WHERE y = 1 AND p >= 0.5), count(*) FILTER (WHERE y = 0 AND p >= 0.5),
    count(*) FILTER (WHERE y = 1 AND p < 0.5), count(*) FILTER (WHERE y = 0 AND p < 0.5)
FROM predictions
"""
GROUPED_CELLS = (
    "SELECT y, p >= 0.5, count(*) FROM predictions GROUP BY 1, 2 ORDER BY 2 DESC, 1 DESC"
)
AUC = """
WITH steps AS (
    SELECT p, sum(y)::float8 AS pos, sum(1 - y)::float8 AS neg FROM predictions GROUP BY p
), running AS (
    SELECT pos, neg, sum(neg) OVER (ORDER BY p) AS up_to FROM steps
)
SELECT sum(pos * (up_to - neg / 2)) / sum(pos) / sum(neg) FROM running
"""


def ours(verb, column, *columns, **options):
    import polars_eval as pe

    def call(connection):
        table = pe.table(connection, "predictions")
        return getattr(table.eval, verb)("y", *columns, **options)[column].item()

    return call


def fetched(metric):
    import numpy as np
    from sklearn import metrics

    def call(connection):
        rows = connection.execute("SELECT y, p FROM predictions", binary=True).fetchall()
        y, p = np.array(rows).T
        return metrics.roc_auc_score(y, p) if metric == "auc" else metrics.f1_score(y, p >= 0.5)

    return call


def f1(tp, fp, fn, _):
    return 2 * tp / (2 * tp + fp + fn)


# Each makes a call, importing only what that needs.
JOBS = {
    "`metrics`": {
        "`pe.table`": lambda: ours("metrics", "f1", "p", threshold=0.5),
        "SQL, filtered counts": lambda: lambda c: f1(*c.execute(CELLS).fetchone()),
        "SQL, `GROUP BY`": lambda: lambda c: f1(*(row[2] for row in c.execute(GROUPED_CELLS))),
        "Fetch, scikit-learn": lambda: fetched("f1"),
    },
    "Exact `auc`": {
        "`pe.table`": lambda: ours("auc", "auc", "p"),
        "SQL": lambda: lambda c: c.execute(AUC).fetchone()[0],
        "Fetch, scikit-learn": lambda: fetched("auc"),
    },
    "`auc(resolution=10_000)`": {"`pe.table`": lambda: ours("auc", "auc", "p", resolution=10_000)},
    "DeLong's test": {"`pe.table`": lambda: ours("compare", "statistic", "p", "q", metric="auc")},
}


def run_one(address, job, way):
    """Time one call, after another on a few rows has loaded all that it imports."""
    call = JOBS[job][way]()
    with psycopg.connect(**address) as connection:
        connection.execute("CREATE TEMP TABLE predictions AS TABLE predictions LIMIT 1000")
        call(connection)
        connection.rollback()
        start = time.perf_counter()
        answer = call(connection)
        seconds = time.perf_counter() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps([seconds, megabytes, float(answer)]))


def measure(address, job, rounds):
    runs = {way: [] for way in JOBS[job]}
    for _ in range(rounds):
        for way, results in runs.items():
            if sum(seconds for seconds, *_ in results) < 8:
                command = [sys.executable, __file__, "--one", json.dumps([address, job, way])]
                results.append(json.loads(subprocess.check_output(command)))
    least = {way: min(results) for way, results in runs.items()}
    our_seconds, _, our_answer = least["`pe.table`"]
    for way, (seconds, megabytes, answer) in least.items():
        if abs(answer - our_answer) > 1e-9:
            raise SystemExit(f"{job}: {way} gives {answer}, polars_eval gives {our_answer}")
        ratio = seconds / our_seconds
        print(f"| {job} | {way} | {seconds:.2f} | {ratio:.2f} | {megabytes:,.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="run the jobs whose names contain this")
    parser.add_argument("--one", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        return run_one(*json.loads(options.one))
    from support.postgres import running

    with running() as address:
        with psycopg.connect(**address, autocommit=True) as connection:
            connection.execute("SELECT setseed(0)")
            connection.execute(CREATE.format(rows=options.rows))
            connection.execute("VACUUM ANALYZE predictions")
        print("| Job | Way | Seconds | Times ours | Client's peak, MB |\n" + "|---" * 5 + "|")
        for job in (job for job in JOBS if options.only in job):
            measure(address, job, options.rounds)


if __name__ == "__main__":
    main()
