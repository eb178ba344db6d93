"""What an import did."""

from dataclasses import dataclass, field

from profidb.loading.reports import AddReport, Problem


@dataclass
class ImportReport(AddReport):
    """`added`, `updated` and `unchanged` count records. A picture that comes later updates its record."""

    warnings: list[Problem] = field(default_factory=list)  # records that were stored without some value
    pictures: int = 0  # joined to their records
    waiting: int = 0  # pictures, from this run or an earlier one, whose records have not come
    no_picture: int = 0  # figurative marks in the whole collection whose pictures have not come
