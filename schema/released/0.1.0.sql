BEGIN;

-- Runs before every install or upgrade, in the same transaction.

DO $$
DECLARE
    pgvector record;
BEGIN
    IF current_setting('server_version_num')::integer < 160000 THEN
        RAISE 'profidb needs PostgreSQL 16 or later, and this server is %', current_setting('server_version')
            USING ERRCODE = 'feature_not_supported';
    END IF;
    IF current_setting('server_encoding') <> 'UTF8' THEN
        RAISE 'profidb needs a UTF8 database, and this one is %', current_setting('server_encoding')
            USING ERRCODE = 'feature_not_supported';
    END IF;

    IF NOT EXISTS (SELECT FROM pg_catalog.pg_extension WHERE extname = 'vector') THEN
        IF NOT EXISTS (SELECT FROM pg_catalog.pg_available_extensions WHERE name = 'vector') THEN
            RAISE 'profidb needs pgvector 0.8 or later, which is not installed on this server'
                USING ERRCODE = 'feature_not_supported';
        END IF;
        BEGIN
            CREATE EXTENSION vector;
        EXCEPTION WHEN insufficient_privilege THEN
            RAISE 'profidb needs pgvector: have an administrator run CREATE EXTENSION vector in this database'
                USING ERRCODE = 'insufficient_privilege';
        END;
    END IF;

    SELECT extversion AS version, extnamespace AS schema INTO pgvector
    FROM pg_catalog.pg_extension WHERE extname = 'vector';
    IF string_to_array(substring(pgvector.version FROM '^\d+\.\d+'), '.')::integer[] < '{0,8}' THEN
        RAISE 'profidb needs pgvector 0.8 or later, and this database has %: '
              'install a newer one and run ALTER EXTENSION vector UPDATE', pgvector.version
            USING ERRCODE = 'feature_not_supported';
    END IF;
    IF NOT has_schema_privilege(pgvector.schema, 'USAGE') THEN
        RAISE 'role % needs USAGE on schema %, which holds pgvector', current_user, pgvector.schema::regnamespace
            USING ERRCODE = 'insufficient_privilege';
    END IF;

    -- Not IF NOT EXISTS, which asks for the right to create schemas even when this one was made for us.
    IF to_regnamespace('profidb') IS NULL THEN
        CREATE SCHEMA profidb;
    END IF;

    -- Functions keep this path (SET search_path FROM CURRENT), so the caller's never matters.
    PERFORM set_config('search_path', format('pg_catalog, %s, pg_temp', pgvector.schema::regnamespace), true);
END
$$;

CREATE TABLE profidb.revision (
    version_num VARCHAR(32) NOT NULL, 
    CONSTRAINT revision_pkc PRIMARY KEY (version_num)
);

-- Running upgrade  -> 0.1.0

-- What is stored. Every row of an image is keyed by its id, so that they can be sharded together.

CREATE TABLE profidb.settings (
    extractor_version integer PRIMARY KEY
);
CREATE UNIQUE INDEX settings_one_row ON profidb.settings ((true));

CREATE TABLE profidb.images (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key        text COLLATE "C" NOT NULL UNIQUE,
    metadata   jsonb NOT NULL DEFAULT '{}' CHECK (jsonb_typeof(metadata) = 'object'),
    digest     bytea NOT NULL,
    added_at   timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE profidb.images IS 'The indexed images. Row-level security put here covers all that belongs to them.';
COMMENT ON COLUMN profidb.images.digest IS 'SHA-256 of the original bytes.';

-- An image made only of supplied objects has no row here.
CREATE TABLE profidb.originals (
    image_id   bigint PRIMARY KEY REFERENCES profidb.images ON DELETE CASCADE,
    content    bytea STORAGE EXTERNAL NOT NULL  -- image files are compressed already
);

CREATE TABLE profidb.descriptions (
    image_id   bigint PRIMARY KEY REFERENCES profidb.images ON DELETE CASCADE,
    version    integer NOT NULL REFERENCES profidb.settings,  -- so versions cannot mix
    width      integer NOT NULL,
    height     integer NOT NULL,
    supplied   boolean NOT NULL,
    signature  jsonb NOT NULL,
    pcv        vector(9) NOT NULL
);

CREATE TABLE profidb.classes (
    name       text PRIMARY KEY,
    origin     text NOT NULL CHECK (origin IN ('geometric', 'supplied', 'taught')),
    examples   jsonb NOT NULL DEFAULT '[]'
);
COMMENT ON TABLE profidb.classes IS 'The vocabulary of objects: geometric classes, supplied labels and taught classes.';

INSERT INTO profidb.classes (name, origin)
SELECT unnest('{circle, ellipse, triangle, square, rectangle, bar, quadrilateral, polygon, star, cross, arc, other}'::text[]),
       'geometric';

CREATE TABLE profidb.objects (
    image_id   bigint NOT NULL REFERENCES profidb.images ON DELETE CASCADE,
    number     smallint NOT NULL,
    hole       boolean NOT NULL,
    area       real NOT NULL,
    centroid   point NOT NULL,
    class      text NOT NULL,
    geometry   text NOT NULL,
    colour     text NOT NULL,
    outline    real[] NOT NULL,
    features   real[] NOT NULL,
    PRIMARY KEY (image_id, number)
);
COMMENT ON TABLE profidb.objects IS 'The segmented or supplied shapes of each image, numbered from 0.';

-- Columns are named after the fields of a description's parts, and are read and written by that name.
CREATE TABLE profidb.parts (
    image_id     bigint NOT NULL REFERENCES profidb.images ON DELETE CASCADE,
    number       smallint NOT NULL,
    share        real NOT NULL,
    upright_bias real NOT NULL,
    turned_bias  real NOT NULL,
    layout_bias  real NOT NULL,
    upright      halfvec(96) NOT NULL,
    turned       halfvec(64) NOT NULL,
    spectrum     halfvec(64),
    pcv          halfvec(9),
    sizing       halfvec(6),
    kind         text NOT NULL,
    objects      smallint[] NOT NULL,
    box          real[] NOT NULL,
    -- A trigger in vectors.sql fills these in.
    key          text COLLATE "C" NOT NULL,  -- the image's, so that an index gives tied twins in order
    shape_print  bigint,
    layout_print bigint,
    PRIMARY KEY (image_id, number)
);

-- Descriptions, from JSON to rows and back.

CREATE FUNCTION profidb.extractor_version() RETURNS integer
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT extractor_version FROM profidb.settings);
COMMENT ON FUNCTION profidb.extractor_version IS 'The version of the extractor that made every stored description.';

CREATE FUNCTION profidb._check_version(version integer) RETURNS integer
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    stored integer := (SELECT extractor_version FROM profidb.settings);
BEGIN
    IF version IS NULL THEN
        RAISE 'not a description: it has no version' USING ERRCODE = 'invalid_parameter_value';
    ELSIF version <> stored THEN
        RAISE 'the description is of extractor version %, and the database holds version %: %', version, stored,
            CASE WHEN version > stored THEN 'run `profidb reindex`' ELSE 'upgrade profidb and describe the image again' END
            USING ERRCODE = 'PD002';
    END IF;
    RETURN version;
END
$$;

CREATE FUNCTION profidb._unknown_key(key text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RAISE 'no image has the key %', quote_nullable(key) USING ERRCODE = 'PD001';
END
$$;

-- Descriptions arrive as json, whose numbers go straight from text to vectors; jsonb would make numerics first.
CREATE FUNCTION profidb._write_descriptions(ids bigint[], descriptions json[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    wholes bigint;
BEGIN
    WITH given AS MATERIALIZED (
        SELECT batch.id, d.*
        FROM unnest(ids, descriptions) AS batch (id, description),
             json_to_record(batch.description) AS d (
                 version integer, width integer, height integer, supplied boolean,
                 signature jsonb, pcv text, objects json, parts json)
    ), described AS (
        INSERT INTO profidb.descriptions (image_id, version, width, height, supplied, signature, pcv)
        SELECT id, profidb._check_version(version), width, height, supplied, signature, pcv::vector FROM given
    ), labels AS (
        INSERT INTO profidb.classes (name, origin)
        SELECT DISTINCT jsonb_object_keys(signature), 'supplied' FROM given WHERE supplied
        ORDER BY 1
        ON CONFLICT DO NOTHING
    ), objects AS (
        INSERT INTO profidb.objects (image_id, number, hole, area, centroid, class, geometry, colour, outline, features)
        SELECT given.id, o.place - 1, o.hole, o.area, point(o.centroid[1], o.centroid[2]),
               o.class, o.geometry, o.colour, o.outline, o.features
        FROM given, ROWS FROM (json_to_recordset(given.objects) AS (
                 hole boolean, area real, centroid float8[], class text, geometry text, colour text,
                 outline real[], features real[])
             ) WITH ORDINALITY AS o (hole, area, centroid, class, geometry, colour, outline, features, place)
    ), parts AS (
        INSERT INTO profidb.parts
        SELECT part.*
        FROM given,
             json_array_elements(given.parts) WITH ORDINALITY AS p (fields, place),
             json_populate_record(NULL::profidb.parts,
                 -- Of two equal names the last counts, so a description cannot name another image.
                 concat(left(p.fields::text, -1), ',"key":null,"image_id":', given.id, ',"number":', p.place - 1, '}')::json
             ) AS part
        RETURNING number
    )
    SELECT count(*) INTO wholes FROM parts WHERE number = 0;

    IF wholes <> cardinality(ids) THEN
        RAISE 'not a description: it has no parts' USING ERRCODE = 'invalid_parameter_value';
    END IF;
END
$$;

CREATE FUNCTION profidb._description(image_id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET extra_float_digits = 1 AS $$
BEGIN
    RETURN (
        SELECT jsonb_build_object(
            'version', d.version, 'width', d.width, 'height', d.height, 'supplied', d.supplied,
            'signature', d.signature, 'pcv', d.pcv::real[],
            'objects', (
                SELECT coalesce(jsonb_agg(jsonb_build_object(
                    'class', o.class, 'geometry', o.geometry, 'outline', o.outline,
                    'centroid', ARRAY[o.centroid[0], o.centroid[1]], 'area', o.area, 'colour', o.colour,
                    'hole', o.hole, 'features', o.features) ORDER BY o.number), '[]')
                FROM profidb.objects o WHERE o.image_id = d.image_id),
            'parts', (
                SELECT jsonb_agg((
                    -- to_jsonb turns a vector into its text, which is itself a JSON array.
                    SELECT jsonb_object_agg(name, CASE WHEN jsonb_typeof(value) = 'string' AND name <> 'kind'
                                                       THEN (value #>> '{}')::jsonb ELSE value END)
                    FROM jsonb_each(to_jsonb(p) - '{image_id, number, key, shape_print, layout_print}'::text[]) AS field (name, value)
                ) ORDER BY p.number)
                FROM profidb.parts p WHERE p.image_id = d.image_id))
        FROM profidb.descriptions d WHERE d.image_id = _description.image_id);
END
$$;

CREATE FUNCTION profidb.description(key text) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    stored jsonb := (SELECT profidb._description(i.id) FROM profidb.images i WHERE i.key = description.key);
BEGIN
    IF stored IS NULL THEN
        PERFORM profidb._unknown_key(key);
    END IF;
    RETURN stored;
END
$$;
COMMENT ON FUNCTION profidb.description IS 'All that was extracted from a stored image, as search_by takes it.';

-- Classes that users teach. Objects are classified by clients, from the examples kept here.

CREATE FUNCTION profidb.lessons() RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT coalesce(jsonb_object_agg(name, examples), '{}') FROM profidb.classes WHERE examples <> '[]');

COMMENT ON FUNCTION profidb.lessons IS 'The taught classes, each with the outlines of its examples.';

-- Changes whenever the lessons do, so that clients can keep a copy and check it as they search.
CREATE FUNCTION profidb._lessons_stamp() RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (
    SELECT coalesce(string_agg(name || ':' || jsonb_hash_extended(examples, 0), ',' ORDER BY name), '')
    FROM profidb.classes
    WHERE examples <> '[]'
);

CREATE FUNCTION profidb._lessons_lock() RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN hashtextextended('profidb.lessons', 0);

-- Whoever writes descriptions calls this first. A change of lessons then either waits for that writer and
-- relabels its images too, or came earlier and shows in the stamp.
CREATE FUNCTION profidb._hold_lessons() RETURNS text
LANGUAGE sql VOLATILE
BEGIN ATOMIC
    SELECT pg_advisory_xact_lock_shared(profidb._lessons_lock());
    SELECT profidb._lessons_stamp();
END;

-- Sets a class's examples; none forgets it. The caller relabels the stored objects in the same transaction.
CREATE FUNCTION profidb._set_lesson(class_name text, new_examples jsonb, keep_old boolean) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT
AS $$
BEGIN
    IF row_security_active('profidb.images') THEN
        RAISE insufficient_privilege USING MESSAGE =
            'changing a class relabels every image, so it needs a role that row-level security does not limit';
    END IF;
    PERFORM pg_advisory_xact_lock(profidb._lessons_lock());
    DELETE FROM profidb.staged_descriptions;  -- a reindex under way labelled them by the old lessons

    IF new_examples = '[]' THEN
        UPDATE profidb.classes SET examples = '[]' WHERE name = class_name AND examples <> '[]';
        IF NOT FOUND THEN
            RAISE invalid_parameter_value USING MESSAGE = format('no class %L has been taught', class_name);
        END IF;
        RETURN;
    END IF;

    INSERT INTO profidb.classes (name, origin) VALUES (class_name, 'taught') ON CONFLICT DO NOTHING;
    UPDATE profidb.classes
    SET origin = CASE origin WHEN 'geometric' THEN origin ELSE 'taught' END,
        examples = (
            SELECT jsonb_agg(DISTINCT example)
            FROM jsonb_array_elements(CASE WHEN keep_old THEN examples || new_examples ELSE new_examples END) example
        )
    WHERE name = class_name;
END
$$;

-- After the relabelling, a forgotten class stays only as a label that users supplied.
CREATE FUNCTION profidb._drop_forgotten_classes() RETURNS void
LANGUAGE sql VOLATILE
BEGIN ATOMIC
    DELETE FROM profidb.classes c
    WHERE origin = 'taught' AND examples = '[]' AND NOT EXISTS (SELECT FROM profidb.objects o WHERE o.class = c.name);
    UPDATE profidb.classes SET origin = 'supplied' WHERE origin = 'taught' AND examples = '[]';
END;

-- labels: [{"id": image, "classes": [one for each object], "signature": {...}, "pcv": [...]}]
CREATE FUNCTION profidb._relabel(labels jsonb) RETURNS void
LANGUAGE sql VOLATILE
BEGIN ATOMIC
    UPDATE profidb.objects o SET class = l.classes ->> o.number::int
    FROM jsonb_to_recordset(labels) l (id bigint, classes jsonb)
    WHERE o.image_id = l.id AND o.class <> l.classes ->> o.number::int;

    UPDATE profidb.descriptions d SET signature = l.signature, pcv = l.pcv::text::vector
    FROM jsonb_to_recordset(labels) l (id bigint, signature jsonb, pcv jsonb)
    WHERE d.image_id = l.id;
END;

-- Adding, updating and removing images.
--
-- Writers cannot deadlock because all lock in one order: jobs by id, then images by key, then the rows that
-- images share. Plans are cached, and one made for an empty table would go on scanning it during a first
-- load; hence enable_seqscan.

CREATE FUNCTION profidb._check_entry(key text, metadata jsonb) RETURNS void
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    -- A B-tree entry holds 2,704 bytes.
    IF key IS NULL OR octet_length(key) NOT BETWEEN 1 AND 2000 THEN
        RAISE 'a key must have 1 to 2,000 bytes' USING ERRCODE = 'invalid_parameter_value';
    ELSIF jsonb_typeof(metadata) <> 'object' THEN
        RAISE 'metadata must be a JSON object, and that of % is of type %', quote_literal(key), jsonb_typeof(metadata)
            USING ERRCODE = 'invalid_parameter_value';
    END IF;
END
$$;

CREATE FUNCTION profidb._forbidden(key text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    RAISE 'row-level security forbids changing the image %', quote_literal(key) USING ERRCODE = 'insufficient_privilege';
END
$$;

-- The image under a key, locked, or NULL. One that is replaced while we wait has a new row, so look again.
CREATE FUNCTION profidb._lock_image(key text) RETURNS profidb.images
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    image profidb.images;
    seen bigint;
    missed bigint;
BEGIN
    LOOP
        SELECT i.id INTO seen FROM profidb.images i WHERE i.key = _lock_image.key;
        IF NOT FOUND THEN
            RETURN NULL;
        ELSIF seen = missed THEN
            PERFORM profidb._forbidden(key);
        END IF;
        SELECT * INTO image FROM profidb.images WHERE id = seen FOR UPDATE;
        IF FOUND THEN
            RETURN image;
        END IF;
        missed := seen;
    END LOOP;
END
$$;

CREATE FUNCTION profidb._delete_image(image profidb.images) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
    DELETE FROM profidb.images WHERE id = image.id;
    IF NOT FOUND THEN
        PERFORM profidb._forbidden(image.key);
    END IF;
END
$$;

CREATE FUNCTION profidb._set_metadata(image profidb.images, metadata jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF metadata IS NULL OR metadata = image.metadata THEN
        RETURN false;
    END IF;
    UPDATE profidb.images SET metadata = _set_metadata.metadata WHERE id = image.id;
    RETURN true;
END
$$;

-- Whether a description brings objects of the user's own that the stored image does not have.
CREATE FUNCTION profidb._supplies_other_objects(description json, stored jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (description ->> 'supplied')::boolean AND (
    NOT (stored ->> 'supplied')::boolean
    OR ARRAY(SELECT o FROM json_to_recordset(description -> 'objects') AS o (class text, outline real[]))::text
    <> ARRAY(SELECT o FROM jsonb_to_recordset(stored -> 'objects') AS o (class text, outline real[]))::text);

-- Settles one key. `new_id` is set when the image got a new row, which still needs its original and description.
CREATE FUNCTION profidb._place(
    entry_key text, metadata jsonb, content bytea, description json, replace boolean, vetted jsonb[],
    OUT outcome text, OUT new_id bigint)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    sum bytea := sha256(coalesce(content, ''));
    image profidb.images;
    rival boolean := false;
BEGIN
    PERFORM profidb._check_entry(entry_key, metadata);
    IF coalesce(content, '') = '' AND (description ->> 'supplied') <> 'true' THEN
        RAISE 'the image % has neither bytes nor supplied objects', quote_literal(entry_key)
            USING ERRCODE = 'invalid_parameter_value';
    END IF;

    LOOP
        image := profidb._lock_image(entry_key);
        EXIT WHEN image.id IS NOT NULL;
        IF description IS NULL THEN
            outcome := 'missing';
            RETURN;
        ELSIF rival AND row_security_active('profidb.images') THEN
            outcome := 'conflict';  -- with an image that the caller may not see
            RETURN;
        END IF;
        INSERT INTO profidb.images (key, metadata, digest) VALUES (entry_key, coalesce(metadata, '{}'), sum)
        ON CONFLICT (key) DO NOTHING RETURNING id, 'added' INTO new_id, outcome;
        IF FOUND THEN
            RETURN;
        END IF;
        rival := true;
    END LOOP;

    IF image.metadata <> ALL (vetted) THEN
        outcome := 'forbidden';
    ELSIF description IS NULL AND content IS NULL
        OR sum = image.digest AND profidb._supplies_other_objects(description, profidb._description(image.id)) IS NOT TRUE
    THEN
        outcome := CASE WHEN profidb._set_metadata(image, metadata) THEN 'updated' ELSE 'unchanged' END;
    -- New objects for the same pixels are an update, as new metadata is.
    ELSIF description IS NOT NULL AND (replace OR sum = image.digest AND content <> '') THEN
        PERFORM profidb._delete_image(image);
        INSERT INTO profidb.images (key, metadata, digest) VALUES (entry_key, coalesce(metadata, image.metadata), sum)
        RETURNING id, 'updated' INTO new_id, outcome;
    ELSE
        outcome := 'conflict';
    END IF;
END
$$;

CREATE TYPE profidb._entry AS (key text, metadata jsonb, content bytea, description json, replace boolean);

-- The one way in for images. Entries for one key apply in their order. A worker passes the entries' jobs.
CREATE FUNCTION profidb._store(entries profidb._entry[], jobs bigint[] = NULL)
RETURNS TABLE (number bigint, key text, outcome text)
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    entry record;
    placed record;
    stored text[] := '{}';
    ids bigint[] := '{}';
    descriptions json[] := '{}';
    last_new text;
    vetted jsonb[];
BEGIN
    FOR entry IN
        SELECT * FROM unnest(entries) WITH ORDINALITY AS e ORDER BY e.key COLLATE "C", e.ordinality
    LOOP
        IF entry.key = last_new THEN  -- the earlier entry must be whole before this one is compared with it
            PERFORM profidb._write_descriptions(ids, descriptions);
            ids := '{}';
            descriptions := '{}';
        END IF;
        IF jobs IS NOT NULL THEN
            vetted := (SELECT j.vetted FROM profidb.jobs j WHERE j.id = jobs[entry.ordinality]);
        END IF;
        placed := profidb._place(entry.key, entry.metadata, entry.content, entry.description, entry.replace, vetted);
        IF placed.new_id IS NOT NULL THEN
            INSERT INTO profidb.originals SELECT placed.new_id, entry.content WHERE entry.content <> '';
            ids := ids || placed.new_id;
            descriptions := array_append(descriptions, entry.description);
            last_new := entry.key;
        END IF;
        IF placed.outcome NOT IN ('conflict', 'missing', 'forbidden') THEN
            stored := stored || entry.key;
        END IF;
        number := entry.ordinality;
        key := entry.key;
        outcome := placed.outcome;
        RETURN NEXT;
    END LOOP;
    PERFORM profidb._write_descriptions(ids, descriptions);

    -- Earlier failures are now history. Waiting for one here would break the order of locks.
    DELETE FROM profidb.jobs WHERE id = ANY (ARRAY(
        SELECT j.id FROM profidb.jobs j WHERE j.key = ANY (stored) AND j.error IS NOT NULL FOR UPDATE SKIP LOCKED));
END
$$;

CREATE FUNCTION profidb.store(key text, content bytea, description json, metadata jsonb = NULL, replace boolean = false)
RETURNS text
LANGUAGE sql
RETURN (SELECT s.outcome FROM profidb._store(ARRAY[(key, metadata, content, description, replace)::profidb._entry]) s);
COMMENT ON FUNCTION profidb.store IS 'Store an image that is already described. Gives added, updated, unchanged or conflict.';

-- COPY is refused under row-level security, so a batch passes through a temporary table.
CREATE FUNCTION profidb._open_batch() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    CREATE TEMPORARY TABLE profidb_batch (
        number integer GENERATED ALWAYS AS IDENTITY (CACHE 1000),
        key text,
        metadata jsonb,
        content bytea STORAGE EXTERNAL,
        description json STORAGE EXTERNAL
    ) ON COMMIT DROP;
END
$$;

CREATE FUNCTION profidb._store_batch(replace boolean) RETURNS TABLE (number bigint, key text, outcome text)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    RETURN QUERY
    SELECT * FROM profidb._store(ARRAY(
        SELECT (b.key, b.metadata, b.content, b.description, replace)::profidb._entry
        FROM pg_temp.profidb_batch b ORDER BY b.number)) AS s
    ORDER BY s.number;
    DROP TABLE pg_temp.profidb_batch;
END
$$;

CREATE FUNCTION profidb.update(key text, metadata jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    image profidb.images := profidb._lock_image(key);
BEGIN
    PERFORM profidb._check_entry(key, coalesce(metadata, 'null'));
    IF image.id IS NULL THEN
        PERFORM profidb._unknown_key(key);
    END IF;
    RETURN profidb._set_metadata(image, metadata);
END
$$;
COMMENT ON FUNCTION profidb.update IS 'Replace an image''s metadata. Says whether it changed.';

CREATE FUNCTION profidb.remove(keys text[]) RETURNS SETOF text
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    one record;
    image profidb.images;
    cancelled text[];
BEGIN
    PERFORM profidb._hold_lessons();  -- teaching locks the objects of many images, in an order of its own
    -- Jobs first: if a worker is storing one just now, we wait, and then find its image.
    WITH gone AS (
        DELETE FROM profidb.jobs
        WHERE id = ANY (ARRAY(SELECT id FROM profidb.jobs WHERE key = ANY (keys) ORDER BY id FOR UPDATE))
        RETURNING key
    )
    SELECT array_agg(key) INTO cancelled FROM gone;

    FOR one IN
        SELECT DISTINCT key COLLATE "C" AS key, key IN (SELECT unnest(cancelled)) AS queued FROM unnest(keys) AS key ORDER BY 1
    LOOP
        image := profidb._lock_image(one.key);
        IF image.id IS NOT NULL THEN
            PERFORM profidb._delete_image(image);
        END IF;
        IF image.id IS NOT NULL OR one.queued THEN
            RETURN NEXT one.key;
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION profidb.remove(text[]) IS 'Remove images, stored, queued or failed. Gives the keys that it found.';

CREATE FUNCTION profidb.remove(key text) RETURNS boolean
LANGUAGE sql
RETURN EXISTS (SELECT FROM profidb.remove(ARRAY[key]));
COMMENT ON FUNCTION profidb.remove(text) IS 'Remove an image, stored, queued or failed. Says whether there was one.';

-- What applications hand to `profidb worker`: images to store, and private images only to search with.

CREATE TABLE profidb.jobs (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    attempts      integer NOT NULL DEFAULT 0,
    claimed_by    integer,  -- the process id of the worker's backend
    claimed_at    timestamptz,
    submitted_at  timestamptz NOT NULL DEFAULT now(),
    failed_at     timestamptz,
    expires_at    timestamptz,
    replace       boolean NOT NULL DEFAULT false,
    submitted_by  text NOT NULL DEFAULT current_user,
    key           text COLLATE "C",  -- NULL for a query image
    metadata      jsonb,
    vetted        jsonb[],  -- under row-level security: the metadata of the images that the submitter may overwrite
    error         text,
    content       bytea STORAGE EXTERNAL,  -- NULL once a query image is described
    description   jsonb,
    CONSTRAINT only_queries_expire CHECK ((key IS NULL) = (expires_at IS NOT NULL))
);
CREATE INDEX jobs_waiting ON profidb.jobs ((key IS NOT NULL), id) WHERE error IS NULL AND description IS NULL;
CREATE INDEX jobs_key ON profidb.jobs (key, id);
CREATE INDEX jobs_expiry ON profidb.jobs (expires_at) WHERE expires_at IS NOT NULL;

CREATE VIEW profidb.queue WITH (security_invoker) AS
SELECT id, key, metadata, replace, attempts, submitted_by, submitted_at
FROM profidb.jobs WHERE key IS NOT NULL AND error IS NULL;
COMMENT ON VIEW profidb.queue IS 'Images that wait for a worker.';

CREATE VIEW profidb.failures WITH (security_invoker) AS
SELECT id, key, metadata, error, attempts, submitted_by, submitted_at, failed_at
FROM profidb.jobs WHERE key IS NOT NULL AND error IS NOT NULL;
COMMENT ON VIEW profidb.failures IS 'Queued images that could not be stored, until their key is stored, retried or removed.';

CREATE VIEW profidb.queries WITH (security_invoker) AS
SELECT id,
       CASE WHEN error IS NOT NULL THEN 'failed' WHEN description IS NOT NULL THEN 'ready' ELSE 'queued' END AS state,
       error, description, submitted_at, expires_at
FROM profidb.jobs WHERE key IS NULL AND submitted_by = current_user AND expires_at > clock_timestamp();
COMMENT ON VIEW profidb.queries IS 'The caller''s own query images.';

-- A trigger, so that the rules also hold for a plain INSERT.
CREATE FUNCTION profidb._admit_job() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    image profidb.images;
    state jsonb;
BEGIN
    IF coalesce(octet_length(NEW.content), 0) = 0 THEN
        RAISE 'the image is empty' USING ERRCODE = 'invalid_parameter_value';
    ELSIF octet_length(NEW.content) > 256 << 20 THEN  -- what a worker would refuse, after loading it
        RAISE 'the image is larger than 256 MiB' USING ERRCODE = 'invalid_parameter_value';
    END IF;
    IF NEW.key IS NOT NULL THEN
        PERFORM profidb._check_entry(NEW.key, NEW.metadata);
        IF NOT has_table_privilege('profidb.images', 'INSERT') THEN
            RAISE 'role % may not add images', current_user USING ERRCODE = 'insufficient_privilege';
        END IF;
    END IF;

    -- The worker stores with its own rights. So try the change with the caller's, after those queued before it,
    -- and take it back. The worker then overwrites only an image in one of the states that were tried.
    IF NEW.key IS NOT NULL AND row_security_active('profidb.images') THEN
        BEGIN
            image := profidb._lock_image(NEW.key);
            NEW.vetted := array_remove(ARRAY[image.metadata], NULL);
            IF image.id IS NOT NULL AND NEW.replace THEN
                PERFORM profidb._delete_image(image);
            END IF;
            FOREACH state IN ARRAY array_append(
                ARRAY(SELECT q.metadata FROM profidb.queue q WHERE q.key = NEW.key ORDER BY q.id), NEW.metadata)
            LOOP
                image.metadata := coalesce(state, image.metadata, '{}');
                INSERT INTO profidb.images (key, metadata, digest) VALUES (NEW.key, image.metadata, '')
                ON CONFLICT (key) DO UPDATE SET metadata = excluded.metadata;
                NEW.vetted := array_append(NEW.vetted, image.metadata);
            END LOOP;
            RAISE SQLSTATE 'PD000';
        EXCEPTION WHEN SQLSTATE 'PD000' THEN
        END;
    END IF;
    NOTIFY profidb_queue;
    RETURN NEW;
END
$$;
CREATE TRIGGER admit BEFORE INSERT ON profidb.jobs FOR EACH ROW EXECUTE FUNCTION profidb._admit_job();

CREATE FUNCTION profidb.enqueue(key text, content bytea, metadata jsonb = NULL, replace boolean = false) RETURNS bigint
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO profidb.jobs (key, content, metadata, replace)
    VALUES (coalesce(key, ''), content, metadata, replace) RETURNING id;
END;
COMMENT ON FUNCTION profidb.enqueue IS 'Queue an image for `profidb worker`, as part of the caller''s transaction.';

CREATE FUNCTION profidb.retry(key text = NULL) RETURNS bigint
LANGUAGE sql
BEGIN ATOMIC
    SELECT pg_notify('profidb_queue', '');
    WITH again AS (
        UPDATE profidb.jobs SET error = NULL, failed_at = NULL, attempts = 0
        WHERE id IN (SELECT j.id FROM profidb.jobs j
                     WHERE j.error IS NOT NULL AND j.key = coalesce(retry.key, j.key) FOR UPDATE SKIP LOCKED)
        RETURNING id
    )
    SELECT count(*) FROM again;
END;
COMMENT ON FUNCTION profidb.retry IS 'Queue a failed image again, or all of them. Gives their number.';

CREATE FUNCTION profidb.submit_query(content bytea, keep interval = '1 hour') RETURNS bigint
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    submitted bigint;
BEGIN
    IF keep IS NULL OR keep <= '0' OR keep > '7 days' THEN
        RAISE 'keep must be more than 0 and at most 7 days' USING ERRCODE = 'invalid_parameter_value';
    END IF;
    INSERT INTO profidb.jobs (content, expires_at) VALUES (content, clock_timestamp() + keep) RETURNING id INTO submitted;
    RETURN submitted;
END
$$;
COMMENT ON FUNCTION profidb.submit_query IS 'Hand in a private image only to search with. Commit, then call query_description.';

CREATE FUNCTION profidb.query_description(id bigint, wait interval = '30 seconds') RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    deadline timestamptz := clock_timestamp() + coalesce(wait, '0');
    job profidb.queries;
BEGIN
    LOOP
        SELECT * INTO job FROM profidb.queries q WHERE q.id = query_description.id;
        IF NOT FOUND THEN
            RAISE 'query image % is unknown, expired or another role''s', id USING ERRCODE = 'PD001';
        ELSIF job.state = 'ready' THEN
            RETURN job.description;
        ELSIF job.state = 'failed' THEN
            RAISE 'query image % cannot be read: %', id, job.error USING ERRCODE = 'PD004';
        ELSIF job.submitted_at = now() THEN
            RAISE 'query image % is not committed, so no worker can see it', id USING ERRCODE = 'PD003';
        -- A transaction with one snapshot would never see the worker's answer.
        ELSIF clock_timestamp() >= deadline OR current_setting('transaction_isolation') NOT LIKE 'read %' THEN
            RAISE 'query image % is not described yet', id
                USING ERRCODE = 'PD003', HINT = 'Is `profidb worker` running?';
        END IF;
        PERFORM pg_sleep(0.01);
    END LOOP;
END
$$;
COMMENT ON FUNCTION profidb.query_description IS 'Wait for the description of a query image, to pass to search_by.';

-- The worker's side of the queue. A claim is committed before the work starts, so an image that kills its
-- worker is still counted, and no transaction stays open during extraction.

CREATE FUNCTION profidb._fail(id bigint, reason text) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    UPDATE profidb.jobs j
    SET error = reason, failed_at = now(), claimed_by = NULL, claimed_at = NULL,
        content = CASE WHEN j.key IS NOT NULL THEN j.content END  -- kept for a retry
    WHERE j.id = _fail.id AND j.description IS NULL;
END;

-- What a client is handed at once, beyond the last image, so that big scans do not fill its memory.
CREATE FUNCTION profidb._batch_bytes() RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 32 << 20;

-- A claim ends with its backend. Behind a pooler the backend outlives the worker, and the lease ends it.
CREATE FUNCTION profidb._claim(most integer, lease interval = '10 minutes')
RETURNS TABLE (id bigint, key text, content bytea)
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET enable_sort = off SET jit = off AS $$
DECLARE
    max_attempts CONSTANT integer := 3;
    job record;
    claimed bigint[] := '{}';
    bytes bigint := 0;
BEGIN
    DELETE FROM profidb.jobs gone WHERE gone.id = ANY (ARRAY(
        SELECT j.id FROM profidb.jobs j WHERE j.expires_at <= now() FOR UPDATE SKIP LOCKED));

    PERFORM pg_stat_clear_snapshot();
    FOR job IN
        SELECT j.id, j.attempts, octet_length(j.content) AS bytes FROM profidb.jobs j
        WHERE j.error IS NULL AND j.description IS NULL
          AND (j.claimed_at IS NULL OR j.claimed_at < now() - lease
               OR j.claimed_at < pg_postmaster_start_time()
               OR NOT EXISTS (SELECT FROM pg_stat_get_activity(j.claimed_by)))
          -- OFFSET 0 keeps this a look-up. Statistics from an empty queue would make it a scan for each job.
          AND NOT EXISTS (SELECT FROM profidb.jobs earlier
                          WHERE earlier.key = j.key AND earlier.id < j.id AND earlier.error IS NULL OFFSET 0)
        ORDER BY j.key IS NOT NULL, j.id  -- someone is waiting for each query image
        LIMIT most
        FOR UPDATE OF j SKIP LOCKED
    LOOP
        IF job.attempts >= max_attempts THEN
            PERFORM profidb._fail(job.id, format('the worker stopped %s times while working on this image', job.attempts));
            NOTIFY profidb_queue;
        ELSIF job.attempts = 0 THEN
            claimed := claimed || job.id;
            bytes := bytes + job.bytes;
            EXIT WHEN bytes >= profidb._batch_bytes();
        ELSE
            -- A suspect goes alone, so that it cannot use up the attempts of others.
            IF claimed = '{}' THEN
                claimed := ARRAY[job.id];
            END IF;
            EXIT;
        END IF;
    END LOOP;

    RETURN QUERY
    UPDATE profidb.jobs j SET attempts = j.attempts + 1, claimed_by = pg_backend_pid(), claimed_at = now()
    WHERE j.id = ANY (claimed)
    RETURNING j.id, j.key, j.content;
END
$$;

-- Jobs that were cancelled, or finished by another worker, are left out.
CREATE FUNCTION profidb._complete(ids bigint[], descriptions json[]) RETURNS TABLE (id bigint, key text, outcome text)
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    held bigint[] := ARRAY(
        SELECT j.id FROM profidb.jobs j
        WHERE j.id = ANY (ids) AND j.error IS NULL AND j.description IS NULL ORDER BY j.id FOR UPDATE);
    jobs bigint[];
    entries profidb._entry[];
BEGIN
    RETURN QUERY
    UPDATE profidb.jobs j SET description = done.description::jsonb, content = NULL, claimed_by = NULL, claimed_at = NULL
    FROM unnest(ids, descriptions) AS done (id, description)
    WHERE j.id = done.id AND j.id = ANY (held) AND j.key IS NULL
    RETURNING j.id, j.key, 'described';

    SELECT array_agg(j.id ORDER BY j.id),
           array_agg((j.key, j.metadata, j.content, done.description, j.replace)::profidb._entry ORDER BY j.id)
    INTO jobs, entries
    FROM profidb.jobs j JOIN unnest(ids, descriptions) AS done (id, description) ON j.id = done.id
    WHERE j.id = ANY (held) AND j.key IS NOT NULL;

    FOR id, key, outcome IN SELECT jobs[s.number], s.key, s.outcome FROM profidb._store(entries, jobs) s LOOP
        IF outcome = 'conflict' THEN
            PERFORM profidb._fail(id, 'the key holds another image; enqueue with replace => true to replace it');
        ELSIF outcome = 'forbidden' THEN
            PERFORM profidb._fail(id, 'the key was taken or changed after this was enqueued; enqueue it again');
            outcome := 'conflict';
        ELSE
            DELETE FROM profidb.jobs j WHERE j.id = _complete.id;
        END IF;
        RETURN NEXT;
    END LOOP;
END
$$;

-- For a worker that stops in good order: the attempt does not count.
CREATE FUNCTION profidb._release(ids bigint[]) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    UPDATE profidb.jobs SET attempts = attempts - 1, claimed_by = NULL, claimed_at = NULL
    WHERE id IN (SELECT j.id FROM profidb.jobs j WHERE j.id = ANY (ids) AND j.claimed_at IS NOT NULL ORDER BY j.id FOR UPDATE);
    SELECT pg_notify('profidb_queue', '');
END;

-- The right to claim is what makes a role a worker.
REVOKE EXECUTE ON FUNCTION profidb._claim FROM PUBLIC;

-- A query image is its submitter's alone. So is a queued image, once policies divide the collection.
ALTER TABLE profidb.jobs ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_or_worker ON profidb.jobs USING (
    submitted_by = current_user
    OR (SELECT has_function_privilege('profidb._claim'::regproc, 'EXECUTE'))
    OR key IS NOT NULL AND (SELECT NOT row_security_active('profidb.images'::regclass)));

-- Reindexing: new descriptions gather beside the ones in use, and replace them in one transaction.

CREATE TABLE profidb.staged_descriptions (
    image_id     bigint PRIMARY KEY REFERENCES profidb.images ON DELETE CASCADE,
    version      integer NOT NULL,
    description  json NOT NULL
);

CREATE FUNCTION profidb._unstaged(version integer) RETURNS SETOF profidb.images
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM profidb.images i
    WHERE NOT EXISTS (SELECT FROM profidb.staged_descriptions s WHERE s.image_id = i.id AND s.version = _unstaged.version);
END;

-- `description` is given where the objects are the user's own, which no extraction can bring back.
CREATE FUNCTION profidb._reindex_pending(version integer, after_id bigint, most integer)
RETURNS TABLE (id bigint, key text, content bytea, description jsonb)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT next.id, next.key, next.content,
           (SELECT profidb._description(next.id) FROM profidb.descriptions d WHERE d.image_id = next.id AND d.supplied)
    FROM (
        SELECT i.id, i.key, o.content,
               sum(octet_length(o.content)) OVER (ORDER BY i.id ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) AS before
        FROM (SELECT u.id, u.key FROM profidb._unstaged(version) u
              WHERE u.id > coalesce(after_id, 0) ORDER BY u.id LIMIT most) AS i
        LEFT JOIN profidb.originals o ON o.image_id = i.id
    ) AS next
    WHERE coalesce(next.before, 0) < profidb._batch_bytes()
    ORDER BY next.id;
END;

-- An image that a writer holds just now stays pending: waiting for it could deadlock.
CREATE FUNCTION profidb._reindex_stage(ids bigint[], descriptions json[]) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO profidb.staged_descriptions
    SELECT batch.id, (batch.description ->> 'version')::integer, batch.description
    FROM unnest(ids, descriptions) AS batch (id, description)
    WHERE batch.id = ANY (ARRAY(SELECT i.id FROM profidb.images i WHERE i.id = ANY (ids) FOR KEY SHARE SKIP LOCKED))
    ORDER BY batch.id
    ON CONFLICT (image_id) DO UPDATE SET version = excluded.version, description = excluded.description;
END;

-- Gives the number of images that are not staged yet, and switches only if that is 0.
CREATE FUNCTION profidb._reindex_switch(version integer) RETURNS bigint
LANGUAGE plpgsql SET search_path FROM CURRENT SET row_security = off AS $$
DECLARE
    batch_size CONSTANT integer := 500;
    missing bigint;
    ids bigint[] := '{0}';
    descriptions json[];
BEGIN
    LOCK TABLE profidb.images IN EXCLUSIVE MODE;  -- writers wait; searches go on with the old rows
    SELECT count(*) INTO missing FROM profidb._unstaged(version);
    IF missing > 0 THEN
        RETURN missing;
    END IF;

    -- Not TRUNCATE, which would stop searches and hide the old rows from their snapshots.
    DELETE FROM profidb.parts;
    DELETE FROM profidb.objects;
    DELETE FROM profidb.descriptions;
    UPDATE profidb.settings SET extractor_version = version;
    LOOP
        SELECT array_agg(s.image_id ORDER BY s.image_id), array_agg(s.description ORDER BY s.image_id)
        INTO ids, descriptions
        FROM (SELECT * FROM profidb.staged_descriptions WHERE image_id > ids[cardinality(ids)]
              ORDER BY image_id LIMIT batch_size) s;
        EXIT WHEN ids IS NULL;
        PERFORM profidb._write_descriptions(ids, descriptions);
    END LOOP;
    DELETE FROM profidb.staged_descriptions;
    RETURN 0;
END
$$;

-- Index upkeep. Building an HNSW index after a load takes a quarter of the time of inserting into it.
-- These functions run with the owner's rights, since only the owner can drop or build an index.

CREATE TABLE profidb.deferred_indexes (
    name         text PRIMARY KEY,
    on_table     text NOT NULL,
    definition   text NOT NULL,
    loader       integer NOT NULL DEFAULT pg_backend_pid(),
    deferred_at  timestamptz NOT NULL DEFAULT now()
);

CREATE VIEW profidb._vector_indexes WITH (security_invoker) AS
SELECT c.oid, c.relname::text AS name, t.relname::text AS on_table, i.indisvalid AS valid
FROM pg_class c
JOIN pg_index i ON i.indexrelid = c.oid
JOIN pg_class t ON t.oid = i.indrelid
JOIN pg_am am ON am.oid = c.relam
WHERE am.amname = 'hnsw' AND c.relnamespace = 'profidb'::regnamespace;

CREATE FUNCTION profidb._defer_indexes(expected bigint) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET row_security = off SET lock_timeout = '100ms' AS $$
DECLARE
    -- Searches among so few make no use of the indexes. A larger collection may be in service, and would
    -- slow down as the load grew.
    nearly_empty CONSTANT integer := 100;
    big_load CONSTANT integer := 200;
    stored bigint;
    index record;
BEGIN
    SELECT count(*) INTO stored FROM (SELECT FROM profidb.images LIMIT nearly_empty) AS few;
    IF stored >= nearly_empty OR expected < big_load THEN
        RETURN false;
    END IF;
    LOCK TABLE profidb.deferred_indexes IN EXCLUSIVE MODE;
    FOR index IN SELECT * FROM profidb._vector_indexes LOOP
        INSERT INTO profidb.deferred_indexes (name, on_table, definition)
        VALUES (index.name, index.on_table, pg_get_indexdef(index.oid))
        ON CONFLICT (name) DO UPDATE SET definition = excluded.definition;
        EXECUTE format('DROP INDEX profidb.%I', index.name);
    END LOOP;
    UPDATE profidb.deferred_indexes SET loader = pg_backend_pid(), deferred_at = now();
    RETURN true;
-- The tables are in use, or a forced policy hides their size. The load is only slower for it.
EXCEPTION WHEN lock_not_available OR insufficient_privilege THEN
    RETURN false;
END
$$;

-- A graph that outgrows maintenance_work_mem is built many times more slowly.
CREATE FUNCTION profidb._build_memory(on_table regclass) RETURNS text
LANGUAGE sql STABLE
RETURN greatest(
    pg_size_bytes(current_setting('maintenance_work_mem')),
    least(3 * pg_table_size(on_table), pg_size_bytes(current_setting('effective_cache_size')) / 4)) / 1024 || 'kB';

-- Builds the deferred indexes and gives their number. Searches go on meanwhile; writers wait.
CREATE FUNCTION profidb._finish_load(abandoned_only boolean = false) RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET client_min_messages = error AS $$
DECLARE
    memory text := current_setting('maintenance_work_mem');
    index profidb.deferred_indexes;
    built integer := 0;
    grown regclass;
BEGIN
    IF EXISTS (
        SELECT FROM profidb.deferred_indexes
        WHERE NOT abandoned_only OR deferred_at < pg_postmaster_start_time()
           OR NOT EXISTS (SELECT FROM pg_stat_get_activity(loader)))
    THEN
        LOCK TABLE profidb.deferred_indexes IN EXCLUSIVE MODE;
        FOR index IN DELETE FROM profidb.deferred_indexes RETURNING * LOOP
            CONTINUE WHEN to_regclass(format('profidb.%I', index.name)) IS NOT NULL;  -- made by hand meanwhile
            PERFORM set_config('maintenance_work_mem', profidb._build_memory(format('profidb.%I', index.on_table)), true);
            EXECUTE index.definition;
            built := built + 1;
        END LOOP;
        PERFORM set_config('maintenance_work_mem', memory, true);
    END IF;

    -- Autovacuum would get to it within minutes, but the first search may come at once.
    FOR grown IN
        SELECT c.oid FROM pg_class c
        WHERE c.relnamespace = 'profidb'::regnamespace AND c.relkind = 'r'
          AND pg_relation_size(c.oid) / current_setting('block_size')::integer
              > CASE WHEN built > 0 THEN 0 ELSE 1.1 * c.relpages + 8 END
    LOOP
        EXECUTE format('ANALYZE (SKIP_LOCKED) %s', grown);
    END LOOP;
    RETURN built;
END
$$;

REVOKE EXECUTE ON FUNCTION profidb._defer_indexes, profidb._finish_load FROM PUBLIC;

CREATE FUNCTION profidb.status() RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    originals bigint := pg_total_relation_size('profidb.originals');
BEGIN
    RETURN jsonb_build_object(
        'images', (SELECT count(*) FROM profidb.images),
        'objects', (SELECT count(*) FROM profidb.objects),
        'parts', (SELECT count(*) FROM profidb.parts),
        'classes', (SELECT count(*) FROM profidb.classes),
        'versions', jsonb_build_object(
            'schema', (SELECT version_num FROM profidb.revision),
            'extractor', profidb.extractor_version(),
            'postgresql', current_setting('server_version'),
            'pgvector', (SELECT extversion FROM pg_extension WHERE extname = 'vector'),
            'extension', (SELECT extversion FROM pg_extension WHERE extname = 'profidb')),
        'sizes', (
            SELECT jsonb_build_object(
                'total', sum(pg_total_relation_size(oid)),
                'originals', originals,
                'indexes', sum(pg_indexes_size(oid)))
            FROM pg_class WHERE relnamespace = 'profidb'::regnamespace AND relkind = 'r'),
        'queue', jsonb_build_object(
            'queued', (SELECT count(*) FROM profidb.queue),
            'failed', (SELECT count(*) FROM profidb.failures),
            'oldest', (SELECT min(submitted_at) FROM profidb.queue)),
        'indexes', (
            SELECT coalesce(jsonb_agg(i ORDER BY i.name), '[]')
            FROM (
                SELECT name, on_table AS "table", valid, false AS deferred, pg_relation_size(oid) AS bytes
                FROM profidb._vector_indexes
                UNION ALL
                SELECT name, on_table, false, true, 0 FROM profidb.deferred_indexes
            ) AS i),
        'reindex', jsonb_build_object('staged', (SELECT count(*) FROM profidb.staged_descriptions)));
END
$$;
COMMENT ON FUNCTION profidb.status IS 'Versions, counts as the caller sees them, sizes in bytes, the queue and the vector indexes.';

-- Functions name pgvector's schema in their own search_path. After ALTER EXTENSION vector SET SCHEMA,
-- `profidb migrate` calls this to point them at the new one. Says whether any had to change.
CREATE FUNCTION profidb._follow_pgvector() RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    path text := (
        SELECT format('pg_catalog, %s, pg_temp', extnamespace::regnamespace) FROM pg_extension WHERE extname = 'vector');
    stale regprocedure;
BEGIN
    FOR stale IN
        SELECT p.oid FROM pg_proc p, unnest(p.proconfig) AS setting
        WHERE p.pronamespace = 'profidb'::regnamespace
          AND setting LIKE 'search_path=pg_catalog, %, pg_temp' AND setting <> 'search_path=' || path
    LOOP
        EXECUTE format('ALTER ROUTINE %s SET search_path = %s', stale, path);
    END LOOP;
    RETURN FOUND;
END
$$;

-- The measures that Jaworska compares, as public functions. A signature is {"class": count, ...}.

CREATE FUNCTION profidb._count_differences(query jsonb, stored jsonb)
RETURNS TABLE (difference integer)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT coalesce((query ->> class)::integer, 0) - coalesce((stored ->> class)::integer, 0)
    FROM jsonb_object_keys(query || stored) AS class;
END;

CREATE FUNCTION profidb.signature_asymmetric(query jsonb, stored jsonb) RETURNS integer
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT coalesce(sum(difference), 0) FROM profidb._count_differences(query, stored));
COMMENT ON FUNCTION profidb.signature_asymmetric IS
    'How many more objects the query has than the stored image (equation 6). Swapping them changes the sign.';

CREATE FUNCTION profidb.signature_shortfall(query jsonb, stored jsonb) RETURNS integer
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT greatest(max(difference), 0) FROM profidb._count_differences(query, stored));
COMMENT ON FUNCTION profidb.signature_shortfall IS
    'The most objects of any one class that the stored image lacks. A search drops it above its threshold.';

CREATE FUNCTION profidb.signature_hamming(a jsonb, b jsonb) RETURNS integer
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT count(*) FROM profidb._count_differences(a, b) WHERE difference <> 0);
COMMENT ON FUNCTION profidb.signature_hamming IS 'The number of classes whose counts differ.';

CREATE FUNCTION profidb.signature_city_block(a jsonb, b jsonb) RETURNS integer
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT coalesce(sum(abs(difference)), 0) FROM profidb._count_differences(a, b));
COMMENT ON FUNCTION profidb.signature_city_block IS 'The sum of the absolute differences between counts.';

CREATE FUNCTION profidb.signature_euclidean(a jsonb, b jsonb) RETURNS double precision
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT sqrt(coalesce(sum(difference ^ 2), 0)) FROM profidb._count_differences(a, b));
COMMENT ON FUNCTION profidb.signature_euclidean IS 'The Euclidean distance between counts.';

-- A table of one row, since PostgreSQL inlines no scalar function that aggregates.
CREATE FUNCTION profidb._signature_overlap(query jsonb, stored jsonb)
RETURNS TABLE (similarity double precision)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT coalesce(
        2 * sum(least(value::integer, coalesce((query -> key)::integer, 0)))::double precision
          / nullif(sum(value::integer) + (SELECT sum(q.value::integer) FROM jsonb_each(query) AS q), 0),
        0)
    FROM jsonb_each(stored);
END;

CREATE FUNCTION profidb.signature_similarity(a jsonb, b jsonb) RETURNS double precision
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT similarity FROM profidb._signature_overlap(a, b));
COMMENT ON FUNCTION profidb.signature_similarity IS
    'The share of all objects that have a counterpart of their class in the other image, 0 to 1.';

CREATE FUNCTION profidb.pcv_similarity(a vector, b vector) RETURNS double precision
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN 1 - (a <+> b);
COMMENT ON FUNCTION profidb.pcv_similarity IS
    'One minus the city-block distance between two PCVs (equation 7). It can be negative.';

-- Equation 9 adds 1 to a squared distance, which means something only in normalised coordinates.
CREATE FUNCTION profidb.feature_signature(description jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
BEGIN ATOMIC
    WITH frame AS (
        SELECT (l + r) / 2 AS x, (t + b) / 2 AS y, nullif(greatest(r - l, b - t), 0) AS side
        FROM jsonb_extract_path(description, 'parts', '0', 'box') AS box,
            LATERAL (VALUES ((box -> 0)::float8, (box -> 1)::float8, (box -> 2)::float8, (box -> 3)::float8))
                AS edges (l, t, r, b)
    ), classes AS (
        SELECT object ->> 'class' AS class,
            count(*)::float8 / jsonb_array_length(description -> 'objects') AS weight,
            coalesce(avg(((object -> 'centroid' -> 0)::float8 - frame.x) / frame.side), 0) AS x,
            coalesce(avg(((object -> 'centroid' -> 1)::float8 - frame.y) / frame.side), 0) AS y
        FROM jsonb_array_elements(description -> 'objects') AS object, frame
        GROUP BY 1
    )
    SELECT coalesce(jsonb_object_agg(class, jsonb_build_object('weight', weight, 'x', x, 'y', y)), '{}')
    FROM classes;
END;
COMMENT ON FUNCTION profidb.feature_signature IS
    'Per class, its share of the objects and their mean position, from the mark''s centre in units of its longer side.';

-- w_a A w_b', with A from equation 9.
CREATE FUNCTION profidb._quadratic_form(a jsonb, b jsonb) RETURNS double precision
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (
    SELECT coalesce(sum(
        (i.value -> 'weight')::float8 * (j.value -> 'weight')::float8
        / (1 + ((i.value -> 'x')::float8 - (j.value -> 'x')::float8) ^ 2
             + ((i.value -> 'y')::float8 - (j.value -> 'y')::float8) ^ 2)), 0)
    FROM jsonb_each(a) AS i, jsonb_each(b) AS j
);

CREATE FUNCTION profidb.sqfd(a jsonb, b jsonb) RETURNS double precision
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN sqrt(greatest(0,  -- rounding can take the sum just below zero
    profidb._quadratic_form(a, a) + profidb._quadratic_form(b, b) - 2 * profidb._quadratic_form(a, b)));
COMMENT ON FUNCTION profidb.sqfd IS
    'The signature quadratic form distance between two feature signatures (equation 8).';

CREATE FUNCTION profidb.sqfd_simplified(a jsonb, b jsonb) RETURNS double precision
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN sqrt(profidb._quadratic_form(a, b));
COMMENT ON FUNCTION profidb.sqfd_simplified IS
    'The simplified quadratic form of two feature signatures (equation 10). Higher is closer.';

-- Metadata as searchable terms. Stored values and filters pass through the same functions, so that they
-- meet however each was typed. Unlike jsonb operators, text comparisons use an index under row-level security.

CREATE TABLE profidb.terms (
    image_id bigint NOT NULL REFERENCES profidb.images ON DELETE CASCADE,
    field    text COLLATE "C" NOT NULL,
    value    text COLLATE "C" NOT NULL,
    PRIMARY KEY (image_id, field, value)
);
CREATE INDEX terms_value ON profidb.terms (field, value);
COMMENT ON TABLE profidb.terms IS 'Derived from images.metadata by a trigger.';

-- A field and a value of this many four-byte characters still fit one index entry.
CREATE FUNCTION profidb._term_length() RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 200;

CREATE FUNCTION profidb._shortened(term text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN length(term) <= profidb._term_length() THEN term
    ELSE left(term, profidb._term_length()) || encode(sha256(convert_to(term, 'UTF8')), 'base64')
END;

-- Every name for Nice classes is the field nice, and every name for Vienna codes the field vienna.
-- Manifests know the same names, in profidb/files/headings.py.
CREATE FUNCTION profidb._field(name text) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    filler CONSTANT text := '(class(es?|i|ifications?|ificazione)?|clas(es?|ificaci.n)|(bild)?klass(en?|ifikation)'
        '|codes?|numbers?|n[or]|d[ei]|e?s|int(l|ernational)?|[0-9 _.()#:-])*';
BEGIN
    IF name !~* 'ni[cz]|ncl|int|vien|wien|vcl|cfe' THEN
        NULL;
    ELSIF name ~* ('^(' || filler || '(vienn[ae]|viena|wien(er)?|vcl|cfe))+' || filler || '$') THEN
        RETURN 'vienna';
    ELSIF name ~* ('^(' || filler || '(nice|nizz?a|ncl|int(l|ernational)?[ _.-]*class))+' || filler || '$') THEN
        RETURN 'nice';
    END IF;
    RETURN profidb._shortened(normalize(name));
END;
$$;

-- Full-width and Arabic digits, and the dashes and commas of other scripts, in ASCII.
CREATE FUNCTION profidb._plain_codes(typed text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN translate(
    normalize(typed, NFKC),
    U&'\0660\0661\0662\0663\0664\0665\0666\0667\0668\0669\06F0\06F1\06F2\06F3\06F4\06F5\06F6\06F7\06F8\06F9'
        || U&'\2010\2013\2014\2212\301C~\3001\060C\30FB',
    '01234567890123456789------,,,');

-- "09; 35-37" gives 9, 35, 36 and 37. A trailing * is kept.
CREATE FUNCTION profidb._nice_classes(typed text) RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT ltrim(found[1], '0')
    FROM regexp_matches(typed, '[0-9]+\*?', 'g') AS found
    WHERE found[1] !~ '^0+$'
    UNION
    SELECT generate_series(span[1]::integer, span[2]::integer)::text
    FROM regexp_matches(typed, '\m([0-9]{1,2}) *- *([0-9]{1,2})\M', 'g') AS span;
END;

-- "A26.1.1, 270501" gives 26.01.01 and 27.05.01. A trailing * is kept, and since "26.1*" may mean
-- division 1 or divisions 10 to 19, it gives both.
CREATE FUNCTION profidb._vienna_codes(typed text) RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT regexp_replace(code, '\m([0-9])\M' || reading, '0\1', 'g')
    FROM regexp_matches(typed, '([0-9]+(?:[.-][0-9]+){0,2})(\.?\*)?', 'g') AS found,
        regexp_replace(translate(found[1], '-', '.'), '^([0-9]{1,2})([0-9]{2})([0-9]{2})$', '\1.\2.\3') AS dotted,
        concat(dotted, right(found[2], 1)) AS code,
        unnest(CASE found[2] WHEN '*' THEN ARRAY['', '(?!\*)'] ELSE ARRAY[''] END) AS reading;
END;

-- What else stored codes may mean: "26.1.1, 4" and "26.1.1-4" give 26.01.04, and "26,1,1" gives 26.01.01.
-- Metadata is never refused, so an image is filed under every reading.
CREATE FUNCTION profidb._vienna_readings(typed text) RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT profidb._vienna_codes(found[1] || number)
    FROM regexp_matches(
            typed, '((?:[0-9]+\.){1,2})([0-9]+(?:(?:[\s,;/+&-]|and)+[0-9]{1,2}(?![0-9*]|\.[0-9]))+)', 'g') AS found,
        profidb._nice_classes(found[2]) AS number
    UNION
    SELECT profidb._vienna_codes(concat_ws('.', found[1], found[2], found[3]))
    FROM regexp_matches(
        typed, '(?<![0-9.])([0-9]{1,2})[, ] ?([0-9]{1,2})(?:[, ] ?([0-9]{1,2}))?(?![0-9.])', 'g') AS found;
END;

-- A field's values as text: itself, or the members of a list.
CREATE FUNCTION profidb._texts(given jsonb) RETURNS TABLE (typed text)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT CASE jsonb_typeof(item) WHEN 'number' THEN trim_scale(item::numeric)::text ELSE normalize(item #>> '{}') END
    FROM jsonb_path_query(given, 'lax $[*]') AS item
    WHERE item <> 'null';
END;

-- The terms of one field's value, before shortening. Null, an empty list and a blank list of codes have none.
-- `field` is as _field gives it.
CREATE FUNCTION profidb._terms(field text, given jsonb, stored boolean) RETURNS SETOF text
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    typed text;
BEGIN
    FOR typed IN SELECT * FROM profidb._texts(given) LOOP
        IF field NOT IN ('nice', 'vienna') THEN
            RETURN NEXT typed;
            -- A "class" may be any label, but a list of numbers in it also counts as each of them.
            IF field ~* '^(class(es?)?|klassen?|clases?)$' AND profidb._plain_codes(typed) ~ '^[0-9\s,;/|&-]+$' THEN
                RETURN QUERY SELECT * FROM profidb._nice_classes(profidb._plain_codes(typed));
            END IF;
            CONTINUE;
        END IF;
        typed := profidb._plain_codes(typed);
        IF typed !~ '[1-9]' THEN
            RETURN QUERY SELECT btrim(typed) WHERE typed ~ '\S';
        ELSIF field = 'nice' THEN
            RETURN QUERY SELECT * FROM profidb._nice_classes(typed);
        ELSE
            typed := regexp_replace(typed, '(?<![0-9.])([0-9]+)/([0-9]+)/([0-9]+)(?![0-9.])', '\1.\2.\3', 'g');
            RETURN QUERY SELECT * FROM profidb._vienna_codes(typed);
            IF stored AND typed ~ '[^0-9.]' THEN
                RETURN QUERY SELECT * FROM profidb._vienna_readings(typed);
            END IF;
        END IF;
    END LOOP;
END;
$$;

CREATE FUNCTION profidb._keep_terms() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off  -- a plan made while the table is empty must still be good after a big load
AS $$
BEGIN
    IF TG_OP = 'UPDATE' THEN
        DELETE FROM profidb.terms WHERE image_id = NEW.id;
    END IF;
    INSERT INTO profidb.terms (image_id, field, value)
    SELECT NEW.id, name, profidb._shortened(term)
    FROM jsonb_each(NEW.metadata) AS entry, profidb._field(entry.key) AS name,
        profidb._terms(name, entry.value, stored => true) AS term
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END;
$$;

CREATE TRIGGER add_terms AFTER INSERT ON profidb.images
    FOR EACH ROW WHEN (NEW.metadata <> '{}') EXECUTE FUNCTION profidb._keep_terms();
CREATE TRIGGER change_terms AFTER UPDATE ON profidb.images
    FOR EACH ROW WHEN (NEW.metadata <> OLD.metadata) EXECUTE FUNCTION profidb._keep_terms();

-- Hops from each field to the next through the index.
CREATE FUNCTION profidb.fields() RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH RECURSIVE hops (field) AS (
        (SELECT t.field FROM profidb.terms t ORDER BY t.field LIMIT 1)
        UNION ALL
        SELECT (SELECT t.field FROM profidb.terms t WHERE t.field > hops.field ORDER BY t.field LIMIT 1)
        FROM hops WHERE hops.field IS NOT NULL
    )
    SELECT field FROM hops WHERE field IS NOT NULL;
END;
COMMENT ON FUNCTION profidb.fields IS 'The metadata fields that a filter can name.';

-- Which images a search may return: those visible to the caller, past the filter and past the threshold.

-- One entry of a filter.
CREATE TYPE profidb._condition AS (
    field     text COLLATE "C",
    equals    text[] COLLATE "C",
    prefixes  text[] COLLATE "C",
    or_absent boolean
);

CREATE TYPE profidb._scope AS (
    excluded   bigint,                -- the image searched by, or 0
    conditions profidb._condition[],  -- null without a filter
    needs      jsonpath,              -- what the threshold asks of a signature; null if nothing
    narrowed   boolean                -- a filter, a threshold or a policy may hide images
);

CREATE FUNCTION profidb._refuse(reason text, VARIADIC details text[] DEFAULT '{}') RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RAISE invalid_parameter_value USING MESSAGE = format(reason, VARIADIC details);
END;
$$;

-- Why a filter's value cannot be Nice classes, or NULL.
CREATE FUNCTION profidb._nice_fault(typed text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT CASE
        WHEN numbers !~ '^[0-9\s,;|+&/.*-]*$' OR (numbers !~ '[0-9*]' AND typed ~ '\S') OR EXISTS (
            SELECT FROM regexp_matches(numbers, '[0-9]+', 'g') AS found WHERE found[1]::numeric NOT BETWEEN 1 AND 45)
        THEN 'Nice classes are numbers from 1 to 45'
        WHEN numbers ~ '(^|[^0-9\s])\s*-|-\s*($|[^0-9\s])' OR EXISTS (
            SELECT FROM regexp_matches(numbers, '([0-9]+) *- *([0-9]+)', 'g') AS span
            WHERE span[1]::numeric > span[2]::numeric)
        THEN 'a range runs from the lower class to the higher, as in 35-37'
    END
    FROM regexp_replace(
        profidb._plain_codes(typed),
        'nice|class(es?)?|klassen?|clases?|n?cl|kl|ic|and|[\u7b2c\u985e\u7c7b\uc81c\ub958:"''\[\]]|\.0\M', ' ', 'gi')
        AS numbers;
END;

-- Why a filter's value cannot be Vienna codes, or NULL.
CREATE FUNCTION profidb._vienna_fault(typed text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT CASE
        WHEN (codes !~ '[0-9*]' AND typed ~ '\S') OR EXISTS (
            SELECT FROM regexp_split_to_table(codes, '[\s,;|+&]+|(?<=\.[0-9]+)/(?=[0-9]+\.)') AS word
            WHERE word !~ '^\*?$' AND word !~ ('^(0?[1-9]|[12][0-9])'
                '((\.[0-9]{1,2}(\.[0-9]{1,3})?)?\.?|[0-9]{4}|-[0-9]{1,2}-[0-9]{1,2}|/[0-9]{1,2}/[0-9]{1,2})\*?$'))
        THEN 'a Vienna code is a category from 1 to 29, a division or a section, as in 26, 26.1 or 26.1.1'
        WHEN codes ~ '\.[0-9].*[\s,;|+&][0-9]{1,2}\.?($|[\s,;|+&])'
        THEN 'a lone number after a code may be a category or a section; write codes in full, and a category as 4.*'
    END
    FROM regexp_replace(profidb._plain_codes(typed), '\m(and|cfe|vcl)\M|\ma(?=\s*[0-9])|["''\[\]]', ' ', 'gi') AS codes;
END;

CREATE FUNCTION profidb._conditions(filter jsonb) RETURNS profidb._condition[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
AS $$
DECLARE
    entry      record;
    condition  profidb._condition;
    conditions profidb._condition[];
    typed      text;
    fault      text;
BEGIN
    IF filter IS NULL OR filter = 'null' THEN
        RETURN NULL;
    ELSIF jsonb_typeof(filter) <> 'object' THEN
        PERFORM profidb._refuse('a filter must be a JSON object, such as {"nice": [9, 42]}');
    END IF;

    FOR entry IN SELECT *, profidb._field(key) AS field FROM jsonb_each(filter) LOOP
        SELECT entry.field,
            array_agg(DISTINCT profidb._shortened(term)) FILTER (WHERE right(term, 1) <> '*'),
            array_agg(DISTINCT left(term, -1)) FILTER (WHERE right(term, 1) = '*'),
            entry.value @> 'null'
        INTO condition
        FROM profidb._terms(entry.field, entry.value, stored => false) AS term;

        IF NOT EXISTS (SELECT FROM profidb.terms t WHERE t.field = condition.field) THEN
            PERFORM profidb._refuse('no image has the field "%s" (%s)', entry.key, (
                SELECT coalesce('there are: ' || string_agg(name, ', '), 'none has any metadata')
                FROM (SELECT * FROM profidb.fields() LIMIT 30) AS known (name)));
        ELSIF condition.equals IS NULL AND condition.prefixes IS NULL AND NOT condition.or_absent THEN
            PERFORM profidb._refuse('the filter gives no value for "%s"', entry.key);
        ELSIF profidb._term_length() < ANY (SELECT length(unnest(condition.prefixes))) THEN
            PERFORM profidb._refuse(
                'a prefix for "%s" is longer than %s characters', entry.key, profidb._term_length()::text);
        ELSIF entry.value @? 'lax $[*] ? (@.type() == "object")' AND NOT EXISTS (
            SELECT FROM profidb.terms t WHERE t.field = condition.field AND t.value >= '{' AND t.value < '|')
        THEN
            -- {"year": {">": 2020}} is an attempt at an operator, and must not read as "no conflicts".
            PERFORM profidb._refuse('the filter for "%s" must be a value or a list of values', entry.key);
        END IF;

        IF entry.field IN ('nice', 'vienna') THEN
            FOR typed IN SELECT * FROM profidb._texts(entry.value) LOOP
                fault := CASE entry.field WHEN 'nice' THEN profidb._nice_fault(typed) ELSE profidb._vienna_fault(typed) END;
                IF fault IS NOT NULL THEN
                    PERFORM profidb._refuse('the filter for "%s" has "%s": %s', entry.key, typed, fault);
                END IF;
            END LOOP;
        END IF;
        IF entry.field = 'vienna' THEN
            -- A category or division stands for itself and for all that is under it.
            SELECT condition.equals || array_agg(rtrim(code, '.')), condition.prefixes || array_agg(rtrim(code, '.') || '.')
            INTO condition.equals, condition.prefixes
            FROM (
                SELECT code FROM unnest(condition.equals) AS code WHERE code !~ '\..*\.'
                UNION ALL
                SELECT code FROM unnest(condition.prefixes) AS code WHERE code ~ '\.$') AS levels;
            condition.equals := (SELECT array_agg(DISTINCT code) FROM unnest(condition.equals) AS code);
            condition.prefixes := (SELECT array_agg(DISTINCT code) FROM unnest(condition.prefixes) AS code);
        END IF;
        conditions := conditions || condition;
    END LOOP;
    RETURN conditions;
END;
$$;

-- The conditions that an image fails.
CREATE FUNCTION profidb._unmet(image bigint, conditions profidb._condition[]) RETURNS TABLE (field text)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT c.field
    FROM unnest(conditions) AS c
    WHERE NOT coalesce(
        (SELECT bool_or((t.value = ANY (c.equals) OR t.value ^@ ANY (c.prefixes)) IS TRUE)
         FROM profidb.terms t WHERE t.image_id = image AND t.field = c.field),
        c.or_absent);
END;

CREATE FUNCTION profidb.filtered(filter jsonb) RETURNS SETOF profidb.images
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT i.*
    FROM profidb.images i
    WHERE (SELECT profidb._conditions(filter) IS NULL)
        OR NOT EXISTS (
            SELECT FROM (SELECT (SELECT profidb._conditions(filter)) AS conditions) AS parsed,
                profidb._unmet(i.id, parsed.conditions)
            OFFSET 0);
END;
COMMENT ON FUNCTION profidb.filtered IS 'The images that pass a search filter; all of them for NULL.';

-- An image passes a threshold if it has at least (the query's count - threshold) objects of every class.
CREATE FUNCTION profidb._scope(excluded bigint, filter jsonb, signature jsonb, threshold integer)
RETURNS profidb._scope
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    conditions profidb._condition[] := CASE WHEN filter IS NOT NULL THEN profidb._conditions(filter) END;
    needs      jsonpath;
BEGIN
    IF threshold IS NOT NULL THEN
        SELECT string_agg(format('$.%s >= %s', to_jsonb(key), value::integer - threshold), ' && ')::jsonpath
        INTO needs
        FROM jsonb_each(signature)
        WHERE value::integer > threshold;
    END IF;
    RETURN (excluded, conditions, needs,
        conditions IS NOT NULL OR needs IS NOT NULL OR row_security_active('profidb.images'::regclass));
END;
$$;

-- One row if the image is eligible, else none.
CREATE FUNCTION profidb._admitted(image bigint, scope profidb._scope) RETURNS TABLE (admitted boolean)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT true
    WHERE image <> (scope).excluded AND CASE
        WHEN NOT (scope).narrowed THEN true
        WHEN (scope).conditions IS NOT NULL
            AND EXISTS (SELECT FROM profidb._unmet(image, (scope).conditions) OFFSET 0) THEN false
        WHEN (scope).needs IS NOT NULL
            AND NOT (SELECT d.signature @@ (scope).needs FROM profidb.descriptions d WHERE d.image_id = image)
            THEN false
        ELSE EXISTS (SELECT FROM profidb.images i WHERE i.id = image OFFSET 0)
    END;
END;

-- The images that have a value a condition names, once for each such value.
CREATE FUNCTION profidb._holders(condition profidb._condition) RETURNS TABLE (image_id bigint)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT t.image_id FROM profidb.terms t WHERE t.field = (condition).field AND t.value = ANY ((condition).equals)
    UNION ALL
    SELECT t.image_id
    FROM unnest((condition).prefixes) AS prefix,
        concat(prefix, U&'\+10FFFF') AS last,
        LATERAL (
            SELECT t.image_id FROM profidb.terms t
            WHERE t.field = (condition).field AND t.value BETWEEN (prefix COLLATE "C") AND (last COLLATE "C")
            OFFSET 0) AS t;
END;

-- Whether a sample of ids shows more than `most` eligible images. The golden ratio spreads it evenly
-- without falling into step with the order of loading, and the same search takes the same way twice.
CREATE FUNCTION profidb._plainly_more(scope profidb._scope, most bigint) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    tries      CONSTANT integer := 200;
    convincing CONSTANT integer := 5;
    first bigint := (SELECT id FROM profidb.images ORDER BY id LIMIT 1);
    span  bigint := (SELECT id FROM profidb.images ORDER BY id DESC LIMIT 1) - first + 1;
BEGIN
    RETURN span > most AND (
        SELECT count(*) >= convincing AND count(*) * span / tries > most
        FROM generate_series(1, tries) AS n,
            LATERAL (SELECT first + (span * (n * 618033989::bigint % 1000000000 / 1e9::float8))::bigint OFFSET 0)
                AS sample (id),
            profidb._admitted(sample.id, scope));
END;
$$;

-- The eligible images, or NULL as soon as there seem to be more than `most`.
CREATE FUNCTION profidb._eligible(scope profidb._scope, most bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    rarest profidb._condition;
    ids    bigint[];
BEGIN
    IF most IS NOT NULL AND scope.narrowed AND profidb._plainly_more(scope, most) THEN
        RETURN NULL;
    ELSIF scope.conditions IS NOT NULL THEN
        SELECT c.* INTO rarest
        FROM unnest(scope.conditions) AS c
        WHERE NOT c.or_absent
        ORDER BY CASE WHEN cardinality(scope.conditions) > 1
            THEN (SELECT count(*) FROM (SELECT FROM profidb._holders(c) LIMIT most) AS sample) END
        LIMIT 1;
    END IF;

    ids := ARRAY(
        SELECT source.id
        FROM (
            SELECT image_id FROM profidb._holders(rarest) WHERE rarest.field IS NOT NULL
            UNION ALL
            SELECT d.image_id FROM profidb.descriptions d
            WHERE rarest.field IS NULL AND (scope.needs IS NULL OR d.signature @@ scope.needs)
            OFFSET 0
        ) AS source (id), profidb._admitted(source.id, scope)
        LIMIT most + 1);
    IF cardinality(ids) > most THEN
        RETURN NULL;
    END IF;
    RETURN ARRAY(SELECT DISTINCT id FROM unnest(ids) AS id ORDER BY id);
END;
$$;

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

-- The ranking formula. Evidence is in log-odds. These functions are inlined into every search, so they
-- must stay single SQL expressions or queries with no SET clause and no STRICT.

-- The first group comes from `python -m benchmarks.fit weights`, together with the parts' biases. The rest were
-- set by eye. PostgreSQL looks them up once, when it plans a query.
CREATE FUNCTION profidb._weight(name text) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ('{
    "upright": 17, "upright_floor": 0.627, "turned": 4.61, "turned_floor": 0.0291,
    "layout": 14.8, "layout_floor": 0.684, "pcv": 69.7, "sizing": 7.61, "layout_support": 4.63,

    "signature": 0.3, "copy": 20, "copy_reach": 0.045, "temperature": 4, "usual_bias": -7,
    "objects_layout": 0.15, "objects_no_layout": 0.4, "objects_no_class": 0.15
}'::jsonb -> name)::double precision;

-- The squared distance between shape vectors, which are stored 127 long, as if they were 1 long.
CREATE FUNCTION profidb._shape_gap(a halfvec, b halfvec) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN halfvec_l2_squared_distance(a, b) / 127::float8 ^ 2;

-- A copy of a common mark is still a copy, so two whole marks that can hardly be told apart need no biases.
CREATE FUNCTION profidb._upright_evidence(q profidb.parts, p profidb.parts) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN greatest(
    (q).upright_bias + (p).upright_bias - profidb._weight('upright')
        * ln(profidb._shape_gap((q).upright, (p).upright) + profidb._weight('upright_floor')),
    CASE WHEN (q).kind = 'whole' AND (p).kind = 'whole' THEN profidb._weight('copy')
        * (1 - profidb._shape_gap((q).upright, (p).upright) / profidb._weight('copy_reach')) END);

CREATE FUNCTION profidb._turned_evidence(q profidb.parts, p profidb.parts) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (q).turned_bias + (p).turned_bias
    - profidb._weight('turned') * ln(profidb._shape_gap((q).turned, (p).turned) + profidb._weight('turned_floor'));

-- A subgraph is an arrangement less one object. It has no shape of its own, and two of them prove little.
CREATE FUNCTION profidb._is_subgraph(p profidb.parts) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (p).kind = 'subgraph';

CREATE FUNCTION profidb._layout_gap(q profidb.parts, p profidb.parts) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN halfvec_l2_squared_distance((q).spectrum, (p).spectrum)
    + profidb._weight('pcv') * halfvec_l2_squared_distance((q).pcv, (p).pcv)
    + profidb._weight('sizing') * halfvec_l2_squared_distance((q).sizing, (p).sizing);

-- Null unless both parts have a layout. In the overall ranking, an alike shape supports it. For `objects`,
-- where users' own objects have no rarity to go by, it is the logarithm of a plain closeness, at most 0.
CREATE FUNCTION profidb._layout_evidence(q profidb.parts, p profidb.parts, ranking text) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN (q).spectrum IS NULL OR (p).spectrum IS NULL OR profidb._is_subgraph(q) AND profidb._is_subgraph(p) THEN NULL
    WHEN ranking = 'objects' THEN ln(greatest((q).share * (p).share, 0.01)) / 2
        - profidb._weight('objects_layout') * ln(1 + profidb._layout_gap(q, p) / profidb._weight('layout_floor'))
    ELSE (q).layout_bias + (p).layout_bias
        - profidb._weight('layout') * ln(profidb._layout_gap(q, p) + profidb._weight('layout_floor'))
        + profidb._weight('layout_support')
            * CASE ranking WHEN 'overall' THEN 1 - profidb._shape_gap((q).turned, (p).turned) ELSE 1 END
END;

-- What the shape indexes hold. Evidence falls as s * (gap + floor) rises, where s = exp((usual - bias) / weight). This vector
-- is at just that squared distance, plus 1, from a query's vector with a zero appended. So an index gives
-- parts in the order of their evidence, and common ones do not crowd out those worth more.
CREATE FUNCTION profidb._biased(shape halfvec, bias real, kind text) RETURNS halfvec
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
DECLARE
    most CONSTANT double precision := 2 + profidb._weight(kind || '_floor');
    s double precision := exp(greatest(-3, least(ln(most), (profidb._weight('usual_bias') - bias) / profidb._weight(kind))));
BEGIN
    RETURN shape * array_fill(s, ARRAY[vector_dims(shape)])::halfvec
        || ARRAY[127 * sqrt(s * greatest(most - s, 0))]::halfvec;
END;
$$;

-- What the layout indexes hold: its squared distance is the layout gap.
CREATE FUNCTION profidb._layout_vector(p profidb.parts) RETURNS halfvec
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (p).spectrum || ((p).pcv || (p).sizing) * (
    array_fill(sqrt(profidb._weight('pcv')), '{9}') || array_fill(sqrt(profidb._weight('sizing')), '{6}'))::halfvec;

-- The strongest kind of evidence that counts for this pair and ranking; null if none does.
CREATE FUNCTION profidb._pair_evidence(q profidb.parts, p profidb.parts, ranking text) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN greatest(
    CASE WHEN NOT (profidb._is_subgraph(q) OR profidb._is_subgraph(p)) AND (ranking = 'overall' OR ranking = 'shape')
        THEN greatest(profidb._upright_evidence(q, p), profidb._turned_evidence(q, p)) END,
    CASE WHEN ranking <> 'shape' THEN profidb._layout_evidence(q, p, ranking) END);

-- The bounds keep exp() from overflowing, which PostgreSQL treats as an error. Null gives the least score.
CREATE FUNCTION profidb._logistic(evidence double precision) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 1 / (1 + exp(-least(greatest(evidence, -500), 500) / profidb._weight('temperature')));

-- Equation 7 brought into 0 to 1, in the same order.
CREATE FUNCTION profidb._pcv_closeness(a vector, b vector) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 1 / (2 - profidb.pcv_similarity(a, b));

-- One row: the score of a stored image or, for image 0, of `given`.
CREATE FUNCTION profidb._score(query profidb._mark, ranking text, image bigint, given profidb._mark)
RETURNS TABLE (score double precision)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT CASE
        WHEN ranking = 'overall'
            THEN profidb._logistic(pairs.best - profidb._weight('signature') * (1 - signatures.similarity))
        WHEN ranking IN ('shape', 'layout') THEN profidb._logistic(pairs.best)
        ELSE CASE ranking WHEN 'classes' THEN 1 ELSE coalesce(exp(pairs.best), profidb._weight('objects_no_layout')) END
            * (1 - (1 - profidb._weight('objects_no_class')) * (1 - signatures.similarity))
            * sqrt(profidb._pcv_closeness((query).pcv, d.pcv))
    END
    FROM (
        SELECT max(profidb._pair_evidence(q::profidb.parts, p::profidb.parts, ranking)) AS best
        FROM (SELECT * FROM profidb.parts UNION ALL SELECT * FROM unnest((given).parts)) AS p,
            unnest((query).parts) AS q
        WHERE p.image_id = image
    ) AS pairs, (
        SELECT signature, pcv FROM profidb.descriptions WHERE image_id = image
        UNION ALL
        SELECT (given).signature, (given).pcv WHERE image = 0
    ) AS d, profidb._signature_overlap((query).signature, d.signature) AS signatures;
END;

-- The HNSW indexes hold each distinct vector once. Equal vectors would link only to each other and trap
-- the scans that reach them, and registers repeat marks. Parts name their vectors by fingerprint.

CREATE INDEX parts_shape ON profidb.parts (shape_print, key) WHERE shape_print IS NOT NULL;
CREATE INDEX parts_layout ON profidb.parts (layout_print, layout_bias DESC, key) WHERE layout_print IS NOT NULL;

-- A row holds the shape vectors, or a layout, or a subgraph's layout, since different shapes often share a layout.
-- Fingerprints are not unique: writers would wait for each other's keys, and could deadlock.
CREATE TABLE profidb.vectors (
    fingerprint bigint NOT NULL,
    upright     halfvec(97),
    turned      halfvec(65),
    layout      halfvec(79),
    subgraph    halfvec(79)
);
ALTER TABLE profidb.vectors REPLICA IDENTITY FULL;
COMMENT ON TABLE profidb.vectors IS 'Derived from parts by triggers.';

CREATE INDEX vectors_fingerprint ON profidb.vectors (fingerprint);
CREATE INDEX vectors_upright ON profidb.vectors USING hnsw (upright halfvec_l2_ops);
CREATE INDEX vectors_turned ON profidb.vectors USING hnsw (turned halfvec_l2_ops);
CREATE INDEX vectors_layout ON profidb.vectors USING hnsw (layout halfvec_l2_ops);
CREATE INDEX vectors_subgraph ON profidb.vectors USING hnsw (subgraph halfvec_l2_ops);

-- Adding zeros turns -0, which json keeps and jsonb does not, into 0.
CREATE FUNCTION profidb._fingerprint(numbers halfvec, more bytea) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ('x' || encode(substr(sha256(halfvec_send(numbers + (numbers - numbers)) || more), 1, 8), 'hex'))::bit(64)::bigint;

CREATE FUNCTION profidb._shape_print(part profidb.parts) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN NOT profidb._is_subgraph(part) THEN profidb._fingerprint(
    (part).upright || (part).turned, float8send((part).upright_bias + 0) || float8send((part).turned_bias + 0)) END;

CREATE FUNCTION profidb._layout_print(part profidb.parts) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN profidb._fingerprint(profidb._layout_vector(part), boolsend(profidb._is_subgraph(part)));

-- The parts that have a vector: those worth most first, then by key.
CREATE FUNCTION profidb._twins(fingerprint bigint, is_layout boolean) RETURNS SETOF profidb.parts
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    (SELECT * FROM profidb.parts WHERE NOT is_layout AND shape_print = fingerprint ORDER BY key)
    UNION ALL
    (SELECT * FROM profidb.parts WHERE is_layout AND layout_print = fingerprint ORDER BY layout_bias DESC, key);
END;

ALTER TABLE profidb.vectors ENABLE ROW LEVEL SECURITY;
CREATE POLICY follow_parts ON profidb.vectors FOR SELECT USING (
    (SELECT NOT row_security_active('profidb.images'::regclass))
    OR EXISTS (SELECT FROM profidb._twins(fingerprint, upright IS NULL) OFFSET 0));

CREATE FUNCTION profidb._stamp_part() RETURNS trigger
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off  -- a plan made while the table is empty must still be good after a big load
AS $$
BEGIN
    NEW.key := (SELECT key FROM profidb.images WHERE id = NEW.image_id);
    NEW.shape_print := profidb._shape_print(NEW);
    NEW.layout_print := profidb._layout_print(NEW);
    RETURN NEW;
END;
$$;

CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON profidb.parts
    FOR EACH ROW EXECUTE FUNCTION profidb._stamp_part();

-- Deletes those of the given vectors, or of all for NULL, that no part has. A writer that relies on a vector
-- locks it until it commits. So what can be locked here, and is still unused in a snapshot taken after the
-- lock, is safe to delete. Only READ COMMITTED gives that snapshot; a vector left over does no harm.
CREATE FUNCTION profidb._collect_vectors(fingerprints bigint[]) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
SET jit = off
AS $$
DECLARE
    locked tid[];
BEGIN
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RETURN;
    END IF;
    fingerprints := coalesce(fingerprints, ARRAY(SELECT fingerprint FROM profidb.vectors));
    locked := ARRAY(
        SELECT v.ctid FROM profidb.vectors v
        WHERE v.fingerprint = ANY (fingerprints)
            AND NOT EXISTS (SELECT FROM profidb._twins(v.fingerprint, v.upright IS NULL) OFFSET 0)
        FOR UPDATE SKIP LOCKED);
    DELETE FROM profidb.vectors v
    WHERE v.ctid = ANY (locked)
        AND NOT EXISTS (SELECT FROM profidb._twins(v.fingerprint, v.upright IS NULL) OFFSET 0);
END;
$$;
REVOKE EXECUTE ON FUNCTION profidb._collect_vectors FROM PUBLIC;

-- Never waits: a vector that another transaction is inserting or deleting is simply inserted again.
CREATE FUNCTION profidb._keep_vectors() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
SET jit = off
AS $$
BEGIN
    IF TG_OP IN ('INSERT', 'UPDATE') THEN
        INSERT INTO profidb.vectors (fingerprint, upright, turned, layout, subgraph)
        SELECT DISTINCT ON (wanted.fingerprint) wanted.*
        FROM (
            SELECT shape_print, profidb._biased(upright, upright_bias, 'upright'),
                profidb._biased(turned, turned_bias, 'turned'), NULL, NULL
            FROM added WHERE shape_print IS NOT NULL
            UNION ALL
            SELECT layout_print, NULL, NULL, CASE WHEN NOT subgraph THEN layout END, CASE WHEN subgraph THEN layout END
            FROM added AS p,
                LATERAL (SELECT profidb._layout_vector(p::profidb.parts), profidb._is_subgraph(p::profidb.parts))
                    AS made (layout, subgraph)
            WHERE layout_print IS NOT NULL
        ) AS wanted (fingerprint)
        WHERE NOT EXISTS (
            SELECT FROM profidb.vectors v WHERE v.fingerprint = wanted.fingerprint FOR KEY SHARE SKIP LOCKED);
    END IF;
    IF TG_OP IN ('DELETE', 'UPDATE') THEN
        PERFORM profidb._collect_vectors(ARRAY(
            SELECT shape_print FROM removed UNION SELECT layout_print FROM removed));
    ELSIF TG_OP = 'TRUNCATE' THEN
        TRUNCATE profidb.vectors;
    END IF;
    RETURN NULL;
END;
$$;

CREATE TRIGGER add_vectors AFTER INSERT ON profidb.parts REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION profidb._keep_vectors();
CREATE TRIGGER change_vectors AFTER UPDATE ON profidb.parts REFERENCING OLD TABLE AS removed NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION profidb._keep_vectors();
CREATE TRIGGER remove_vectors AFTER DELETE ON profidb.parts REFERENCING OLD TABLE AS removed
    FOR EACH STATEMENT EXECUTE FUNCTION profidb._keep_vectors();
CREATE TRIGGER empty_vectors AFTER TRUNCATE ON profidb.parts
    FOR EACH STATEMENT EXECUTE FUNCTION profidb._keep_vectors();

-- Scores with their reasons: for two descriptions, or for one against given images.

CREATE FUNCTION profidb._region(mark profidb._mark, part profidb.parts) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN jsonb_build_object(
    'part', (part).number, 'kind', (part).kind, 'box', (part).box, 'size', ARRAY[(mark).width, (mark).height]);

-- One row: the best pair of parts, and what each kind of evidence gave for it.
CREATE FUNCTION profidb._evidence(query profidb._mark, match profidb._mark, ranking text)
RETURNS TABLE (evidence jsonb)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT jsonb_build_object(
        'query', profidb._region(query, pair.q),
        'match', profidb._region(match, pair.p),
        'by', CASE
            WHEN ranking IN ('objects', 'classes') THEN 'objects'
            WHEN ranking = 'layout' OR ranking = 'overall' AND gave.layout > greatest(gave.upright, gave.turned)
                THEN 'layout'
            WHEN gave.turned > gave.upright THEN 'turned'
            ELSE 'upright' END,
        'shape', round(profidb._logistic(greatest(gave.upright, gave.turned))::numeric, 4),
        'layout', round(CASE WHEN ranking = 'objects' THEN exp(gave.layout)
            WHEN gave.layout IS NOT NULL THEN profidb._logistic(gave.layout) END::numeric, 4),
        'pcv', round(CASE WHEN ranking IN ('objects', 'classes')
            THEN profidb._pcv_closeness((query).pcv, (match).pcv)
            ELSE profidb._pcv_closeness((pair.q).pcv::vector, (pair.p).pcv::vector) END::numeric, 4),
        'signature', (
            SELECT round(similarity::numeric, 4) FROM profidb._signature_overlap((query).signature, (match).signature)),
        'surplus', (SELECT sum(difference) FROM profidb._count_differences((query).signature, (match).signature)))
    FROM (
        SELECT q::profidb.parts AS q, p::profidb.parts AS p, best
        FROM unnest((query).parts) AS q, unnest((match).parts) AS p,
            LATERAL (SELECT profidb._pair_evidence(q::profidb.parts, p::profidb.parts, ranking)) AS e (best)
        ORDER BY best DESC NULLS LAST, q.number, p.number
        LIMIT 1
    ) AS pair, LATERAL (
        SELECT profidb._upright_evidence(pair.q, pair.p), profidb._turned_evidence(pair.q, pair.p),
            profidb._layout_evidence(pair.q, pair.p, ranking)
        OFFSET 0
    ) AS gave (upright, turned, layout);
END;

CREATE FUNCTION profidb.compare(a jsonb, b jsonb, mode text DEFAULT 'overall')
RETURNS TABLE (score double precision, evidence jsonb)
LANGUAGE plpgsql STABLE ROWS 1
SET search_path FROM CURRENT
SET jit = off
AS $$
DECLARE
    query   profidb._mark := profidb._given_mark(a);
    match   profidb._mark := profidb._given_mark(b);
    ranking text := profidb._ranking(query, mode);
BEGIN
    RETURN QUERY
    SELECT s.score, e.evidence
    FROM profidb._score(query, ranking, 0, match) AS s, profidb._evidence(query, match, ranking) AS e;
END;
$$;
COMMENT ON FUNCTION profidb.compare IS
    'The score and evidence that description b would get in a search by description a.';

-- The best k of the given images that reach `minimum`, best first. Evidence is built only for those.
CREATE FUNCTION profidb._rerank(query profidb._mark, ranking text, ids bigint[], k integer, minimum double precision)
RETURNS TABLE (image_id bigint, key text, score double precision, metadata jsonb, evidence jsonb)
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
BEGIN
    RETURN QUERY
    SELECT best.id, best.key::text COLLATE "default", best.score, best.metadata, e.evidence
    FROM (
        SELECT i.id, i.key, s.score, i.metadata
        FROM unnest(ids) AS candidate,
            LATERAL (SELECT * FROM profidb.images WHERE id = candidate OFFSET 0) AS i,
            LATERAL (SELECT * FROM profidb._score(query, ranking, i.id, NULL) OFFSET 0) AS s
        WHERE s.score >= minimum
        ORDER BY s.score DESC, i.key
        LIMIT k
    ) AS best,
        LATERAL (SELECT m::profidb._mark AS mark FROM profidb._stored_mark(best.id) AS m OFFSET 0) AS stored,
        profidb._evidence(query, stored.mark, ranking) AS e
    ORDER BY best.score DESC, best.key;
END;
$$;

CREATE FUNCTION profidb._score_images(
    description jsonb, ids bigint[], mode text DEFAULT 'overall', minimum double precision DEFAULT 0)
RETURNS TABLE (image_id bigint, score double precision, evidence jsonb)
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET jit = off
AS $$
DECLARE
    query profidb._mark := profidb._given_mark(description);
BEGIN
    RETURN QUERY
    SELECT r.image_id, r.score, r.evidence
    FROM profidb._rerank(query, profidb._ranking(query, mode), ids, NULL, minimum) AS r;
END;
$$;

-- Approximate candidates: each part of the query probes the HNSW indexes, and the parts found vote for
-- their images. These functions run under the settings of profidb._search.

CREATE TYPE profidb._effort AS (
    depth     integer,  -- vectors taken by each probe
    shortlist integer,  -- images that are then scored on all their parts
    scan_most bigint    -- up to this many eligible images, scoring them all is as quick
);

CREATE FUNCTION profidb._effort(query profidb._mark, ranking text, k integer, images real)
RETURNS profidb._effort
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    -- These and those of _probe give a top-ten overlap of 0.97 with an exact scan: `python -m benchmarks.scale`.
    spare      CONSTANT integer := 8;
    layouts    CONSTANT integer := 200;  -- shared among the probes when only layouts count
    least_scan CONSTANT integer := 1000;
    probes integer := cardinality(query.parts) * CASE ranking WHEN 'overall' THEN 3 WHEN 'shape' THEN 2 ELSE 1 END;
    depth  integer := k + greatest(spare, CASE ranking WHEN 'layout' THEN layouts / probes END);
BEGIN
    -- A scan costs in step with the eligible images, and a probe with the share of images that are not.
    RETURN (depth, k + k / 4 + spare + 4, greatest(least_scan, sqrt(0.5 * probes * depth * greatest(images, 0))::bigint));
END;
$$;

-- Returns the value it replaces. A SET clause cannot do this: it needs a superuser until pgvector is loaded.
CREATE FUNCTION profidb._swap_setting(name text, value text) RETURNS text
LANGUAGE plpgsql
AS $$
DECLARE
    before text := current_setting(name, true);
BEGIN
    value := set_config(name, value, true);
    RETURN nullif(before, '');
END;
$$;

CREATE FUNCTION profidb._eligible_twins(fingerprint bigint, is_layout boolean, scope profidb._scope)
RETURNS SETOF profidb.parts
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT p.* FROM profidb._twins(fingerprint, is_layout) AS p, profidb._admitted(p.image_id, scope);
END;

-- The vectors nearest to one part by one index, each with its squared distance and whether an eligible image has it.
CREATE FUNCTION profidb._nearest(q profidb.parts, index text, scope profidb._scope)
RETURNS TABLE (fingerprint bigint, gap double precision, eligible boolean)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT near.fingerprint, near.distance ^ 2, NOT (scope).narrowed
        OR EXISTS (SELECT FROM profidb._eligible_twins(near.fingerprint, index IN ('layout', 'subgraph'), scope) OFFSET 0)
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

-- The squared distance in an index beyond which a part with this bias finds less evidence than `bar`.
CREATE FUNCTION profidb._reach(index text, bias real, bar double precision) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN index IN ('layout', 'subgraph')
    -- Parts of one layout have much the same bias, so the other's is taken to be at most 4 above this one's.
    THEN exp(least((2 * bias + 4 + profidb._weight('layout_support') - bar) / profidb._weight('layout'), 50))
        - profidb._weight('layout_floor')
    -- 0.02 is for rounding.
    ELSE 127 ^ 2 * (1.02 + exp(least((bias + profidb._weight('usual_bias') - bar) / profidb._weight(index), 50))) END;

-- Up to `depth` eligible vectors that could give more evidence than `bar`, which is NULL until k images have some.
-- NULL if the scan gave up among images that are not eligible.
CREATE FUNCTION profidb._probe(
    q profidb.parts, index text, bias real, bar double precision, scope profidb._scope, depth integer)
RETURNS bigint[]
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    -- Searching the graph is most of the cost, so a part gets less of it the further its bias is below the bar.
    -- Among 100,000 drawings, parts with less headroom than `hopeless` gave 0.2% of the best ten.
    breadth   CONSTANT integer := 56;
    narrowest CONSTANT integer := 4;
    halving   CONSTANT real := 4;
    hopeless  CONSTANT real := -7;
    headroom real := bias - bar + CASE index WHEN 'upright' THEN 0 WHEN 'turned' THEN 1 ELSE -3 END;
    wanted   integer := CASE WHEN bar IS NULL THEN breadth + depth
        ELSE narrowest + (breadth + depth / 2) / (1 + 2 ^ least(greatest(1 - headroom / halving, -9), 9)) END;
    reach    double precision := CASE WHEN bar IS NOT NULL THEN profidb._reach(index, bias, bar) END;
    nearest  NO SCROLL CURSOR FOR SELECT * FROM profidb._nearest(q, index, scope);
    prints   bigint[] := '{}';
BEGIN
    IF headroom < hopeless THEN
        RETURN prints;
    END IF;
    PERFORM set_config('hnsw.ef_search', least(wanted * (1 + scope.narrowed::integer), 1000)::text, true);
    FOR near IN nearest LOOP
        IF near.gap > reach OR cardinality(prints) = depth THEN
            RETURN prints;
        ELSIF near.eligible THEN
            prints := prints || near.fingerprint;
        END IF;
    END LOOP;
    RETURN CASE WHEN NOT scope.narrowed THEN prints END;
END;
$$;

CREATE TYPE profidb._vote AS (image_id bigint, key text COLLATE "C", evidence double precision);

-- The shortlist, or NULL if a probe gave up. The most promising probes go first, and raise the bar for the rest.
CREATE FUNCTION profidb._shortlist(
    query profidb._mark, ranking text, scope profidb._scope, k integer, effort profidb._effort)
RETURNS bigint[]
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    probe  record;
    prints bigint[];
    votes  profidb._vote[] := '{}';
    bar    double precision;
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
        -- A copy's evidence does not go by biases, so no bar stops the search for one.
        prints := profidb._probe(probe.q, probe.index, probe.bias,
            CASE WHEN (probe.q).kind <> 'whole' OR probe.index <> 'upright' THEN bar END,
            scope, effort.depth * CASE WHEN probe.is_layout THEN 3 ELSE 1 END);  -- a layout index knows no biases
        IF prints IS NULL THEN
            RETURN NULL;
        -- HNSW can leave a vector unreachable; a copy is found all the same.
        ELSIF (probe.q).kind = 'whole' AND probe.index = 'upright' THEN
            prints := prints || profidb._shape_print(probe.q);
        ELSIF (probe.q).kind = 'whole' AND probe.index = 'layout' THEN
            prints := prints || profidb._layout_print(probe.q);
        END IF;
        CONTINUE WHEN prints = '{}';

        votes := ARRAY(
            SELECT (image_id, key, max(evidence))::profidb._vote
            FROM (
                SELECT * FROM unnest(votes)
                UNION ALL
                SELECT p.image_id, p.key, profidb._pair_evidence(probe.q, p::profidb.parts, ranking)
                FROM (SELECT DISTINCT unnest(prints)) AS near (fingerprint), LATERAL (
                    SELECT * FROM profidb._eligible_twins(near.fingerprint, probe.is_layout, scope) LIMIT k) AS p
            ) AS cast_votes
            GROUP BY image_id, key
            ORDER BY max(evidence) DESC NULLS LAST, key
            LIMIT effort.shortlist);
        IF ranking <> 'layout' THEN
            bar := (votes[k]).evidence - profidb._weight('signature');
        END IF;
    END LOOP;
    RETURN ARRAY(SELECT image_id FROM unnest(votes) WHERE (evidence < bar) IS NOT TRUE);
END;
$$;

-- At least k eligible images that should hold the best k, or NULL if the indexes cannot give them.
CREATE FUNCTION profidb._candidates(
    query profidb._mark, ranking text, scope profidb._scope, k integer, effort profidb._effort)
RETURNS bigint[]
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    -- An error undoes these with the caller's transaction or savepoint.
    ef_search text := profidb._swap_setting('hnsw.ef_search', '1');  -- each probe sets its own
    iterative text := profidb._swap_setting('hnsw.iterative_scan', 'relaxed_order');
    tuples    text := profidb._swap_setting('hnsw.max_scan_tuples', (20000 + 100 * effort.depth)::text);
    memory    text := profidb._swap_setting('hnsw.scan_mem_multiplier', '8');
    ids       bigint[] := profidb._shortlist(query, ranking, scope, k, effort);
BEGIN
    PERFORM set_config('hnsw.ef_search', ef_search, true), set_config('hnsw.iterative_scan', iterative, true),
        set_config('hnsw.max_scan_tuples', tuples, true), set_config('hnsw.scan_mem_multiplier', memory, true);
    RETURN CASE WHEN cardinality(ids) >= k THEN ids END;
END;
$$;

-- A first big load builds them only when it ends.
CREATE FUNCTION profidb._has_vector_indexes() RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN num_nulls(
    to_regclass('profidb.vectors_upright'), to_regclass('profidb.vectors_turned'),
    to_regclass('profidb.vectors_layout'), to_regclass('profidb.vectors_subgraph')) = 0;

-- The search pipeline: filter and threshold, then candidates, then the rerank.
-- It is STABLE throughout, so every stage sees one snapshot, and it writes nothing.

CREATE TYPE profidb.match AS (key text, score double precision, metadata jsonb, evidence jsonb);

CREATE FUNCTION profidb._search(
    query profidb._mark, excluded bigint, k integer, mode text, threshold integer, filter jsonb, exact boolean)
RETURNS SETOF profidb.match
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
-- Planning would take longer than searching, so each session plans once. The stages are written to
-- have one good plan, whatever the statistics said at that time.
SET plan_cache_mode = force_generic_plan
SET enable_indexscan = on
SET enable_seqscan = off
SET enable_bitmapscan = off
SET enable_memoize = off
SET max_parallel_workers_per_gather = 0
SET jit = off
AS $$
DECLARE
    most_results CONSTANT integer := 10000;
    ranking text := profidb._ranking(query, mode);
    scope   profidb._scope;
    images  real;
    effort  profidb._effort;
    ids     bigint[];
BEGIN
    IF (k BETWEEN 1 AND most_results) IS NOT TRUE THEN
        PERFORM profidb._refuse('k must be from 1 to %s, not %s', most_results::text, coalesce(k::text, 'NULL'));
    ELSIF threshold < 0 THEN
        PERFORM profidb._refuse('threshold must be 0 or more, not %s', threshold::text);
    ELSIF exact IS NULL THEN
        PERFORM profidb._refuse('exact must be true or false, not NULL');
    END IF;

    scope := profidb._scope(
        excluded, filter, query.signature, coalesce(threshold, CASE mode WHEN 'objects' THEN 1 END));

    -- No index knows classes, so `objects` scores all that pass its threshold.
    IF NOT exact AND mode <> 'objects' AND profidb._has_vector_indexes() THEN
        SELECT reltuples INTO images FROM pg_class WHERE oid = 'profidb.images'::regclass;
        effort := profidb._effort(query, ranking, k, images);
        IF scope.narrowed OR images <= effort.scan_most THEN
            ids := profidb._eligible(scope, effort.scan_most);
        END IF;
        ids := coalesce(ids, profidb._candidates(query, ranking, scope, k, effort));
    END IF;
    ids := coalesce(ids, profidb._eligible(scope, NULL));

    RETURN QUERY SELECT r.key, r.score, r.metadata, r.evidence FROM profidb._rerank(query, ranking, ids, k, 0) AS r;
END;
$$;

CREATE FUNCTION profidb.search(
    key text, k integer DEFAULT 10, mode text DEFAULT 'overall', threshold integer DEFAULT NULL,
    filter jsonb DEFAULT NULL, exact boolean DEFAULT false)
RETURNS SETOF profidb.match
LANGUAGE plpgsql STABLE ROWS 10
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET jit = off
AS $$
DECLARE
    image bigint := (SELECT i.id FROM profidb.images i WHERE i.key = search.key COLLATE "C");
    query profidb._mark;
BEGIN
    IF image IS NULL THEN
        PERFORM profidb._unknown_key(key);
    END IF;
    SELECT * INTO STRICT query FROM profidb._stored_mark(image);
    RETURN QUERY SELECT * FROM profidb._search(query, image, k, mode, threshold, filter, exact);
END;
$$;
COMMENT ON FUNCTION profidb.search IS 'The k images that look most like a stored one, best first.';

CREATE FUNCTION profidb.search_by(
    description jsonb, k integer DEFAULT 10, mode text DEFAULT 'overall', threshold integer DEFAULT NULL,
    filter jsonb DEFAULT NULL, exact boolean DEFAULT false)
RETURNS SETOF profidb.match
LANGUAGE plpgsql STABLE ROWS 10
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    query profidb._mark := profidb._given_mark(description);
BEGIN
    RETURN QUERY SELECT * FROM profidb._search(query, 0, k, mode, threshold, filter, exact);
END;
$$;
COMMENT ON FUNCTION profidb.search_by IS 'The k images that look most like a description, best first.';

-- Watches: marks to protect, and the images stored since that look like them.
--
-- Hits are not stored. They are worked out on request, with the caller's rights, from the image ids that a
-- watch had not seen when it began. Unlike transaction ids, those survive a dump; unlike times, they show
-- an image that was still uncommitted then. Replacing an image gives it a new id, and reindexing does not.

-- Chosen from the misses and false alarms that benchmarks/watch.py measures.
CREATE FUNCTION profidb.default_watch_minimum() RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 0.2;

COMMENT ON FUNCTION profidb.default_watch_minimum IS 'The score from which a watch reports, unless told otherwise.';

CREATE TABLE profidb.watches (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name       text COLLATE "C" NOT NULL UNIQUE,
    minimum    double precision NOT NULL CHECK (minimum BETWEEN 0 AND 1),
    filter     jsonb,
    key        text,                     -- the stored image that it was copied from, if any
    content    bytea,                    -- kept, with the crop, so that reindex can describe it again
    crop       real[],
    unseen     int8multirange NOT NULL,  -- ids of the images that are new to it
    created_at timestamptz NOT NULL DEFAULT now(),
    created_by name NOT NULL DEFAULT current_user
);

-- Two rows for a watch while a reindex is under way, so that it switches over with the images.
CREATE TABLE profidb.watch_descriptions (
    watch_id    bigint NOT NULL REFERENCES profidb.watches ON DELETE CASCADE,
    version     integer NOT NULL,
    description jsonb NOT NULL,
    PRIMARY KEY (watch_id, version)
);

CREATE TABLE profidb.acknowledgements (
    image_id        bigint NOT NULL REFERENCES profidb.images ON DELETE CASCADE,
    watch_id        bigint NOT NULL REFERENCES profidb.watches ON DELETE CASCADE,
    acknowledged_at timestamptz NOT NULL DEFAULT now(),
    acknowledged_by name NOT NULL DEFAULT current_user,
    PRIMARY KEY (image_id, watch_id)
);

CREATE INDEX ON profidb.acknowledgements (watch_id);

-- A watch holds a copy of its mark, so a role that may see only some images sees only its own watches.
ALTER TABLE profidb.watches ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_or_unrestricted ON profidb.watches
USING ((SELECT NOT row_security_active('profidb.images'::regclass)) OR created_by = current_user);

ALTER TABLE profidb.watch_descriptions ENABLE ROW LEVEL SECURITY;
CREATE POLICY follow_watches ON profidb.watch_descriptions
USING (EXISTS (SELECT FROM profidb.watches w WHERE w.id = watch_id));

ALTER TABLE profidb.acknowledgements ENABLE ROW LEVEL SECURITY;
CREATE POLICY follow_watches_and_images ON profidb.acknowledgements
USING (EXISTS (SELECT FROM profidb.watches w WHERE w.id = watch_id)
    AND EXISTS (SELECT FROM profidb.images i WHERE i.id = image_id));

-- Before it draws ids, a writer shows in pg_locks which block of ids it starts from. The lock is shared and
-- makes nobody wait. Blocks keep the number of locks small in a transaction that stores many images.
CREATE FUNCTION profidb._arrival_lock() RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN x'70726f66'::integer;

CREATE FUNCTION profidb._arrival_block() RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 4096;

CREATE FUNCTION profidb._announce_arrival() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT
AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(
        profidb._arrival_lock(), (coalesce(max(id), 0) / profidb._arrival_block())::integer)
    FROM profidb.images;
    RETURN NULL;
END
$$;

CREATE TRIGGER announce_arrival BEFORE INSERT ON profidb.images
FOR EACH STATEMENT EXECUTE FUNCTION profidb._announce_arrival();

-- The ids that an image can still appear under: all above the highest, and the gaps that an open transaction
-- may be about to fill. Older gaps, left by removals, stay empty and would only make every check slower.
CREATE FUNCTION profidb._unseen_ids() RETURNS int8multirange
LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT
BEGIN ATOMIC
    SELECT int8multirange(int8range(lowest, NULL))
        - (SELECT coalesce(range_agg(int8range(id, id + 1)), '{}') FROM profidb.images WHERE id >= lowest)
    FROM least(
        (SELECT coalesce(max(id), 0) + 1 FROM profidb.images),
        (SELECT min(objid::bigint) * profidb._arrival_block()
         FROM pg_locks
         WHERE locktype = 'advisory' AND classid = profidb._arrival_lock()::oid AND objsubid = 2
             AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))
    ) AS lowest;
END;

REVOKE ALL ON FUNCTION profidb._announce_arrival, profidb._unseen_ids FROM PUBLIC;

CREATE FUNCTION profidb._watch_id(watch text) RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT
AS $$
DECLARE
    watch_id bigint := (SELECT id FROM profidb.watches WHERE name = watch);
BEGIN
    IF watch_id IS NULL THEN
        RAISE 'there is no watch named %', quote_nullable(watch) USING ERRCODE = 'PD001';
    END IF;
    RETURN watch_id;
END
$$;

CREATE FUNCTION profidb._describe_watch(watch bigint, new_description jsonb) RETURNS void
LANGUAGE sql VOLATILE
BEGIN ATOMIC
    DELETE FROM profidb.watch_descriptions WHERE watch_id = watch AND version <> profidb.extractor_version();
    INSERT INTO profidb.watch_descriptions
    SELECT id, (new_description ->> 'version')::integer, new_description FROM profidb.watches WHERE id = watch
    ON CONFLICT (watch_id, version) DO UPDATE SET description = excluded.description;
END;

CREATE FUNCTION profidb._watch_descriptions() RETURNS TABLE (id bigint, description jsonb)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT d.watch_id, d.description FROM profidb.watch_descriptions d WHERE d.version = profidb.extractor_version();
END;

-- What reindex has yet to describe. A watch without pixels is described again from its objects.
CREATE FUNCTION profidb._stale_watches(new_version integer)
RETURNS TABLE (id bigint, content bytea, crop real[], description jsonb)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT DISTINCT ON (w.id)
        w.id, w.content, w.crop, d.description || CASE WHEN w.content IS NULL THEN '{"supplied": true}'::jsonb ELSE '{}' END
    FROM profidb.watches w JOIN profidb.watch_descriptions d ON d.watch_id = w.id
    WHERE NOT EXISTS (SELECT FROM profidb.watch_descriptions n WHERE n.watch_id = w.id AND n.version = new_version)
    ORDER BY w.id, d.version = profidb.extractor_version() DESC;
END;

CREATE FUNCTION profidb.watch_by(
    name text, description jsonb, minimum double precision DEFAULT NULL, filter jsonb DEFAULT NULL,
    replace boolean DEFAULT false, content bytea DEFAULT NULL, crop real[] DEFAULT NULL, key text DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT
AS $$
#variable_conflict use_variable
DECLARE
    watch bigint;
BEGIN
    minimum := coalesce(minimum, profidb.default_watch_minimum());
    filter := nullif(filter, 'null');
    IF coalesce(btrim(name), '') = '' OR octet_length(name) > 2000 THEN
        PERFORM profidb._refuse('a watch needs a name, of at most 2000 bytes');
    ELSIF minimum NOT BETWEEN 0 AND 1 THEN
        PERFORM profidb._refuse('the minimum is a score from 0 to 1, not %s', minimum::text);
    ELSIF minimum > (SELECT c.score FROM profidb.compare(description, description) c) THEN
        PERFORM profidb._refuse('not even a copy of this mark would score %s', minimum::text);
    -- An empty collection has no fields yet to hold the filter against.
    ELSIF jsonb_typeof(filter) <> 'object' OR EXISTS (SELECT FROM profidb.images) THEN
        PERFORM profidb._conditions(filter);
    END IF;

    INSERT INTO profidb.watches AS w (name, minimum, filter, key, content, crop, unseen)
    VALUES (name, minimum, filter, key, nullif(content, ''), crop, profidb._unseen_ids())
    ON CONFLICT ON CONSTRAINT watches_name_key DO UPDATE
    SET (minimum, filter, key, content, crop)
        = (excluded.minimum, excluded.filter, excluded.key, excluded.content, excluded.crop)
    WHERE replace
    RETURNING w.id INTO watch;
    IF watch IS NULL THEN
        PERFORM profidb._refuse('there is already a watch named %L: replace it, or choose another name', name);
    END IF;

    -- What was acknowledged for one mark has not been looked at for another.
    DELETE FROM profidb.acknowledgements a USING profidb._watch_descriptions() d
    WHERE a.watch_id = watch AND d.id = watch AND d.description -> 'objects' <> description -> 'objects';
    PERFORM profidb._describe_watch(watch, description);
END
$$;

COMMENT ON FUNCTION profidb.watch_by IS 'Watch for look-alikes of a description. Replacing a watch keeps its start.';

CREATE FUNCTION profidb.watch(
    name text, key text, minimum double precision DEFAULT NULL, filter jsonb DEFAULT NULL,
    replace boolean DEFAULT false
) RETURNS void
LANGUAGE sql VOLATILE
RETURN profidb.watch_by(
    name, profidb.description(key), minimum, filter, replace, key => key,
    content => (
        SELECT o.content FROM profidb.images i JOIN profidb.originals o ON o.image_id = i.id WHERE i.key = watch.key));

COMMENT ON FUNCTION profidb.watch IS 'Watch for look-alikes of a stored image. The watch keeps its own copy.';

CREATE FUNCTION profidb.unwatch(name text) RETURNS boolean
LANGUAGE sql VOLATILE
BEGIN ATOMIC
    WITH removed AS (DELETE FROM profidb.watches w WHERE w.name = unwatch.name RETURNING id)
    SELECT EXISTS (SELECT FROM removed);
END;

COMMENT ON FUNCTION profidb.unwatch IS 'End a watch. False if there was none.';

-- The images that are new to a watch and not acknowledged, found through the primary key.
CREATE FUNCTION profidb._unreviewed(watch bigint, unseen int8multirange) RETURNS bigint[]
LANGUAGE sql STABLE
RETURN ARRAY(
    SELECT arrived.id
    FROM unnest(unseen) AS span, LATERAL (
        SELECT i.id FROM profidb.images i
        WHERE i.id >= lower(span) AND i.id < coalesce(upper(span), 9223372036854775807)
        OFFSET 0) AS arrived
    WHERE NOT EXISTS (SELECT FROM profidb.acknowledgements a WHERE a.image_id = arrived.id AND a.watch_id = watch));

-- The hits of one watch or of all, among all images or in just one.
CREATE FUNCTION profidb._hits(name text, only_image bigint)
RETURNS TABLE (
    watch text, key text, score double precision, metadata jsonb, evidence jsonb, added_at timestamptz,
    image_id bigint)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off
AS $$
DECLARE
    chosen     bigint := CASE WHEN name IS NOT NULL THEN profidb._watch_id(name) END;
    watched    record;
    conditions profidb._condition[];
    ids        bigint[];
BEGIN
    FOR watched IN
        SELECT w.id, w.name, w.minimum, w.filter, w.unseen, d.description
        FROM profidb.watches w LEFT JOIN profidb._watch_descriptions() d USING (id)
        WHERE w.id = chosen OR chosen IS NULL
        ORDER BY w.name
    LOOP
        IF watched.description IS NULL THEN
            RAISE 'the watch % was described with another extractor version: run `profidb reindex`',
                quote_literal(watched.name) USING ERRCODE = 'PD002';
        END IF;
        ids := profidb._unreviewed(watched.id, watched.unseen);
        IF only_image IS NOT NULL THEN
            ids := ARRAY(SELECT only_image WHERE only_image = ANY (ids));
        END IF;
        CONTINUE WHEN ids = '{}';
        IF watched.filter IS NOT NULL THEN
            BEGIN
                conditions := profidb._conditions(watched.filter);
            EXCEPTION WHEN invalid_parameter_value THEN
                PERFORM profidb._refuse('the filter of the watch %L: %s', watched.name, SQLERRM);
            END;
            ids := ARRAY(
                SELECT id FROM unnest(ids) AS id WHERE NOT EXISTS (SELECT FROM profidb._unmet(id, conditions) OFFSET 0));
        END IF;
        RETURN QUERY
        SELECT watched.name, i.key, s.score, i.metadata, s.evidence, i.added_at, i.id
        FROM profidb._score_images(watched.description, ids, 'overall', watched.minimum) s,
            LATERAL (SELECT * FROM profidb.images WHERE id = s.image_id OFFSET 0) i  -- a join might read them all
        ORDER BY s.score DESC, i.key;
    END LOOP;
END
$$;

CREATE FUNCTION profidb.watch_hits(name text DEFAULT NULL)
RETURNS TABLE (
    watch text, key text, score double precision, metadata jsonb, evidence jsonb, added_at timestamptz,
    image_id bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM profidb._hits(name, NULL);
END;

COMMENT ON FUNCTION profidb.watch_hits IS
    'Images added or replaced since a watch began that reach its minimum and are not acknowledged.';

CREATE FUNCTION profidb.acknowledge(watch text, key text, image_id bigint DEFAULT NULL) RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT
AS $$
#variable_conflict use_variable
DECLARE
    chosen bigint := profidb._watch_id(watch);
    stored bigint;
BEGIN
    SELECT i.id INTO stored FROM profidb.images i WHERE i.key = key;
    IF stored IS NULL AND image_id IS NULL THEN
        RAISE 'no image has the key %', quote_nullable(key) USING ERRCODE = 'PD001';
    ELSIF stored IS DISTINCT FROM coalesce(image_id, stored) THEN
        RETURN false;
    END IF;
    -- One statement, so that it sees another session's acknowledgement or replacement wholly or not at all.
    IF NOT EXISTS (SELECT FROM profidb.acknowledgements a WHERE a.image_id = stored AND a.watch_id = chosen)
        AND EXISTS (SELECT FROM profidb.images i WHERE i.id = stored)
        AND NOT EXISTS (SELECT FROM profidb._hits(watch, stored))
    THEN
        RAISE '% is not a hit of the watch %', quote_literal(key), quote_literal(watch) USING ERRCODE = 'PD001';
    END IF;
    INSERT INTO profidb.acknowledgements (image_id, watch_id) VALUES (stored, chosen) ON CONFLICT DO NOTHING;
    RETURN true;
EXCEPTION WHEN foreign_key_violation THEN
    RETURN false;  -- replaced or removed at this very moment
END
$$;

COMMENT ON FUNCTION profidb.acknowledge IS
    'Stop listing a hit. Given the hit''s image_id, it returns false and does nothing if the image has been replaced.';

-- Who may do what. Rights go to roles that the administrator names: roles of our own would span every
-- database of a cluster, need CREATEROLE, and be missing wherever a dump is restored.

-- Whatever belongs to an image is visible just when the image is. The first test is made once per query.
DO $$
DECLARE
    child regclass;
BEGIN
    FOR child IN
        SELECT c.oid FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = 'image_id'
        WHERE c.relnamespace = 'profidb'::regnamespace AND c.relkind = 'r' AND NOT c.relrowsecurity
    LOOP
        EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', child);
        EXECUTE format($policy$
            CREATE POLICY follow_images ON %s USING (
                (SELECT NOT row_security_active('profidb.images'::regclass))
                OR (SELECT true FROM profidb.images i WHERE i.id = image_id))
        $policy$, child);
    END LOOP;
END
$$;

-- GRANT by anyone else only warns, and would leave the caller believing that it worked.
CREATE FUNCTION profidb._check_owner() RETURNS void
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = 'profidb.images'::regclass), 'USAGE') THEN
        RAISE 'only the owner of the profidb tables may do this' USING ERRCODE = 'insufficient_privilege';
    END IF;
END
$$;

CREATE FUNCTION profidb.grant_reader(role regrole) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    pgvector regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'vector');
BEGIN
    PERFORM profidb._check_owner();
    EXECUTE format('GRANT USAGE ON SCHEMA profidb TO %s', role);
    EXECUTE format('GRANT SELECT ON ALL TABLES IN SCHEMA profidb TO %s', role);
    EXECUTE format('GRANT INSERT (content, expires_at) ON profidb.jobs TO %s', role);  -- query images
    IF NOT has_schema_privilege(role, pgvector, 'USAGE') THEN
        IF NOT has_schema_privilege(pgvector, 'USAGE WITH GRANT OPTION') THEN
            RAISE 'role % first needs USAGE on schema %, which holds pgvector', role, pgvector
                USING ERRCODE = 'insufficient_privilege';
        END IF;
        EXECUTE format('GRANT USAGE ON SCHEMA %s TO %s', pgvector, role);
    END IF;
END
$$;
COMMENT ON FUNCTION profidb.grant_reader IS 'Let a role search, read, and submit query images.';

CREATE FUNCTION profidb.grant_writer(role regrole) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    granted record;
BEGIN
    PERFORM profidb.grant_reader(role);
    -- An image's own rows go with it by cascade, so no writer needs, or gets, the means to take one apart.
    FOR granted IN
        SELECT oid::regclass::text AS target, CASE relname
            WHEN 'images' THEN 'INSERT, UPDATE (metadata), DELETE'
            WHEN 'originals' THEN 'INSERT'
            WHEN 'descriptions' THEN 'INSERT, UPDATE (signature, pcv)'
            WHEN 'objects' THEN 'INSERT, UPDATE (class)'
            WHEN 'parts' THEN 'INSERT'
            WHEN 'staged_descriptions' THEN 'DELETE'  -- teaching makes them stale
            WHEN 'jobs' THEN 'INSERT (key, metadata, replace), UPDATE (error, failed_at, attempts), DELETE'
            ELSE 'INSERT, UPDATE, DELETE' END AS rights
        FROM pg_class
        WHERE relnamespace = 'profidb'::regnamespace AND relkind = 'r'
          AND relname NOT IN ('revision', 'settings', 'deferred_indexes')
        UNION ALL
        SELECT 'FUNCTION ' || oid::regprocedure, 'EXECUTE' FROM pg_proc
        WHERE pronamespace = 'profidb'::regnamespace AND prosecdef AND prorettype <> 'trigger'::regtype
    LOOP
        EXECUTE format('GRANT %s ON %s TO %s', granted.rights, granted.target, role);
    END LOOP;
END
$$;
COMMENT ON FUNCTION profidb.grant_writer IS 'Let a role read, add, enqueue, update and remove images, and teach classes.';

CREATE FUNCTION profidb.grant_worker(role regrole) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM profidb.grant_writer(role);
    EXECUTE format('GRANT UPDATE (claimed_by, claimed_at, content, description) ON profidb.jobs TO %s', role);
    EXECUTE format('GRANT EXECUTE ON FUNCTION profidb._claim TO %s', role);
END
$$;
COMMENT ON FUNCTION profidb.grant_worker IS 'Let a role write, and run `profidb worker`, which sees everyone''s queued and query images.';

CREATE FUNCTION profidb.revoke_access(role regrole) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM profidb._check_owner();
    EXECUTE format('REVOKE ALL ON ALL TABLES IN SCHEMA profidb FROM %s', role);
    EXECUTE format('REVOKE ALL ON ALL ROUTINES IN SCHEMA profidb FROM %s', role);
    EXECUTE format('REVOKE ALL ON SCHEMA profidb FROM %s', role);
END
$$;
COMMENT ON FUNCTION profidb.revoke_access IS 'Take back all that grant_reader, grant_writer or grant_worker gave.';


INSERT INTO profidb.revision (version_num) VALUES ('0.1.0') RETURNING profidb.revision.version_num;

INSERT INTO profidb.settings VALUES (1) ON CONFLICT DO NOTHING;

COMMIT;
