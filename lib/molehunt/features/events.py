"""An event, described by behaviour: what it is, how familiar, the day so far and the user's recent past.

Nothing here says who or on which date, and nothing is later than the event itself.
"""

from collections.abc import Iterable

from pyspark.sql import Column, DataFrame, Window, WindowSpec
from pyspark.sql import functions as F

from molehunt.catalog.features import measures
from molehunt.catalog.sources import sources

DAY_SECONDS = 86_400
# Longer spans are cut to this many days, or they would tell the date.
HORIZON_DAYS = 60
UNFAMILIAR_DAYS = 28

# Measures that count events, counted here up to and including each one.
SO_FAR = (
    "logons",
    "late_events",
    "usb_connects",
    "files_to_usb",
    "visits",
    "job_site_visits",
    "leak_site_visits",
    "hacking_site_visits",
    "mails",
    "private_mails",
)
# Columns of `user_days`, as they stood on the user's previous active day.
RECENT_PAST = (
    "late_events_usual",
    "usb_connects_usual",
    "usb_connects_week",
    "usb_connects_month_z",
    "usb_connects_peaks",
    "job_sites_usual",
    "job_sites_week",
    "job_sites_month_z",
    "job_sites_habits",
    "job_sites_strongest",
    "hosts_habits",
    "hosts_strongest",
    "private_mails_month_z",
    "private_contacts_strongest",
)


def add_behaviour(described: DataFrame, categories: Iterable[str]) -> DataFrame:
    """Adds `behaviour`, a struct of numbers. Every window lies within a user, so one shuffle serves all."""
    columns = _what(categories) | _familiarity() | _day_so_far()
    # What the event is about: a web host, whom a message is for, a kind of file, or else the machine.
    subject = F.coalesce("host", F.get("outsiders", 0), F.get("recipients", 0), "extension", "pc")
    return (
        described.withColumns({"second": F.unix_seconds(F.col("time").cast("timestamp")), "subject": subject})
        .repartition("user")
        .withColumn("behaviour", F.struct(*(_number(value).alias(name) for name, value in columns.items())))
    )


def add_recent_past(events: DataFrame, user_days: DataFrame) -> DataFrame:
    """A day's row of `user_days` knows the whole of that day, so an event gets the one before."""
    days = Window.partitionBy("user").orderBy("day")
    past = user_days.select("user", "day", *(F.lag(name).over(days).alias(name) for name in RECENT_PAST))
    behaviour = F.struct("behaviour.*", *(_number(F.col(name)).alias(name) for name in RECENT_PAST))
    return events.join(past, ["user", "day"], "left").withColumn("behaviour", behaviour).drop(*RECENT_PAST)


def stratum() -> Column:
    """Kinds of event to sample apart, so that the few which resemble attacks are not lost among the rest."""
    is_unfamiliar = F.col("behaviour.subject_known_days") < UNFAMILIAR_DAYS
    return F.concat_ws(" ", "source", "category", is_unfamiliar.cast("string"))


def _what(categories: Iterable[str]) -> dict[str, Column]:
    logs = [name for name, source in sources().items() if source.table == "events"]
    return {
        **{f"is_{name}": F.col("source") == name for name in logs},
        **{f"site_{name}": F.col("category") == name for name in sorted(categories)},
        **{name: F.col(name) for name in ("hour", "late", "private", "attachments")},
        "day_off": F.col("weekend") | F.col("holiday"),
        "ends": F.col("activity").isin("logoff", "disconnect"),
        "recipients": F.size("recipients"),
        "outsiders": F.size("outsiders"),
    }


def _familiarity() -> dict[str, Column]:
    subject = ("source", "subject")
    return {
        "user_known_days": _days(_since_first()),
        "machine_known_days": _days(_since_first("pc")),
        "machine_share": F.round(_count("pc") / _count(), 2),
        "subject_known_days": _days(_since_first(*subject)),
        "subject_idle_days": _days(_since_last(*subject)),
        "subject_uses": F.log2(_count(*subject)),
        "subject_uses_a_day": F.log2(_count(*subject) / (_since_first(*subject) / DAY_SECONDS + 1)),
    }


def _day_so_far() -> dict[str, Column]:
    where = {measure.name: F.expr(measure.condition) for measure in measures()}
    return {
        **{f"{name}_so_far": F.count_if(where[name]).over(_until_now("day")) for name in SO_FAR},
        "subject_uses_so_far": _count("source", "subject", "day"),
        "hours_at_work": _since_first("day") / 3600,
        "pause": F.log1p(_since_last()),
        "source_pause": F.log1p(_since_last("source")),
    }


def _timeline(*keys: str) -> WindowSpec:
    return Window.partitionBy("user", *keys).orderBy("second")


def _until_now(*keys: str) -> WindowSpec:
    """By time and not by row, so that events of the same second need no order."""
    return _timeline(*keys).rangeBetween(Window.unboundedPreceding, Window.currentRow)


def _count(*keys: str) -> Column:
    return F.count("*").over(_until_now(*keys))


def _since_first(*keys: str) -> Column:
    return F.col("second") - F.min("second").over(_until_now(*keys))


def _since_last(*keys: str) -> Column:
    earlier = _timeline(*keys).rangeBetween(Window.unboundedPreceding, -1)
    # `least` skips a null, so a first event has waited as long as any.
    return F.least(F.col("second") - F.max("second").over(earlier), F.lit(HORIZON_DAYS * DAY_SECONDS))


def _days(seconds: Column) -> Column:
    return F.least(F.floor(seconds / DAY_SECONDS), F.lit(HORIZON_DAYS))


def _number(value: Column) -> Column:
    return F.coalesce(value.cast("float"), F.lit(0).cast("float"))
