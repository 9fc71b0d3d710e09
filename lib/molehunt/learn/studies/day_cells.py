"""The cells of the study on user-days. Each fits on one fold's training side, and sees nothing else."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score
from sklearn.utils.validation import has_fit_parameter

from molehunt.catalog.features import feature_set
from molehunt.learn.augment.base import DivergedError
from molehunt.learn.examples import Examples
from molehunt.learn.fidelity import fidelity, pmf_error
from molehunt.learn.member import TINY, lesson, uncorrelated
from molehunt.learn.robustness import ATTACKS
from molehunt.learn.splits import Split, by_user
from molehunt.learn.studies.cells import Arrays, Result
from molehunt.learn.studies.plan import Method
from molehunt.learn.tuning import Params, Space, Trial, in_real_mix, search
from molehunt.settings import Section

# A search judges a detector on one of this many groups of the training side's users.
VALIDATION_FOLDS = 3
# The attacker's MLP must not start from the same weights as the one under attack.
SURROGATE_SEEDS = 1_000_000

Synthetic = tuple[np.ndarray, np.ndarray]


class Fold(Section):
    features: str
    columns: tuple[str, ...]
    seed: int
    folds: int
    index: int

    def __str__(self) -> str:
        return f"{self.index + 1} of seed {self.seed} ({self.features})"

    def split(self, data: Arrays) -> Split:
        return by_user(examples_in(data), self.folds, self.seed)[self.index]

    def sides(self, data: Arrays) -> tuple[Examples, Examples]:
        """To train and to test on, with the columns that the training side leaves uncorrelated."""
        examples, split = examples_in(data).only(self.columns), self.split(data)
        examples = examples.only(uncorrelated(examples.features[split.train]))
        return examples.take(split.train), examples.take(split.test)


def examples_in(data: Arrays) -> Examples:
    features = pd.DataFrame(data["features"], columns=data["columns"])
    return Examples(features, data["user"], data["day"], data["scenario"], data["stands_for"])


def columns_in(data: Arrays, features: str) -> list[str]:
    return data["columns"].tolist() if features == "all" else feature_set(features)


def attacks_in(examples: Examples) -> tuple[np.ndarray, np.ndarray]:
    return examples.features.to_numpy()[examples.is_attack], examples.scenario[examples.is_attack]


def trial(
    data: Arrays, fold: Fold, method: Method, space: Space, done: list[Trial], prevalence: float
) -> Result:
    """The next trial of a search: an augmenter's PMF error, or 1 - AP of a detector on validation users."""
    train, _ = fold.sides(data)

    def objective(settings: Params) -> tuple[float, None]:
        candidate = method.make(fold.seed, **settings)
        if method.kind == "augmenter":
            real, scenario = attacks_in(train)
            try:
                return pmf_error(real, in_real_mix(candidate.fit(real, scenario))[0]), None
            except DivergedError:
                return math.nan, None
        inner = by_user(train, VALIDATION_FOLDS, fold.seed)[0]
        taught, judged = train.take(inner.train), train.take(inner.test)
        benign = _fit(candidate, lesson(taught, prevalence)).predict_proba(judged.features.to_numpy())[:, 0]
        return 1 - average_precision_score(
            judged.is_attack, -benign, sample_weight=judged.weights(prevalence)
        ), None

    defaults = method.make().get_params()
    return {"trials": search(objective, space, defaults, trials=len(done) + 1, seed=fold.seed, done=done)[1]}


def augment(data: Arrays, fold: Fold, augmenter: Method, rows: int, components: int) -> Result:
    train, test = fold.sides(data)
    real, scenario = attacks_in(train)
    fitted = augmenter.make(fold.seed).fit(real, scenario)
    made, labels = fitted.sample(dict.fromkeys(np.unique(scenario), rows))
    held_out = attacks_in(test)[0]
    return {
        "rows": made.astype("float32"),
        "labels": labels,
        "fidelity": fidelity(
            real, scenario, *in_real_mix(fitted), held_out_X=held_out, components=components
        ),
        "history": getattr(fitted, "history_", []),
    }


def references(data: Arrays, fold: Fold, components: int) -> Result:
    """The fidelity of rows that no augmenter made."""
    real, unseen = map(attacks_in, fold.sides(data))
    return {
        name: fidelity(*real, *rows, held_out_X=unseen[0], components=components)
        for name, rows in (("copies", real), ("other users' attacks", unseen))
        if np.isin(rows[1], real[1]).any()
    }


def craft(data: Arrays, fold: Fold, surrogate: Method, strengths: list[float], prevalence: float) -> Result:
    """The test side's attacks, disguised by someone who has the training rows but not the detector."""
    train, test = fold.sides(data)
    fitted = _fit(surrogate.make(fold.seed + SURROGATE_SEEDS), lesson(train, prevalence))
    return {"rows": _disguised(fitted, test, strengths)}


def detect(
    data: Arrays,
    fold: Fold,
    detector: Method,
    prevalence: float,
    synthetic: Synthetic | None,
    share: float,
    threat: Mapping[str, Any] | None = None,
) -> Result:
    """Log-probabilities of the test rows and, under a threat, of their attacks by (attack, strength, row)."""
    train, test = fold.sides(data)
    fitted = _fit(detector.make(fold.seed), lesson(train, prevalence, synthetic, share))
    classes = np.unique(data["scenario"])

    def scores(rows: np.ndarray) -> np.ndarray:
        flat = rows.reshape(-1, rows.shape[-1])
        chances = np.zeros((len(flat), len(classes)))
        chances[:, classes.searchsorted(fitted.classes_)] = fitted.predict_proba(flat)
        return np.log(chances + TINY).astype("float32").reshape(*rows.shape[:-1], -1)

    result = {"clean": scores(test.features.to_numpy())}
    if threat:
        result["transfer"] = scores(threat["rows"])
        if hasattr(fitted, "input_gradient"):
            result["white-box"] = scores(_disguised(fitted, test, threat["strengths"]))
    return result


def _disguised(detector: Any, test: Examples, strengths: list[float]) -> np.ndarray:
    attacks = attacks_in(test)
    return np.array([[attack(detector, *attacks, size) for size in strengths] for attack in ATTACKS.values()])


def _fit(detector: Any, taught: tuple[np.ndarray, np.ndarray, np.ndarray]) -> Any:
    """One that takes no weights, such as nearest neighbours, counts every row alike."""
    rows, labels, weights = taught
    weighted = {"sample_weight": weights} if has_fit_parameter(detector, "sample_weight") else {}
    return detector.fit(rows, labels, **weighted)
