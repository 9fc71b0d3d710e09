"""Ingest's first stage: Spark tasks parse the files into blobs, and the driver gets only their reports."""

import logging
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

log = logging.getLogger(__name__)

REPORT = "report"  # In place of a table's name.
LARGE_TABLES = ["events", "rejects"]


class Delivery:
    """Parsed files, kept on the executors' disks until `close`."""

    def __init__(self, spark: SparkSession, context: Context) -> None:
        self._spark = spark
        self._context = context
        self._rounds: list[tuple[DataFrame, set[int]]] = []  # Each with the splits that were read again.
        self._small: dict[int, list[dict]] = {}  # By split.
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
        current = (frame.where(~F.col("split").isin(list(stale))) for frame, stale in self._rounds)
        return reduce(DataFrame.union, current).where(F.col("table") == table)

    def small_blobs(self, table: str) -> list[dict]:
        """Those of tables such as `people` come to the driver with the reports."""
        return [entry for entries in self._small.values() for entry in entries if entry["table"] == table]

    def close(self) -> None:
        for frame, _ in self._rounds:
            # DataFrame.unpersist does not reach a checkpoint.
            frame._jdf.queryExecution().analyzed().rdd().unpersist(False)

    def _parse_round(self, splits: dict[int, Split]) -> dict[int, list[Report]]:
        spark, context = self._spark, self._context
        cores = spark.sparkContext.defaultParallelism
        tasks = bundle(splits, context.settings.logs.split_bytes, cores)
        log.debug("Parsing %d splits in %d tasks", len(splits), len(tasks))

        def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                for task in batch["id"].to_pylist():
                    for at, split in tasks[task].items():
                        for item in read_split(split, context):
                            if isinstance(item, Report):
                                yield blob(item.model_dump_json().encode(), split=at, table=REPORT)
                            else:
                                yield blob(
                                    item.rows,
                                    split=at,
                                    table=item.table,
                                    day=item.day,
                                    file=item.file,
                                    rank=item.rank,
                                )

        parsed = spark.range(len(tasks), numPartitions=len(tasks)).mapInArrow(run, from_arrow_schema(BLOBS))
        frame = parsed.localCheckpoint(eager=False, storageLevel=StorageLevel.DISK_ONLY)
        for _, stale in self._rounds:
            stale.update(splits)
        self._rounds.append((frame, set()))
        reports: dict[int, list[Report]] = {at: [] for at in splits}
        self._small |= {at: [] for at in splits}
        for row in frame.where(~F.col("table").isin(LARGE_TABLES)).collect():
            if row["table"] == REPORT:
                reports[row["split"]].append(Report.model_validate_json(row["data"]))
            else:
                self._small[row["split"]].append(row.asDict())
        return reports
