"""Stock ctgan under `hyperopt.fmin`. It imports torch, so it runs in a process of its own."""

import os
import time

import hyperopt
import numpy as np
import pandas as pd
from hyperopt import hp

from molehunt.learn.augment.ctgan import PAC
from molehunt.learn.fidelity import pmf_error
from molehunt.learn.tuning import SCORING_ROWS, Space


def search(
    rows: np.ndarray, labels: np.ndarray, space: Space, trials: int, rows_seen: int
) -> tuple[float, np.ndarray]:
    """The seconds taken, and a fresh sample from the best trial. Each trial trains on `rows_seen` rows."""
    start = time.perf_counter()
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"  # ctgan's transform is several times slower in parallel.
    from ctgan import CTGAN

    table = pd.DataFrame(rows).rename(columns=str).assign(label=labels)
    models = []

    def sample(model: CTGAN) -> np.ndarray:
        return model.sample(SCORING_ROWS).drop(columns="label").to_numpy()

    def objective(settings: dict) -> float:
        batch = PAC * round(settings["batch_size"] / PAC)
        critic_steps = max(round(settings["discriminator_steps"]), 1)
        epochs = max(rows_seen // (max(len(rows) // batch, 1) * batch * critic_steps), 1)
        models.append(
            CTGAN(**settings | {"batch_size": batch, "discriminator_steps": critic_steps}, epochs=epochs)
        )
        models[-1].set_random_state(0)
        models[-1].fit(table, ["label"])
        return pmf_error(rows, sample(models[-1]))

    distributions = {
        key: hp.choice(key, entry["choice"])
        if "choice" in entry
        else hp.loguniform(key, *np.log(entry["log"]))
        for key, entry in space.items()
    }
    record = hyperopt.Trials()
    hyperopt.fmin(
        objective,
        distributions,
        hyperopt.tpe.suggest,
        trials,
        trials=record,
        rstate=np.random.default_rng(0),
        verbose=False,
    )
    return time.perf_counter() - start, sample(models[np.argmin(record.losses())])
