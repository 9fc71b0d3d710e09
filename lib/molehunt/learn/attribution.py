"""Which features raised a score, by asking the model itself."""

import numpy as np
import pandas as pd

from molehunt.learn.model import Model

ROWS_AT_ONCE = 256


def attributions(model: Model, features: pd.DataFrame) -> pd.DataFrame:
    """Each feature's effect on the log-odds, against an ordinary day.

    It is the mean of two effects: of making just that feature ordinary, and of making all the others so.
    The first alone misses features that stand in for each other.
    """
    rows = features[model.columns].to_numpy("float32")
    effects = [_effects(model, rows[at : at + ROWS_AT_ONCE]) for at in range(0, len(rows), ROWS_AT_ONCE)]
    return pd.DataFrame(np.vstack([rows[:0], *effects]), features.index, model.columns)


def _effects(model: Model, rows: np.ndarray) -> np.ndarray:
    ordinary = model.percentiles.median().to_numpy("float32")
    row, column = np.nonzero(rows != ordinary)
    change = np.arange(len(row))
    without, alone = rows[row], np.tile(ordinary, (len(row), 1))
    without[change, column], alone[change, column] = ordinary[column], rows[row, column]
    asked = pd.DataFrame(np.vstack([ordinary, rows, without, alone]), columns=model.columns)
    base, full, removed, added = np.split(model.log_odds(asked), np.cumsum([1, len(rows), len(row)]))
    effects = np.zeros(rows.shape)
    effects[row, column] = (full[row] - removed + added - base) / 2
    return effects
