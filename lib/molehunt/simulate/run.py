"""Simulates a company a day at a time, so that memory doesn't grow with the period."""

import logging
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from molehunt.errors import InputError
from molehunt.settings import Site
from molehunt.simulate.activity import Activity
from molehunt.simulate.calendar import Calendar
from molehunt.simulate.casting import KEYLOGGER, Plot, draw_scenarios
from molehunt.simulate.company import Company, load_recipe
from molehunt.simulate.destination import staged
from molehunt.simulate.events import SOURCES, in_time_order, of_source
from molehunt.simulate.records import Answers, write_decoys, write_directory
from molehunt.simulate.releases import RELEASES
from molehunt.simulate.render import Columns, Renderer
from molehunt.simulate.routine import Routine
from molehunt.simulate.text import concat

log = logging.getLogger(__name__)

USERS = range(10, 100_001)
DAYS = range(7, 3_661)
YEARS = range(1970, 2201)
BATCH_ROWS = 20_000


@dataclass(frozen=True)
class Summary:
    rows: dict[str, int]
    """By source."""
    insiders: dict[int, int]
    """By scenario."""
    attack_days: dict[int, int]
    """By scenario: user-days with an attack event under the insider's own account."""


def simulate(
    out: Path,
    *,
    users: int,
    days: int,
    site: Site,
    release: str = "r4.2",
    seed: int = 0,
    start: date = date(2010, 1, 2),
) -> Summary:
    """Writes a company's logs to `out`/logs and its insiders' events to `out`/answers."""
    _check(users, days, release, seed, start)
    calendar = Calendar(start, days, site)
    if len(calendar.workdays) < 2:
        raise InputError(
            f"The {days} days from {start} hold fewer than two working days; simulate more days."
        )

    rng = np.random.default_rng(seed)
    recipe = load_recipe()
    scenarios = draw_scenarios(rng, recipe, users, RELEASES[release].scenarios)
    # As many innocent administrators as guilty ones, or the role alone would give scenario 3 away.
    company = Company(rng, recipe, users, least_admins=2 * scenarios.count(KEYLOGGER))
    act = Activity(rng, recipe, RELEASES[release], company, site.mail_domains[0], site.categories)
    plot = Plot(act, calendar, scenarios)
    renderer, answers = Renderer(act), Answers(act, plot.scenario_of)

    with staged(out) as stage:
        rows = _write_logs(stage / "logs", Routine(act, calendar), plot, renderer, answers)
        write_directory(stage / "logs", act, calendar)
        if act.release.detailed:
            write_decoys(stage / "logs", renderer)
        answers.write(stage / "answers")

    attack_days = dict.fromkeys(sorted(scenarios), 0)
    for insider, scenario in plot.scenario_of.items():
        attack_days[scenario] += len(answers.attack_days[insider])
    return Summary(rows, dict(Counter(sorted(scenarios))), attack_days)


def _check(users: int, days: int, release: str, seed: int, start: date) -> None:
    if release not in RELEASES:
        raise InputError(f"Release {release!r} cannot be simulated; choose one of {', '.join(RELEASES)}.")
    for what, count, allowed in (("users", users, USERS), ("days", days, DAYS)):
        if count not in allowed:
            raise InputError(f"Cannot simulate {count} {what}; ask for {allowed[0]} to {allowed[-1]:,}.")
    if start.year not in YEARS:
        raise InputError(f"Cannot start on {start}; choose a day in the years {YEARS[0]} to {YEARS[-1]}.")
    if seed < 0:
        raise InputError(f"The seed {seed} is negative; give 0 or more.")


def _write_logs(
    logs: Path, routine: Routine, plot: Plot, renderer: Renderer, answers: Answers
) -> dict[str, int]:
    rows, calendar, release = dict.fromkeys(SOURCES, 0), routine.calendar, renderer.release
    with ExitStack() as stack:
        sinks = {source: stack.enter_context((logs / f"{source}.csv").open("wb")) for source in SOURCES}
        for source, sink in sinks.items():
            sink.write(f"{','.join(release.header(source))}\n".encode())
        for day, today in enumerate(calendar.dates.tolist()):
            events = in_time_order(routine.day(day, plot.on(day)))
            for source, sink in sinks.items():
                logged = of_source(events, source)
                rows[source] += len(logged)
                for first in range(0, len(logged), BATCH_ROWS):
                    batch = logged[first : first + BATCH_ROWS]
                    columns = renderer.columns(source, today, batch)
                    answers.note(source, batch, columns)
                    sink.write(_lines(columns, release.prose))
            if (day + 1) % 30 == 0:
                log.info(
                    "Simulated %d of %d days: %s rows", day + 1, calendar.days, f"{sum(rows.values()):,}"
                )
    return rows


def _lines(columns: Columns, prose: bool) -> pa.Buffer:
    """Arrow's CSV writer quotes every string or none, and CERT quotes content alone."""
    *fields, last = columns.values()
    if prose and "content" in columns:
        last = concat('"', pc.replace_substring(last, '"', '""'), '"\n')
    else:
        last = concat(last, "\n")
    lines = concat(*fields, last, separator=",")
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]
