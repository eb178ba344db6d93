-- Run once by the server image, through psql, on a new data volume.

CREATE EXTENSION vector;

-- Given a password for it, an ordinary role owns the collection, so that no client needs the superuser's.
\getenv password PROFIDB_PASSWORD
\if :{?password}
    CREATE ROLE profidb_owner LOGIN PASSWORD :'password';
    ALTER DATABASE :"DBNAME" OWNER TO profidb_owner;
    SET ROLE profidb_owner;
\endif

CREATE EXTENSION profidb;
