"""Ways to hold rows out. Everything is fitted after the split, on its training side."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from molehunt.errors import InputError
from molehunt.learn.examples import Examples

# Shares of the attack days at which a later period starts. The first period only calibrates.
TIME_CUTS = (0.4, 0.6)


@dataclass(frozen=True)
class Split:
    name: str
    train: np.ndarray
    test: np.ndarray


def whole(examples: Examples) -> Split:
    everything = np.ones(len(examples.user), bool)
    return Split("all", everything, ~everything)


def by_user(examples: Examples, folds: int, seed: int) -> list[Split]:
    """Deals users out in turn, scenario by scenario, so that every fold has its share of each."""
    if examples.insiders < folds:
        raise InputError(
            f"The labels name {examples.insiders} insiders, too few for {folds} folds: "
            "lower train.folds, or leave the answers out to rank without labels."
        )
    users = _scenario_by_user(examples).sample(frac=1, random_state=seed).sort_values(kind="stable")
    fold = pd.Series(np.arange(len(users)) % folds + 1, users.index)
    return _hold_out_each(fold[examples.user].to_numpy(), "fold")


def by_scenario(examples: Examples, seed: int) -> list[Split]:
    """Holds out all of one scenario's insiders at a time, with a share of the other users."""
    group = _scenario_by_user(examples).sample(frac=1, random_state=seed)
    scenarios = np.unique(group[group > 0])
    if len(scenarios) < 2:
        raise InputError("The labels have one scenario, so none can be left out: split by user or by time.")
    group[group == 0] = np.resize(scenarios, (group == 0).sum())
    return _hold_out_each(group[examples.user].to_numpy(), "scenario")


def by_time(examples: Examples) -> list[Split]:
    """Trains on the past and tests on what follows."""
    attack_days = np.sort(examples.day[examples.is_attack])
    starts = [attack_days[int(share * len(attack_days))] for share in TIME_CUTS]
    if not attack_days[0] < starts[0] < starts[1]:
        raise InputError("The attacks span too few days to split by time: split by user.")
    ends = [*starts[1:], examples.day.max() + 1]
    return [
        Split(f"from {start}", examples.day < start, (examples.day >= start) & (examples.day < end))
        for start, end in zip(starts, ends, strict=True)
    ]


def _scenario_by_user(examples: Examples) -> pd.Series:
    return pd.Series(examples.scenario).groupby(examples.user).max()


def _hold_out_each(group: np.ndarray, kind: str) -> list[Split]:
    return [Split(f"{kind} {name}", group != name, group == name) for name in np.unique(group)]
