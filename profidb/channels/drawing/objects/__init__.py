"""From shapes to objects: their features and classes."""
