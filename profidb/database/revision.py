"""The schema revision that this release works with, known without loading Alembic."""

from profidb.errors import NotMigratedError

REVISION = "0.1.0"  # also the extension's version
REVISION_TABLE = "revision"
REVISION_QUERY = f"SELECT version_num, extractor_version FROM profidb.{REVISION_TABLE}, profidb.settings"


def needs_upgrade(found: str | None) -> bool:
    """Raises for a schema from a later release, which no migration of this one can help."""
    if found and [int(number) for number in found.split(".")] > [
        int(number) for number in REVISION.split(".")
    ]:
        raise NotMigratedError(f"the database's schema is {found}, newer than {REVISION}: upgrade profidb")
    return found != REVISION


def check_revision(found: str | None) -> None:
    if needs_upgrade(found):
        state = f"profidb schema {found}, not {REVISION}" if found else "no profidb schema"
        raise NotMigratedError(f"this database has {state}: run `profidb migrate`")
