"""How far recent days have moved from those that the model learned on."""

import numpy as np
import pandas as pd

# Keeps a band that one side never fills from deciding the index.
SMALLEST_SHARE = 0.005


def stability_index(percentiles: pd.DataFrame, recent: pd.DataFrame) -> pd.Series:
    """The population stability index of each feature, over the training rows' deciles."""
    index = {}
    for name, trained in percentiles.items():
        edges = np.unique(trained.iloc[10:-1:10])
        expected, seen = (
            (np.bincount(np.searchsorted(edges, values), minlength=len(edges) + 1) / len(values)).clip(
                SMALLEST_SHARE
            )
            for values in (trained, recent[name])
        )
        index[name] = (seen - expected) @ np.log(seen / expected)
    return pd.Series(index)
