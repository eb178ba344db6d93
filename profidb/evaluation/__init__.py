"""Measuring retrieval on a labelled collection, for profidb and for the methods that its papers compare."""
