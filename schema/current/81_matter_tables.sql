-- What a matter collects: its searches with their results, and its shortlist.

CREATE TABLE profidb.matter_searches (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    matter_id   bigint NOT NULL REFERENCES profidb.matters ON DELETE CASCADE,
    label       text,
    query       jsonb NOT NULL,
    content     bytea STORAGE EXTERNAL,  -- the query's picture, unless it is the matter's
    settings    jsonb NOT NULL,
    coverage    jsonb NOT NULL,
    notices     text[] NOT NULL,
    found       integer NOT NULL,
    searched_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    searched_by text NOT NULL DEFAULT current_user
);
CREATE INDEX matter_searches_matter ON profidb.matter_searches (matter_id);
COMMENT ON TABLE profidb.matter_searches IS 'The log of each matter''s searches: what, how, when, and among how many marks.';

CREATE TABLE profidb.matter_results (
    search_id bigint NOT NULL REFERENCES profidb.matter_searches ON DELETE CASCADE,
    rank      integer NOT NULL,
    key       text COLLATE "C" NOT NULL,
    score     double precision NOT NULL,
    evidence  jsonb NOT NULL,
    PRIMARY KEY (search_id, rank)
);

-- By key, so that a verdict outlasts the replacement or removal of its mark.
CREATE TABLE profidb.matter_marks (
    matter_id bigint NOT NULL REFERENCES profidb.matters ON DELETE CASCADE,
    key       text COLLATE "C" NOT NULL,
    mark_id   bigint,          -- NULL once that row of profidb.images is gone
    mark      jsonb NOT NULL,  -- its row of profidb.images when it was judged
    search_id bigint REFERENCES profidb.matter_searches ON DELETE SET NULL,
    score     double precision NOT NULL,
    evidence  jsonb NOT NULL,
    listed    boolean NOT NULL DEFAULT true,  -- a mark that is taken off keeps its verdict, to be put back
    risk      text CHECK (risk IN ('high', 'medium', 'low', 'none')),
    note      text,
    judged_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    judged_by text NOT NULL DEFAULT current_user,
    history   jsonb NOT NULL DEFAULT '[]',  -- earlier verdicts, oldest first
    PRIMARY KEY (matter_id, key)
);
CREATE INDEX matter_marks_mark ON profidb.matter_marks (mark_id);
COMMENT ON TABLE profidb.matter_marks IS 'The shortlists. Read them with shortlist, and change them with judge and unlist.';

-- A foreign key would do this, but then TRUNCATE profidb.images CASCADE would also empty every shortlist.
CREATE FUNCTION profidb._detach_marks() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        UPDATE profidb.matter_marks SET mark_id = NULL WHERE mark_id IS NOT NULL;
    ELSE
        UPDATE profidb.matter_marks SET mark_id = NULL WHERE mark_id = ANY (ARRAY(SELECT id FROM removed));
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER detach_removed AFTER DELETE ON profidb.images REFERENCING OLD TABLE AS removed
FOR EACH STATEMENT EXECUTE FUNCTION profidb._detach_marks();
CREATE TRIGGER detach_all AFTER TRUNCATE ON profidb.images FOR EACH STATEMENT EXECUTE FUNCTION profidb._detach_marks();

SELECT profidb._belongs_to('profidb.matter_searches', 'profidb.matters', 'matter_id',
           'INSERT, UPDATE (label, settings, notices, found, searched_at)'),
       profidb._belongs_to('profidb.matter_results', 'profidb.matter_searches', 'search_id'),
       profidb._belongs_to('profidb.matter_marks', 'profidb.matters', 'matter_id', 'INSERT, UPDATE');

-- A colleague who sees more may have worked on the matter. A mark that is gone is judged by what it was.
CREATE POLICY visible_marks ON profidb.matter_results AS RESTRICTIVE FOR SELECT USING (
    (SELECT profidb._unlimited()) OR (SELECT true FROM profidb.images i WHERE i.key = matter_results.key));
CREATE POLICY visible_marks ON profidb.matter_marks AS RESTRICTIVE USING (CASE
    WHEN (SELECT profidb._unlimited()) THEN true
    WHEN mark_id IS NULL THEN profidb._passes(mark, (SELECT profidb._policy('r')))
    ELSE (SELECT true FROM profidb.images i WHERE i.id = mark_id) END);
