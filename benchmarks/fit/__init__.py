"""Refit the data files that vision ships: `python -m benchmarks.fit`."""
