"""Finding a file's header, and matching its columns to a source's."""

import codecs
import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import islice

from molehunt.catalog.sources import Source, sources
from molehunt.errors import InputError
from molehunt.settings import Logs

DELIMITERS = ",;\t|"
MAX_TITLE_LINES = 50
MAY_BE_ABSENT = ("id", "pc")


@dataclass(frozen=True)
class Layout:
    source: Source
    delimiter: str
    width: int
    positions: dict[str, int]  # By the source's column.
    header: bytes
    start: int  # Of the data.
    month: date | None

    @property
    def ends_lines_with_cr(self) -> bool:
        return self.header.endswith(b"\r")


def plain(word: str) -> str:
    """Case, spaces and punctuation don't tell two headers, or two activities, apart."""
    return re.sub(r"[\W_]+", "", word.casefold())


def check_settings(logs: Logs) -> None:
    try:
        "".encode(logs.encoding)
    except LookupError:
        raise InputError(f"logs.encoding cannot be {logs.encoding!r}: use a name such as cp1252.") from None
    for setting in ("files", "columns", "activities"):
        _check_known(f"logs.{setting}", "source", list(getattr(logs, setting)), list(sources()))
    for name, mapping in logs.columns.items():
        _check_known(f"logs.columns.{name}", "column", list(mapping), list(sources()[name].columns))
    for name, mapping in logs.activities.items():
        ours = [word.lower() for word in mapping.values()]
        _check_known(f"logs.activities.{name}", "activity", ours, list(sources()[name].activities))


def _check_known(setting: str, noun: str, given: list[str], known: list[str]) -> None:
    for word in given:
        if word not in known:
            raise InputError(f"{setting} names the unknown {noun} {word!r}: choose from {', '.join(known)}.")


def read_layout(head: bytes, uri: str, candidates: list[Source], logs: Logs) -> Layout:
    """`head` is the start of the file."""
    closest: tuple[int, list[str]] = (0, [])
    for source in candidates:
        for start, line, delimiter, cells in _possible_headers(head):
            positions, missing = _match(cells, source, logs, uri)
            if not missing:
                first = min(_rows_above(head[:start], delimiter, len(cells)), default=start + len(line))
                month = _month(uri) if source.monthly else None
                return Layout(source, delimiter, len(cells), positions, line, first, month)
            if source is candidates[0] and len(positions) > closest[0]:
                closest = (len(positions), missing)
    name = candidates[0].name
    if b"\0" in head:
        raise InputError(
            f"{uri} is binary, or not {logs.encoding} text: export it as CSV, or set logs.encoding."
        )
    if missing := closest[1]:
        raise InputError(
            f"{uri} has no column {' or '.join(missing)}: name yours in logs.columns.{name}, "
            "or move the file away if it is not such a log."
        )
    raise InputError(
        f"{uri} has no header of {name} columns ({', '.join(candidates[0].columns)}): "
        f"add one, or name yours in logs.columns.{name}."
    )


def _lines(head: bytes) -> Iterator[tuple[int, bytes]]:
    start = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0
    for line in islice(head[start:].splitlines(keepends=True), MAX_TITLE_LINES + 1):
        yield start, line
        start += len(line)


def _cells(line: bytes, delimiter: str) -> list[str]:
    text = line[: csv.field_size_limit()].decode(errors="replace")
    return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))


def _possible_headers(head: bytes) -> Iterator[tuple[int, bytes, str, list[str]]]:
    for start, line in _lines(head):
        if b"\0" not in line:
            for delimiter in DELIMITERS:
                yield start, line, delimiter, _cells(line, delimiter)


def _rows_above(title: bytes, delimiter: str, width: int) -> Iterator[int]:
    """Sorting a file can move its header down among the rows, which are then no title."""
    for start, line in _lines(title):
        cells = _cells(line, delimiter)
        if len(cells) == width and sum(map(bool, cells)) > max(width // 2, 3):
            yield start


def _match(cells: list[str], source: Source, logs: Logs, uri: str) -> tuple[dict[str, int], list[str]]:
    """Where each column is, and those that must be there and are not."""
    names = [plain(cell) for cell in cells]
    mapped = logs.columns.get(source.name, {})
    positions, missing = {}, []
    for column, field in source.columns.items():
        theirs = mapped.get(column)
        found = [name for name in (plain(theirs or ""), plain(column)) if name and name in names]
        if found:
            positions[column] = names.index(found[0])
        elif theirs:
            missing.append(theirs)
        elif field.need != "nothing" and not (theirs == "" and column in MAY_BE_ABSENT):
            missing.append(column)
    twice = [cells[at] for at in positions.values() if names.count(names[at]) > 1]
    if twice and not missing:
        raise InputError(f"{uri} has two columns named {twice[0].strip()}: rename or remove one.")
    return positions, missing


def _month(uri: str) -> date:
    for part in reversed(uri.split("/")[-2:]):
        if found := re.search(r"(?<!\d)((?:19|20)\d\d)[-_. ]?(0[1-9]|1[0-2]|[1-9](?!\d))", part):
            return date(int(found[1]), int(found[2]), 1)
    raise InputError(f"The name of {uri} does not say which month it covers: name it like 2010-01.csv.")
