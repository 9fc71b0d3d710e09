"""CTGAN (Xu et al., 2019). This half prepares the data; the networks run in ctgan_worker.py.

torch and TensorFlow can crash when they share a process, so torch is only ever imported by the workers.
"""

import os
import time
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from multiprocessing.util import Finalize
from threading import Lock, Thread
from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from scipy.stats import norm

from molehunt.errors import MolehuntError
from molehunt.learn.augment.base import Augmenter
from molehunt.learn.augment.modes import ModeTable
from molehunt.learn.estimators import draw_seed, estimator
from molehunt.learn.fidelity import principal_axes

# The critic judges this many rows at once, which discourages mode collapse.
PAC = 10
WARM_UP_BATCH = 128
WORKERS = 2
WORKER_IDLE_SECONDS = 600
# ctgan's default batch, and so the least that it draws in an epoch.
MIN_EPOCH_ROWS = 500
WARM_UP_COMPONENTS = 20
TIE_BREAK = 1e-6

Weights = dict[str, np.ndarray]


@dataclass
class Layout:
    """The shape of an encoded row, and of the condition that goes with it."""

    offsets: int
    blocks: list[tuple[int, int]]
    classes: int
    # Where each category that can be a condition lies in a row, and the column that it belongs to.
    category_slots: np.ndarray
    category_columns: np.ndarray


@dataclass
class Data:
    layout: Layout
    encoded: np.ndarray
    # The conditions that each row meets, as places in the condition vector: its class, then its categories.
    conditions: np.ndarray


@estimator
class CTGAN(Augmenter):
    """The seven settings from `batch_size` on are those that the paper tunes, at ctgan's defaults."""

    side_by_side = WORKERS

    modes: PositiveInt = 5  # the most that a column may have
    epochs: PositiveInt = 30
    warm_up_steps: NonNegativeInt = 400
    batch_size: PositiveInt = 500
    generator_lr: PositiveFloat = 2e-4
    generator_decay: NonNegativeFloat = 1e-6
    discriminator_lr: PositiveFloat = 2e-4
    discriminator_decay: NonNegativeFloat = 1e-6
    discriminator_steps: PositiveInt = 1
    log_frequency: bool = True

    def _prepare(self) -> None:
        self.table_ = ModeTable(self.rows_, self.columns_.categorical, self.modes)
        categorical = np.flatnonzero(self.columns_.categorical)
        slots = [self.table_.slots[int(column)] for column in categorical]
        widths = np.array([len(places) for places in slots], int)
        layout = Layout(
            offsets=len(self.table_.continuous),
            blocks=self.table_.blocks,
            classes=len(self.learned_),
            category_slots=np.concatenate([np.zeros(0, int), *slots]),
            category_columns=np.repeat(categorical, widths),
        )
        starts = len(self.learned_) + np.cumsum(widths) - widths
        met = [
            start + self.table_.columns[column].modes
            for start, column in zip(starts, categorical, strict=True)
        ]
        self.data_ = Data(layout, self.table_.encoded, np.column_stack([self.labels_, *met]))
        self.start_ = None
        if self.warm_up_steps > 0:
            rng = np.random.default_rng(self.random_state)
            scores = [self._principal_scores(condition, rng) for condition in self.data_.conditions.T]
            self.start_ = _in_worker("warm_up", self.data_, scores, self.warm_up_steps, draw_seed(rng))

    def _principal_scores(self, condition: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Where each row lies among those of its class and condition, on axes that look like noise.

        Noise is drawn apart from the condition, so the scores must say nothing of it.
        """
        groups = [self.labels_, condition]
        rows = pd.DataFrame(self.scale_.encode(self.rows_))
        centred = (rows - rows.groupby(groups).transform("mean")).to_numpy()
        scores = centred @ principal_axes(centred)[1][:, :WARM_UP_COMPONENTS]
        alike = pd.DataFrame(scores + rng.normal(0, TIE_BREAK, scores.shape)).groupby(groups)
        places = alike.rank().to_numpy() - rng.random(scores.shape)
        return norm.ppf(places / alike.transform("size").to_numpy()[:, None])

    def _train(self, rng: np.random.Generator) -> None:
        batch = PAC * max(round(self.batch_size / PAC), 1)
        # An epoch is one pass by the critic, so that every trial of a search costs about the same.
        rows_seen = self.epochs * max(len(self.rows_), MIN_EPOCH_ROWS)
        steps = max(rows_seen // (batch * self.discriminator_steps), 1)
        settings = self.get_params() | {"batch_size": batch}
        self.weights_ = _in_worker("train", self.data_, self.start_, settings, steps, draw_seed(rng))

    def _draw(self, label: int, n: int, rng: np.random.Generator) -> np.ndarray:
        met = rng.choice(self.data_.conditions[self.labels_ == label], n)
        chosen = met[np.arange(n), rng.integers(met.shape[1], size=n)]
        encoded = _in_worker("generate", self.data_.layout, self.weights_, met[:, 0], chosen, draw_seed(rng))
        X = self.table_.decode(self._require_finite(encoded))
        return np.clip(X, self.rows_.min(axis=0), self.rows_.max(axis=0))


_starting = Lock()


@cache
def _workers() -> ProcessPoolExecutor:
    # loky starts fresh interpreters without importing __main__ again, so scripts and notebooks need no guard.
    threads = os.environ.get("OMP_NUM_THREADS") or str(min(max(cpu_count() // WORKERS, 1), 4))
    pool = ProcessPoolExecutor(
        WORKERS,
        timeout=WORKER_IDLE_SECONDS,
        initializer=_leave_with,
        initargs=(os.getpid(),),
        env={"OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads},
    )
    # A process that multiprocessing started waits for its children before loky would dismiss them.
    # The priority puts this ahead of the closing of the pool's queues.
    Finalize(pool, pool.shutdown, exitpriority=100)
    return pool


def _leave_with(parent: int) -> None:
    """A killed parent dismisses nobody."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    Thread(target=watch, daemon=True).start()


def _call(function: str, *args: Any) -> Any:
    return getattr(import_module("molehunt.learn.augment.ctgan_worker"), function)(*args)


def _in_worker(function: str, *args: Any) -> Any:
    try:
        with _starting:
            pending = _workers().submit(_call, function, *args)
        return pending.result()
    except BrokenProcessPool as error:
        _workers.cache_clear()
        raise MolehuntError(
            "A CTGAN worker died, most often for lack of memory: free some and run again."
        ) from error
