"""`quality`: puts new and changed days through the gate, and `accept`, which passes one by hand."""

import logging
from collections.abc import Collection
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from pyspark.sql import Row
from pyspark.sql import functions as F

from molehunt.catalog.features import fingerprint
from molehunt.days import in_words, is_one_of
from molehunt.errors import InputError, QualityError
from molehunt.learn.model import saved_percentiles, saved_training_end
from molehunt.quality import suites
from molehunt.quality.deliveries import profile_deliveries
from molehunt.quality.drift import stability_index
from molehunt.quality.gate import Failure, validate
from molehunt.quality.profile import profile_events, profile_user_days
from molehunt.quality.volumes import Volume, shares_of_usual
from molehunt.settings import Settings
from molehunt.steps.features import batch_by_day, require_features
from molehunt.steps.record import record
from molehunt.steps.registry import promoted_model, tensors_of
from molehunt.storage.lake import Lake

log = logging.getLogger(__name__)

# A lake whose newest event is this recent is live, so a silent yesterday is an outage.
LIVE_WITHIN = timedelta(28)
DRIFT_DAYS, DRIFT_ROWS, MIN_DRIFT_ROWS = 28, 20_000, 500
DAYS_EXPLAINED = 3


def quality(
    lake: Lake, settings: Settings, until: date | None = None, history: bool = False
) -> dict[str, Any]:
    """With `history`, odd volume is only a warning. Call `stop_if_failed` afterwards."""
    require_features(lake, settings)
    batches = batch_by_day(lake, "user_days")
    days = _days_to_check(lake, settings, batches, until)
    rows = []
    if days:
        log.info("Checking %d days", len(days))
        rows = _check(lake, settings, days, batches, history)
        lake.replace_days("checks", rows, days)
    warnings = [(row["day"], message) for row in rows for message in row["warnings"]]
    for day, message in warnings[-DAYS_EXPLAINED:]:
        log.warning("%s: %s", day, message)
    return {
        "days checked": len(days),
        "warnings": len(warnings),
        "failed days": in_words(failed_days(lake)),
        "data docs": str(lake.root / "quality/index.html"),
    }


def failed_days(lake: Lake) -> dict[date, list[str]]:
    """Why each day is held back. An operator's acceptance passes it."""
    checks, accepted = lake.collect("checks").sort_values("day"), _accepted_days(lake)
    return {
        row.day: list(row.errors) for row in checks.itertuples() if not (row.passed or row.day in accepted)
    }


def stop_if_failed(lake: Lake, only: date | None = None) -> None:
    if failed := {day: errors for day, errors in failed_days(lake).items() if only in (None, day)}:
        causes = [f"{day}: {error}" for day in list(failed)[-DAYS_EXPLAINED:] for error in failed[day]]
        remedy = "Mend the logs and run again, or pass a day as it is with `molehunt accept DAY`."
        raise QualityError("\n".join([f"The quality gate failed on {in_words(failed)}.", *causes, remedy]))


def accept(lake: Lake, first: date, last: date | None = None, note: str | None = None) -> dict[str, str]:
    failed = failed_days(lake)
    days = [day for day in failed if first <= day <= (last or first)]
    if not days:
        others = f"the failed days are {in_words(failed)}" if failed else "no day has failed"
        raise InputError(f"There is nothing to accept on {first}: {others}.")
    record(lake, "accept", first_day=days[0], last_day=days[-1], note=note)
    return {"accepted": in_words(days)}


def _accepted_days(lake: Lake) -> set[date]:
    accepted = lake.collect("actions").query("action == 'accept'")
    return {day for row in accepted.itertuples() for day in pd.date_range(row.first_day, row.last_day).date}


def _days_to_check(
    lake: Lake, settings: Settings, batches: dict[date, int], until: date | None
) -> list[date]:
    """Those that are new, changed or failed, including days on which nothing arrived. Today is not over."""
    today, checks = settings.site.today(), lake.collect("checks")
    checked, failed = dict(zip(checks.day, checks.batch, strict=True)), failed_days(lake)
    newest = max((day for day in batches if day <= today), default=date.min)
    end = until or (today - timedelta(1) if today - newest <= LIVE_WITHIN else newest)
    # A long silence, such as the one after a stray ancient date, is checked only at its start.
    days = {day + timedelta(later) for day in batches if day <= end for later in range(LIVE_WITHIN.days + 1)}
    days = {day for day in days if day <= end} | {end} | {day for day in batches if day > today}
    return sorted(
        day for day in days - {date.min} if day in failed or batches.get(day, 0) > checked.get(day, -1)
    )


def _check(
    lake: Lake, settings: Settings, days: list[date], batches: dict[date, int], history: bool
) -> list[dict[str, Any]]:
    events = profile_events(lake.read("events").where(is_one_of(days)))
    volumes = dict.fromkeys(days, Volume({}, {})) | {
        day: Volume(*(dict(zip(rows.source, rows[name], strict=True)) for name in Volume._fields))
        for day, rows in events.groupby("day")
    }
    totals = events.groupby("day")[["malformed"]].sum()
    totals["days_ahead"] = [(day - settings.site.today()).days for day in totals.index]
    profile = profile_user_days(lake.read("user_days").where(is_one_of(days)), lake.read("people"))
    model = promoted_model(lake)
    to_run = [
        suites.event_suite(totals),
        *_volume_suites(lake, settings, volumes, date.max if history else _history_ends(lake, model)),
        suites.delivery_suite(profile_deliveries(lake.collect("files"), days), settings.quality),
        suites.user_day_suite(profile, lake.has("people")),
        suites.feature_suite(profile),
        *_drift_suites(lake, settings, model, days),
    ]
    with TemporaryDirectory() as folder:
        failures = validate(to_run, Path(folder))
        (lake.root / "quality").delete()
        (lake.root / "quality").upload(Path(folder))
    return [_result(day, volumes[day], failures) | {"batch": batches.get(day, 0)} for day in days]


def _result(day: date, volume: Volume, failures: Collection[Failure]) -> dict[str, Any]:
    errors, warnings = (
        list(dict.fromkeys(failure.message for failure in failures if failure[:2] == (day, severity)))
        for severity in ("error", "warning")
    )
    return {
        "day": day,
        "passed": not errors,
        "errors": errors,
        "warnings": warnings,
        "volumes": volume.events,
        "users": volume.users,
    }


def _history_ends(lake: Lake, model: Row | None) -> date:
    """History is what the model was trained on, or else the first load."""
    if model:
        return saved_training_end(model.settings)
    return lake.collect("checks").day.min() - timedelta(1) if lake.has("checks") else date.max


def _volume_suites(
    lake: Lake, settings: Settings, volumes: dict[date, Volume], history_ends: date
) -> list[suites.Suite]:
    failed = failed_days(lake)
    sound = {
        row.day: Volume(row.volumes, row.users)
        for row in lake.collect("checks").itertuples()
        if row.day not in failed
    }
    holidays = set(settings.site.holidays_between(min([*sound, *volumes]), max(volumes)))
    past: dict[date, dict[str, float]] = {}
    new: dict[date, dict[str, float]] = {}
    for day, volume in sorted(volumes.items()):
        if day < settings.site.today():
            shares = shares_of_usual(day, volume, sound, holidays, settings.quality)
            is_history = day in sound or (
                day <= history_ends and (day not in failed or history_ends == date.max)
            )
            (past if is_history else new)[day] = shares
            if is_history or min(shares.values(), default=1) >= settings.quality.min_volume_share:
                sound[day] = volume
    return [
        suites.volume_suite("volumes", pd.DataFrame.from_dict(new, "index"), settings.quality, "error"),
        suites.volume_suite(
            "past_volumes", pd.DataFrame.from_dict(past, "index"), settings.quality, "warning"
        ),
    ]


def _drift_suites(lake: Lake, settings: Settings, model: Row | None, days: list[date]) -> list[suites.Suite]:
    latest = max((day for day in days if day < settings.site.today()), default=date.min)
    if (
        not model
        or model.fingerprint != fingerprint(settings.site)
        or latest <= saved_training_end(model.settings)
    ):
        return []
    percentiles = saved_percentiles(model.settings, tensors_of(lake, model.id))
    recent = lake.read("user_days").where(F.col("day").between(latest - timedelta(DRIFT_DAYS - 1), latest))
    sample = recent.orderBy(F.xxhash64("user", "day")).limit(DRIFT_ROWS).select(*percentiles).toPandas()
    if len(sample) < MIN_DRIFT_ROWS:
        return []
    return [suites.drift_suite(stability_index(percentiles, sample).to_frame(latest).T, settings.quality)]
