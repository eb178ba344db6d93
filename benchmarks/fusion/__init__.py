"""Fitting the subject channel, and the weights by which the channels are fused."""
