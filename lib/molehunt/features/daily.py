"""Events summed up by user and day."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType

from molehunt.catalog.features import Measure, measures
from molehunt.catalog.tables import tables

KEY = tables()["daily"].key


def sum_up(described: DataFrame) -> DataFrame:
    """A column a measure, and for a distinct one the hashes of its values too, repeats included."""
    # Source by source, an event meets only its own measures, and only their columns are read.
    totals = _totals(described, None)
    for source in dict.fromkeys(measure.source for measure in measures() if measure.source):
        totals = totals.join(_totals(described.where(F.col("source") == source), source), KEY, "left")
    columns = []
    for measure in measures():
        amount = f"size(array_distinct({measure.name}))" if measure.distinct else measure.name
        columns.append(f"float(coalesce({amount}, 0)) AS {measure.name}")
        if measure.keeps_values:
            columns.append(f"coalesce({measure.name}, array()) AS {measure.values_column}")
    return totals.selectExpr(*KEY, *columns)


def _totals(events: DataFrame, source: str | None) -> DataFrame:
    lists = {field.name for field in events.schema if isinstance(field.dataType, ArrayType)}
    columns = [
        f"{_total(measure, measure.distinct in lists)} AS {measure.name}"
        for measure in measures()
        if measure.source == source
    ]
    query = f"SELECT {', '.join(KEY + columns)} FROM {{events}} GROUP BY {', '.join(KEY)}"
    return events.sparkSession.sql(query, events=events)


def _total(measure: Measure, is_list: bool) -> str:
    if not measure.distinct:
        return f"{measure.value} FILTER (WHERE {measure.where})"
    condition = f"FILTER (WHERE ({measure.where}) AND {measure.distinct} IS NOT NULL)"
    if is_list:
        return f"flatten(collect_list(transform({measure.distinct}, value -> xxhash64(value))) {condition})"
    return f"collect_list(xxhash64({measure.distinct})) {condition}"
