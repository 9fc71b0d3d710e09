"""`status`: what the lake holds and lacks."""

from typing import Any

import pandas as pd

from molehunt.catalog.features import fingerprint
from molehunt.days import in_words
from molehunt.settings import Settings
from molehunt.steps.features import batch_by_day
from molehunt.steps.quality import failed_days
from molehunt.steps.registry import promoted_model
from molehunt.steps.score import unscored_days
from molehunt.storage.lake import Lake

RUNS_SHOWN = 5


def status(lake: Lake, settings: Settings) -> dict[str, Any]:
    lake.require("files", "ingest")
    ledger = lake.collect("files")
    days = list(batch_by_day(lake, "user_days"))
    calendar = pd.date_range(days[0], days[-1]).date if days else []
    newest = ledger.dropna(subset="last_day").groupby("source").last_day.max()
    today, model = settings.site.today(), promoted_model(lake)
    runs = lake.collect("runs").sort_values("started_at").tail(RUNS_SHOWN)
    return {
        "lake": {
            "at": str(lake.root),
            "format": lake.properties["format"],
            "last ingest": f"{ledger.ingested_at.max():%Y-%m-%d %H:%M} UTC",
            "events": lake.read("events").count(),
            "rejects": lake.read("rejects").count(),
            "user-days": lake.read("user_days").count(),
        },
        "newest events": {
            source: f"{day} ({(today - day).days:,} days ago)" for source, day in newest.items()
        },
        "gaps": {
            "no events": in_words(set(calendar) - set(days)) or "none",
            "no features yet": "none" if _features_are_current(lake) else "the last ingest's days",
            "failed the gate": in_words(failed_days(lake)) or "none",
            "not scored": in_words(unscored_days(lake)) or "none",
        },
        "model": {
            "promoted": model.id,
            "recipe": model.recipe,
            "supervised": model.supervised,
            "fits the features": model.fingerprint == fingerprint(settings.site),
        }
        if model
        else {"promoted": "none"},
        "last runs": {
            f"{run.started_at:%Y-%m-%d %H:%M:%S}": f"{run.command}, status {run.status}, {run.seconds:.0f} s"
            for run in runs.itertuples()
        },
    }


def _features_are_current(lake: Lake) -> bool:
    return lake.last_batch("events") <= lake.last_batch("user_days")
