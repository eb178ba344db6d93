-- Terms have a new form, so they are all written again afterwards.
TRUNCATE profidb.terms;
ALTER TABLE profidb.terms DROP CONSTRAINT terms_image_id_fkey, ADD number double precision;
