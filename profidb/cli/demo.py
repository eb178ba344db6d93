"""`profidb demo`."""

import signal
from pathlib import Path

import click

from profidb.cli import serve
from profidb.cli.common import say
from profidb.cli.options import output_option

PICTURE = Path("profidb-demo.png")
MATCHES = 5


@click.command("demo")
@output_option("--draw", f"Where to save the picture. Default: {PICTURE}.")
@click.option("--serve", "serving", is_flag=True, help="Then run the workbench on the sample marks.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="For --serve.")
@click.pass_context
def command(ctx: click.Context, draw: Path | None, serving: bool, port: int) -> None:
    """Load sample marks, search them and save a picture of the results.

    The demo has a server of its own, in demo/ under PROFIDB_HOME, and starts afresh each time.
    It never touches your collection, whatever PROFIDB_URL says.
    """
    from filelock import FileLock, Timeout

    from profidb.database.embedded import Server, default_home

    server = Server(default_home() / "demo")
    server.home.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    turn = FileLock(server.home.with_suffix(".lock"))
    try:
        ctx.with_resource(turn.acquire(blocking=False))
    except Timeout:
        say("Waiting for another `profidb demo` to end.")
        ctx.with_resource(turn.acquire())
    ctx.call_on_close(server.stop)
    say(f"Database: the demo's own, in {server.home}")
    url = server.create_database("demo", replace=True)
    _show(url, draw or PICTURE)
    if serving:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the database is stopped too
        with serve.command.make_context("serve", ["--db", url, "--port", str(port)], ctx) as served:
            serve.command.invoke(served)
    else:
        say("To search them yourself in the workbench: profidb demo --serve")


def _show(url: str, picture: Path) -> None:
    import profidb
    from profidb.demo.gallery import draw_gallery
    from profidb.demo.marks import SEARCHES, WORD_MARKS, demo_marks
    from profidb.explain.drawing import save_picture
    from profidb.explain.evidence import grounds

    marks = demo_marks()
    originals = {mark.key: mark.png() for mark in marks}
    with profidb.connect(url) as db:
        for mark in marks:
            db.add(originals[mark.key], key=mark.key, metadata=mark.metadata)
        for words, nice in WORD_MARKS.items():
            db.add(key=words.lower().replace(" ", "-"), words=words, metadata={"nice": nice})
        say(f"Added {len(marks)} sample logos and {len(WORD_MARKS)} word marks.")
        rows = {s: db.search(key=s.key, words=s.words, k=MATCHES, mode=s.mode) for s in SEARCHES}
    for search, matches in rows.items():
        click.echo(f"\n{search.caption}: {search.name}, in {search.mode} mode")
        for match in matches:
            click.echo(f"  {match.score:.3f}  {match.key:<18}{grounds(match.evidence, match.score)}")
    click.echo()
    save_picture(draw_gallery(rows, originals), picture)
    say(f"Saved {picture}")
