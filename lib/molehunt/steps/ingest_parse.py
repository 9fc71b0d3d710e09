"""Ingest's first stage: Spark tasks parse the files into blobs, and the driver gets only their reports."""

import logging
import zlib
from collections.abc import Iterable, Iterator
from functools import reduce

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from molehunt.logs.blobs import BLOBS, blob
from molehunt.logs.plan import bundle, misaligned
from molehunt.logs.reader import Context, Report, Split, read_split
from molehunt.storage.session import configured, hasten_next_task

log = logging.getLogger(__name__)

REPORT, SEAL = "report", "seal"  # In place of a table's name.
LARGE_TABLES = ["events", "rejects"]
CHANGED = (
    "An executor was lost, and a log that it had read has changed since. Nothing is lost: run this again."
)
# Spark would gather 10,000 blobs in memory, and try to compress them again.
BLOB_BY_BLOB = {
    "spark.sql.inMemoryColumnarStorage.batchSize": "1",
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
}


class Delivery:
    """Parsed files, kept on the executors' disks until `close`. What is lost with one is parsed again."""

    def __init__(self, spark: SparkSession, context: Context) -> None:
        self._spark = spark
        self._context = context
        self._rounds: list[tuple[DataFrame, set[int]]] = []  # Each with the splits that were read again.
        self._small: dict[int, list[dict]] = {}  # By split.
        self._seals: set[int] = set()
        self.files: dict[str, list[Report]] = {}

    def parse(self, splits: list[Split]) -> None:
        reports: dict[int, list[Report]] = {}
        unread = dict(enumerate(splits))
        while unread:
            reports |= self._parse_round(unread)
            unread = misaligned(splits, reports)
        for at in range(len(splits)):
            for report in reports[at]:
                self.files.setdefault(report.file, []).append(report)

    @property
    def reports(self) -> list[Report]:
        return [report for reports in self.files.values() for report in reports]

    def blobs(self, table: str) -> DataFrame:
        # The ledger will hold the first parse's reports, so a second parse must have found the same.
        differs = F.expr(f"`table` = '{SEAL}' AND rank NOT IN ({', '.join(map(str, self._seals))})")
        current = (
            frame.where(
                F.when(differs, F.raise_error(CHANGED)).otherwise(
                    (F.col("table") == table) & ~F.col("split").isin(list(stale))
                )
            )
            for frame, stale in self._rounds
        )
        return reduce(DataFrame.union, current)

    def small_blobs(self, table: str) -> list[dict]:
        """Those of tables such as `people` come to the driver with the reports."""
        return [entry for entries in self._small.values() for entry in entries if entry["table"] == table]

    def close(self) -> None:
        for frame, _ in self._rounds:
            frame.unpersist()

    def _parse_round(self, splits: dict[int, Split]) -> dict[int, list[Report]]:
        spark, context = self._spark, self._context
        cores = spark.sparkContext.defaultParallelism
        tasks = bundle(splits, context.settings.logs.split_bytes, cores)
        log.debug("Parsing %d splits in %d tasks", len(splits), len(tasks))

        def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            hasten_next_task()
            for batch in batches:
                for task in batch["id"].to_pylist():
                    yield from _parse(tasks[task], context)

        frame = spark.range(len(tasks), numPartitions=len(tasks)).mapInArrow(run, from_arrow_schema(BLOBS))
        for _, stale in self._rounds:
            stale.update(splits)
        self._rounds.append((frame, set()))
        reports: dict[int, list[Report]] = {at: [] for at in splits}
        self._small |= {at: [] for at in splits}
        with configured(spark, BLOB_BY_BLOB):
            small = frame.persist(StorageLevel.DISK_ONLY).where(~F.col("table").isin(LARGE_TABLES)).collect()
        for row in small:
            if row["table"] == REPORT:
                reports[row["split"]].append(Report.model_validate_json(row["data"]))
            elif row["table"] == SEAL:
                self._seals.add(row["rank"])
            else:
                self._small[row["split"]].append(row.asDict())
        return reports


def _parse(splits: dict[int, Split], context: Context) -> Iterator[pa.RecordBatch]:
    """A task's blobs, and then its seal: a checksum of how many rows it found, of which days, and where."""
    seal = 0
    for at, split in splits.items():
        for item in read_split(split, context):
            if isinstance(item, Report):
                found = f"{item.file} {item.start} {item.end} {item.lines} {item.refusal is None}"
                yield blob(item.model_dump_json().encode(), split=at, table=REPORT)
            else:
                found = f"{item.table} {item.day} {item.rank} {len(item.rows)}"
                yield blob(
                    item.rows, split=at, table=item.table, day=item.day, file=item.file, rank=item.rank
                )
            seal = zlib.crc32(found.encode(), seal)
    yield blob(b"", table=SEAL, rank=seal)
