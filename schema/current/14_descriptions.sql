-- Descriptions, from JSON to rows and back.

CREATE FUNCTION profidb.extractor_version() RETURNS integer
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT extractor_version FROM profidb.settings);
COMMENT ON FUNCTION profidb.extractor_version IS 'The version of the extractor that made every stored description.';

CREATE FUNCTION profidb._check_version(version integer) RETURNS integer
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    stored integer := (SELECT extractor_version FROM profidb.settings);
BEGIN
    IF version IS NULL THEN
        RAISE 'not a description: it has no version' USING ERRCODE = 'invalid_parameter_value';
    ELSIF version <> stored THEN
        RAISE 'the description is of extractor version %, and the database holds version %: %', version, stored,
            CASE WHEN version > stored THEN 'run `profidb reindex`' ELSE 'upgrade profidb and describe the image again' END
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

-- Descriptions arrive as json, whose numbers go straight from text to vectors; jsonb would make numerics first.
CREATE FUNCTION profidb._write_descriptions(ids bigint[], descriptions json[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    wholes bigint;
BEGIN
    WITH given AS MATERIALIZED (
        SELECT batch.id, d.*
        FROM unnest(ids, descriptions) AS batch (id, description),
             json_to_record(batch.description) AS d (
                 version integer, width integer, height integer, supplied boolean,
                 signature jsonb, pcv text, objects json, parts json)
    ), described AS (
        INSERT INTO profidb.descriptions (image_id, version, width, height, supplied, signature, pcv)
        SELECT id, profidb._check_version(version), width, height, supplied, signature, pcv::vector FROM given
    ), labels AS (
        INSERT INTO profidb.classes (name, origin)
        SELECT DISTINCT jsonb_object_keys(signature), 'supplied' FROM given WHERE supplied
        ORDER BY 1
        ON CONFLICT DO NOTHING
    ), objects AS (
        INSERT INTO profidb.objects (image_id, number, hole, area, centroid, class, geometry, colour, outline, features)
        SELECT given.id, o.place - 1, o.hole, o.area, point(o.centroid[1], o.centroid[2]),
               o.class, o.geometry, o.colour, o.outline, o.features
        FROM given, ROWS FROM (json_to_recordset(given.objects) AS (
                 hole boolean, area real, centroid float8[], class text, geometry text, colour text,
                 outline real[], features real[])
             ) WITH ORDINALITY AS o (hole, area, centroid, class, geometry, colour, outline, features, place)
    ), parts AS (
        INSERT INTO profidb.parts
        SELECT part.*
        FROM given,
             json_array_elements(given.parts) WITH ORDINALITY AS p (fields, place),
             json_populate_record(NULL::profidb.parts,
                 -- Of two equal names the last counts, so a description cannot name another image.
                 concat(left(p.fields::text, -1), ',"key":null,"image_id":', given.id, ',"number":', p.place - 1, '}')::json
             ) AS part
        RETURNING number
    )
    SELECT count(*) INTO wholes FROM parts WHERE number = 0;

    IF wholes <> cardinality(ids) THEN
        RAISE 'not a description: it has no parts' USING ERRCODE = 'invalid_parameter_value';
    END IF;
END
$$;

CREATE FUNCTION profidb._description(image_id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET extra_float_digits = 1 AS $$
BEGIN
    RETURN (
        SELECT jsonb_build_object(
            'version', d.version, 'width', d.width, 'height', d.height, 'supplied', d.supplied,
            'signature', d.signature, 'pcv', d.pcv::real[],
            'objects', (
                SELECT coalesce(jsonb_agg(jsonb_build_object(
                    'class', o.class, 'geometry', o.geometry, 'outline', o.outline,
                    'centroid', ARRAY[o.centroid[0], o.centroid[1]], 'area', o.area, 'colour', o.colour,
                    'hole', o.hole, 'features', o.features) ORDER BY o.number), '[]')
                FROM profidb.objects o WHERE o.image_id = d.image_id),
            'parts', (
                SELECT jsonb_agg((
                    -- to_jsonb turns a vector into its text, which is itself a JSON array.
                    SELECT jsonb_object_agg(name, CASE WHEN jsonb_typeof(value) = 'string' AND name <> 'kind'
                                                       THEN (value #>> '{}')::jsonb ELSE value END)
                    FROM jsonb_each(to_jsonb(p) - '{image_id, number, key, shape_print, layout_print}'::text[]) AS field (name, value)
                ) ORDER BY p.number)
                FROM profidb.parts p WHERE p.image_id = d.image_id))
        FROM profidb.descriptions d WHERE d.image_id = _description.image_id);
END
$$;

CREATE FUNCTION profidb.description(key text) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    stored jsonb := (SELECT profidb._description(i.id) FROM profidb.images i WHERE i.key = description.key);
BEGIN
    IF stored IS NULL THEN
        PERFORM profidb._unknown_key(key);
    END IF;
    RETURN stored;
END
$$;
COMMENT ON FUNCTION profidb.description IS 'All that was extracted from a stored image, as search_by takes it.';
