"""Freeze the current release under schema/released: `python migrations/freeze.py URL_OF_AN_EMPTY_DATABASE`.

The next release is upgraded from what this writes, so run it before changing the schema again.
"""

import sys

import psycopg

from profidb.database.migrate import earlier_releases, steps
from profidb.database.revision import REVISION
from profidb.database.script import read, shipped
from profidb.database.upgrade import list_objects, upgrade_script


def freeze(url: str) -> None:
    install = f"{read('install/prepare.sql')}\n{steps(None)}"
    with psycopg.connect(url) as connection:
        connection.execute(install.encode())
        objects = list_objects(connection)
        connection.rollback()
    last = earlier_releases()[-1]
    for name, text in {
        f"{REVISION}.sql": f"BEGIN;\n\n{install}\nCOMMIT;\n",
        f"{REVISION}.objects": "".join(f"{line}\n" for line in objects),
        f"{last}--{REVISION}.sql": upgrade_script(last, REVISION),
    }.items():
        (shipped("schema") / "released" / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    freeze(sys.argv[1])
