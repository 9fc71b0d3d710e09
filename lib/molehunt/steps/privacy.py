"""The lake's pseudonyms, and the way back from one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from pyspark.sql import functions as F

from molehunt.errors import InputError
from molehunt.settings import Settings
from molehunt.storage.lake import Lake
from molehunt.triage.key import find_key, make_key
from molehunt.triage.pseudonyms import Pseudonyms, tokens_in

FINGERPRINT = "key_fingerprint"
# Smallest first: most searches end before the events.
TABLES_WITH_USERS = ("alerts", "people", "user_days", "actions", "labels", "personalities", "events")


def pseudonyms(lake: Lake, settings: Settings) -> Pseudonyms:
    file = settings.privacy.key_file
    if file.resolve().is_relative_to(Path(str(lake.root))):
        raise InputError(f"The key file {file} is inside the lake: set privacy.key_file to a private place.")
    expected = lake.properties.get(FINGERPRINT)
    key = find_key(file)
    refusal = InputError(
        f"The lake at {lake.root} was set up with another pseudonym key (fingerprint {expected}): "
        f"put that key in MOLEHUNT_KEY or in {file}."
    )
    if key is None and expected:
        raise refusal
    names = Pseudonyms(
        key or make_key(file),
        enabled=settings.privacy.pseudonyms,
        mail_domains=tuple(settings.site.mail_domains),
        known_sites=frozenset(chain.from_iterable(settings.site.categories.values())),
    )
    if not expected:
        lake.set_properties(**{FINGERPRINT: names.fingerprint})
    elif names.fingerprint != expected:
        raise refusal
    return names


def resolve_user(lake: Lake, settings: Settings, who: str) -> str:
    """The real id behind a pseudonym, a case's id or a real id, in any case."""
    require_lake(lake)
    names = pseudonyms(lake, settings)
    token, real = who.strip().lower(), who.strip().upper()
    cases = lake.collect("alerts")
    if len(owners := cases.user[cases.id == token]):
        return owners.iloc[0]
    for table in TABLES_WITH_USERS:
        for user in distinct_values(lake, table, "user"):
            if user == real or names.token("user", user) == token:
                return user
    raise InputError(f"The lake has no user or case {who!r}: `molehunt alerts` lists the current ones.")


def resolve_thing(lake: Lake, settings: Settings, pseudonym: str) -> str | None:
    """The machine, address, name, path or host behind a pseudonym. None if it is of none of those kinds."""
    names = replace(pseudonyms(lake, settings), enabled=True)
    paths = [("events", "filename", names.path), ("decoys", "filename", names.path)]
    hosts = [("events", "host", names.host)]
    places: dict[str, Sequence[tuple[str, str, Callable[[str], str]]]] = {
        "machine": [("events", "pc", names.machine), ("decoys", "pc", names.machine), *hosts],
        "mail": [("people", "email", names.address)]
        + [("events", column, names.address) for column in ("sender", "recipients")],
        "name": [("people", column, names.name) for column in ("name", "supervisor")],
        "host": hosts,
        "folder": paths,
        "file": paths,
    }
    tokens = tokens_in(pseudonym)
    kind = tokens[-1].partition("-")[0] if tokens else ""
    if kind not in places:
        return None
    for table, column, hide in places[kind]:
        for value in distinct_values(lake, table, column):
            if all(token in hide(value) for token in tokens):
                return value
    raise InputError(f"Nothing in the lake has the pseudonym {pseudonym!r}: copy it whole from the report.")


def require_lake(lake: Lake) -> None:
    if not lake.properties:
        raise InputError(f"There is no lake at {lake.root}: check --lake, or run `molehunt ingest` first.")


def distinct_values(lake: Lake, table: str, column: str) -> Iterator[str]:
    if lake.has(table):
        rows = lake.read(table)
        values = F.explode(column) if dict(rows.dtypes)[column].startswith("array") else F.col(column)
        yield from (row[0] for row in rows.select(values).dropna().distinct().toLocalIterator())
