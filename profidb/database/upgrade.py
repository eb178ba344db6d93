"""The script that upgrades the last release to this one.

It runs today's schema over the old tables, so only a change to a table needs a step of its own, under
schema/upgrades/VERSION/before or after.
"""

import re
from typing import Any

from psycopg import Connection, sql

from profidb.database.revision import REVISION
from profidb.database.script import current, read, read_folder
from profidb.description import EXTRACTOR_VERSION

# An existing collection keeps its version.
SETTINGS = f"INSERT INTO profidb.settings VALUES ({EXTRACTOR_VERSION}) ON CONFLICT DO NOTHING;\n"

_INDEX_IF_ABSENT = """\
DO $index$ BEGIN
    IF to_regclass('profidb.{name}') IS NULL
        AND NOT EXISTS (SELECT FROM profidb.deferred_indexes WHERE name = '{name}')
    THEN
        {statement}
    END IF;
END $index$;"""


def released_objects(version: str) -> list[str]:
    """What a release installed, each as the kind and identity that schema/install/objects.sql gives."""
    return read(f"released/{version}.objects").splitlines()


def is_released(version: str) -> str:
    """An SQL condition on the rows of objects.sql: whether that release made the object."""
    # Without the schema's name, which PostgreSQL leaves out of argument types if it is on the search path.
    listed = sql.quote("\n".join(released_objects(version)).replace("profidb.", ""))
    return f"replace(kind || ' ' || identity, 'profidb.', '') = ANY (string_to_array({listed}, E'\\n'))"


def list_objects(connection: Connection[Any]) -> list[str]:
    """What the schema holds now, in the same form. pgvector must be on the search path."""
    found = connection.execute(read("install/objects.sql").encode())
    return sorted(f"{kind} {identity}" for kind, identity, *_ in found)


def upgrade_script(old: str, new: str) -> str:
    if new != REVISION:
        return read(f"released/{old}--{new}.sql")
    schema, objects = current(), released_objects(old)
    begin = read("install/upgrade_begin.sql").replace(":objects", f"\n{read('install/objects.sql')}")
    begin = begin.replace(":ours", is_released(old))
    for variable, text in {
        "routines": " ".join(created(schema, "FUNCTION|PROCEDURE|AGGREGATE")),
        "relations": " ".join(created(schema, "TABLE|VIEW|TYPE|DOMAIN|SEQUENCE")),
    }.items():
        begin = begin.replace(f":'{variable}'", sql.quote(text))
    parts = [
        begin,
        read("install/take_down.sql"),
        read_folder(f"upgrades/{new}/before"),
        _over_old_schema(schema, objects),
        SETTINGS,
        read_folder(f"upgrades/{new}/after"),
        read("install/upgrade_end.sql"),
    ]
    return "\n".join(parts)


def created(script: str, kinds: str) -> list[str]:
    """The names that a script's CREATE statements of these kinds give."""
    return sorted(set(re.findall(rf"^CREATE (?:UNLOGGED )?(?:{kinds}) profidb\.(\w+)", script, re.MULTILINE)))


def _over_old_schema(schema: str, objects: list[str]) -> str:
    """Today's schema, reworded to replace or keep what take_down.sql leaves standing."""

    def public(kind: str) -> str:
        names = re.findall(rf"^{kind} profidb\.\"?([a-z]\w*)", "\n".join(objects), re.MULTILINE)
        return rf"profidb\.({'|'.join(names)})\b"

    for pattern, replacement in {
        rf"^CREATE (?=FUNCTION {public('function')}|VIEW {public('view')})": "CREATE OR REPLACE ",
        rf"^(?=COMMENT ON FUNCTION {public('function')})": r"CALL profidb._upgrade_retire('\1');\n",
        rf"^CREATE TYPE {public('type')}[^;]*;": r"-- profidb.\1 stays as it is.",
        r"^(CREATE (?:UNLOGGED )?(?:TABLE|SEQUENCE)) (?=profidb\.)": r"\1 IF NOT EXISTS ",
    }.items():
        schema = re.sub(pattern, replacement, schema, flags=re.MULTILINE)
    # An index that a load has put off stays put off: building it here would keep everyone waiting.
    return re.sub(
        r"^CREATE (?:UNIQUE )?INDEX (\w+)\s+ON\b[^;]*;",
        lambda found: _INDEX_IF_ABSENT.format(name=found[1], statement=found[0]),
        schema.replace(
            "CREATE INDEX ON profidb.acknowledgements",
            "CREATE INDEX acknowledgements_watch_id_idx ON profidb.acknowledgements",
        ),
        flags=re.MULTILINE,
    )
