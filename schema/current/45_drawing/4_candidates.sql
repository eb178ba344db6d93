-- Approximate candidates: each part of the query looks up its nearest in each HNSW index (a "probe"), and an image
-- ranks by its best part found (its "vote"). These functions run under the settings of profidb._search.

CREATE FUNCTION profidb._eligible_parts(fingerprint bigint, is_layout boolean, scope profidb._scope)
RETURNS SETOF profidb.parts
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT p.* FROM profidb._parts_with_vector(fingerprint, is_layout) AS p, profidb._admitted(p.image_id, scope);
END;

-- The vectors nearest to one part by one index, each with its squared distance and whether an eligible image has it.
CREATE FUNCTION profidb._nearest(q profidb.parts, index text, scope profidb._scope)
RETURNS TABLE (fingerprint bigint, squared double precision, eligible boolean)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT near.fingerprint, near.distance ^ 2, NOT (scope).narrowed
        OR EXISTS (SELECT FROM profidb._eligible_parts(near.fingerprint, index IN ('layout', 'subgraph'), scope) OFFSET 0)
    FROM (
        (SELECT v.fingerprint, v.upright <-> ((q).upright || '[0]'::halfvec)
         FROM profidb.vectors v WHERE index = 'upright' ORDER BY 2)
        UNION ALL
        (SELECT v.fingerprint, v.turned <-> ((q).turned || '[0]'::halfvec)
         FROM profidb.vectors v WHERE index = 'turned' ORDER BY 2)
        UNION ALL
        (SELECT v.fingerprint, v.layout <-> profidb._layout_vector(q)
         FROM profidb.vectors v WHERE index = 'layout' ORDER BY 2)
        UNION ALL
        (SELECT v.fingerprint, v.subgraph <-> profidb._layout_vector(q)
         FROM profidb.vectors v WHERE index = 'subgraph' ORDER BY 2)
        OFFSET 0
    ) AS near (fingerprint, distance);
END;

-- The `cutoff` is the evidence of the k-th best image so far: an image with less cannot enter the result.
-- This is the squared distance in an index beyond which a part with this bias finds less evidence than `cutoff`.
CREATE FUNCTION profidb._reach(index text, bias real, cutoff double precision) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN index IN ('layout', 'subgraph')
    -- Parts of one layout have much the same bias, so the other's is taken to be at most 4 above this one's.
    THEN exp(least((2 * bias + 4 + profidb._weight('layout_support') - cutoff) / profidb._weight('layout'), 50))
        - profidb._weight('layout_floor')
    -- 0.02 is for rounding.
    ELSE 127 ^ 2 * (1.02 + exp(least((bias + profidb._weight('usual_bias') - cutoff) / profidb._weight(index), 50))) END;

-- Up to `depth` eligible vectors that could give more evidence than `cutoff`, which is NULL until k images have some.
-- NULL if the scan gave up among images that are not eligible.
CREATE FUNCTION profidb._probe(
    q profidb.parts, index text, bias real, cutoff double precision, scope profidb._scope, depth integer)
RETURNS bigint[]
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    -- Searching the graph is most of the cost, so a part gets less of it the further its bias is below the cutoff.
    -- Among 100,000 drawings, parts with less headroom than `hopeless` gave 0.2% of the best ten.
    breadth   CONSTANT integer := 56;
    narrowest CONSTANT integer := 4;
    halving   CONSTANT real := 4;
    hopeless  CONSTANT real := -7;
    headroom real := bias - cutoff + CASE index WHEN 'upright' THEN 0 WHEN 'turned' THEN 1 ELSE -3 END;
    wanted   integer := CASE WHEN cutoff IS NULL THEN breadth + depth
        ELSE narrowest + (breadth + depth / 2) / (1 + 2 ^ least(greatest(1 - headroom / halving, -9), 9)) END;
    reach    double precision := CASE WHEN cutoff IS NOT NULL THEN profidb._reach(index, bias, cutoff) END;
    nearest  NO SCROLL CURSOR FOR SELECT * FROM profidb._nearest(q, index, scope);
    fingerprints bigint[] := '{}';
BEGIN
    IF headroom < hopeless THEN
        RETURN fingerprints;
    END IF;
    PERFORM set_config('hnsw.ef_search', least(wanted * (1 + scope.narrowed::integer), 1000)::text, true);
    FOR near IN nearest LOOP
        IF near.squared > reach OR cardinality(fingerprints) = depth THEN
            RETURN fingerprints;
        ELSIF near.eligible THEN
            fingerprints := fingerprints || near.fingerprint;
        END IF;
    END LOOP;
    RETURN CASE WHEN NOT scope.narrowed THEN fingerprints END;
END;
$$;

CREATE TYPE profidb._vote AS (image_id bigint, key text COLLATE "C", evidence double precision);

-- The images to score in full, or NULL if a probe gave up. The most promising probes go first, since what they find
-- raises the cutoff and so shortens the rest.
CREATE FUNCTION profidb._shortlist(query profidb._mark, ranking text, scope profidb._scope, k integer) RETURNS bigint[]
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    -- These and those of _probe give a top-ten overlap of 0.97 with an exact scan: `python -m benchmarks.scale`.
    spare   CONSTANT integer := 8;
    layouts CONSTANT integer := 200;  -- vectors shared among the query's parts when only layouts count
    depth   integer := k + greatest(spare, CASE ranking WHEN 'layout' THEN layouts / cardinality(query.parts) END);
    kept    integer := k + k / 4 + spare + 4;  -- images that are then scored on all their parts
    probe   record;
    fingerprints bigint[];
    votes   profidb._vote[] := '{}';
    cutoff  double precision;
BEGIN
    FOR probe IN
        SELECT q::profidb.parts AS q, index, bias, index IN ('layout', 'subgraph') AS is_layout
        FROM unnest(query.parts) AS q, LATERAL (VALUES
            ('upright', q.upright_bias), ('turned', q.turned_bias), ('layout', q.layout_bias), ('subgraph', q.layout_bias)
        ) AS indexes (index, bias)
        WHERE (index = 'layout' OR NOT profidb._is_subgraph(q::profidb.parts)) AND CASE
            WHEN index IN ('layout', 'subgraph') THEN ranking <> 'shape' AND q.spectrum IS NOT NULL
            ELSE ranking IN ('overall', 'shape') END
        ORDER BY q.kind = 'whole' AND index = 'upright' DESC, bias DESC, q.number, index
    LOOP
        -- A copy of the whole mark scores high whatever its biases, so the probe for one ignores the cutoff.
        fingerprints := profidb._probe(probe.q, probe.index, probe.bias,
            CASE WHEN (probe.q).kind <> 'whole' OR probe.index <> 'upright' THEN cutoff END,
            scope, depth * CASE WHEN probe.is_layout THEN 3 ELSE 1 END);  -- unlike a shape index, a layout index is not in order of evidence
        IF fingerprints IS NULL THEN
            RETURN NULL;
        -- HNSW can miss a vector, so an exact copy of the query is also looked up by its fingerprint.
        ELSIF (probe.q).kind = 'whole' AND probe.index = 'upright' THEN
            fingerprints := fingerprints || profidb._shape_fingerprint(probe.q);
        ELSIF (probe.q).kind = 'whole' AND probe.index = 'layout' THEN
            fingerprints := fingerprints || profidb._layout_fingerprint(probe.q);
        END IF;
        CONTINUE WHEN fingerprints = '{}';

        votes := ARRAY(
            SELECT (image_id, key, max(evidence))::profidb._vote
            FROM (
                SELECT * FROM unnest(votes)
                UNION ALL
                SELECT p.image_id, p.key, profidb._pair_evidence(probe.q, p::profidb.parts, ranking)
                FROM (SELECT DISTINCT unnest(fingerprints)) AS near (fingerprint), LATERAL (
                    SELECT * FROM profidb._eligible_parts(near.fingerprint, probe.is_layout, scope) LIMIT k) AS p
            ) AS cast_votes
            GROUP BY image_id, key
            ORDER BY max(evidence) DESC NULLS LAST, key
            LIMIT kept);
        IF ranking <> 'layout' THEN
            cutoff := (votes[k]).evidence - profidb._weight('signature');
        END IF;
    END LOOP;
    RETURN ARRAY(SELECT image_id FROM unnest(votes) WHERE (evidence < cutoff) IS NOT TRUE);
END;
$$;

-- False during a first big load, which drops them until it ends.
CREATE FUNCTION profidb._has_vector_indexes() RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN num_nulls(
    to_regclass('profidb.vectors_upright'), to_regclass('profidb.vectors_turned'),
    to_regclass('profidb.vectors_layout'), to_regclass('profidb.vectors_subgraph')) = 0;

CREATE FUNCTION profidb._drawing_candidates(query jsonb, mode text, scope profidb._scope, k integer) RETURNS bigint[]
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
AS $$
DECLARE
    mark    profidb._mark := profidb._given_mark(query);
    ranking text := profidb._ranking(mark, mode);
    ids     bigint[];
BEGIN
    -- No index knows classes, so `objects` scores all that pass its threshold.
    IF mode <> 'objects' AND profidb._has_vector_indexes() THEN
        ids := profidb._shortlist(mark, ranking, scope, k);
    END IF;
    IF cardinality(ids) >= k THEN
        RETURN ids;
    END IF;
    RETURN ARRAY(
        SELECT d.image_id FROM profidb.descriptions d, profidb._admitted(d.image_id, scope)
        WHERE scope.needs IS NULL OR d.signature @@ scope.needs);
END;
$$;
