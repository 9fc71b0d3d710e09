"""The Spark stages, timed as whole commands with their start-up. Each needs those above it to have run."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.agreement import same_events, same_features
from benchmarks.measure import Row
from benchmarks.workshop import Company, execute

YOUNG_LAKE_DAYS = 150


def _baseline(stage: str, source: Path, out: Path) -> float:
    return execute(sys.executable, "-m", "benchmarks.baselines", stage, source, out).seconds


def simulate(company: Company) -> Iterator[Row]:
    seconds = company.simulate().seconds
    size = sum(log.stat().st_size for log in company.logs.glob("*.csv"))
    yield Row("`simulate`", "", seconds, note=f"{size / 1e9:.1f} GB")


def tables(company: Company) -> Iterator[Row]:
    ingest, features = company.build()
    both, lake = ingest.seconds + features.seconds, company.lake

    out = company.fresh("spark")
    their_ingest = _baseline("ingest", company.logs, out)
    yield Row(
        "`ingest`",
        "Spark SQL",
        ingest.seconds,
        their_ingest,
        note=same_events(lake / "events", out / "events"),
    )
    their_features = _baseline("features", company.logs, out)
    note = same_features(lake / "user_days", out / "user_days")
    yield Row("`ingest` + `features`", "Spark SQL", both, their_ingest + their_features, note=note)

    out = company.fresh("duckdb")
    limit = _baseline("duckdb", company.logs, out)
    same_events(lake / "events", out / "events")
    yield Row(
        "`ingest` + `features`",
        "DuckDB",
        both,
        limit,
        note=same_features(lake / "user_days", out / "user_days.parquet"),
    )

    for tenth, users, days in (
        ("days", company.users, company.days // 10),
        ("users", company.users // 10, company.days),
    ):
        small = Company(company.work, users, days).build()
        events = f"{ingest.result['events'] / small[0].result['events']:.1f}x the events"
        peaks = [max(step.megabytes for step in steps) for steps in ((ingest, features), small)]
        note = f"{events}; driver {peaks[0]:,.0f} MB against {peaks[1]:,.0f}"
        yield Row(
            "`ingest` + `features`",
            f"ours on a tenth of the {tenth}",
            both,
            sum(s.seconds for s in small),
            note=note,
        )


def quality(company: Company) -> Iterator[Row]:
    company.fresh("lake/checks")
    ours = company.molehunt("quality").seconds
    yield Row(
        "`quality`", "expectations on Spark", ours, _baseline("quality", company.lake, company.fresh("gx"))
    )


def run(company: Company) -> Iterator[Row]:
    """What is left of `run` once the tables are built."""
    company.unlearn()
    outcome = company.molehunt("run", company.logs, "--answers", company.home / "answers")
    note = f"{outcome.result['features']['user-days']:,} user-days; driver {outcome.megabytes:,.0f} MB"
    yield Row("the rest of `run`: augment, train, score, report", "", outcome.seconds, note=note)


def nightly(company: Company) -> Iterator[Row]:
    young = Company(company.work, company.users, YOUNG_LAKE_DAYS)
    young.build()
    shutil.copytree(company.lake / "models", young.lake / "models")
    for step in ("quality", "score"):
        young.molehunt(step)
    old_night, young_night = (each.molehunt("nightly", each.home / "night") for each in (company, young))
    scored = [night.result["score"]["user-days scored"] for night in (old_night, young_night)]
    yield Row(
        f"`nightly` on a lake of {company.days} days",
        f"ours on one of {young.days}",
        old_night.seconds,
        young_night.seconds,
        note=f"{scored[0]:,} user-days against {scored[1]:,}",
    )
