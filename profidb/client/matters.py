"""Matters: a searcher's saved queries, shortlist, verdicts and notes."""


class Methods:
    pass
