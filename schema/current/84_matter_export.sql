-- Matters out to JSON and back.

CREATE FUNCTION profidb._export_matter(chosen bigint) RETURNS jsonb
LANGUAGE sql STABLE
RETURN (
    SELECT to_jsonb(m) - '{id, digest}'::text[] || jsonb_build_object(
        'content', encode(m.content, 'base64'),
        'searches', ARRAY(
            SELECT to_jsonb(s) - 'matter_id' || jsonb_build_object(
                'content', encode(s.content, 'base64'),
                'results', ARRAY(
                    SELECT to_jsonb(r) - 'search_id' FROM profidb.matter_results r WHERE r.search_id = s.id ORDER BY r.rank))
            FROM profidb.matter_searches s WHERE s.matter_id = m.id ORDER BY s.id),
        'marks', ARRAY(
            SELECT to_jsonb(v) - '{matter_id, mark_id}'::text[] FROM profidb.matter_marks v WHERE v.matter_id = m.id ORDER BY v.key))
    FROM profidb.matters m WHERE m.id = chosen);

-- Says whether it was restored: a matter that is here already is left as it is.
CREATE FUNCTION profidb._restore_matter(given jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    m       profidb.matters := jsonb_populate_record(NULL::profidb.matters, given - 'content');
    search  jsonb;
    logged  bigint;
    new_ids jsonb := '{}';  -- of the searches, by their old ones
BEGIN
    IF EXISTS (SELECT FROM profidb.matters here WHERE (here.name, here.created_at) = (m.name, m.created_at)) THEN
        RETURN false;
    ELSIF m.description IS NOT NULL THEN
        PERFORM profidb._check_description(m.description);
    END IF;
    INSERT INTO profidb.matters (
        name, client, note, words, nice, key, content, crop, description, metadata, tenancy, created_at, created_by)
    VALUES (m.name, m.client, m.note, m.words, profidb._matter_classes(m.nice), m.key, decode(given ->> 'content', 'base64'),
        m.crop, m.description, m.metadata, m.tenancy, m.created_at, m.created_by)
    RETURNING id INTO m.id;

    FOR search IN SELECT * FROM jsonb_array_elements(given -> 'searches') LOOP
        INSERT INTO profidb.matter_searches (
            matter_id, label, query, content, settings, coverage, notices, found, searched_at, searched_by)
        SELECT m.id, s.label, s.query, decode(search ->> 'content', 'base64'), s.settings, s.coverage, s.notices, s.found,
            s.searched_at, s.searched_by
        FROM jsonb_populate_record(NULL::profidb.matter_searches, search - 'content') AS s
        RETURNING id INTO logged;
        new_ids := new_ids || jsonb_build_object(search ->> 'id', logged);
        INSERT INTO profidb.matter_results (search_id, rank, key, score, evidence)
        SELECT logged, r.rank, r.key, r.score, r.evidence
        FROM jsonb_populate_recordset(NULL::profidb.matter_results, search -> 'results') AS r;
    END LOOP;

    INSERT INTO profidb.matter_marks (
        matter_id, key, mark_id, mark, search_id, score, evidence, listed, risk, note, judged_at, judged_by, history)
    SELECT m.id, v.key, i.id, v.mark, (new_ids -> v.search_id::text)::bigint, v.score, v.evidence, v.listed, v.risk, v.note,
        v.judged_at, v.judged_by, v.history
    FROM jsonb_populate_recordset(NULL::profidb.matter_marks, given -> 'marks') AS v LEFT JOIN profidb.images i ON i.key = v.key;
    RETURN true;
END
$$;
