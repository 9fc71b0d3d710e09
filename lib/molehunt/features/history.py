"""One user's days against their own past. This runs inside Spark tasks."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib.stride_tricks import sliding_window_view

from molehunt.catalog.features import LOOK_BACK_DAYS, features, measures

WEEK, MONTH = 7, 28
# The baseline stops this far back, so that weeks of attack don't become the user's normal.
BASELINE_GAP = 42
# Until then everything about a user is new, so nothing is reported as a change.
WARM_UP_DAYS = 21
MIN_BASELINE_DAYS = 5
# Keeps a first-ever event from being infinitely many deviations away.
VARIANCE_FLOOR = 0.25
# Bounds memory when one user has touched a great many different values.
VALUES_AT_ONCE = 4096

Columns = dict[str, np.ndarray]


def history_columns() -> list[str]:
    added_elsewhere = ("", "others", "peers", "peer_z")
    return [name for name, feature in features().items() if feature.suffix not in added_elsewhere]


class Timeline:
    """A user's active days on a calendar that starts far enough back for every window."""

    def __init__(self, days: np.ndarray, wanted: np.ndarray) -> None:
        self.active = days - days[0] + LOOK_BACK_DAYS + 1
        self.today = self.active[wanted]
        self.length = self.active[-1] + 1
        self.known_for = self.today - self.active[np.searchsorted(self.active, self.today - LOOK_BACK_DAYS)]
        self.days_so_far = np.bincount(self.active, minlength=self.length).cumsum()
        _, baseline_days = self.split(self.days_so_far, BASELINE_GAP)
        self.warm = (self.known_for >= WARM_UP_DAYS) & (baseline_days >= MIN_BASELINE_DAYS)

    def gap(self, days: int) -> np.ndarray:
        """A short history is halved instead."""
        return np.minimum(days, self.known_for // 2)

    def split(self, running_total: np.ndarray, days: int) -> tuple[np.ndarray, np.ndarray]:
        """Totals for the latest `days` and today, and for the rest of the look-back."""
        at_split = running_total[self.today - self.gap(days) - 1]
        at_start = running_total[self.today - LOOK_BACK_DAYS - 1]
        return running_total[self.today] - at_split, at_split - at_start


def add_history(daily: pa.Table) -> pa.Table:
    """From a user's `daily` rows, those marked `wanted`, with the columns that look back."""
    daily = daily.sort_by("day")
    wanted = daily["wanted"].to_numpy()
    timeline = Timeline(daily["day"].cast(pa.int32()).to_numpy(), wanted)
    columns: Columns = {}
    for measure in measures():
        found: Columns = {}
        if "own" in measure.transforms:
            found |= _against_baseline(
                timeline, daily[measure.name].to_numpy(), "trend" in measure.transforms
            )
        if {"novelty", "habit"} & set(measure.transforms):
            found |= _against_familiar(timeline, daily[measure.values_column])
        for suffix, values in found.items():
            unknown = np.nan if suffix == "usual" else 0
            columns[f"{measure.name}_{suffix}"] = np.where(timeline.warm, values, unknown)
    values_columns = [measure.values_column for measure in measures() if measure.keeps_values]
    kept = daily.drop_columns(["wanted", *values_columns]).filter(wanted)
    added = {name: pa.array(columns[name], pa.float32(), from_pandas=True) for name in history_columns()}
    return pa.table(dict(zip(kept.column_names, kept.columns, strict=True)) | added)


def _against_baseline(timeline: Timeline, values: np.ndarray, with_trend: bool) -> Columns:
    calendar = np.full(timeline.length, np.nan)
    calendar[timeline.active] = values
    windows = sliding_window_view(calendar, LOOK_BACK_DAYS + 1)[timeline.today - LOOK_BACK_DAYS]
    active, windows = ~np.isnan(windows), np.nan_to_num(windows)
    age = np.arange(LOOK_BACK_DAYS, -1, -1)
    baseline = active & (age > timeline.gap(BASELINE_GAP)[:, None])

    def mean(of: np.ndarray, where: np.ndarray) -> np.ndarray:
        return (of * where).sum(axis=1) / np.maximum(where.sum(axis=1), 1)

    today, usual = windows[:, -1], mean(windows, baseline)
    spread = np.sqrt(mean((windows - usual[:, None]) ** 2, baseline) + VARIANCE_FLOOR)
    middle = baseline.sum(axis=1, keepdims=True) // 2
    median = np.take_along_axis(np.sort(np.where(baseline, windows, np.inf)), middle, axis=1)[:, 0]
    columns = {
        "usual": usual,
        "z": (today - usual) / spread,
        "excess": today - median,
        "rank": mean(windows < today[:, None], active & (age > 0)),
    }
    if with_trend:
        month = mean(windows, active & (age <= MONTH)) - usual
        highest = (windows * baseline).max(axis=1, keepdims=True)
        columns |= {
            "week": mean(windows, active & (age <= WEEK)) - usual,
            "month": month,
            "month_z": month / spread,
            "peaks": ((windows > highest) & (age <= MONTH)).sum(axis=1),
        }
    return columns


def _against_familiar(timeline: Timeline, lists: pa.ChunkedArray) -> Columns:
    columns: Columns = defaultdict(lambda: np.zeros(len(timeline.today)))
    recent_days, earlier_days = (days[:, None] for days in timeline.split(timeline.days_so_far, MONTH))
    for uses in _uses_by_day(timeline, lists):
        today = uses[timeline.today] > 0
        recent, earlier = timeline.split((uses > 0).cumsum(axis=0), MONTH)
        expected = recent_days * earlier / np.maximum(earlier_days, 1)
        variance = recent_days * (earlier + 1) / (earlier_days + 1) * (1 + recent_days / (earlier_days + 1))
        unfamiliar, rising = earlier == 0, recent - expected > 2 * np.sqrt(variance)
        for name, counted in {
            "new": today & unfamiliar & (recent == 1),
            "unfamiliar": today & unfamiliar,
            "adopted": today & unfamiliar & (recent > 1),
            "habits": unfamiliar & (recent > 2),
            "rising": rising,
            "rising_today": today & rising,
        }.items():
            columns[name] += counted.sum(axis=1)
        recent_uses, earlier_uses = timeline.split(uses.cumsum(axis=0), 2 * MONTH)
        taken_up = recent_uses * (earlier_uses == 0)
        for name, among in {"strongest": taken_up, "strongest_today": taken_up * today}.items():
            columns[name] = np.maximum(columns[name], among.max(axis=1))
    return columns


def _uses_by_day(timeline: Timeline, lists: pa.ChunkedArray) -> Iterator[np.ndarray]:
    """Tables of calendar days by values, some of the values in each."""
    days = np.repeat(timeline.active, pc.list_value_length(lists).to_numpy())
    distinct, codes = np.unique(pc.list_flatten(lists).to_numpy(), return_inverse=True)
    count = max(len(distinct), 1)  # With no values, one empty table still gives every column its zeros.
    for first in range(0, count, VALUES_AT_ONCE):
        width = min(VALUES_AT_ONCE, count - first)
        here = (codes >= first) & (codes < first + width)
        cells = np.bincount(days[here] * width + codes[here] - first, minlength=timeline.length * width)
        yield cells.reshape(timeline.length, width)
