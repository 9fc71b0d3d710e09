"""`ingest`: adds to the lake what it does not have yet."""

import logging
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from datetime import UTC, date, datetime
from functools import partial
from typing import Any

from pyspark.sql import functions as F

from molehunt.catalog.sources import sources
from molehunt.errors import InputError
from molehunt.logs.blobs import UNDATED
from molehunt.logs.erased import Erased
from molehunt.logs.files import opening_s3
from molehunt.logs.plan import Plan, container, plan_delivery
from molehunt.logs.reader import Context, Report
from molehunt.logs.refusals import refuse_unfit
from molehunt.settings import Settings
from molehunt.steps.expiry import expiry
from molehunt.steps.ingest_labels import Labeller
from molehunt.steps.ingest_parse import Delivery
from molehunt.steps.ingest_tails import read_tails, update_tails, withdraw
from molehunt.steps.ingest_write import Batches, append_new, append_nothing, on_days, update_small
from molehunt.storage import s3
from molehunt.storage.lake import Lake

log = logging.getLogger(__name__)

Entry = dict[str, Any]  # A row of the ledger.


def ingest(lake: Lake, settings: Settings, logs: str, answers: str | None = None) -> dict[str, Any]:
    """Everything that can be refused is refused before the first write."""
    ledger = lake.read("files").toArrow().to_pylist() if lake.has("files") else []
    with opening_s3(partial(s3.for_arrow, lake.spark)):
        plan = plan_delivery(logs, ledger, settings)
        erased = _erased(lake) if plan.splits or answers else Erased()
        labeller = Labeller(lake, settings, answers, erased)
    entries: list[Entry] = []
    with closing(
        Delivery(lake.spark, Context(settings, erased, read_tails(lake), labeller.sought()))
    ) as delivery:
        if plan.splits:
            size = sum(signature.size for signature in plan.signatures.values())
            log.info("Reading %s files (%s MB)", f"{len(plan.signatures):,}", f"{size / 1e6:,.1f}")
        delivery.parse(plan.splits)
        refuse_unfit(list(delivery.files.values()), settings)
        plan.skipped += [report.file for report in delivery.reports if not report.source]
        read = [report for report in delivery.reports if report.source]
        if not read and not plan.unchanged:
            raise InputError(
                f"There are no logs in {logs}: name files like logon.csv or http-2010-01-02.csv.gz, "
                "or list your own names in logs.files."
            )
        if read or answers:
            settled = max((entry["batch"] for entry in ledger), default=0)
            last = {table: lake.last_batch(table) for table in _tables()}
            batches = Batches(settled, current=max(settled, *last.values()) + 1)
            labeller.decide([seen for report in read for seen in report.sightings], settled, last["events"])
            entries = _write(lake, delivery, plan, batches) if read else []
            labeller.write()
            if entries:
                lake.append("files", entries)
            labeller.note_searched(batches.current if entries else settled)
    return _summary(entries, plan) | {
        "labels": len(labeller.labels),
        "found": sum(label.found for label in labeller.labels),
    }


def _tables() -> list[str]:
    return list(dict.fromkeys(source.table for source in sources().values()))


def _erased(lake: Lake) -> Erased:
    if not lake.has("actions"):
        return Erased()
    erasures = lake.read("actions").where(F.col("action") == "erase").select("subject", "value")
    return Erased((subject, value) for subject, value in erasures.collect())


def _write(lake: Lake, delivery: Delivery, plan: Plan, batches: Batches) -> list[Entry]:
    """Writes every row of the delivery, and returns the ledger's."""
    reports = delivery.reports
    completed = {tail for report in reports for tail in report.completed}
    update_tails(lake, add=[report.tail for report in reports if report.tail])
    withdraw(lake, completed)

    names = sorted({report.source for report in reports if report.source})
    same_source = F.col("source").isin(names)
    first_kept = expiry(lake).first_day
    days_by_file = {file: _total(part.days for part in its) for file, its in delivery.files.items()}
    days = _days_kept(_total(days_by_file.values()), first_kept)
    added, rejected = Counter[str](), Counter[str]()
    if days:
        log.info("Adding what is new among %s events of %s days", f"{days.total():,}", f"{len(days):,}")
        added = append_new(
            lake, "events", delivery.blobs("events"), days, same_source & on_days(days), batches
        )
    else:  # Two ingests at once have the same batch number, and here one of them loses.
        append_nothing(lake, "events")
    if rejects := sum(report.rejects for report in reports):
        # A rejected line is as old as the rest of its file.
        expired = [file for file, its in days_by_file.items() if max(its, default=date.max) < first_kept]
        lines = delivery.blobs("rejects").where(~F.col("file").isin(expired))
        rejected = append_new(lake, "rejects", lines, {UNDATED: rejects}, same_source, batches)
    elif not lake.has("rejects"):  # Other tools can then read it, and find it empty.
        append_nothing(lake, "rejects")
    for table in sorted({sources()[name].table for name in names} - {"events"}):
        added.update(update_small(lake, table, delivery.small_blobs(table), batches))
    update_tails(lake, remove=completed)

    shared = {"ingested_at": datetime.now(UTC), "batch": batches.current}
    return [
        _entry(reports, days_by_file[file], plan, added[file], rejected[file]) | shared
        for file, reports in delivery.files.items()
        if reports[0].source
    ]


def _total(counts: Iterable[Counter[date]]) -> Counter[date]:
    total: Counter[date] = Counter()
    for count in counts:
        total.update(count)  # `sum` would copy the total for each of thousands of files.
    return total


def _days_kept(days: Counter[date], first_kept: date) -> Counter[date]:
    kept = Counter({day: events for day, events in days.items() if day >= first_kept})
    if expired := days.total() - kept.total():
        log.warning(
            "Left out %s events from before %s, which `maintain` has expired.", f"{expired:,}", first_kept
        )
    return kept


def _entry(reports: list[Report], days: Counter[date], plan: Plan, added: int, rejected: int) -> Entry:
    file = reports[0].file
    lines = sum(report.lines for report in reports)
    if rejected:
        example = next(report.first_reject for report in reports if report.first_reject)
        log.warning("%s lines of %s went to `rejects`; %s.", f"{rejected:,}", file, example)
    return {
        "file": file,
        "source": reports[0].source,
        "size": reports[0].size,
        "signature": str(plan.signatures[container(file)].after(reports)),
        "lines": lines,
        "events": added,
        "rejects": rejected,
        "repeats": lines - added - rejected,
        "first_day": min(days, default=None),
        "last_day": max(days, default=None),
    }


def _summary(entries: list[Entry], plan: Plan) -> dict[str, Any]:
    """Counts the event logs' lines and every reject; the smaller tables' new rows are given apart."""
    added = dict.fromkeys(_tables(), 0)
    repeats = 0
    for entry in entries:
        table = sources()[entry["source"]].table
        added[table] += entry["events"]
        repeats += entry["repeats"] if table == "events" else 0
    rejects = sum(entry["rejects"] for entry in entries)
    present = {entry["source"] for entry in entries} | set(plan.unchanged.values())
    missing = [name for name, source in sources().items() if source.usual and name not in present]
    if missing:
        log.info("No files of these sources: %s", ", ".join(missing))
    if plan.skipped:
        log.warning("Skipped as empty or not named like a log (see logs.files): %s", ", ".join(plan.skipped))
    return {
        "files": len(entries),
        "unchanged": len(plan.unchanged),
        "lines": added["events"] + rejects + repeats,
        **added,
        "rejects": rejects,
        "repeats": repeats,
        "missing": missing,
        "skipped": plan.skipped,
    }
