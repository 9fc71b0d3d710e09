"""Ingest's second stage: adding a delivery's rows to a table, less those that it already has."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

import pyarrow as pa
from pyspark import AccumulatorParam
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from molehunt.catalog.tables import tables
from molehunt.days import spans
from molehunt.logs.blobs import BLOBS, blob, by_day, conform, unpack
from molehunt.logs.repeats import Pieces, group_days, identity, new_rows, share_of, upsert
from molehunt.steps.expiry import expiry
from molehunt.storage.lake import Lake
from molehunt.storage.session import configured, hasten_next_task

# Statistics of other columns would also put names in Delta's log.
SKIP_BY = {"events": ["day", "batch", "source"], "rejects": ["batch", "source"]}
SELDOM_REPEATED = ["id", "time", "filename", "size"]
BATCH_ROWS = 16_384


class Batches(NamedTuple):
    settled: int  # The ledger's last.
    current: int


class _ByGroup(AccumulatorParam):
    """A task that is run twice still counts once."""

    def zero(self, value: dict) -> dict:
        return {}

    def addInPlace(self, value1: dict, value2: dict) -> dict:
        value1.update(value2)
        return value1


def on_days(days: Iterable[date]) -> Column:
    """A condition that Delta's statistics can answer, kept short however scattered the days are."""
    runs = spans(days)
    if len(runs) > 50:
        return F.col("day").between(runs[0][0], runs[-1][1])
    return F.expr(" OR ".join(f"day BETWEEN DATE'{first}' AND DATE'{last}'" for first, last in runs))


def append_new(
    lake: Lake, table: str, blobs: DataFrame, days: dict[date, int], held: Column, batches: Batches
) -> Counter:
    """Returns each file's new rows. `held` narrows the lake to the rows that could be the same."""
    key = identity(table)
    schema = _spark_schema(table)
    arrow = to_arrow_schema(schema)
    context = lake.spark.sparkContext
    groups = group_days(days, context.defaultParallelism)
    counts = context.accumulator({}, _ByGroup())

    def pack_keys(keys: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in keys:
            for day, rows in by_day(pa.table(batch)):
                yield blob(rows, day=day)

    def drop_repeats(group: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        hasten_next_task()
        entries = [entry for batch in group for entry in _share(batch, groups)]
        pieces = _in_order([entry for entry in entries if entry["file"]])
        if pieces:
            known = [entry["rows"] for entry in entries if not entry["file"]]
            rows, added = new_rows(pieces, known, key, batches.settled)
            counts.add({entries[0]["group"]: added})
            rows = rows.append_column("batch", pa.repeat(batches.current, len(rows)))
            yield from conform(rows, arrow).combine_chunks().to_batches(BATCH_ROWS)

    if lake.has(table):
        columns = [*key, "batch", *(["day"] if "day" in arrow.names else [])]
        keys = lake.read(table).where(held).select(columns)
        blobs = blobs.union(keys.mapInArrow(pack_keys, from_arrow_schema(BLOBS)))
    lookup = json.dumps({str(day): list(shares) for day, shares in groups.items()})
    of_day = F.try_element_at(
        F.from_json(F.lit(lookup), "map<string,array<int>>"), F.col("day").cast("string")
    )
    grouped = blobs.withColumn("group", F.explode(of_day))
    tasks = grouped.repartitionById(max(shares.stop for shares in groups.values()), "group")
    with configured(lake.spark, writing_settings(table)):
        lake.append(table, tasks.mapInArrow(drop_repeats, schema))
    return sum(counts.value.values(), Counter())


def append_nothing(lake: Lake, table: str) -> None:
    with configured(lake.spark, writing_settings(table)):
        lake.append(table, [])


def update_small(lake: Lake, table: str, blobs: list[dict], batches: Batches) -> Counter:
    """Returns each file's new or changed rows."""
    entries = [row | {"rows": unpack(row["data"])} for row in blobs]
    if table == "people":  # A file holds one month.
        first_kept = expiry(lake).first_month
        entries = [entry for entry in entries if entry["rows"]["month"][0].as_py() >= first_kept]
    if not entries:
        return Counter()
    schema = _spark_schema(table)
    empty = to_arrow_schema(schema).empty_table()
    held = lake.read(table).toArrow().cast(empty.schema) if lake.has(table) else empty
    merged, added = upsert(_in_order(entries), held, identity(table), *batches)
    if merged is not None:
        lake.overwrite(table, lake.spark.createDataFrame(conform(merged, empty.schema), schema).coalesce(1))
    return added


def writing_settings(table: str) -> dict[str, str]:
    """Statistics and dictionaries cost time on every row, so only the columns that gain have them."""
    skip_by = SKIP_BY[table]
    return {
        "spark.databricks.delta.properties.defaults.dataSkippingStatsColumns": ",".join(skip_by),
        "parquet.column.statistics.enabled": "false",
        "parquet.size.statistics.enabled": "false",
        **{f"parquet.column.statistics.enabled#{name}": "true" for name in skip_by},
        **{f"parquet.enable.dictionary#{name}": "false" for name in SELDOM_REPEATED},
    }


def _spark_schema(table: str) -> StructType:
    return StructType.fromDDL(tables()[table].ddl)  # type: ignore[return-value]


def _share(batch: pa.RecordBatch, groups: dict[date, range]) -> Iterator[dict]:
    for entry in batch.to_pylist():
        shares = groups[entry["day"]]
        rows = share_of(unpack(entry.pop("data")), shares.index(entry["group"]), len(shares))
        yield entry | {"rows": rows}


def _in_order(entries: list[dict]) -> Pieces:
    """The same on every run, whatever order the shuffle brought them in."""
    ordered = sorted(
        entries, key=lambda entry: (entry["day"], entry["rank"] < 0, entry["file"], entry["rank"])
    )
    return [(entry["file"], entry["rows"]) for entry in ordered]
