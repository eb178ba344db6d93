"""Running extraction: in this process, in child processes or on a Dask cluster. Knows no database."""
