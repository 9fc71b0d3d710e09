"""Plots as positions in percent, so that the page can stretch them to any width and keep its text crisp."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple

from molehunt.report.rendering import counted, is_number, long_day, short_day
from molehunt.report.views import CaseView, Detail

RECENT_DAYS = 30


class Mark(NamedTuple):
    """A tick, a bar or a dot."""

    x: float = 0
    y: float = 0
    label: str = ""
    style: str = ""


class Line(NamedTuple):
    points: str
    style: str


@dataclass
class Plot:
    x_ticks: list[Mark]
    y_ticks: list[Mark]
    lines: list[Line] = field(default_factory=list)
    bars: list[Mark] = field(default_factory=list)
    dots: list[Mark] = field(default_factory=list)
    span: tuple[float, float] | None = None


def line(points: Iterable[tuple[float, float]], style: str) -> Line:
    return Line(" ".join(f"{x:.2f},{100 - y:.2f}" for x, y in points), style)


def sparkline(risk: Sequence[tuple[date, float]]) -> list[Line]:
    points = [(100 * index / max(len(risk) - 1, 1), value) for index, (_, value) in enumerate(risk)]
    return [line([(0, 0), *points, (100, 0)], "area"), line(points, "risk")]


def risk_plot(case: CaseView, detail: Detail, min_risk: float) -> Plot:
    first, last = detail.risk[0][0], detail.risk[-1][0]

    def x(day: date) -> float:
        return 100 * (day - first).days / max((last - first).days, 1)

    return Plot(
        x_ticks=[Mark(x(day), label=short_day(day)) for day in _spaced(first, last)],
        y_ticks=[Mark(y=risk, label=str(risk)) for risk in range(0, 101, 25)],
        lines=[line([(0, min_risk), (100, min_risk)], "guide"), *sparkline(detail.risk)],
        bars=[
            Mark(x(day.day), 100 * day.score, f"{long_day(day.day)}: score {day.score:.2f}")
            for day in detail.days
            if first <= day.day <= last
        ],
        dots=[
            Mark(x(day), risk, f"Peak day, {long_day(day)}", "risk")
            for day, risk in detail.risk
            if day == case.peak_day
        ],
        span=(x(case.day), x(case.last_day)),
    )


def load_plot(cases: Sequence[CaseView], today: date, budget: int) -> Plot:
    """New cases a day, against the budget."""
    opened = Counter(case.day for case in cases)
    days = [today - timedelta(back) for back in reversed(range(RECENT_DAYS))]
    top = max(budget, *(opened[day] for day in days))
    x = {day: 100 * (index + 0.5) / len(days) for index, day in enumerate(days)}
    return Plot(
        x_ticks=[Mark(x[day], label=short_day(day)) for day in _spaced(days[0], today)],
        y_ticks=[Mark(y=100 * count / top, label=str(count)) for count in (0, budget)],
        bars=[
            Mark(x[day], 100 * opened[day] / top, f"{long_day(day)}: {counted(opened[day], 'case')}", "wide")
            for day in days
        ],
    )


def share_plot(series: Sequence[Sequence[Sequence[float]]], *, against_diagonal: bool = False) -> Plot:
    """Curves whose two axes both run from 0 to 1."""
    quarters = range(0, 101, 25)
    plot = Plot(
        x_ticks=[Mark(x=at, label=f"{at / 100:g}") for at in quarters],
        y_ticks=[Mark(y=at, label=f"{at / 100:g}") for at in quarters],
        lines=[line([(0, 0), (100, 100)], "guide")] if against_diagonal else [],
    )
    for index, pairs in enumerate(series):
        points = [(100 * x, 100 * y) for x, y in pairs if is_number(x) and is_number(y)]
        plot.lines.append(line(points, series_style(index)))
        if against_diagonal:
            plot.dots += [
                Mark(x, y, f"{x:.1f}% predicted, {y:.1f}% seen", series_style(index)) for x, y in points
            ]
    return plot


def series_style(index: int) -> str:
    return f"series-{index % 8}"


def _spaced(first: date, last: date) -> list[date]:
    """About five days, whole weeks apart, ending on the last."""
    length = (last - first).days
    return [last - timedelta(back) for back in range(0, length + 1, 7 * (length // 35 + 1))]
