"""spark-submit jobs/nightly.py takes the arguments of `molehunt nightly`."""

from molehunt.cli import main

if __name__ == "__main__":
    main("nightly")
