"""Risk: each notable day closes its score's share of the gap to 100, and time halves what is there."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, NamedTuple

from molehunt.triage.decisions import Decisions

# Lower scores are most of all days, and would add up to a risk for everyone.
NOTABLE = 0.02


class Evidence(NamedTuple):
    """A notable day, and the person's risk at its end."""

    user: str
    day: date
    score: float
    risk: float
    scenario: int | None = None
    uncertainty: float | None = None
    reasons: Sequence[str] | None = None


@dataclass(frozen=True)
class Risk:
    half_life_days: float
    decisions: Decisions

    def remaining(self, evidence: Evidence, day: date) -> float:
        """The share of that evidence which still counts on a later day."""
        if self.decisions.settles(evidence.user, evidence.day, day):
            return 0.0
        return 0.5 ** ((day - evidence.day).days / self.half_life_days)

    def on(self, day: date, latest: Evidence | None) -> float:
        return latest.risk * self.remaining(latest, day) if latest else 0.0

    def accumulate(self, scores: Iterable[Mapping[str, Any]]) -> Iterator[Evidence]:
        """In order of day."""
        latest: dict[str, Evidence] = {}
        for row in sorted(scores, key=lambda row: (row["day"], row["user"])):
            user, day = row["user"], row["day"]
            if row["score"] >= NOTABLE and not self.decisions.ignores(user, day):
                before = self.on(day, latest.get(user))
                latest[user] = Evidence(**row, risk=before + (100 - before) * row["score"])
                yield latest[user]

    def curve(self, evidence: Sequence[Evidence], first: date, last: date) -> list[tuple[date, float]]:
        """One person's risk on every day."""
        ahead, latest, points = list(reversed(evidence)), None, []
        for day in days_between(first, last):
            while ahead and ahead[-1].day <= day:
                latest = ahead.pop()
            points.append((day, self.on(day, latest)))
        return points


def days_between(first: date, last: date) -> Iterator[date]:
    return (first + timedelta(offset) for offset in range((last - first).days + 1))
