"""Alembic's entry point. It only writes SQL, which profidb.database.migrate runs or prints."""

from alembic import context

from profidb.database.revision import REVISION_TABLE

context.configure(
    dialect_name="postgresql",
    version_table=REVISION_TABLE,
    version_table_schema="profidb",
    transactional_ddl=False,  # the transaction is the caller's: an extension's script may not hold one
)
context.run_migrations()
