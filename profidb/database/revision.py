"""The schema revision that this release works with, known without loading Alembic."""

from profidb.errors import NotMigratedError

REVISION = "0.2.0"  # also the extension's version
REVISION_TABLE = "revision"
REVISION_QUERY = f"SELECT version_num, extractor_version FROM profidb.{REVISION_TABLE}, profidb.settings"
# 0.8.2 to 0.8.4 mend a buffer overflow in HNSW builds, and corruption and errors in HNSW vacuuming.
PGVECTOR_ADVISED = "0.8.4"


def numbers(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]


def needs_upgrade(found: str | None) -> bool:
    """Raises for a schema from a later release, which no migration of this one can help."""
    if found and numbers(found) > numbers(REVISION):
        raise NotMigratedError(
            f"the database's schema is {found}, newer than this client's {REVISION}: "
            "upgrade profidb with `pip install --upgrade profidb`"
        )
    return found != REVISION


def check_revision(found: str | None) -> None:
    if not found:
        raise NotMigratedError("this database has no profidb schema: run `profidb migrate`")
    if needs_upgrade(found):
        raise NotMigratedError(
            f"this database has profidb schema {found}, not {REVISION}: run `profidb migrate` to upgrade it. "
            f"That keeps all that is stored, and other clients of the database then need {REVISION} too"
        )
