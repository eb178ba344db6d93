-- Registering the drawing channel made every picture pending. But 0.1.0 has described them all with version 1,
-- which still compares with today's, so they are only out of date.
UPDATE profidb.pending p SET outdated = true FROM profidb.descriptions d
WHERE p.channel = 'drawing' AND p.image_id = d.image_id;
UPDATE profidb.channels SET counting = true WHERE name = 'drawing';
