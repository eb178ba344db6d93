"""Benchmarks and fitting, run from a checkout with `python -m benchmarks.NAME`."""
