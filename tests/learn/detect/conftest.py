import numpy as np
import pytest


@pytest.fixture(scope="session")
def user_days():
    """Makes rows of a heavy-tailed count, a z-score, a flag, a constant and noise.

    Scenario 2 has a large count, scenario 5 a high z-score and the flag, and scenario 7 is a single row.
    """

    def make(seed, rows=600):
        rng = np.random.default_rng(seed)
        y = rng.choice([0, 2, 5], rows, p=[0.8, 0.1, 0.1])
        y[0] = 7
        count = np.floor(rng.lognormal(np.where(y == 2, 7, 1), 1))
        flag = (y == 5) | (rng.random(rows) < 0.1)
        columns = [count, rng.normal(5 * (y == 5)), flag, np.full(rows, 0.1), rng.normal(size=rows)]
        return np.column_stack(columns), y

    return make
