"""spark-submit jobs/run.py takes the arguments of `molehunt run`."""

from molehunt.cli import main

if __name__ == "__main__":
    main("run")
