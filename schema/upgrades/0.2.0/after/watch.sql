-- In 0.1.0 `unseen` held image ids. Each image arrives in the log under its id, so every watch keeps its start.
INSERT INTO profidb.watch_log (number, key, kind)
SELECT id, key, 'arrival' FROM profidb.images WHERE id >= (SELECT min(lower(unseen)) FROM profidb.watches);

INSERT INTO profidb.watch_checks (watch_id, unchecked) SELECT id, unseen FROM profidb.watches;

UPDATE profidb.watch_descriptions SET versions = profidb._channel_versions(description);

UPDATE profidb.watches
SET tenancy = profidb._upgraded_tenancy(created_by, key),
    metadata = profidb._upgraded_tenancy(created_by, key) #> '{image, metadata}',
    drawing_minimum = minimum;

UPDATE profidb.watches w SET words = profidb._stated_words(i.metadata)
FROM profidb.images i WHERE i.key = w.key COLLATE "C" AND i.digest = sha256(w.content) AND w.crop IS NULL;

INSERT INTO profidb.verdicts (watch_id, key, judged_at, judged_by, verdict)
SELECT a.watch_id, i.key, a.acknowledged_at, a.acknowledged_by, 'seen'
FROM profidb.acknowledgements a JOIN profidb.images i ON i.id = a.image_id;
