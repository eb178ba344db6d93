"""Reports of searches and matters: `building` makes a `Report`, and `formats` writes it in each format."""
