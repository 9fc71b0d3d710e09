"""A seeded company, with insiders, written as CERT logs and answers."""

from molehunt.simulate.run import Summary, simulate

__all__ = ["Summary", "simulate"]
