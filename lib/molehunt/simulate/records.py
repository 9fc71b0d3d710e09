"""The files beside the logs: the directory, personalities, decoys and answers."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from molehunt.simulate.activity import Activity
from molehunt.simulate.calendar import Calendar
from molehunt.simulate.events import DAY, NOBODY
from molehunt.simulate.render import Columns, Renderer


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def write_directory(logs: Path, act: Activity, calendar: Calendar) -> None:
    """As in CERT, a leaver is already missing from the month in which they leave."""
    company = act.company
    names = [" ".join(name) for name in company.names]
    header = ["employee_name", "user_id", "email", "role", *["projects"] * act.release.detailed]
    header += ["business_unit", "functional_unit", "department", "team", "supervisor"]
    projects = act.rng.integers(-company.size // 10, 1 + company.size // 20, company.size)
    people = [
        company.posts[user]
        | {
            "employee_name": names[user],
            "user_id": company.ids[user],
            "email": act.book.addresses[user],
            "projects": f"Project {projects[user]}" if projects[user] > 0 else "",
            "business_unit": "1",
            "supervisor": "" if boss == NOBODY else names[boss],
        }
        for user, boss in enumerate(company.supervisor)
    ]
    joins, leaves = calendar.month_of(company.first_day), calendar.month_of(company.last_day)
    for month in calendar.directory_months():
        listed = np.flatnonzero((joins <= month) & (month < leaves))
        write_csv(logs / "LDAP" / f"{month}.csv", [header, *([people[u][c] for c in header] for u in listed)])

    traits = act.rng.normal(30, 9, (company.size, 5)).clip(10, 50).astype(int).tolist()
    scores = ([name, user, *five] for name, user, five in zip(names, company.ids, traits, strict=True))
    write_csv(logs / "psychometric.csv", [["employee_name", "user_id", *"OCEAN"], *scores])


def write_decoys(logs: Path, renderer: Renderer) -> None:
    file, pc = renderer.files.decoys()
    rows = zip(renderer.paths("C:", file, pc).to_pylist(), renderer.pcs.take(pc).to_pylist(), strict=True)
    write_csv(logs / "decoy_file.csv", [["decoy_filename", "pc"], *rows])


class Answers:
    """Keeps the attack rows as they are written to the logs."""

    def __init__(self, act: Activity, scenario_of: dict[int, int]) -> None:
        self.release, self.ids, self.scenario_of = act.release, act.company.ids, scenario_of
        self.rows: dict[int, list[tuple[int, str, dict[str, str]]]] = defaultdict(list)
        self.attack_days: dict[int, set[int]] = defaultdict(set)

    def note(self, source: str, events: np.ndarray, columns: Columns) -> None:
        attacks = np.flatnonzero(events["insider"] != NOBODY)
        rows = pa.table(columns).take(attacks).to_pylist()
        for (time, user, insider), row in zip(
            events[["time", "user", "insider"]][attacks].tolist(), rows, strict=True
        ):
            self.rows[insider].append((time, source, row))
            if user == insider:
                self.attack_days[insider].add(time // DAY)

    def write(self, folder: Path) -> None:
        index = []
        for insider, scenario in self.scenario_of.items():
            rows = sorted(self.rows[insider], key=lambda row: row[0])
            group, user = f"{self.release.name}-{scenario}", self.ids[insider]
            details = folder / group / f"{group}-{user}.csv"
            details.parent.mkdir(parents=True, exist_ok=True)
            with details.open("w", newline="", encoding="utf-8") as file:
                writer = csv.writer(file, quoting=csv.QUOTE_ALL if self.release.prose else csv.QUOTE_MINIMAL)
                for _, source, row in rows:
                    file.write(f"{source},")
                    writer.writerow(self._fields(row))
            index.append(
                [self.release.name[1:], scenario, details.name, user, rows[0][2]["date"], rows[-1][2]["date"]]
            )
        write_csv(
            folder / "insiders.csv",
            [["dataset", "scenario", "details", "user", "start", "end"], *sorted(index)],
        )

    def _fields(self, row: dict[str, str]) -> list[str]:
        fields = list(row.values())
        if self.release.detailed and "content" in row:
            # The later archives name the content's topic in a column that the logs lack.
            fields.insert(-1, row["content"].split()[-1].rstrip("."))
        return fields
