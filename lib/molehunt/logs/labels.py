"""Matching answers to events, and choosing the sets that apply."""

from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc


class Sighting(NamedTuple):
    """An event that a label may mean. Ids restart, so the user and the day must agree too."""

    source: str
    id: str
    user: str
    day: date


class Label(NamedTuple):
    source: str
    id: str
    user: str
    day: date | None  # None if the answer's date is malformed, until its event is found.
    scenario: int
    insider: str
    found: bool = False


def sightings(events: pa.Table, sought: pa.Table) -> list[Sighting]:
    events = events.select(Sighting._fields)
    for name in ("user", "id"):
        events = events.filter(pc.is_in(events[name], sought[name].unique()))
    return [Sighting(**row) for row in events.to_pylist()]


def mark_found(labels: Iterable[Label], seen: Iterable[Sighting]) -> list[Label]:
    days: dict[tuple[str, ...], set[date]] = {}
    for sighting in seen:
        days.setdefault(sighting[:3], set()).add(sighting.day)
    marked = []
    for label in labels:
        on = days.get(label[:3], set())
        day = label.day or min(on, default=None)
        marked.append(label._replace(day=day, found=label.found or day in on))
    return marked


def merge(held: list[Label], answered: list[Label]) -> list[Label]:
    """New answers replace what was known about their insiders, and leave the others'."""
    insiders = {label.insider for label in answered}
    return list(dict.fromkeys([*(label for label in held if label.insider not in insiders), *answered]))
