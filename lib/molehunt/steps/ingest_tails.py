"""The lake's memory of last lines that may have been cut off (see molehunt.logs.tails)."""

from collections.abc import Collection
from functools import reduce
from operator import or_

from pydantic import TypeAdapter
from pyspark.sql import Column
from pyspark.sql import functions as F

from molehunt.logs.tails import KEY_SEPARATOR, Tail, hashed_columns
from molehunt.storage import upkeep
from molehunt.storage.lake import Lake

FILE = "last_lines.json"
TAILS = TypeAdapter(list[Tail])


def read_tails(lake: Lake) -> list[Tail]:
    stored = lake.root / FILE
    return TAILS.validate_json(stored.read_bytes()) if stored.exists() else []


def update_tails(lake: Lake, add: Collection[Tail] = (), remove: Collection[Tail] = ()) -> None:
    if add or remove:
        kept = [tail for tail in dict.fromkeys([*read_tails(lake), *add]) if tail not in remove]
        (lake.root / FILE).write_bytes(TAILS.dump_json(kept))


def withdraw(lake: Lake, tails: Collection[Tail]) -> None:
    """Deletes the rows that these lines gave."""
    for table in sorted({tail.table for tail in tails}):
        if lake.has(table):
            upkeep.delete(lake, table, reduce(or_, (_its_row(tail) for tail in tails if tail.table == table)))


def _its_row(tail: Tail) -> Column:
    columns = (F.col(name).cast("string") for name in hashed_columns(tail.table))
    same = F.sha2(F.concat_ws(KEY_SEPARATOR, *columns), 256) == tail.key
    if tail.time is None:
        return same
    return same & (F.col("day") == tail.time.date()) & F.expr(f"time = TIMESTAMP_NTZ'{tail.time}'")
