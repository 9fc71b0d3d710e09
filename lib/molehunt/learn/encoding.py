"""Raw features to a network's inputs, in Keras operations, so that gradients reach the raw features."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from molehunt.learn.loop import Tensor, ops
from molehunt.learn.padding import padded

SOFT_LIMIT = 3.0


@dataclass(frozen=True)
class Encoding:
    """Two views of a row: each feature scaled, and each feature cut into ramps between its quantiles.

    A ramp rises from 0 to 1 across its interval, so one weight can act as a tree's split does.
    """

    centre: np.ndarray
    spread: np.ndarray
    emphasis: np.ndarray
    ramp_column: np.ndarray
    ramp_start: np.ndarray
    ramp_slope: np.ndarray
    ramp_mean: np.ndarray

    @classmethod
    def fit(cls, rows: np.ndarray, bins: int, emphasis: np.ndarray) -> Self:
        """`emphasis` multiplies both views of each feature."""
        edges = [_edges(column, bins) for column in rows.T]
        column = np.repeat(np.arange(len(edges), dtype="int32"), [len(cuts) - 1 for cuts in edges])
        start = np.concatenate([cuts[:-1] for cuts in edges])
        slope = 1 / np.concatenate([np.diff(cuts) for cuts in edges]).clip(min=1e-12)
        column, start, slope = map(padded, (column, start, slope))  # A ramp of no slope is always 0.
        spread = rows.std(axis=0, dtype="float64").astype("float32")
        return cls(
            centre=rows.mean(axis=0, dtype="float64").astype("float32"),
            # A feature that never varied has taught the network nothing, so it must move nothing.
            spread=np.where(np.ptp(rows, axis=0) > 0, spread, np.float32("inf")),
            emphasis=emphasis.astype("float32"),
            ramp_column=column,
            ramp_start=start,
            ramp_slope=slope,
            ramp_mean=((rows[:, column] - start) * slope).clip(0, 1).mean(axis=0),
        )

    def scaled(self, x: Tensor) -> Tensor:
        """Standard scores, bent smoothly into the range -1 to 1."""
        z = ops.clip((x - self.centre) / self.spread, -1e4, 1e4)
        return z * ops.rsqrt(SOFT_LIMIT**2 + ops.square(z)) * self.emphasis

    def ramps(self, x: Tensor) -> Tensor:
        # TensorFlow copies whole rows at once, but columns a value at a time.
        values = ops.transpose(ops.take(ops.transpose(x), self.ramp_column, axis=0))
        rise = (values - self.ramp_start) * self.ramp_slope
        return (ops.clip(rise, 0.0, 1.0) - self.ramp_mean) * self.emphasis[self.ramp_column]

    def __call__(self, x: Tensor) -> Tensor:
        return ops.concatenate([self.scaled(x), self.ramps(x)], axis=1)


def _edges(column: np.ndarray, bins: int) -> np.ndarray:
    """Quantiles of the values other than the commonest, or a count that is mostly 0 would get one ramp."""
    values, counts = np.unique(column, return_counts=True)
    if len(values) == 1:
        return values
    commonest = values[counts.argmax()]
    cuts = np.quantile(column[column != commonest], np.linspace(0, 1, bins + 1), method="nearest")
    return np.unique(
        np.append(cuts, commonest) if counts.max() * bins > len(column) else [*cuts, *values[[0, -1]]]
    )
