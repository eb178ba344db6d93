"""The bulk work of watches: checking them, loading a portfolio, and sending hits."""
