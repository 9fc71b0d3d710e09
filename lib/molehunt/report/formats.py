"""Tables as CSV or JSON Lines, a batch of rows at a time."""

import base64
import json
from collections.abc import Iterable
from datetime import date
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from molehunt.report.views import Row

# Where a spreadsheet may start a cell: some split on semicolons, tabs and line ends even inside quotes.
FORMULA = r'(^|[;\t\r\n])([\s\pZ"]*[=+\-@\x{FF1D}\x{FF0B}\x{FF0D}\x{FF20}]|^[\t\r])'


def write_csv(batches: Iterable[pa.Table], file: BinaryIO) -> None:
    for index, batch in enumerate(batches):
        cells = pa.table([_cells(column) for column in batch.columns], batch.column_names)
        csv.write_csv(cells, file, csv.WriteOptions(include_header=index == 0))


def write_json_lines(rows: Iterable[Row], file: BinaryIO) -> None:
    file.writelines(f"{_encode(row)}\n".encode() for row in rows)


def plain_rows(batches: Iterable[pa.Table]) -> Iterable[Row]:
    for batch in batches:
        finite = pa.table([_finite(column) for column in batch.columns], batch.column_names)
        yield from finite.to_pylist(maps_as_pydicts="strict")


def _cells(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    if pa.types.is_nested(column.type):
        values = column.combine_chunks().to_pylist(maps_as_pydicts="strict")
        column = pa.array([None if value is None else _encode(value) for value in values], pa.string())
    return (
        pc.replace_substring_regex(column, FORMULA, r"\1'\2") if pa.types.is_string(column.type) else column
    )


def _finite(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """JSON has no NaN."""
    return pc.if_else(pc.is_finite(column), column, None) if pa.types.is_floating(column.type) else column


def _as_text(value: Any) -> str:
    return value.isoformat() if isinstance(value, date) else base64.b64encode(value).decode()


_encode = json.JSONEncoder(default=_as_text).encode
