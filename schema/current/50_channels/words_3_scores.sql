-- The words channel, third part: scores and reasons.

-- From 0 to 1. Dividing more by the shorter text's energy than by the longer's favours a name inside another.
CREATE FUNCTION profidb._word_overlap(grams sparsevec, energy real, other_grams sparsevec, other_energy real)
RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN least(1, inner_product(grams, other_grams)
    / (least(energy, other_energy)::double precision ^ 0.55 * greatest(energy, other_energy)::double precision ^ 0.45));

-- Marks that read the same come first, then those that sound the same, then the rest. Where one holds all of the
-- other, and that is more than three letters or a common word, a low overlap is raised: MYACMESHOP, ACME.
-- The curve gives 0.2 to the overlap that one pair of unrelated names in a thousand reaches.
CREATE FUNCTION profidb._word_score(
    query profidb._wording, spelling text, sounds text[], substance real, grams sparsevec, energy real)
RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN spelling = (query).spelling THEN 1
    WHEN sounds && (query).sounds THEN 0.94 + 0.05 * profidb._word_overlap((query).grams, (query).energy, grams, energy)
    ELSE 0.95 / (1 + exp(11 * (0.55 - CASE
        WHEN (query).substance >= 4 AND strpos(spelling, (query).spelling) > 0
            OR substance >= 4 AND strpos((query).spelling, spelling) > 0
        THEN greatest(profidb._word_overlap((query).grams, (query).energy, grams, energy),
            0.34 + 0.53 * profidb._word_overlap((query).grams, (query).energy, grams, energy))
        ELSE profidb._word_overlap((query).grams, (query).energy, grams, energy) END))) END;

-- What the words count for in `overall`. Two or three letters, or common words alone, agree by chance more often.
-- Lettering that was read from both pictures counts less, since the other channels have seen it too.
CREATE FUNCTION profidb._words_weight(score double precision, substance real, both_read boolean) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN score * least(1, 0.5 + substance / 8) * CASE WHEN both_read THEN 0.5 * score ELSE 0.96 END;

-- Corrected words count as stated ones do.
CREATE FUNCTION profidb._is_as_read(given jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN given -> 'read' IS NOT DISTINCT FROM given -> 'text';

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
    as_read  boolean := profidb._is_as_read(query);
    wording  profidb._wording := profidb._wording(ours);
    given    profidb._wording := CASE WHEN other IS NOT NULL THEN profidb._wording(other ->> 'text') END;
BEGIN
    IF wording.energy IS NULL THEN
        RETURN;
    END IF;
    RETURN QUERY
    SELECT s.id, s.score, profidb._words_weight(s.score, least(s.substance, wording.substance), as_read AND s.was_read),
        CASE WHEN explained THEN jsonb_build_object('query', ours, 'match', s.text, 'reason',
            profidb._words_reason(ours, s.text, s.spelling = wording.spelling, s.sounds && wording.sounds, s.score)) END
    FROM (
        SELECT m.id, m.text, m.was_read, m.substance, m.spelling, m.sounds,
            profidb._word_score(wording, m.spelling, m.sounds, m.substance, m.grams, m.energy) AS score
        FROM (
            SELECT w.image_id, w.text, w.was_read, w.substance, w.spelling, w.sounds, w.grams, w.energy
            FROM profidb.words w WHERE other IS NULL AND w.image_id = ANY (ids)
            UNION ALL
            SELECT 0, other ->> 'text', profidb._is_as_read(other),
                given.substance, given.spelling, given.sounds, given.grams, given.energy
            WHERE given.energy IS NOT NULL
        ) AS m (id, text, was_read, substance, spelling, sounds, grams, energy)
        OFFSET 0
    ) AS s;
END;
$$;
