"""The private PostgreSQL server that profidb runs when it is given no URL."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import psycopg
from psycopg import sql

from profidb.database.cluster import PORT, SUPERUSER, Cluster

DATABASE = "profidb"


def default_home() -> Path:
    if chosen := os.environ.get("PROFIDB_HOME"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_data_path("profidb")


class Server:
    """The server whose data is under `home`. It outlives the process that starts it."""

    def __init__(self, home: str | os.PathLike[str] | None = None) -> None:
        self.home = Path(home or default_home()).expanduser().resolve()
        self.cluster = Cluster(self.home / "postgres")
        self._set_up = self.cluster.folder / "set-up"
        self._path_set = self.cluster.folder / "search-path-set"  # a server made by 0.1.0 lacks it

    def exists(self) -> bool:
        return self.cluster.data.is_dir()

    def running(self) -> bool:
        return self.cluster.ready()

    def url(self, database: str = DATABASE) -> str:
        host = quote(self.cluster.host())
        return f"postgresql://{SUPERUSER}@/{quote(database, safe='')}?host={host}&port={PORT}"

    def start(self, *, refresh: bool = True) -> str:
        """Install, create and start whatever is missing, and return the database's URL.

        With `refresh`, a stopped server whose pgvector has known faults first looks for a newer build.
        """
        if not (self._set_up.exists() and self._path_set.exists() and self.running()):
            from profidb.database import programs
            from profidb.database.strays import use_public_schema

            with self._lock():
                if refresh and not self.running():
                    programs.refresh_if_due()
                if not self.exists():
                    self._set_up.unlink(missing_ok=True)
                    self._path_set.unlink(missing_ok=True)
                    self.cluster.create()
                self.cluster.start()
                if not self._path_set.exists():
                    use_public_schema(self.url)
                    self._path_set.touch()
                if not self._set_up.exists():
                    self._create_database(DATABASE)
                    self._set_up.touch()
        return self.url()

    def stop(self) -> bool:
        """Whether there was a server to stop."""
        if not self.exists():
            return False
        with self._lock():
            return self.cluster.stop()

    def create_database(self, name: str, replace: bool = False) -> str:
        """The URL of a further database with the schema in it. `replace` empties one that exists."""
        self.start()
        with self._lock():
            if replace:
                self.drop_database(name)
            self._create_database(name)
        return self.url(name)

    def drop_database(self, name: str) -> None:
        with psycopg.connect(self.url("postgres"), autocommit=True) as admin:
            admin.execute(sql.SQL("DROP DATABASE IF EXISTS {} WITH (FORCE)").format(sql.Identifier(name)))

    def _create_database(self, name: str) -> None:
        from profidb.database.migrate import migrate

        with psycopg.connect(self.url("postgres"), autocommit=True) as admin:
            if not admin.execute("SELECT FROM pg_database WHERE datname = %s", [name]).rowcount:
                admin.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
        with psycopg.connect(self.url(name), autocommit=True) as connection:
            migrate(connection)

    @contextmanager
    def _lock(self) -> Iterator[None]:
        from filelock import FileLock  # it imports asyncio, which a plain connection does without

        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.home / "server.lock"):
            yield
