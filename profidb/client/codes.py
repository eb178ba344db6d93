"""Suggesting Vienna codes for a mark."""


class Methods:
    pass
