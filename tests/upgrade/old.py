"""A database of release 0.1.0, made by its frozen script. marks-0.1.0.json.gz is its extractor's work."""

import base64
import gzip
import json
from functools import cache
from pathlib import Path

from psycopg.conninfo import conninfo_to_dict

from profidb.database.script import read
from tests.operations.support import column, connect, value
from tests.servers import url_with

# What users put on the documented tables, views and functions, or by accident into the schema.
USERS_OBJECTS = """
ALTER TABLE profidb.images ADD note text DEFAULT 'none';
CREATE INDEX by_tenant ON profidb.images ((metadata ->> 'tenant'));
ALTER TABLE profidb.images ENABLE ROW LEVEL SECURITY;
CREATE POLICY by_tenant ON profidb.images TO {tenant} USING (metadata ->> 'tenant' = 'a');
CREATE POLICY staff ON profidb.images TO {reader}, {writer}, {worker}, {auditor} USING (true);
GRANT UPDATE (note) ON profidb.images TO {writer};
ALTER TABLE profidb.watches ADD tenant text DEFAULT current_setting('app.tenant', true);
CREATE POLICY tenant ON profidb.watches AS RESTRICTIVE TO {tenant}
    USING (tenant = current_setting('app.tenant'));

CREATE TABLE public.filings (serial text REFERENCES profidb.images (key) DEFERRABLE, applicant text);
INSERT INTO filings VALUES ('m1', 'Acme'), ('m2', 'Bolt');
CREATE TABLE public.kept (found profidb.match, minimum float8 DEFAULT profidb.default_watch_minimum());
INSERT INTO kept SELECT m FROM profidb.search('m0', 1) m;
CREATE TABLE public.audit (what text);
CREATE FUNCTION public.record() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
    AS 'BEGIN INSERT INTO public.audit VALUES (TG_OP || '' '' || TG_TABLE_NAME); RETURN NULL; END';
CREATE TRIGGER audit AFTER INSERT OR UPDATE OR DELETE ON profidb.images
    FOR EACH ROW EXECUTE FUNCTION record();
CREATE TRIGGER audit AFTER UPDATE ON profidb.watches FOR EACH ROW EXECUTE FUNCTION record();
ALTER TABLE profidb.watches ENABLE ALWAYS TRIGGER audit;

CREATE VIEW public.alike AS SELECT key, score FROM profidb.search('m0', k => 3);
CREATE MATERIALIZED VIEW public.alike_then AS SELECT key FROM profidb.search_by(profidb.description('m2'), 1);
CREATE VIEW public.tenant_a AS SELECT * FROM profidb.filtered('{{"tenant": "a"}}');
CREATE VIEW public.trouble AS SELECT * FROM profidb.failures;
CREATE VIEW public.waiting AS SELECT * FROM profidb.queue;
CREATE VIEW public.asked AS SELECT * FROM profidb.queries;
CREATE VIEW public.alerts AS SELECT watch, key FROM profidb.watch_hits();
CREATE VIEW public.guarded AS SELECT name, minimum, filter, created_at, created_by FROM profidb.watches;
CREATE VIEW public.shapes AS SELECT * FROM profidb.objects JOIN profidb.classes ON name = class;
CREATE INDEX by_circles ON profidb.images (profidb.signature_hamming('{{"circle": 1}}', '{{}}'), key);
CREATE POLICY known ON public.filings USING (profidb.description(serial) IS NOT NULL);
CREATE FUNCTION public.file(serial text, content bytea, description json) RETURNS void
LANGUAGE sql BEGIN ATOMIC
    SELECT profidb.store(serial, content, description), profidb.enqueue(serial || ' again', content);
    SELECT profidb.update(serial, '{{"tenant": "b"}}');
    SELECT profidb.watch(serial, serial), profidb.watch_by(serial || ' again', description::jsonb);
    SELECT profidb.submit_query(content), profidb.retry('none'), profidb.remove('none');
END;

CREATE TABLE profidb.notes (image_id bigint, note text);
INSERT INTO profidb.notes VALUES (-1, 'private');
CREATE FUNCTION profidb._shout(text) RETURNS text LANGUAGE sql SECURITY DEFINER RETURN upper($1);
REVOKE EXECUTE ON FUNCTION profidb._shout FROM PUBLIC;
"""

# The same columns must read the same after the upgrade.
CONTENTS = [
    "id, key, metadata, digest, added_at, note FROM profidb.images",
    "image_id, content FROM profidb.originals",
    "image_id, width, height, supplied, signature, pcv FROM profidb.descriptions",
    "image_id, number, hole, area, centroid, class, geometry, colour, outline FROM profidb.objects",
    "image_id, number, kind, upright, turned, spectrum, objects, box FROM profidb.parts",
    "name, origin, examples FROM profidb.classes WHERE origin <> 'supplied'",
    "profidb.lessons()",
    "name, minimum, filter, key, content, crop, created_at, created_by, tenant FROM profidb.watches",
    "image_id, watch_id, acknowledged_at FROM profidb.acknowledgements",
    "id, key, content, error FROM profidb.jobs",
    *(f"* FROM {name}" for name in ("filings", "kept", "audit", "alike_then", "profidb.notes")),
    *(f"* FROM {name}" for name in ("trouble", "waiting", "asked", "guarded")),
    "* FROM alerts",
    "image_id, number, name FROM shapes",
    "profidb._shout('a')",
    "tgname, tgenabled, pg_get_triggerdef(oid) FROM pg_trigger WHERE tgname = 'audit'",
    "pg_get_indexdef(oid) FROM pg_class WHERE relname LIKE 'by\\_%'",
    "* FROM pg_policies WHERE tablename = 'notes' OR policyname IN ('known', 'by_tenant', 'staff', 'tenant')",
    "pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'filings'::regclass",
    "relname, relacl, relrowsecurity FROM pg_class WHERE relname = 'notes'",
    "relrowsecurity, relforcerowsecurity FROM pg_class WHERE oid = 'profidb.images'::regclass",
    "proacl FROM pg_proc WHERE proname = '_shout'",
]


@cache
def _extracted():
    return json.loads(gzip.decompress(Path(__file__).with_name("marks-0.1.0.json.gz").read_bytes()))


def mark(name):
    """The bytes and the description of m0 to m7, or of "house", which is made of supplied objects."""
    found = _extracted()[name]
    return base64.b64decode(found["content"]), json.dumps(found["description"])


def store(connection, key, name, metadata=None):
    statement = "SELECT profidb.store(%s, %s, %s, %s)"
    return value(connection, statement, key, *mark(name), metadata and json.dumps(metadata))


class Old:
    def __init__(self, databases, url, new_role):
        self.url = url
        self.admin_url = url_with(databases.url, dbname=conninfo_to_dict(url)["dbname"])
        self.roles = {kind: new_role()[0] for kind in ("reader", "writer", "worker", "tenant", "auditor")}

    def login(self, kind):
        return connect(url_with(self.url, user=self.roles[kind], password=self.roles[kind]))

    def install(self):
        with connect(self.url) as owner:
            owner.execute(read("released/0.1.0.sql").encode())
        return self

    def grant(self):
        with connect(self.url) as owner:
            for kind in "reader", "writer", "worker":
                owner.execute(f"SELECT profidb.grant_{kind}('{self.roles[kind]}')")
        return self

    def fill(self):
        self.grant()
        with connect(self.url) as owner:
            owner.execute(f"SELECT profidb.grant_writer('{self.roles['tenant']}')")
            owner.execute(f"GRANT USAGE ON SCHEMA profidb TO {self.roles['auditor']}")
            owner.execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA profidb TO {self.roles['auditor']}")
            for n in range(6):
                store(
                    owner, f"m{n}", f"m{n}", {"tenant": "ab"[n % 2], "nice": [9, n + 1], "words": f"ACME {n}"}
                )
            store(owner, "house", "house")
            outline = _extracted()["lesson"]
            owner.execute("SELECT profidb._set_lesson('blob', %s, false)", [json.dumps([outline])])
            owner.execute(USERS_OBJECTS.format(**self.roles).encode())

            owner.execute("""SELECT profidb.watch('by key', 'm1', 0.9, '{"nice": 9}')""")
            owner.execute("SELECT profidb.watch_by('by description', %s, 0.9)", [mark("m7")[1]])
            with self.login("tenant") as tenant:
                tenant.execute("SET app.tenant = 'a'")
                tenant.execute("SELECT profidb.watch('of tenant', 'm0', 0.9)")
                tenant.execute("SELECT profidb.watch_by('sketch of tenant', %s, 0.9)", [mark("m6")[1]])
                tenant.execute(
                    """SELECT profidb.enqueue('queued a', %s, '{"tenant": "a"}')""", [mark("m6")[0]]
                )
            for key, name in ("seen", "m1"), ("unseen", "m1"), ("copy", "m0"), ("seven", "m7"):
                store(owner, key, name, {"tenant": "ab"[name != "m0"], "nice": 9})
            owner.execute("SELECT profidb.acknowledge('by key', 'seen')")

            owner.execute("SELECT profidb._fail(profidb.enqueue('broken', 'no picture'), 'not an image')")
            owner.execute("SELECT profidb.enqueue('queued', %s)", [mark("m6")[0]])
            owner.execute("SELECT profidb.submit_query(%s)", [mark("m2")[0]])
        return self

    def contents(self):
        """What is stored, as the owner sees it."""
        with connect(self.url) as owner:
            return {
                part: sorted(column(owner, f"SELECT q::text FROM (SELECT {part}) q")) for part in CONTENTS
            }

    def assert_holds(self, contents):
        changed = [
            f"{part}:\n  {contents[part]}\n  {now}"
            for part, now in self.contents().items()
            if now != contents[part]
        ]
        assert not changed, "\n".join(changed)
