"""`augment`: synthetic attacks for each split, made from that split's training side alone."""

import json
import logging
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from molehunt.catalog.features import digest, features
from molehunt.learn.augment import Domain
from molehunt.learn.examples import Examples
from molehunt.learn.fidelity import fidelity
from molehunt.learn.recipe import Part, Recipe
from molehunt.learn.splits import Split, by_user, whole
from molehunt.learn.tuning import Trial, tune_augmenter
from molehunt.settings import Settings
from molehunt.steps.candidates import candidates, columns_of
from molehunt.steps.examples import load_examples
from molehunt.steps.features import require_features
from molehunt.storage.lake import Lake

log = logging.getLogger(__name__)


def augment(lake: Lake, settings: Settings) -> dict[str, Any]:
    recipes = candidates(settings).values()
    require_features(lake, settings)
    examples = load_examples(lake, settings, lake.read("user_days"), columns_of(recipes))
    if not examples.insiders:
        return {"synthetic attacks": 0, "note": "There are no labelled attacks to learn from."}
    folds = by_user(examples, settings.train.folds, settings.train.seed)
    return Generators(lake, settings, examples).store(recipes, [*folds, whole(examples)])


class Generators:
    """Fits a generator when it is first asked for, unless the lake has one from the same inputs."""

    def __init__(self, lake: Lake, settings: Settings, examples: Examples) -> None:
        self.lake, self.settings, self.examples = lake, settings, examples
        self.stored = {row["inputs"]: row for row in lake.collect("generators").to_dict("records")}
        self.records = dict(self.stored)
        self.rows = dict(list(lake.collect("synthetic").groupby("inputs")))

    def synthetic(self, part: Part, split: Split) -> pd.DataFrame:
        method = str(part.augmenter)
        options = self.settings.augment
        attacks = self.examples.take(split.train & self.examples.is_attack).only(part.features)
        search = {
            "trials": options.trials.get(method, 1),
            "params": options.params.get(method),
            "seed": self.settings.train.seed,
        }
        inputs = digest(method, split.name, attacks.digest(), search, options.rows)
        if inputs not in self.records or inputs not in self.rows:
            log.info("Fitting %s on %d attack days (%s)", method, len(attacks.user), split.name)
            self._fit({"method": method, "split": split.name, "inputs": inputs}, attacks, search)
        return self.rows[inputs]

    def store(self, recipes: Iterable[Recipe], splits: list[Split]) -> dict[str, Any]:
        parts = dict.fromkeys(part for recipe in recipes for part in recipe if part.augmenter)
        used = dict.fromkeys(self.synthetic(part, split).inputs.iloc[0] for part in parts for split in splits)
        if used and used.keys() != self.stored.keys():
            rows = pd.concat([self.rows[inputs] for inputs in used]).dropna(axis=1, how="all")
            self.lake.overwrite("synthetic", self.lake.spark.createDataFrame(rows).coalesce(1))
            self.lake.overwrite("generators", [self.records[inputs] for inputs in used])
            (self.lake.root / "searches").delete()
        return {"generators": len(used), "synthetic attacks": sum(len(self.rows[inputs]) for inputs in used)}

    def _fit(self, identity: dict[str, str], attacks: Examples, search: dict[str, Any]) -> None:
        # A commit a trial would cost more than the trial, so an unfinished search is kept in a plain file.
        progress = self.lake.root / f"searches/{identity['inputs']}.json"
        done: list[Trial] = json.loads(progress.read_bytes()) if progress.exists() else []

        def keep(trial: Trial) -> None:
            done.append(trial)
            progress.write_bytes(json.dumps(done).encode())

        real, names = attacks.features.to_numpy(), list(attacks.features.columns)
        augmenter, trials = tune_augmenter(
            identity["method"],
            real,
            attacks.scenario,
            domain=schema_domain(names),
            done=list(done),
            on_trial=keep if search["trials"] > 1 else None,
            **search,
        )
        made, scenario = augmenter.sample(quotas(attacks.scenario, self.settings.augment.rows))
        measures = pd.Series(fidelity(real, attacks.scenario, made, scenario))
        inputs = identity["inputs"]
        self.rows[inputs] = pd.DataFrame(made, columns=names, dtype="float32").assign(
            **identity, scenario=scenario
        )
        self.records[inputs] = identity | {"trials": json.dumps(trials), "fidelity": measures.to_json()}


def schema_domain(names: list[str]) -> Domain:
    lower, upper, is_whole = zip(*(features()[name].bounds for name in names), strict=True)
    return Domain(
        np.nan_to_num(np.array(lower, float), nan=-np.inf),
        np.nan_to_num(np.array(upper, float), nan=np.inf),
        np.array(is_whole),
    )


def quotas(scenario: np.ndarray, rows: int) -> dict[int, int]:
    """Rare scenarios get more than their share."""
    scenarios, sizes = np.unique(scenario, return_counts=True)
    counts = np.ceil(rows * np.sqrt(sizes) / np.sqrt(sizes).sum()).astype(int)
    return dict(zip(scenarios.tolist(), counts.tolist(), strict=True))
