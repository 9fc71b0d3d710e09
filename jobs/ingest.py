"""spark-submit jobs/ingest.py takes the arguments of `molehunt ingest`."""

from molehunt.cli import main

if __name__ == "__main__":
    main("ingest")
