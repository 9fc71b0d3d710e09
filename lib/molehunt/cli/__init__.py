"""The command line. Steps are imported when a command runs, so that --help answers at once."""

import sys

from molehunt.cli import analyst, operator, pipeline, research  # noqa: F401  (They add their commands.)
from molehunt.cli.app import app


def main(*command: str) -> None:
    """jobs/ names the command; `molehunt` leaves it to the arguments."""
    try:
        app([*command, *sys.argv[1:]], prog_name="molehunt")
    except SystemExit as ending:
        if ending.code:  # Some platforms count any SystemExit as a failed job.
            raise
