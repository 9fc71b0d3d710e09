"""What an analyst does. Each goes on record first, and then shows in `alerts`."""

from datetime import date
from typing import Any

from molehunt.errors import InputError
from molehunt.settings import Settings
from molehunt.steps.alerts import last_scored_day, read_cases, read_decisions, update_alerts
from molehunt.steps.privacy import pseudonyms, resolve_thing, resolve_user
from molehunt.steps.record import record
from molehunt.storage.lake import Lake
from molehunt.triage.decisions import ENDED, VERDICTS
from molehunt.triage.pseudonyms import tokens_in

Result = dict[str, Any]


def verdict(lake: Lake, settings: Settings, case_id: str, verdict: str, note: str | None = None) -> Result:
    """Closes a case. A second verdict on it replaces the first."""
    if verdict not in VERDICTS:
        raise InputError(f"A verdict is {' or '.join(VERDICTS)}, not {verdict!r}.")
    lake.require("alerts", "score")
    names = pseudonyms(lake, settings)
    case = next((case for case in read_cases(lake) if case.id == case_id.strip().lower()), None)
    if case is None:
        raise InputError(f"There is no case {case_id!r}: `molehunt alerts` lists the current ones.")
    days = {"first_day": case.first_day, "last_day": case.last_day}
    record(lake, "verdict", subject=case.id, user=case.user, value=verdict, note=note, **days)
    return {"case": case.id, "user": names.user(case.user), "verdict": verdict, **_refresh(lake, settings)}


def suppress(lake: Lake, settings: Settings, who: str, until: date | None, note: str | None = None) -> Result:
    """Takes a person off the queue, and ignores their days up to and including `until`."""
    if until is None:
        raise InputError("A suppression must expire: give its last day with --until.")
    return _begin(lake, settings, "suppress", who, until, note)


def watch(
    lake: Lake, settings: Settings, who: str, until: date | None = None, note: str | None = None
) -> Result:
    """Lowers the risk at which a person's case opens, and flags their cases."""
    return _begin(lake, settings, "watch", who, until, note)


def unsuppress(lake: Lake, settings: Settings, who: str, note: str | None = None) -> Result:
    return _end(lake, settings, "suppress", who, note)


def unwatch(lake: Lake, settings: Settings, who: str, note: str | None = None) -> Result:
    return _end(lake, settings, "watch", who, note)


def reveal(lake: Lake, settings: Settings, pseudonym: str, note: str | None = None) -> Result:
    """The record holds the pseudonym and never the answer, so that it is no way round the key."""
    if (value := resolve_thing(lake, settings, pseudonym)) is not None:
        answer = {"pseudonym": " ".join(tokens_in(pseudonym)), "value": value}
    else:
        user = resolve_user(lake, settings, pseudonym)
        people = lake.read("people")
        listed = people.where(people.user == user).orderBy(people.month.desc())
        entry = listed.select("name", "email", "role", "department", "supervisor").first()
        answer = {"pseudonym": pseudonyms(lake, settings).token("user", user), "user": user}
        answer |= entry.asDict() if entry else {}
    record(lake, "reveal", subject=answer["pseudonym"], note=note)
    return answer


def _begin(
    lake: Lake, settings: Settings, action: str, who: str, until: date | None, note: str | None
) -> Result:
    user, today = resolve_user(lake, settings, who), last_scored_day(lake)
    if until and today and until < today:
        raise InputError(f"{until} has passed: give {today}, the last day scored, or a later one.")
    record(lake, action, user=user, first_day=today, last_day=until, note=note)
    shown = pseudonyms(lake, settings).user(user)
    return {"user": shown, action: f"until {until or 'ended'}", **_refresh(lake, settings)}


def _end(lake: Lake, settings: Settings, action: str, who: str, note: str | None) -> Result:
    user, today = resolve_user(lake, settings, who), last_scored_day(lake)
    shown = pseudonyms(lake, settings).user(user)
    if not read_decisions(lake).in_force(action, user, today or date.min):
        raise InputError(f"No `{action}` is in force for {shown}: the report lists those that are.")
    record(lake, action, user=user, first_day=today, last_day=today, value=ENDED, note=note)
    return {"user": shown, action: ENDED, **_refresh(lake, settings)}


def _refresh(lake: Lake, settings: Settings) -> Result:
    return {"open cases": update_alerts(lake, settings)["open cases"]} if lake.has("scores") else {}
