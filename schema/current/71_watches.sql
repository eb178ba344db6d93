-- Watches: marks to protect. Each keeps its own copy of its mark, and the log numbers that are new to it.

-- At most one unrelated real mark in a thousand reaches it: `python -m benchmarks.fusion`. The subject adds to the
-- scores of unrelated marks too, so without it the minimum is lower.
CREATE FUNCTION profidb.default_watch_minimum() RETURNS double precision
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN (SELECT counting FROM profidb.channels WHERE name = 'subject') THEN 0.25 ELSE 0.2 END;

COMMENT ON FUNCTION profidb.default_watch_minimum IS 'The score from which a watch reports, unless told otherwise.';

CREATE TABLE profidb.watches (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name         text COLLATE "C" NOT NULL,
    minimum      double precision NOT NULL CHECK (minimum BETWEEN 0 AND 1),
    filter       jsonb,
    key          text,                     -- the stored image that it was copied from, if any
    content      bytea,                    -- kept, with the crop, so that reindex can describe it again
    crop         real[],
    unseen       int8multirange NOT NULL,  -- the numbers that watch_log did not hold when it began
    created_at   timestamptz NOT NULL DEFAULT now(),
    created_by   name NOT NULL DEFAULT current_user,
    words        text,                     -- those of a word mark, or those stated for a picture
    owners       text[] NOT NULL DEFAULT '{}',     -- their filings are left out
    unclassified boolean NOT NULL DEFAULT true,    -- a filing with no classes or codes yet passes a filter on them
    selected     boolean NOT NULL DEFAULT false,   -- only some of the picture's objects are watched
    metadata     jsonb,
    tenancy      jsonb,
    -- A watch from release 0.1.0 went by the drawing's score alone. It still reports all that reach it.
    drawing_minimum double precision
);
-- Not unique, or one tenant's name would block and reveal another's. watch_by keeps it unique for each caller.
CREATE INDEX watches_name ON profidb.watches (name);

CREATE TRIGGER keep_ids_unused BEFORE INSERT ON profidb.watches
FOR EACH STATEMENT EXECUTE FUNCTION profidb._keep_ids_unused();

CREATE TABLE profidb.watch_descriptions (
    watch_id    bigint PRIMARY KEY REFERENCES profidb.watches ON DELETE CASCADE,
    description jsonb NOT NULL,
    -- These two spare a list of hits from reading every description.
    digest      bigint NOT NULL GENERATED ALWAYS AS (jsonb_hash_extended(description, 0)) STORED,
    versions    jsonb NOT NULL DEFAULT '{}',  -- by channel: the version that has described the mark
    error       text                          -- why it could not be described again
);

SELECT profidb._belongs_to_tenant('profidb.watches'),
       profidb._belongs_to('profidb.watch_descriptions', 'profidb.watches', 'watch_id', 'INSERT, UPDATE');

-- The visible watches that a name means. "name#id" tells apart those of different tenants.
CREATE FUNCTION profidb._watches_named(name text) RETURNS bigint[]
LANGUAGE sql STABLE
RETURN coalesce(
    (SELECT array_agg(w.id) FROM profidb.watches w
     WHERE w.id = substring(_watches_named.name FROM '#([0-9]{1,18})$')::bigint
         AND w.name || '#' || w.id = _watches_named.name COLLATE "C"),
    (SELECT array_agg(w.id ORDER BY w.id) FROM profidb.watches w WHERE w.name = _watches_named.name COLLATE "C"));

-- The one watch that a name means, or NULL.
CREATE FUNCTION profidb._find_watch(name text) RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT
AS $$
DECLARE
    ids bigint[] := profidb._watches_named(name);
BEGIN
    IF cardinality(ids) > 1 THEN
        PERFORM profidb._refuse('several watches are named %L: say %s',
            name, (SELECT string_agg(quote_literal(name || '#' || id), ' or ') FROM unnest(ids) AS id));
    END IF;
    RETURN ids[1];
END
$$;

CREATE FUNCTION profidb._unknown_watch(name text) RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT
AS $$
BEGIN
    RAISE 'there is no watch named %', quote_nullable(name) USING ERRCODE = 'PD001';
END
$$;

CREATE FUNCTION profidb._watch_id(name text) RETURNS bigint
LANGUAGE sql STABLE
RETURN CASE WHEN profidb._find_watch(name) IS NULL THEN profidb._unknown_watch(name) ELSE profidb._find_watch(name) END;

-- For lists: the watches of that name, of which there must be one, or NULL for all.
CREATE FUNCTION profidb._chosen_watches(name text) RETURNS bigint[]
LANGUAGE sql STABLE
RETURN CASE WHEN name IS NOT NULL THEN coalesce(profidb._watches_named(name), ARRAY[profidb._watch_id(name)]) END;

-- A filing is often classified days after it appears, and that may be too late to oppose it.
CREATE FUNCTION profidb._watch_conditions(filter jsonb, unclassified boolean) RETURNS profidb._condition[]
LANGUAGE sql STABLE
RETURN profidb._conditions(filter, CASE WHEN unclassified THEN '{nice, vienna, us_design}' ELSE '{}' END::text[]);

CREATE FUNCTION profidb._other_owners(owners text[]) RETURNS profidb._condition[]
LANGUAGE sql STABLE
RETURN CASE WHEN owners <> '{}'
    THEN profidb._conditions(jsonb_build_object('owner', jsonb_build_object('not', owners)), '{}') END;

CREATE FUNCTION profidb._channel_versions(description jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN description ? 'parts' THEN jsonb_build_object('drawing', description -> 'version') ELSE '{}' END
    || (SELECT coalesce(jsonb_object_agg(key, value -> 'version'), '{}') FROM jsonb_each(description -> 'channels'))
    || (SELECT coalesce(jsonb_object_agg(name, version), '{}') FROM profidb.channels WHERE description -> 'failed' ? name);

-- A channel that found nothing in a picture, such as words in a device, has described it all the same.
CREATE FUNCTION profidb._first_versions(watch profidb.watches, description jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN (
    SELECT coalesce(jsonb_object_agg(c.name, c.version), '{}') FROM profidb.channels c, profidb.images i
    WHERE c.enabled AND i.key = (watch).key COLLATE "C" AND i.digest = sha256((watch).content)
        AND (watch).crop IS NULL AND description = profidb._description(i.id)
        AND NOT EXISTS (SELECT FROM profidb.pending p WHERE p.image_id = i.id AND p.channel = c.name AND p.error IS NULL)
) || profidb._channel_versions(description);

-- The part of a description that a watch goes by. It is empty while all of its channels are off.
CREATE FUNCTION profidb._watch_query(description jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN profidb._ranked_channels(
    profidb._by_channel(description) - ARRAY(SELECT name FROM profidb.channels WHERE NOT enabled), 'overall');
