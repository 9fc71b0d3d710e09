"""A feature's value, in the words of its entry in schemas/."""

from collections.abc import Mapping

import pandas as pd

from molehunt.catalog.features import Feature, Measure, features

MOST_REASONS = 4
# Of the strongest reason's effect. Weaker ones are noise.
MIN_SHARE = 0.1


def reasons(day: Mapping[str, float], effects: pd.Series) -> list[str]:
    """A sentence for each of the measures that raised the score most, by its strongest feature."""
    by_measure = effects.groupby(lambda name: features()[name].measure.name, sort=False)
    totals = by_measure.sum().nlargest(MOST_REASONS)
    strong = totals[(totals > 0) & (totals >= MIN_SHARE * totals.max())]
    return [sentence(features()[name], day) for name in by_measure.idxmax()[strong.index]]


def sentence(feature: Feature, day: Mapping[str, float]) -> str:
    measure = feature.measure
    usual, peers = (day.get(f"{measure.name}_{suffix}") for suffix in ("usual", "peers"))
    baselines = [
        words.format(_number(value))
        for words, value in (("usually {}", usual), ("peers {}", peers))
        if pd.notna(value)
    ]
    bare = _say(measure, day[measure.name])
    today = f"{bare}; {', and '.join(baselines)}" if baselines else bare
    value = day[feature.name]
    # An absence says nothing to an analyst, and a new user has no trend.
    if not value or (usual is not None and pd.isna(usual) and "{usual}" in feature.says):
        return today
    recent = (usual or 0) + day.get(f"{measure.name}_{feature.suffix.removesuffix('_z')}", 0)
    return feature.says.format(
        today=today,
        bare=bare,
        recent=_say(measure, recent),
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
