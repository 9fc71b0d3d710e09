"""What a model is made of, apart from its weights."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict

from molehunt.errors import InputError
from molehunt.learn.augment import AUGMENTERS
from molehunt.learn.detect import DETECTORS

UNSUPERVISED = "rarity"
CONTROL = "trees"


class Part(BaseModel):
    """One detector, and the synthetic attacks and features that it learns from."""

    model_config = ConfigDict(frozen=True)

    detector: str
    augmenter: str | None = None
    params: dict[str, Any] = {}
    features: tuple[str, ...]

    @classmethod
    def parse(cls, name: str, params: Mapping[str, dict[str, Any]], features: Sequence[str]) -> "Part":
        detector, _, augmenter = (word.strip() for word in name.lower().partition("+"))
        if detector not in (*DETECTORS, UNSUPERVISED) or (augmenter and augmenter not in AUGMENTERS):
            raise InputError(
                f"There is no candidate {name!r}: name a detector ({', '.join(DETECTORS)}, {UNSUPERVISED}), "
                f"alone or with + and an augmenter ({', '.join(AUGMENTERS)})."
            )
        return cls(
            detector=detector,
            augmenter=augmenter or None,
            params=params.get(detector, {}),
            features=tuple(features),
        )

    @property
    def name(self) -> str:
        return f"{self.detector}+{self.augmenter}" if self.augmenter else self.detector

    def __hash__(self) -> int:
        return hash(self.model_dump_json())


# One part, or several stacked.
Recipe = tuple[Part, ...]


def recipe_name(recipe: Recipe) -> str:
    return recipe[0].name if len(recipe) == 1 else "stack"
