"""Install or upgrade the schema.

Alembic writes the script, and psycopg runs it. So what `migrate` runs, what `migrate --sql` prints and
what the extension holds are the same steps.
"""

import io
from contextlib import nullcontext
from typing import Any

import psycopg

from profidb.database.connections import FromConnection
from profidb.database.revision import REVISION, REVISION_TABLE, needs_upgrade, numbers
from profidb.database.runners import Runner
from profidb.database.script import current, read, shipped
from profidb.database.steps import Operation, compute, rows, transaction, value
from profidb.database.upgrade import SETTINGS


def steps(installed: str | None) -> str:
    """The script from a revision, or from nothing, to this release's."""
    from alembic import command
    from alembic.config import Config

    written = io.StringIO()
    config = Config(output_buffer=written)
    config.set_main_option("script_location", str(shipped("migrations")).replace("%", "%%"))
    if installed:
        command.upgrade(config, f"{installed}:{REVISION}", sql=True)
        return written.getvalue()
    command.stamp(config, REVISION, sql=True)
    return "\n".join([written.getvalue(), current(), SETTINGS])


def script_for_any_database(revision: str = REVISION) -> str:
    """A script that finds out for itself whether to install, to upgrade or to do nothing."""
    if revision == REVISION:
        scripts = {installed or "none": steps(installed) for installed in (None, *earlier_releases())}
    else:
        scripts = {"none": read(f"released/{revision}.sql").removeprefix("BEGIN;").removesuffix("COMMIT;\n")}
    settings = (
        f"SET LOCAL profidb.steps_from_{installed.replace('.', '_')} = $steps$\n{text}\n$steps$;\n"
        for installed, text in scripts.items()
    )
    choice = read("install/choose.sql").replace(":'revision'", f"'{revision}'")
    return "\n".join([read("install/prepare.sql"), *settings, choice])


def earlier_releases() -> list[str]:
    released = (file.stem for file in (shipped("schema") / "released").glob("*.objects"))
    return sorted((version for version in released if version != REVISION), key=numbers)


def upgrade_schema() -> Operation[bool]:
    """Reach this release's schema, in one transaction. Returns whether anything changed."""
    return (yield from transaction(_upgrade()))


def migrate(connection: psycopg.Connection[Any]) -> bool:
    """`upgrade_schema` on a plain connection, committed unless the caller has a transaction open."""
    with nullcontext() if connection.autocommit else connection.transaction():
        return Runner(FromConnection(connection)).run(upgrade_schema())


def _upgrade() -> Operation[bool]:
    yield from rows("SELECT pg_advisory_xact_lock(hashtext('profidb migrate'))")
    installed = yield from installed_revision()
    if outdated := needs_upgrade(installed):
        search_path = yield from value("SELECT current_setting('search_path')")
        # Sent apart: a server parses a whole text first, and an old one would stop at new syntax before
        # the checks could say that it is too old.
        yield from rows(read("install/prepare.sql"))
        yield from rows((yield from compute(steps, installed)))
        # The script's setting would last to the end of the transaction.
        yield from rows("SELECT set_config('search_path', %s, true)", [search_path])
    repointed = yield from value("SELECT profidb._follow_pgvector()")
    return outdated or repointed


def installed_revision() -> Operation[str | None]:
    # Not to_regclass: its cache may predate the migration that this one has just waited for.
    listed = "SELECT true FROM pg_tables WHERE schemaname = 'profidb' AND tablename = %s"
    if not (yield from value(listed, [REVISION_TABLE])):
        return None
    return (yield from value(f"SELECT version_num FROM profidb.{REVISION_TABLE}"))
