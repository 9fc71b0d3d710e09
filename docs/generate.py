"""Writes the pages that come from schemas/: `make docs`."""

from collections.abc import Iterable
from pathlib import Path

from molehunt.catalog import read_schema
from molehunt.catalog.features import LOOK_BACK_DAYS, feature_set, measures, traits
from molehunt.catalog.tables import tables
from molehunt.storage.lake import FORMAT_VERSION


def grid(header: list[str], rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def tables_page() -> str:
    sections = [
        f"## {name}\n\n{table.about}"
        + (f" One row for each {', '.join(f'`{column}`' for column in table.key)}." if table.key else "")
        + "\n\n"
        + grid(
            ["column", "type", "meaning"],
            ([f"`{column}`", f"`{kind}`", about] for column, (kind, about) in table.columns.items()),
        )
        for name, table in tables().items()
    ]
    opening = (
        "# Tables\n\nGenerated from `schemas/tables.yaml` by `make docs`. "
        "Each is a Delta table at `LAKE/NAME`, which the `deltalake` package can read too. "
        "Tables hold real ids; pseudonyms are applied on output. "
        f"`LAKE/molehunt.json` records the lake's format, which is {FORMAT_VERSION}."
    )
    return "\n\n".join([opening, *sections]) + "\n"


def features_page() -> str:
    by_measure = grid(
        ["measure", "reads as", "events counted", "transforms", "sets"],
        (
            [
                f"`{measure.name}`",
                measure.says.format(n="N", s="s"),
                "" if measure.where == "true" else f"`{measure.where}`",
                ", ".join(measure.transforms),
                ", ".join(measure.sets),
            ]
            for measure in measures() + traits()
        ),
    )
    by_transform = grid(
        ["transform", "column", "meaning"],
        (
            [
                transform,
                f"`…_{suffix}`",
                entry["about"] + (" (for reasons only)" if "context" in entry else ""),
            ]
            for transform, columns in read_schema("features")["transforms"].items()
            for suffix, entry in columns.items()
        ),
    )
    default, paper = (len(feature_set(name)) for name in ("default", "paper"))
    return f"""# Features

Generated from `schemas/features.yaml` by `make docs`. The default set has {default} features and the `paper`
set {paper}; choose with `train.features`. Personality scores are in the `paper` set only, since few employers
may lawfully use them.

A day's features use that day and at most the {LOOK_BACK_DAYS} before it. Comparisons with a user's own past
are 0 for their first three weeks. A role comes from the directory of an earlier month, because a month's own
file already lacks those who leave in it.

## Measures

{by_measure}

## Transforms

{by_transform}
"""


PAGES = {"tables.md": tables_page, "features.md": features_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        Path(__file__).with_name(name).write_text(page())
