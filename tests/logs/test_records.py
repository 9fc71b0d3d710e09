"""Seeded properties of the parsing, and a fuzz of it."""

import csv
import io
import math
import random
from contextlib import suppress

import pytest

from molehunt.catalog.sources import sources
from molehunt.errors import InputError
from molehunt.logs.header import read_layout
from molehunt.logs.records import Cutter

HEADER = b"id,date,user,pc,url,content\n"
LENIENT = {"max_rejected_share": 1.0, "max_line_bytes": 300}
SCRAPS = ["good", "bad", " ", ",", '"', "\n", "\r\n", "é", "\\", "9,01/02/2010 07:00:00,X,P,u,forged\n"]


def records(rng, count):
    for number in range(count):
        time = f"01/{rng.randint(1, 3):02}/2010 07:{number:02}:00"
        content = "".join(rng.choices(SCRAPS, k=rng.choice([0, 1, 1, 5])))
        yield [str(number), time, rng.choice("AB"), "P", "http://x.org/", content]


def as_csv(rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue().encode()


def damaged(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 6)):
        at = rng.randrange(len(data))
        noise = rng.choice([b"", b'"', b',"', b"\n", b"\r", b"\0", b"\xff", b"x" * 400, rng.randbytes(4)])
        data[at : at + rng.choice([0, 1, 30])] = noise
    return bytes(data)


def cut(settings, chunks):
    layout = read_layout(HEADER, "http.csv", [sources()["http"]], settings.logs)
    blocks = list(Cutter(layout, 300).blocks(iter(chunks), 0, math.inf))
    good = [pair for block in blocks for pair in zip(block.offsets, block.fields.to_pylist(), strict=True)]
    return good, sorted(line for block in blocks for line in block.unreadable)


@pytest.mark.parametrize("seed", range(12))
def test_valid_csv_is_read_as_it_was_written_in_splits_of_any_size(read, seed):
    rng = random.Random(seed)
    rows = list(records(rng, 20))
    result = read(HEADER + as_csv(rows), name="http.csv", logs={"split_bytes": rng.randint(20, 400)})
    assert (result.rejects, result.lines) == ([], 20)
    assert {row["id"]: row["length"] or 0 for row in result.rows} == {row[0]: len(row[5]) for row in rows}


@pytest.mark.parametrize("seed", range(25))
def test_any_split_of_damaged_bytes_gives_the_same_rows(read, seed):
    rng = random.Random(seed)
    data = HEADER + damaged(rng, as_csv(records(rng, 15)))
    whole = read(data, name="http.csv", logs=LENIENT)
    split = read(data, name="http.csv", logs=LENIENT | {"split_bytes": rng.randint(30, 400)})
    assert split.rows == whole.rows
    assert [list(reject.values())[1:] for reject in split.rejects] == [
        list(reject.values())[1:] for reject in whole.rejects
    ]
    assert split.lines == whole.lines == len(whole.rows) + len(whole.rejects)


def test_records_do_not_depend_on_how_the_bytes_arrive(settings):
    for seed in range(120):
        rng = random.Random(seed)
        data = damaged(rng, as_csv(records(rng, 8)))
        size = rng.randint(1, 200)
        chunks = [data[at : at + size] for at in range(0, len(data), size)]
        assert cut(settings, chunks) == cut(settings, [data]), seed


def test_damage_costs_only_the_lines_that_it_touches(read):
    lines = [f'{number},01/02/2010 07:00:00,A,P,u,"a, b"\n' for number in range(9)]
    lines[2] = lines[2].replace('b"', "b")
    lines[5] = lines[5].replace(",P,", ",")
    data = HEADER.decode() + "".join(lines)
    result = read(data, name="http.csv")
    assert result.column("id") == list("0134678")
    assert [(reject["offset"], reject["text"], reject["reason"]) for reject in result.rejects] == [
        (data.index(lines[2]), lines[2].strip(), "a quote is never closed"),
        (data.index(lines[5]), lines[5].strip(), "it does not have the header's 6 fields"),
    ]


def test_a_line_that_never_ends_is_not_held_in_memory(settings):
    good, (line,) = cut(settings, (b"x" * 10**6 for _ in range(3000)))
    assert (good, len(line.text)) == ([], 300)


VALUES = ["", " ", "-1", "1e99", "9" * 25, "٣", "<", "a@b;;<c>", "//", "/", "true", "\u3000", "send", "open"]
VALUES += ["01/02/2010 07:00:00", "00/00/0000 00:00", "9999-12-31T23:59:60+14:00", "may may 1 1:1", "1.5"]


@pytest.mark.parametrize("name", sources())
def test_fuzzed_values_are_rows_or_rejects(read, name):
    rng = random.Random(name)
    columns = list(sources()[name].columns)
    rows = [["x", *rng.choices(VALUES, k=len(columns))] for _ in range(400)]
    content = as_csv([["extra", *columns], *rows])
    result = read(content, "site.timezone=Asia/Tokyo", name=f"{name}-2010-01.csv", logs=LENIENT)
    assert len(result.rows) + len(result.rejects) == 400


def test_fuzzed_files_are_read_or_refused_with_a_message(read):
    readable = 0
    for seed in range(80):
        rng = random.Random(seed)
        with suppress(InputError):
            result = read(damaged(rng, HEADER + as_csv(records(rng, 2))), name="http.csv")
            assert result.lines == len(result.rows) + len(result.rejects)
            readable += 1
    assert 10 < readable < 80
