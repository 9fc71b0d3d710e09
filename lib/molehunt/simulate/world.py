"""The hosts, addresses and files that events point at, and which of them each user favours."""

from collections.abc import Mapping, Sequence

import numpy as np

from molehunt.simulate.company import Company, Recipe, person_names, shares

TAIL_HOSTS = 20_000
FIRMS = 300
FILE_NAMES = 20_011
FILES_PER_PC = 300
DECOYS_PER_PC = 3
FAVOURITES = 60


def skewed(rng: np.random.Generator, limit: int, size: int | tuple[int, ...]) -> np.ndarray:
    """Ranks below `limit` by Zipf's law: a few come up all the time, and most seldom."""
    return ((limit + 1) ** rng.random(size)).astype(int) - 1


class Web:
    def __init__(
        self, rng: np.random.Generator, recipe: Recipe, users: int, categories: Mapping[str, Sequence[str]]
    ) -> None:
        self.rng = rng
        words = recipe["words"]["plain"].split()
        pairs = rng.choice(len(words) ** 2, TAIL_HOSTS, replace=False)
        endings = rng.choice(["com", "org", "net"], TAIL_HOSTS, p=[0.7, 0.15, 0.15]).tolist()
        self.invented = [
            f"{words[pair // len(words)]}{words[pair % len(words)]}.{ending}"
            for pair, ending in zip(pairs.tolist(), endings, strict=True)
        ]
        self.hosts = recipe["web"]["popular"] + self.invented
        self.ordinary = len(self.hosts)
        self.categories: dict[str, np.ndarray] = {}
        for name, hosts in sorted(categories.items()):
            if hosts:
                self.categories[name] = len(self.hosts) + np.arange(len(hosts))
                self.hosts += sorted(hosts)
        self.favourites = skewed(rng, self.ordinary, (users, FAVOURITES))

    def usual(self, user: np.ndarray) -> np.ndarray:
        favourite = self.favourites[user, skewed(self.rng, FAVOURITES, len(user))]
        stray = self.rng.random(len(user)) < 0.06
        return np.where(stray, skewed(self.rng, self.ordinary, len(user)), favourite)

    def unlisted(self, count: int) -> np.ndarray:
        return self.rng.integers(self.ordinary - TAIL_HOSTS, self.ordinary, count)

    def of_category(self, name: str, count: int) -> np.ndarray:
        """A site that lists no such category still has such visits, to hosts that it doesn't know."""
        return (
            self.rng.choice(self.categories[name], count) if name in self.categories else self.unlisted(count)
        )


class AddressBook:
    """Every user's work address, then every user's home address, then outsiders'."""

    def __init__(
        self, rng: np.random.Generator, recipe: Recipe, company: Company, domain: str, firms: list[str]
    ) -> None:
        self.rng, self.users = rng, company.size
        self.outsiders = 2000 + 2 * company.size
        providers = [name for name in recipe["email"]["providers"] if name != domain]
        self.addresses = [f"{'.'.join(name)}@{domain}" for name in company.names]
        private = company.names + person_names(rng, recipe, self.outsiders)
        domains = rng.choice(providers, len(private)).tolist()
        for index in np.flatnonzero(rng.random(self.outsiders) < 0.5):
            domains[self.users + index] = firms[index % len(firms)]
        self.addresses += [f"{'_'.join(name)}@{at}" for name, at in zip(private, domains, strict=True)]

        everyone = np.arange(self.users)[:, None]
        self.colleagues = (everyone + rng.integers(1, self.users, (self.users, FAVOURITES))) % self.users
        self.colleagues[:, 1] = np.where(company.is_lead, self.colleagues[:, 1], company.supervisor)
        self.contacts = self.strangers((self.users, FAVOURITES))

    def home(self, user: np.ndarray | int) -> np.ndarray | int:
        return self.users + user

    def is_outside(self, address: np.ndarray) -> np.ndarray:
        return address >= self.users

    def strangers(self, size: int | tuple[int, ...]) -> np.ndarray:
        return 2 * self.users + self.rng.integers(self.outsiders, size=size)

    def anyone_but(self, user: np.ndarray) -> np.ndarray:
        return (user + self.rng.integers(1, self.users, len(user))) % self.users

    def usual(self, user: np.ndarray, outside: np.ndarray) -> np.ndarray:
        rank = skewed(self.rng, FAVOURITES, len(user))
        known = np.where(outside, self.contacts[user, rank], self.colleagues[user, rank])
        new = np.where(outside, self.strangers(len(user)), self.anyone_but(user))
        return np.where(self.rng.random(len(user)) < 0.08, new, known)


class Files:
    """Each machine holds a run of the file names; the last few of the run are its decoys."""

    def __init__(self, rng: np.random.Generator, recipe: Recipe, machines: int) -> None:
        self.rng = rng
        types = recipe["files"]["types"]
        self.type = rng.choice(len(types), FILE_NAMES, p=shares(t["share"] for t in types.values()))
        self.programs = np.flatnonzero(self.type == list(types).index("exe"))
        self.first = rng.integers(FILE_NAMES, size=machines)

    def on(self, pc: np.ndarray, *, rummaging: bool = False) -> np.ndarray:
        """People return to the same few files, but one who rummages opens any, decoys included."""
        if rummaging:
            slot = FILES_PER_PC - 1 - self.rng.integers(FILES_PER_PC // 5, size=len(pc))
        else:
            slot = skewed(self.rng, FILES_PER_PC, len(pc))
        return (self.first[pc] + slot) % FILE_NAMES

    def decoys(self) -> tuple[np.ndarray, np.ndarray]:
        """The decoy files, and the machine that each is on."""
        pc, slot = np.divmod(np.arange(len(self.first) * DECOYS_PER_PC), DECOYS_PER_PC)
        return (self.first[pc] + FILES_PER_PC - 1 - slot) % FILE_NAMES, pc
