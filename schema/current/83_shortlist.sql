-- A matter's shortlist: the marks that matter, each with a risk and a note.

-- `previous` is the note that the writer started from. If someone else has written since, both texts stay.
CREATE FUNCTION profidb._joined_note(stored text, previous text, given text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN profidb._unless_blank(CASE
    WHEN given IS NULL THEN stored
    WHEN previous IS NULL OR stored IS NULL OR stored = previous OR strpos(given, stored) > 0 THEN given
    WHEN given = previous OR given !~ '\S' THEN stored
    ELSE stored || E'\n\n' || given END);

-- Why a mark is on the list: its place in the search named, else in the logged search where it scored best,
-- else its comparison with the matter's mark.
CREATE FUNCTION profidb._grounds(
    matter bigint, key text, search bigint, OUT search_id bigint, OUT score double precision, OUT evidence jsonb)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    SELECT r.search_id, r.score, r.evidence INTO search_id, score, evidence
    FROM profidb.matter_searches s JOIN profidb.matter_results r ON r.search_id = s.id
    WHERE s.matter_id = matter AND r.key = _grounds.key
    ORDER BY s.id IS DISTINCT FROM search, r.score DESC, s.id DESC LIMIT 1;
    IF NOT FOUND THEN
        SELECT c.score, c.evidence INTO score, evidence
        FROM profidb.compare(profidb.matter_description('#' || matter), profidb.description(key)) AS c;
    END IF;
END
$$;

-- Saves a changed entry, and keeps the verdict that it had in its history.
CREATE FUNCTION profidb._revise(was profidb.matter_marks, entry profidb.matter_marks) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF (entry.listed, entry.risk, entry.note) IS DISTINCT FROM (was.listed, was.risk, was.note) THEN
        entry.history := was.history || jsonb_build_object(
            'listed', was.listed, 'risk', was.risk, 'note', was.note, 'judged_at', was.judged_at, 'judged_by', was.judged_by);
        entry.judged_at := clock_timestamp();
        entry.judged_by := current_user;
    END IF;
    UPDATE profidb.matter_marks v
    SET (mark_id, mark, search_id, score, evidence, listed, risk, note, judged_at, judged_by, history)
        = (entry.mark_id, entry.mark, entry.search_id, entry.score, entry.evidence, entry.listed, entry.risk, entry.note,
           entry.judged_at, entry.judged_by, entry.history)
    WHERE (v.matter_id, v.key) = (was.matter_id, was.key);
END
$$;

-- Whether a stored mark has another picture or other words than when it was judged.
CREATE FUNCTION profidb._mark_changed(judged jsonb, image profidb.images) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (judged ->> 'digest')::bytea <> (image).digest OR judged #> '{metadata, words}' IS DISTINCT FROM (image).metadata -> 'words';

CREATE FUNCTION profidb.judge(
    matter text, key text, risk text = NULL, note text = NULL, search bigint = NULL, previous_note text = NULL) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    chosen bigint := (profidb._lock_matter(matter)).id;
    image  profidb.images;
    was    profidb.matter_marks;
    entry  profidb.matter_marks;
BEGIN
    risk := lower(btrim(risk));
    IF risk NOT IN ('high', 'medium', 'low', 'none', '') THEN
        PERFORM profidb._refuse('a risk is high, medium, low or none, not %L', risk);
    ELSIF search IS NOT NULL THEN
        PERFORM profidb._search_id(chosen, search);
    END IF;
    PERFORM profidb._lock_keys(ARRAY[key]);  -- so that the mark is not replaced or removed halfway through
    SELECT * INTO image FROM profidb.images i WHERE i.key = key;
    SELECT * INTO was FROM profidb.matter_marks v WHERE v.matter_id = chosen AND v.key = key;
    IF image.id IS NULL AND was.key IS NULL THEN
        PERFORM profidb._unknown_key(key);
    END IF;

    entry := was;
    entry.listed := true;
    entry.risk := nullif(coalesce(risk, was.risk), '');
    entry.note := profidb._joined_note(was.note, previous_note, note);
    entry.mark_id := image.id;
    IF was.key IS NULL THEN
        INSERT INTO profidb.matter_marks (matter_id, key, mark_id, mark, search_id, score, evidence, risk, note)
        SELECT chosen, key, image.id, to_jsonb(image), g.search_id, g.score, g.evidence, entry.risk, entry.note
        FROM profidb._grounds(chosen, key, search) AS g
        ON CONFLICT DO NOTHING;
        IF NOT FOUND THEN
            RAISE 'the matter has a verdict on an earlier mark under the key %, which row-level security hides', quote_literal(key)
                USING ERRCODE = 'insufficient_privilege';
        END IF;
        RETURN;
    -- Giving a risk says that the mark was looked at as it is now.
    ELSIF image.id IS NOT NULL AND risk <> '' THEN
        IF profidb._mark_changed(was.mark, image) THEN
            SELECT NULL, c.score, c.evidence INTO entry.search_id, entry.score, entry.evidence
            FROM profidb.compare(profidb.matter_description('#' || chosen), profidb._description(image.id)) AS c;
        END IF;
        entry.mark := to_jsonb(image);
    END IF;
    PERFORM profidb._revise(was, entry);
END
$$;
COMMENT ON FUNCTION profidb.judge IS
    'Put a mark on a matter''s shortlist, and change its risk or note if given. An empty text clears either.';

CREATE FUNCTION profidb.unlist(matter text, key text) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    chosen bigint := (profidb._lock_matter(matter)).id;
    was    profidb.matter_marks;
    entry  profidb.matter_marks;
BEGIN
    SELECT * INTO was FROM profidb.matter_marks v WHERE v.matter_id = chosen AND v.key = unlist.key AND v.listed FOR UPDATE;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    entry := was;
    entry.listed := false;
    PERFORM profidb._revise(was, entry);
    RETURN true;
END
$$;
COMMENT ON FUNCTION profidb.unlist IS 'Take a mark off a shortlist. judge puts it back, with the risk and note that it had.';

CREATE FUNCTION profidb.shortlist(matter text)
RETURNS TABLE (
    key text, score double precision, metadata jsonb, evidence jsonb, risk text, note text, search bigint, state text,
    judged_at timestamptz, judged_by text, history jsonb)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    chosen bigint := profidb._matter_id(matter);
BEGIN
    RETURN QUERY
    SELECT v.key COLLATE "default", v.score, coalesce(i.metadata, v.mark -> 'metadata'), v.evidence, v.risk, v.note, v.search_id,
        CASE WHEN i.id IS NULL THEN 'removed' WHEN profidb._mark_changed(v.mark, i) THEN 'changed' ELSE 'current' END,
        v.judged_at, v.judged_by, v.history
    FROM profidb.matter_marks v LEFT JOIN profidb.images i ON i.key = v.key
    WHERE v.matter_id = chosen AND v.listed
    ORDER BY array_position('{high, medium, low, none}'::text[], v.risk), v.score DESC, v.key;
END
$$;
COMMENT ON FUNCTION profidb.shortlist IS
    'A matter''s shortlist, highest risk first. `state` says whether a mark was changed or removed after it was judged.';
