"""A feature's value, in the words of its entry in schemas/."""

import math
from collections import defaultdict
from collections.abc import Mapping

import pandas as pd

from molehunt.catalog.features import Feature, Measure, features

MOST_REASONS = 4
# Of the strongest reason's effect. Weaker ones are noise.
MIN_SHARE = 0.1
LEAST_CHANGE = 0.5
NOTHING_STANDS_OUT = "No one thing stands out: many small differences add up"


def reasons(day: Mapping[str, float], effects: Mapping[str, float]) -> list[str]:
    """A sentence for each of the measures that raised the score most, by its most telling feature."""
    by_measure: dict[str, list[Feature]] = defaultdict(list)
    for name in effects:
        by_measure[features()[name].measure.name].append(features()[name])
    ranked = []
    for group in by_measure.values():
        if telling := [each for each in group if effects[each.name] > 0 and _stands_out(each, day)]:
            total = sum(effects[each.name] for each in group if effects[each.name] > 0)
            ranked.append((total, max(telling, key=lambda each: effects[each.name])))
    ranked.sort(key=lambda entry: -entry[0])
    if not ranked:
        return [NOTHING_STANDS_OUT]
    return [sentence(each, day) for total, each in ranked[:MOST_REASONS] if total >= MIN_SHARE * ranked[0][0]]


def _stands_out(feature: Feature, day: Mapping[str, float]) -> bool:
    """A model also leans on absences and on what is usual for the person, which tell an analyst nothing."""
    name = feature.measure.name
    if feature.measure.unit in ("clock", "tone"):
        return day[name] != 0
    if "{n}" in feature.says:
        return day[feature.name] > 0
    usual = day.get(f"{name}_usual", math.nan)
    value = _recent(feature, day) if "{recent}" in feature.says else day[name]
    if pd.isna(usual):
        return value > 0
    return value >= usual + LEAST_CHANGE and _number(value) != _number(usual)


def _recent(feature: Feature, day: Mapping[str, float]) -> float:
    """A trend's daily mean, from its difference from the baseline."""
    return day[f"{feature.measure.name}_usual"] + day[feature.name.removesuffix("_z")]


def sentence(feature: Feature, day: Mapping[str, float]) -> str:
    measure = feature.measure
    usual, peers = (day.get(f"{measure.name}_{suffix}") for suffix in ("usual", "peers"))
    baselines = [
        words.format(_number(value))
        for words, value in (("usually {}", usual), ("peers {}", peers))
        if value is not None and pd.notna(value)
    ]
    bare = _say(measure, day[measure.name])
    today = f"{bare}; {', and '.join(baselines)}" if baselines else bare
    value = day[feature.name]
    return feature.says.format(
        today=today,
        bare=bare,
        recent=_say(measure, _recent(feature, day)) if "{recent}" in feature.says else "",
        usual=_number(usual or 0),
        **_counted(_number(value)),
    )


def _say(measure: Measure, value: float) -> str:
    if measure.unit == "clock":
        return measure.says.format(n="{:02}:{:02}".format(*divmod(round(value * 60), 60)))
    return measure.says.format(**_counted(_number(value)))


def _counted(number: str) -> dict[str, str]:
    return {"n": number, "s": "" if number == "1" else "s"}


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 10 else f"{round(value, 1) + 0:g}"
