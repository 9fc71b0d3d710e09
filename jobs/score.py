"""spark-submit jobs/score.py takes the arguments of `molehunt score`."""

from molehunt.cli import main

if __name__ == "__main__":
    main("score")
