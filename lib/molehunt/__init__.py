"""Turns a company's activity logs into a short, explained list of people to look at."""
