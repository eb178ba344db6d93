-- Registering the drawing channel made every picture pending, but 0.1.0 has described them all with version 1.
-- Only SVGs and PDFs are described again, since it misread some of those. Runs last, to follow watch.sql.
DO $$
DECLARE
    -- The first byte of an SVG or PDF: <, %, white space, gzip's or a byte-order mark's.
    vector_starts CONSTANT bytea := '\x3c2520090a0d1feffe';
    still_current CONSTANT boolean := (SELECT version = 1 FROM profidb.channels WHERE name = 'drawing');
BEGIN
    ALTER TABLE profidb.pending DISABLE TRIGGER USER;  -- or watches would take these for new descriptions
    DELETE FROM profidb.pending p USING profidb.originals o JOIN profidb.descriptions d USING (image_id)
    WHERE still_current AND p.channel = 'drawing' AND p.image_id = o.image_id
        AND (d.supplied OR position(substring(o.content FOR 1) IN vector_starts) = 0);
    ALTER TABLE profidb.pending ENABLE TRIGGER USER;

    UPDATE profidb.pending p SET outdated = true FROM profidb.descriptions d
    WHERE p.channel = 'drawing' AND p.image_id = d.image_id;
    UPDATE profidb.channels SET counting = true WHERE name = 'drawing';

    UPDATE profidb.watch_descriptions d SET versions = versions || '{"drawing": 0}' FROM profidb.watches w
    WHERE w.id = d.watch_id AND w.content <> '' AND position(substring(w.content FOR 1) IN vector_starts) > 0;
END
$$;
