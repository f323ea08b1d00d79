"""Time the exact Spark AUC beside MLlib's, on two executor processes of one core each.

    python benchmarks/spark_auc.py --rows 20000000

Errors are against the AUC that Polars computes from the same Parquet files. What reaches the
driver is read from Spark's event log, the same way for every contender.
"""

import argparse
import json
import os
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import pyspark
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.sql import SparkSession

import polars_eval as pe
import polars_eval.spark

FILES = 8


def write_scores(folder, rows):
    """One row in ten is positive, and every score is distinct."""
    folder.mkdir()
    rng = np.random.default_rng(0)
    for i in range(FILES):
        y = (rng.random(rows // FILES) < 0.1).astype(np.float64)
        score = 1 / (1 + np.exp(2 - 1.5 * y - rng.normal(size=len(y))))
        pl.DataFrame({"y_true": y, "y_score": score}).write_parquet(folder / f"{i}.parquet")
    return str(folder)


def start(folder, memory_mb):
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ.setdefault("SPARK_HOME", str(Path(pyspark.__file__).parent))
    os.environ.setdefault("SPARK_SCALA_VERSION", "2.13")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.executor.memory": f"{memory_mb}m",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.sql.shuffle.partitions": str(FILES),
        "spark.sql.files.minPartitionNum": str(FILES),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": folder.as_uri(),
        "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false",
    }
    builder = SparkSession.builder.master(f"local-cluster[2,1,{memory_mb}]")
    return builder.config(map=settings).getOrCreate()


def mllib(**options):
    columns = {"labelCol": "y_true", "rawPredictionCol": "y_score"}
    return BinaryClassificationEvaluator(**columns, **options).evaluate


CONTENDERS = {
    "polars_eval, exact": lambda df: pe.spark.auc(df)["auc"].item(),
    "polars_eval, resolution=10_000": lambda df: pe.spark.auc(df, resolution=10_000)["auc"].item(),
    "MLlib, exact (numBins=0)": lambda df: mllib(numBins=0)(df),
    "MLlib, default (numBins=1000)": lambda df: mllib()(df),
}


def count_collected_rows(frame_type, counts):
    """Count the rows that Python collects. MLlib collects inside the JVM, out of its sight."""
    for name in ("collect", "toArrow"):

        def counted(frame, fetch=getattr(frame_type, name)):  # noqa: B008
            rows = fetch(frame)
            counts.append(len(rows))
            return rows

        setattr(frame_type, name, counted)


def read_events(log):
    """Give each job group's bytes of task results, and the executors that ran its tasks."""
    group_of, sent, executors = {}, Counter(), {}
    for event in map(json.loads, log.read_text().splitlines()):
        if event["Event"] == "SparkListenerJobStart":
            group = event["Properties"].get("spark.jobGroup.id")
            group_of |= dict.fromkeys(event["Stage IDs"], group)
        elif event["Event"] == "SparkListenerTaskEnd" and "Task Metrics" in event:
            group = group_of[event["Stage ID"]]
            sent[group] += event["Task Metrics"]["Result Size"]
            executors.setdefault(group, set()).add(event["Task Info"]["Executor ID"])
    return sent, executors


def main(folder, rows, memory_mb, skip):
    path = write_scores(folder / "scores", rows)
    small = write_scores(folder / "warm-up", 200_000)
    table = pl.scan_parquet(path)
    truth = table.eval.auc().collect()["auc"].item()
    distinct = table.select(pl.col("y_score").n_unique()).collect().item()
    print(
        f"{rows:,} rows, {distinct:,} distinct scores, AUC {truth!r}, Spark {pyspark.__version__}"
    )

    (folder / "events").mkdir()
    spark, collected, results = start(folder / "events", memory_mb), [], {}
    count_collected_rows(type(spark.range(1)), collected)
    for name, contender in CONTENDERS.items():
        if skip and skip in name:
            continue
        spark.sparkContext.setJobGroup("warm-up", "")
        contender(spark.read.parquet(small))
        frame = spark.read.parquet(path)
        spark.sparkContext.setJobGroup(name, "")
        collected.clear()
        began = time.perf_counter()
        error = abs(contender(frame) - truth)
        results[name] = (time.perf_counter() - began, error, sum(collected) or "not visible")
        print(f"{name}: {results[name][0]:.1f} s", flush=True)
    spark.stop()

    sent, executors = read_events(next((folder / "events").glob("app-*")))
    ours = next(iter(results.values()))[0]
    print("\n| AUC | Seconds | Ratio | Error | Rows collected | kB to the driver | Executors |")
    print("|---|---|---|---|---|---|---|")
    for name, (seconds, error, count) in results.items():
        print(
            f"| {name} | {seconds:.1f} | {seconds / ours:.2f} | {error:.0e} | {count} "
            f"| {sent[name] / 1000:,.0f} | {len(executors[name])} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--executor-mb", type=int, default=1536)
    parser.add_argument("--skip", help="leave out the contenders whose name holds this text")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), arguments.rows // FILES * FILES, arguments.executor_mb, arguments.skip)
