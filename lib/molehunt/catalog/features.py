"""The features, from schemas/features.yaml."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, model_validator

from molehunt.catalog import read_schema
from molehunt.catalog.sources import sources
from molehunt.settings import Site

# A day's features depend on that day and at most this many before it.
LOOK_BACK_DAYS = 120
# Raise this when the arithmetic in features/ changes, so that tables are rebuilt and models retrained.
ARITHMETIC_VERSION = 1

Unit = Literal["count", "amount", "clock", "flag", "tone", "share", "change"]
Transform = Literal["own", "trend", "novelty", "habit", "others", "peers"]


class Bounds(NamedTuple):
    lower: float | None
    upper: float | None
    whole: bool


BOUNDS: dict[Unit, Bounds] = {
    "count": Bounds(0, None, True),
    "amount": Bounds(0, None, False),
    "clock": Bounds(0, 24, False),
    "flag": Bounds(0, 1, True),
    "tone": Bounds(-100, 100, False),
    "share": Bounds(0, 1, False),
    "change": Bounds(None, None, False),
}


class Measure(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    says: str
    source: str | None = None
    where: str = "true"
    value: str = "count(1)"
    distinct: str | None = None
    unit: Unit = "count"
    transforms: tuple[Transform, ...] = ()
    sets: tuple[Literal["default", "paper"], ...] = ("default",)
    sign: str | None = None

    @model_validator(mode="after")
    def _has_its_inputs(self) -> "Measure":
        if self.keeps_values and not self.distinct:
            raise ValueError(f"{self.name}: novelty, habit and others need `distinct`")
        if "trend" in self.transforms and "own" not in self.transforms:
            raise ValueError(f"{self.name}: trend needs own")
        if self.source and self.source not in sources():
            raise ValueError(f"{self.name}: there is no source {self.source} in schemas/sources.yaml")
        return self

    @property
    def condition(self) -> str:
        """The events that it reads, in SQL."""
        return f"source = '{self.source}' AND ({self.where})" if self.source else self.where

    @property
    def keeps_values(self) -> bool:
        return bool({"novelty", "habit", "others"} & set(self.transforms))

    @property
    def values_column(self) -> str:
        """Where `daily` keeps the hashes of a distinct measure's values."""
        return f"{self.name}_values"


@dataclass(frozen=True)
class Feature:
    """A column of `user_days`."""

    name: str
    measure: Measure
    suffix: str
    unit: Unit
    about: str
    says: str = "{today}"
    context: bool = False

    @property
    def bounds(self) -> Bounds:
        return BOUNDS[self.unit]


@cache
def measures() -> list[Measure]:
    return [Measure(name=name, **entry) for name, entry in read_schema("features")["measures"].items()]


@cache
def traits() -> list[Measure]:
    return [
        Measure(name=name, says=f"A score of {{n}} for {name}", unit="amount", sets=("paper",))
        for name in read_schema("features")["traits"]
    ]


@cache
def features() -> dict[str, Feature]:
    transforms = read_schema("features")["transforms"]
    found = []
    for measure in measures() + traits():
        found.append(Feature(measure.name, measure, "", measure.unit, measure.says))
        for transform in measure.transforms:
            for suffix, entry in transforms[transform].items():
                found.append(Feature(f"{measure.name}_{suffix}", measure, suffix, **entry))
    return {feature.name: feature for feature in found}


def feature_set(name: str) -> list[str]:
    """The columns that a model reads."""
    return [
        feature.name
        for feature in features().values()
        if name in feature.measure.sets and not feature.context and not (feature.suffix and name == "paper")
    ]


def fingerprint(site: Site) -> str:
    """Changes with what the features mean, but not with their wording or next year's holidays."""
    return digest(
        ARITHMETIC_VERSION,
        list(features()),
        [(measure.condition, measure.value, measure.distinct) for measure in measures()],
        sorted(site.mail_domains),
        site.working_hours,
        sorted(site.weekend),
        {category: sorted(hosts) for category, hosts in site.categories.items()},
    )


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]
