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
