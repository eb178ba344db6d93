"""The first release, from which upgrades start. An empty database gets today's schema directly."""

revision = "0.1.0"
down_revision = None
