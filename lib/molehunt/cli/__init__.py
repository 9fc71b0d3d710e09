"""The command line. Steps are imported when a command runs, so that --help answers at once."""

import sys
from importlib import import_module

from molehunt.cli.app import app

# Each adds its commands, and --help lists them in this order.
for group in ("pipeline", "analyst", "operator", "research"):
    import_module(f"{__name__}.{group}")


def main(*command: str) -> None:
    """jobs/ names the command; `molehunt` leaves it to the arguments."""
    try:
        app([*command, *sys.argv[1:]], prog_name="molehunt")
    except SystemExit as ending:
        if ending.code:  # Some platforms count any SystemExit as a failed job.
            raise
