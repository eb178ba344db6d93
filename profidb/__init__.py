"""Look-alike search for logos, trademarks and other figurative images, inside PostgreSQL."""
