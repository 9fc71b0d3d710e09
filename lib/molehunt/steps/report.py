"""Gathers what the report shows, under pseudonyms, and puts the pages in place."""

import json
import logging
import re
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pyspark.sql import Window
from pyspark.sql import functions as F

from molehunt.report.pages import MAX_CASE_PAGES, write_pages
from molehunt.report.publishing import download, publish
from molehunt.report.scenarios import scenario
from molehunt.report.views import CaseView, Detail, Report, Row, Ruling, ScoredDay
from molehunt.settings import Settings
from molehunt.steps.alerts import notable_scores, read_cases, read_decisions, read_rows
from molehunt.steps.export import writing_to
from molehunt.steps.privacy import pseudonyms
from molehunt.storage.files import Location
from molehunt.storage.lake import Lake
from molehunt.triage.cases import Case, grouped, in_working_order, to_review
from molehunt.triage.decisions import Decision
from molehunt.triage.pseudonyms import Pseudonyms, domains
from molehunt.triage.redaction import redact
from molehunt.triage.risk import Risk

log = logging.getLogger(__name__)

CONTEXT = timedelta(28)  # Of risk shown before and after a case.
MAX_EVENTS = 300  # A case and source.
RECENT_CHECKS = 30
DATA_DOCS = "quality"


def report(lake: Lake, settings: Settings, out: str | None = None) -> dict[str, Any]:
    lake.require("alerts", "score")
    home = lake.root / "report"
    target = Location(lake.spark, str(out)) if out else home
    content = _gather(lake, settings)
    with TemporaryDirectory(prefix="molehunt-report-") as scratch:
        built = Path(scratch)
        if (lake.root / DATA_DOCS / "index.html").exists():
            content.data_docs = f"../{DATA_DOCS}/index.html"
            if target.uri != home.uri:  # Its readers may have no access to the lake.
                download(lake.root / DATA_DOCS, built / DATA_DOCS)
                content.data_docs = f"{DATA_DOCS}/index.html"
        write_pages(content, settings, built)
        with writing_to(target):
            publish(built, target)
    log.info("Wrote the report to %s", target)
    return {"report": str(target / "index.html"), "case_pages": min(len(content.cases), MAX_CASE_PAGES)}


def _gather(lake: Lake, settings: Settings) -> Report:
    names, decisions = pseudonyms(lake, settings), read_decisions(lake)
    today, people = lake.read("scores").groupBy("day").count().orderBy(F.desc("day")).first() or (None, 0)
    now = today or date.min
    cases = in_working_order(read_cases(lake))
    queue = to_review(cases, decisions, now)
    views = {case.id: _view(case, decisions.verdicts.get(case.id), names) for case in cases}

    paged = cases[:MAX_CASE_PAGES]
    risk = Risk(settings.alerts.half_life_days, decisions)
    scores, events = _scores(lake, paged), _peak_events(lake, paged, settings, names)
    for case in paged:
        rows = scores.get(case.user, [])
        evidence = list(risk.accumulate({key: row[key] for key in ("user", "day", "score")} for row in rows))
        last = max(min(case.last_day + CONTEXT, now), case.last_day)
        views[case.id].detail = Detail(
            risk.curve(evidence, case.first_day - CONTEXT, last),
            sorted(ScoredDay(*(row[key] for key in ScoredDay._fields)) for row in rows),
            events.get((case.user, case.peak_day), []),
        )

    models = lake.read("models").select("id", "created_at", "recipe", "supervised", "promoted", "metrics")
    generators = lake.read("generators").where(F.col("split") == "all").select("method", "fidelity")
    fidelity = sorted(generators.collect()) if lake.has("generators") else []
    return Report(
        today=today,
        people_scored=people,
        pseudonymised=names.enabled,
        cases=list(views.values()),
        queue=[views[case.id] for case in queue],
        watchlist=[_ruling(decision, names) for decision in decisions.standing("watch", now)],
        suppressions=[_ruling(decision, names) for decision in decisions.standing("suppress", now)],
        models=models.toArrow().to_pylist(),
        fidelity={method: json.loads(figures or "{}") for method, figures in fidelity},
        checks=_recent_checks(lake),
    )


def _view(case: Case, verdict: Decision | None, names: Pseudonyms) -> CaseView:
    name, story = scenario(case.scenario)
    return CaseView(
        **case.model_dump(exclude={"user", "scenario"}),
        user=names.user(case.user),
        first_day=case.first_day,
        scenario=name,
        story=story,
        verdict=_ruling(verdict, names) if verdict else None,
    )


def _ruling(decision: Decision, names: Pseudonyms) -> Ruling:
    until = None if decision.last_day == date.max else decision.last_day
    by, note = (None, None) if names.enabled else (decision.by, decision.note)
    return Ruling(names.user(decision.user), decision.at, until, by, note)


def _scores(lake: Lake, cases: Sequence[Case]) -> dict[str, list[Row]]:
    theirs = notable_scores(lake).where(F.col("user").isin([case.user for case in cases]))
    return grouped(theirs.select("user", *ScoredDay._fields).toArrow().to_pylist(), lambda row: row["user"])


def _peak_events(
    lake: Lake, cases: Sequence[Case], settings: Settings, names: Pseudonyms
) -> dict[tuple[str, date], list[Row]]:
    """Of a very busy day, takes each hour's and host's first event before any second, listed sites first."""
    if not cases:
        return {}
    events = lake.read("events").where(
        F.col("day").isin([case.peak_day for case in cases])
        & F.col("user").isin([case.user for case in cases])  # Spares most rows the costlier test.
        & F.concat_ws(" ", "day", "user").isin([f"{case.peak_day} {case.user}" for case in cases])
    )
    kinds = {host: kind for kind, hosts in settings.site.categories.items() for host in hosts}
    is_listed = F.col("host").rlike(rf"(^|\.)({'|'.join(map(re.escape, kinds))})$")
    preference = [F.col("repeat"), is_listed.desc(), F.col("activity") == "visit", F.xxhash64("id", "time")]
    source = Window.partitionBy("user", "day", "source")
    alike = Window.partitionBy("user", "day", "source", F.hour("time"), "host", "activity", "pc")
    chosen = (
        events.repartition("user", "day", "source")
        .withColumn("repeat", F.row_number().over(alike.orderBy("time", "id")))
        .withColumn("total", F.count("*").over(source))
        .withColumn("place", F.row_number().over(source.orderBy(*preference)))
        .where(F.col("place") <= MAX_EVENTS)
    )
    real = chosen.toArrow()
    found: dict[tuple[str, date], list[Row]] = {}
    for event, shown in zip(real.to_pylist(), redact("events", real, names).to_pylist(), strict=True):
        derived = {
            "category": next((kinds[site] for site in domains(event["host"] or "") if site in kinds), None),
            "outside": sum(not names.is_inside(address) for address in event["recipients"] or ()),
        }
        found.setdefault((event["user"], event["day"]), []).append(shown | derived)
    return found


def _recent_checks(lake: Lake) -> list[Row]:
    accepted = [row for row in read_rows(lake, "actions") if row["action"] == "accept" and row["first_day"]]
    spans = [(row["first_day"], row["last_day"] or row["first_day"]) for row in accepted]
    recent = (
        lake.read("checks").orderBy(F.desc("day")).limit(RECENT_CHECKS).collect()
        if lake.has("checks")
        else []
    )
    return [
        check.asDict() | {"accepted": any(first <= check.day <= last for first, last in spans)}
        for check in recent
    ]
