-- Searching within a matter, and its log.

-- `matches` is a list of {key, score, evidence}. A reload or a longer list is no new search, so one that the same
-- role made today, with the same coverage, keeps its entry, and the entry keeps the longer list.
CREATE FUNCTION profidb.log_search(
    matter text, matches jsonb, query jsonb = NULL, settings jsonb = NULL, label text = NULL, content bytea = NULL,
    notices text[] = NULL, coverage jsonb = NULL) RETURNS bigint
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    owner   profidb.matters;
    earlier profidb.matter_searches;
    logged  bigint;
BEGIN
    query := coalesce(query, '{"mark": true}');
    settings := coalesce(settings, '{}');
    IF (jsonb_typeof(matches), jsonb_typeof(query), jsonb_typeof(settings)) IS DISTINCT FROM ('array', 'object', 'object')
        OR matches @? 'lax $[*] ? (!exists(@.key ? (@.type() == "string")) || !exists(@.score ? (@ >= 0 && @ <= 1)))'
    THEN
        PERFORM profidb._refuse('a search is logged as a list of {key, score, evidence}, with objects for query and settings');
    END IF;
    coverage := coalesce(coverage, profidb.coverage(nullif(settings -> 'filter', 'null')));
    owner := profidb._lock_matter(matter);
    content := nullif(nullif(content, ''), owner.content);
    label := profidb._unless_blank(label);

    SELECT * INTO earlier FROM profidb.matter_searches s
    WHERE (s.matter_id, s.query, s.settings - 'k', s.coverage, s.searched_by, s.searched_at::date)
        = (owner.id, query, settings - 'k', coverage, current_user::text, current_date)
        AND s.content IS NOT DISTINCT FROM content AND (label IS NULL OR s.label IS NULL OR s.label = label)
    ORDER BY s.id DESC LIMIT 1;
    logged := earlier.id;

    IF logged IS NULL THEN
        INSERT INTO profidb.matter_searches AS s (matter_id, label, query, content, settings, coverage, notices, found)
        VALUES (owner.id, label, query, content, settings, coverage, coalesce(notices, '{}'), jsonb_array_length(matches))
        RETURNING s.id INTO logged;
    ELSIF jsonb_array_length(matches) < earlier.found THEN
        RETURN logged;
    ELSE
        UPDATE profidb.matter_searches s
        SET (label, settings, notices, found, searched_at)
            = (coalesce(label, s.label), settings, coalesce(notices, '{}'), jsonb_array_length(matches), clock_timestamp())
        WHERE s.id = logged;
        DELETE FROM profidb.matter_results r WHERE r.search_id = logged;
    END IF;
    -- The rank of a mark that has since been hidden from the caller is still taken.
    INSERT INTO profidb.matter_results (search_id, rank, key, score, evidence)
    SELECT logged, m.rank, m.key, m.score, coalesce(m.evidence, '{}')
    FROM ROWS FROM (jsonb_to_recordset(matches) AS (key text, score double precision, evidence jsonb))
        WITH ORDINALITY AS m (key, score, evidence, rank)
    ON CONFLICT DO NOTHING;
    RETURN logged;
END
$$;
COMMENT ON FUNCTION profidb.log_search IS 'Log in a matter a search that has already run. Gives the entry''s id.';

CREATE FUNCTION profidb._search_id(matter bigint, search bigint) RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM profidb.matter_searches s WHERE s.id = search AND s.matter_id = matter) THEN
        RAISE 'the matter has no search %', search USING ERRCODE = 'PD001';
    END IF;
    RETURN search;
END
$$;

CREATE FUNCTION profidb.search_results(matter text, search bigint)
RETURNS TABLE (key text, score double precision, metadata jsonb, evidence jsonb, shortlisted boolean, risk text, note text)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    chosen bigint := profidb._matter_id(matter);
    logged bigint := profidb._search_id(chosen, search);
BEGIN
    RETURN QUERY
    SELECT r.key COLLATE "default", r.score, i.metadata, r.evidence, v.key IS NOT NULL, v.risk, v.note
    FROM profidb.matter_results r
    JOIN profidb.images i ON i.key = r.key
    LEFT JOIN profidb.matter_marks v ON v.matter_id = chosen AND v.key = r.key AND v.listed
    WHERE r.search_id = logged
    ORDER BY r.rank;
END
$$;
COMMENT ON FUNCTION profidb.search_results IS 'What a logged search found and is still stored, with today''s verdicts.';

-- With no description and no words, the query is the matter's mark.
CREATE FUNCTION profidb.search_matter(
    matter text, description jsonb = NULL, k integer = 10, mode text = 'overall', threshold integer = NULL,
    filter jsonb = NULL, exact boolean = false, words text = NULL, label text = NULL)
RETURNS TABLE (
    key text, score double precision, metadata jsonb, evidence jsonb, shortlisted boolean, risk text, note text, search bigint)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    chosen  bigint := profidb._matter_id(matter);
    query   jsonb;
    matches jsonb;
    covered jsonb;
BEGIN
    IF words IS NOT NULL AND (description IS NOT NULL OR words !~ '\S') THEN
        PERFORM profidb._refuse('search by a description or by some words, not both');
    ELSIF words IS NOT NULL THEN
        query := jsonb_build_object('words', words);
        description := profidb.words_description(words);
        mode := CASE mode WHEN 'overall' THEN 'words' ELSE mode END;
    ELSIF description IS NOT NULL THEN
        query := jsonb_build_object(
            'description', md5(description::text), 'words', description #> '{channels, words, text}',
            'like', description -> 'like', 'unlike', description -> 'unlike');
    ELSE
        query := jsonb_build_object('mark', true, 'words', (SELECT m.words FROM profidb.matters m WHERE m.id = chosen));
        description := profidb.matter_description(matter);
    END IF;

    -- One statement, so that the coverage is that of the marks which were searched.
    SELECT coalesce(jsonb_agg(m ORDER BY m.ordinality), '[]'), profidb.coverage(filter) INTO matches, covered
    FROM profidb.search_by(description, k, mode, threshold, filter, exact) WITH ORDINALITY AS m;
    search := profidb.log_search(
        matter, matches, jsonb_strip_nulls(query),
        jsonb_build_object('k', k, 'mode', mode, 'threshold', threshold, 'filter', filter, 'exact', exact),
        label, coverage => covered);

    RETURN QUERY
    SELECT m.key, m.score, m.metadata, m.evidence, v.key IS NOT NULL, v.risk, v.note, search
    FROM jsonb_populate_recordset(NULL::profidb.match, matches) WITH ORDINALITY AS m
    LEFT JOIN profidb.matter_marks v ON v.matter_id = chosen AND v.key = m.key AND v.listed
    ORDER BY m.ordinality;
END
$$;
COMMENT ON FUNCTION profidb.search_matter IS 'Search, log the search in a matter, and give the matches with their verdicts.';
