"""Writes the pages that come from schemas/, conf/ and the command line: `make docs`."""

import re
from collections.abc import Iterable
from importlib.resources import files
from itertools import groupby, takewhile
from pathlib import Path
from textwrap import shorten
from typing import Any, Literal, get_args, get_origin

import yaml
from typer.main import get_command

from molehunt.catalog import read_schema
from molehunt.catalog.features import LOOK_BACK_DAYS, feature_set, measures, traits
from molehunt.catalog.tables import tables
from molehunt.cli import app
from molehunt.cli.app import SHARED
from molehunt.errors import InputError, MolehuntError, QualityError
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
        ["measure", "reads as", "source", "events counted", "transforms", "sets"],
        (
            [
                f"`{measure.name}`",
                measure.says.format(n="N", s="s"),
                measure.source or "",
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


def commands_page() -> str:
    commands = get_command(app).commands
    shared = [each for each in commands["run"].params if each.rich_help_panel == SHARED]
    statuses = [
        (0, "Done."),
        (MolehuntError.exit_status, "Any other failure. `--verbose` shows where."),
        *((error.exit_status, error.__doc__) for error in (InputError, QualityError)),
    ]
    sections = [
        "# Commands",
        "Generated from the command line by `make docs`. `molehunt COMMAND --help` says the same. "
        "Progress goes to standard error, and the result to standard output. "
        "A `DAY` is written `2011-01-31`.",
        f"## {SHARED}",
        parameters(shared),
        grid(["exit status", "meaning"], ([str(status), meaning] for status, meaning in statuses)),
    ]
    for panel, group in groupby(commands.values(), lambda command: command.rich_help_panel):
        sections.append(f"## {panel}")
        for command in group:
            own = [each for each in command.params if each.rich_help_panel != SHARED]
            needed = [typed(each) if each.required else f"[{typed(each)}]" for each in own if is_shown(each)]
            sections += [f"### `{' '.join([command.name, *needed])}`", command.help]
            if explained := [each for each in own if each.help]:
                sections.append(parameters(explained))
    return "\n\n".join(sections) + "\n"


def is_shown(parameter: Any) -> bool:
    """Whether it is in its command's heading."""
    return parameter.required or parameter.param_type_name == "argument"


def typed(parameter: Any) -> str:
    kind = parameter.type_descriptor.annotation
    choices = "|".join(get_args(kind)) if get_origin(kind) is Literal else ""
    value = parameter.metavar or choices or ("N" if kind is int else parameter.name.upper())
    if parameter.param_type_name == "argument":
        return value
    return parameter.opts[0] if parameter.is_flag else f"{parameter.opts[0]} {value}"


def parameters(listed: Iterable[Any]) -> str:
    def row(parameter: Any) -> list[str]:
        default = parameter.show_default if isinstance(parameter.show_default, str) else parameter.default
        notes = {
            f"Default: `{default}`.": default is not None and default is not False,
            f"Also from `{parameter.envvar}`.": parameter.envvar,
        }
        quoted = re.sub(r"'(\S+)'", r"`'\1'`", parameter.help)
        meaning = " ".join([quoted, *(note for note, applies in notes.items() if applies)])
        return [f"`{typed(parameter)}`".replace("|", r"\|"), meaning]

    return grid(["argument", "meaning"], map(row, listed))


def settings_page() -> str:
    text = (files("molehunt.conf") / "default.yaml").read_text()
    lines = text.splitlines()

    def comment_after(node: yaml.Node) -> str:
        return lines[node.end_mark.line][node.end_mark.column :].partition("# ")[2]

    def row(section: str, key: yaml.Node, value: yaml.Node) -> list[str]:
        name = f"{section}.{key.value}"
        above = takewhile(lambda line: line.startswith("  # "), reversed(lines[: key.start_mark.line]))
        comment = " ".join([*(line.lstrip(" #") for line in reversed(list(above))), comment_after(value)])
        default = shorten(text[value.start_mark.index : value.end_mark.index], 48, placeholder=" …]")
        return [f"`{name}`", f"`{default}`", re.sub(r"\{.*\}", r"`\g<0>`", comment.strip())]

    sections = []
    for section, entries in yaml.compose(text).value:
        rows = [row(section.value, *entry) for entry in entries.value]
        table = grid(["setting", "default", "meaning"], rows)
        sections += filter(None, [f"## {section.value}", comment_after(section), table])
    opening = """# Settings

Generated from `conf/default.yaml` by `make docs`. A `--config` file is laid over the defaults, and each
`--set` over that. Maps are merged, and a list is replaced whole. `molehunt settings` prints the result:

```sh
molehunt settings --set alerts.daily_budget=5 --set train.candidates=trees,forest
```

One more, `site.categories`, maps a kind of web site to its hosts. Its defaults are in
[conf/categories.yaml](../conf/categories.yaml)."""
    return "\n\n".join([opening, *sections]) + "\n"


PAGES = {
    "commands.md": commands_page,
    "settings.md": settings_page,
    "tables.md": tables_page,
    "features.md": features_page,
}

if __name__ == "__main__":
    for name, page in PAGES.items():
        Path(__file__).with_name(name).write_text(page())
