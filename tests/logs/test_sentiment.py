import random
import re

import pyarrow as pa
import pytest
from vaderSentiment.vaderSentiment import normalize

from molehunt.logs.sentiment import lexicon, sentiment


def test_it_agrees_with_looking_up_each_word():
    rng = random.Random(0)
    known = list(lexicon())
    words = known + [word + "x" for word in known] + [word[:-1].upper() for word in known]
    texts = known + [
        "".join(rng.choice(words) + rng.choice([" ", ", ", "é", "9", ""]) for _ in range(rng.randint(0, 30)))
        for _ in range(2000)
    ]
    expected = [
        normalize(sum(lexicon().get(word, 0) for word in re.findall("[a-z]+", text.lower())))
        for text in texts
    ]
    assert sentiment(pa.array(texts)).to_pylist() == pytest.approx(expected, abs=1e-6)


def test_slices_nulls_and_magic_bytes():
    texts = pa.array(["great", None, "", "FF-D8", "angry!"])
    assert sentiment(texts[1:]).to_pylist() == [None, 0, 0, pytest.approx(-0.5106, abs=1e-4)]
