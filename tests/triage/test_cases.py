import random
from collections import Counter
from datetime import date, datetime, timedelta

import pytest

from molehunt.settings import Alerts
from molehunt.triage.cases import build_cases, to_review
from molehunt.triage.decisions import ENDED, Decisions
from molehunt.triage.pseudonyms import Pseudonyms
from molehunt.triage.risk import Risk


def day(number):
    return date(2024, 1, 1) + timedelta(number)


class Desk:
    """Scores arrive, an analyst acts, and the cases are kept from one night to the next."""

    def __init__(self, budget=10):
        self.rules = Alerts(daily_budget=budget, min_risk=25, half_life_days=7, quiet_days=14)
        self.scores, self.actions, self.cases, self.today = {}, [], [], 0

    def score(self, user, scores):
        for number, score in scores.items():
            self.scores[user, number] = {
                "user": user,
                "day": day(number),
                "score": score,
                "reasons": [f"day {number}"],
            }
        return self

    def night(self, today):
        self.today = today
        scores = [row for row in self.scores.values() if row["day"] <= day(today)]
        arguments = (Decisions(self.actions), self.cases, day(today), self.rules, Pseudonyms(b"key").case)
        self.cases = build_cases(scores, *arguments)
        return self.cases

    def act(self, action, user, until=None, **details):
        row = {"at": datetime(2030, 1, 1) + timedelta(len(self.actions)), "by": "analyst", "action": action}
        row |= {"user": user, "first_day": day(self.today), "last_day": None if until is None else day(until)}
        self.actions.append(row | dict.fromkeys(["subject", "value", "note"]) | details)
        return self.night(self.today)

    def judge(self, case, value):
        days = {"first_day": case.first_day, "last_day": case.last_day}
        return self.act("verdict", case.user, subject=case.id, value=value, **days)


def test_risk_builds_and_halves():
    risk = Risk(7, Decisions())
    evidence = list(risk.accumulate(Desk().score("A", {0: 0.8, 7: 0.5, 8: 0.01}).scores.values()))
    assert [item.risk for item in evidence] == pytest.approx([80, 70])
    curve = dict(risk.curve(evidence, day(-1), day(14)))
    assert [curve[day(number)] for number in (-1, 0, 7, 14)] == pytest.approx([0, 80, 70, 35])


def test_weak_days_add_up_to_a_case_that_none_would_open():
    (case,) = Desk().score("SLOW", {0: 0.2, 1: 0.1}).score("ONCE", {0: 0.2}).night(1)
    assert (case.user, case.day, case.first_day, case.reasons) == ("SLOW", day(1), day(0), ["day 0"])


def test_a_person_has_one_case_until_it_goes_quiet():
    desk = Desk().score("A", {0: 0.5, 5: 0.9, 19: 0.4, 34: 0.6})
    assert [case.status for case in desk.night(32)] == ["open"]
    assert [case.status for case in desk.night(33)] == ["lapsed"]
    first, second = desk.night(34)
    assert (first.day, first.peak_day, first.last_day, first.risk) == (day(0), day(5), day(19), 93.0)
    assert (second.day, second.peak_day, second.status) == (day(34), day(34), "open")


def test_the_budget_takes_the_worst_and_the_rest_wait():
    desk = Desk(budget=2)
    for user, score in {"A": 0.6, "B": 0.9, "C": 0.8, "D": 0.26}.items():
        desk.score(user, {0: score})
    cases = desk.night(3)
    assert {case.user: case.day for case in cases} == {"B": day(0), "C": day(0), "A": day(1)}
    assert [case.user for case in to_review(cases, Decisions(), day(3))] == ["B", "C", "A"]


def test_a_verdict_does_not_free_that_days_budget():
    desk = Desk(budget=1).score("A", {0: 0.9}).score("B", {0: 0.8})
    assert [case.user for case in desk.judge(desk.night(0)[0], "benign")] == ["A"]


@pytest.mark.parametrize("rescored", [{3: 0.7}, {5: 0.0}, {5: 0.0, 6: 0.0, 7: 0.9}])
def test_an_id_survives_a_move_of_the_opening_day(rescored):
    desk = Desk().score("A", {5: 0.9, 6: 0.9})
    (before,) = desk.night(8)
    (after,) = desk.score("A", rescored).night(8)
    assert after.id == before.id
    assert after.day != before.day


def test_a_split_case_gets_two_ids():
    desk = Desk().score("A", {0: 0.9, 10: 0.9, 20: 0.9})
    (whole,) = desk.night(20)
    early, late = desk.score("A", {10: 0.0}).night(20)
    assert late.id == whole.id != early.id


@pytest.mark.parametrize("rescored", [{3: 0.7}, {5: 0.0}, {5: 0.0, 6: 0.0}, {6: 1.0}])
def test_a_verdict_survives_rescoring(rescored):
    desk = Desk().score("A", {5: 0.9, 6: 0.5})
    judged = desk.judge(desk.night(8)[0], "benign")
    assert desk.score("A", rescored).night(9) == judged
    assert [case.status for case in judged] == ["benign"]


def test_only_new_evidence_reopens_after_a_verdict():
    desk = Desk().score("A", {0: 0.99})
    desk.judge(desk.night(0)[0], "benign")
    assert len(desk.score("A", {1: 0.05}).night(1)) == 1
    old, new = desk.score("A", {2: 0.4}).night(2)
    assert (old.status, new.status, new.peak_day) == ("benign", "open", day(2))
    assert new.risk < 45
    assert new.id != old.id


def test_the_last_verdict_stands_even_if_the_cases_are_lost():
    desk = Desk().score("A", {0: 0.9, 2: 0.95})
    (case,) = desk.night(2)
    desk.judge(case, "benign")
    judged = desk.judge(case, "confirmed")
    desk.cases = []
    assert desk.night(2) == judged
    assert judged[0].status == "confirmed"


def test_a_suppression_hides_at_once_and_expires():
    desk = Desk().score("A", {0: 0.9, 10: 0.9, 20: 0.9, 21: 0.5})
    desk.night(0)
    cases = desk.act("suppress", "A", until=20)
    assert [case.status for case in cases] == ["lapsed"]
    assert to_review(cases, Decisions(desk.actions), day(0)) == []
    assert desk.night(20) == cases
    assert [(case.peak_day, case.status) for case in desk.night(21)] == [
        (day(0), "lapsed"),
        (day(21), "open"),
    ]


def test_ending_a_suppression_restores_the_case_but_not_the_ignored_days():
    desk = Desk().score("A", {0: 0.5, 2: 0.9, 4: 0.6})
    desk.night(0)
    desk.act("suppress", "A", until=99)
    desk.night(3)
    (case,) = desk.act("suppress", "A", until=3, value=ENDED)
    assert (case.status, case.last_day) == ("open", day(0))
    assert desk.night(4)[0].peak_day == day(4)


def test_a_watch_lowers_the_bar_while_it_lasts():
    desk = Desk().score("A", {0: 0.2, 60: 0.2})
    assert desk.night(1) == []
    (case,) = desk.act("watch", "A", until=30)
    assert (case.watched, case.day, case.peak_day) == (True, day(1), day(0))
    (later,) = desk.night(60)
    assert (later.id, later.watched) == (case.id, False)


@pytest.mark.parametrize("seed", range(4))
def test_night_by_night_is_all_at_once(seed):
    draw, desk = random.Random(seed), Desk(budget=2)
    users = [f"U{number}" for number in range(25)]
    for user in users:
        desk.score(user, {number: draw.random() ** 3 for number in range(70) if draw.random() < 0.15})
    opened = {}
    for number in range(70):
        cases = desk.night(number)
        opened |= {case.id: case.day for case in cases if case.id not in opened}
        current = [case for case in cases if case.status == "open"]
        assert len({case.user for case in current}) == len(current)
        if current and draw.random() < 0.5:
            desk.judge(draw.choice(current), draw.choice(["benign", "confirmed"]))
        if draw.random() < 0.2:
            desk.act(draw.choice(["watch", "suppress"]), draw.choice(users), until=number + 9)
    nightly = desk.night(69)
    assert opened.items() <= {case.id: case.day for case in nightly}.items()
    assert max(Counter(case.day for case in nightly).values()) == 2

    desk.cases = [case for case in nightly if case.status in ("benign", "confirmed")]
    assert desk.night(69) == nightly
