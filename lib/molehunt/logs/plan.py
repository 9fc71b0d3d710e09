"""Deciding what to read: which files are new, from which byte, and in which tasks."""

import math
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import pairwise
from typing import Any, NamedTuple

from molehunt.logs.checksums import Checksum, is_intact
from molehunt.logs.files import ARCHIVE, IN_ARCHIVE, PEEK_BYTES, File, as_utf8, is_hidden, is_utf8, list_files
from molehunt.logs.header import check_settings
from molehunt.logs.reader import Context, Report, Split, peek, read_split
from molehunt.logs.refusals import refuse_bad_start
from molehunt.settings import Logs, Settings

COMPRESSED_COST = 10  # Of a byte, against a plain one.
FILE_COST = 256 << 10
# Starting a Python task costs a fifth of a second, so a large delivery's splits share one.
MAX_SPLITS_A_TASK, TASKS_A_CORE = 8, 16


class Signature(NamedTuple):
    """A file's state when it was read, as the ledger keeps it."""

    size: int
    modified: int
    settings: str  # A digest of those that decide what is rejected.
    checksums: str = ""  # Of the bytes that were read, if it can be read from the middle.
    resume: int = 0  # Where to go on from once it has grown.

    def __str__(self) -> str:
        return ":".join(map(str, self))

    @classmethod
    def parse(cls, text: str) -> "Signature":
        size, modified, settings, checksums, resume = text.split(":")
        return cls(int(size), int(modified), settings, checksums, int(resume))

    def after(self, reports: list[Report]) -> "Signature":
        """Takes those of the file's splits, in order."""
        unsure = [report.unsure_from for report in reports if report.unsure_from is not None]
        checksums = filter(None, [self.checksums, *(report.checksum for report in reports)])
        return self._replace(
            checksums=",".join(map(str, checksums)), resume=min(unsure, default=reports[-1].end)
        )


@dataclass
class Plan:
    splits: list[Split] = field(default_factory=list)
    signatures: dict[str, Signature] = field(default_factory=dict)  # Of the files to read.
    unchanged: dict[str, str] = field(default_factory=dict)  # File to source.
    skipped: list[str] = field(default_factory=list)


def plan_delivery(location: str, ledger: Iterable[Mapping[str, Any]], settings: Settings) -> Plan:
    check_settings(settings.logs)
    history: dict[str, list[Mapping[str, Any]]] = {}
    for entry in sorted(ledger, key=lambda entry: entry["batch"]):
        history.setdefault(container(entry["file"]), []).append(entry)
    files = list_files(location)
    whole = Plan()
    # On an object store the time goes in waiting for each file's first bytes.
    with ThreadPoolExecutor(8) as pool:
        for part in pool.map(lambda file: _plan_file(file, history.get(file.uri, []), settings), files):
            whole.splits += part.splits
            whole.signatures |= part.signatures
            whole.unchanged |= part.unchanged
            whole.skipped += part.skipped
    return whole


def container(uri: str) -> str:
    """The archive that a file is in, or else the file."""
    outer = uri.partition(IN_ARCHIVE)[0]
    return outer if ARCHIVE.search(outer) else uri


def _plan_file(file: File, history: list[Mapping[str, Any]], settings: Settings) -> Plan:
    logs = settings.logs
    now = Signature(file.size, file.modified, _digest_of_settings(logs))
    before = Signature.parse(history[-1]["signature"]) if history else None
    if before and before.settings != now.settings and any(entry["rejects"] for entry in history):
        before = None  # The new settings may rescue its rejected lines.
    if before and (before.size, before.modified) == (now.size, now.modified):
        return Plan(unchanged={entry["file"]: entry["source"] for entry in history})
    if file.is_archive and not is_hidden(file.name):
        return Plan([Split(file)], {file.uri: now})
    layout, _ = peek(file.name, file.uri, as_utf8(file.chunks(PEEK_BYTES), logs.encoding, file.uri), settings)
    if layout is None:
        return Plan(skipped=[file.uri])
    if file.is_compressed or not is_utf8(logs.encoding):
        return Plan([Split(file)], {file.uri: now})
    start = layout.start
    readings = (Signature.parse(entry["signature"]).checksums for entry in reversed(history))
    if before and before.size < file.size and is_intact(file, readings):
        start = max(start, before.resume)
    else:
        now = now._replace(checksums=str(Checksum.of(file, 0, start)))
        if file.size > logs.split_bytes:
            *_, first = read_split(Split(file, layout, start, start + 16 * PEEK_BYTES), Context(settings))
            assert isinstance(first, Report)
            refuse_bad_start(first, logs)
    count = max(1, math.ceil((file.size - start) / logs.split_bytes))
    cuts = [start + (file.size - start) * part // count for part in range(count + 1)]
    splits = [Split(file, layout, first, last, is_aligned=first == start) for first, last in pairwise(cuts)]
    return Plan(splits, {file.uri: now})


def _digest_of_settings(logs: Logs) -> str:
    deciding = {"encoding", "columns", "activities", "max_line_bytes", "max_recipients"}
    return sha256(logs.model_dump_json(include=deciding).encode()).hexdigest()[:12]


def misaligned(splits: list[Split], reports: Mapping[int, list[Report]]) -> dict[int, Split]:
    """Splits that began inside a record with line breaks, each set to begin where that record ends."""
    again: dict[int, Split] = {}
    doubtful = False
    for at, split in enumerate(splits):
        if at == 0 or split.file.uri != splits[at - 1].file.uri:
            doubtful = False
            continue
        previous = reports[at - 1][0]
        doubtful |= previous.refusal is not None and at - 1 not in again
        if not doubtful and at - 1 not in again and reports[at][0].start != previous.end:
            again[at] = replace(split, start=previous.end, is_aligned=True)
    return again


def bundle(splits: Mapping[int, Split], split_bytes: int, cores: int) -> list[dict[int, Split]]:
    """Tasks, the longest first, with several splits sharing one."""
    costs = {at: _cost(split) for at, split in splits.items()}
    a_core = sum(costs.values()) / cores
    room = min(max(split_bytes, a_core / TASKS_A_CORE), MAX_SPLITS_A_TASK * split_bytes, a_core)
    tasks: list[dict[int, Split]] = []
    filled = math.inf
    for at in sorted(costs, key=costs.__getitem__, reverse=True):
        if filled + costs[at] > max(room, 4 * FILE_COST):
            tasks.append({})
            filled = 0
        tasks[-1][at] = splits[at]
        filled += costs[at]
    return tasks


def _cost(split: Split) -> float:
    size = min(split.stop, split.file.size) - split.start
    return FILE_COST + size * (COMPRESSED_COST if split.file.is_compressed else 1)
