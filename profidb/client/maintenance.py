"""Looking after a collection: its state, schema, reindexing and export."""

from functools import partial
from statistics import fmean

from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.database.steps import Bulk, Operation, rows, value
from profidb.errors import InvalidArgumentError
from profidb.loading.reports import ReindexReport
from profidb.models import Backlog, Mode, Status


def status(session: Session) -> Operation[Status]:
    """Versions, counts, sizes, the queue and the health of the indexes."""
    return Status(**(yield from value("SELECT profidb.status()")))


def backlog(session: Session) -> Operation[Backlog]:
    """How many enqueued images are still waiting, or have failed. Searches find neither."""
    [row] = yield from rows(
        "SELECT (SELECT count(*) FROM profidb.queue), (SELECT count(*) FROM profidb.failures)"
    )
    return Backlog(*row)


def recall(
    session: Session, queries: int = 30, *, k: int = 10, mode: Mode = "overall"
) -> Operation[float | None]:
    """The share of an exact search's `k` best that the index finds, over stored images drawn at random.

    An image that ties with the last of them counts as found. None if there is nothing to find.
    """
    if queries < 1:
        raise InvalidArgumentError("measuring recall needs at least one query")
    shares = []
    for (key,) in (yield from rows("SELECT key FROM profidb.images ORDER BY random() LIMIT %s", [queries])):
        # Read from the table again, in case the image has been removed since.
        share = yield from value(
            """
            SELECT (SELECT count(*) FROM profidb.search(i.key, %(k)s::int, %(mode)s) WHERE score >= lowest)
                / nullif(found, 0)::float8
            FROM profidb.images i, LATERAL (
                SELECT count(*) AS found, min(score) AS lowest
                FROM profidb.search(i.key, %(k)s::int, %(mode)s, exact => true)
            ) best
            WHERE i.key = %(key)s
            """,
            {"key": key, "k": k, "mode": mode},
        )
        if share is not None:
            shares.append(share)
    return fmean(shares) if shares else None


def migrate() -> Operation[bool]:
    from profidb.database.migrate import upgrade_schema

    return upgrade_schema()


def reindex(
    session: Session,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    force: bool = False,
) -> Operation[ReindexReport]:
    """Extract every description again from the originals, resumably, and then switch over at once."""
    from profidb.loading.reindex import reindex

    return (
        yield Bulk(partial(reindex, workers=workers, scheduler=scheduler, progress=progress, force=force))
    )


class Methods:
    status = Method(status)
    backlog = Method(backlog)
    recall = Method(recall)
    reindex = Method(reindex)
