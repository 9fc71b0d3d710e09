"""A trained model: its members, their calibration, and what it knows of an ordinary day."""

import json
from dataclasses import asdict, dataclass
from datetime import date

import numpy as np
import pandas as pd
from scipy.special import expit

from molehunt.learn.calibration import Calibration
from molehunt.learn.detect.base import Tensors
from molehunt.learn.examples import UNKNOWN_SCENARIO, Examples
from molehunt.learn.member import Member, Opinion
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
        return self.calibration(np.column_stack([member.judge(features).log_odds for member in self.members]))

    def predict(self, features: pd.DataFrame) -> pd.DataFrame:
        return combine([member.judge(features) for member in self.members], self.calibration)

    def save(self) -> tuple[str, Tensors]:
        settings = {
            "recipe": [member.part.model_dump() for member in self.members],
            "member_columns": [member.columns for member in self.members],
            "columns": self.columns,
            "calibration": asdict(self.calibration),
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


def combine(opinions: list[Opinion], calibration: Calibration) -> pd.DataFrame:
    """`score`, `uncertainty` and the likeliest `scenario` of each row."""
    share = np.divide(calibration.slopes, sum(calibration.slopes))
    log_odds = calibration(np.column_stack([opinion.log_odds for opinion in opinions]))
    votes = pd.concat([opinion.scenarios for opinion in opinions], axis=1).T.groupby(level=0).sum().T
    scenario = votes.idxmax(axis=1) if votes.shape[1] else pd.Series(UNKNOWN_SCENARIO, votes.index)
    return pd.DataFrame(
        {
            "score": expit(log_odds),
            "uncertainty": (np.column_stack([opinion.uncertainty for opinion in opinions]) * share).sum(
                axis=1
            ),
            "scenario": scenario.astype("Int32").mask(scenario == UNKNOWN_SCENARIO),
        }
    )
