"""CTGAN, TPE and AE-RL on single events: as the paper has it, and honestly."""

from collections import defaultdict
from itertools import product
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from molehunt.errors import InputError
from molehunt.learn.examples import Examples
from molehunt.learn.splits import by_user
from molehunt.learn.studies import event_tables
from molehunt.learn.studies.cells import Arrays, Cells, Result
from molehunt.learn.studies.event_detectors import ROLES, detect_by_behaviour, detect_by_identity
from molehunt.learn.studies.event_generators import imitate_behaviour, imitate_identity
from molehunt.learn.studies.event_tables import LIBRARY, TUNED, UNTUNED, Runs
from molehunt.learn.studies.games import confusion_tables, episodes_table, require_weights
from molehunt.learn.studies.plan import (
    NONE,
    Distinct,
    Kind,
    Method,
    Names,
    ParamsByMethod,
    Plan,
    TrialsByMethod,
)
from molehunt.settings import Listed, Section

ARRAYS = ("identity", "behaviour", "source", "scenario", "person", "stands_for")

Share = Annotated[float, Field(gt=0, lt=1)]


class Protocol(Section):
    rows: PositiveInt
    # These two outrank the plan's own.
    params: ParamsByMethod = Field(default_factory=dict)
    trials: TrialsByMethod = Field(default_factory=dict)


class Paper(Protocol):
    balanced_share: Share
    unbalanced_share: Share
    library: ParamsByMethod


class Honest(Protocol):
    folds: Annotated[int, Field(ge=len(ROLES))]


class StudyPlan(Plan):
    name = "ctgan-aerl"

    protocols: Annotated[list[Literal["paper", "honest"]], Listed, Distinct, Field(min_length=1)]
    detectors: Annotated[Names, Field(min_length=1)]
    augmenters: Annotated[Names, Field(min_length=1)]
    prevalence: Share
    benign_a_kind: PositiveInt
    paper: Paper
    honest: Honest

    def methods(self, kind: Kind, protocol: Protocol) -> list[Method]:
        names = [name for name in getattr(self, f"{kind}s") if name != NONE]
        params = {name: self.params.get(name, {}) | protocol.params.get(name, {}) for name in names}
        own = self.model_copy(update={"params": params, "trials": self.trials | protocol.trials})
        return [own.method(kind, name) for name in names]


def run(cells: Cells, plan: StudyPlan) -> dict[str, pd.DataFrame]:
    # Mistakes in the plan, and too few insiders, surface before anything is trained.
    for name in plan.protocols:
        plan.methods("augmenter", getattr(plan, name))
        require_weights(plan.methods("detector", getattr(plan, name)))
    folds = _folds(cells.data, plan) if "honest" in plan.protocols else {}

    tables: dict[str, pd.DataFrame] = {}
    detected: Runs = []
    matrices = []
    if "paper" in plan.protocols:
        generated, synthetic = _generate_as_the_paper(cells, plan)
        detected += (runs := _detect_as_the_paper(cells, plan, synthetic))
        matrices += [(labels, result["confusion"]) for labels, result in runs]
        tables |= event_tables.fidelity(generated) | {"paper": event_tables.paper(runs, plan.prevalence)}
    if "honest" in plan.protocols:
        detected += (runs := _honestly(cells, plan, folds))
        pooled, more = event_tables.honest(runs, plan.prevalence, cells.data["scenario"].max() + 1)
        matrices += pooled
        tables |= more
    names = ["benign", *(f"scenario {n + 1}" for n in range(cells.data["scenario"].max()))]
    tables |= confusion_tables(matrices, names) | episodes_table(detected)
    return tables | {"events": event_tables.events(cells.data)}


def _generate_as_the_paper(cells: Cells, plan: StudyPlan) -> tuple[Runs, dict]:
    """Every generator, and by seed and augmenter the synthetic rows of each source's best."""
    variants = []
    for method in plan.methods("augmenter", plan.paper):
        if library := plan.paper.library.get(method.name):
            variants.append((LIBRARY, method.model_copy(update={"trials": 1, "params": library})))
        if method.trials > 1:
            variants.append((TUNED, method))
        variants.append((UNTUNED, method.model_copy(update={"trials": 1})))
    everyone = np.unique(cells.data["person"])
    grid = list(product(_sources(cells.data, everyone), variants, plan.seeds))
    tasks = [
        {"source": source, "augmenter": method, "rows": plan.paper.rows, "seed": seed}
        for source, (_, method), seed in grid
    ]
    results = {
        (seed, method.name, source, settings): result
        for (source, (settings, method), seed), result in zip(
            grid, cells.run(imitate_identity, tasks), strict=True
        )
    }
    synthetic: dict = defaultdict(dict)
    for seed, name, source in dict.fromkeys(key[:3] for key in results):
        last = TUNED if (seed, name, source, TUNED) in results else UNTUNED
        best = results[seed, name, source, last]
        if last == TUNED and (first := results.get((seed, name, source, LIBRARY))):
            best = results[seed, name, source, TUNED] = _as_one_search(first, best)
        synthetic[seed, name][source] = best["features"], best["labels"]
    labels = ("seed", "augmenter", "source", "settings")
    return [(dict(zip(labels, key, strict=True)), result) for key, result in results.items()], synthetic


def _as_one_search(first: Result, rest: Result) -> Result:
    """The library's own settings are trial one, and may win."""
    trials = first["trials"] + [trial | {"number": trial["number"] + 1} for trial in rest["trials"]]
    return min(first, rest, key=lambda result: result["loss"]) | {"trials": trials}


def _detect_as_the_paper(cells: Cells, plan: StudyPlan, synthetic: dict) -> Runs:
    grid = list(product(plan.methods("detector", plan.paper), plan.augmenters, plan.seeds))
    tasks = [
        {
            "detector": detector,
            "synthetic": synthetic[seed, name],
            "attack_share": plan.paper.unbalanced_share if name == NONE else plan.paper.balanced_share,
            "seed": seed,
        }
        for detector, name, seed in grid
    ]
    labels = [
        {"protocol": "paper", "detector": detector.name, "augmenter": name, "seed": seed}
        for detector, name, seed in grid
    ]
    return list(zip(labels, cells.run(detect_by_identity, tasks), strict=True))


def _honestly(cells: Cells, plan: StudyPlan, folds: dict[tuple[int, int], dict[str, np.ndarray]]) -> Runs:
    wanted = [
        (method, seed, fold, source)
        for method in plan.methods("augmenter", plan.honest)
        for (seed, fold), people in folds.items()
        for source in _sources(cells.data, people["training"])
    ]
    tasks = [
        {"source": source, "augmenter": method, "rows": plan.honest.rows, "seed": seed}
        | {"people": folds[seed, fold]["training"]}
        for method, seed, fold, source in wanted
    ]
    synthetic: dict = defaultdict(dict)
    for (method, seed, fold, source), made in zip(wanted, cells.run(imitate_behaviour, tasks), strict=True):
        synthetic[method.name, seed, fold][source] = made["features"], made["labels"]

    grid = list(product(plan.methods("detector", plan.honest), plan.augmenters, folds))
    tasks = [
        {"detector": detector, "synthetic": synthetic[name, seed, fold], "people": folds[seed, fold]}
        | {"prevalence": plan.prevalence, "seed": seed}
        for detector, name, (seed, fold) in grid
    ]
    labels = [
        {"protocol": "honest", "detector": detector.name, "augmenter": name, "seed": seed, "fold": fold}
        for detector, name, (seed, fold) in grid
    ]
    return list(zip(labels, cells.run(detect_by_behaviour, tasks), strict=True))


def _folds(data: Arrays, plan: StudyPlan) -> dict[tuple[int, int], dict[str, np.ndarray]]:
    """By seed and fold, the people in each role. A fold is tested, the next validates and the rest train."""
    person, count = data["person"], plan.honest.folds
    examples = Examples(pd.DataFrame(), person, np.empty(0), data["scenario"], data["stands_for"])
    if examples.insiders < count:
        raise InputError(
            f"The labels name {examples.insiders} insiders, too few for {count} folds: "
            f"lower honest.folds (to {len(ROLES)} at least), or run only the paper's protocol."
        )
    folds = {}
    for seed in plan.seeds:
        groups = [np.unique(person[split.test]) for split in by_user(examples, count, seed)]
        for fold in range(count):
            tested, validating, *training = groups[fold:] + groups[:fold]
            folds[seed, fold + 1] = dict(
                zip(ROLES, (np.concatenate(training), validating, tested), strict=True)
            )
    return folds


def _sources(data: Arrays, people: np.ndarray) -> list[str]:
    """Those in which these people attack, the largest first, since it takes longest."""
    attacks = (data["scenario"] > 0) & np.isin(data["person"], people)
    return pd.Series(data["source"][attacks]).value_counts().index.tolist()
