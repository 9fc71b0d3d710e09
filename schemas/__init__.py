"""Log sources, tables and features."""
