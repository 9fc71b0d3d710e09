"""Reading one split of a delivery: what a Spark task does, with no Spark in it."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from molehunt.errors import InputError
from molehunt.logs.blobs import by_day
from molehunt.logs.checksums import Checksum
from molehunt.logs.erased import Erased
from molehunt.logs.files import IN_ARCHIVE, PEEK_BYTES, File, as_utf8, likely_sources
from molehunt.logs.header import Layout, read_layout
from molehunt.logs.labels import Sighting, sightings
from molehunt.logs.records import Block, Cutter, Unreadable, skip_line
from molehunt.logs.rows import RowMaker
from molehunt.logs.tails import Tail, completed
from molehunt.logs.times import DateOrderError
from molehunt.settings import Settings

PIECE_ROWS = 250_000
UNSURE = -1
HOPELESS_LINES = 1000
FLOOD_LINES = 200_000  # Of rejects in one task, after which their share is judged at once.
REJECT_CHARACTERS = 2000
BLANK = re.compile(rb'(?:[\s,;|"\x1a]|\xef\xbb\xbf)*+')


@dataclass(frozen=True)
class Context:
    settings: Settings
    erased: Erased = field(default_factory=Erased)
    tails: list[Tail] = field(default_factory=list)
    sought: pa.Table | None = None  # Labels to look out for.


@dataclass(frozen=True)
class Split:
    """The records that start in a range of bytes. With no layout, a whole file read as one stream."""

    file: File
    layout: Layout | None = None
    start: int = 0
    stop: float = math.inf
    is_aligned: bool = True  # A record is known to start at `start`.


class Piece(NamedTuple):
    table: str
    day: date
    file: str
    rank: int  # Its order in the file, or UNSURE.
    rows: pa.Table


class Report(BaseModel):
    """What was met in a split, or in one file of an archive."""

    file: str
    size: int
    source: str | None = None  # None if it was skipped.
    refusal: str | None = None
    start: int = 0
    end: int = 0
    unsure_from: int | None = None
    checksum: Checksum | None = None
    lines: int = 0
    rejects: int = 0
    first_reject: str | None = None
    days: Counter[date] = Counter()
    mails: int = 0
    own_mails: int = 0
    sightings: list[Sighting] = []
    tail: Tail | None = None
    completed: set[Tail] = set()

    @property
    def is_hopeless(self) -> bool:
        return self.rejects == self.lines >= HOPELESS_LINES


def read_split(split: Split, context: Context) -> Iterator[Piece | Report]:
    file = split.file
    report = Report(file=file.uri, size=file.size)
    try:
        if split.layout:
            yield from _read_range(split, split.layout, report, context)
        elif not file.is_archive:
            yield from _read_stream(file.name, file.chunks(), report, context)
        else:
            for name, size, chunks in file.members():
                member = Report(file=file.uri + IN_ARCHIVE + name, size=size)
                yield from _read_stream(name, chunks, member, context)
                yield member
            return
    except InputError as error:
        report.refusal = str(error)
    yield report


def too_many_rejects(file: str, rejects: int, lines: int, example: str | None) -> InputError:
    return InputError(
        f"{rejects:,} of {lines:,} lines of {file} cannot be read ({example}): "
        "mend the file or the settings, or raise logs.max_rejected_share."
    )


def peek(name: str, uri: str, chunks: Iterator[bytes], settings: Settings) -> tuple[Layout | None, bytes]:
    """The layout, or None for a file to skip, and the bytes that were read to find it."""
    candidates = likely_sources(name, settings.logs)
    head = b""
    while candidates and len(head) < PEEK_BYTES and (chunk := next(chunks, None)) is not None:
        head += chunk
    if BLANK.fullmatch(head) and len(head) < PEEK_BYTES:
        return None, head
    return read_layout(head[:PEEK_BYTES], uri, candidates, settings.logs), head


def _read_stream(name: str, chunks: Iterator[bytes], report: Report, context: Context) -> Iterator[Piece]:
    chunks = as_utf8(chunks, context.settings.logs.encoding, report.file)
    layout, head = peek(name, report.file, chunks, context.settings)
    if layout:
        report.start = layout.start
        chunks = _with_newlines(chain([head[layout.start :]], chunks), layout)
        for piece in Reader(layout, report, context).read(chunks, math.inf):
            if report.is_hopeless and context.settings.logs.max_rejected_share < 1:
                return  # Its report will have it refused.
            yield piece


def _read_range(split: Split, layout: Layout, report: Report, context: Context) -> Iterator[Piece]:
    report.start = split.start if split.is_aligned else split.start - 1
    report.checksum = Checksum(report.start, report.start)
    chunks = _with_newlines(report.checksum.over(split.file.between(report.start, int(split.stop))), layout)
    if not split.is_aligned:
        skipped, rest = skip_line(chunks)
        report.start += skipped
        chunks = chain([rest or b""], chunks)
    yield from Reader(layout, report, context).read(chunks, split.stop)


def _with_newlines(chunks: Iterator[bytes], layout: Layout) -> Iterator[bytes]:
    return (chunk.replace(b"\r", b"\n") for chunk in chunks) if layout.ends_lines_with_cr else chunks


class Reader:
    """Turns one file's bytes into pieces, and fills in its report."""

    def __init__(self, layout: Layout, report: Report, context: Context) -> None:
        self._layout, self._report, self._context = layout, report, context
        self._source = layout.source
        self._maker = RowMaker(layout, context.settings)
        self._tails = [tail for tail in context.tails if tail.may_be_in(layout)]
        self._header = layout.header.rstrip(b"\r\n")
        report.source, report.end = layout.source.name, report.start

    def read(self, chunks: Iterator[bytes], stop: float) -> Iterator[Piece]:
        report = self._report
        cutter = Cutter(self._layout, self._context.settings.logs.max_line_bytes)
        waiting: list[pa.Table] = []
        for block in cutter.blocks(chunks, report.start, stop):
            report.end, report.unsure_from = block.end, block.unsure_from
            rows, rejects = self._sort_out(block)
            if rejects:
                self._refuse_flood()
                yield from self._pieces("rejects", [pa.Table.from_pylist(rejects)], block.end)
            if block.unterminated:
                # Any whole line is a better witness than one that may be cut.
                yield from self._pieces(self._source.table, [rows], UNSURE)
                continue
            waiting.append(rows)
            if sum(map(len, waiting)) >= PIECE_ROWS:
                yield from self._pieces(self._source.table, waiting, block.end)
                waiting = []
        if waiting:
            yield from self._pieces(self._source.table, waiting, report.end)

    def _sort_out(self, block: Block) -> tuple[pa.Table, list[dict]]:
        rows, faults = self._make_rows(block)
        if self._tails:
            self._report.completed.update(completed(self._tails, block, rows))
        faulty = [
            Unreadable(int(block.offsets[at]), why, block.texts[at].as_py()) for at, why in faults.items()
        ]
        bad = [line for line in sorted(block.unreadable + faulty) if self._is_data(line.text)]
        keep = np.ones(len(rows), bool)
        keep[list(faults)] = False
        if self._source.table != "events":  # A header among events fails by its date.
            keep &= [self._is_data(text) for text in block.texts.to_pylist()] or True
        rows = rows if keep.all() else rows.filter(keep)
        self._report.lines += len(rows) + len(bad)

        erased = self._context.erased
        bad = [line for line in bad if not erased.are_named_in(_text(line))]
        rejects = [self._reject(line) for line in bad]
        self._report.rejects += len(bad)
        if bad and not self._report.first_reject:
            self._report.first_reject = f"at byte {bad[0].offset:,}, {bad[0].reason}"
        if block.unterminated:
            if bad and bad[-1].offset + len(bad[-1].text) > block.end:
                self._note_tail(bad[-1].offset, bad[-1].text, "rejects", rejects[-1:])
            elif len(keep) and keep[-1] and block.offsets[-1] + len(block.texts[-1].as_py()) > block.end:
                last = erased.remove_from(self._source.table, rows[-1:]).to_pylist()
                self._note_tail(int(block.offsets[-1]), block.texts[-1].as_py(), self._source.table, last)
        return erased.remove_from(self._source.table, rows), rejects

    def _refuse_flood(self) -> None:
        """A bad line costs far more than a good one, so a file that turns bad is not read to its end."""
        report, share = self._report, self._context.settings.logs.max_rejected_share
        if report.rejects > max(FLOOD_LINES, share * report.lines):
            raise too_many_rejects(report.file, report.rejects, report.lines, report.first_reject)

    def _make_rows(self, block: Block) -> tuple[pa.Table, dict[int, str]]:
        try:
            return self._maker.make(block.fields)
        except DateOrderError as error:
            order = self._context.settings.logs.date_order
            other = "day-first" if order == "month-first" else "month-first"
            raise InputError(
                f"{self._report.file} has the date {error.text}, which cannot be {order}: "
                f"set logs.date_order={other} if that is how its dates are written."
            ) from None

    def _is_data(self, line: bytes) -> bool:
        """Files that were joined together repeat their header."""
        return not (BLANK.fullmatch(line) or line.rstrip(b"\r\n").endswith(self._header))

    def _reject(self, line: Unreadable) -> dict:
        place = {"file": self._report.file, "offset": line.offset, "source": self._source.name}
        return place | {"reason": line.reason, "text": _text(line)}

    def _note_tail(self, offset: int, line: bytes, table: str, rows: list[dict]) -> None:
        for row in rows:
            self._report.tail = Tail.of(self._layout, offset, line, table, row)

    def _pieces(self, table: str, parts: list[pa.Table], rank: int) -> Iterator[Piece]:
        rows = pa.concat_tables(parts).combine_chunks()
        if table == "events":
            self._survey(rows)
        for day, piece in by_day(rows):
            if table == "events":
                self._report.days[day] += len(piece)
            yield Piece(table, day, self._report.file, rank, piece)

    def _survey(self, events: pa.Table) -> None:
        """Notes what the driver must know before it writes anything."""
        if self._context.sought:
            self._report.sightings += sightings(events, self._context.sought)
        if "sender" in events.column_names:
            senders = events["sender"].filter(pc.equal(events["activity"], "send")).drop_null()
            domains = "|".join(map(re.escape, self._context.settings.site.mail_domains))
            self._report.mails += len(senders)
            own = pc.match_substring_regex(senders, f"[@.](?:{domains})$")
            self._report.own_mails += pc.sum(own, min_count=0).as_py()


def _text(line: Unreadable) -> str:
    text = line.text[: 4 * REJECT_CHARACTERS].decode(errors="backslashreplace")
    return text.rstrip("\r\n")[:REJECT_CHARACTERS]
