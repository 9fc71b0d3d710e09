"""`run` and `nightly`: the steps in order, in one Spark session."""

import json
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from typing import Any

from molehunt.errors import InputError, MolehuntError
from molehunt.settings import Settings
from molehunt.steps.features import batch_by_day, features
from molehunt.steps.ingest import ingest
from molehunt.steps.quality import failed_days, quality, stop_if_failed
from molehunt.steps.registry import usable_model
from molehunt.steps.report import report
from molehunt.steps.score import score, score_days, unscored_days
from molehunt.storage.lake import Lake

log = logging.getLogger(__name__)

Summary = dict[str, Any]


def run(lake: Lake, settings: Settings, summary: Summary, logs: str, answers: str | None) -> None:
    """Fills `summary` as it goes, so that a stopped run can still say what it did."""
    # A night has no use for the learners, which take seconds to import.
    from molehunt.steps.augment import augment
    from molehunt.steps.candidates import named_parts
    from molehunt.steps.train import train

    named_parts(settings)  # Refuses mistyped names before anything is written.
    with _on_record(lake, "run", summary):
        summary["ingest"] = ingest(lake, settings, logs, answers)
        summary["features"] = features(lake, settings)
        summary["quality"] = quality(lake, settings, history=True)
        stop_if_failed(lake)
        summary["augment"] = augment(lake, settings)
        summary["train"] = train(lake, settings)
        summary["score"] = score(lake, settings)
        summary["report"] = report(lake, settings)


def nightly(lake: Lake, settings: Settings, summary: Summary, logs: str, day: date | None) -> None:
    today = settings.site.today()
    if day and day >= today:
        raise InputError(f"{day} has not ended in {settings.site.timezone}: run this after midnight there.")
    model = usable_model(lake, settings)
    with _on_record(lake, "nightly", summary):
        summary["ingest"] = ingest(lake, settings, logs)
        summary["features"] = features(lake, settings)
        summary["quality"] = quality(lake, settings, until=day)
        passed = set(lake.collect("checks").day) - failed_days(lake).keys()
        if day:  # Days that a late file has touched are still scored again.
            passed &= {day, *batch_by_day(lake, "scores")}
        ready = [unscored for unscored in unscored_days(lake) if unscored in passed and unscored < today]
        summary["score"] = score_days(lake, settings, model, ready)
        summary["report"] = report(lake, settings)
        stop_if_failed(lake, only=day)


@contextmanager
def _on_record(lake: Lake, command: str, summary: Summary) -> Iterator[None]:
    started_at, clock = datetime.now(UTC), time.monotonic()

    def note(status: int) -> None:
        run = {"started_at": started_at, "seconds": time.monotonic() - clock, "command": command}
        lake.append("runs", [run | {"status": status, "summary": json.dumps(summary, default=str)}])

    try:
        yield
    except MolehuntError as failure:
        if summary:  # Refused input changes nothing, not even this table.
            note(failure.exit_status)
        raise
    note(0)
