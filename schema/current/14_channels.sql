-- A channel is one kind of evidence. Each has its own SQL, which ends by registering it here.
-- The rest of the schema calls a channel N only through these functions, which docs/channels.md describes:
-- _N_check, _N_write, _N_read, _N_candidates and _N_scores.

CREATE TABLE profidb.channels (
    name     text COLLATE "C" PRIMARY KEY,
    version  integer NOT NULL,
    oldest   integer NOT NULL,  -- descriptions from this version on can be compared with each other
    modes    text[] NOT NULL,   -- the search modes that rank by this channel alone
    enabled  boolean NOT NULL DEFAULT true,
    counting boolean NOT NULL   -- `overall` ranks by it: since it was enabled, it has caught up with all pictures
);
COMMENT ON TABLE profidb.channels IS 'The kinds of evidence. Change them with enable_channel and disable_channel.';

-- Rows are kept for disabled channels too, so enabling one is instant and cannot miss an image being added.
CREATE TABLE profidb.pending (
    image_id bigint NOT NULL REFERENCES profidb.images ON DELETE CASCADE,
    channel  text COLLATE "C" NOT NULL,
    outdated boolean NOT NULL DEFAULT false,  -- searches use an older version's description meanwhile
    error    text,                            -- why the channel could not describe it
    PRIMARY KEY (image_id, channel)
);
CREATE INDEX pending_channel ON profidb.pending (channel, outdated, image_id) WHERE error IS NULL;
COMMENT ON TABLE profidb.pending IS 'The pictures that a channel has yet to describe, or could not.';

-- A new channel or version makes every picture pending. A picture with a comparable description is only outdated.
CREATE FUNCTION profidb._register_channel(name text, version integer, oldest integer = NULL, modes text[] = NULL)
RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    before     profidb.channels := (SELECT c FROM profidb.channels c WHERE c.name = name);
    comparable boolean := coalesce(before.version BETWEEN coalesce(oldest, version) AND version, false);
BEGIN
    IF before.version IS DISTINCT FROM version THEN
        INSERT INTO profidb.pending AS p (image_id, channel, outdated)
        SELECT o.image_id, name, comparable FROM profidb.originals o
        ON CONFLICT (image_id, channel) DO UPDATE SET error = NULL, outdated = p.outdated AND comparable;
    END IF;
    INSERT INTO profidb.channels AS c (name, version, oldest, modes, counting)
    VALUES (name, version, coalesce(oldest, version), coalesce(modes, ARRAY[name]), profidb._is_complete(name))
    ON CONFLICT ON CONSTRAINT channels_pkey DO UPDATE
    SET (version, oldest, modes) = (excluded.version, excluded.oldest, excluded.modes),
        counting = c.enabled AND (excluded.counting OR c.counting AND comparable);
END
$$;

CREATE FUNCTION profidb._is_complete(name text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN NOT EXISTS (SELECT FROM profidb.pending WHERE channel = name AND NOT outdated AND error IS NULL);

CREATE FUNCTION profidb._wanted_channels() RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ARRAY(SELECT name FROM profidb.channels WHERE enabled ORDER BY name);

-- The enabled channels that `overall` does not rank by yet.
CREATE FUNCTION profidb._waiting_channels() RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ARRAY(SELECT name FROM profidb.channels WHERE enabled AND NOT counting ORDER BY name);

-- Sets `counting` for the channels that have caught up, and names them. It locks no image, so no writer waits.
-- It has the owner's rights so as to see every tenant's pending pictures.
CREATE FUNCTION profidb._switch_channels() RETURNS text[]
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    switched text[];
BEGIN
    WITH complete AS (
        UPDATE profidb.channels SET counting = true
        WHERE enabled AND NOT counting AND profidb._is_complete(name) RETURNING name
    )
    SELECT ARRAY(SELECT name FROM complete ORDER BY name) INTO switched;
    UPDATE profidb.settings SET extractor_version = c.version
    FROM profidb.channels c
    WHERE c.name = 'drawing' AND c.version <> extractor_version
        AND NOT EXISTS (SELECT FROM profidb.pending WHERE channel = 'drawing' AND error IS NULL);
    RETURN switched;
END
$$;

CREATE FUNCTION profidb._set_channel(name text, wanted boolean) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
BEGIN
    IF NOT EXISTS (SELECT FROM profidb.channels c WHERE c.name = name) THEN
        PERFORM profidb._refuse('there is no channel %s; there are: %s',
            quote_nullable(name), (SELECT string_agg(c.name, ', ' ORDER BY c.name) FROM profidb.channels c));
    ELSIF name = 'drawing' AND NOT wanted THEN
        PERFORM profidb._refuse('the drawing channel is always on');
    END IF;
    UPDATE profidb.channels c SET enabled = wanted, counting = wanted AND profidb._is_complete(name)
    WHERE c.name = name AND c.enabled <> wanted;
    RETURN FOUND;
END
$$;

CREATE FUNCTION profidb.enable_channel(name text) RETURNS boolean
LANGUAGE sql
RETURN profidb._set_channel(name, true);
COMMENT ON FUNCTION profidb.enable_channel IS
    'Extract a channel from now on. It counts once a worker or `profidb reindex` has described the stored pictures.';

CREATE FUNCTION profidb.disable_channel(name text) RETURNS boolean
LANGUAGE sql
RETURN profidb._set_channel(name, false);
COMMENT ON FUNCTION profidb.disable_channel IS 'Stop extracting and ranking by a channel. What it has stored is kept.';

-- `pending` pictures lack the channel, `outdated` ones have an older version of it, and it could not describe `failed` ones.
CREATE FUNCTION profidb.channel_status()
RETURNS TABLE (name text, version integer, enabled boolean, counting boolean, pending bigint, outdated bigint, failed bigint)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT c.name, c.version, c.enabled, c.counting,
        count(p.image_id) FILTER (WHERE p.error IS NULL AND NOT p.outdated),
        count(p.image_id) FILTER (WHERE p.error IS NULL AND p.outdated),
        count(p.error)
    FROM profidb.channels c LEFT JOIN profidb.pending p ON p.channel = c.name
    GROUP BY c.name
    ORDER BY c.name <> 'drawing', c.name;
END;
COMMENT ON FUNCTION profidb.channel_status IS 'Each channel, with the pictures that it has yet to describe.';

SELECT profidb._allow('profidb.channels', readers => 'SELECT'),
       profidb._belongs_to('profidb.pending', writers => 'INSERT, UPDATE (outdated, error), DELETE'),
       profidb._allow('FUNCTION profidb._switch_channels', writers => 'EXECUTE');
