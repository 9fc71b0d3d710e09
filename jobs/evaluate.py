"""spark-submit jobs/evaluate.py takes the arguments of `molehunt evaluate`."""

from molehunt.cli import main

if __name__ == "__main__":
    main("evaluate")
