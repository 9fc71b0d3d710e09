"""An ordinary day, for the whole company at once."""

import numpy as np

from molehunt.simulate.activity import Activity
from molehunt.simulate.calendar import Calendar
from molehunt.simulate.events import DAY, HOUR, MINUTE, Action, Tone, changed, joined, spans


class Routine:
    def __init__(self, act: Activity, calendar: Calendar) -> None:
        self.act, self.calendar = act, calendar
        self.rng, self.recipe, self.company = act.rng, act.recipe, act.company
        web = self.recipe["web"]
        self.interests = {
            name: web["categories"].get(name, web["other_categories"]) for name in act.web.categories
        }
        self.interest_chance = {name: self.company.chances(group) for name, group in self.interests.items()}
        if "hacking" in self.interest_chance:
            self.interest_chance["hacking"][self.company.is_admin] = web["admin_hacking_chance"]

    def day(self, day: int, planned: np.ndarray) -> np.ndarray:
        """The day's events: the routine, fitted around those that stories have `planned`."""
        at_desk = planned[planned["at_desk"]]
        desks = self._working_hours(day, at_desk)
        return joined(
            planned,
            self.act.sessions(desks),
            self._unlocks(day, desks),
            self._desk_work(day, desks),
            self._interests(desks),
            self._drives(
                desks[~np.isin(desks["user"], at_desk["user"][at_desk["action"] == Action.CONNECT])]
            ),
            self._away_from_desk(day, desks),
        )

    def _those(self, desks: np.ndarray, chance: np.ndarray) -> np.ndarray:
        return desks[self.act.happens(chance[desks["user"]], len(desks))]

    def _working_hours(self, day: int, at_desk: np.ndarray) -> np.ndarray:
        company, rng, size = self.company, self.rng, self.company.size
        everyone = np.arange(size)
        chance = (
            self.recipe["staff"]["attendance"] if self.calendar.is_workday[day] else company.weekend_chance
        )
        present = self.act.happens(chance, size) & company.employed(everyone, day)
        present[at_desk["user"]] = True
        delay = self.act.happens(0.03, size) * rng.uniform(0, 3 * HOUR, size)
        start = day * DAY + (company.arrives + rng.normal(0, 7 * MINUTE, size) + delay).astype(int)
        end = day * DAY + (company.leaves + rng.normal(0, 20 * MINUTE, size)).astype(int)
        margin = rng.integers(MINUTE, 10 * MINUTE, len(at_desk))
        np.minimum.at(start, at_desk["user"], at_desk["time"] - margin)
        np.maximum.at(end, at_desk["user"], at_desk["time"] + margin)
        return spans(everyone, everyone, start, end)[present]

    def _unlocks(self, day: int, desks: np.ndarray) -> np.ndarray:
        locked = desks[self.act.happens(self.recipe["staff"]["unlock_chance"], len(desks))]
        time = day * DAY + self.rng.triangular(11 * HOUR, 12.7 * HOUR, 14.5 * HOUR, len(locked))
        return changed(locked, action=Action.LOGON, time=time)[time > locked["time"]]

    def _desk_work(self, day: int, desks: np.ndarray) -> np.ndarray:
        company, rng, act, user = self.company, self.rng, self.act, desks["user"]
        cycle = 1 + 0.2 * np.sin(2 * np.pi * day / company.cycle_days[user] + company.cycle_phase[user])
        busy = cycle * rng.normal(1, 0.05) * rng.gamma(12, 1 / 12, len(user))

        def counts(mean: np.ndarray | float) -> np.ndarray:
            return rng.poisson(mean * busy * rng.gamma(12, 1 / 12, len(user)))

        email, pace = self.recipe["email"], company.mail_pace[user]
        return joined(
            act.visits(desks, counts(company.visits[user])),
            act.emails(desks, counts(email["sent"] * pace)),
            act.emails(desks, counts(email["received"] * pace * act.release.detailed), Action.RECEIVE),
            act.local_files(desks, counts(self.recipe["files"]["local_opens"])),
        )

    def _interests(self, desks: np.ndarray) -> np.ndarray:
        parts = [desks[:0]]
        for name, group in self.interests.items():
            spell = self.act.part_of(self._those(desks, self.interest_chance[name]), minutes=60)
            pages = self.rng.geometric(1 / group["pages"], len(spell))
            uploads = 0.3 if name == "cloud_storage" else 0
            visits = self.act.visits(spell, pages, self.act.web.categories[name], uploads)
            parts.append(changed(visits, tone=Tone.CAREER) if name == "jobs" else visits)
        return joined(*parts)

    def _drives(self, desks: np.ndarray) -> np.ndarray:
        using = self._those(desks, self.company.drive_chance)
        connects = self.act.some(self.company.connects[using["user"]], len(using))
        return self.act.drives(using, connects, self.recipe["drives"]["files_per_connect"])

    def _away_from_desk(self, day: int, desks: np.ndarray) -> np.ndarray:
        """Shared machines, administrators' calls and late work."""
        company, rng, act = self.company, self.rng, self.act
        sharing = act.part_of(self._those(desks, company.sharing_chance), minutes=20)
        sharing["pc"] = company.shared_pc[sharing["user"]]

        admins, rate = desks[company.is_admin[desks["user"]]], self.recipe["machines"]["admin_calls"]
        calls = joined(
            act.part_of(np.repeat(admins, rng.poisson(rate["by_day"], len(admins))), minutes=10),
            act.nights(np.repeat(admins["user"], rng.poisson(rate["by_night"], len(admins))), 0, day, 10),
        )
        calls["pc"] = act.book.anyone_but(calls["user"])

        late = self._those(desks, company.night_chance)["user"]
        working = joined(sharing, act.nights(late, late, day, minutes=70))
        away = joined(working, calls)
        return joined(
            act.sessions(away),
            act.visits(working, rng.geometric(0.25, len(working)) - 1),
            act.emails(working, rng.poisson(0.3, len(working))),
            act.drives(self._those(away, company.drive_chance * 0.3), 1, files=1.5),
        )
