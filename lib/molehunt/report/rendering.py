"""The templates, with everything escaped, and how values are written in them."""

import math
from datetime import date
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

MISSING = "\N{EN DASH}"
SEVERITIES = ((90, "critical"), (70, "high"), (40, "medium"), (0, "low"))


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def severity(risk: float) -> str:
    return next(name for least, name in SEVERITIES if round(risk) >= least)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def number(value: Any, spec: str = ",") -> str:
    return format(value, spec) if is_number(value) else MISSING


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def short_day(day: date) -> str:
    return f"{day.day} {day:%b}"


def long_day(day: date) -> str:
    return f"{short_day(day)} {day.year}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("molehunt.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        {show.__name__: show for show in (severity, number, counted, short_day, long_day)}
    )
    return environment
