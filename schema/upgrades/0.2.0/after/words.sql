-- Release 0.1.0 kept `words` in metadata like any other field.
SELECT profidb._set_words(array_agg(id), array_agg(profidb._stated_words(metadata)), true)
FROM profidb.images WHERE metadata ? 'words' GROUP BY id / 10000;
