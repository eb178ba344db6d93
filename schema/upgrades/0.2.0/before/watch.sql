ALTER TABLE profidb.watches
    DROP CONSTRAINT watches_name_key,
    ADD words text,
    ADD owners text[] NOT NULL DEFAULT '{}',
    ADD unclassified boolean NOT NULL DEFAULT true,
    ADD selected boolean NOT NULL DEFAULT false,
    ADD metadata jsonb,
    ADD tenancy jsonb,
    ADD drawing_minimum double precision;

-- An unfinished reindex left two descriptions of a watch. The one that goes with the stored images stays.
DELETE FROM profidb.watch_descriptions
WHERE (watch_id, version) NOT IN (
    SELECT DISTINCT ON (watch_id) watch_id, version FROM profidb.watch_descriptions ORDER BY watch_id, version = 1 DESC);

ALTER TABLE profidb.watch_descriptions
    DROP version,
    ADD PRIMARY KEY (watch_id),
    ADD digest bigint NOT NULL GENERATED ALWAYS AS (jsonb_hash_extended(description, 0)) STORED,
    ADD versions jsonb NOT NULL DEFAULT '{}',
    ADD error text;
