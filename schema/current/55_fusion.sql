-- Fusion: from each channel's score to one. Nothing here knows a channel by name.
-- A `query` is {channel: its part of a description}, as _by_channel gives it.

-- The part of a query that a mode ranks by. In `overall` that is the channels with `counting` set. A query that has
-- none of them, such as typed words during a first reindex, uses the enabled channels that it does have.
CREATE FUNCTION profidb._ranked_channels(query jsonb, mode text) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    channel profidb.channels;
    used    jsonb;
BEGIN
    IF mode = 'overall' THEN
        SELECT coalesce(jsonb_object_agg(name, query -> name) FILTER (WHERE counting), jsonb_object_agg(name, query -> name))
        INTO used FROM profidb.channels WHERE enabled AND query ? name;
        IF used IS NOT NULL OR query = '{}' THEN
            RETURN coalesce(used, '{}');
        END IF;
    END IF;
    SELECT * INTO channel FROM profidb.channels WHERE mode = ANY (modes) OR mode = 'overall' AND query ? name LIMIT 1;
    IF NOT FOUND THEN
        PERFORM profidb._refuse('mode must be overall, %s, not %s',
            (SELECT string_agg(array_to_string(modes, ', '), ', ' ORDER BY name) FROM profidb.channels), quote_nullable(mode));
    ELSIF NOT channel.enabled THEN
        PERFORM profidb._refuse('the %s channel is off in this database: `profidb channels enable %1$s`', channel.name);
    END IF;
    RETURN CASE WHEN query ? channel.name
        THEN jsonb_build_object(channel.name, query -> channel.name) ELSE '{}' END;
END
$$;

CREATE FUNCTION profidb._channel_scores(query jsonb, mode text, ids bigint[], other jsonb, explained boolean)
RETURNS TABLE (channel text, image_id bigint, score double precision, weight double precision, evidence jsonb)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    given record;
BEGIN
    FOR given IN SELECT * FROM jsonb_each(query) WHERE other IS NULL OR other ? key LOOP
        RETURN QUERY EXECUTE format('SELECT $1, * FROM profidb.%I($2, $3, $4, $5, $6)', '_' || given.key || '_scores')
        USING given.key, given.value, mode, ids, other -> given.key, explained;
    END LOOP;
END
$$;

-- `overall` is 1 - product(1 - weight): the chance that at least one of several independent signs is right.
-- Gives the scores of the stored images `ids` or, if `other` is given, of that query as image 0.
-- An image that shares no channel with the query has no row.
CREATE FUNCTION profidb._fused(query jsonb, mode text, ids bigint[], other jsonb, explained boolean)
RETURNS TABLE (image_id bigint, score double precision, evidence jsonb)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    supporting CONSTANT double precision := 0.2;  -- a second channel is named in the reason from this weight on
BEGIN
    RETURN QUERY
    SELECT s.image_id,
        CASE WHEN mode <> 'overall' THEN max(s.score)
             WHEN count(*) = 1 THEN max(s.weight)
             -- In a fixed order, so that rounding is the same in every plan.
             ELSE 1 - exp(sum(ln(greatest(1 - s.weight, 1e-12)) ORDER BY s.channel)) END,
        CASE WHEN explained THEN jsonb_build_object(
            'channel', min(s.channel) FILTER (WHERE s.place = 1),
            'reason', string_agg(s.evidence ->> 'reason', '; ' ORDER BY s.place) FILTER (WHERE s.place = 1 OR s.weight >= supporting),
            'channels', jsonb_object_agg(s.channel, s.evidence || jsonb_build_object(
                'score', round(s.score::numeric, 4), 'weight', round(s.weight::numeric, 4))) FILTER (WHERE explained)) END
    FROM (
        SELECT c.*, row_number() OVER (PARTITION BY c.image_id ORDER BY c.weight DESC, c.channel) AS place
        FROM profidb._channel_scores(query, mode, ids, other, explained) AS c
    ) AS s
    GROUP BY s.image_id;
END
$$;

-- Evidence as users get it. The drawing's regions and measures stand at the top, where programs look for them.
CREATE FUNCTION profidb._public_evidence(evidence jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN evidence IS NULL THEN '{"channel": null, "reason": "the marks have nothing that can be compared", "channels": {}}'
    WHEN evidence #> '{channels, drawing}' IS NULL THEN evidence
    ELSE (evidence #> '{channels, drawing}') - '{score, weight}'::text[] || jsonb_set(evidence, '{channels, drawing}',
        jsonb_build_object('score', evidence #> '{channels, drawing, score}', 'weight', evidence #> '{channels, drawing, weight}',
            'reason', evidence #> '{channels, drawing, reason}')) END;

CREATE FUNCTION profidb.compare(a jsonb, b jsonb, mode text DEFAULT 'overall')
RETURNS TABLE (score double precision, evidence jsonb)
LANGUAGE plpgsql STABLE ROWS 1
SET search_path FROM CURRENT
SET jit = off
AS $$
BEGIN
    SELECT f.score, f.evidence INTO score, evidence
    FROM profidb._fused(profidb._ranked_channels(profidb._check_description(a), mode), mode, NULL, profidb._check_description(b), true) AS f;
    RETURN QUERY SELECT coalesce(score, 0), profidb._public_evidence(evidence);
END;
$$;
COMMENT ON FUNCTION profidb.compare IS
    'The score and evidence that description b would get in a search by description a.';

-- Those of the given images that reach `minimum`. Evidence is built only for them.
CREATE FUNCTION profidb._score_images(
    description jsonb, ids bigint[], mode text DEFAULT 'overall', minimum double precision DEFAULT 0)
RETURNS TABLE (image_id bigint, score double precision, evidence jsonb)
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET jit = off
AS $$
DECLARE
    query   jsonb := profidb._ranked_channels(profidb._check_description(description), mode);
    reached bigint[] := CASE WHEN minimum <= 0 THEN ids ELSE ARRAY(
        SELECT f.image_id FROM profidb._fused(query, mode, ids, NULL, false) AS f WHERE f.score >= minimum) END;
BEGIN
    IF reached <> '{}' THEN
        RETURN QUERY
        SELECT id, coalesce(f.score, 0), profidb._public_evidence(f.evidence)
        FROM unnest(reached) AS id LEFT JOIN profidb._fused(query, mode, reached, NULL, true) AS f ON f.image_id = id;
    END IF;
END;
$$;
