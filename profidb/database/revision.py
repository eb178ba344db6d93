"""The schema revision that this release works with, known without loading Alembic."""

from profidb.errors import NotMigratedError

REVISION = "0.1.0"  # also the extension's version
REVISION_TABLE = "revision"
REVISION_QUERY = f"SELECT version_num, extractor_version FROM profidb.{REVISION_TABLE}, profidb.settings"


def is_newer(revision: str) -> bool:
    return [int(number) for number in revision.split(".")] > [int(number) for number in REVISION.split(".")]


def check_revision(found: str | None) -> None:
    if found is None:
        raise NotMigratedError("this database has no profidb schema: run `profidb migrate`")
    if is_newer(found):
        raise NotMigratedError(f"the database's schema is {found}, newer than {REVISION}: upgrade profidb")
    if found != REVISION:
        raise NotMigratedError(f"the database's schema is {found}, not {REVISION}: run `profidb migrate`")
