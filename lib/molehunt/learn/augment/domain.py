"""What a synthetic row must respect, and the scale on which augmenters work."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from molehunt.errors import InputError


@dataclass(init=False, eq=False)
class Domain:
    """Each column's bounds (infinite for none), and whether it holds whole numbers or category codes."""

    lower: np.ndarray
    upper: np.ndarray
    whole: np.ndarray
    categorical: np.ndarray

    def __init__(
        self, lower: ArrayLike, upper: ArrayLike, whole: ArrayLike, categorical: ArrayLike | None = None
    ) -> None:
        self.lower = np.asarray(lower, float)
        self.upper = np.asarray(upper, float)
        self.whole = np.asarray(whole, bool)
        self.categorical = np.zeros_like(self.whole) if categorical is None else np.asarray(categorical, bool)
        if {part.shape for part in (self.upper, self.whole, self.categorical)} != {self.lower.shape}:
            raise InputError("The parts of the domain differ in length: give each one entry a column.")
        if not (self.lower <= self.upper).all():
            raise InputError("A bound of the domain is missing or reversed: use infinity for no bound.")

    @classmethod
    def infer(cls, X: ArrayLike, categorical: ArrayLike | None = None) -> Self:
        """The range that X covers. `categorical` has a flag for each column."""
        X = np.asarray(X, float)
        return cls(X.min(axis=0), X.max(axis=0), (np.rint(X) == X).all(axis=0), categorical)

    def select(self, columns: np.ndarray) -> "Domain":
        return Domain(
            self.lower[columns], self.upper[columns], self.whole[columns], self.categorical[columns]
        )

    def conform(self, X: np.ndarray) -> np.ndarray:
        """The nearest rows that lie within the domain."""
        counts = np.clip(np.rint(X), np.ceil(self.lower), np.floor(self.upper))
        return np.where(self.whole, counts, np.clip(X, self.lower, self.upper))


class Scale:
    """Maps rows to a space where distances and sums make sense, and back to within the range seen.

    Numbers have their tails pulled in by asinh and are standardised; they come first. Categories follow,
    one-hot, since a value between two codes means nothing.
    """

    def __init__(self, X: np.ndarray, categorical: np.ndarray) -> None:
        self.numeric = ~categorical
        self.codes = {column: np.unique(X[:, column]) for column in np.flatnonzero(categorical)}
        numbers = X[:, self.numeric]
        self.lower, self.upper = numbers.min(axis=0), numbers.max(axis=0)
        self.origin = np.median(numbers, axis=0)
        deviation = np.abs(numbers - self.origin).mean(axis=0)
        self.unit = np.where(deviation > 0, deviation, 1)
        pulled = self._pull(numbers)
        self.mean, self.spread = pulled.mean(axis=0), np.where(deviation > 0, pulled.std(axis=0), 1)

    def _pull(self, numbers: np.ndarray) -> np.ndarray:
        return np.arcsinh((numbers - self.origin) / self.unit)

    def encode(self, X: np.ndarray) -> np.ndarray:
        numbers = (self._pull(X[:, self.numeric]) - self.mean) / self.spread
        return np.hstack([numbers, *(X[:, [column]] == codes for column, codes in self.codes.items())])

    def decode(self, Z: np.ndarray) -> np.ndarray:
        ends = np.cumsum([len(self.mean), *map(len, self.codes.values())])
        numbers, *scores = np.split(Z, ends[:-1], axis=1)
        X = np.empty((len(Z), len(self.numeric)))
        with np.errstate(over="ignore"):
            restored = np.sinh(numbers * self.spread + self.mean) * self.unit + self.origin
        X[:, self.numeric] = np.clip(restored, self.lower, self.upper)
        for (column, codes), score in zip(self.codes.items(), scores, strict=True):
            X[:, column] = codes[score.argmax(axis=1)]
        return X

    def jitter(self, rows: np.ndarray, n: int, strength: float, rng: np.random.Generator) -> np.ndarray:
        """`n` of the rows, each number moved by Gaussian noise of `strength` standard deviations."""
        Z = self.encode(rng.choice(rows, n))
        Z[:, : len(self.mean)] += rng.normal(0, strength, (n, len(self.mean)))
        return self.decode(Z)
