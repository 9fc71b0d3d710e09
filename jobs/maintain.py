"""spark-submit jobs/maintain.py takes the arguments of `molehunt maintain`."""

from molehunt.cli import main

if __name__ == "__main__":
    main("maintain")
