"""A module for each target. Its `measure(bench)` gives a section of the report."""
