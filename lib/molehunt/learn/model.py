"""A trained model: its members, their calibration, and what it knows of an ordinary day."""

import json
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from molehunt.learn.calibration import Calibration
from molehunt.learn.detect.base import Tensors
from molehunt.learn.examples import UNKNOWN_SCENARIO, Examples
from molehunt.learn.member import Member, average
from molehunt.learn.recipe import Part, Recipe

PERCENTILES = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Model:
    members: list[Member]
    calibration: Calibration
    # Of benign training rows, by feature: the medians explain a score, and the rest show drift.
    percentiles: pd.DataFrame
    trained_until: date

    @classmethod
    def assemble(cls, members: list[Member], calibration: Calibration, train: Examples) -> "Model":
        columns = list(dict.fromkeys(name for member in members for name in member.columns))
        ordinary = train.features.loc[~train.is_attack, columns]
        percentiles = ordinary.quantile(PERCENTILES, interpolation="lower").reset_index(drop=True)
        return cls(members, calibration, percentiles, train.day.max().item())

    @property
    def columns(self) -> list[str]:
        return list(self.percentiles.columns)

    def log_odds(self, features: pd.DataFrame) -> np.ndarray:
        return average([member.judge(features) for member in self.members]).log_odds

    def predict(self, features: pd.DataFrame) -> pd.DataFrame:
        """`score`, `uncertainty` and the likeliest `scenario` of each row."""
        log_odds, uncertainty, votes = average([member.judge(features) for member in self.members])
        scenario = votes.idxmax(axis=1) if votes.shape[1] else pd.Series(UNKNOWN_SCENARIO, votes.index)
        return pd.DataFrame(
            {
                "score": self.calibration(log_odds),
                "uncertainty": uncertainty,
                "scenario": scenario.astype("Int32").mask(scenario == UNKNOWN_SCENARIO),
            }
        )

    def save(self) -> tuple[str, Tensors]:
        settings = {
            "recipe": [member.part.model_dump() for member in self.members],
            "member_columns": [member.columns for member in self.members],
            "columns": self.columns,
            "calibration": self.calibration._asdict(),
            "trained_until": self.trained_until.isoformat(),
        }
        tensors = {
            f"{position}/{name}": tensor
            for position, member in enumerate(self.members)
            for name, tensor in member.detector.to_tensors().items()
        }
        return json.dumps(settings), tensors | {"percentiles": self.percentiles.to_numpy("float32")}

    @classmethod
    def load(cls, saved_settings: str, tensors: Tensors) -> "Model":
        settings = json.loads(saved_settings)
        members = []
        for position, part in enumerate(saved_recipe(saved_settings)):
            prefix = f"{position}/"
            own = {name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)}
            members.append(Member.restore(part, settings["member_columns"][position], own))
        return cls(
            members,
            Calibration(**settings["calibration"]),
            saved_percentiles(saved_settings, tensors),
            saved_training_end(saved_settings),
        )


def saved_recipe(saved_settings: str) -> Recipe:
    return tuple(Part(**part) for part in json.loads(saved_settings)["recipe"])


def saved_training_end(saved_settings: str) -> date:
    return date.fromisoformat(json.loads(saved_settings)["trained_until"])


def saved_percentiles(saved_settings: str, tensors: Tensors) -> pd.DataFrame:
    return pd.DataFrame(tensors["percentiles"], columns=json.loads(saved_settings)["columns"])
