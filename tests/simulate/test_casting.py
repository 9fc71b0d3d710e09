from collections import Counter
from datetime import date

import numpy as np
import pytest

from molehunt.simulate.activity import Activity
from molehunt.simulate.calendar import Calendar
from molehunt.simulate.casting import Plot, draw_scenarios
from molehunt.simulate.company import Company, load_recipe
from molehunt.simulate.events import DAY, NOBODY, joined
from molehunt.simulate.releases import RELEASES


@pytest.fixture(scope="module")
def recipe():
    return load_recipe()


@pytest.mark.parametrize(
    ("users", "possible", "count", "least"),
    [(10, 3, 3, 1), (30, 3, 6, 2), (30, 5, 6, 1), (120, 3, 9, 3), (120, 5, 15, 3), (1000, 3, 70, 10)],
)
def test_number_of_insiders(recipe, users, possible, count, least):
    scenarios = tuple(range(1, possible + 1))
    drawn = Counter(draw_scenarios(np.random.default_rng(0), recipe, users, scenarios))
    assert drawn.total() == count
    assert min(drawn[scenario] for scenario in scenarios) >= least


@pytest.mark.parametrize("seed", range(3))
def test_attacks_follow_some_history_and_run_into_the_last_days(recipe, settings, seed):
    rng, site = np.random.default_rng(seed), settings.site
    company = Company(rng, recipe, 120, least_admins=6)
    act = Activity(rng, recipe, RELEASES["r6.2"], company, "example.com", site.categories)
    plot = Plot(act, Calendar(date(2010, 1, 2), 120, site), [1, 2, 3, 4, 5] * 3)
    events = joined(*map(plot.on, range(120)))
    attacks = events[events["insider"] != NOBODY]
    day = attacks["time"] // DAY

    assert day.min() >= 21
    assert np.histogram(day, bins=4, range=(21, 120))[0].min() > 0
    assert len(set(attacks["insider"][day >= 117])) >= 2
    assert company.employed(events["user"], events["time"] // DAY).all()
    leakers = [user for user, scenario in plot.scenario_of.items() if scenario == 1]
    assert not (company.night_chance[leakers] + company.drive_chance[leakers]).any()


def test_a_company_too_small_for_its_share_of_admins_has_one(recipe):
    assert Company(np.random.default_rng(0), recipe, 10, least_admins=0).is_admin.sum() == 1
