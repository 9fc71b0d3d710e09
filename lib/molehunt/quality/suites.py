"""The checks, as data. Those on features come from schemas/."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from molehunt.catalog.features import features
from molehunt.settings import Quality

MAX_UNLISTED_SHARE = 0.05
MAX_REPEATED_SHARE = 0.05
MAX_LATE_SHARE = 0.75
MAX_DRIFTED_SHARE = 0.05

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Check:
    """A column stays within bounds. `failure` is what an operator reads, with the value as {0}."""

    column: str
    failure: str
    lowest: float | None = None
    highest: float | None = None
    severity: Severity = "error"


@dataclass(frozen=True)
class Suite:
    name: str
    rows: pd.DataFrame  # Indexed by day.
    checks: list[Check]


def event_suite(rows: pd.DataFrame) -> Suite:
    future = "Events are dated {0:.0f} days in the future: check the source's clock and site.timezone."
    malformed = "{0:.0f} events lack an id, a user or a time: something other than ingest wrote them."
    return Suite(
        "events", rows, [Check("days_ahead", future, highest=0), Check("malformed", malformed, highest=0)]
    )


def volume_suite(name: str, rows: pd.DataFrame, settings: Quality, severity: Severity) -> Suite:
    checks = [
        Check(
            source,
            f"The {source} log has {{0:.0%}} of its usual volume for the weekday: "
            "deliver the rest, or list the day in site.holidays.",
            lowest=settings.min_volume_share,
            severity=severity,
        )
        for source in rows.columns
    ]
    return Suite(name, rows, checks)


def delivery_suite(rows: pd.DataFrame, settings: Quality) -> Suite:
    rejected = (
        "A file has {0:.1%} more rejected lines than usual: see `rejects`, and deliver it again mended."
    )
    repeated = "{0:.0%} of a file's lines were repeats, and were left out."
    checks = [
        Check("extra_rejected_share", rejected, highest=settings.max_rejected_share),
        Check("repeated_share", repeated, highest=MAX_REPEATED_SHARE, severity="warning"),
    ]
    return Suite("deliveries", rows, checks)


def user_day_suite(rows: pd.DataFrame, has_directory: bool) -> Suite:
    late = "{0:.0%} of logons are outside working hours: check site.working_hours and site.timezone."
    checks = [
        Check("repeated_users", "{0:.0f} users have more than one row in user_days.", highest=0),
        Check("missing_values", "{0:.0f} feature values are missing.", highest=0),
        Check("fractional_counts", "{0:.0f} counts are not whole numbers.", highest=0),
        Check("late_share", late, highest=MAX_LATE_SHARE, severity="warning"),
    ]
    if has_directory:
        unlisted = "{0:.0%} of the day's users are in no month's directory."
        checks.append(Check("unlisted_share", unlisted, highest=MAX_UNLISTED_SHARE, severity="warning"))
    return Suite("user_days", rows[[check.column for check in checks]], checks)


def feature_suite(profile: pd.DataFrame) -> Suite:
    """Two rows a day, of its lowest and its highest values."""
    extremes = pd.concat([profile.lowest, profile.highest])
    rows = pd.DataFrame(extremes.tolist(), extremes.index, list(features()), dtype=float)
    checks = [
        Check(
            name, f"{name} reaches {{0:g}}, outside its bounds.", feature.bounds.lower, feature.bounds.upper
        )
        for name, feature in features().items()
        if feature.bounds[:2] != (None, None)
    ]
    return Suite("features", rows, checks)


def drift_suite(rows: pd.DataFrame, settings: Quality) -> Suite:
    drifted = (
        "{0:.0%} of the features have drifted since the promoted model was trained: run `molehunt train`."
    )
    share = (rows > settings.max_drift).mean(axis=1).to_frame("drifted_share")
    return Suite(
        "drift", share, [Check("drifted_share", drifted, highest=MAX_DRIFTED_SHARE, severity="warning")]
    )
