"""What a person can do within a span of time. Routine, look-alikes and attacks are all made of these."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from molehunt.simulate.company import Company, Recipe
from molehunt.simulate.events import DAY, HOUR, MINUTE, Action, Tone, changed, joined, spans
from molehunt.simulate.releases import Release
from molehunt.simulate.world import FIRMS, AddressBook, Files, Web

DRIVE_ACTIONS = np.arange(Action.OPEN_ON_DRIVE, Action.DELETE_ON_DRIVE + 1)
TONE_SHARES = {Tone.PLAIN: 0.8, Tone.WARM: 0.13, Tone.UPSET: 0.05, Tone.CAREER: 0.02}
LOST_DISCONNECTS = 0.01


class Activity:
    def __init__(
        self,
        rng: np.random.Generator,
        recipe: Recipe,
        release: Release,
        company: Company,
        domain: str,
        categories: Mapping[str, Sequence[str]],
    ) -> None:
        self.rng, self.recipe, self.release, self.company = rng, recipe, release, company
        self.web = Web(rng, recipe, company.size, categories)
        self.book = AddressBook(rng, recipe, company, domain, self.web.invented[:FIRMS])
        self.files = Files(rng, recipe, company.size)

    def happens(self, chance: ArrayLike, count: int) -> np.ndarray:
        return self.rng.random(count) < np.asarray(chance)

    def some(self, mean: ArrayLike, count: int) -> np.ndarray:
        """Counts of at least one."""
        return 1 + self.rng.poisson(np.asarray(mean) - 1, count)

    def crowd(self, count: int) -> np.ndarray:
        """How many a mass email goes to."""
        return self.rng.integers(15, 60, count)

    def nights(self, user: np.ndarray, pc: ArrayLike, day: ArrayLike, minutes: float) -> np.ndarray:
        """Spans in the evening or the small hours, clear of the working day."""
        count = len(user)
        evening = self.happens(0.55, count)
        hour = np.where(evening, self.rng.uniform(19.5, 23.3, count), self.rng.uniform(0, 5.5, count))
        midnight = np.asarray(day) * DAY
        start = midnight + (hour * HOUR).astype(int)
        end = start + ((5 + self.rng.exponential(minutes, count)) * MINUTE).astype(int)
        return spans(user, pc, start, np.where(evening, end, np.minimum(end, midnight + 6 * HOUR)))

    def part_of(self, within: np.ndarray, minutes: float) -> np.ndarray:
        room = within["end"] - within["time"]
        length = np.minimum((3 + self.rng.exponential(minutes, len(within))) * MINUTE, 0.8 * room)
        start = within["time"] + (room - length) * self.rng.random(len(within))
        return changed(within, time=start, end=start + length)

    def sessions(self, within: np.ndarray) -> np.ndarray:
        return joined(
            changed(within, action=Action.LOGON), changed(within, action=Action.LOGOFF, time=within["end"])
        )

    def scatter(self, within: np.ndarray, counts: ArrayLike, action: Action) -> np.ndarray:
        events = np.repeat(within, np.asarray(counts))
        room = events["end"] - events["time"] - 1
        events["time"] += 1 + (room * self.rng.random(len(events))).astype(int)
        events["action"] = action
        events["tone"] = self.rng.choice(list(TONE_SHARES), len(events), p=list(TONE_SHARES.values()))
        return events

    def visits(
        self, within: np.ndarray, counts: ArrayLike, hosts: np.ndarray | None = None, uploads: float = 0
    ) -> np.ndarray:
        """Pages on the users' usual hosts, or else on `hosts`."""
        events = self.scatter(within, counts, Action.VISIT)
        count, web = len(events), self.recipe["web"]
        events["target"] = self.web.usual(events["user"]) if hosts is None else self.rng.choice(hosts, count)
        events["action"][self.happens(web["downloads"], count)] = Action.DOWNLOAD
        events["action"][self.happens(max(uploads, web["uploads"]), count)] = Action.UPLOAD
        return events

    def emails(self, within: np.ndarray, counts: ArrayLike, action: Action = Action.SEND) -> np.ndarray:
        events = self.scatter(within, counts, action)
        count, user, email = len(events), events["user"], self.recipe["email"]
        outside = self.happens(email["outside"], count)
        home = outside & self.happens(email["to_home"], count)
        events["target"] = np.where(home, self.book.home(user), self.book.usual(user, outside))
        events["recipients"] = np.where(home, 1, self.rng.geometric(0.65, count))
        announced = ~outside & self.happens(email["announcements"], count)
        events["recipients"][announced] = self.crowd(announced.sum())
        attached = self.happens(email["attachments"], count)
        events["attachments"] = attached * self.rng.geometric(0.55, count)
        return events

    def emails_to(
        self, within: np.ndarray, counts: ArrayLike, addresses: ArrayLike, attachments: float = 0
    ) -> np.ndarray:
        events = self.emails(within, counts)
        events["target"] = self.rng.choice(np.atleast_1d(addresses), len(events))
        events["recipients"] = 1
        if attachments:
            events["attachments"] = self.some(attachments, len(events))
        return events

    def local_files(self, within: np.ndarray, counts: ArrayLike, *, rummaging: bool = False) -> np.ndarray:
        events = self.scatter(within, counts if self.release.detailed else 0, Action.OPEN_LOCAL)
        return changed(events, target=self.files.on(events["pc"], rummaging=rummaging))

    def drives(
        self, within: np.ndarray, counts: ArrayLike, files: float, *, copying: bool = False
    ) -> np.ndarray:
        """Connections of a removable drive, one after another, each with about `files` files."""
        counts = np.broadcast_to(np.asarray(counts), len(within))
        turns = np.repeat(within, counts)
        turn = np.arange(len(turns)) - np.repeat(counts.cumsum() - counts, counts)
        length = (turns["end"] - turns["time"] - 2) // np.repeat(counts, counts)
        start = turns["time"] + 1 + turn * length
        plugged = self.part_of(changed(turns, time=start, end=start + length - 1), minutes=25)

        touched = self.scatter(
            plugged, self.rng.geometric(1 / (1 + files), len(plugged)) - 1, Action.COPY_TO_DRIVE
        )
        touched["target"] = self.files.on(touched["pc"])
        varied = self.happens(0.4 if copying else 1, len(touched))
        touched["action"][varied] = self.rng.choice(DRIVE_ACTIONS, varied.sum())
        unplugged = plugged[~self.happens(LOST_DISCONNECTS, len(plugged))]
        return joined(
            changed(plugged, action=Action.CONNECT),
            touched,
            changed(unplugged, action=Action.DISCONNECT, time=unplugged["end"]),
        )
