"""python -m benchmarks [--quick] [--work DIR] [STAGE ...] prints the table in docs/speed.md."""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks.measure import HEADER
from benchmarks.workshop import SHORT_TRAINING, Company

STAGES = {
    "pipeline": ["simulate", "tables", "quality", "run", "nightly"],
    "commands": ["commands", "formats", "evaluate", "training"],
    "learners": ["aerl", "spcagan", "hybrid", "ctgan"],
}


def main() -> None:
    modules = {stage: module for module, stages in STAGES.items() for stage in stages}
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument(
        "stages", nargs="*", metavar="STAGE", help=f"any of {', '.join(modules)}; all by default"
    )
    parser.add_argument("--quick", action="store_true", help="120 users for 164 days, and short training")
    parser.add_argument("--work", type=Path, default=Path("bench"), help="needs 35 GB at full size")
    options = parser.parse_args()
    if unknown := set(options.stages) - set(modules):
        parser.error(f"there is no stage {unknown.pop()}")
    work = options.work.absolute()
    company = Company(work, 120, 164, options=SHORT_TRAINING) if options.quick else Company(work, 1000, 500)
    print(HEADER)
    for stage in options.stages or modules:
        measure = getattr(import_module(f"benchmarks.{modules[stage]}"), stage)
        for row in measure(options.quick if modules[stage] == "learners" else company):
            print(row, flush=True)


if __name__ == "__main__":  # Spawned processes import this module too.
    main()
