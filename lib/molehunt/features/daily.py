"""Events summed up by user and day."""

from pyspark.sql import DataFrame
from pyspark.sql.types import ArrayType

from molehunt.catalog.features import Measure, measures


def sum_up(described: DataFrame) -> DataFrame:
    """A column a measure, and for a distinct one the hashes of its values too, repeats included."""
    lists = {field.name for field in described.schema if isinstance(field.dataType, ArrayType)}
    columns = []
    # For each event, Spark finds a list's filter by walking past all the aggregates before it.
    for measure in sorted(measures(), key=lambda measure: not measure.distinct):
        if measure.distinct:
            values = _values(measure, is_list=measure.distinct in lists)
            columns.append(f"float(size(array_distinct({values}))) AS {measure.name}")
            if measure.keeps_values:
                columns.append(f"{values} AS {measure.values_column}")
        else:
            total = f"{measure.value} FILTER (WHERE {measure.condition})"
            columns.append(f"float(coalesce({total}, 0)) AS {measure.name}")
    return described.sparkSession.sql(
        f"SELECT user, day, {', '.join(columns)} FROM {{events}} GROUP BY user, day", events=described
    )


def _values(measure: Measure, is_list: bool) -> str:
    condition = f"FILTER (WHERE ({measure.condition}) AND {measure.distinct} IS NOT NULL)"
    if is_list:
        return f"flatten(collect_list(transform({measure.distinct}, value -> xxhash64(value))) {condition})"
    return f"collect_list(xxhash64({measure.distinct})) {condition}"
