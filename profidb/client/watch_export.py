"""Watches, with their hits and verdicts, as the records that an export holds."""

from collections.abc import Iterable
from typing import Any

from profidb.client.session import Session
from profidb.database.steps import Operation, json_text, rows, transaction


def exported_watches(session: Session) -> Operation[list[dict[str, Any]]]:
    return [record for (record,) in (yield from rows("SELECT * FROM profidb._export_watches()"))]


def restore_watches(session: Session, records: Iterable[dict[str, Any]]) -> Operation[int]:
    """Bring back the watches whose names are free, once the marks are in, and return their number."""
    return (yield from transaction(_restore(list(records))))


def _restore(records: list[dict[str, Any]]) -> Operation[int]:
    taken = {name for (name,) in (yield from rows("SELECT name FROM profidb.watches"))}
    watches = [record for record in records if "arrivals" not in record and record["name"] not in taken]
    if not watches:
        return 0
    arrivals = {key: number for record in records for key, number in record.get("arrivals", {}).items()}
    starts = list({watch["unseen"] for watch in watches})  # a portfolio shares one
    renumbered = yield from rows(
        "SELECT s::text FROM profidb._restore_starts(%s::jsonb, %s::int8multirange[]) s",
        [json_text(arrivals), starts],
    )
    unseen = {start: numbers for start, (numbers,) in zip(starts, renumbered, strict=True)}
    for watch in watches:
        yield from rows(
            "SELECT profidb._restore_watch(%s::jsonb, %s::int8multirange)",
            [json_text(watch), unseen[watch["unseen"]]],
        )
    return len(watches)
