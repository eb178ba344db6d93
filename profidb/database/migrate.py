"""Install or upgrade the schema.

Alembic writes the script, and psycopg runs it. So what `migrate` runs, what `migrate --sql` prints and
what the extension holds are one text.
"""

import io
from collections.abc import Callable, Sequence
from typing import Any

import psycopg
from psycopg.rows import tuple_row

from profidb.database.revision import REVISION, REVISION_TABLE, needs_upgrade
from profidb.database.script import read, shipped
from profidb.description import EXTRACTOR_VERSION

Rows = Callable[
    [str, Sequence[Any]], list[tuple[Any, ...]]
]  # runs a statement, or a script without parameters


def upgrade_scripts(installed: str | None = None) -> tuple[str, str]:
    """Checks, then the steps from a revision, or from nothing, to this release's. Run in one transaction.

    They are kept apart because a server parses a whole text first, and an old one would stop at new syntax
    before the checks could say that it is too old.
    """
    from alembic import command
    from alembic.config import Config

    steps = io.StringIO()
    config = Config(output_buffer=steps)
    config.set_main_option("script_location", str(shipped("migrations")).replace("%", "%%"))
    command.upgrade(config, f"{installed or 'base'}:{REVISION}", sql=True)
    # An existing collection keeps its version until it is reindexed.
    settings = f"INSERT INTO profidb.settings VALUES ({EXTRACTOR_VERSION}) ON CONFLICT DO NOTHING;\n"
    return read("install/prepare.sql"), steps.getvalue() + settings


def upgrade(rows: Rows) -> bool:
    """Reach this release's schema, in the caller's transaction. Returns whether anything changed."""
    rows("SELECT pg_advisory_xact_lock(hashtext('profidb migrate'))", ())
    installed = _installed_revision(rows)
    if outdated := needs_upgrade(installed):
        [(search_path,)] = rows("SELECT current_setting('search_path')", ())
        for script in upgrade_scripts(installed):
            rows(script, ())
        # The script's setting would last to the end of the transaction.
        rows("SELECT set_config('search_path', %s, true)", [search_path])
    [(repointed,)] = rows("SELECT profidb._follow_pgvector()", ())
    return outdated or repointed


def migrate(connection: psycopg.Connection[Any]) -> bool:
    """`upgrade` on a plain connection."""

    def rows(sql: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
        cursor.execute(sql.encode(), parameters or None, prepare=False)
        return cursor.fetchall() if cursor.description else []

    with connection.transaction(), connection.cursor(row_factory=tuple_row) as cursor:
        return upgrade(rows)


def _installed_revision(rows: Rows) -> str | None:
    # Not to_regclass: its cache may predate the migration that this one has just waited for.
    if not rows("SELECT 1 FROM pg_tables WHERE schemaname = 'profidb' AND tablename = %s", [REVISION_TABLE]):
        return None
    [(revision,)] = rows(f"SELECT version_num FROM profidb.{REVISION_TABLE}", ())
    return revision
