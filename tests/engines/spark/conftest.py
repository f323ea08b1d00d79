"""A local Spark session, and an engine that runs the shared cases on it."""

import os
import shutil
import socket
from importlib.util import find_spec

import polars as pl
import pytest
from support.engines import ENGINES

import polars_eval as pe
import polars_eval.spark

SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "1g",
    # Hundreds of tiny queries: compiling them well would take longer than running them.
    "spark.driver.extraJavaOptions": (
        "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC"
    ),
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.session.timeZone": "UTC",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
    "spark.connect.grpc.binding.address": "127.0.0.1",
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


@pytest.fixture(scope="module")
def remote(spark):
    """An engine on a Spark Connect session. Until the module ends, PySpark builds its columns."""
    pytest.importorskip("grpc", reason="Spark Connect needs the packages of pyspark[connect]")
    from pyspark.sql.connect.session import SparkSession

    port = spark.conf.get("spark.connect.grpc.binding.port")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
        session = SparkSession.builder.remote(f"sc://127.0.0.1:{port}").create()
        yield Spark(session)
        session.stop()


class Spark:
    """Shared cases also call aggregates and verbs that Spark lacks. Polars answers those."""

    error = pe.EvalError

    def __init__(self, session):
        self.session = session

    def table(self, frame):
        """Copy a Polars frame to Spark, which has no unsigned or categorical types."""
        types = {pl.Categorical: pl.String, pl.Enum: pl.String, pl.UInt8: pl.Int16}
        types |= {pl.UInt16: pl.Int32, pl.UInt32: pl.Int64}
        types |= dict.fromkeys([pl.UInt64, pl.Int128], pl.Decimal(38, 0))
        plain = pl.DataFrame([c.cast(types.get(c.dtype.base_type(), c.dtype)) for c in frame])
        return self.session.createDataFrame(plain.to_arrow())

    def verb(self, name, frame, *args, **options):
        if name not in pe.spark.__all__:
            return ENGINES["eager"].verb(name, frame, *args, **options)
        result = getattr(pe.spark, name)(self.table(frame), *args, **options)
        return result if isinstance(result, pl.DataFrame) else pl.DataFrame(result.toArrow())

    def aggregate(self, *args, **options):
        return ENGINES["eager"].aggregate(*args, **options)


@pytest.fixture(scope="session")
def engine(spark):
    return Spark(spark)


@pytest.fixture
def setting(spark):
    """Change Spark settings for one test."""
    before = {}

    def change(name, value):
        before.setdefault(name, spark.conf.get(name, None))
        spark.conf.set(name, value)

    yield change
    for name, value in before.items():
        spark.conf.unset(name) if value is None else spark.conf.set(name, value)


@pytest.fixture
def interpreted(setting):
    """Spare tiny queries the compiling and replanning that take most of their time."""
    setting("spark.sql.adaptive.enabled", "false")
    setting("spark.sql.codegen.wholeStage", "false")
    setting("spark.sql.codegen.factoryMode", "NO_CODEGEN")


@pytest.fixture
def no_python_workers(spark, monkeypatch, tmp_path):
    """Make any job fail that runs Python on an executor."""
    monkeypatch.setattr(spark.sparkContext, "pythonExec", str(tmp_path / "absent"))
