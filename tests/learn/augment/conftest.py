import numpy as np
import pytest


@pytest.fixture(scope="session")
def attacks():
    """Classes of 120, 30, 3 and 1 rows. The first two columns rise with the class."""
    rng = np.random.default_rng(0)
    y = np.repeat([2, 1, 3, 5], [120, 30, 3, 1])
    busy = rng.normal(size=len(y))
    columns = {
        "count": rng.poisson(np.exp(y + 0.4 * busy)),
        "z-score": 6 * y + busy + rng.normal(0, 0.5, len(y)),
        "heavy tail": np.floor(rng.pareto(1.5, len(y))),
        "flag": rng.random(len(y)) < 0.2,
        "constant": np.full(len(y), 7.5),
        "machine": rng.choice([3, 40, 500], len(y)),
    }
    return np.column_stack(list(columns.values())).astype(float), y
