"""Install or upgrade the schema.

Alembic writes the script, and psycopg runs it. So what `migrate` runs, what `migrate --sql` prints and
what the extension holds are one text.
"""

import io
from typing import Any

import psycopg
from psycopg.rows import tuple_row

from profidb.database.revision import REVISION, REVISION_TABLE, check_revision, is_newer
from profidb.database.script import read, shipped
from profidb.description import EXTRACTOR_VERSION


def upgrade_script(installed: str | None = None) -> str:
    """SQL that leads from a revision, or from nothing, to this release's. Run it in one transaction."""
    from alembic import command
    from alembic.config import Config

    steps = io.StringIO()
    config = Config(output_buffer=steps)
    config.set_main_option("script_location", str(shipped("migrations")).replace("%", "%%"))
    command.upgrade(config, f"{installed or 'base'}:{REVISION}", sql=True)
    # An existing collection keeps its version until it is reindexed.
    settings = f"INSERT INTO profidb.settings VALUES ({EXTRACTOR_VERSION}) ON CONFLICT DO NOTHING;\n"
    return "\n".join([read("prepare.sql"), steps.getvalue(), settings])


def migrate(connection: psycopg.Connection[Any]) -> bool:
    """Bring the database to this release's schema, wholly or not at all. Returns whether it changed."""
    with connection.transaction(), connection.cursor(row_factory=tuple_row) as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('profidb migrate'))")
        installed = _installed_revision(cursor)
        if installed and (installed == REVISION or is_newer(installed)):
            check_revision(installed)
            return False
        [(search_path,)] = cursor.execute("SELECT current_setting('search_path')")
        cursor.execute(upgrade_script(installed).encode(), prepare=False)
        # The script's setting would last to the end of a caller's transaction.
        cursor.execute("SELECT set_config('search_path', %s, true)", [search_path])
    return True


def _installed_revision(cursor: psycopg.Cursor[Any]) -> str | None:
    # Not to_regclass: its cache may predate the migration that this one has just waited for.
    tables = "SELECT FROM pg_tables WHERE schemaname = 'profidb' AND tablename = %s"
    if not cursor.execute(tables, [REVISION_TABLE]).rowcount:
        return None
    [(revision,)] = cursor.execute(f"SELECT version_num FROM profidb.{REVISION_TABLE}")
    return revision
