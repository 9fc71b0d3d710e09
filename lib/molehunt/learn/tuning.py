"""Hyperopt's TPE over the spaces in conf/search.yaml.

A trial's settings depend only on the seed and the trials before it, so a search that is handed its
earlier trials carries on exactly as if it had never stopped.
"""

import logging
import math
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from importlib.resources import files
from typing import Any, TypedDict, TypeVar

import hyperopt
import numpy as np
import yaml
from hyperopt import hp, tpe
from hyperopt.fmin import generate_trial
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone

from molehunt.errors import InputError
from molehunt.learn.augment import Augmenter, Domain, make_augmenter
from molehunt.learn.augment.base import DivergedError
from molehunt.learn.detect import make_detector
from molehunt.learn.detect.base import Detector
from molehunt.learn.estimators import configured
from molehunt.learn.fidelity import pmf_error

log = logging.getLogger(__name__)

# Hyperopt's own 20 would make every affordable search a random one.
STARTUP_TRIALS = 2
# Enough that sampling noise is small beside the differences between trials.
SCORING_ROWS = 4000

Params = dict[str, Any]
Space = Mapping[str, Mapping[str, Any]]
Model = TypeVar("Model")


class Trial(TypedDict):
    number: int  # from 1
    params: Params
    loss: float | None  # None if training diverged


OnTrial = Callable[[Trial], None]


def search_space(kind: str, name: str) -> Space:
    """What conf/search.yaml has for one of the "augmenters" or "detectors"."""
    return yaml.safe_load(files("molehunt.conf").joinpath("search.yaml").read_text())[kind].get(name, {})


def best_trial(trials: Iterable[Trial]) -> Trial:
    scored = [(trial["loss"], trial["number"], trial) for trial in trials if trial["loss"] is not None]
    if not scored:
        raise InputError(
            "No trial of the search gave a finite loss: lower the learning rates or run more trials."
        )
    return min(scored)[-1]


def trial_row(trial: Trial) -> dict[str, Any]:
    """For a table. The settings share one column, since one of them may be called `loss`."""
    return {"trial": trial["number"], "loss": trial["loss"], "params": str(trial["params"])}


def search(
    objective: Callable[[Params], tuple[float, Model]],
    space: Space,
    defaults: Mapping[str, Any],
    *,
    trials: int,
    seed: int,
    done: Iterable[Trial] = (),
    on_trial: OnTrial | None = None,
    side_by_side: int = 1,
) -> tuple[Model | None, list[Trial]]:
    """Minimises the loss that `objective` returns beside its model. Trial one has the default settings.

    Returns the best trial's model (None if that trial was among those `done`) and every trial.
    """
    if trials < 1:
        raise InputError(f"A search cannot have {trials} trials: ask for one or more.")
    trials = trials if space else 1
    history = {trial["number"]: trial for trial in done if trial["number"] <= trials}
    if any(trial["params"].keys() != space.keys() for trial in history.values()):
        raise InputError("The stored trials are from another search space: start the search afresh.")

    best_model = None
    with ThreadPoolExecutor(side_by_side) as threads:
        for first in range(1, trials + 1, side_by_side):
            earlier = [history[number] for number in range(1, first)]
            proposals = {
                number: _suggest(space, earlier, [seed, number])
                if number > 1
                else {key: defaults[key] for key in space}
                for number in range(first, min(first + side_by_side, trials + 1))
                if number not in history
            }
            outcomes = (threads.map if side_by_side > 1 else map)(objective, proposals.values())
            for (number, params), (loss, model) in zip(proposals.items(), outcomes, strict=True):
                trial = Trial(number=number, params=params, loss=float(loss) if math.isfinite(loss) else None)
                history[number] = trial
                log.debug("Trial %d of %d: loss %.4g", number, trials, loss)
                if on_trial:
                    on_trial(trial)
                if trial["loss"] is not None and best_trial(history.values()) is trial:
                    best_model = model
    return best_model, [history[number] for number in sorted(history)]


def in_real_mix(augmenter: Augmenter) -> tuple[np.ndarray, np.ndarray]:
    """A sample to score a fitted augmenter by."""
    classes, sizes = np.unique(augmenter.y_, return_counts=True)
    return augmenter.sample(dict(zip(classes, sizes * math.ceil(SCORING_ROWS / sizes.sum()), strict=True)))


def tune_augmenter(
    method: str | Augmenter,
    X: ArrayLike,
    y: ArrayLike,
    *,
    domain: Domain | None = None,
    trials: int,
    seed: int = 0,
    params: Mapping[str, Any] | None = None,
    space: Space | None = None,
    done: Iterable[Trial] = (),
    on_trial: OnTrial | None = None,
) -> tuple[Augmenter, list[Trial]]:
    """The fitted augmenter with the least PMF error, and the trials. `params` are not searched.

    `method` is a name, or an augmenter with its own seed, to search over `space`.
    """
    start = make_augmenter(method, random_state=seed) if isinstance(method, str) else clone(method)
    prepared = configured(start, f"{method} augmenter", dict(params or {})).prepare(X, y, domain)

    def fit(settings: Params) -> Augmenter:
        return copy(prepared).set_params(**settings).train()

    def objective(settings: Params) -> tuple[float, Augmenter | None]:
        try:
            augmenter = fit(settings)
            synthetic, _ = in_real_mix(augmenter)
        except DivergedError:
            return math.nan, None
        return pmf_error(prepared.X_, synthetic, categorical=prepared.domain_.categorical), augmenter

    best, history = search(
        objective,
        unpinned(space or search_space("augmenters", str(method)), params, start),
        prepared.get_params(),
        trials=trials,
        seed=seed,
        done=done,
        on_trial=on_trial,
        side_by_side=prepared.side_by_side,
    )
    return best or fit(best_trial(history)["params"]), history


def tune_detector(
    method: str | Detector,
    objective: Callable[[Detector], float],
    *,
    trials: int,
    seed: int = 0,
    params: Mapping[str, Any] | None = None,
    space: Space | None = None,
) -> tuple[Detector, list[Trial]]:
    """The detector with the least loss, not yet fitted, and the trials.

    `objective` is handed a new detector to fit and judge, on folds of its own choosing.
    """
    start = make_detector(method, random_state=seed) if isinstance(method, str) else method

    def make(settings: Params) -> Detector:
        return configured(clone(start), f"{method} detector", {**(params or {}), **settings})

    _, history = search(
        lambda settings: (objective(make(settings)), None),
        unpinned(space or search_space("detectors", str(method)), params, start),
        make({}).get_params(),
        trials=trials,
        seed=seed,
    )
    return make(best_trial(history)["params"]), history


def unpinned(space: Space, pinned: Mapping[str, Any] | None, method: BaseEstimator) -> Space:
    """What is left to search, once it is known to be the method's."""
    if unknown := sorted(space.keys() - method.get_params().keys()):
        raise InputError(f"{type(method).__name__} has no setting {unknown[0]!r}: take it out of the search.")
    return {key: entry for key, entry in space.items() if key not in (pinned or {})}


def _distribution(key: str, entry: Mapping[str, Any]) -> Any:
    match entry:
        case {"choice": options}:
            return hp.choice(key, range(len(options)))
        case {"log": [low, high]}:
            return hp.loguniform(key, math.log(low), math.log(high))
        case {"uniform": [low, high]}:
            return hp.uniform(key, low, high)
    raise InputError(f"The search range of {key} is not understood: give it a choice, log or uniform.")


def _observed(key: str, entry: Mapping[str, Any], value: Any) -> Any:
    """A setting as Hyperopt records it."""
    if "choice" not in entry:
        return float(np.clip(value, *(entry.get("log") or entry["uniform"])))
    if value not in entry["choice"]:
        raise InputError(f"A trial has {key}={value!r}, which the search space lacks: add it to the choices.")
    return entry["choice"].index(value)


def _setting(entry: Mapping[str, Any], drawn: Any) -> Any:
    if "choice" in entry:
        return entry["choice"][drawn]
    return round(drawn / entry["step"]) * entry["step"] if "step" in entry else float(f"{drawn:.3g}")


def _suggest(space: Space, earlier: list[Trial], entropy: list[int]) -> Params:
    domain = hyperopt.Domain(None, {key: _distribution(key, entry) for key, entry in space.items()})
    record = hyperopt.Trials()
    for trial in earlier:
        point = {key: _observed(key, entry, trial["params"][key]) for key, entry in space.items()}
        result = {"status": hyperopt.STATUS_OK, "loss": math.inf if trial["loss"] is None else trial["loss"]}
        record.insert_trial_doc(
            generate_trial(trial["number"], point) | {"state": hyperopt.JOB_STATE_DONE, "result": result}
        )
    record.refresh()
    seed = int(np.random.default_rng(entropy).integers(2**31))
    (proposal,) = tpe.suggest(
        [len(earlier) + 1], domain, record, seed, n_startup_jobs=STARTUP_TRIALS, verbose=False
    )
    return {key: _setting(entry, proposal["misc"]["vals"][key][0]) for key, entry in space.items()}
