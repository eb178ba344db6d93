"""Files to descriptions to rows: the extraction pool, the loader, the queue's worker and reindexing."""
