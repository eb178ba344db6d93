"""Refit the data files that the drawing channel ships: `python -m benchmarks.fit`."""
