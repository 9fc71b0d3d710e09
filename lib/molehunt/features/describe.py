"""What an event means at this site: the columns that measures may use beside those of `events`."""

from collections.abc import Sequence
from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from molehunt.settings import Site


def describe(events: DataFrame, decoys: DataFrame, site: Site, holidays: Sequence[date]) -> DataFrame:
    bait = decoys.select(F.lower("filename").alias("path"), "pc", F.lit(True).alias("decoy")).distinct()
    hour = F.hour("time") + F.minute("time") / 60
    outsiders = F.filter("recipients", lambda address: ~_is_company_address(address, site))
    return (
        events.withColumns(
            {
                "hour": hour,
                "path": F.lower("filename"),
                "outsiders": outsiders,
                "from_work": _is_company_address(F.col("sender"), site),
            }
        )
        .join(F.broadcast(bait), ["path", "pc"], "left")
        .withColumns(
            {
                "whole_hour": F.floor("hour"),
                "quarter_hour": F.floor(F.col("hour") * 4),
                "late": ~_is_working_hour(F.col("hour"), *site.working_hours),
                "weekend": F.weekday("day").isin(site.weekend_days()),
                "holiday": F.col("day").isin(list(holidays)),
                "category": _category(F.col("host"), site),
                "extension": F.substring_index("path", ".", -1),
                # Whole numbers add up the same in any order, so a rerun gives the same bits.
                "tone": F.rint(F.col("sentiment") * 100),
                "private": F.expr("activity = 'send' AND from_work AND size(outsiders) = size(recipients)")
                & (F.size("outsiders") > 0),
            }
        )
    )


def _is_working_hour(hour: Column, start: float, end: float) -> Column:
    return (hour >= start) & (hour < end) if start < end else (hour >= start) | (hour < end)


def _is_company_address(address: Column, site: Site) -> Column:
    return _is_under(F.substring_index(address, "@", -1), site.mail_domains)


def _category(host: Column, site: Site) -> Column:
    category = F.lit(None).cast("string")
    for name, hosts in sorted(site.categories.items(), reverse=True):
        category = F.when(_is_under(host, hosts), name).otherwise(category)
    # Most hosts have no category, and one look-up settles those.
    endings = {".".join(name.split(".")[-2:]) for hosts in site.categories.values() for name in hosts}
    return F.when(_is_under(host, sorted(endings)), category)


def _is_under(host: Column, domains: Sequence[str]) -> Column:
    """Whether the host is one of the domains or a subdomain of one."""
    matches = F.lit(False)
    for labels in sorted({domain.count(".") + 1 for domain in domains}):
        matches |= F.substring_index(host, ".", -labels).isin(list(domains))
    return matches
