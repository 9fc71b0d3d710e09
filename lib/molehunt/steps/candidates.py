"""The recipes that settings ask for."""

import logging
from collections.abc import Iterable, Sequence

from molehunt.catalog.features import feature_set
from molehunt.learn.augment import AUGMENTERS, is_available, make_augmenter
from molehunt.learn.detect import make_detector
from molehunt.learn.recipe import CONTROL, UNSUPERVISED, Part, Recipe, recipe_name
from molehunt.settings import Settings

log = logging.getLogger(__name__)


def candidates(settings: Settings, features: Sequence[str] | None = None) -> dict[str, Recipe]:
    """Each named candidate alone, and all but the control stacked."""
    parts = runnable(named_parts(settings, features))
    stack = tuple(part for part in parts if part.detector != CONTROL)
    return {recipe_name(recipe): recipe for recipe in [*((part,) for part in parts), stack] if recipe}


def references(settings: Settings, features: Sequence[str] | None = None) -> dict[str, Recipe]:
    """What every comparison shows: the control, and what the same data gives with no labels."""
    return {
        CONTROL: (
            Part.parse(CONTROL, settings.train.params, features or feature_set(settings.train.features)),
        ),
        UNSUPERVISED: (Part.parse(UNSUPERVISED, {}, features or feature_set("default")),),
    }


def runnable(parts: Iterable[Part]) -> Recipe:
    kept = []
    for part in parts:
        if part.augmenter and not is_available(part.augmenter):
            log.warning(
                "Left out %s, so %s trains without it: install with the [%s] extra to have it.",
                *(part.augmenter, part.detector, part.augmenter),
            )
            part = part.model_copy(update={"augmenter": None})
        kept.append(part)
    return tuple(dict.fromkeys(kept))


def columns_of(recipes: Iterable[Recipe]) -> list[str]:
    return sorted({name for recipe in recipes for part in recipe for name in part.features})


def named_parts(settings: Settings, features: Sequence[str] | None = None) -> list[Part]:
    """Refuses a mistyped name, which would otherwise be ignored, or surface minutes into a run."""
    for name, params in settings.train.params.items():
        make_detector(name, **params)
    for name in settings.augment.trials.keys() - AUGMENTERS.keys():
        make_augmenter(name)
    for name, params in settings.augment.params.items():
        if is_available(name) or name not in AUGMENTERS:
            make_augmenter(name, **params)
    features = features or feature_set(settings.train.features)
    return [Part.parse(name, settings.train.params, features) for name in settings.train.candidates]
