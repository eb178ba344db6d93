"""URLs of servers for tests."""

from contextlib import contextmanager
from urllib.parse import quote, urlencode

from psycopg.conninfo import conninfo_to_dict


def url_with(url, **changes):
    """The same URL with another dbname, user, host or port."""
    options = conninfo_to_dict(url) | changes
    return f"postgresql:///{quote(options.pop('dbname'))}?{urlencode(options, quote_via=quote, safe='/')}"


@contextmanager
def container_url(image):
    from testcontainers.postgres import PostgresContainer

    with PostgresContainer(image, driver=None) as container:
        yield container.get_connection_url()
