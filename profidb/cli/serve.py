"""`profidb serve`."""

from contextlib import suppress

import click

from profidb.cli.common import counted, db_option, open_database, say

DEFAULT_MAX_UPLOAD = 128  # MiB; an uncompressed colour A4 page at 600 dpi has 100


@click.command("serve")
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="Where to listen. Any address but loopback needs a token.",
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free one."
)
@click.option(
    "--token",
    envvar="PROFIDB_TOKEN",
    help="The secret that clients must present. Prefer PROFIDB_TOKEN, which other users cannot see.",
)
@click.option(
    "--allow-host",
    "names",
    multiple=True,
    envvar="PROFIDB_ALLOW_HOSTS",
    metavar="NAME",
    help="A host name by which clients reach the server. Repeatable; or PROFIDB_ALLOW_HOSTS, with spaces.",
)
@click.option(
    "--max-upload",
    type=click.IntRange(min=1),
    default=DEFAULT_MAX_UPLOAD,
    show_default=True,
    metavar="MIB",
    help="The largest request.",
)
@db_option
def command(
    host: str, port: int, token: str | None, names: tuple[str, ...], max_upload: int, url: str | None
) -> None:
    """Run the workbench and its HTTP API."""
    from profidb.web.access import Access

    access = Access(host, token, names)

    from profidb.web.app import create_app
    from profidb.web.server import listen, server_for, url_of

    with listen(host, port) as listener, open_database(url, writes=True) as db:
        server = server_for(create_app(db, access, max_upload * 2**20))
        say(f"Serving {counted(db.count(), 'image')}. Ctrl-C stops it.")
        click.echo(url_of(listener))
        with suppress(KeyboardInterrupt):
            server.run([listener])
