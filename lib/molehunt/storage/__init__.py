"""The Spark session, and Delta reads and writes."""
