"""Who attacks, joins, leaves or merely looks suspicious, and when."""

from math import ceil

import numpy as np

from molehunt.simulate.activity import Activity
from molehunt.simulate.calendar import Calendar
from molehunt.simulate.company import ALWAYS, Recipe, shares
from molehunt.simulate.events import DAY, changed, in_time_order, joined
from molehunt.simulate.stories import LOOK_ALIKES, SCENARIOS, Scene, Story

LEAK, THEFT, KEYLOGGER, LAYOFF = 1, 2, 3, 5


def draw_scenarios(
    rng: np.random.Generator, recipe: Recipe, users: int, possible: tuple[int, ...]
) -> list[int]:
    """Each insider's scenario, in the order of their attacks.

    A small company gets more than its share, up to three of each scenario, to have enough to learn from.
    """
    insiders, kinds = recipe["insiders"], len(possible)
    count = max(round(users * insiders["share"]), min(3 * kinds, users // 5), min(kinds, users // 3))
    rounds = np.concatenate([rng.permutation(possible) for _ in range(3)])[:count]
    if count == len(rounds):
        return rounds.tolist()
    bounds = shares(insiders["mix"][scenario] for scenario in possible).cumsum()
    quantiles = (np.arange(count - len(rounds)) + 0.5) / (count - len(rounds))
    return rng.permutation([*rounds, *np.array(possible)[np.searchsorted(bounds, quantiles)]]).tolist()


class Plot:
    """Casts the stories, and sets the company's joining and leaving days to suit."""

    def __init__(self, act: Activity, calendar: Calendar, scenarios: list[int]) -> None:
        self.act, self.calendar = act, calendar
        self.rng, self.recipe, self.company = act.rng, act.recipe, act.company
        self.scenario_of: dict[int, int] = {}
        # Leads stay out of it and stay on, so that everybody has a supervisor throughout.
        self._uncast = ~self.company.is_lead
        attacks = self._attacks(scenarios)
        self._turnover()
        self._events = in_time_order(joined(*attacks, *self._look_alikes()))
        self._day_starts = np.searchsorted(self._events["time"], np.arange(calendar.days + 1) * DAY)

    def on(self, day: int) -> np.ndarray:
        return self._events[self._day_starts[day] : self._day_starts[day + 1]]

    def _cast(self, count: int, suited: np.ndarray | bool = True) -> np.ndarray:
        chosen = self.rng.permutation(np.flatnonzero(self._uncast & suited))[:count]
        self._uncast[chosen] = False
        return chosen

    def _cast_insider(self, scenario: int) -> int:
        company = self.company
        role = company.is_admin if scenario == KEYLOGGER else ~company.is_admin
        habits = {
            LEAK: (company.night_chance == 0) & (company.drive_chance == 0),
            THEFT: (company.drive_chance > 0) | (self.rng.random() < 0.4),
        }.get(scenario, role)
        suited = role & habits
        return int(self._cast(1, suited if (suited & self._uncast).any() else role)[0])

    def _run_of(self, workdays: np.ndarray, story: Story, position: float) -> np.ndarray:
        """The story's days: at `position` 0 they are the first of `workdays`, and at 1 the last."""
        length = min(int(self.rng.integers(*story.workdays, endpoint=True)), max(2, int(0.7 * len(workdays))))
        first = round(position * (len(workdays) - length))
        return workdays[first : first + length]

    def _attacks(self, scenarios: list[int]) -> list[np.ndarray]:
        workdays = self.calendar.workdays
        history = min(self.recipe["insiders"]["history_days"], self.calendar.days // 3)
        workdays = workdays[min(np.searchsorted(workdays, history), len(workdays) - 2) :]
        attacks, ends = [], {}
        for order, scenario in enumerate(scenarios):
            story, user = SCENARIOS[scenario], self._cast_insider(scenario)
            # Evenly spread, but for the last two, which are still going on when the logs end.
            position = min(1, (order + self.rng.random()) / max(1, len(scenarios) - 2))
            days = self._run_of(workdays, story, position)
            attacks.append(changed(story.tell(Scene(self.act, user, days)), insider=user))
            self.scenario_of[user], ends[user] = scenario, days
            if story.leaves_after:
                self.company.last_day[user] = days[-1] + self.rng.integers(*story.leaves_after, endpoint=True)
        for user, days in ends.items():
            if self.scenario_of[user] == LAYOFF:
                laid_off = self._cast(2, self.company.supervisor == self.company.supervisor[user])
                self.company.last_day[laid_off] = max(0, days[0] - self.rng.integers(1, 8))
        return attacks

    def _turnover(self) -> None:
        company, staff, days = self.company, self.recipe["staff"], self.calendar.days
        laid_off = sum(user not in self.scenario_of for user in np.flatnonzero(company.last_day < ALWAYS))
        leavers = self._cast(max(0, round(company.size * staff["leavers"]) - laid_off))
        company.last_day[leavers] = self.rng.integers(days // 4, days, len(leavers))
        joiners = self._cast(round(company.size * staff["joiners"]))
        company.first_day[joiners] = self.rng.integers(1, days * 3 // 4, len(joiners))

    def _look_alikes(self) -> list[np.ndarray]:
        """Insiders have innocent episodes too, and some who hunt for a job do leave."""
        company, workdays, episodes = self.company, self.calendar.workdays, []
        staff = np.flatnonzero(~company.is_lead)
        for name, share in self.recipe["look_alikes"].items():
            for user in self.rng.choice(staff, ceil(company.size * share), replace=False).tolist():
                employed = workdays[company.employed(user, workdays)]
                if len(employed) >= 2:
                    moving_on = name == "job_hunt" and company.last_day[user] < ALWAYS
                    days = self._run_of(employed, LOOK_ALIKES[name], 1 if moving_on else self.rng.random())
                    episodes.append(LOOK_ALIKES[name].tell(Scene(self.act, user, days)))
        return episodes
