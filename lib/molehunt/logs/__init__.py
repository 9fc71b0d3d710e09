"""Finding, parsing and labelling CERT files."""
