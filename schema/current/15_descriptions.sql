-- Descriptions, from JSON to rows and back. The drawing's fields are at the top of a description, and each other
-- channel has an entry under "channels".

CREATE FUNCTION profidb.extractor_version() RETURNS integer
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT extractor_version FROM profidb.settings);
COMMENT ON FUNCTION profidb.extractor_version IS 'The version of the oldest drawing descriptions that may still be stored.';

CREATE FUNCTION profidb._check_version(version integer, channel text = 'drawing') RETURNS integer
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    known profidb.channels := (SELECT c FROM profidb.channels c WHERE c.name = channel);
BEGIN
    IF known.name IS NULL THEN
        RAISE 'the description has the channel %, which this database does not know: run `profidb migrate`',
            quote_literal(channel) USING ERRCODE = 'PD002';
    ELSIF version IS NULL THEN
        PERFORM profidb._refuse('not a description: it has no version');
    ELSIF version NOT BETWEEN known.oldest AND known.version THEN
        RAISE 'the description is of % version %, and the database holds version %: %',
            CASE channel WHEN 'drawing' THEN 'extractor' ELSE channel END, version, known.version,
            CASE WHEN version > known.version THEN 'run `profidb migrate`'
                 ELSE 'upgrade profidb and describe the image again' END
            USING ERRCODE = 'PD002';
    END IF;
    RETURN version;
END
$$;

CREATE FUNCTION profidb._unknown_key(key text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RAISE 'no image has the key %', quote_nullable(key) USING ERRCODE = 'PD001';
END
$$;

-- {channel: its part of the description}
CREATE FUNCTION profidb._by_channel(description jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF (description @@ 'strict $.type() == "object"') IS NOT TRUE
        OR NOT description ?| '{version, channels, like}' OR jsonb_typeof(description -> 'channels') <> 'object'
    THEN
        PERFORM profidb._refuse('not a description: expected the JSON object that `profidb describe` prints');
    END IF;
    RETURN coalesce(description -> 'channels', '{}') - 'drawing' || CASE
        WHEN description ?| '{version, parts}' THEN jsonb_build_object('drawing', description - '{channels, objects}'::text[])
        ELSE '{}' END;
END
$$;

-- The one check of a channel's part, for whatever is stored, searched with or watched.
CREATE FUNCTION profidb._check_channel(channel text, given jsonb) RETURNS void
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    fault text;
BEGIN
    IF (given @@ 'strict $.version.type() == "number" && $.version >= 0 && $.version < 1e9') IS NOT TRUE THEN
        PERFORM profidb._refuse('not a description: its %s has no version', channel);
    END IF;
    -- First, because another version's vectors may have other sizes.
    PERFORM profidb._check_version((given -> 'version')::integer, channel);
    EXECUTE format('SELECT profidb.%I($1)', '_' || channel || '_check') INTO fault USING given;
    IF fault IS NOT NULL THEN
        PERFORM profidb._refuse('malformed description: %s', fault);
    END IF;
END
$$;

-- Refuses a faulty description, and otherwise gives {channel: its part}.
CREATE FUNCTION profidb._check_description(description jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    given jsonb := profidb._by_channel(description);
BEGIN
    PERFORM profidb._check_channel(key, value) FROM jsonb_each(given);
    RETURN given;
END
$$;

-- The enabled channels that a description lacks, or has in an older version.
CREATE FUNCTION profidb._lacks(description jsonb) RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ARRAY(
    SELECT c.name FROM profidb._by_channel(description) AS given, profidb.channels c
    WHERE c.enabled AND given -> c.name -> 'version' IS DISTINCT FROM to_jsonb(c.version) ORDER BY c.name);

-- Writes the channels that the descriptions hold, and gives the version of each, or why it failed.
-- They arrive as json, whose numbers go straight from text to vectors; jsonb would make numerics first.
CREATE FUNCTION profidb._write_channels(ids bigint[], descriptions json[])
RETURNS TABLE (image_id bigint, channel text, version integer, error text)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    batch record;
BEGIN
    FOR batch IN
        SELECT part.channel, part.error,
            array_agg(given.id) AS ids, array_agg(part.fields) AS fields, array_agg(part.version) AS versions
        FROM unnest(ids, descriptions) AS given (id, description),
            json_to_record(given.description) AS top (version json, parts json, channels json, failed json),
            LATERAL (
                SELECT 'drawing', given.description, top.version, NULL WHERE num_nonnulls(top.version, top.parts) > 0
                UNION ALL
                SELECT key, value, value -> 'version', NULL FROM json_each(top.channels) WHERE key <> 'drawing'
                UNION ALL
                SELECT key, NULL, NULL, value FROM json_each_text(top.failed) WHERE key IN (SELECT name FROM profidb.channels)
            ) AS part (channel, fields, version, error)
        GROUP BY 1, 2
    LOOP
        IF batch.error IS NOT NULL THEN
            RETURN QUERY SELECT unnest(batch.ids), batch.channel, NULL::integer, batch.error;
            CONTINUE;
        -- _drawing_write does its own checking, so that the long outlines are parsed only once.
        ELSIF batch.channel <> 'drawing' THEN
            PERFORM profidb._check_channel(batch.channel, fields::jsonb) FROM unnest(batch.fields) AS fields;
        END IF;
        EXECUTE format('SELECT profidb.%I($1, $2)', '_' || batch.channel || '_write') USING batch.ids, batch.fields;
        RETURN QUERY
        SELECT w.id, batch.channel, w.number::jsonb::integer, NULL FROM unnest(batch.ids, batch.versions) AS w (id, number);
    END LOOP;
END
$$;

-- For new images, whose originals are already in place. What a picture's description lacks becomes pending.
CREATE FUNCTION profidb._write_descriptions(ids bigint[], descriptions json[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
    WITH written AS MATERIALIZED (SELECT * FROM profidb._write_channels(ids, descriptions))
    INSERT INTO profidb.pending (image_id, channel, outdated, error)
    SELECT image_id, channel, max(version) IS NOT NULL, max(error)
    FROM (
        SELECT * FROM written
        UNION ALL
        SELECT o.image_id, unnest(ARRAY(SELECT name FROM profidb.channels)), NULL, NULL
        FROM profidb.originals o WHERE o.image_id = ANY (ids)
    ) AS listed
    GROUP BY image_id, channel
    HAVING max(version) IS DISTINCT FROM (SELECT c.version FROM profidb.channels c WHERE c.name = channel)
    ON CONFLICT DO NOTHING;
END
$$;

-- {channel: what it holds of a stored image}, for the named channels.
CREATE FUNCTION profidb._stored_channels(image bigint, names text[]) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    channel profidb.channels;
    fields  jsonb;
    stored  jsonb := '{}';
BEGIN
    FOR channel IN SELECT * FROM profidb.channels WHERE name = ANY (names) LOOP
        EXECUTE format('SELECT profidb.%I($1)', '_' || channel.name || '_read') INTO fields USING image;
        IF fields IS NOT NULL THEN
            stored := stored || jsonb_build_object(channel.name, jsonb_build_object('version', channel.version) || fields);
        END IF;
    END LOOP;
    RETURN stored;
END
$$;

CREATE FUNCTION profidb._description(image_id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    drawing jsonb := profidb._drawing_description(image_id);
    others  jsonb := profidb._stored_channels(image_id, array_remove(profidb._wanted_channels(), 'drawing'));
BEGIN
    RETURN CASE WHEN drawing IS NOT NULL AND others = '{}' THEN drawing
        ELSE coalesce(drawing, '{}') || jsonb_build_object('channels', others) END;
END
$$;

CREATE FUNCTION profidb._image_id(key text) RETURNS bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET enable_seqscan = off AS $$
DECLARE
    image bigint := (SELECT i.id FROM profidb.images i WHERE i.key = _image_id.key COLLATE "C");
BEGIN
    IF image IS NULL THEN
        PERFORM profidb._unknown_key(key);
    END IF;
    RETURN image;
END
$$;

CREATE FUNCTION profidb.description(key text) RETURNS jsonb
LANGUAGE sql STABLE
RETURN profidb._description(profidb._image_id(key));
COMMENT ON FUNCTION profidb.description IS 'All that was extracted from a stored image, as search_by takes it.';
