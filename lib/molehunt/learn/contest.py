"""Recipes compared on the same held-out rows."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from molehunt.learn.calibration import Calibration, calibrate
from molehunt.learn.examples import Examples
from molehunt.learn.member import Member, Opinion, average
from molehunt.learn.metrics import Predictions, assess, best_threshold
from molehunt.learn.model import Model
from molehunt.learn.recipe import UNSUPERVISED, Part, Recipe
from molehunt.learn.splits import Split, whole

log = logging.getLogger(__name__)

# The synthetic attacks that a part's augmenter made from the split's training side.
Synthetic = Callable[[Part, Split], pd.DataFrame]


@dataclass
class Contest:
    examples: Examples
    splits: list[Split]
    synthetic: Synthetic
    prevalence: float | None
    seed: int
    _opinions: dict[Part, Opinion] = field(default_factory=dict)

    def figures(self, recipes: Mapping[str, Recipe], budget: int) -> dict[str, Any]:
        judged = self.examples.take(self._judged())
        weights = judged.weights(self.prevalence)
        return {
            "prevalence": float(np.average(judged.is_attack, weights=weights)),
            "users": len(set(judged.user)),
            "insiders": judged.insiders,
            "attack_days": int(judged.is_attack.sum()),
            "benign_days": int((~judged.is_attack).sum()),
            "candidates": {
                name: assess(judged, self.held_out(recipe), self.prevalence, budget)
                for name, recipe in recipes.items()
            },
        }

    def held_out(self, recipe: Recipe) -> Predictions:
        """A split's calibration and threshold come from other splits' predictions for its training rows."""
        log_odds, uncertainty, _ = self._average(recipe)
        score, flagged = np.zeros(len(log_odds)), np.zeros(len(log_odds), bool)
        for split in self._calibrated_splits():
            rows = split.train & self._tested()
            seen = self.examples.take(rows)
            threshold = best_threshold(log_odds[rows], seen.is_attack, seen.weights(self.prevalence))
            score[split.test] = self._calibrate(recipe, rows)(log_odds[split.test])
            flagged[split.test] = log_odds[split.test] >= threshold
        return Predictions(*(column[self._judged()] for column in (log_odds, score, flagged, uncertainty)))

    def refit(self, recipe: Recipe) -> Model:
        """On every row, calibrated on the held-out predictions."""
        members = [self._fit(part, whole(self.examples)) for part in recipe]
        return Model.assemble(members, self._calibrate(recipe, self._tested()), self.examples)

    def _tested(self) -> np.ndarray:
        return np.any([split.test for split in self.splits], axis=0)

    def _calibrated_splits(self) -> list[Split]:
        return [split for split in self.splits if (split.train & self._tested()).any()]

    def _judged(self) -> np.ndarray:
        return np.any([split.test for split in self._calibrated_splits()], axis=0)

    def _calibrate(self, recipe: Recipe, rows: np.ndarray) -> Calibration:
        if [part.detector for part in recipe] == [UNSUPERVISED]:
            return Calibration()
        seen = self.examples.take(rows)
        return calibrate(self._average(recipe).log_odds[rows], seen.is_attack, seen.weights(self.prevalence))

    def _average(self, recipe: Recipe) -> Opinion:
        return average([self._opinion(part) for part in recipe])

    def _fit(self, part: Part, split: Split) -> Member:
        log.info("Fitting %s (%s)", part.name, split.name)
        synthetic = self.synthetic(part, split) if part.augmenter else None
        return Member.fit(part, self.examples.take(split.train), synthetic, self.prevalence, self.seed)

    def _opinion(self, part: Part) -> Opinion:
        """Of each tested row, from the member that never saw it."""
        if part not in self._opinions:
            log_odds, uncertainty = np.zeros((2, len(self.examples.user)))
            for split in self.splits:
                opinion = self._fit(part, split).judge(self.examples.features[split.test])
                log_odds[split.test], uncertainty[split.test] = opinion.log_odds, opinion.uncertainty
            self._opinions[part] = Opinion(log_odds, uncertainty, pd.DataFrame(index=range(len(log_odds))))
        return self._opinions[part]
