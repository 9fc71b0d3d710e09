"""spark-submit jobs/train.py takes the arguments of `molehunt train`."""

from molehunt.cli import main

if __name__ == "__main__":
    main("train")
