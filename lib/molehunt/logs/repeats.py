"""Telling new rows from those that the lake, or the same delivery, already has.

Rows of a batch that the ledger lacks were written by a run that was killed. They are not written again,
but they count as added, so that the ledger ends up as a clean run would have left it.
"""

from collections import Counter
from datetime import date
from math import ceil

import numpy as np
import pyarrow as pa

from molehunt.catalog.tables import tables

MIN_GROUP_ROWS = 100_000
MAX_GROUP_ROWS = 1_000_000
MAX_DAY_ROWS = 3_000_000

Pieces = list[tuple[str, pa.Table]]  # Each with the file that it came from.


def identity(table: str) -> list[str]:
    """A rejected line is the same one under any file name."""
    return ["source", "offset", "text"] if table == "rejects" else tables()[table].key


def group_days(rows: dict[date, int], cores: int) -> dict[date, range]:
    """Each day's groups. A group is one task and one file: a run of days, or a share of a huge one."""
    total = sum(rows.values())
    rounds = ceil(total / cores / MAX_GROUP_ROWS)
    target = max(total / (rounds * cores), MIN_GROUP_ROWS)
    groups: dict[date, range] = {}
    group = filled = 0
    for day, count in sorted(rows.items()):
        shares = ceil(count / MAX_DAY_ROWS)
        if filled and (filled >= target or shares > 1):
            group, filled = group + 1, 0
        groups[day] = range(group, group + shares)
        group, filled = group + shares - 1, filled + count
    return groups


def share_of(rows: pa.Table, share: int, shares: int) -> pa.Table:
    """Rows with the same identity fall in the same share."""
    if shares == 1:
        return rows
    numbers = rows["time" if "time" in rows.column_names else "offset"].cast(pa.int64()).to_numpy()
    return rows.filter(
        (numbers.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)) % shares == share
    )


def new_rows(pieces: Pieces, held: list[pa.Table], key: list[str], settled: int) -> tuple[pa.Table, Counter]:
    """The first row of each identity that is not `held`, and how many each file added.

    `held` has the lake's keys and batches, and `settled` is the ledger's last batch.
    """
    rows = _joined(pieces)
    keys = pa.concat_tables([part.select(key) for part in (rows, *held)])
    places = np.arange(len(keys))
    batches = np.concatenate([np.zeros(len(rows), np.int64), *(part["batch"].to_numpy() for part in held)])
    numbered = keys.append_column("place", [places]).append_column("batch", [batches])
    groups = numbered.group_by(key, use_threads=False).aggregate([("place", "min"), ("batch", "max")])
    first, batch = groups["place_min"].to_numpy(), groups["batch_max"].to_numpy()
    added = _per_file(pieces, first[(first < len(rows)) & ((batch == 0) | (batch > settled))])
    unwritten = first[batch == 0]
    return (rows if len(unwritten) == len(rows) else rows.take(np.sort(unwritten))), added


def upsert(
    pieces: Pieces, held: pa.Table, key: list[str], settled: int, batch: int
) -> tuple[pa.Table | None, Counter]:
    """A small table in which the last row of each key wins, or None if that changes nothing."""
    rows = pa.concat_tables([held.slice(0, 0), _joined(pieces)], promote_options="default")
    new = rows.to_pandas().drop(columns="batch").drop_duplicates(key, keep="last")
    old = held.to_pandas()
    new["batch"] = new.merge(old, how="left", on=list(new.columns))["batch"].astype(float).to_numpy()
    added = _per_file(pieces, new.index[~(new["batch"] <= settled)].to_numpy())
    changed = new.index[new["batch"].isna()].to_numpy()
    if not len(changed):
        return None, added
    fresh = rows.take(changed).drop_columns("batch").append_column("batch", [np.full(len(changed), batch)])
    kept = held.join(fresh.select(key), key, join_type="left anti")
    merged = pa.concat_tables([kept, fresh], promote_options="default")
    return merged.sort_by([(name, "ascending") for name in key]), added


def _joined(pieces: Pieces) -> pa.Table:
    return pa.concat_tables([rows for _, rows in pieces], promote_options="default")


def _per_file(pieces: Pieces, places: np.ndarray) -> Counter:
    ends = np.cumsum([len(rows) for _, rows in pieces])
    counts = np.bincount(np.searchsorted(ends, places, side="right"), minlength=len(pieces))
    added: Counter = Counter()
    for (file, _), count in zip(pieces, counts.tolist(), strict=True):
        added[file] += count
    return added
