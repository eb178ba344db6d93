-- Starting, replacing and ending watches.

-- Whether a watch that is being replaced keeps its mark. A new extractor finds other objects in the same file.
CREATE FUNCTION profidb._same_mark(was profidb.watches, new profidb.watches, before jsonb, after jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (was).words IS NOT DISTINCT FROM (new).words AND CASE
    WHEN before -> 'objects' = after -> 'objects' THEN true
    WHEN (was).selected OR (new).selected OR before @> '{"supplied": true}' OR after @> '{"supplied": true}' THEN false
    WHEN (new).content IS NULL THEN before = after
    ELSE ((was).content, (was).crop) IS NOT DISTINCT FROM ((new).content, (new).crop)
END;

-- Refuses a bad filter, and gives a notice if no stored mark passes it.
CREATE FUNCTION profidb._check_watch_filter(filter jsonb, unclassified boolean) RETURNS void
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT
AS $$
BEGIN
    IF filter IS NULL THEN
        RETURN;
    ELSIF EXISTS (SELECT FROM profidb.images) THEN
        PERFORM profidb._watch_conditions(filter, unclassified), profidb._explain_filter(filter, 0);
    ELSE  -- there are no fields yet to hold it against
        PERFORM profidb._read_filter(filter);
    END IF;
END
$$;

CREATE FUNCTION profidb._check_watch(watch profidb.watches, description jsonb) RETURNS void
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT
AS $$
BEGIN
    PERFORM profidb._check_description(description), profidb._other_owners(watch.owners);
    IF coalesce(btrim(watch.name), '') = '' OR octet_length(watch.name) > 2000 THEN
        PERFORM profidb._refuse('a watch needs a name, of at most 2000 bytes');
    ELSIF watch.minimum NOT BETWEEN 0 AND 1 THEN
        PERFORM profidb._refuse('the minimum is a score from 0 to 1, not %s', watch.minimum::text);
    ELSIF profidb._by_channel(description) = '{}' THEN
        PERFORM profidb._refuse('the mark has nothing to watch: no picture, and no words that a channel in use has read');
    ELSIF watch.minimum > (SELECT c.score FROM profidb.compare(description, description) c) THEN
        PERFORM profidb._refuse('not even a copy of this mark would score %s', watch.minimum::text);
    END IF;
    PERFORM profidb._check_watch_filter(watch.filter, watch.unclassified);
END
$$;

CREATE FUNCTION profidb._insert_watch(watch profidb.watches, description jsonb) RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT
AS $$
BEGIN
    INSERT INTO profidb.watches (
        name, minimum, filter, key, content, crop, words, owners, unclassified, selected, metadata, tenancy,
        drawing_minimum, unseen, created_at, created_by)
    VALUES (
        watch.name, watch.minimum, watch.filter, watch.key, watch.content, watch.crop, watch.words, watch.owners,
        watch.unclassified, watch.selected, watch.metadata, watch.tenancy, watch.drawing_minimum,
        profidb._unseen_numbers() + coalesce(watch.unseen, '{}'),
        coalesce(watch.created_at, now()), coalesce(watch.created_by, current_user))
    RETURNING id INTO watch.id;
    INSERT INTO profidb.watch_descriptions (watch_id, description, versions)
    VALUES (watch.id, description, profidb._first_versions(watch, description));
    RETURN watch.id;
END
$$;

CREATE FUNCTION profidb._replace_watch(new profidb.watches, new_description jsonb) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT
AS $$
DECLARE
    was profidb.watches;
BEGIN
    SELECT * INTO was FROM profidb.watches WHERE id = new.id FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        RAISE 'row-level security forbids changing the watch %', quote_literal(new.name)
            USING ERRCODE = 'insufficient_privilege';
    END IF;
    -- What was judged for one mark has not been looked at for another.
    IF NOT (SELECT profidb._same_mark(was, new, d.description, new_description)
            FROM profidb.watch_descriptions d WHERE d.watch_id = new.id)
    THEN
        DELETE FROM profidb.acknowledgements WHERE watch_id = new.id;
        DELETE FROM profidb.watch_notifications WHERE watch_id = new.id;
    END IF;
    UPDATE profidb.watch_descriptions
    SET description = new_description, versions = profidb._first_versions(new, new_description), error = NULL
    WHERE watch_id = new.id;
    UPDATE profidb.watches
    SET (minimum, filter, key, content, crop, words, owners, unclassified, selected)
        = (new.minimum, new.filter, new.key, new.content, new.crop, new.words, new.owners, new.unclassified, new.selected),
        drawing_minimum = NULL,
        -- With NULL it takes the metadata of its new stored mark.
        metadata = coalesce(new.metadata, CASE WHEN new.key IS NULL OR new.key = was.key THEN was.metadata END)
    WHERE id = new.id;
END
$$;

CREATE FUNCTION profidb.watch_by(
    name text, description jsonb, minimum double precision DEFAULT NULL, filter jsonb DEFAULT NULL,
    replace boolean DEFAULT false, content bytea DEFAULT NULL, crop real[] DEFAULT NULL, key text DEFAULT NULL,
    owners text[] DEFAULT NULL, unclassified boolean DEFAULT true, metadata jsonb DEFAULT NULL,
    words text DEFAULT NULL, selected boolean DEFAULT false
) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT
AS $$
DECLARE
    watch profidb.watches;
BEGIN
    SELECT name, coalesce(minimum, profidb.default_watch_minimum()), profidb.parse_filter(nullif(filter, 'null')), key,
        nullif(content, ''), crop, words, coalesce(owners, '{}'), unclassified IS NOT FALSE, selected IS TRUE, metadata
    INTO watch.name, watch.minimum, watch.filter, watch.key, watch.content,
        watch.crop, watch.words, watch.owners, watch.unclassified, watch.selected, watch.metadata;
    PERFORM profidb._check_watch(watch, description);

    -- Two sessions must not both find the name free. Names share 256 locks, since a portfolio has thousands.
    PERFORM pg_advisory_xact_lock(hashtextextended('profidb.watch ' || (hashtext(name) & 255), 0));
    watch.id := profidb._find_watch(name);
    IF watch.id IS NULL THEN
        PERFORM profidb._insert_watch(watch, description);
    ELSIF replace THEN
        PERFORM profidb._replace_watch(watch, description);
    ELSE
        PERFORM profidb._refuse('there is already a watch named %L: replace it, or choose another name', name);
    END IF;
END
$$;

COMMENT ON FUNCTION profidb.watch_by IS 'Watch for look-alikes of a description. Replacing a watch keeps its start.';

CREATE FUNCTION profidb.watch(
    name text, key text, minimum double precision DEFAULT NULL, filter jsonb DEFAULT NULL,
    replace boolean DEFAULT false, owners text[] DEFAULT NULL, unclassified boolean DEFAULT true,
    metadata jsonb DEFAULT NULL
) RETURNS void
LANGUAGE sql VOLATILE
RETURN profidb.watch_by(
    name, profidb.description(key), minimum, filter, replace,
    (SELECT o.content FROM profidb.images i JOIN profidb.originals o ON o.image_id = i.id WHERE i.key = watch.key COLLATE "C"),
    NULL, key, owners, unclassified, metadata,
    (SELECT profidb._stated_words(i.metadata) FROM profidb.images i WHERE i.key = watch.key COLLATE "C"));

COMMENT ON FUNCTION profidb.watch IS 'Watch for look-alikes of a stored mark. The watch keeps its own copy.';

CREATE FUNCTION profidb.watch_words(
    name text, words text, minimum double precision DEFAULT NULL, filter jsonb DEFAULT NULL,
    replace boolean DEFAULT false, owners text[] DEFAULT NULL, unclassified boolean DEFAULT true,
    metadata jsonb DEFAULT NULL
) RETURNS void
LANGUAGE sql VOLATILE
RETURN profidb.watch_by(
    name, profidb.words_description(words), minimum, filter, replace, NULL, NULL, NULL, owners, unclassified, metadata, words);

COMMENT ON FUNCTION profidb.watch_words IS 'Watch for word marks and logos that read or sound like these words.';

CREATE FUNCTION profidb.unwatch(name text) RETURNS boolean
LANGUAGE sql VOLATILE
BEGIN ATOMIC
    WITH removed AS (DELETE FROM profidb.watches w WHERE w.id = (SELECT profidb._find_watch(unwatch.name)) RETURNING id)
    SELECT EXISTS (SELECT FROM removed);
END;

COMMENT ON FUNCTION profidb.unwatch IS 'End a watch. False if there was none.';
