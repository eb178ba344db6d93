"""From descriptions to rows: the bulk loader, the queue's worker and reindexing."""
