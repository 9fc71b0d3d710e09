"""spark-submit jobs/quality.py takes the arguments of `molehunt quality`."""

from molehunt.cli import main

if __name__ == "__main__":
    main("quality")
