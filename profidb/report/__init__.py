"""Search results as an HTML report, as CSV and in a notebook."""
