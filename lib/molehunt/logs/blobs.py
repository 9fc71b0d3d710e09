"""Rows as compressed Arrow bytes, which Spark can keep and shuffle without looking inside."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

UNDATED = date(1970, 1, 1)
BLOBS = pa.schema(
    {
        "split": pa.int32(),
        "table": pa.string(),
        "day": pa.date32(),
        "file": pa.string(),  # Null for keys that the lake holds.
        "rank": pa.int64(),
        "data": pa.binary(),
    }
)


def blob(content: pa.Table | bytes, **about: Any) -> pa.RecordBatch:
    data = _pack(content) if isinstance(content, pa.Table) else content
    return pa.RecordBatch.from_pylist([about | {"data": data}], BLOBS)


def _pack(rows: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with pa.ipc.new_stream(sink, rows.schema, options=options) as writer:
        writer.write_table(rows)
    return sink.getvalue().to_pybytes()


def unpack(blob: bytes | pa.Buffer) -> pa.Table:
    return pa.ipc.open_stream(blob, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()


def by_day(rows: pa.Table) -> Iterator[tuple[date, pa.Table]]:
    """Keeps each day's rows in their order. A table with no days is one piece."""
    if not len(rows):
        return
    if "day" not in rows.column_names:
        yield UNDATED, rows
        return
    days = rows["day"].cast(pa.int32()).to_numpy()
    if (days[1:] < days[:-1]).any():
        order = np.argsort(days, kind="stable")
        rows, days = rows.take(order), days[order]
    starts = np.flatnonzero(np.diff(days, prepend=days[0] - 1))
    for start, length in zip(starts, np.diff(starts, append=len(days)), strict=True):
        yield rows["day"][start].as_py(), rows.slice(start, length)


def conform(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    """Columns that the rows lack are null."""
    present = set(rows.column_names)
    columns = [
        pc.cast(rows[field.name], field.type) if field.name in present else pa.nulls(len(rows), field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)
