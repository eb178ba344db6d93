-- The words channel, fourth part: finding the best marks by the index.

-- What a search ranks marks by. `as_read` is NULL in `words` mode, and otherwise says whether OCR gave the query.
CREATE FUNCTION profidb._word_merits(wording profidb._wording, as_read boolean, image bigint)
RETURNS TABLE (merit double precision)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT CASE WHEN as_read IS NULL THEN score
        ELSE profidb._words_weight(score, least(substance, (wording).substance), as_read AND was_read) END
    FROM (
        SELECT profidb._word_score(wording, w.spelling, w.sounds, w.substance, w.grams, w.energy) AS score,
            w.substance, w.was_read
        FROM profidb.words w WHERE w.image_id = image OFFSET 0
    ) AS scored;
END;

-- Each of the query's indexed grams votes for the `depth` marks that it is the largest share of.
-- Gives the `shortlist` marks with most votes, and all that tie with them.
CREATE FUNCTION profidb._word_votes(entries integer[], depth integer, shortlist integer) RETURNS TABLE (image_id bigint)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT held.image_id
    FROM unnest(entries) AS asked, LATERAL (
        SELECT i.image_id, i.entry FROM profidb.word_index i
        WHERE i.entry BETWEEN asked & ~255 AND asked | 255
        ORDER BY i.entry FETCH FIRST (depth) ROWS WITH TIES) AS held
    GROUP BY held.image_id
    ORDER BY sum((255 - asked % 256) * (255 - held.entry % 256) * sqrt(255 - held.entry % 256)) DESC
    FETCH FIRST (shortlist) ROWS WITH TIES;
END;

-- The index knows nothing of filters. If the kth eligible mark is 300th of all, the search is made again with the
-- effort that the best 300 take. Once that would cost more than scoring every eligible mark, they are all scored.
CREATE FUNCTION profidb._words_candidates(query jsonb, mode text, scope profidb._scope, k integer) RETURNS bigint[]
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
AS $$
DECLARE
    wording profidb._wording := profidb._wording(query ->> 'text');
    as_read boolean := CASE mode WHEN 'overall' THEN profidb._is_as_read(query) END;
    marks   real := (SELECT greatest(reltuples, 0) FROM pg_class WHERE oid = 'profidb.words'::regclass);
    wanted  integer := k + 1;  -- the mark that is searched by may be among them
    -- What OCR read weighs little in `overall` unless it matches closely, and close matches are easy to find.
    effort  real := CASE WHEN as_read THEN 0.25 ELSE 1 END;
    depth   integer;
    listed  integer;
    reached integer;
    ids     bigint[];
BEGIN
    IF wording.energy IS NULL THEN
        RETURN '{}';
    END IF;
    LOOP
        -- These give 0.98 of the exact top ten: `python -m benchmarks.words`.
        depth := least(effort * (150 + marks / 2500) * wanted, 1e9);
        -- A long query has more ways to be matched in part.
        listed := least(effort * (500 + 45 * wanted::real) * greatest(1, cardinality(wording.entries) / 11.0), 1e9);
        EXIT WHEN marks > 0 AND marks * k / wanted < 2.0 * listed;
        SELECT array_agg(best.image_id), (array_agg(best.place ORDER BY best.place))[k] INTO ids, reached
        FROM (
            SELECT ranked.image_id, ranked.place
            FROM (
                SELECT voted.image_id, rank() OVER (ORDER BY m.merit DESC) AS place
                FROM profidb._word_votes(wording.entries, depth, listed) AS voted,
                    profidb._word_merits(wording, as_read, voted.image_id) AS m
                ORDER BY m.merit DESC
                OFFSET 0
            ) AS ranked, profidb._admitted(ranked.image_id, scope)
            ORDER BY ranked.place FETCH FIRST (k) ROWS WITH TIES
        ) AS best;
        IF reached <= wanted THEN
            RETURN ids;
        END IF;
        EXIT WHEN reached IS NULL;
        wanted := 2.5 * reached;  -- looser matches are harder to find
    END LOOP;
    RETURN ARRAY(
        SELECT id FROM unnest(profidb._eligible(scope, NULL)) AS id, profidb._word_merits(wording, as_read, id) AS m
        ORDER BY m.merit DESC FETCH FIRST (k) ROWS WITH TIES);
END;
$$;

SELECT profidb._register_channel('words', 1);
