"""Scores and the analysts' decisions become cases."""

import logging
from collections import Counter
from datetime import date
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from molehunt.errors import InputError
from molehunt.report.scenarios import scenario
from molehunt.settings import Settings
from molehunt.steps.privacy import pseudonyms
from molehunt.storage.lake import Lake
from molehunt.triage.cases import Case, build_cases, to_review
from molehunt.triage.decisions import Decisions
from molehunt.triage.risk import NOTABLE

log = logging.getLogger(__name__)

QUEUE_COLUMNS = ["case", "user", "risk", "status", "watched", "opened", "last_day", "scenario", "reason"]


def update_alerts(lake: Lake, settings: Settings) -> dict[str, int]:
    lake.require("scores", "score")
    names = pseudonyms(lake, settings)
    previous = read_cases(lake)
    scores = notable_scores(lake).select("user", "day", "score", "scenario", "uncertainty", "reasons")
    today = last_scored_day(lake) or date.min
    cases = build_cases(
        scores.toArrow().to_pylist(), read_decisions(lake), previous, today, settings.alerts, names.case
    )
    known = {case.id: case for case in previous}
    if known != {case.id: case for case in cases} or not lake.has("alerts"):
        lake.overwrite("alerts", [case.model_dump() for case in cases])
    statuses = Counter(case.status for case in cases)
    new = sum(case.id not in known for case in cases)
    log.info("Cases: %d open, %d new, %d in all", statuses["open"], new, len(cases))
    return {"cases": len(cases), "new cases": new, "open cases": statuses["open"]}


def queue(lake: Lake, settings: Settings, limit: int = 10) -> pd.DataFrame:
    """Open cases, worst first; then, if there is room, the latest that lapsed with no verdict."""
    if limit < 1:
        raise InputError(f"The limit must be 1 or more, not {limit}.")
    lake.require("alerts", "score")
    names = pseudonyms(lake, settings)
    cases = to_review(read_cases(lake), read_decisions(lake), last_scored_day(lake) or date.min)
    rows = [
        (
            *(case.id, names.user(case.user), round(case.risk), case.status, case.watched),
            *(case.day, case.last_day, scenario(case.scenario).name, next(iter(case.reasons), "")),
        )
        for case in cases[:limit]
    ]
    return pd.DataFrame(rows, columns=QUEUE_COLUMNS)


def last_scored_day(lake: Lake) -> date | None:
    """The lake's own today, which for historical data is long ago."""
    return lake.read("scores").agg(F.max("day")).collect()[0][0] if lake.has("scores") else None


def notable_scores(lake: Lake) -> DataFrame:
    return lake.read("scores").where(F.col("score") >= NOTABLE)


def read_cases(lake: Lake) -> list[Case]:
    return [Case(**row) for row in read_rows(lake, "alerts")]


def read_decisions(lake: Lake) -> Decisions:
    return Decisions(read_rows(lake, "actions"))


def read_rows(lake: Lake, table: str) -> list[dict[str, Any]]:
    """A small table in Python's own types, with None where pandas has NaN."""
    return pa.Table.from_pandas(lake.collect(table)).to_pylist() if lake.has(table) else []
