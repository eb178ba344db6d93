"""profidb worker"""

import signal

import click

from profidb.cli.common import db_option, echo_json, json_option, open_database, say, workers_option


@click.command()
@click.option("--once", is_flag=True, help="Stop when the queue is empty; exit 1 if an image failed.")
@click.option(
    "--poll",
    type=click.FloatRange(min=0.01, max=3600),
    default=1.0,
    show_default=True,
    metavar="SECONDS",
    help="How often to look at the queue when no notification comes, as behind PgBouncer.",
)
@workers_option
@json_option
@db_option
def command(once: bool, poll: float, workers: int | None, as_json: bool, url: str | None) -> None:
    """Index the images that applications enqueue from SQL.

    Run any number, on any machines. SIGTERM or Ctrl-C stops one cleanly.
    """
    from profidb.loading.worker import OUTCOMES, Worker

    with open_database(url, writes=True) as db:
        worker = Worker(db.connections, workers=workers, poll=poll, warn=say)

        def stop(number: int, _: object) -> None:
            signal.signal(number, signal.SIG_DFL)  # a second one does not wait
            worker.stop()

        handlers = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            worker.run(drain=once)
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
    if as_json:
        echo_json({outcome: worker.counts[outcome] for outcome in OUTCOMES})
    else:
        click.echo(", ".join(f"{worker.counts[outcome]:,} {outcome}" for outcome in OUTCOMES))
    if once and worker.counts["failed"]:
        raise SystemExit(1)
