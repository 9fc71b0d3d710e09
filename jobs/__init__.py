"""One spark-submit entry point a step."""
