DO $$
BEGIN
    PERFORM profidb._write_terms(ids)
    FROM (SELECT array_agg(id) FROM profidb.images GROUP BY id / 2000 ORDER BY id / 2000) AS batches (ids);
    ANALYZE profidb.terms, profidb.long_terms, profidb.field_groups;
END
$$;
