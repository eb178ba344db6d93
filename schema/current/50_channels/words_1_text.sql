-- The words channel, first part: from a text to the numbers that it is matched by.
-- Everything uses the collation "C", so that scores are the same in every locale.

CREATE TABLE profidb.letters (
    letter text COLLATE "C" PRIMARY KEY,
    latin  text COLLATE "C" NOT NULL
);
COMMENT ON TABLE profidb.letters IS 'How the letters of other alphabets are written in a-z. From AnyAscii (ISC licence).';

CREATE TABLE profidb.common_words (
    word   text COLLATE "C" PRIMARY KEY,
    weight real NOT NULL  -- a word that is not listed has 1
);
COMMENT ON TABLE profidb.common_words IS 'Words that count little in a mark. They are shipped, so scores do not move with the collection.';

DELETE FROM profidb.letters;
INSERT INTO profidb.letters
SELECT string_to_table(split_part(line, E'\t', 2), NULL), split_part(line, E'\t', 1)
FROM string_to_table(:'channels/words/data/letters.tsv', E'\n') AS line WHERE line <> '';

DELETE FROM profidb.common_words;
INSERT INTO profidb.common_words
SELECT split_part(line, E'\t', 1), split_part(line, E'\t', 2)::real / 100
FROM string_to_table(:'channels/words/data/common.tsv', E'\n') AS line WHERE line <> '';

SELECT profidb._allow('profidb.letters', readers => 'SELECT'), profidb._allow('profidb.common_words', readers => 'SELECT');

-- A text as words of a-z or of digits, with one space between them.
CREATE FUNCTION profidb._in_latin(given text) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    plain text COLLATE "C" := given;
BEGIN
    IF octet_length(plain) > length(plain) THEN
        -- Trade mark signs and apostrophes go first, since normalising would turn some into letters and spaces.
        plain := normalize(translate(plain, U&'\2122\2120\00B4\2018\2019\02BC', ''), NFKC);
        -- Chinese and Japanese put no space before their words for "company", "group" and "bank".
        plain := regexp_replace(plain, '株式会社|有限会社|(股份)?有限公司|公司|集[团團]|グループ|[银銀]行|航空|大[学學]|科技|国际|國際', ' \& ', 'g');
        SELECT string_agg(CASE WHEN ascii(sign) < 128 THEN sign ELSE coalesce(
            (SELECT latin FROM profidb.letters WHERE letter = sign),
            (SELECT string_agg(CASE WHEN ascii(part) < 128 THEN part
                ELSE coalesce((SELECT latin FROM profidb.letters WHERE letter = part), ' ') END, '' ORDER BY step)
             FROM string_to_table(normalize(sign, NFD), NULL) WITH ORDINALITY AS parts (part, step))) END, '' ORDER BY place)
        INTO plain FROM string_to_table(plain, NULL) WITH ORDINALITY AS signs (sign, place);
    END IF;
    plain := replace(translate(lower(plain), '''`', ''), '&', ' and ');
    IF plain ~ '^[a-z]+( [a-z][a-z]+)*$' THEN  -- most marks need no more
        RETURN plain;
    END IF;
    plain := btrim(regexp_replace(plain, '[^a-z0-9]+', ' ', 'g'));
    plain := regexp_replace(plain, '([a-z](?=[0-9])|[0-9](?=[a-z]))', '\1 ', 'g');
    -- Single letters in a row are one word: I.B.M.
    RETURN regexp_replace(plain, '\m([a-z]) (?=[a-z]\M)', '\1', 'g');
END;
$$;

-- Respells words so that those which sound alike in the main European languages come out the same.
-- In the result, c stands for the sounds of "sh" and "ch". No word comes out empty.
CREATE FUNCTION profidb._as_spoken(latin text) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    said text COLLATE "C" := ' ' || replace(latin, 'y', 'i') || ' ';
    pair text COLLATE "C";
BEGIN
    said := replace(replace(replace(replace(said, ' kn', ' n'), ' wr', ' r'), ' psi', ' si'), ' xe', ' ze');
    said := replace(replace(replace(replace(said, 'qu', 'kv'), 'x', 'ks'), 'ew', 'u'), 'ue', 'u');
    IF strpos(said, 'h') > 0 THEN
        said := replace(replace(replace(said, 'ph', 'f'), 'ight', 'it'), 'tech', 'tek');
        said := regexp_replace(said, 'ch([lnrt])', 'k\1', 'g');
        said := regexp_replace(regexp_replace(said, '[st]?ch|sh', 'C', 'g'), '([a-z])h', '\1', 'g');
    END IF;
    said := replace(replace(said, 'ce', 'se'), 'ci', 'si');
    IF strpos(said, 'r ') > 0 OR strpos(said, 're ') > 0 THEN
        said := regexp_replace(said, '([a-zC]{2})(er|re|or) ', '\1a ', 'g');
    END IF;
    said := replace(replace(replace(replace(said, 'ee', 'i'), 'ea', 'i'), 'ei', 'i'), 'ie', 'i');
    said := translate(replace(replace(said, 'oo', 'u'), 'ou', 'u'), 'cqwzC', 'kkvsc');
    IF strpos(said, 'e ') > 0 OR strpos(said, 'es ') > 0 THEN
        said := regexp_replace(said, '([a-z][a-z][^aeiou ])e(s? )', '\1\2', 'g');  -- a silent e
    END IF;
    -- Doubled letters are listed, since PostgreSQL takes minutes over a back reference in a long text.
    LOOP
        pair := regexp_substr(said, 'aa|bb|cc|dd|ee|ff|gg|hh|ii|jj|kk|ll|mm|nn|oo|pp|rr|ss|tt|uu|vv');
        EXIT WHEN pair IS NULL;
        said := replace(said, pair, left(pair, 1));
    END LOOP;
    RETURN btrim(said);
END;
$$;

CREATE TYPE profidb._wording AS (
    spelling  text COLLATE "C",  -- the letters alone: marks with the same spelling read the same
    sounds    text[] COLLATE "C",  -- said as one word, and word by word if that differs
    substance real,              -- the number of letters, those of common words counting little
    energy    real,              -- the squared length of `grams`
    grams     sparsevec,         -- the weight of each short run of letters, by its hash
    entries   integer[]          -- for the index: see _word_entry
);

CREATE FUNCTION profidb._gram(gram text) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (hashtext(gram COLLATE "C") & 4194303) + 1;

-- A gram with the share of a mark that it is, from 0 to 1. A gram's entries sort together, the largest share first.
CREATE FUNCTION profidb._word_entry(gram integer, share double precision) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN gram * 256 + 255 - (255 * least(share, 1))::integer;

-- The grams of some words, with their weights. A gram is a short run of letters or sounds, and `indexed` ones are
-- rare enough to find marks by. Together they measure much what an edit distance does, and a whole comparison is then
-- one inner product. The weights were chosen on real oppositions: docs/words.md.
CREATE FUNCTION profidb._word_grams(words text[], sounds text[], weights real[], characters text)
RETURNS TABLE (gram integer, weight integer, indexed boolean)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT profidb._gram(gram), max(weight)::integer, bool_or(indexed)
    FROM (
        SELECT
            unnest(ARRAY[
                CASE WHEN at < length(heard) - 1 THEN 'S' || substr(heard, at, 3) END,
                CASE WHEN at = 1 THEN 'E' || substr(seen, 2, 1) || substr(seen, length(seen) - 1, 1) END,
                CASE WHEN at <= 2 AND at < length(seam) - 1 THEN 'S' || substr(seam, at, 3) END,
                CASE WHEN at < length(heard) - 1 THEN 'L' || substr(heard, at + 1, 1) END,
                CASE WHEN at < length(seen) THEN 'W' || substr(seen, at, 2) END,
                CASE WHEN at < length(seen) - 1 THEN 'W' || substr(seen, at, 1) || substr(seen, at + 2, 1) END,
                CASE WHEN at <= 4 THEN chr(48 + at) || substr(seen, at + 1, 1) END,
                CASE WHEN at = 1 THEN 'V' || translate(heard, 'bcdfghjklmnprstv', '') END,
                CASE WHEN at < length(consonants) - 1 THEN 'C' || substr(consonants, at, 3) END]),
            unnest(ARRAY[
                100 * weight,       -- three sounds in a row
                100 * weight,       -- a word's first and last letters
                100 * seam_weight,  -- three sounds across a space
                100 * weight,       -- one sound
                130 * weight,       -- two letters in a row
                75 * weight,        -- the same with one between, so that a letter may be added or dropped
                55 * weight,        -- each of a word's first four letters, in its place
                115 * weight,       -- a word's vowels, which give its rhythm
                70 * weight]),      -- three consonants, by kind, for scripts and accents that change the vowels
            unnest('{t, t, t, f, f, f, f, f, f}'::boolean[])
        FROM (
            SELECT '^' || translate(words[n], 'cy', 'ki') || '$' AS seen, '^' || sounds[n] || '$' AS heard,
                '^' || translate(left(sounds[n], 1), 'eioupvfdgcjmr', 'aaaabbbtkssnl')
                    || translate(substr(sounds[n], 2), 'pvfdgcjmraeiou', 'bbbtkssnl') || '$' AS consonants,
                right(sounds[n], 2) || left(sounds[n + 1], 2) AS seam,
                weights[n]::double precision AS weight, least(weights[n], weights[n + 1])::double precision AS seam_weight
            FROM generate_series(1, cardinality(words)) AS n
            OFFSET 0  -- so that these are worked out once a word
        ) AS spelled, generate_series(1, greatest(length(seen), length(heard)) - 1) AS at
        UNION ALL
        SELECT 'H' || string_to_table(characters, NULL), 300, true
    ) AS found (gram, weight, indexed)
    WHERE gram IS NOT NULL
    GROUP BY 1;
END;

-- All that a text is matched by, or NULL if it has nothing but spaces.
CREATE FUNCTION profidb._wording(given text) RETURNS profidb._wording
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan
SET jit = off
AS $$
DECLARE
    later_words CONSTANT real := 0.9;  -- people attend most to how a mark begins
    latin      text COLLATE "C" := rtrim(left(profidb._in_latin(given), 3000));  -- one sign can stand for a sentence
    words      text[] COLLATE "C" := string_to_array(latin, ' ');
    joined     text COLLATE "C" := replace(latin, ' ', '');
    characters text COLLATE "C" := '';  -- those that say more than their sound
    sounds     text[] COLLATE "C";
    weights    real[];
    rarest     real := 0;
    result     profidb._wording;
BEGIN
    IF latin = '' THEN  -- a mark of symbols alone
        characters := regexp_replace(normalize(given, NFKC) COLLATE "C", '\s', '', 'g');
    ELSIF octet_length(given) > length(given) THEN
        characters := regexp_replace(normalize(given, NFKC) COLLATE "C", '[^\u3400-\u9fff]', '', 'g');
    END IF;
    result.spelling := joined || characters;
    IF (result.spelling <> '') IS NOT TRUE THEN
        RETURN NULL;
    END IF;

    -- The sound of the whole ignores spaces, and has digits as they are said: 7 UP is SEVENUP.
    IF joined ~ '[0-9]' THEN
        FOR digit IN 0 .. 9 LOOP
            joined := replace(joined, digit::text, ('{zero, one, too, three, for, five, six, seven, eight, nine}'::text[])[digit + 1]);
        END LOOP;
    END IF;
    sounds := string_to_array(profidb._as_spoken(CASE WHEN joined = latin THEN latin ELSE latin || ' ' || joined END), ' ');
    result.sounds := ARRAY[coalesce(sounds[cardinality(sounds)], characters)];
    sounds := sounds[:cardinality(words)];
    IF array_to_string(sounds, '') NOT IN ('', result.sounds[1]) THEN  -- NITE LITE is NIGHT LIGHT
        result.sounds[2] := array_to_string(sounds, '');
    END IF;

    result.substance := CASE WHEN latin = '' THEN length(characters) ELSE 0 END;
    FOR n IN 1 .. cardinality(words) LOOP
        weights[n] := coalesce((SELECT c.weight FROM profidb.common_words c WHERE c.word = words[n]), 1);
        result.substance := result.substance + length(words[n]) * weights[n] ^ 2;
        rarest := greatest(rarest, weights[n]);
    END LOOP;
    -- A mark of common words alone has nothing else to go by. A long word counts for less than its length.
    FOR n IN 1 .. cardinality(words) LOOP
        weights[n] := weights[n] / rarest * (5 / length(sounds[n])::real) ^ 0.1 * CASE n WHEN 1 THEN 1 ELSE later_words END;
    END LOOP;

    -- Whole numbers keep the inner products the same on every processor.
    SELECT ('{' || string_agg(g.gram::text || ':' || (g.weight / 4 + 1)::text, ',') || '}/4194304')::sparsevec,
        array_agg(g.gram * 256 + least(g.weight, 255)) FILTER (WHERE g.indexed)
    INTO result.grams, result.entries
    FROM profidb._word_grams(words, sounds, weights, characters) AS g;
    result.energy := inner_product(result.grams, result.grams);
    FOR n IN 1 .. cardinality(result.entries) LOOP
        result.entries[n] := profidb._word_entry(result.entries[n] / 256, result.entries[n] % 256 / 2 / sqrt(result.energy));
    END LOOP;
    FOR n IN 1 .. cardinality(result.sounds) LOOP
        result.entries := result.entries || profidb._word_entry(profidb._gram('=' || result.sounds[n]), 1);
    END LOOP;
    RETURN result;
END;
$$;
