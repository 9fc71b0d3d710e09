"""What the gate looks at: a row of numbers a day, from one pass over each table.

Expectations run on these rows, so no scan is repeated and no person's name can reach the Data Docs.
"""

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from molehunt.catalog.features import features
from molehunt.catalog.tables import tables

# Fewer say nothing about whether the working hours fit the site.
FEW_LOGONS = 100
DAY_PROFILE = (
    "day date, lowest array<float>, highest array<float>, repeated_users bigint, missing_values bigint, "
    "fractional_counts bigint, unlisted_share double, late_share double"
)


def profile_events(events: DataFrame) -> pd.DataFrame:
    """By day and source."""
    is_malformed = " OR ".join(
        [*(f"`{name}` IS NULL" for name in tables()["events"].key), "day != date(time)"]
    )
    by_user = events.groupBy("day", "source", "user").agg(
        F.count("*").alias("events"), F.count_if(F.expr(is_malformed)).alias("malformed")
    )
    totals = [F.sum(name).alias(name) for name in ("events", "malformed")]
    return by_user.groupBy("day", "source").agg(F.count("*").alias("users"), *totals).toPandas()


def profile_user_days(user_days: DataFrame, people: DataFrame) -> pd.DataFrame:
    """By day. `lowest` and `highest` have an entry for each feature."""
    listed = people.select("user", F.lit(True).alias("listed")).distinct()
    rows = user_days.join(F.broadcast(listed), "user", "left").select("day", "user", "listed", *features())
    # Spark takes longer to compile hundreds of aggregates than NumPy takes to compute them.
    profile: pd.DataFrame = rows.groupBy("day").applyInPandas(_profile_day, DAY_PROFILE).toPandas()
    return profile.set_index("day").sort_index()


def _profile_day(rows: pd.DataFrame) -> pd.DataFrame:
    values = rows[list(features())].to_numpy("float32")
    required = values[:, [not feature.context for feature in features().values()]]
    counts = values[:, [feature.bounds.whole for feature in features().values()]]
    profile = {
        "day": rows.day.iloc[0],
        "lowest": np.fmin.reduce(values),
        "highest": np.fmax.reduce(values),
        "repeated_users": rows.user.duplicated().sum(),
        "missing_values": (~np.isfinite(required)).sum(),
        "fractional_counts": (counts % 1 > 0).sum(),
        "unlisted_share": rows.listed.isna().mean(),
        "late_share": rows.late_logons.sum() / max(rows.logons.sum(), FEW_LOGONS),
    }
    return pd.DataFrame([profile])
