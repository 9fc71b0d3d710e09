"""Any table as a file for other tools, under pseudonyms. The key never leaves the driver."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from molehunt.catalog.tables import tables
from molehunt.errors import InputError
from molehunt.report.formats import plain_rows, write_csv, write_json_lines
from molehunt.report.ocsf import detection_finding
from molehunt.report.scenarios import scenario
from molehunt.settings import Settings
from molehunt.steps.privacy import pseudonyms, require_lake
from molehunt.storage.files import Location
from molehunt.storage.lake import Lake
from molehunt.triage.pseudonyms import Pseudonyms
from molehunt.triage.redaction import redact

log = logging.getLogger(__name__)

FORMATS = ("csv", "jsonl", "ocsf")
CELLS_AT_ONCE = 10_000_000  # On the driver, compressed.
TIME_COLUMNS = ("time", "day", "month", "at", "started_at", "created_at", "ingested_at")


def export(lake: Lake, settings: Settings, table: str, format: str, out: str) -> dict[str, Any]:
    if table not in tables():
        raise InputError(f"There is no table {table!r}: choose from {', '.join(tables())}.")
    if format not in FORMATS:
        raise InputError(f"There is no format {format!r}: choose from {', '.join(FORMATS)}.")
    if format == "ocsf" and table != "alerts":
        raise InputError(f"Only alerts are OCSF findings: export {table} as csv or jsonl.")
    require_lake(lake)
    target = Location(lake.spark, str(out))
    if target.exists() and not target.is_file():
        raise InputError(f"{target} is a folder: give --out a file's name.")

    names, rows = pseudonyms(lake, settings), lake.read(table)
    total = rows.count()
    batches = (redact(table, batch, names) for batch in _batches(_in_order(rows, total, names)))
    with TemporaryDirectory(prefix="molehunt-export-") as scratch:
        built = Path(scratch, "export")
        with built.open("wb") as file:
            if format == "csv":
                write_csv(batches, file)
            elif format == "jsonl":
                write_json_lines(plain_rows(batches), file)
            else:
                cases, zone = plain_rows(batches), settings.site.timezone
                write_json_lines(
                    (detection_finding(c, scenario(c["scenario"]).name, zone) for c in cases), file
                )
        with writing_to(target):
            target.upload(built)
    log.info("Wrote %s rows of %s to %s", f"{total:,}", table, target)
    return {"table": table, "rows": total, "file": str(target)}


@contextmanager
def writing_to(target: Location) -> Iterator[None]:
    try:
        yield
    except (OSError, Py4JJavaError) as failure:
        cause = failure.strerror if isinstance(failure, OSError) else failure.java_exception.getMessage()
        raise InputError(f"Cannot write to {target} ({cause or failure}): give another --out.") from None


def _in_order(rows: DataFrame, total: int, names: Pseudonyms) -> DataFrame:
    """By time. The stored order may be that of the real ids, which a staff list would undo."""
    order = [F.col(name) for name in TIME_COLUMNS if name in rows.columns][:1]
    if "user" in rows.columns:
        order.append(F.sha2(F.concat(F.lit(names.digest("order", "").hex()), "user"), 256))
    parts = total * len(rows.columns) // CELLS_AT_ONCE + 1
    if not order:
        return rows.repartition(parts) if parts > 1 else rows
    return rows.repartitionByRange(parts, *order).sortWithinPartitions(*order)


def _batches(rows: DataFrame) -> Iterator[pa.Table]:
    """Brings one partition at a time, as Arrow. An empty batch comes first, so that there is a header."""

    def packed(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(
                sink, batch.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")
            ) as stream:
                stream.write_batch(batch)
            yield pa.record_batch({"packed": [sink.getvalue().to_pybytes()]})

    yield to_arrow_schema(rows.schema).empty_table()
    for (content,) in rows.mapInArrow(packed, "packed binary").toLocalIterator():
        yield pa.ipc.open_stream(content).read_all()
