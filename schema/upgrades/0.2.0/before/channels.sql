-- Descriptions are now replaced in place. What an unfinished reindex had staged is described again.
DROP TABLE profidb.staged_descriptions;

ALTER TABLE profidb.parts RENAME COLUMN shape_print TO shape_fingerprint;
ALTER TABLE profidb.parts RENAME COLUMN layout_print TO layout_fingerprint;
