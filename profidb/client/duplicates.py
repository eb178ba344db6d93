"""Groups of stored marks that are the same picture."""


class Methods:
    pass
