"""What the pages show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, NamedTuple

Row = Mapping[str, Any]


class ScoredDay(NamedTuple):
    day: date
    score: float
    reasons: Sequence[str] | None
    model: str
    in_sample: bool


class Ruling(NamedTuple):
    """A verdict, a suppression or a watch. `by` and `note` are None where they must stay private."""

    user: str
    at: datetime
    until: date | None
    by: str | None
    note: str | None


@dataclass
class Detail:
    """What only a case's own page needs."""

    risk: list[tuple[date, float]]
    days: list[ScoredDay]
    events: list[Row]


@dataclass
class CaseView:
    id: str
    user: str
    day: date
    first_day: date
    last_day: date
    peak_day: date
    risk: float
    reasons: list[str]
    scenario: str
    story: str
    uncertainty: float | None
    status: str
    watched: bool
    verdict: Ruling | None = None
    detail: Detail | None = None


@dataclass
class Report:
    today: date | None
    people_scored: int
    pseudonymised: bool
    cases: list[CaseView]  # All of them: open ones, worst first, then the latest.
    queue: list[CaseView]  # Those that await a verdict, in the same order.
    watchlist: list[Ruling] = field(default_factory=list)
    suppressions: list[Ruling] = field(default_factory=list)
    models: list[Row] = field(default_factory=list)
    fidelity: dict[str, dict[str, float | None]] = field(default_factory=dict)
    checks: list[Row] = field(default_factory=list)  # Latest first.
    data_docs: str | None = None  # A link, from the report's own folder.
