CREATE FUNCTION profidb.status() RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    originals bigint := pg_total_relation_size('profidb.originals');
BEGIN
    RETURN jsonb_build_object(
        'images', (SELECT count(*) FROM profidb.images),
        'objects', (SELECT count(*) FROM profidb.objects),
        'parts', (SELECT count(*) FROM profidb.parts),
        'classes', (SELECT count(*) FROM profidb.classes),
        'versions', jsonb_build_object(
            'schema', (SELECT version_num FROM profidb.revision),
            'extractor', profidb.extractor_version(),
            'postgresql', current_setting('server_version'),
            'pgvector', (SELECT extversion FROM pg_extension WHERE extname = 'vector'),
            'pgvector_library', (SELECT default_version FROM pg_available_extensions WHERE name = 'vector'),
            'extension', (SELECT extversion FROM pg_extension WHERE extname = 'profidb')),
        'sizes', (
            SELECT jsonb_build_object(
                'total', sum(pg_total_relation_size(oid)),
                'originals', originals,
                'indexes', sum(pg_indexes_size(oid)))
            FROM pg_class WHERE relnamespace = 'profidb'::regnamespace AND relkind = 'r'),
        'queue', jsonb_build_object(
            'queued', (SELECT count(*) FROM profidb.queue),
            'failed', (SELECT count(*) FROM profidb.failures),
            'oldest', (SELECT min(submitted_at) FROM profidb.queue)),
        'indexes', (
            SELECT coalesce(jsonb_agg(i ORDER BY i.name), '[]')
            FROM (
                SELECT name, on_table AS "table", valid, false AS deferred, pg_relation_size(oid) AS bytes
                FROM profidb._vector_indexes
                UNION ALL
                SELECT name, on_table, false, true, 0 FROM profidb.deferred_indexes
            ) AS i),
        'channels', (SELECT jsonb_agg(c) FROM profidb.channel_status() AS c),
        'no_picture', profidb._count_without_picture(),
        'waiting_pictures', (SELECT count(*) FROM profidb.waiting_pictures),
        'damaged', (SELECT count(*) FROM profidb._damaged()),
        'reindex', jsonb_build_object('pending', (
            SELECT count(DISTINCT p.image_id) FROM profidb.pending p
            WHERE p.error IS NULL AND p.channel = ANY (profidb._wanted_channels()))));
END
$$;
COMMENT ON FUNCTION profidb.status IS 'Versions, counts as the caller sees them, sizes in bytes, the queue, the channels and the vector indexes.';
