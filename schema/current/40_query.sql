-- A description in the form that scoring reads, from JSON or from the tables.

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
CREATE FUNCTION profidb._given_mark(description jsonb) RETURNS profidb._mark
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
AS $$
DECLARE
    most_parts CONSTANT integer := 1000;  -- well above what 32 pages give
    header     profidb.descriptions;
    parts      profidb.parts[];
    fault      text;
BEGIN
    IF (description @@ 'strict $.version.type() == "number" && $.version >= 0 && $.version < 1e9') IS NOT TRUE THEN
        PERFORM profidb._refuse('not a description: expected the JSON object that `profidb describe` prints');
    END IF;
    -- First, because another extractor's vectors may have other sizes.
    PERFORM profidb._check_version((description -> 'version')::integer);

    BEGIN
        header := jsonb_populate_record(header, description);
        IF jsonb_array_length(description -> 'parts') <= most_parts THEN
            parts := ARRAY(
                SELECT jsonb_populate_record(
                    jsonb_populate_record(NULL::profidb.parts, part),
                    jsonb_build_object('image_id', 0, 'number', place - 1))
                FROM jsonb_array_elements(description -> 'parts') WITH ORDINALITY AS given (part, place));
        END IF;
    EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
        fault := SQLERRM;
    END;

    fault := coalesce(fault, CASE
        WHEN coalesce(cardinality(parts), 0) = 0 THEN format('it needs 1 to %s parts', most_parts)
        WHEN num_nulls(header.signature, header.pcv, header.width, header.height) > 0
            THEN 'it needs a signature, a pcv, a width and a height'
        WHEN header.signature @@ 'strict $.type() != "object"
            || exists($.* ? (@.type() != "number" || @ < 0 || @ > 1e6 || @ != @.floor()))'
            THEN 'its signature must give a whole number for each class'
        WHEN EXISTS (
            SELECT FROM unnest(parts) AS p
            WHERE num_nulls(p.kind, p.box, p.upright, p.turned) > 0
                OR num_nulls(p.spectrum, p.pcv, p.sizing) NOT IN (0, 3)
                OR (p.share BETWEEN 0 AND 1) IS NOT TRUE
                OR (abs(p.upright_bias) + abs(p.turned_bias) + abs(p.layout_bias) < 'Infinity') IS NOT TRUE)
            THEN 'a part lacks its kind, box, share, vectors or biases'
    END);
    IF fault IS NOT NULL THEN
        PERFORM profidb._refuse('malformed description: %s', fault);
    END IF;
    RETURN (parts, header.signature, header.pcv, header.width, header.height);
END;
$$;

-- The kinds of evidence that a mode uses for this query. A mark of one or two objects has no layout, so
-- `layout` goes by its shape, and `objects` by its classes alone.
CREATE FUNCTION profidb._ranking(query profidb._mark, mode text) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF (mode IN ('overall', 'layout', 'shape', 'objects')) IS NOT TRUE THEN
        PERFORM profidb._refuse('mode must be overall, layout, shape or objects, not %s', quote_nullable(mode));
    ELSIF mode IN ('layout', 'objects') THEN
        IF NOT EXISTS (SELECT FROM unnest(query.parts) AS p WHERE p.spectrum IS NOT NULL) THEN
            RETURN CASE mode WHEN 'layout' THEN 'shape' ELSE 'classes' END;
        END IF;
    END IF;
    RETURN mode;
END;
$$;
