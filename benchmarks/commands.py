"""Every other command, through the command line and, where it is a job, through spark-submit."""

import gzip
import shutil
from collections.abc import Iterator

from benchmarks.measure import Row
from benchmarks.workshop import SHORT_TRAINING, Company, execute


def commands(company: Company) -> Iterator[Row]:
    yield Row("`--help`", "", execute("molehunt", "--help").seconds)
    queue = company.molehunt("alerts")
    yield Row("`alerts`", "", queue.seconds)
    for name, arguments in {
        "status": [],
        "verdict": [queue.result[0]["case"], "benign"],
        "export": ["scores", "--out", company.home / "scores.csv"],
    }.items():
        yield Row(f"`{name}`", "", company.molehunt(name, *arguments).seconds)
    last_day = company.molehunt("status").result["newest events"]["logon"].split()[0]
    for job, arguments in {"report": [], "score": ["--from", last_day]}.items():
        ways = company.molehunt(job, *arguments), company.submit(job, *arguments)
        yield Row(f"`{job}`{', one day' * bool(arguments)}", "spark-submit", *(way.seconds for way in ways))


def evaluate(company: Company) -> Iterator[Row]:
    yield Row("`evaluate`", "", company.molehunt("evaluate").seconds)


def _another(company: Company) -> Company:
    """A small one, of another release and seed."""
    return Company(company.work, max(company.users // 5, 60), 100, "r6.2", seed=12, options=SHORT_TRAINING)


def training(company: Company) -> Iterator[Row]:
    other = _another(company)
    user_days = other.build()[1].result["user-days"]
    jobs = {"augment": [], "train": [], "evaluate": ["--thin"]}
    seconds = []
    for way in (other.molehunt, other.submit):
        other.unlearn()
        seconds.append([way(job, *arguments).seconds for job, arguments in jobs.items()])
    for job, *ways in zip(jobs, *seconds, strict=True):
        yield Row(f"`{job}`, shortened", "spark-submit", *ways, note=f"{user_days:,} user-days")


def formats(company: Company) -> Iterator[Row]:
    other = _another(company)
    other.fresh("lake")
    plain = other.molehunt("ingest", other.logs)
    stage, note = "`ingest`, r6.2's format", f"{plain.result['events']:,} events"
    other.fresh("lake")
    yield Row(stage, "spark-submit", plain.seconds, other.submit("ingest", other.logs).seconds, note=note)
    packed = other.fresh("packed")
    packed.mkdir()
    for log in other.logs.glob("*.csv"):
        with log.open("rb") as text, gzip.open(packed / f"{log.name}.gz", "wb", compresslevel=1) as archive:
            shutil.copyfileobj(text, archive)
    other.fresh("lake")
    yield Row(stage, "ours on the same, gzipped", plain.seconds, other.molehunt("ingest", packed).seconds)
