-- The drawing channel: objects, parts, shape and layout. This file checks, writes and reads its rows.

-- A drawing in the form that scoring reads, from JSON or from the tables.
CREATE TYPE profidb._mark AS (
    parts     profidb.parts[],
    signature jsonb,
    pcv       vector,
    width     integer,
    height    integer
);

CREATE FUNCTION profidb._stored_mark(image bigint) RETURNS SETOF profidb._mark
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT ARRAY(SELECT p FROM profidb.parts p WHERE p.image_id = image), d.signature, d.pcv, d.width, d.height
    FROM profidb.descriptions d
    WHERE d.image_id = image;
END;

-- Its parts get image_id 0, which no stored image has.
CREATE FUNCTION profidb._given_mark(drawing jsonb) RETURNS profidb._mark
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
DECLARE
    header profidb.descriptions := jsonb_populate_record(NULL::profidb.descriptions, drawing);
BEGIN
    RETURN (
        ARRAY(
            SELECT jsonb_populate_record(NULL::profidb.parts, part || jsonb_build_object('image_id', 0, 'number', place - 1))
            FROM jsonb_array_elements(drawing -> 'parts') WITH ORDINALITY AS given (part, place)),
        header.signature, header.pcv, header.width, header.height);
END;
$$;

-- Why a drawing could break a search or match everything, or NULL. NaN fails every BETWEEN here.
CREATE FUNCTION profidb._mark_fault(mark profidb._mark) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
DECLARE
    most_parts CONSTANT integer := 1000;  -- well above what 32 pages give
    most_bias  CONSTANT real := 10;       -- extraction gives less than 7
BEGIN
    RETURN CASE
        WHEN coalesce(cardinality(mark.parts), 0) NOT BETWEEN 1 AND most_parts THEN format('it needs 1 to %s parts', most_parts)
        WHEN num_nulls(mark.signature, mark.pcv, mark.width, mark.height) > 0 OR least(mark.width, mark.height) < 1
            THEN 'it needs a signature, a pcv, a width and a height'
        WHEN mark.signature @@ 'strict $.type() != "object"
            || exists($.* ? (@.type() != "number" || @ < 0 || @ > 1e6 || @ != @.floor()))'
            OR mark.signature::text ~ '": [0-9]+\.'
            THEN 'its signature must give a whole number for each class'
        WHEN vector_dims(mark.pcv) <> 9 OR vector_norm(mark.pcv) > 1e4 THEN 'its pcv must be nine small numbers'
        WHEN EXISTS (
            SELECT FROM unnest(mark.parts) AS p
            WHERE num_nulls(p.kind, p.box, p.upright, p.turned) > 0 OR num_nulls(p.spectrum, p.pcv, p.sizing) NOT IN (0, 3))
            THEN 'a part lacks its kind, box or vectors'
        WHEN EXISTS (
            SELECT FROM unnest(mark.parts) AS p
            WHERE (p.share BETWEEN 0 AND 1
                AND p.upright_bias BETWEEN -1000 AND most_bias AND p.turned_bias BETWEEN -1000 AND most_bias
                AND p.layout_bias BETWEEN -1000 AND most_bias
                AND array_dims(p.box) = '[1:4]' AND 1e12 > ALL (p.box) AND -1e12 < ALL (p.box)
                AND greatest(l2_norm(p.upright), l2_norm(p.turned)) < 140
                AND coalesce(l2_norm(p.spectrum || p.pcv || p.sizing), 0) < 5000) IS NOT TRUE)
            THEN 'a part''s share, biases, box or vectors are out of range'
    END;
END;
$$;

CREATE FUNCTION profidb._drawing_check(given jsonb) RETURNS text
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
AS $$
BEGIN
    RETURN profidb._mark_fault(profidb._given_mark(given));
EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
    RETURN SQLERRM;
END;
$$;

CREATE FUNCTION profidb._drawing_write(ids bigint[], given json[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    redone bigint[] := ARRAY(SELECT image_id FROM profidb.parts WHERE image_id = ANY (ids) AND number = 0
                             UNION SELECT image_id FROM profidb.objects WHERE image_id = ANY (ids) AND number = 0);
    fault  text;
BEGIN
    IF redone <> '{}' THEN
        DELETE FROM profidb.parts WHERE image_id = ANY (redone);
        DELETE FROM profidb.objects WHERE image_id = ANY (redone);
        DELETE FROM profidb.descriptions WHERE image_id = ANY (redone);
    END IF;
    BEGIN
        WITH drawings AS MATERIALIZED (
            SELECT batch.id, profidb._check_version(d.version) AS version, d.supplied, d.objects, (
                ARRAY(
                    -- Appended, since JSON keeps the last of two equal names: a part cannot claim another image's id.
                    SELECT json_populate_record(NULL::profidb.parts, concat(
                        left(p.fields::text, -1), ',"key":null,"image_id":', batch.id, ',"number":', p.place - 1, '}')::json)
                    FROM json_array_elements(d.parts) WITH ORDINALITY AS p (fields, place)),
                d.signature, d.pcv::vector, d.width, d.height)::profidb._mark AS mark
            FROM unnest(ids, given) AS batch (id, description),
                 json_to_record(batch.description) AS d (
                     version integer, width integer, height integer, supplied boolean,
                     signature jsonb, pcv text, objects json, parts json)
        ), checked AS MATERIALIZED (
            SELECT min(profidb._mark_fault(mark)) AS fault FROM drawings
        ), sound AS (
            SELECT * FROM drawings WHERE (SELECT checked.fault IS NULL FROM checked)
        ), described AS (
            INSERT INTO profidb.descriptions (image_id, version, width, height, supplied, signature, pcv)
            SELECT id, version, (mark).width, (mark).height, supplied, (mark).signature, (mark).pcv FROM sound
        ), objects AS (
            INSERT INTO profidb.objects (image_id, number, hole, area, centroid, class, geometry, colour, outline, features)
            SELECT sound.id, o.place - 1, o.hole, o.area, point(o.centroid[1], o.centroid[2]),
                   o.class, o.geometry, o.colour, o.outline, o.features
            FROM sound, ROWS FROM (json_to_recordset(sound.objects) AS (
                     hole boolean, area real, centroid float8[], class text, geometry text, colour text,
                     outline real[], features real[])
                 ) WITH ORDINALITY AS o (hole, area, centroid, class, geometry, colour, outline, features, place)
        ), parts AS (
            INSERT INTO profidb.parts SELECT part.* FROM sound, unnest((mark).parts) AS part
        )
        SELECT checked.fault INTO fault FROM checked;
    EXCEPTION WHEN data_exception OR not_null_violation THEN
        fault := SQLERRM;
    END;
    IF fault IS NOT NULL THEN
        PERFORM profidb._refuse('malformed description: %s', fault);
    END IF;

    INSERT INTO profidb.classes (name, origin)
    SELECT DISTINCT jsonb_object_keys(signature), 'supplied' FROM profidb.descriptions WHERE image_id = ANY (ids) AND supplied
    ORDER BY 1
    ON CONFLICT DO NOTHING;
END
$$;

-- What ranking needs. Vectors stay in their text form, which is the quickest to read back.
CREATE FUNCTION profidb._drawing_read(image bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET extra_float_digits = 1 AS $$
BEGIN
    RETURN (
        SELECT jsonb_build_object(
            'version', d.version, 'width', d.width, 'height', d.height, 'supplied', d.supplied,
            'signature', d.signature, 'pcv', d.pcv::real[],
            'parts', ARRAY(
                SELECT to_jsonb(p) - '{image_id, number, key, shape_fingerprint, layout_fingerprint}'::text[]
                FROM profidb.parts p WHERE p.image_id = image ORDER BY p.number))
        FROM profidb.descriptions d WHERE d.image_id = image);
END
$$;

CREATE FUNCTION profidb._stored_objects(image bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET extra_float_digits = 1 AS $$
BEGIN
    RETURN to_jsonb(ARRAY(
        SELECT jsonb_build_object(
            'class', o.class, 'geometry', o.geometry, 'outline', o.outline, 'centroid', ARRAY[o.centroid[0], o.centroid[1]],
            'area', o.area, 'colour', o.colour, 'hole', o.hole, 'features', o.features)
        FROM profidb.objects o WHERE o.image_id = image ORDER BY o.number));
END
$$;

-- The drawing as `profidb describe` prints it.
CREATE FUNCTION profidb._drawing_description(image bigint) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT drawing || jsonb_build_object('objects', profidb._stored_objects(image), 'parts', ARRAY(
        -- A vector's text is itself a JSON array.
        SELECT (SELECT jsonb_object_agg(name, CASE WHEN jsonb_typeof(value) = 'string' AND name <> 'kind'
                                                   THEN (value #>> '{}')::jsonb ELSE value END)
                FROM jsonb_each(part) AS field (name, value))
        FROM jsonb_array_elements(drawing -> 'parts') AS part))
    FROM profidb._drawing_read(image) AS drawing;
END;

-- The objects and size of an image whose objects are the user's own, else NULL. A damaged image no longer says
-- whether they are, so they are kept if it has no pixels or if any has a label.
CREATE FUNCTION profidb._supplied_objects(image bigint) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT jsonb_build_object('supplied', true, 'objects', profidb._stored_objects(image), 'width', d.width, 'height', d.height)
    FROM (SELECT) AS one LEFT JOIN profidb.descriptions d ON d.image_id = image
    WHERE coalesce(d.supplied, NOT EXISTS (SELECT FROM profidb.originals WHERE image_id = image) OR EXISTS (
        SELECT FROM profidb.objects o
        WHERE o.image_id = image AND o.class <> o.geometry
            AND NOT EXISTS (SELECT FROM profidb.classes c WHERE c.name = o.class AND c.origin = 'taught')));
END;
