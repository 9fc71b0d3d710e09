import random
from collections import Counter
from datetime import date, timedelta

import pyarrow as pa

from molehunt.logs.repeats import MAX_DAY_ROWS, group_days, new_rows, share_of, upsert


def test_each_identity_is_added_once_and_by_its_first_file():
    for seed in range(20):
        rng = random.Random(seed)
        files = {name: rng.choices(range(30), k=20) for name in "abc"}
        held = {key: rng.choice([1, 2]) for key in rng.sample(range(40), 10)}
        pieces = [(name, pa.table({"id": keys, "file": [name] * 20})) for name, keys in files.items()]
        rows, added = new_rows(
            pieces, [pa.table({"id": list(held), "batch": list(held.values())})], ["id"], 1
        )
        first = {key: name for name in "cba" for key in files[name]}
        assert sorted(zip(*rows.to_pydict().values(), strict=True)) == sorted(
            item for item in first.items() if item[0] not in held
        )
        # Batch 2 is a killed run's, which the ledger has yet to count.
        assert added == Counter(name for key, name in first.items() if held.get(key) != 1)


def test_only_changed_rows_get_the_new_batch():
    held = pa.table({"user": ["A", "B", "C"], "team": [None, "x", "y"], "batch": [1, 1, 1]})
    first = pa.table({"user": ["A", "B", "D"], "team": [None, "old", "z"]})
    merged, added = upsert(
        [("f", first), ("g", pa.table({"user": ["B"], "team": ["new"]}))], held, ["user"], 1, 2
    )
    assert merged.to_pydict() == {
        "user": list("ABCD"),
        "team": [None, "new", "y", "z"],
        "batch": [1, 2, 1, 2],
    }
    assert added == {"f": 1, "g": 1}
    assert upsert([("f", first[:1])], held, ["user"], 1, 2) == (None, {"f": 0})


def test_days_are_grouped_in_runs_and_a_huge_one_is_shared_out():
    days = {date(2010, 1, 1) + timedelta(n): 65_000 for n in range(500)}
    groups = [shares.start for shares in group_days(days, cores=2).values()]
    assert groups == sorted(groups)
    assert 30 <= len(set(groups)) == groups[-1] + 1 <= 36

    sizes = dict(zip(days, [10, 3 * MAX_DAY_ROWS, 10], strict=False))
    assert list(group_days(sizes, cores=2).values()) == [range(1), range(1, 4), range(4, 5)]
    rows = pa.table({"time": pa.array([second * 10**6 for second in range(3000)], pa.timestamp("us"))})
    shares = [len(share_of(rows, share, 3)) for share in range(3)]
    assert sum(shares) == 3000
    assert min(shares) > 900
