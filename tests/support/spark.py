"""A local Spark session."""

import os
import shutil
import socket
from importlib.util import find_spec

import pytest
from support.engines import in_standard_types

SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "1g",
    # Hundreds of tiny queries: compiling them well would take longer than running them.
    # Planning dbt's drift takes more than the default stack.
    "spark.driver.extraJavaOptions": (
        "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC -Xss4m"
    ),
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.session.timeZone": "UTC",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
    "spark.connect.grpc.binding.address": "127.0.0.1",
}
# Tiny queries would spend most of their time being compiled and planned again.
INTERPRETED = {
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
}


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """A classic session, whose JVM is also a Spark Connect server."""
    if not find_spec("pyspark"):
        pytest.skip("PySpark is not installed; it comes with the `spark` extra")
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        pytest.skip("Spark needs Java 17 or later, which is not installed")
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {**SETTINGS, "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("spark"))}
    with socket.create_server(("127.0.0.1", 0)) as free:
        settings["spark.connect.grpc.binding.port"] = str(free.getsockname()[1])
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


def to_spark(session, frame):
    """Copy a Polars frame to Spark, which has no unsigned or categorical types."""
    return session.createDataFrame(in_standard_types(frame).to_arrow())
