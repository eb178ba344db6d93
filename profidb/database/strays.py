"""Keeps users' own tables out of profidb's schema on the embedded server.

The server's role is named profidb, so the default search path, "$user", public, leads there first.
"""

import sys
from collections.abc import Callable
from typing import Any

import psycopg
from psycopg import sql

from profidb.database.revision import REVISION_TABLE
from profidb.database.script import read
from profidb.database.upgrade import is_released

_STRAYS = """
SELECT kind || ' ' || identity FROM ({objects}) o
WHERE kind NOT IN ('trigger', 'policy') AND NOT {ours}
  AND NOT EXISTS (  -- these move with their extension, type or table
      SELECT FROM pg_depend
      WHERE objid = o.oid AND (deptype = 'e' OR kind IN ('function', 'sequence') AND deptype ~ '[ai]'))
UNION ALL
SELECT 'extension ' || quote_ident(extname) FROM pg_extension
WHERE extnamespace = 'profidb'::regnamespace AND extname NOT IN ('profidb', 'vector')
"""


def use_public_schema(url: Callable[[str], str]) -> None:
    """Make `public` the search path, and move there what the old path put beside profidb's objects."""
    with psycopg.connect(url("postgres"), autocommit=True) as admin:
        listed = admin.execute("SELECT datname FROM pg_database WHERE NOT datistemplate AND datallowconn")
        for (name,) in listed.fetchall():
            with psycopg.connect(url(name), autocommit=True) as connection:
                _clear(connection)
        if _path_is_default(admin):
            admin.execute("ALTER ROLE CURRENT_USER SET search_path = public")


def _path_is_default(connection: psycopg.Connection[Any]) -> bool:
    chosen = "SELECT FROM pg_settings WHERE name = 'search_path' AND source <> 'default'"
    return not connection.execute(chosen).rowcount


def _clear(connection: psycopg.Connection[Any]) -> None:
    if _path_is_default(connection):
        try:
            with connection.transaction():
                for stray in _strays(connection):
                    connection.execute(f"ALTER {stray} SET SCHEMA public".encode())
            return
        except psycopg.Error as error:  # public has one of the names already
            said = error.diag.message_primary
            print(
                f"Your own tables in database {connection.info.dbname} stay in schema profidb: {said}",
                file=sys.stderr,
            )
    keep = sql.SQL("ALTER ROLE CURRENT_USER IN DATABASE {} SET search_path FROM CURRENT")
    connection.execute(keep.format(sql.Identifier(connection.info.dbname)))


def _strays(connection: psycopg.Connection[Any]) -> list[str]:
    if not connection.execute(
        "SELECT WHERE to_regclass(%s) IS NOT NULL", [f"profidb.{REVISION_TABLE}"]
    ).rowcount:
        return []
    [(installed,)] = connection.execute(f"SELECT version_num FROM profidb.{REVISION_TABLE}").fetchall()
    if installed != "0.1.0":  # the only release that had the old path
        return []
    query = _STRAYS.format(objects=read("install/objects.sql"), ours=is_released(installed))
    return [stray for (stray,) in connection.execute(query.encode())]
