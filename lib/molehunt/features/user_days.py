"""The one function that computes any days' features, so that day by day equals all at once."""

from collections.abc import Collection
from datetime import date, timedelta

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import FloatType, StructField, StructType

from molehunt.catalog.features import LOOK_BACK_DAYS, features, measures, traits
from molehunt.days import is_one_of
from molehunt.features.history import add_history, history_columns
from molehunt.features.peers import add_others, add_peers


def user_days(
    daily: DataFrame, people: DataFrame, personalities: DataFrame, days: Collection[date]
) -> DataFrame:
    in_reach = F.col("day").between(min(days) - timedelta(LOOK_BACK_DAYS), max(days))
    values = [measure.values_column for measure in measures() if measure.keeps_values]
    past = add_others(daily.where(in_reach).select("user", "day", *(m.name for m in measures()), *values))
    # Peers and traits go on first: once the history is added, rows are too wide for Spark's compiled joins.
    trait_names = [trait.name for trait in traits()]
    scores = personalities.select("user", *(F.col(name).cast("float") for name in trait_names))
    past = add_peers(past, daily.where(is_one_of(days)), people)
    past = past.join(F.broadcast(scores), "user", "left").fillna(0, trait_names)
    schema = StructType(
        [*past.drop(*values).schema, *(StructField(name, FloatType()) for name in history_columns())]
    )
    by_user = past.repartition("user").sortWithinPartitions("user", "day")
    own = by_user.withColumn("wanted", F.expr(is_one_of(days))).mapInArrow(add_history, schema)
    return own.select("user", "day", *features())
