"""The benchmark's folder: simulated companies, their lakes, and whole commands timed on them."""

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

REPOSITORY = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
ENVIRONMENT = os.environ | {
    "MOLEHUNT_KEY": "benchmark",
    "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
}
SHORT_TRAINING = ("--set=train.folds=2", "--set=augment.trials.ctgan=1")
LEARNED = ("generators", "synthetic", "searches", "models", "scores", "alerts")
LAST_DAY_BYTES = 256 << 20  # More than one day of one log.


class Outcome(NamedTuple):
    seconds: float
    megabytes: float  # The Python driver's peak. The JVM's heap is capped at 8 GB.
    output: str

    @property
    def result(self) -> Any:
        return json.loads(self.output)


def execute(*command: object) -> Outcome:
    start = time.perf_counter()
    words = list(map(str, command))
    measured = [sys.executable, "-m", "benchmarks.peak", *words]
    printed = subprocess.check_output(measured, text=True, env=ENVIRONMENT, cwd=REPOSITORY)
    output, _, kilobytes = printed.rpartition("\n")
    outcome = Outcome(time.perf_counter() - start, int(kilobytes) / 1024, output)
    print(f"{outcome.seconds:.1f} s: {' '.join(words)}", file=sys.stderr)
    return outcome


@dataclass
class Company:
    """`days` of logs, with one more held back as a night's delivery."""

    work: Path
    users: int
    days: int
    release: str = "r4.2"
    seed: int = 11
    options: tuple[str, ...] = ()

    @property
    def home(self) -> Path:
        if not (self._folder / "night").exists():
            self.simulate()
        return self._folder

    @property
    def _folder(self) -> Path:
        return self.work / f"{self.release}-{self.users}x{self.days}"

    def simulate(self) -> Outcome:
        shutil.rmtree(self._folder, ignore_errors=True)
        size = ["--users", self.users, "--days", self.days + 1, "--release", self.release]
        outcome = execute("molehunt", "simulate", self._folder, *size, "--seed", self.seed)
        _hold_back_last_day(self._folder / "logs", self._folder / "night")
        return outcome

    @property
    def logs(self) -> Path:
        return self.home / "logs"

    @property
    def lake(self) -> Path:
        return self.home / "lake"

    def fresh(self, name: str) -> Path:
        shutil.rmtree(self.home / name, ignore_errors=True)
        return self.home / name

    def unlearn(self) -> None:
        for table in LEARNED:
            self.fresh(f"lake/{table}")

    def molehunt(self, *arguments: object) -> Outcome:
        return self._on_the_lake("molehunt", *arguments)

    def submit(self, job: str, *arguments: object) -> Outcome:
        script = REPOSITORY / "jobs" / f"{job}.py"
        return self._on_the_lake("spark-submit", "--driver-memory", "8g", script, *arguments)

    def _on_the_lake(self, *command: object) -> Outcome:
        return execute(*command, *self.options, "--lake", self.lake, "--json")

    def build(self) -> tuple[Outcome, Outcome]:
        self.fresh("lake")
        ingest = self.molehunt("ingest", self.logs, "--answers", self.home / "answers")
        return ingest, self.molehunt("features")


def _hold_back_last_day(logs: Path, night: Path) -> None:
    def day_of(line: bytes) -> bytes:
        return line.split(b",")[1][:10]

    night.mkdir()
    last_day = day_of((logs / "logon.csv").read_bytes().splitlines()[-1])
    for source in ("logon", "device", "file", "http", "email"):
        with (logs / f"{source}.csv").open("r+b") as log:
            header, size = log.readline(), log.seek(0, os.SEEK_END)
            log.seek(max(size - LAST_DAY_BYTES, 0))
            held = b"".join(line for line in log.readlines()[1:] if day_of(line) == last_day)
            log.truncate(size - len(held))
        (night / f"{source}-night.csv").write_bytes(header + held)
