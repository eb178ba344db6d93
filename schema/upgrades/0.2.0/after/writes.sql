UPDATE profidb.jobs SET tenancy = CASE
    WHEN key IS NULL THEN profidb._upgraded_tenancy(submitted_by, NULL)
    ELSE jsonb_build_object('image', profidb._stand_in(key) || jsonb_build_object('metadata',
        coalesce(vetted[cardinality(vetted)], metadata, profidb._stand_in(key) -> 'metadata')))
END;
