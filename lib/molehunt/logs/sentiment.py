"""Sentiment from VADER's lexicon, computed on the bytes of a whole column at once.

A word is a run of ASCII letters. Making a string of each word would cost ten times all the rest of the
parsing, so words are looked up by their bytes, read as integers.
"""

from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

# Shorter entries are chat slang such as "ff" and "np", which in logs are mostly hex and initials.
MIN_LETTERS = 3
VADER_ALPHA = 15
CACHED_BYTES = 1 << 17
SLOT_BITS = 18
MIX = np.uint64(0x9E3779B97F4A7C15)
FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
PADDING = 32


class Index(NamedTuple):
    slots: np.ndarray  # Whether any entry's first eight letters hash to here.
    keys: np.ndarray  # Sorted.
    valences: np.ndarray


@cache
def lexicon() -> dict[str, float]:
    lines = (files("vaderSentiment") / "vader_lexicon.txt").read_text("utf-8").splitlines()
    entries = (line.split("\t")[:2] for line in lines)
    return {
        word: float(valence)
        for word, valence in entries
        if word.isascii() and word.isalpha() and word.islower() and len(word) >= MIN_LETTERS
    }


def sentiment(texts: pa.StringArray) -> pa.Array:
    """Each text's summed valence, brought within -1 and 1 as VADER does."""
    totals = np.zeros(len(texts))
    if texts.null_count < len(texts):
        bounds = np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1, 4 * texts.offset)
        octets = np.frombuffer(texts.buffers()[2], np.uint8)
        cuts = np.searchsorted(bounds, np.arange(bounds[0], bounds[-1], CACHED_BYTES))
        for first, last in pairwise(np.unique([*cuts, len(texts)])):
            totals[first:last] = _totals(octets, bounds[first : last + 1])
    scores = totals / np.sqrt(totals**2 + VADER_ALPHA)
    return pa.array(scores.astype(np.float32), mask=texts.is_null().to_numpy(zero_copy_only=False))


def _totals(octets: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    index = _index()
    inner = bounds - bounds[0]
    eights, starts, lengths = _words(octets[bounds[0] : bounds[-1]], inner)
    likely = np.flatnonzero(index.slots.take(_slot(_letters(eights, starts, lengths))))
    starts = starts.take(likely)
    keys = _key(eights, starts, lengths.take(likely))
    places = np.searchsorted(index.keys[:-1], keys)
    valences = index.valences.take(places) * (index.keys.take(places) == keys)
    rows = np.searchsorted(inner, starts, side="right") - 1
    return np.bincount(rows, valences, len(bounds) - 1)


def _words(octets: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The eight lower-case bytes from each position, and each word's start and length."""
    lower = np.zeros(len(octets) + PADDING, np.uint8)
    np.bitwise_or(octets, 0x20, out=lower[: len(octets)])
    is_letter = lower - np.uint8(ord("a")) < 26
    continues = np.zeros_like(is_letter)
    np.logical_and(is_letter[1:], is_letter[:-1], out=continues[1:])
    continues[bounds] = False  # One row's last word touches the next row's first.
    starts = np.flatnonzero(is_letter > continues)
    lengths = np.flatnonzero(is_letter[:-1] > continues[1:]) + 1 - starts
    return np.ndarray(len(lower) - 7, "<u8", lower, strides=(1,)), starts, lengths


def _letters(eights: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    return eights[starts] & FIRST_BYTES.take(lengths, mode="clip")


def _slot(letters: np.ndarray) -> np.ndarray:
    return (letters * MIX >> np.uint64(64 - SLOT_BITS)).view(np.int64)


def _key(eights: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """A 64-bit hash of the first 24 letters, which is more than any entry has."""
    key = np.zeros(len(starts), np.uint64)
    for skip in (0, 8, 16):
        key = (key ^ _letters(eights, starts + skip, lengths - skip)) * MIX
        key ^= key >> np.uint64(32)
    return key


@cache
def _index() -> Index:
    words = _words(np.frombuffer(" ".join(lexicon()).encode(), np.uint8), np.array([0]))
    slots = np.zeros(1 << SLOT_BITS, bool)
    slots[_slot(_letters(*words))] = True
    keys = _key(*words)
    order = np.argsort(keys)
    return Index(slots, keys[order], np.array(list(lexicon().values()))[order])
