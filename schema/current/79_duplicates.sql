-- Marks that are equal without a look at their pixels: in their bytes, their supplied objects or, for word marks,
-- their words. It takes the marks with these keys, or all for NULL. A group with a file gives the id and digest of
-- one, so that a client can compare the pictures. Other groups are given only if they have several marks.
CREATE FUNCTION profidb._identical_marks(chosen text[]) RETURNS TABLE (keys text[], picture bigint, digest bytea)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan SET jit = off
AS $$
DECLARE
    no_file CONSTANT bytea := sha256('');
BEGIN
    RETURN QUERY
    SELECT array_agg(m.key) COLLATE "default", min(m.id) FILTER (WHERE m.digest <> no_file), m.digest
    FROM (
        SELECT i.id, i.key, i.digest, CASE WHEN i.digest <> no_file THEN '' ELSE coalesce(
            (SELECT 'objects ' || sha256(convert_to(string_agg((o.class, o.outline)::text, '' ORDER BY o.number), 'UTF8'))::text
             FROM profidb.objects o WHERE o.image_id = i.id),
            -- Two logos whose pictures have not come may differ, whatever their words.
            CASE WHEN lower(coalesce(i.metadata ->> 'kind', 'word')) = 'word' THEN
                'words ' || regexp_replace(lower(normalize(profidb._stated_words(i.metadata))), '\s+', ' ', 'g') END)
        END COLLATE "C" AS contents
        FROM profidb.images i WHERE chosen IS NULL OR i.key = ANY (chosen)
    ) AS m
    WHERE m.contents IS NOT NULL
    GROUP BY m.digest, m.contents
    HAVING m.digest <> no_file OR count(*) > 1;
END
$$;
