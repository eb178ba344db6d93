"""Reports of searches and matters."""


class Methods:
    pass
