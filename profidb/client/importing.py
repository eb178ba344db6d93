"""Importing the records of a trademark office."""


class Methods:
    pass
