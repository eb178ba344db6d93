"""From shapes to parts: the groups that are searched on their own."""
