-- The words channel, third part: scores, reasons and candidates.

-- From 0 to 1. Dividing more by the shorter text's energy than by the longer's favours a name inside another.
CREATE FUNCTION profidb._word_overlap(grams sparsevec, energy real, other_grams sparsevec, other_energy real)
RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN least(1, inner_product(grams, other_grams)
    / (least(energy, other_energy)::double precision ^ 0.6 * greatest(energy, other_energy)::double precision ^ 0.4));

-- Marks that read the same come first, then those that sound the same, then the rest.
-- The curve gives 0.5 to the overlap that one pair of unrelated names in a thousand reaches.
CREATE FUNCTION profidb._word_score(query profidb._wording, spelling text, sound text, grams sparsevec, energy real)
RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN spelling = (query).spelling THEN 1
    WHEN sound = (query).sound THEN 0.94 + 0.05 * profidb._word_overlap((query).grams, (query).energy, grams, energy)
    ELSE 0.95 / (1 + exp(11 * (0.56 - profidb._word_overlap((query).grams, (query).energy, grams, energy)))) END;

-- What the words count for in `overall`. Two or three letters, or common words alone, agree by chance more often.
-- Lettering that was read from both pictures counts less, since the other channels have seen it too.
CREATE FUNCTION profidb._words_weight(score double precision, substance real, both_read boolean) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN score * least(1, 0.5 + substance / 8) * CASE WHEN both_read THEN 0.5 * score ELSE 0.9 END;

CREATE FUNCTION profidb._words_reason(ours text, theirs text, same_spelling boolean, same_sound boolean, score double precision)
RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    our_words   text;
    their_words text;
    shared      text;
BEGIN
    IF same_spelling THEN
        RETURN 'both read ' || theirs;
    ELSIF same_sound THEN
        RETURN format('%s and %s sound alike', ours, theirs);
    ELSIF score < 0.2 THEN
        RETURN 'the words have little in common';
    END IF;
    our_words := profidb._in_latin(ours);
    their_words := profidb._in_latin(theirs);
    IF our_words <> '' AND strpos(replace(their_words, ' ', ''), replace(our_words, ' ', '')) > 0 THEN
        RETURN format('%s contains %s', theirs, ours);
    ELSIF their_words <> '' AND strpos(replace(our_words, ' ', ''), replace(their_words, ' ', '')) > 0 THEN
        RETURN format('%s contains %s', ours, theirs);
    END IF;
    SELECT string_agg(upper(part), ' ' ORDER BY place) INTO shared
    FROM string_to_table(our_words, ' ') WITH ORDINALITY AS parts (part, place)
    WHERE length(part) > 2 AND part = ANY (string_to_array(their_words, ' '))
        AND NOT EXISTS (SELECT FROM profidb.common_words WHERE word = part COLLATE "C");
    RETURN format('%s and %s ', ours, theirs) || CASE WHEN shared IS NOT NULL THEN 'share ' || shared
        WHEN score < 0.5 THEN 'are somewhat alike in spelling or sound' ELSE 'are alike in spelling or sound' END;
END;
$$;

CREATE FUNCTION profidb._words_scores(query jsonb, mode text, ids bigint[], other jsonb, explained boolean)
RETURNS TABLE (image_id bigint, score double precision, weight double precision, evidence jsonb)
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    ours     text := query ->> 'text';
    unstated boolean := query ? 'read';
    wording  profidb._wording := profidb._wording(ours);
    given    profidb._wording := CASE WHEN other IS NOT NULL THEN profidb._wording(other ->> 'text') END;
BEGIN
    IF wording.energy IS NULL THEN
        RETURN;
    END IF;
    RETURN QUERY
    SELECT s.id, s.score, profidb._words_weight(s.score, least(s.substance, wording.substance), unstated AND s.was_read),
        CASE WHEN explained THEN jsonb_build_object('query', ours, 'match', s.text, 'reason',
            profidb._words_reason(ours, s.text, s.spelling = wording.spelling, s.sound = wording.sound, s.score)) END
    FROM (
        SELECT m.id, m.text, m.was_read, m.substance, m.spelling, m.sound,
            profidb._word_score(wording, m.spelling, m.sound, m.grams, m.energy) AS score
        FROM (
            SELECT w.image_id, w.text, NOT w.stated, w.substance, w.spelling, w.sound, w.grams, w.energy
            FROM profidb.words w WHERE other IS NULL AND w.image_id = ANY (ids)
            UNION ALL
            SELECT 0, other ->> 'text', other ? 'read', given.substance, given.spelling, given.sound, given.grams, given.energy
            WHERE given.energy IS NOT NULL
        ) AS m (id, text, was_read, substance, spelling, sound, grams, energy)
        OFFSET 0
    ) AS s;
END;
$$;

-- Each of the query's indexed grams votes for the `depth` marks that it is the largest share of.
-- The `shortlist` eligible marks with most votes are scored. Gives the best k, and all that tie with them.
CREATE FUNCTION profidb._word_probe(wording profidb._wording, scope profidb._scope, k integer, depth integer, shortlist integer)
RETURNS TABLE (image_id bigint, score double precision)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT w.image_id, profidb._word_score(wording, w.spelling, w.sound, w.grams, w.energy)
    FROM (
        SELECT voted.image_id
        FROM (
            SELECT held.image_id, sum((255 - asked % 256) * (255 - held.entry % 256)) AS votes
            FROM unnest((wording).entries) AS asked, LATERAL (
                SELECT i.image_id, i.entry FROM profidb.word_index i
                WHERE i.entry BETWEEN asked & ~255 AND asked | 255
                ORDER BY i.entry FETCH FIRST (depth) ROWS WITH TIES) AS held
            GROUP BY held.image_id
            ORDER BY votes DESC
            OFFSET 0
        ) AS voted, profidb._admitted(voted.image_id, scope)
        ORDER BY voted.votes DESC FETCH FIRST (shortlist) ROWS WITH TIES
    ) AS listed, LATERAL (SELECT * FROM profidb.words WHERE words.image_id = listed.image_id OFFSET 0) AS w
    ORDER BY 2 DESC FETCH FIRST (k) ROWS WITH TIES;
END;

CREATE FUNCTION profidb._words_candidates(query jsonb, mode text, scope profidb._scope, k integer) RETURNS bigint[]
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
AS $$
DECLARE
    wording profidb._wording := profidb._wording(query ->> 'text');
    ids     bigint[];
BEGIN
    IF wording.energy IS NULL THEN
        RETURN '{}';
    END IF;
    ids := ARRAY(SELECT p.image_id FROM profidb._word_probe(wording, scope, k, 2000 + 20 * k, 600 + 10 * k) AS p);
    IF cardinality(ids) >= k THEN
        RETURN ids;
    END IF;
    RETURN ARRAY(
        SELECT w.image_id FROM profidb.words w, profidb._admitted(w.image_id, scope)
        ORDER BY profidb._word_score(wording, w.spelling, w.sound, w.grams, w.energy) DESC FETCH FIRST (k) ROWS WITH TIES);
END;
$$;

SELECT profidb._register_channel('words', 1);
