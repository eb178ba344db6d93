"""The words channel: its shipped tables, its accuracy and its speed beside pg_trgm."""
