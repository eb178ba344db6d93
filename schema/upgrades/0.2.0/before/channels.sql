-- Descriptions are now replaced in place. What an unfinished reindex had staged is described again.
DROP TABLE profidb.staged_descriptions;
