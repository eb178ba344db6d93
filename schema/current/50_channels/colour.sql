-- The colour channel. A palette is spread over a grid of colours, so that one inner product compares two of them.

CREATE TABLE profidb.colours (
    image_id bigint PRIMARY KEY REFERENCES profidb.images ON DELETE CASCADE,
    peak     smallint NOT NULL,  -- the cell of the grid that has most of the mark
    alone    boolean NOT NULL,   -- the mark is only a field of colour
    cells    sparsevec STORAGE MAIN NOT NULL,
    palette  jsonb NOT NULL
);
-- B-trees, since a large share of any register is plain black, and equal vectors trap a scan of HNSW.
CREATE INDEX colours_peak ON profidb.colours (peak);
CREATE INDEX colours_fields ON profidb.colours (peak) WHERE alone;
COMMENT ON TABLE profidb.colours IS 'The colours of each picture.';

SELECT profidb._belongs_to('profidb.colours');

-- '#rrggbb' in Björn Ottosson's Oklab, where equal steps look about equally large. The hue is in degrees.
CREATE FUNCTION profidb._oklab(colour text, OUT lightness double precision, OUT chroma double precision, OUT hue double precision)
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    rgb double precision[];
    l double precision;
    m double precision;
    s double precision;
    a double precision;
    b double precision;
BEGIN
    FOR n IN 1 .. 3 LOOP
        rgb[n] := get_byte(decode(substr(colour, 2), 'hex'), n - 1) / 255::double precision;
        rgb[n] := CASE WHEN rgb[n] <= 0.04045 THEN rgb[n] / 12.92 ELSE ((rgb[n] + 0.055) / 1.055) ^ 2.4 END;
    END LOOP;
    l := cbrt(0.4122215 * rgb[1] + 0.5363325 * rgb[2] + 0.0514460 * rgb[3]);
    m := cbrt(0.2119035 * rgb[1] + 0.6806995 * rgb[2] + 0.1073970 * rgb[3]);
    s := cbrt(0.0883025 * rgb[1] + 0.2817188 * rgb[2] + 0.6299787 * rgb[3]);
    a := 1.9779985 * l - 2.4285922 * m + 0.4505937 * s;
    b := 0.0259040 * l + 0.7827718 * m - 0.8086758 * s;
    lightness := 0.2104543 * l + 0.7936178 * m - 0.0040720 * s;
    chroma := sqrt(a * a + b * b);
    hue := atan2d(-b, -a) + 180;
END;
$$;

-- The grid has 9 cells a side. Colours one cell apart, such as red and orange, score about 0.5.
-- All blacks are one, and strong colours lie closer together than Oklab has them, as they do to the eye.
-- A share counts by its root, so that a small accent is not lost. Whole numbers give the same score on every processor.
CREATE FUNCTION profidb._colour_cells(palette jsonb) RETURNS TABLE (cells sparsevec, peak smallint)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT ('{' || string_agg(cell::text || ':' || amount::text, ',') || '}/729')::sparsevec,
        (array_agg(cell ORDER BY amount DESC, cell))[1]::smallint
    FROM (
        SELECT 1 + 81 * i + 9 * j + k AS cell,
            sum(400 * root * exp(-1.3 * ((i - x) ^ 2 + (j - y) ^ 2 + (k - z) ^ 2)))::integer AS amount
        FROM (
            SELECT sqrt(share) AS root, 6 * greatest(lightness, 0.25) AS x,
                4 + 2.3 * ln(1 + chroma / 0.1) * cosd(hue) AS y, 4 + 2.3 * ln(1 + chroma / 0.1) * sind(hue) AS z
            FROM jsonb_to_recordset(palette) AS listed (colour text, share double precision), profidb._oklab(colour)
            OFFSET 0
        ) AS placed,
            unnest(ARRAY[-1, 0, 1]) AS di, unnest(ARRAY[-1, 0, 1]) AS dj, unnest(ARRAY[-1, 0, 1]) AS dk,
            LATERAL (SELECT x::integer + di, y::integer + dj, z::integer + dk) AS around (i, j, k)
        GROUP BY 1
    ) AS spread
    WHERE amount >= 8;
END;

CREATE FUNCTION profidb._colour_name(colour text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT CASE
        WHEN chroma < 0.035 THEN CASE WHEN lightness < 0.36 THEN 'black' WHEN lightness < 0.92 THEN 'grey' ELSE 'white' END
        WHEN hue BETWEEN 37 AND 95 AND lightness < 0.6 THEN 'brown'
        WHEN hue BETWEEN 37 AND 110 AND chroma < 0.08 THEN 'beige'
        WHEN hue NOT BETWEEN 37 AND 335 THEN CASE WHEN lightness > 0.72 OR hue NOT BETWEEN 8 AND 335 AND lightness > 0.55 THEN 'pink' ELSE 'red' END
        WHEN hue < 78 THEN 'orange'
        WHEN hue < 115 AND lightness > 0.68 THEN 'yellow'
        WHEN hue < 175 THEN 'green'
        WHEN hue < 215 THEN 'turquoise'
        WHEN hue < 285 THEN 'blue'
        ELSE 'purple' END
    FROM profidb._oklab(colour);
END;

-- Names the colours that make up a tenth or more of both marks.
CREATE FUNCTION profidb._colour_reason(ours jsonb, theirs jsonb, score double precision) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT CASE
        WHEN score < 0.3 THEN 'the colours differ'
        WHEN names IS NULL THEN 'the colours are close'
        WHEN score >= 0.8 THEN 'both are ' || names
        ELSE 'both have ' || names END
    FROM (
        SELECT regexp_replace(string_agg(name, ', ' ORDER BY total DESC, name), ', (\w+)$', ' and \1') AS names
        FROM (
            SELECT profidb._colour_name(colour) AS name, sum(share) AS total
            FROM (VALUES (true, ours), (false, theirs)) AS marks (is_ours, palette),
                jsonb_to_recordset(palette) AS listed (colour text, share double precision)
            GROUP BY 1
            HAVING sum(share) FILTER (WHERE is_ours) >= 0.1 AND sum(share) FILTER (WHERE NOT is_ours) >= 0.1
        ) AS shared
    ) AS named;
END;

CREATE FUNCTION profidb._colour_check(given jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN (given @@ 'strict $.palette.size() >= 1 && $.palette.size() <= 16') IS NOT TRUE THEN 'its palette needs 1 to 16 colours'
    WHEN jsonb_typeof(given -> 'alone') <> 'boolean' THEN '"alone" must be true or false'
    WHEN jsonb_array_length(given -> 'palette') <> jsonb_array_length(jsonb_path_query_array(given,
        'strict $.palette[*] ? (@.colour like_regex "^#[0-9a-fA-F]{6}$" && @.share >= 0.01 && @.share <= 1)'))
        THEN 'each entry of its palette needs a colour, as #rrggbb, and a share from 0.01 to 1'
END;

CREATE FUNCTION profidb._colour_write(ids bigint[], descriptions json[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
    DELETE FROM profidb.colours WHERE image_id = ANY (ids);
    INSERT INTO profidb.colours (image_id, peak, alone, cells, palette)
    SELECT id, spread.peak, coalesce(given.alone, false), spread.cells, given.palette
    FROM unnest(ids, descriptions) AS listed (id, fields), json_to_record(fields) AS given (palette jsonb, alone boolean),
        profidb._colour_cells(given.palette) AS spread;
END;
$$;

CREATE FUNCTION profidb._colour_read(image bigint) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT jsonb_build_object('palette', c.palette, 'alone', c.alone) FROM profidb.colours c WHERE c.image_id = image);

-- In `overall`, colour counts only where one of the marks is a field of colour. Between two logos it would put
-- strangers in the same colours above a recoloured copy. `ceilings` in profidb/channels/colour.py repeats the factors.
CREATE FUNCTION profidb._colour_weight(score double precision, alone boolean, other_alone boolean) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN score * score * CASE WHEN alone AND other_alone THEN 0.9 WHEN alone OR other_alone THEN 0.25 ELSE 0 END;

CREATE FUNCTION profidb._colour_scores(query jsonb, mode text, ids bigint[], other jsonb, explained boolean)
RETURNS TABLE (image_id bigint, score double precision, weight double precision, evidence jsonb)
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan
SET jit = off
AS $$
DECLARE
    ours     sparsevec := (SELECT cells FROM profidb._colour_cells(query -> 'palette'));
    is_field boolean := query @> '{"alone": true}';
BEGIN
    RETURN QUERY
    SELECT s.id, s.score, profidb._colour_weight(s.score, is_field, s.alone),
        CASE WHEN explained THEN jsonb_build_object('query', query -> 'palette', 'match', s.palette,
            'reason', profidb._colour_reason(query -> 'palette', s.palette, s.score)) END
    FROM (
        SELECT c.image_id, 1 - cosine_distance(ours, c.cells), c.alone, c.palette
        FROM profidb.colours c WHERE other IS NULL AND c.image_id = ANY (ids)
        UNION ALL
        SELECT 0, 1 - cosine_distance(ours, cells), other @> '{"alone": true}', other -> 'palette'
        FROM profidb._colour_cells(other -> 'palette') WHERE other IS NOT NULL
        OFFSET 0
    ) AS s (id, score, alone, palette);
END;
$$;

-- The k closest eligible marks among those with one of the `peaks`. Ties go by key, as in the results.
CREATE FUNCTION profidb._closest_colours(ours sparsevec, peaks smallint[], scope profidb._scope, k integer)
RETURNS TABLE (image_id bigint, distance double precision)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT near.image_id, near.distance
    FROM (
        SELECT c.image_id, cosine_distance(ours, c.cells) AS distance FROM profidb.colours c WHERE c.peak = ANY (peaks)
        ORDER BY 2 OFFSET 0
    ) AS near, profidb._admitted(near.image_id, scope)
    ORDER BY near.distance, (SELECT i.key FROM profidb.images i WHERE i.id = near.image_id)
    LIMIT k;
END;

-- Exact. The marks that share the query's peak set a distance to beat. A mark with another peak has at least as much
-- there as at the query's, which for unit vectors puts it at least (the query's drop between the two) / sqrt(2) away.
CREATE FUNCTION profidb._colour_candidates(query jsonb, mode text, scope profidb._scope, k integer) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    ours    sparsevec;
    peak    smallint;
    amounts real[];
    ids     bigint[] := '{}';
    to_beat double precision;
BEGIN
    SELECT spread.cells, spread.peak INTO ours, peak FROM profidb._colour_cells(query -> 'palette') AS spread;
    IF mode = 'overall' THEN
        ids := ARRAY(
            SELECT c.image_id FROM profidb.colours c, profidb._admitted(c.image_id, scope)
            WHERE c.alone AND cosine_distance(ours, c.cells) < 1
            ORDER BY cosine_distance(ours, c.cells) FETCH FIRST (k) ROWS WITH TIES);
        IF NOT query @> '{"alone": true}' THEN
            RETURN ids;
        END IF;
    END IF;
    SELECT ids || array_agg(image_id), CASE WHEN count(*) = k THEN max(distance) ELSE 1 END INTO ids, to_beat
    FROM profidb._closest_colours(ours, ARRAY[peak], scope, k);
    amounts := l2_normalize(ours)::vector::real[];
    RETURN ids || ARRAY(
        SELECT image_id FROM profidb._closest_colours(ours, ARRAY(
            SELECT cell::smallint FROM generate_subscripts(amounts, 1) AS cell
            WHERE cell <> peak AND amounts[peak] - amounts[cell] <= 2 * sqrt(to_beat) + 1e-3), scope, k));
END;
$$;

SELECT profidb._register_channel('colour', 1);
