"""The five attack scenarios, and the innocent episodes that resemble them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from molehunt.simulate.activity import Activity
from molehunt.simulate.events import DAY, HOUR, MINUTE, Action, Tone, changed, joined, spans


class Scene:
    """One person over a run of working days."""

    def __init__(self, act: Activity, user: int, days: np.ndarray) -> None:
        self.act, self.rng, self.company = act, act.rng, act.company
        self.user, self.days = user, days
        self.boss = int(self.company.supervisor[user])

    def some_days(self, chance: float | np.ndarray) -> np.ndarray:
        """Always with the last, so that the story ends when it was planned to."""
        chosen = self.act.happens(chance, len(self.days))
        chosen[-1] = True
        return self.days[chosen]

    def desk(self, days: np.ndarray, user: int | None = None) -> np.ndarray:
        user = self.user if user is None else user
        start, end = self.company.arrives[user] + 20 * MINUTE, self.company.leaves[user] - 30 * MINUTE
        return changed(spans(user, user, days * DAY + start, days * DAY + end), at_desk=True)

    def nights(self, days: np.ndarray) -> np.ndarray:
        return self.act.nights(np.full(len(days), self.user), self.user, days, minutes=70)

    def after_hours(self, days: np.ndarray, pc: int) -> np.ndarray:
        """At another's machine, once they have gone home."""
        gone = self.company.leaves[[self.user, pc]].max() + HOUR
        start = days * DAY + gone + self.rng.integers(2 * HOUR, size=len(days))
        return spans(self.user, pc, start, start + self.rng.integers(8 * MINUTE, 40 * MINUTE, len(days)))

    def browse(self, within: np.ndarray, category: str, pages: float, uploads: float = 0) -> np.ndarray:
        """About `pages` pages in each span, on a few sites that this person has settled on."""
        count = 4 if category == "jobs" else 2
        unlisted = self.act.happens(self.act.recipe["insiders"]["unlisted_host_chance"], count)
        hosts = np.where(unlisted, self.act.web.unlisted(count), self.act.web.of_category(category, count))
        return self.act.visits(within, self.act.some(pages, len(within)), hosts, uploads)

    def colleague(self) -> int:
        return int(self.act.book.anyone_but(np.array([self.user]))[0])

    def mail_home(self, within: np.ndarray, attachments: float) -> np.ndarray:
        counts = self.act.some(1.4, len(within))
        return self.act.emails_to(within, counts, self.act.book.home(self.user), attachments)

    def look_for_work(self, days: np.ndarray) -> np.ndarray:
        desks = self.desk(days)
        pages = self.browse(desks, "jobs", self.rng.uniform(2, 8))
        letters = self.rng.poisson(self.rng.uniform(0.2, 0.9) * np.linspace(0.2, 1.5, len(desks)))
        applications = self.act.emails_to(desks, letters, self.act.book.strangers(3), attachments=1)
        return changed(joined(pages, applications), tone=Tone.CAREER)

    def copy_heavily(self, days: np.ndarray) -> np.ndarray:
        usual = self.company.connects[self.user] * self.company.drive_chance[self.user]
        connects = self.act.some(usual + self.rng.uniform(1.5, 6), len(days))
        return self.act.drives(self.desk(days), connects, self.rng.uniform(1.5, 4), copying=True)

    def argue(self, desks: np.ndarray) -> np.ndarray:
        """Complaints to the supervisor, and the supervisor's answers."""
        complaints = self.act.emails_to(desks, self.act.some(2, len(desks)), self.boss)
        answered = complaints["time"] + self.rng.integers(5 * MINUTE, 25 * MINUTE, len(complaints))
        answers = changed(complaints, user=self.boss, pc=self.boss, target=self.user, time=answered)
        return joined(changed(complaints, tone=Tone.UPSET), changed(answers, tone=Tone.WARM, attachments=0))


def leak(scene: Scene) -> np.ndarray:
    """Scenario 1: starts coming in at night, with a drive, and uploads to a leak site."""
    nights, act = scene.nights(scene.some_days(scene.rng.uniform(0.25, 0.6))), scene.act
    uploading = act.happens(0.8, len(nights))
    uploading[-1] = True
    return joined(
        act.sessions(nights),
        act.drives(nights, act.some(1.2, len(nights)), scene.rng.uniform(0.5, 4)),
        scene.browse(nights[uploading], "leaks", scene.rng.uniform(1, 3), uploads=0.7),
    )


def theft_before_leaving(scene: Scene) -> np.ndarray:
    """Scenario 2: looks for a job, then uses a drive far more than before."""
    days = scene.some_days(scene.rng.uniform(0.6, 0.95))
    turn = int(len(days) * scene.rng.uniform(0.45, 0.75))
    return joined(scene.look_for_work(days[: max(turn, 1)]), scene.copy_heavily(days[turn:]))


def keylogger(scene: Scene) -> np.ndarray:
    """Scenario 3: an administrator plants a keylogger, then sends a mass email as the supervisor."""
    act, rng, boss = scene.act, scene.rng, scene.boss
    first, last = scene.days[:1], scene.days[-1:]
    desk = scene.desk(first)
    _, midday, afternoon, _ = np.linspace(desk["time"], desk["end"], 4)
    arguing, searching = changed(desk, end=midday), changed(desk, time=midday, end=afternoon)
    copying = act.part_of(changed(desk, time=afternoon), minutes=15)
    planting, returning = scene.after_hours(first, boss), scene.after_hours(last, boss)
    program = changed(act.scatter(copying, 1, Action.WRITE_TO_DRIVE), target=rng.choice(act.files.programs))
    begins = returning["end"] + rng.integers(MINUTE, 10 * MINUTE)
    posing = spans(boss, boss, begins, begins + rng.integers(5 * MINUTE, 20 * MINUTE))
    alarm = act.emails_to(posing, 1, scene.colleague())
    return joined(
        scene.argue(arguing),
        scene.browse(searching, "hacking", rng.uniform(2, 6)),
        changed(copying, action=Action.CONNECT),
        program,
        changed(copying, action=Action.DISCONNECT, time=copying["end"]),
        act.sessions(joined(planting, returning, posing)),
        act.drives(planting, 1, files=0),
        changed(alarm, tone=Tone.UPSET, recipients=act.crowd(1)),
    )


def snooping(scene: Scene) -> np.ndarray:
    """Scenario 4: searches a colleague's machine and mails files home, more and more often."""
    days = scene.some_days(np.linspace(0.08, scene.rng.uniform(0.3, 0.6), len(scene.days)))
    act, pc = scene.act, scene.colleague()
    daytime = changed(act.part_of(scene.desk(days), minutes=20), pc=pc)
    visits = np.where(act.happens(scene.rng.random(), len(days)), daytime, scene.after_hours(days, pc))
    return joined(
        act.sessions(visits),
        act.local_files(visits, act.some(scene.rng.uniform(2, 7), len(days)), rummaging=True),
        scene.mail_home(visits, scene.rng.uniform(1, 5)),
    )


def upload_to_cloud(scene: Scene) -> np.ndarray:
    """Scenario 5, and its innocent twin: uploads documents to cloud storage."""
    spells = scene.act.part_of(scene.desk(scene.some_days(0.5)), minutes=10)
    return scene.browse(spells, "cloud_storage", scene.rng.uniform(3, 12), uploads=1)


def crunch(scene: Scene) -> np.ndarray:
    """A deadline: a few nights at work, for some with a drive."""
    nights, act = scene.nights(scene.some_days(0.5)), scene.act
    return joined(
        act.sessions(nights),
        act.visits(nights, scene.rng.poisson(scene.rng.uniform(0, 5), len(nights))),
        act.drives(nights[act.happens(scene.rng.choice([0, 0.7]), len(nights))], 1, files=2),
    )


def job_hunt(scene: Scene) -> np.ndarray:
    return scene.look_for_work(scene.some_days(scene.rng.uniform(0.2, 0.7)))


def backup(scene: Scene) -> np.ndarray:
    return scene.copy_heavily(scene.some_days(0.6))


def quarrel(scene: Scene) -> np.ndarray:
    return scene.argue(scene.desk(scene.days))


def tool_search(scene: Scene) -> np.ndarray:
    return scene.browse(scene.desk(scene.days), "hacking", pages=4)


def borrowed_desk(scene: Scene) -> np.ndarray:
    act = scene.act
    visits = changed(act.part_of(scene.desk(scene.some_days(0.5)), minutes=40), pc=scene.colleague())
    return joined(
        act.sessions(visits),
        act.local_files(visits, act.some(2, len(visits)), rummaging=scene.rng.random() < 0.5),
        act.emails(visits, scene.rng.poisson(1, len(visits))),
    )


def work_from_home(scene: Scene) -> np.ndarray:
    return scene.mail_home(scene.desk(scene.some_days(0.35)), attachments=2)


@dataclass(frozen=True)
class Story:
    tell: Callable[[Scene], np.ndarray]
    workdays: tuple[int, int]
    """The least and the most that it lasts."""
    leaves_after: tuple[int, int] | None = None
    """The least and the most days from its end to an insider's last day."""


SCENARIOS = {
    1: Story(leak, (3, 10), leaves_after=(2, 14)),
    2: Story(theft_before_leaving, (20, 42), leaves_after=(0, 10)),
    3: Story(keylogger, (2, 2), leaves_after=(0, 0)),
    4: Story(snooping, (30, 64)),
    5: Story(upload_to_cloud, (1, 4)),
}
LOOK_ALIKES = {
    "crunch": Story(crunch, (2, 8)),
    "job_hunt": Story(job_hunt, (5, 25)),
    "backup": Story(backup, (1, 5)),
    "quarrel": Story(quarrel, (1, 2)),
    "tool_search": Story(tool_search, (1, 3)),
    "borrowed_desk": Story(borrowed_desk, (1, 10)),
    "work_from_home": Story(work_from_home, (3, 20)),
    "cloud_sync": Story(upload_to_cloud, (1, 4)),
}
