"""Detectors by name. Each is imported when asked for, since the neural ones bring TensorFlow."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from molehunt.errors import InputError

if TYPE_CHECKING:
    from molehunt.learn.detect.base import Detector

DETECTORS = {
    "mlp": "molehunt.learn.detect.mlp:MLP",
    "cnn": "molehunt.learn.detect.cnn:CNN",
    "ensemble": "molehunt.learn.detect.ensemble:Ensemble",
    "bnn": "molehunt.learn.detect.bnn:BNN",
    "hybrid": "molehunt.learn.detect.hybrid:HybridBNN",
    "aerl": "molehunt.learn.detect.aerl:AERL",
    "trees": "molehunt.learn.detect.trees:Trees",
    "forest": "molehunt.learn.detect.forest:Forest",
}


def make_detector(name: str, **params: Any) -> "Detector":
    if name not in DETECTORS:
        raise InputError(f"There is no detector called {name!r}: choose from {', '.join(DETECTORS)}.")
    detector = resolve_name(DETECTORS[name])()
    known = detector.get_params()
    if unknown := sorted(params.keys() - known.keys()):
        raise InputError(
            f"The {name} detector has no setting {unknown[0]!r}: choose from {', '.join(known)}."
        )
    return detector.set_params(**params)
