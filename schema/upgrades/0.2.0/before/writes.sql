ALTER TABLE profidb.descriptions DROP CONSTRAINT IF EXISTS descriptions_version_fkey;
ALTER TABLE profidb.jobs ADD tenancy jsonb, ADD words text, ADD subject text;
