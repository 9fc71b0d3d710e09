"""Cases, by replaying the scored days in order: so night by night is the same as all at once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from itertools import count
from typing import Any, TypeVar

from pydantic import BaseModel

from molehunt.settings import Alerts
from molehunt.triage.decisions import VERDICTS, Decision, Decisions
from molehunt.triage.risk import Evidence, Risk, days_between

WATCHED_BAR = 0.5  # Of `min_risk`.
T = TypeVar("T")


class Case(BaseModel):
    """A row of `alerts`."""

    id: str = ""
    user: str
    day: date
    last_day: date
    peak_day: date
    risk: float
    reasons: list[str]
    scenario: int | None
    uncertainty: float | None
    status: str = "open"
    watched: bool = False

    @property
    def first_day(self) -> date:
        """Risk builds, and a full budget delays, so the strongest day may come before the opening."""
        return min(self.day, self.peak_day)


class Draft:
    """A case while it gathers evidence."""

    def __init__(self, day: date, peak: Evidence, risk: float) -> None:
        self.day, self.last_day, self.peak, self.risk = day, day, peak, risk

    def add(self, evidence: Evidence) -> None:
        self.last_day = evidence.day
        self.risk = max(self.risk, evidence.risk)
        if evidence.score > self.peak.score:
            self.peak = evidence

    def case(self) -> Case:
        return Case(
            user=self.peak.user,
            day=self.day,
            last_day=self.last_day,
            peak_day=self.peak.day,
            risk=round(self.risk, 1),
            reasons=list(self.peak.reasons or ()),
            scenario=self.peak.scenario,
            uncertainty=self.peak.uncertainty,
        )


class Replay:
    """The queue as it would have grown. Judged cases are given: they keep their days and their budget."""

    def __init__(self, rules: Alerts, risk: Risk, judged: Sequence[Case]) -> None:
        self.rules, self.risk, self.decisions = rules, risk, risk.decisions
        self.drafts: list[Draft] = []
        self._judged = grouped(judged, lambda case: case.day)
        self._judged_until: dict[str, date] = {}
        self._current: dict[str, Draft] = {}
        self._latest: dict[str, Evidence] = {}
        self._strongest: dict[str, Evidence] = {}  # Of what is in no case yet.
        self._waiting: set[str] = set()

    def play(self, day: date, evidence: Iterable[Evidence]) -> None:
        judged = self._judged.get(day, [])
        for case in judged:
            self._hand_over(case)
        for item in evidence:
            if day > self._judged_until.get(item.user, date.min):
                self._weigh(item)
        risks = {user: self.risk.on(day, self._latest[user]) for user in self._waiting}
        self._waiting = {user for user, risk in risks.items() if risk >= WATCHED_BAR * self.rules.min_risk}
        due = [user for user in self._waiting if self._is_due(user, day, risks[user])]
        due.sort(key=lambda user: (-risks[user], user))
        for user in due[: max(self.rules.daily_budget - len(judged), 0)]:
            self._current[user] = Draft(day, self._strongest[user], self._latest[user].risk)
            self.drafts.append(self._current[user])
            self._stop_waiting(user)

    def _hand_over(self, case: Case) -> None:
        """A case that runs into a judged one is that case, opened earlier by a rescoring."""
        if draft := self._continuing(case.user, case.day):
            self.drafts.remove(draft)
            del self._current[case.user]
        self._judged_until[case.user] = case.last_day
        self._stop_waiting(case.user)

    def _weigh(self, evidence: Evidence) -> None:
        user, day = evidence.user, evidence.day
        self._latest[user] = evidence
        draft = self._continuing(user, day)
        if draft and evidence.risk >= self._bar(user, day):
            draft.add(evidence)
            self._stop_waiting(user)
            return
        rival = self._strongest.get(user)
        if rival is None or evidence.score >= rival.score * self.risk.remaining(rival, day):
            self._strongest[user] = evidence
        self._waiting.add(user)

    def _is_due(self, user: str, day: date, risk: float) -> bool:
        is_free = not self._continuing(user, day) and not self.decisions.ignores(user, day)
        return is_free and risk >= self._bar(user, day)

    def _continuing(self, user: str, day: date) -> Draft | None:
        draft = self._current.get(user)
        return draft if draft and (day - draft.last_day).days <= self.rules.quiet_days else None

    def _bar(self, user: str, day: date) -> float:
        return self.rules.min_risk * (WATCHED_BAR if self.decisions.watches(user, day) else 1)

    def _stop_waiting(self, user: str) -> None:
        self._waiting.discard(user)
        self._strongest.pop(user, None)


def build_cases(
    scores: Iterable[Mapping[str, Any]],
    decisions: Decisions,
    previous: Sequence[Case],
    today: date,
    rules: Alerts,
    new_id: Callable[[str, date, int], str],
) -> list[Case]:
    risk = Risk(rules.half_life_days, decisions)
    evidence = list(risk.accumulate(scores))
    judged = _judged_cases(decisions, previous, evidence)
    by_day = grouped(evidence, lambda item: item.day)
    replay = Replay(rules, risk, judged)
    for day in days_between(min([today, *by_day, *(case.day for case in judged)]), today):
        replay.play(day, by_day.get(day, []))

    cases = [draft.case() for draft in replay.drafts]
    _inherit_ids(cases, [case for case in previous if case.id not in decisions.verdicts], rules.quiet_days)
    taken = {case.id for case in cases} | set(decisions.verdicts)
    for case in cases:
        candidates = (new_id(case.user, case.day, attempt) for attempt in count())
        case.id = case.id or next(candidate for candidate in candidates if candidate not in taken)
        if (today - case.last_day).days >= rules.quiet_days or decisions.hides(case.user, today):
            case.status = "lapsed"
    for case in cases + judged:
        case.watched = decisions.watches(case.user, today)
    return sorted(cases + judged, key=lambda case: (case.day, case.id))


def in_working_order(cases: Iterable[Case]) -> list[Case]:
    """Open cases, worst first; then the others, latest first."""
    by_risk = sorted(cases, key=lambda case: (-case.risk, -case.last_day.toordinal(), case.id))
    return sorted(
        by_risk, key=lambda case: date.max if case.status == "open" else case.last_day, reverse=True
    )


def to_review(cases: Iterable[Case], decisions: Decisions, today: date) -> list[Case]:
    unjudged = (case for case in cases if case.status not in VERDICTS)
    return in_working_order(case for case in unjudged if not decisions.hides(case.user, today))


def grouped(items: Iterable[T], key: Callable[[T], Any]) -> dict[Any, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def _judged_cases(decisions: Decisions, previous: Sequence[Case], evidence: Sequence[Evidence]) -> list[Case]:
    """Each stays as the analyst saw it, whatever its days score now."""
    known = {case.id: case for case in previous}
    by_user = grouped(evidence, lambda item: item.user)
    return [
        case.model_copy(update={"id": verdict.subject, "status": verdict.value})
        for verdict in decisions.verdicts.values()
        if (case := known.get(verdict.subject) or _restore(verdict, by_user.get(verdict.user, [])))
    ]


def _restore(verdict: Decision, evidence: Sequence[Evidence]) -> Case | None:
    """For a verdict whose row has left `alerts`. If its scores have expired too, it stays away."""
    covered = [item for item in evidence if verdict.first_day <= item.day <= verdict.last_day]
    if not covered:
        return None
    draft = Draft(verdict.first_day, covered[0], 0)
    for item in covered:
        draft.add(item)
    draft.last_day = verdict.last_day
    return draft.case()


def _inherit_ids(cases: Sequence[Case], previous: Sequence[Case], quiet_days: int) -> None:
    """Gives each id to the same person's nearest case. Where cases merge or split, the latest keeps it."""
    earlier = grouped(previous, lambda case: case.user)
    pairs = [
        (gap, old, new)
        for new in cases
        for old in earlier.get(new.user, [])
        if (gap := max((max(old.day, new.day) - min(old.last_day, new.last_day)).days, 0)) <= quiet_days
    ]
    pairs.sort(key=lambda pair: (pair[0], -pair[1].day.toordinal(), -pair[2].day.toordinal()))
    given = set()
    for _, old, new in pairs:
        if not new.id and old.id not in given:
            new.id = old.id
            given.add(old.id)
