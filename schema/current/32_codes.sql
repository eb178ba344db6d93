-- Nice classes, Vienna codes and US design codes. Stored metadata, filters, manifests and forms are all read by
-- _read_codes. It gives the codes even of a faulty text, since stored metadata is never refused.

-- "09; 35-37" gives 9, 35, 36 and 37. A trailing * is kept. A, B and 200 are the US classes for certification
-- and membership marks.
CREATE FUNCTION profidb._read_classes(plain text, OUT codes text[], OUT fault text)
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    -- Words go, and with them the numbers that are no Nice classes: the edition in "NCL(11) 09", and the
    -- American classes in "IC 009. US 021 023".
    numbers text := regexp_replace(regexp_replace(plain,
        'ncl *\([0-9 -]*\)|\mu\.?s\.? *(cl[a-z]*)?[.: ]*[0-9][0-9 ,]*|\mint(l|ernational)?\M'
            '|nice|class(es?)?|klassen?|clases?|n?cl|kl|ic|and|[第類类제류:"''{}\[\]]|\.0\M', ' ', 'g'),
        '(?<=[0-9]) *- *(?=[0-9])', '-', 'g');
    backwards boolean;
BEGIN
    SELECT array_agg(code ORDER BY length(code), code), bool_or(reversed) INTO codes, backwards
    FROM (
        SELECT upper(ltrim(hit[1], '0')), false
        FROM regexp_matches(numbers, CASE WHEN numbers ~ '[c-z]' THEN '[0-9]+\*?' ELSE '[0-9]+\*?|\m[ab]\M|^\*$' END, 'g') AS hit
        WHERE ltrim(hit[1], '0') <> ''
        UNION
        -- 9-12 is a range, and 9-12-25 a list.
        SELECT generate_series(span[1]::integer, greatest(span[1]::integer, span[2]::integer))::text, span[1]::integer > span[2]::integer
        FROM regexp_matches(numbers, '(?<![0-9-])0?([0-9]{1,2})-0?([0-9]{1,2})(?![0-9-])', 'g') AS span
    ) AS listed (code, reversed);

    IF codes IS NULL OR numbers !~ '^([0-9 ,;|+&/.*()-]|\m[ab]\M)*$' OR EXISTS (
        SELECT FROM regexp_matches(numbers, '[0-9]+', 'g') AS hit WHERE hit[1] !~ '^0*([1-9]|[1-3][0-9]|4[0-5]|200)$')
    THEN
        fault := 'Nice classes are numbers from 1 to 45, between commas or semicolons, as in 9, 42';
    ELSIF backwards OR numbers ~ '(?<![0-9])-|-(?![0-9])' THEN
        fault := 'a range runs from the lower class to the higher, as in 35-37';
    END IF;
END;
$$;

-- "a26.1.1, 270501" gives 26.01.01 and 27.05.01. A trailing * is kept, and since "26.1*" may mean
-- division 1 or divisions 10 to 19, it gives both.
CREATE FUNCTION profidb._design_codes(plain text) RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT regexp_replace(code, '\m([0-9])\M' || reading, '0\1', 'g')
    FROM regexp_matches(plain, '([0-9]+/[0-9]+/[0-9]+(?![0-9.])|[0-9]+(?:[.-][0-9]+){0,2})(\.?\*)?', 'g') AS hit,
        regexp_replace(translate(hit[1], '-/', '..'), '^([0-9]{1,2})([0-9]{2})([0-9]{2})$', '\1.\2.\3') AS dotted,
        concat(dotted, right(hit[2], 1)) AS code,
        unnest(CASE hit[2] WHEN '*' THEN ARRAY['', '(?!\*)'] ELSE ARRAY[''] END) AS reading;
END;

CREATE FUNCTION profidb._read_designs(field text, plain text, OUT codes text[], OUT fault text)
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    numbers text := regexp_replace(plain, '\m(and|cfe|vcl)\M( *\([0-9]*\))?|\ma(?= *[0-9])|["''{}\[\]]', ' ', 'g');
BEGIN
    codes := ARRAY(SELECT profidb._design_codes(numbers) UNION ALL SELECT '*' WHERE numbers = '*');
    IF codes = '{}' OR EXISTS (
        SELECT FROM regexp_split_to_table(numbers, '[ ,;|+&]+|(?<=\.[0-9]+)/(?=[0-9]+\.)') AS word
        WHERE word !~ ('^$|^\*$|^(0?[1-9]|[12][0-9])'
            '((\.[0-9]{1,2}(\.[0-9]{1,3})?)?\.?|[0-9]{4}|-[0-9]{1,2}-[0-9]{1,2}|/[0-9]{1,2}/[0-9]{1,2})\*?$'))
    THEN
        fault := format('a %s code is a category from 1 to 29, a division or a section, as in 26, 26.1 or 26.1.1',
            CASE field WHEN 'vienna' THEN 'Vienna' ELSE 'US design' END);
    ELSIF numbers ~ '\.[0-9].*[ ,;|+&][0-9]{1,2}\.?($|[ ,;|+&])' THEN
        fault := 'a lone number after a code may be a category or a section; write codes in full, and a category as 4.*';
    ELSIF numbers ~ '(?<![0-9.])[0-9]{1,2}( +|,[0-9]{1,2},)[0-9]{1,2}(?![0-9.])' THEN
        fault := 'this may be one code or several categories; write a code with dots, as in 26.1.1, '
            'and categories between semicolons';
    END IF;
    IF fault IS NULL THEN
        RETURN;
    END IF;
    -- What else it may mean: "26.1.1, 4" and "26.1.1-4" also give 26.01.04, and "26,1,1" gives 26.01.01.
    codes := codes || ARRAY(
        SELECT profidb._design_codes(hit[1] || number)
        FROM regexp_matches(
                numbers, '((?:[0-9]+\.){1,2})([0-9]+(?:[ ,;/+&-]+[0-9]{1,2}(?![0-9*]|\.[0-9]))+)', 'g') AS hit,
            unnest((profidb._read_classes(hit[2])).codes) AS number
        UNION
        SELECT profidb._design_codes(concat_ws('.', hit[1], hit[2], hit[3]))
        FROM regexp_matches(
            numbers, '(?<![0-9.])([0-9]{1,2})[, ] ?([0-9]{1,2})(?:[, ] ?([0-9]{1,2}))?(?![0-9.])', 'g') AS hit);
END;
$$;

CREATE FUNCTION profidb._read_codes(field text, typed text, OUT codes text[], OUT fault text)
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    most  CONSTANT integer := 5000;
    plain text := profidb._plain_digits(left(typed, most));
BEGIN
    IF plain IN ('', '-', 'n/a', 'na', 'none', 'null', 'nan', '[]') THEN
        NULL;
    ELSIF field = 'nice' THEN
        SELECT * INTO codes, fault FROM profidb._read_classes(plain);
    ELSE
        SELECT * INTO codes, fault FROM profidb._read_designs(field, plain);
    END IF;
    codes := coalesce(codes, '{}');
    fault := CASE WHEN length(typed) > most THEN format('it is longer than %s characters', most) ELSE fault END;
END;
$$;

-- Codes as they are stored: each once, and classes as numbers.
CREATE FUNCTION profidb._code_list(field text, codes text[]) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (
    SELECT coalesce(jsonb_agg(
        CASE WHEN field = 'nice' AND code ~ '^[0-9]+$' THEN code::jsonb ELSE to_jsonb(code) END ORDER BY place), '[]')
    FROM (SELECT code, min(place) FROM unnest(codes) WITH ORDINALITY AS c (code, place) GROUP BY code) AS c (code, place));

-- Codes that are typed to be stored. What a spreadsheet may have made of them is refused, never guessed.
CREATE FUNCTION profidb._read_cell(field text, cell text, OUT codes jsonb, OUT fault text)
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    retype CONSTANT text := '; format the column as text and type it again';
    plain text := profidb._plain_digits(left(cell, 100));
    read  record := profidb._read_codes(field, cell);
    -- A day and a month, perhaps with a short year: 9-12 and 09.12.25, but not 35-37 or 09.35.42.
    pair  integer[] := array_remove(regexp_match(plain, '^(\d\d?)-(\d\d?)$|^(\d\d?)[.-](\d\d?)[.-]\d\d$'), NULL);
BEGIN
    fault := CASE
        WHEN plain ~ '\d{4}-\d\d-\d\d|\d[./-]\d\d?[./-]\d{4}' OR field = 'vienna' AND plain ~ '^\d{5}$|^\d\d?([/-])\d\d?\1\d\d$'
            OR read.fault IS NOT NULL AND plain ~ '^\d\d?[-. ]+[a-z]{3}\M|^[a-z]{3}[-.] ?\d\d?$'
        THEN 'a spreadsheet seems to have made a date of them' || retype
        WHEN field = 'nice' AND least(pair[1], pair[2]) <= 12 AND greatest(pair[1], pair[2]) <= 31
        THEN 'this may be a date that a spreadsheet made; list numbers from 1 to 45 between commas, as in 9, 10, 11'
        WHEN field = 'nice' AND plain ~ '^\d+\.0*[1-9]\d*$'
        THEN 'a spreadsheet seems to have made one decimal number of them' || retype || ', as in 9, 42'
        WHEN field <> 'nice' AND plain ~ '^\d\d?(, ?\d\d?)+$'
        THEN 'this may be one code or several categories; write a code with dots, as in 26.1.1, and categories between semicolons'
        WHEN cell LIKE '%*%' THEN 'a * is for filters; write codes in full'
        ELSE read.fault END;
    IF fault IS NULL THEN
        codes := profidb._code_list(field, read.codes);
    ELSE
        fault := format('%s %L: %s',
            CASE field WHEN 'nice' THEN 'Nice classes' WHEN 'vienna' THEN 'Vienna codes' ELSE 'US design codes' END,
            left(cell, 100), fault);
    END IF;
END;
$$;

CREATE FUNCTION profidb.read_fields(typed jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    entry  record;
    cell   record;
    read   record;
    fields jsonb := '{}';
BEGIN
    FOR entry IN SELECT *, profidb._field(key) AS field FROM jsonb_each(typed) LOOP
        IF entry.value <> 'null' AND profidb._field_type(entry.field) IN ('classes', 'design') THEN
            FOR cell IN SELECT c.* FROM profidb._members(entry.value) AS m, profidb._read_cell(entry.field, profidb._value_text(m)) AS c LOOP
                IF cell.fault IS NOT NULL THEN
                    PERFORM profidb._refuse('%s', cell.fault);
                ELSIF cell.codes <> '[]' THEN
                    fields[entry.field] := profidb._code_list(entry.field, ARRAY(
                        SELECT jsonb_array_elements_text(coalesce(fields[entry.field], '[]') || cell.codes)));
                END IF;
            END LOOP;
            CONTINUE;
        ELSIF jsonb_typeof(entry.value) = 'string' AND profidb._field_type(entry.field) = 'date' THEN
            read := profidb._read_date(entry.value #>> '{}');
            IF read.doubt IS NOT NULL THEN
                PERFORM profidb._refuse('%s %L: %s', entry.key, entry.value #>> '{}', read.doubt);
            ELSIF upper(read.days) - lower(read.days) = 1 THEN
                entry.value := to_jsonb(profidb._iso(lower(read.days)));
            END IF;
        END IF;
        fields[CASE WHEN profidb._field_type(entry.field) IS NULL THEN entry.key ELSE entry.field END] := entry.value;
    END LOOP;
    RETURN fields;
END;
$$;
COMMENT ON FUNCTION profidb.read_fields IS 'Metadata as typed into a form, with its classes, codes and dates in their usual form.';

CREATE TABLE profidb.headings (
    field   text COLLATE "C",
    code    text COLLATE "C",
    heading text NOT NULL,
    CONSTRAINT headings_pkey PRIMARY KEY (field, code)
);
COMMENT ON TABLE profidb.headings IS 'The Vienna Classification, by WIPO, and the design search codes, by the USPTO.';
SELECT profidb._allow('profidb.headings', readers => 'SELECT');

DELETE FROM profidb.headings;  -- an upgrade brings today's lists
INSERT INTO profidb.headings
SELECT field, split_part(line, E'\t', 1), split_part(line, E'\t', 2)
FROM (VALUES ('vienna', :'codes/vienna.tsv'), ('us_design', :'codes/us_design.tsv')) AS lists (field, lines),
    string_to_table(lines, E'\n') AS line
WHERE line <> '';

CREATE FUNCTION profidb.code_heading(field text, code text) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN (
    SELECT h.heading
    FROM profidb.headings h, profidb._design_codes(profidb._plain_digits(code_heading.code)) AS whole
    WHERE h.field = profidb._field(code_heading.field) AND h.code IN (whole, left(whole, 5), left(whole, 2))
    ORDER BY h.code DESC
    LIMIT 1);
COMMENT ON FUNCTION profidb.code_heading IS 'The heading of a vienna or us_design code, or else of the nearest level above it.';

-- Words without the endings by which singular and plural differ: wolf and wolves both give wol.
CREATE FUNCTION profidb._singulars(words text) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY(
    SELECT regexp_replace(word[1], '(?<=..)(ves|ve|fe?s?|ies|ie|y|s*es?|s+)$', '')
    FROM regexp_matches(profidb._fold(words), '[a-z0-9]+', 'g') AS word);

CREATE FUNCTION profidb.find_codes(words text) RETURNS TABLE (field text, code text, heading text)
LANGUAGE sql STABLE STRICT PARALLEL SAFE
BEGIN ATOMIC
    SELECT h.field, h.code, h.heading
    FROM profidb.headings h, (SELECT profidb._singulars(words) OFFSET 0) AS typed (wanted)
    WHERE CASE WHEN strpos(profidb._fold(h.heading), wanted[1]) > 0 THEN profidb._singulars(h.heading) @> wanted END
    ORDER BY h.field DESC, h.code;
END;
COMMENT ON FUNCTION profidb.find_codes IS 'The Vienna and US design codes whose headings hold all the words.';
