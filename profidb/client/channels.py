"""The channels that a database extracts and ranks by."""


class Methods:
    pass
