from dataclasses import dataclass, field

import pytest

from molehunt.logs.plan import misaligned, plan_delivery
from molehunt.logs.reader import Context, Piece, Report, read_split
from molehunt.logs.refusals import refuse_unfit
from molehunt.settings import load_settings


@dataclass
class Read:
    rows: list = field(default_factory=list)
    rejects: list = field(default_factory=list)
    reports: list = field(default_factory=list)
    skipped: list = field(default_factory=list)

    @property
    def lines(self):
        return sum(report.lines for report in self.reports)

    def column(self, name):
        return [row[name] for row in self.rows]


@pytest.fixture(scope="session")
def read_path(settings):
    """Does what ingest's first stage does, with no Spark."""

    def read(path, *overrides, logs=None, ledger=(), **context):
        chosen = load_settings(overrides=overrides) if overrides else settings
        chosen = chosen.model_copy(update={"logs": chosen.logs.model_copy(update=logs)})
        plan = plan_delivery(str(path), ledger, chosen)
        items, reports, unread = {}, {}, dict(enumerate(plan.splits))
        while unread:
            for at, split in unread.items():
                items[at] = list(read_split(split, Context(chosen, **context)))
                reports[at] = [item for item in items[at] if isinstance(item, Report)]
            unread = misaligned(plan.splits, reports)
        result = Read(reports=[report for at in sorted(reports) for report in reports[at]])
        files = {report.file for report in result.reports}
        refuse_unfit([[report for report in result.reports if report.file == file] for file in files], chosen)
        for piece in (item for at in sorted(items) for item in items[at] if isinstance(item, Piece)):
            (result.rejects if piece.table == "rejects" else result.rows).extend(piece.rows.to_pylist())
        result.rows.sort(key=lambda row: (str(row.get("time")), row.get("id", "")))
        result.skipped = plan.skipped + [report.file for report in result.reports if not report.source]
        return result

    return read


@pytest.fixture(scope="session")
def read(read_path, tmp_path_factory):
    """Reads one file with this content."""

    def read_content(content, *overrides, name="logon.csv", **options):
        folder = tmp_path_factory.mktemp("delivery")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_path(folder, *overrides, **options)

    return read_content
