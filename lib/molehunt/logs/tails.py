"""Last lines with no line ending, which may be whole or still being written.

Nothing in a file tells which. So the line is taken as it stands and remembered, by hashes alone. If a
later ingest meets a longer line that starts with it, the row that it gave is withdrawn.
"""

from collections.abc import Iterator, Mapping
from datetime import date, datetime
from hashlib import sha256
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ConfigDict

from molehunt.logs.header import Layout
from molehunt.logs.records import Block
from molehunt.logs.repeats import identity
from molehunt.logs.times import TIME

KEY_SEPARATOR = "\x1f"


class Tail(BaseModel):
    model_config = ConfigDict(frozen=True)

    source: str
    month: date | None  # Next month's directory has much the same lines, and continues none of them.
    offset: int
    length: int
    line: str  # Its hash.
    table: str  # Where it went.
    key: str  # The hash of that row's key.
    time: datetime | None

    @classmethod
    def of(cls, layout: Layout, offset: int, line: bytes, table: str, row: Mapping[str, Any]) -> "Tail":
        line = line.rstrip(b"\r\n")
        return cls(
            source=layout.source.name,
            month=layout.month,
            offset=offset,
            length=len(line),
            line=sha256(line).hexdigest(),
            table=table,
            key=_key(table, row),
            time=row.get("time"),
        )

    def may_be_in(self, layout: Layout) -> bool:
        return (self.source, self.month) == (layout.source.name, layout.month)

    def is_cut_from(self, line: bytes) -> bool:
        is_longer = len(line.rstrip(b"\r\n")) > self.length
        return is_longer and sha256(line[: self.length]).hexdigest() == self.line


def hashed_columns(table: str) -> list[str]:
    return [name for name in identity(table) if name != "time"]


def _key(table: str, row: Mapping[str, Any]) -> str:
    return sha256(KEY_SEPARATOR.join(str(row[name]) for name in hashed_columns(table)).encode()).hexdigest()


def completed(tails: list[Tail], block: Block, rows: pa.Table) -> Iterator[Tail]:
    """Those that go on in this block: at the same place, or anywhere as the same event."""
    unreadable = {line.offset: line.text for line in block.unreadable}
    places = np.searchsorted(block.offsets, [tail.offset for tail in tails]).tolist()
    for tail, at in zip(tails, places, strict=True):
        is_record = at < len(block.offsets) and block.offsets[at] == tail.offset
        if tail.is_cut_from(block.texts[at].as_py() if is_record else unreadable.get(tail.offset, b"")):
            yield tail
    if events := {(tail.time, tail.key): tail for tail in tails if tail.time}:
        same_time = pc.is_in(rows["time"], pa.array([time for time, _ in events], TIME)).combine_chunks()
        for row, line in zip(rows.filter(same_time).to_pylist(), block.texts.filter(same_time), strict=True):
            earlier = events.get((row["time"], _key("events", row)))
            if earlier and earlier.is_cut_from(line.as_py()):
                yield earlier
