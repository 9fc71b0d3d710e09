"""`erase`: forgets a person, in the tables, in their old files and logs, and in the report."""

import logging
import re
from typing import Any, NamedTuple

from pyspark.sql import Column
from pyspark.sql import functions as F

from molehunt.errors import InputError
from molehunt.logs.erased import naming_columns, tombstone
from molehunt.settings import Settings
from molehunt.steps.alerts import read_rows
from molehunt.steps.maintain import refresh_report
from molehunt.steps.privacy import pseudonyms, resolve_user
from molehunt.steps.record import record
from molehunt.storage import upkeep
from molehunt.storage.lake import Lake

log = logging.getLogger(__name__)

# Those that tell who the person is come last, so that a killed run can still find out.
TABLES = (
    *("actions", "alerts", "scores", "daily", "user_days", "labels", "personalities", "decoys", "rejects"),
    *("events", "people"),
)
IN_ACTIONS = {"by": "mention", "note": "mention"}
# A property of the lake while a run is under way: from hashes of what may be typed, to a pseudonym.
UNFINISHED = "erasing"


class Person(NamedTuple):
    user: str
    pseudonym: str
    names: list[str]  # In lower case, as are the addresses.
    addresses: list[str]

    @property
    def pattern(self) -> str:
        """Any mention of them as a whole word, for Java's regular expressions."""
        words = [r"\s+".join(map(re.escape, text.split())) for text in (*self.names, self.user)]
        addresses = [rf"(?<![\w.+-]){re.escape(address)}" for address in self.addresses]
        return rf"(?iu)(?<![\p{{L}}\p{{N}}])(?:{'|'.join(addresses + words)})(?![\p{{L}}\p{{N}}])"


def erase(
    lake: Lake, settings: Settings, who: str, confirmed: bool = False, note: str | None = None
) -> dict[str, Any]:
    resumed = lake.properties.get(UNFINISHED, {}).get(_typed(who))
    try:
        person = _identify(lake, settings, resolve_user(lake, settings, resumed or who))
    except InputError:
        if not resumed:
            raise
        pseudonyms(lake, settings)  # A wrong key is still refused.
        person = None  # Their rows have gone, and only the old files are left.
    pseudonym = person.pseudonym if person else resumed
    deleted, edited = _count(lake, person) if person else ({}, {})
    result = {"user": pseudonym, "erased": confirmed, "rows of theirs": deleted, "rows naming them": edited}
    if not confirmed:
        log.info("Nothing has changed. --yes erases them, and cannot be undone.")
        return result

    if person:
        _put_on_record(lake, person, who, note)
        # The record just made may name them too, in its note.
        _remove(lake, person, deleted, edited | _count(lake, person, ("actions",))[1])
    for table in filter(lake.has, TABLES):  # Old files may hold them where no row does today.
        log.info("Purging the history of %s", table)
        upkeep.purge_history(lake, table)
    refresh_report(lake, settings)
    others = {typed: other for typed, other in lake.properties[UNFINISHED].items() if other != pseudonym}
    lake.set_properties(**{UNFINISHED: others})
    return result


def _identify(lake: Lake, settings: Settings, user: str) -> Person:
    names, addresses, others = set(), set(), set()
    if lake.has("people"):
        for entry in lake.read("people").select("user", F.lower("name"), "email").distinct().collect():
            if entry.user == user:
                names.add(entry[1])
                addresses.add(entry.email)
            else:
                others.add(entry.email)
    if lake.has("events"):
        # An address that they alone send from is theirs too; a shared mailbox is not.
        sent = lake.read("events").where((F.col("source") == "email") & (F.col("activity") == "send"))
        private = sent.groupBy("sender").agg(F.every(F.col("user") == user).alias("theirs")).where("theirs")
        addresses |= {row.sender for row in private.collect()} - others
    addresses = {address for address in addresses if address and not address.startswith("erased@")}
    pseudonym = pseudonyms(lake, settings).token("user", user)
    return Person(user, pseudonym, sorted(filter(None, names)), sorted(addresses))


def _put_on_record(lake: Lake, person: Person, who: str, note: str | None) -> None:
    subject, hashes = tombstone(person.user), set(map(tombstone, person.names + person.addresses))
    earlier = [row["value"] or "" for row in read_rows(lake, "actions") if row["subject"] == subject]
    if not earlier or not hashes <= set(" ".join(earlier).split()):
        record(lake, "erase", subject=subject, value=" ".join(sorted(hashes)), note=note)
    aliases = dict.fromkeys(map(_typed, (who, person.user, person.pseudonym)), person.pseudonym)
    lake.set_properties(**{UNFINISHED: lake.properties.get(UNFINISHED, {}) | aliases})


def _typed(who: str) -> str:
    return tombstone(who.strip().upper())


def _count(
    lake: Lake, person: Person, tables: tuple[str, ...] = TABLES
) -> tuple[dict[str, int], dict[str, int]]:
    """By table, their own rows and other people's that name them."""
    own, naming = {}, {}
    for table in filter(lake.has, tables):
        is_theirs = _is_theirs(table, person)
        counts = F.count_if(is_theirs), F.count_if(~is_theirs & _differs(_hidden(table, person)))
        own[table], naming[table] = lake.read(table).agg(*counts).collect()[0]
    return {table: n for table, n in own.items() if n}, {table: n for table, n in naming.items() if n}


def _remove(lake: Lake, person: Person, deleted: dict[str, int], edited: dict[str, int]) -> None:
    for table in TABLES:
        is_theirs = _is_theirs(table, person)
        if table in edited:
            log.info("Hiding them in %s", table)
            stored = lake.delta(table).toDF().columns  # A new source's may not be there yet.
            hidden = {name: text for name, text in _hidden(table, person).items() if name in stored}
            upkeep.update(lake, table, ~is_theirs & _differs(hidden), hidden)
        if table in deleted:
            log.info("Deleting their rows of %s", table)
            upkeep.delete(lake, table, is_theirs)


def _is_theirs(table: str, person: Person) -> Column:
    is_user = F.col("user") == person.user
    special = {
        "actions": is_user | (F.col("subject") == person.pseudonym),
        "labels": is_user | (F.col("insider") == person.user),
        "rejects": F.concat_ws(",", "text", "reason").rlike(person.pattern),
        "decoys": F.lit(False),
    }
    return F.coalesce(special.get(table, is_user), F.lit(False))


def _hidden(table: str, person: Person) -> dict[str, Column]:
    """The columns of other people's rows, as they are to be. logs.erased does the same to new rows."""

    def address(text: Column) -> Column:
        anonymous = F.regexp_replace(text, r"^(?:.*@|[^@]+$)", "erased@")
        return F.when(text.isin(person.addresses), anonymous).otherwise(text)

    hiders = {
        "mention": lambda text: F.regexp_replace(text, person.pattern, "erased"),
        "address": address,
        "addresses": lambda texts: F.transform(texts, address),
        "name": lambda text: F.when(~F.lower(text).isin(person.names), text),
    }
    columns = IN_ACTIONS if table == "actions" else naming_columns(table)
    return {name: hiders[how](F.col(name)) for name, how in columns.items()}


def _differs(hidden: dict[str, Column]) -> Column:
    differs = F.lit(False)
    for name, text in hidden.items():
        differs |= ~text.eqNullSafe(F.col(name))
    return differs
