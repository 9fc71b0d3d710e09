"""Generators of synthetic attacks."""
