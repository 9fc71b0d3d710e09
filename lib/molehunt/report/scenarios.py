"""The scenarios in words, from conf/scenarios.yaml."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import yaml


class Scenario(NamedTuple):
    name: str
    about: str = ""


@cache
def scenarios() -> dict[int, Scenario]:
    entries = yaml.safe_load((files("molehunt.conf") / "scenarios.yaml").read_bytes())
    return {number: Scenario(**entry) for number, entry in entries.items()}


def scenario(number: int | None) -> Scenario:
    if number is None:
        return Scenario("Unusual activity", "The day is rare, and the model names no scenario for it.")
    return scenarios().get(number, Scenario(f"Scenario {number}"))
