"""spark-submit jobs/report.py takes the arguments of `molehunt report`."""

from molehunt.cli import main

if __name__ == "__main__":
    main("report")
