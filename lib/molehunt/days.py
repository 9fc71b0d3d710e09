"""Sets of days, as SQL and as words."""

from collections.abc import Iterable
from datetime import date


def spans(days: Iterable[date]) -> list[tuple[date, date]]:
    """Runs of consecutive days, each as its first and last."""
    runs: list[tuple[date, date]] = []
    for day in sorted(set(days)):
        if runs and (day - runs[-1][1]).days == 1:
            runs[-1] = (runs[-1][0], day)
        else:
            runs.append((day, day))
    return runs


def is_one_of(days: Iterable[date]) -> str:
    """A condition on `day` by which Delta can skip files."""
    ordered = sorted(set(days))
    if not ordered:
        return "false"
    listed = ", ".join(f"DATE'{day}'" for day in ordered)
    return f"day >= DATE'{ordered[0]}' AND day <= DATE'{ordered[-1]}' AND day IN ({listed})"


def in_words(days: Iterable[date]) -> str:
    return ", ".join(str(first) if first == last else f"{first} to {last}" for first, last in spans(days))
