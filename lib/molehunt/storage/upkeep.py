"""Changing a table in place: deleting, compacting, and removing what Delta keeps of its past."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date, timedelta
from typing import Any, NamedTuple

from pyspark.sql import Column
from pyspark.sql import functions as F

from molehunt.days import is_one_of
from molehunt.storage.lake import Lake, log_version
from molehunt.storage.session import configured

TARGET_BYTES = 128 << 20
# Spark would pack unrelated files into one task, and so into one new file that spans their days.
ONE_FILE_A_TASK = {"spark.sql.files.openCostInBytes": str(1 << 40)}
VACUUM = {
    "spark.databricks.delta.retentionDurationCheck.enabled": "false",
    "spark.databricks.delta.vacuum.logging.enabled": "false",
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "1",  # A table is one flat folder.
}


class DataFile(NamedTuple):
    first: date
    last: date
    size: int


def delete(lake: Lake, table: str, rows: Column) -> None:
    with _changing(lake, table, ONE_FILE_A_TASK):
        lake.delta(table).delete(rows)


def update(lake: Lake, table: str, rows: Column, values: Mapping[str, Column]) -> None:
    with _changing(lake, table, ONE_FILE_A_TASK):
        lake.delta(table).update(rows, dict(values))


def compact(lake: Lake, table: str) -> int:
    """Merges small files in no particular order. Returns how many files fewer there are."""
    before = _live_files(lake, table)
    if before < 2:
        return 0
    with _changing(lake, table, {}):
        lake.delta(table).optimize().executeCompaction()
    return before - _live_files(lake, table)


def compact_by_day(lake: Lake, table: str) -> int:
    """Like `compact`, but a file holds consecutive days. OPTIMIZE would pair files by their size."""
    before = _live_files(lake, table)
    if before < 2:
        return 0
    rows = lake.read(table)
    by_file = rows.where(F.col("day").isNotNull()).groupBy("_metadata.file_path")
    files = by_file.agg(F.min("day"), F.max("day"), F.max("_metadata.file_size")).collect()
    runs = runs_to_merge(DataFile(*file[1:]) for file in files)
    if not runs:
        return 0
    days = {first + timedelta(later) for first, last in runs for later in range((last - first).days + 1)}
    starts = F.array(*(F.lit(first) for first, _ in runs))
    run = F.size(F.filter(starts, lambda start: start <= F.col("day"))) - 1
    merged = rows.where(is_one_of(days)).repartitionById(len(runs), run).sortWithinPartitions("day", "user")
    lake.replace_days(table, merged, days)
    return before - _live_files(lake, table)


def runs_to_merge(files: Iterable[DataFile], target: int = TARGET_BYTES) -> list[tuple[date, date]]:
    """The first and last day of each new file. None crosses a month, so a night rewrites little."""
    runs: list[list[DataFile]] = []
    for file in sorted(file for file in files if _month(file.first) == _month(file.last)):
        run = runs[-1] if runs else []
        if run and _month(run[0].first) == _month(file.first) and _size([*run, file]) <= target:
            run.append(file)
        else:
            runs.append([file])
    return [(run[0].first, max(file.last for file in run)) for run in runs if len(run) > 1]


def vacuum(lake: Lake, table: str, hours: float) -> int:
    """Deletes files that were replaced longer ago than this. Returns how many."""
    before = _stored_files(lake, table)
    if before == _live_files(lake, table):
        return 0
    with _changing(lake, table, VACUUM), _printing_to_stderr(lake):
        lake.delta(table).vacuum(float(math.ceil(hours)))  # Delta counts whole hours.
    return before - _stored_files(lake, table)


def purge_history(lake: Lake, table: str) -> None:
    """Leaves only the present rows: no old file, and no log entry with their statistics or predicates.

    The log is cut as Delta cuts it, behind a checkpoint, so the table is whole at every moment.
    """
    # An empty commit names nobody, so the log can start with it. It also fails any write under way,
    # whose unfinished files the vacuum is about to take.
    lake.append(table, lake.read(table).limit(0))
    first_kept = lake.version(table)
    vacuum(lake, table, hours=0)
    jvm: Any = lake.spark._jvm
    logs = jvm.org.apache.spark.sql.delta.DeltaLog
    logs.forTable(lake.spark._jsparkSession, lake.uri(table)).checkpoint()

    folder = lake.log(table)
    names = folder.names()
    if not any(".checkpoint." in name and log_version(name) >= first_kept for name in names):
        raise OSError(f"Delta wrote no checkpoint in {folder}")
    for name in names:
        if name.endswith(".tmp") or 0 <= log_version(name) < first_kept:
            (folder / name).delete()
    logs.clearCache()  # Its snapshots may rest on the entries that have gone.
    lake.forget(table)


@contextmanager
def _changing(lake: Lake, table: str, properties: Mapping[str, str]) -> Iterator[None]:
    try:
        with configured(lake.spark, properties), lake.writing(table):
            yield
    finally:
        lake.forget(table)


@contextmanager
def _printing_to_stderr(lake: Lake) -> Iterator[None]:
    """Delta's vacuum prints a line, which would land in the middle of `--json`."""
    jvm: Any = lake.spark._jvm
    console = getattr(getattr(jvm.scala, "Console$"), "MODULE$")
    before = console.out()
    console.setOutDirect(console.err())
    try:
        yield
    finally:
        console.setOutDirect(before)


def _live_files(lake: Lake, table: str) -> int:
    return len(lake.read(table).inputFiles())


def _stored_files(lake: Lake, table: str) -> int:
    return sum(name.endswith(".parquet") for name in (lake.root / table).names())


def _month(day: date) -> date:
    return day.replace(day=1)


def _size(files: Iterable[DataFile]) -> int:
    return sum(file.size for file in files)
