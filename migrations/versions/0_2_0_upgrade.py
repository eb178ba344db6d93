"""Channels, office records, matters and one policy for tenants."""

from alembic import op

from profidb.database.upgrade import upgrade_script

revision = "0.2.0"
down_revision = "0.1.0"


def upgrade() -> None:
    # Not op.execute, which would take the script's colons and percent signs for parameters.
    op.get_context().impl.static_output(upgrade_script(down_revision, revision))
