"""SPCAGAN and the hybrid BNN: every augmenter with every detector, on user-days, split by user."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from molehunt.errors import InputError
from molehunt.learn.robustness import ATTACKS
from molehunt.learn.studies import day_cells
from molehunt.learn.studies.cells import Cells, Result
from molehunt.learn.studies.day_cells import Fold, Synthetic, columns_in, examples_in
from molehunt.learn.studies.day_views import view, view_tables
from molehunt.learn.studies.plan import NONE, Distinct, KnownOrNone, Method, Names, OneOrMore, Plan
from molehunt.learn.studies.scenario_figures import figures
from molehunt.learn.tuning import Trial, best_trial, trial_row
from molehunt.settings import Listed, Section

ARRAYS = ("features", "columns", "user", "day", "scenario", "stands_for", "thinned")

Tables = dict[str, pd.DataFrame]


class Robustness(Section):
    augmenters: Annotated[Names, KnownOrNone]
    strengths: Annotated[list[PositiveFloat], OneOrMore, Listed, Distinct, Field(min_length=1)]
    surrogate: str
    training_strength: NonNegativeFloat


class StudyPlan(Plan):
    name = "spcagan-bnn"

    features: Annotated[list[Literal["default", "paper", "all"]], Listed, Distinct, Field(min_length=1)]
    thin: bool
    folds: int = Field(ge=2)
    prevalence: float = Field(gt=0, lt=1)
    augmenters: Annotated[Names, Field(min_length=1)]
    detectors: Annotated[Names, Field(min_length=1)]
    synthetic_rows: PositiveInt
    synthetic_share: float = Field(gt=0, le=1)
    components: PositiveInt
    robustness: Robustness


class Entry(NamedTuple):
    """One row of results, from all of a seed's folds."""

    features: str
    seed: int
    augmenter: str
    detector: str
    training: str = "plain"


def run(cells: Cells, plan: StudyPlan) -> Tables:
    return _Study(cells, plan).tables()


class _Study:
    def __init__(self, cells: Cells, plan: StudyPlan) -> None:
        self.cells, self.plan, self.examples = cells, plan, examples_in(cells.data)
        self.augmenters = [plan.method("augmenter", name) for name in plan.augmenters if name != NONE]
        self.detectors = [plan.method("detector", name) for name in plan.detectors]
        self.surrogate = plan.method("detector", plan.robustness.surrogate)
        self._check()
        self.folds = [
            Fold(
                features=name,
                columns=tuple(columns_in(cells.data, name)),
                seed=seed,
                folds=plan.folds,
                index=index,
            )
            for name, seed, index in product(plan.features, plan.seeds, range(plan.folds))
        ]
        self.searches: dict[tuple[Fold, str], list[Trial]] = {}
        self.made: dict[tuple[Fold, str], Result] = {}

    def tables(self) -> Tables:
        self._search()
        self._augment()
        return {
            "data": self._data(),
            **self._detect(),
            **self._fidelity(),
            **self._views(),
            "trials": pd.DataFrame(
                _place(fold) | {"method": name} | trial_row(trial)
                for (fold, name), trials in self.searches.items()
                for trial in trials
            ),
        }

    def _check(self) -> None:
        data, plan = self.cells.data, self.plan
        if plan.thin and not data["thinned"]:
            raise InputError("These arrays were not thinned: save them again, with thin=true.")
        wanted = {column for name in plan.features for column in columns_in(data, name)}
        if absent := sorted(wanted - set(data["columns"])):
            raise InputError(f"The data lacks the feature {absent[0]}: save it again, or set features=all.")
        if self.examples.insiders < plan.folds:
            raise InputError(
                f"The labels name {self.examples.insiders} insiders, too few for {plan.folds} folds: "
                "lower `folds`, or ingest more answers."
            )
        if not hasattr(self.surrogate.make(), "input_gradient"):
            raise InputError(f"{self.surrogate} has no gradients: make robustness.surrogate a network.")

    def _search(self) -> None:
        """Each trial is a cell, so a search resumes at the trial that was cut off."""
        methods = [*self.augmenters, *self.detectors]
        for number in range(max(method.trials for method in methods)):
            running = [pair for pair in product(self.folds, methods) if pair[1].trials > max(number, 1)]
            tasks = [
                {
                    "fold": fold,
                    "method": method.at({}),
                    "space": method.space,
                    "done": self.searches.get((fold, method.name), []),
                    "prevalence": self.plan.prevalence,
                }
                for fold, method in running
            ]
            for (fold, method), result in zip(running, self.cells.run(day_cells.trial, tasks), strict=True):
                self.searches[fold, method.name] = result["trials"]

    def _tuned(self, fold: Fold, method: Method) -> Method:
        trials = self.searches.get((fold, method.name))
        return method.at(best_trial(trials)["params"] if trials else {})

    def _augment(self) -> None:
        sizes = {"rows": self.plan.synthetic_rows, "components": self.plan.components}
        tasks = {
            (fold, method.name): {"fold": fold, "augmenter": self._tuned(fold, method), **sizes}
            for fold, method in product(self.folds, self.augmenters)
        }
        self.made = self.cells.by_key(day_cells.augment, tasks)

    def _synthetic(self, fold: Fold, name: str) -> Synthetic | None:
        return None if name == NONE else (self.made[fold, name]["rows"], self.made[fold, name]["labels"])

    def _detect(self) -> Tables:
        results = self.cells.by_key(day_cells.detect, dict(self._detection_tasks()))
        test_rows = {
            (fold.seed, fold.index): np.flatnonzero(fold.split(self.cells.data).test) for fold in self.folds
        }
        detection, robustness = [], []
        for entry in dict.fromkeys(entry for entry, _ in results):
            parts = [results[entry, index] for index in range(self.plan.folds)]
            tested = np.concatenate([test_rows[entry.seed, index] for index in range(self.plan.folds)])
            clean = np.concatenate([part["clean"] for part in parts])[tested.argsort()]
            row = entry._asdict() | figures(clean, self.examples, self.plan.prevalence)
            if entry.training == "plain":
                detection.append(row)
            if "transfer" in parts[0]:
                robustness.append({"threat": NONE, "attack": NONE, "strength": 0.0} | row)
            for label, disguised in self._under_attack(parts):
                scores = clean.copy()
                scores[tested[self.examples.is_attack[tested]]] = disguised
                robustness.append(label | row | figures(scores, self.examples, self.plan.prevalence))
        return {
            "detection": pd.DataFrame(detection).drop(columns="training"),
            "robustness": pd.DataFrame(robustness),
        }

    def _detection_tasks(self) -> Iterator[tuple[tuple[Entry, int], dict[str, Any]]]:
        plan, options = self.plan, self.plan.robustness
        attacked = set(options.augmenters) & set(plan.augmenters)
        settings = {
            "surrogate": self.surrogate.at({}),
            "strengths": options.strengths,
            "prevalence": plan.prevalence,
        }
        crafted = self.cells.by_key(
            day_cells.craft,
            {
                fold: {"fold": fold, **settings}
                for fold in self.folds
                if attacked and fold.features == plan.features[0]
            },
        )
        for fold, augmenter, method in product(self.folds, plan.augmenters, self.detectors):
            entry, detector = (
                Entry(fold.features, fold.seed, augmenter, method.name),
                self._tuned(fold, method),
            )
            task: dict[str, Any] = {
                "fold": fold,
                "detector": detector,
                "prevalence": plan.prevalence,
                "synthetic": self._synthetic(fold, augmenter),
                "share": 0 if augmenter == NONE else plan.synthetic_share,
            }
            if augmenter in attacked and fold in crafted:
                task["threat"] = {"rows": crafted[fold]["rows"], "strengths": options.strengths}
                if options.training_strength and "adversarial" in detector.make().get_params():
                    hardened = detector.at({"adversarial": options.training_strength})
                    yield (entry._replace(training="adversarial"), fold.index), task | {"detector": hardened}
            yield (entry, fold.index), task

    def _under_attack(self, parts: list[Result]) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
        for threat in ("transfer", "white-box"):
            if threat in parts[0]:
                pooled = np.concatenate([part[threat] for part in parts], axis=2)
                for attack, by_strength in zip(ATTACKS, pooled, strict=True):
                    for strength, scores in zip(self.plan.robustness.strengths, by_strength, strict=True):
                        yield {"threat": threat, "attack": attack, "strength": strength}, scores

    def _fidelity(self) -> Tables:
        tasks = {fold: {"fold": fold, "components": self.plan.components} for fold in self.folds}
        measured = {key: result["fidelity"] for key, result in self.made.items()}
        for fold, rows in self.cells.by_key(day_cells.references, tasks).items():
            measured |= {(fold, name): measures for name, measures in rows.items()}
        return {
            "fidelity": _table((key, measures) for key, measures in measured.items()),
            "training": _table(
                (key, record) for key, made in self.made.items() for record in made["history"]
            ),
        }

    def _views(self) -> Tables:
        fold = self.folds[0]
        tasks = {
            name: {"fold": fold, "synthetic": self._synthetic(fold, name)}
            for name in map(str, self.augmenters)
        }
        return view_tables(self.cells.by_key(view, tasks))

    def _data(self) -> pd.DataFrame:
        examples = self.examples
        facts = {
            "thinned": bool(self.cells.data["thinned"]),
            "users": len(set(examples.user)),
            "insiders": examples.insiders,
            "attack_days": int(examples.is_attack.sum()),
            "benign_days": int((~examples.is_attack).sum()),
        }
        return pd.DataFrame([facts])


def _place(fold: Fold) -> dict[str, Any]:
    return {"features": fold.features, "seed": fold.seed, "fold": fold.index + 1}


def _table(rows: Iterable[tuple[tuple[Fold, str], dict[str, float]]]) -> pd.DataFrame:
    return pd.DataFrame(_place(fold) | {"augmenter": name} | values for (fold, name), values in rows)
