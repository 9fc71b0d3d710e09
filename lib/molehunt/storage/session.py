"""One Spark session with Delta: the platform's if it made one, otherwise our own."""

import logging
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from molehunt.errors import MolehuntError
from molehunt.settings import Spark
from molehunt.storage import jars, s3

log = logging.getLogger(__name__)

DELTA_EXTENSION = "io.delta.sql.DeltaSparkSessionExtension"
DEFAULTS = {
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.constraintPropagation.enabled": "false",  # Quadratic in columns, and we have hundreds.
    # Past this many user-days in a task, summing up sorts every event. Spark's default is 128.
    "spark.sql.objectHashAggregate.sortBased.fallbackThreshold": "32768",
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.codegen.hugeMethodLimit": "8000",  # The JVM never compiles a longer method.
    "spark.sql.icu.caseMappings.enabled": "false",  # Its tables take a second to build.
    "spark.python.sql.dataFrameDebugging.enabled": "false",  # Several calls to Java for every expression.
    # Otherwise glibc hands back each freed array's memory, and the next one must fault it in again.
    "spark.executorEnv.MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "spark.executorEnv.MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}
LOCAL_DEFAULTS = {
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": str(4 * (os.cpu_count() or 1)),
}
MEMORY_OPTIONS = "-XX:+UseParallelGC -XX:+UseTransparentHugePages -XX:MetaspaceSize=512m"
# Spark tests for nulls itself and reads only a batch's own rows, so Arrow's checks only slow it.
ARROW_OPTIONS = "-Darrow.enable_unsafe_memory_access=true -Darrow.enable_null_check_for_get=false"
# By default the JVM spends half of a short command optimising Spark's planner. These keep that for hot loops.
JAVA_OPTIONS = (
    f"{MEMORY_OPTIONS} -XX:Tier4InvocationThreshold=200000 -XX:Tier4MinInvocationThreshold=20000 "
    f"-XX:Tier4CompileThreshold=400000 -XX:Tier4BackEdgeThreshold=400000 {ARROW_OPTIONS}"
)
BRIEF_JAVA_OPTIONS = f"{MEMORY_OPTIONS} -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m"
# Results and the lake's format depend on these, so they hold in a borrowed session too.
REQUIRED = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.ansi.enabled": "true",
    "spark.sql.execution.arrow.pyspark.enabled": "true",
    "spark.databricks.delta.properties.defaults.enableDeletionVectors": "false",
}


def spark_session(settings: Spark, is_brief: bool = False) -> SparkSession:
    spark = _borrow() if SparkContext._active_spark_context else _start(settings, is_brief)
    for key, value in REQUIRED.items():
        spark.conf.set(key, value)
    return spark


@contextmanager
def configured(spark: SparkSession, properties: Mapping[str, str]) -> Iterator[None]:
    """Sets them for a while, and leaves the session as it was."""
    before = {key: spark.conf.get(key, None) for key in properties}
    for key, value in properties.items():
        spark.conf.set(key, value)
    try:
        yield
    finally:
        for key, old in before.items():
            if old is None:
                spark.conf.unset(key)
            else:
                spark.conf.set(key, old)


def hasten_next_task() -> None:
    """Call this in a task. Before the next, Spark has Python reread every archive that it remembers."""
    sys.path_importer_cache.clear()


def _borrow() -> SparkSession:
    if not jars.has_class("io.delta.tables.DeltaTable"):
        raise MolehuntError("The running Spark session has no Delta: add it, or let molehunt start Spark.")
    return SparkSession.getActiveSession() or SparkSession.builder.getOrCreate()


def _start(settings: Spark, is_brief: bool) -> SparkSession:
    verbose = log.isEnabledFor(logging.DEBUG)
    chosen = {
        key: str(value).lower() if isinstance(value, bool) else value for key, value in settings.conf.items()
    }
    # Anyone can read a command line, and Hadoop's properties may hold keys.
    public = {key: value for key, value in chosen.items() if not key.startswith("spark.hadoop.")}
    java = {
        "spark.app.name": "molehunt",
        "spark.driver.memory": settings.driver_memory,
        "spark.driver.defaultJavaOptions": BRIEF_JAVA_OPTIONS if is_brief else JAVA_OPTIONS,
    }
    _launch_java(java | public, verbose)
    conf = SparkConf()
    is_local = conf.get("spark.master", "local").startswith("local")
    if is_local:
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    defaults = DEFAULTS | s3.spark_defaults() | (LOCAL_DEFAULTS if is_local else {})
    if not verbose:  # On a cluster, only Spark's warnings tell of a lost executor, or of having none.
        defaults["spark.log.level"] = "OFF" if is_local else "WARN"
    defaults |= {s3.JAR_FOLDER: str(settings.jars), s3.JAR_REPOSITORY: settings.repository or ""}
    for key, value in (defaults | chosen).items():
        conf.setIfMissing(key, value)
    _add_delta(conf, settings)
    return SparkSession.builder.config(conf=conf).getOrCreate()


def _launch_java(properties: dict[str, str], verbose: bool) -> None:
    """Starts the JVM, or joins the one that spark-submit started."""
    if not (shutil.which("java") or os.environ.get("JAVA_HOME") or os.environ.get("PYSPARK_GATEWAY_PORT")):
        raise MolehuntError("Spark needs Java 17 or 21: install it (apt install default-jre-headless).")
    conf = SparkConf(loadDefaults=False).setAll(list(properties.items()))
    try:
        gateway = launch_gateway(conf, None if verbose else {"stderr": subprocess.DEVNULL})
    except PySparkRuntimeError:
        raise MolehuntError("Spark did not start: it needs Java 17 or 21. --verbose shows why.") from None
    SparkContext._ensure_initialized(gateway=gateway)


def _add_delta(conf: SparkConf, settings: Spark) -> None:
    """Lets a bare `spark-submit jobs/STEP.py` work, with neither --packages nor --jars."""
    _extend(conf, "spark.sql.extensions", [DELTA_EXTENSION])
    if not jars.has_class(DELTA_EXTENSION):
        _extend(conf, "spark.jars", jars.load(jars.DELTA, settings.jars, settings.repository))


def _extend(conf: SparkConf, key: str, more: list[str]) -> None:
    present = filter(None, conf.get(key, "").split(","))
    conf.set(key, ",".join(dict.fromkeys([*present, *more])))
