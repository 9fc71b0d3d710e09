"""spark-submit jobs/augment.py takes the arguments of `molehunt augment`."""

from molehunt.cli import main

if __name__ == "__main__":
    main("augment")
