"""The people: their teams, machines and habits. A user is an index, and so is that user's own machine."""

from importlib.resources import files
from math import ceil
from typing import Any

import numpy as np
import yaml

from molehunt.simulate.events import HOUR, NOBODY

Recipe = dict[str, Any]
"""The contents of conf/simulate.yaml."""

ALWAYS = 1_000_000
"""Days beyond any period, for those who neither join nor leave in it."""


def load_recipe() -> Recipe:
    return yaml.safe_load(files("molehunt.conf").joinpath("simulate.yaml").read_bytes())


def shares(weights: Any) -> np.ndarray:
    weights = np.array(list(weights), float)
    return weights / weights.sum()


def person_names(rng: np.random.Generator, recipe: Recipe, count: int) -> list[tuple[str, str, str]]:
    """Distinct, because the directory names a supervisor by name alone."""
    given, family = recipe["given_names"].split(), recipe["family_names"].split()
    shape = (len(given), len(given) - 1, len(family))
    picks = np.unravel_index(rng.choice(np.prod(shape), count, replace=False), shape)
    return [(given[a], given[a - 1 - b], family[c]) for a, b, c in zip(*picks, strict=True)]


class Company:
    def __init__(self, rng: np.random.Generator, recipe: Recipe, size: int, least_admins: int) -> None:
        self.rng, self.size = rng, size
        self.names = person_names(rng, recipe, size)
        self.ids = [
            "".join(part[0] for part in name) + f"{number:04d}"
            for name, number in zip(self.names, rng.permutation(size) + 1, strict=True)
        ]
        self.pcs = [f"PC-{number:04d}" for number in rng.choice(max(size, 10_000), size, replace=False)]
        self.first_day = np.full(size, -ALWAYS)
        self.last_day = np.full(size, ALWAYS)
        self._form_teams(recipe, max(1, least_admins, round(size * recipe["staff"]["admins"])))
        self._form_habits(recipe)

    def employed(self, user: np.ndarray | int, day: np.ndarray | int) -> np.ndarray:
        return (self.first_day[user] <= day) & (day <= self.last_day[user])

    def chances(self, *groups: dict[str, float]) -> np.ndarray:
        """Each user's daily chance of a habit: none outside the groups, and near the group's within one."""
        chance, order = np.zeros(self.size), self.rng.permutation(self.size)
        for group in groups:
            members, order = np.split(order, [ceil(self.size * group["share"])])
            chance[members] = self.rng.beta(4 * group["chance"], 4 * (1 - group["chance"]), len(members))
        return chance

    def _form_teams(self, recipe: Recipe, admins: int) -> None:
        team_size = recipe["staff"]["team_size"]
        president, *others = self.rng.permutation(self.size)
        administration = admins + ceil(admins / (team_size - 1))
        departments = recipe["departments"][: max(1, self.size // 10)]
        bounds = shares(d["share"] for d in departments).cumsum()[:-1] * (len(others) - administration)
        staff = np.split(np.array(others), [administration, *(administration + bounds.astype(int))])

        self.supervisor = np.full(self.size, NOBODY)
        self.posts = [{"role": "President", "functional_unit": "", "department": "", "team": ""}] * self.size
        for department, people in zip([recipe["administration"], *departments], staff, strict=True):
            teams = np.array_split(people, ceil(len(people) / team_size))
            for number, team in enumerate(teams, start=1):
                self.supervisor[team] = team[0]
                self.supervisor[team[0]] = president
                roles = [department["lead"], *self.rng.choice(department["roles"], len(team) - 1)]
                for user, role in zip(team, roles, strict=True):
                    self.posts[user] = {
                        "role": str(role),
                        "functional_unit": department["unit"],
                        "department": department["name"],
                        "team": f"{number} - {department['name']}",
                    }
        self.is_lead = (self.supervisor == president) | (self.supervisor == NOBODY)
        self.is_admin = np.isin(np.arange(self.size), staff[0]) & ~self.is_lead

    def _form_habits(self, recipe: Recipe) -> None:
        rng, staff, machines = self.rng, recipe["staff"], recipe["machines"]
        hours = staff["arrival_hours"]
        hour = rng.choice(list(hours), self.size, p=shares(hours.values()))
        self.arrives = ((hour + rng.uniform(0.2, 0.9, self.size)) * HOUR).astype(int)
        self.leaves = self.arrives + (rng.uniform(8, 9.3, self.size) * HOUR).astype(int)
        crew = staff["weekend_crew"]
        self.weekend_chance = np.maximum(self.chances(crew), crew["others_chance"])
        self.night_chance = self.chances(*recipe["nights"])
        self.drive_chance = self.chances(*recipe["drives"]["users"])
        self.sharing_chance = self.chances(machines["sharers"])
        shared = rng.choice(self.size, ceil(self.size * machines["shared"]), replace=False)
        self.shared_pc = rng.choice(shared, self.size)
        self.visits = self._around(recipe["web"]["visits"])
        self.mail_pace = self._around(1)
        self.connects = 1 + self._around(recipe["drives"]["connects"] - 1)
        # Workloads swell and ebb over weeks, each at its own rate.
        self.cycle_days = rng.uniform(20, 120, self.size)
        self.cycle_phase = rng.uniform(0, 2 * np.pi, self.size)

    def _around(self, mean: float) -> np.ndarray:
        spread = self.rng.lognormal(0, 0.6, self.size)
        return mean * spread / spread.mean()
