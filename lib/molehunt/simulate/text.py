"""Random strings, made a column at a time."""

import string
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from molehunt.simulate.company import Recipe
from molehunt.simulate.events import Tone

PHRASES_PER_TONE = 1500
PHRASE_LENGTHS = (60, 168)
PHRASES_PER_TEXT = 3
ALPHABETS = {"A": string.ascii_uppercase, "9": string.digits, "X": string.ascii_uppercase + string.digits}


def concat(*parts: pa.Array | str, separator: str = "") -> pa.Array:
    return pc.binary_join_element_wise(*parts, separator)


def digits(numbers: np.ndarray) -> pa.Array:
    return pa.array(numbers).cast(pa.string())


def listed(items: pa.Array, counts: np.ndarray) -> pa.Array:
    """Consecutive runs of `items`, joined by semicolons."""
    offsets = np.concatenate([[0], counts.cumsum()]).astype(np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(offsets, items), ";")


@cache
def _choices(pattern: str) -> np.ndarray:
    """A row of characters for each place, with each alphabet repeated a whole number of times."""
    width = np.lcm.reduce([len(alphabet) for alphabet in ALPHABETS.values()])
    return np.array([np.resize(bytearray(ALPHABETS.get(c, c), "ascii"), width) for c in pattern])


def codes(rng: np.random.Generator, pattern: str, count: int) -> pa.Array:
    """Strings like `pattern`, with a letter for each A, a digit for each 9 and either for each X."""
    table = _choices(pattern)
    characters = table[
        np.arange(len(pattern)), rng.integers(table.shape[1], size=(count, len(pattern)), dtype=np.int16)
    ]
    offsets = np.arange(count + 1, dtype=np.int32) * len(pattern)
    return pa.StringArray.from_buffers(count, pa.py_buffer(offsets), pa.py_buffer(characters.tobytes()))


class Writer:
    """Content: a few stock phrases, whose lengths do not depend on their tone."""

    def __init__(self, rng: np.random.Generator, recipe: Recipe, prose: bool) -> None:
        self.rng = rng
        words = {Tone[name.upper()]: text.split() for name, text in recipe["words"].items()}
        self.words = pa.array(words[Tone.PLAIN])
        shape = (PHRASES_PER_TONE, PHRASE_LENGTHS[1] // 4)
        phrases = []
        for tone in Tone:
            chosen = np.where(
                rng.random(shape) < 0.15, self._pick(words[tone], shape), self._pick(words[Tone.PLAIN], shape)
            )
            chosen = np.where(
                rng.random(shape) < 0.02, self._pick(words[Tone.WARM] + words[Tone.UPSET], shape), chosen
            )
            for row, length in zip(
                chosen.tolist(), rng.integers(*PHRASE_LENGTHS, PHRASES_PER_TONE), strict=True
            ):
                phrase = " ".join(row)[:length].rpartition(" ")[0]
                phrases.append(self._sentence(phrase) if prose else phrase)
        self.phrases = pa.array(phrases)

    def _pick(self, words: list[str], shape: tuple[int, int]) -> np.ndarray:
        return self.rng.choice(np.array(words, object), shape)

    def _sentence(self, phrase: str) -> str:
        opening, quoted, rest = phrase.capitalize().split(" ", 2)
        return f'{opening}, "{quoted}" {rest}.' if self.rng.random() < 0.1 else f"{opening} {quoted} {rest}."

    def word(self, count: int) -> pa.Array:
        return self.words.take(self.rng.integers(len(self.words), size=count))

    def content(self, tone: np.ndarray) -> pa.Array:
        picks = self.rng.integers(PHRASES_PER_TONE, size=(PHRASES_PER_TEXT, len(tone)))
        picks += tone.astype(int) * PHRASES_PER_TONE
        return concat(*(self.phrases.take(pick) for pick in picks), separator=" ")
