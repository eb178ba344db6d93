-- Field names, text, numbers and dates as people type them. Stored metadata and filters both pass through
-- these functions, so that they meet however each was written.

CREATE FUNCTION profidb._refuse(reason text, VARIADIC details text[] DEFAULT '{}') RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RAISE invalid_parameter_value USING MESSAGE = format(reason, VARIADIC details);
END;
$$;

-- How the fields of an office's record are compared. NULL for any other field, which is compared exactly.
CREATE FUNCTION profidb._field_type(field text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN field IN ('office', 'words', 'owner', 'goods', 'kind', 'status', 'office_status', 'registration_number',
        'international_number') THEN 'text'
    WHEN field IN ('filed', 'priority', 'published', 'opposition_ends', 'registered', 'expires') THEN 'date'
    WHEN field = 'nice' THEN 'classes'
    WHEN field IN ('vienna', 'us_design') THEN 'design'
END;

-- Text cut to fit an index entry. A digest of the whole keeps different texts apart.
CREATE FUNCTION profidb._shortened(whole text, most integer) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN length(whole) <= most THEN whole
    ELSE left(whole, most) || encode(substring(sha256(convert_to(whole, 'UTF8')) FOR 15), 'base64')
END;

-- Manifests know the same names for columns of codes, in profidb/files/headings.py.
CREATE FUNCTION profidb._usual_name(name text) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    filler CONSTANT text := '(class(es?|i|ifications?|ificazione)?|clas(es?|ificaci.n)|(bild)?klass(en?|ifikation)'
        '|codes?|numbers?|n[or]|d[ei]|e?s|int(l|ernational)?|[0-9 _.()#:-])*';
    plain text := translate(lower(name COLLATE "C"), ' -', '__');
BEGIN
    IF profidb._field_type(plain) IS NOT NULL THEN
        RETURN plain;
    ELSIF plain !~ 'ni[cz]|ncl|int|vien|wien|vcl|cfe|design' THEN
        NULL;
    ELSIF plain ~ ('^(' || filler || '(vienn[ae]|viena|wien(er)?|vcl|cfe))+' || filler || '$') THEN
        RETURN 'vienna';
    ELSIF plain ~ ('^(' || filler || '(nice|nizz?a|ncl|int(l|ernational)?[_.]*class))+' || filler || '$') THEN
        RETURN 'nice';
    ELSIF plain ~ ('^(us(pto)?_*design(_*search)?|design_*search)' || filler || '$') THEN
        RETURN 'us_design';
    END IF;
    RETURN profidb._shortened(normalize(name), 200);
END;
$$;

-- The field that a name stands for: "Owner" is owner, and "Nizza-Klassen" is nice.
CREATE FUNCTION profidb._field(name text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN profidb._field_type(name) IS NOT NULL THEN name ELSE profidb._usual_name(name) END;

-- The letters are spelled out because lower() knows only those of the database's locale.
CREATE FUNCTION profidb._fold_unicode(typed text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$
DECLARE
    -- Apostrophes come first, since normalising makes a space of the accent that some filings use for one.
    folded text COLLATE "C" := lower(regexp_replace(
        normalize(regexp_replace(typed COLLATE "C", '[’‘´ʼ′]', '''', 'g'), NFKD), '[\u0300-\u036f]', '', 'g'));
BEGIN
    IF folded ~ '[\u00c6-\u0153\u018f\u0259\u1e9e]' THEN
        folded := translate(folded, 'ØøĐđÐðŁłĦħıƏÆŒÞẞ', 'ooddddllhhiəæœþß');
        folded := replace(replace(replace(replace(folded, 'æ', 'ae'), 'œ', 'oe'), 'þ', 'th'), 'ß', 'ss');
    END IF;
    IF folded ~ '[\u0391-\u0556]' THEN
        folded := translate(folded,
            'ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩςАБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯЂЄЅІЈЉЊЋЏҐҒҚҢҮҰҺӘӨԱԲԳԴԵԶԷԸԹԺԻԼԽԾԿՀՁՂՃՄՅՆՇՈՉՊՋՌՍՎՏՐՑՒՓՔՕՖ',
            'αβγδεζηθικλμνξοπρστυφχψωσабвгдежзиклмнопрстуфхцчшщъыьэюяђєѕіјљњћџґғқңүұһәөաբգդեզէըթժիլխծկհձղճմյնշոչպջռսվտրցւփքօֆ');
    END IF;
    RETURN normalize(folded);
END;
$$;

-- Text without case and accents.
CREATE FUNCTION profidb._fold(typed text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN octet_length(typed) = length(typed) THEN lower(typed COLLATE "C") ELSE profidb._fold_unicode(typed) END;

-- Full-width and Arabic digits, and the dashes and commas of other scripts, in ASCII.
CREATE FUNCTION profidb._plain_digits(typed text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN btrim(profidb._fold(translate(
    normalize(typed, NFKC),
    U&'\0660\0661\0662\0663\0664\0665\0666\0667\0668\0669\06F0\06F1\06F2\06F3\06F4\06F5\06F6\06F7\06F8\06F9'
        || U&'\2010\2013\2014\2212\301C~\3001\060C\30FB\0009\000A\000D',
    '01234567890123456789------,,,   ')));

-- A field's values: itself, or the members of a list.
CREATE FUNCTION profidb._members(given jsonb) RETURNS SETOF jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN jsonb_path_query(given, 'lax $[*]');

-- One value as text. 2020, 2020.0 and "2020" are the same.
CREATE FUNCTION profidb._value_text(member jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE jsonb_typeof(member) WHEN 'number' THEN trim_scale(member::numeric)::text ELSE member #>> '{}' END;

-- The number that a value is, or NULL. In a date field, 20200131 is a date.
CREATE FUNCTION profidb._number(field text, value text) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN value < ':' COLLATE "C" AND octet_length(value) <= 64 AND value COLLATE "C" ~ '^-?[0-9]+(\.[0-9]+)?$'
    AND (octet_length(value) <> 8 OR profidb._field_type(field) IS DISTINCT FROM 'date') THEN value::double precision END;

-- Whether a stored value begins with an ISO date. Those sort as text, so ranges of dates compare text.
CREATE FUNCTION profidb._is_date(value text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN value LIKE '____-__-__%' AND value >= '0' COLLATE "C" AND value < ':' COLLATE "C";

CREATE FUNCTION profidb._iso(day date) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN to_char(day::timestamp, 'YYYY-MM-DD');

-- The year, month or day that a text names. `doubt` says why a text that looks like a date cannot be taken as one.
CREATE FUNCTION profidb._read_date(typed text, OUT days daterange, OUT doubt text)
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    -- How the months begin in English, German, French, Spanish and Italian.
    months CONSTANT text[] := '{"{jan,ene,gen}", "{feb,fev}", "{mar,mrz}", "{apr,avr,abr}", "{may,mai,mag}", "{jun,juin,giu}",
        "{jul,juil,lug}", "{aug,aou,ago}", "{sep,set}", "{oct,okt,ott}", "{nov}", "{dec,dez,dic}"}';
    plain text := regexp_replace(regexp_replace(profidb._plain_digits(typed),
        '[t ]00:00[:.0]*(z|[+-][0-9:]+)?$|(?<=[0-9])(st|nd|rd|th|er)\M|\m(of|de|the)\M|[年月日년월일]', ' ', 'g'),
        '^([0-9]{4})([0-9]{2})([0-9]{2}) *$', '\1-\2-\3');
    hit   text[] := regexp_match(plain,
        '^ *([0-9]{1,4}|[a-z]+)(?:[ ,./-]+([0-9]{1,4}|[a-z]+))?(?:[ ,./-]+([0-9]{1,4}|[a-z]+))?[ .]*$');
    parts integer[] := '{}';  -- the numbers other than the year
    piece text;
    year integer;
    month integer;
    day integer;
BEGIN
    IF hit IS NULL OR length(typed) > 40 THEN
        RETURN;
    END IF;
    FOREACH piece IN ARRAY array_remove(hit, NULL) LOOP
        IF piece >= 'a' COLLATE "C" THEN
            month := (SELECT n FROM generate_series(1, 12) AS n WHERE month IS NULL AND piece ^@ ANY (months[n]::text[]));
            IF month IS NULL THEN
                RETURN;
            END IF;
        ELSIF length(piece) = 4 AND year IS NULL THEN
            year := piece::integer;
        ELSE
            parts := parts || piece::integer;
        END IF;
    END LOOP;

    IF year IS NULL THEN
        doubt := CASE WHEN hit[3] IS NOT NULL OR month IS NOT NULL THEN 'write the year in four digits, as in 2020-01-31' END;
        RETURN;
    ELSIF month IS NOT NULL THEN
        day := parts[1];
    ELSIF cardinality(parts) < 2 OR length(hit[1]) = 4 OR parts[2] > 12 THEN
        month := parts[1];
        day := parts[2];
    ELSIF parts[1] > 12 OR parts[1] = parts[2] OR plain LIKE '%.%.%' THEN  -- those who write dots put the day first
        day := parts[1];
        month := parts[2];
    ELSE
        doubt := format('the day and the month could be either way round; write %s-%s-%s or %1$s-%3$s-%2$s',
            year, to_char(parts[2], 'FM00'), to_char(parts[1], 'FM00'));
        RETURN;
    END IF;

    piece := concat_ws('-', to_char(year, 'FM0000'), coalesce(month, 1), coalesce(day, 1));
    IF year BETWEEN 1000 AND 9998 AND coalesce(month, 1) <= 12 AND pg_input_is_valid(piece, 'date') THEN
        days := daterange(piece::date, (piece::date + CASE
            WHEN month IS NULL THEN interval '1 year' WHEN day IS NULL THEN '1 month' ELSE '1 day' END)::date);
    ELSIF month IS NOT NULL THEN
        doubt := 'there is no such date';
    END IF;
END;
$$;
