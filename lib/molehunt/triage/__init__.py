"""From scores to an analyst's queue."""
