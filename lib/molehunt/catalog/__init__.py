"""What schemas/ declares: log sources, tables and features."""

from importlib.resources import files
from typing import Any

import yaml


def read_schema(name: str) -> Any:
    return yaml.load((files("molehunt.schemas") / f"{name}.yaml").read_bytes(), yaml.CSafeLoader)
