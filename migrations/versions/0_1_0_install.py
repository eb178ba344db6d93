"""Install the schema."""

from alembic import op

from profidb.database.script import current

revision = "0.1.0"
down_revision = None


def upgrade() -> None:
    # Not op.execute, which would take the script's colons and percent signs for parameters.
    op.get_context().impl.static_output(current())
