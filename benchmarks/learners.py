"""The learners against Keras's and ctgan's own loops. No Spark, so it also runs on a bare GPU machine."""

from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks.baselines import ctgan_search
from benchmarks.baselines.keras_loops import FitHybrid, OnBatchAERL, OnBatchSPCAGAN, predict_draw_by_draw
from benchmarks.measure import DisagreementError, Row, timed
from molehunt.learn.augment.ctgan import CTGAN, WARM_UP_BATCH
from molehunt.learn.augment.spcagan import SPCAGAN
from molehunt.learn.detect.aerl import AERL
from molehunt.learn.detect.hybrid import HybridBNN
from molehunt.learn.fidelity import pmf_error, spca
from molehunt.learn.loop import device_name
from molehunt.learn.tuning import SCORING_ROWS, search_space, tune_augmenter

FEATURES, PAPER_FEATURES, ATTACKS = 150, 47, 700
# How many times the default length our long fit runs, so that its steps outweigh the jitter of compiling.
LONG_FIT = 3 if device_name().startswith("CPU") else 30


def user_days(benign: int, attacks: int, features: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Counts and changes that share a few causes, with three scenarios that each raise a few columns."""
    shape, rng = np.random.default_rng(0), np.random.default_rng(seed)
    labels = np.repeat(
        [0, 1, 2, 3], [benign, attacks // 8, attacks - attacks // 6, attacks // 6 - attacks // 8]
    )
    shifts = (shape.random((4, features)) < 0.1) * np.array([[0], [1.5], [1.0], [2.0]])
    level = rng.normal(size=(len(labels), 6)) @ shape.normal(0, 0.3, (6, features)) + shifts[labels]
    counts = rng.poisson(np.exp(level + shape.normal(0, 1.5, features)))
    rows = np.where(np.arange(features) % 3, counts, level + rng.normal(size=level.shape))
    return rows.astype("float32"), labels


def _race(
    stage: str, against: str, ours: type, theirs: type, length: str, data: tuple, judge: Callable, quick: bool
) -> Iterator[Row]:
    """A whole fit, and one step: the difference between a short fit and a long one."""
    defaults = ours().get_params()
    usual = defaults[length] // (4 if quick else 1)
    short = max(usual // 16, 1)
    steps_each = defaults["episode_steps"] if length == "episodes" else 1

    def fit(method: type, n: int) -> tuple[float, Any]:
        return timed(lambda: method(**{length: n}).fit(*data))

    fit(ours, short)  # Loads what a first call loads.
    (our_time, our_model), (their_time, their_model) = fit(ours, usual), fit(theirs, usual)
    our_step = (fit(ours, usual * LONG_FIT)[0] - our_time) / (usual * (LONG_FIT - 1))
    their_step = (their_time - fit(theirs, short)[0]) / (usual - short)
    yield Row(f"{stage}, a step", against, *(1000 * s / steps_each for s in (our_step, their_step)), "ms")
    note = f"{judge(our_model)} against {judge(their_model)}"
    yield Row(f"{stage}, {usual * steps_each:,} steps with set-up", against, our_time, their_time, note=note)


def _average_precision(detector: Any) -> str:
    rows, labels = user_days(20_000, ATTACKS, FEATURES, seed=2)
    return f"AP {average_precision_score(labels > 0, 1 - detector.predict_proba(rows)[:, 0]):.3f}"


def aerl(quick: bool) -> Iterator[Row]:
    data = user_days(20_000, ATTACKS, FEATURES, seed=1)
    yield from _race("AE-RL", "`*_on_batch`", AERL, OnBatchAERL, "episodes", data, _average_precision, quick)


def spcagan(quick: bool) -> Iterator[Row]:
    rows, labels = user_days(0, ATTACKS, FEATURES, seed=1)

    def similarity(generator: SPCAGAN) -> str:
        made, _ = generator.sample({int(label): 4 * int((labels == label).sum()) for label in set(labels)})
        return f"SPCA {spca(rows / rows.std(axis=0), made / rows.std(axis=0), 3):.2f}"

    yield from _race(
        "SPCAGAN", "`*_on_batch`", SPCAGAN, OnBatchSPCAGAN, "steps", (rows, labels), similarity, quick
    )


def hybrid(quick: bool) -> Iterator[Row]:
    data = user_days(20_000, ATTACKS, FEATURES, seed=1)
    yield from _race("hybrid BNN", "`fit`", HybridBNN, FitHybrid, "steps", data, _average_precision, quick)
    model = HybridBNN(steps=100).fit(*data)
    rows, _ = user_days(20_000 if quick else 100_000, ATTACKS, FEATURES, seed=2)
    ours, our_proba = timed(lambda: model.predict_proba(rows))
    theirs, their_proba = timed(lambda: predict_draw_by_draw(model, rows))
    # A GPU multiplies at reduced precision.
    if not np.allclose(our_proba, their_proba, atol=5e-3):
        raise DisagreementError("the hybrid's probabilities")
    yield Row(
        f"hybrid BNN, scoring {len(rows):,} rows", "a `predict` a draw", ours, theirs, note="same scores"
    )


def ctgan(quick: bool) -> Iterator[Row]:
    rows, labels = user_days(0, ATTACKS, PAPER_FEATURES, seed=1)
    trials, defaults = 2 if quick else 6, CTGAN()
    ours, (best, _) = timed(lambda: tune_augmenter("ctgan", rows, labels, trials=trials))
    made, _ = best.sample(
        {int(k): SCORING_ROWS * int((labels == k).sum()) // ATTACKS for k in set(labels)}, 1
    )
    rows_seen = defaults.epochs * ATTACKS + defaults.warm_up_steps * WARM_UP_BATCH
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        space = search_space("augmenters", "ctgan")
        theirs, stock = process.submit(ctgan_search.search, rows, labels, space, trials, rows_seen).result()
    note = f"PMF error {pmf_error(rows, made):.4f} against {pmf_error(rows, stock):.4f}"
    yield Row(f"CTGAN search, {trials} trials", "stock ctgan under `fmin`", ours, theirs, note=note)
