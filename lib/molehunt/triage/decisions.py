"""What analysts have decided, read from the rows of `actions`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Any, NamedTuple

ENDED = "ended"  # The value of a `suppress` or `watch` row that ends the one before it.
VERDICTS = ("confirmed", "benign")


class Decision(NamedTuple):
    at: datetime
    by: str
    action: str
    subject: str
    user: str
    first_day: date
    last_day: date
    value: str
    note: str | None


class Decisions:
    """A later decision replaces an earlier one: on a case altogether, on a person from then on."""

    def __init__(self, actions: Iterable[Mapping[str, Any]] = ()) -> None:
        self.verdicts: dict[str, Decision] = {}
        self._standing: dict[tuple[str, str], list[Decision]] = defaultdict(list)
        for row in sorted(actions, key=lambda row: row["at"]):
            days = {"first_day": row["first_day"] or date.min, "last_day": row["last_day"] or date.max}
            decision = Decision(**{**row, **days})
            if not decision.user:
                continue
            if decision.action == "verdict":
                self.verdicts[decision.subject] = decision
            elif decision.action in ("suppress", "watch"):
                self._standing[decision.action, decision.user].append(decision)
        self._settled: dict[str, list[date]] = defaultdict(list)
        for verdict in self.verdicts.values():
            self._settled[verdict.user].append(verdict.last_day)

    def in_force(self, action: str, user: str, day: date, *, from_next_day: bool = False) -> Decision | None:
        for decision in reversed(self._standing.get((action, user), ())):
            if decision.first_day < day or (decision.first_day == day and not from_next_day):
                return decision if decision.value != ENDED and day <= decision.last_day else None
        return None

    def standing(self, action: str, day: date) -> list[Decision]:
        users = [user for kind, user in self._standing if kind == action]
        return [decision for user in users if (decision := self.in_force(action, user, day))]

    def watches(self, user: str, day: date) -> bool:
        return self.in_force("watch", user, day) is not None

    def hides(self, user: str, day: date) -> bool:
        return self.in_force("suppress", user, day) is not None

    def ignores(self, user: str, day: date) -> bool:
        """The day on which a suppression was made had been scored and seen, so it still counts."""
        return self.in_force("suppress", user, day, from_next_day=True) is not None

    def settles(self, user: str, earlier: date, later: date) -> bool:
        """Whether a verdict lies between the two days, so that the earlier no longer counts on the later."""
        return any(earlier <= day < later for day in self._settled.get(user, ()))
