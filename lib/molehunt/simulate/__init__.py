"""A made-up company's logs, in CERT's format."""
