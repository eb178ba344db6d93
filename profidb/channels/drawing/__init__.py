"""From pixels to a description: segment, measure, group into parts, embed. Knows no database."""
