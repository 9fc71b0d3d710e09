"""spark-submit jobs/features.py takes the arguments of `molehunt features`."""

from molehunt.cli import main

if __name__ == "__main__":
    main("features")
