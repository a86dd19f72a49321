"""Measurements of nikhub. `python -m benchmarks --help` says how to run them."""
