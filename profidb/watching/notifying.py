"""Digests of new hits, sent through Apprise.

A digest is sent first and recorded afterwards, so a kill in between repeats it and never loses it.
"""

import hashlib
import re
from datetime import date
from typing import Any, NamedTuple

import apprise

from profidb.database.steps import Run, noticed, rows, value
from profidb.errors import InvalidArgumentError, NotificationError, PermissionDeniedError
from profidb.ingest.batches import batches
from profidb.watching.checking import check

HITS_PER_MESSAGE = 50
LONGEST_FIELD = 200

_MAY_RECORD = """
    SELECT has_table_privilege('profidb.watch_notifications', 'INSERT')
        AND NOT current_setting('transaction_read_only')::boolean
"""
_UNSENT = """
    SELECT watch_id, image_id, watch, key, score, deadline, metadata, evidence ->> 'reason'
    FROM profidb.open_hits(%s) WITH ORDINALITY AS h
    WHERE NOT EXISTS (
        SELECT FROM profidb.watch_notifications n
        WHERE (n.image_id, n.watch_id, n.recipient) = (h.image_id, h.watch_id, %s))
    ORDER BY ordinality
"""


class _Hit(NamedTuple):
    watch_id: int
    image_id: int
    watch: str
    key: str
    score: float
    deadline: date | None
    metadata: dict[str, Any]
    reason: str | None


def notify(run: Run, addresses: list[str], name: str | None) -> int:
    """Returns the number of hits that at least one address was sent."""
    senders = {address: _sender(address, place) for place, address in enumerate(addresses, 1)}
    if not senders:
        raise InvalidArgumentError("give an address to send the hits to")
    if not run(value(_MAY_RECORD)):
        raise PermissionDeniedError(
            "what is sent cannot be recorded: notify as a writer, and not on a replica"
        )
    check(run, name)
    sent: set[tuple[int, int]] = set()
    failures = []
    for address, sender in senders.items():
        recipient = _recipient(address)
        found, notices = run(noticed(_UNSENT, [name, recipient]))
        for hits in batches([_Hit(*row) for row in found], HITS_PER_MESSAGE):
            if failure := _send(sender, hits, list(dict.fromkeys(notices))):
                failures.append(
                    f"address {addresses.index(address) + 1} ({address.partition(':')[0]}): {failure}"
                )
                break
            watches, images = [hit.watch_id for hit in hits], [hit.image_id for hit in hits]
            run(
                rows(
                    "SELECT profidb._record_sent(%s, %s::bigint[], %s::bigint[])",
                    [recipient, watches, images],
                )
            )
            sent.update(zip(watches, images, strict=True))
    if failures:
        raise NotificationError(f"not sent to {'; '.join(failures)}. The next run tries again")
    return len(sent)


def _sender(address: str, place: int) -> apprise.Apprise:
    # A redirected POST becomes a GET, which would succeed without delivering anything.
    asset = apprise.AppriseAsset(app_id="profidb", app_desc="profidb", http_redirects=False, async_mode=False)
    if isinstance(address, str):
        # Apprise knows some services by their own web addresses. Any other is a plain webhook.
        service = apprise.Apprise.instantiate(address, asset) or _webhook(address, asset)
        if service:
            service.overflow_mode = apprise.OverflowMode.SPLIT  # a chat service would cut a long digest short
            return apprise.Apprise(service, asset)
    # An address may hold a password, so messages name it by its place.
    raise InvalidArgumentError(
        f"address {place} is not a URL to send to, "
        "such as https://HOST/PATH or mailtos://USER:PASSWORD@HOST?to=ADDRESS"
    )


def _webhook(address: str, asset: apprise.AppriseAsset) -> Any:
    parts = re.fullmatch(r"http(s?://[^/?#]+)([^#]*)(#.*)?", address)
    service: Any = parts and apprise.Apprise.instantiate(f"json{parts[1]}", asset)
    if parts and service:
        service.fullpath = parts[2]  # Apprise would take a query, with any token in it, for its own options
    return service


def _recipient(address: str) -> bytes:
    """What the database knows an address by. It is slow, since readers could try passwords against it."""
    return hashlib.scrypt(address.encode(), salt=b"profidb watch notify", n=2**14, r=8, p=1, dklen=16)


def _send(sender: apprise.Apprise, hits: list[_Hit], notices: list[str]) -> str | None:
    """Why the digest could not be sent, or None."""
    title = f"profidb: {len(hits)} new watch hit{'s' * (len(hits) != 1)}"
    if hits[0].deadline:
        title += f", the first to be opposed by {hits[0].deadline}"
    body = "\n\n".join([*map(_entry, hits), *(f"Warning: {_line(notice)}" for notice in notices)])
    with sender.notify(body, title, body_format=apprise.NotifyFormat.TEXT) as result:
        return None if result else " ".join(entry.message for entry in result.logs()) or "it was refused"


def _entry(hit: _Hit) -> str:
    labels = {"words": "Words", "owner": "Owner", "nice": "Classes", "status": "Status", "filed": "Filed"}
    labels["published"] = "Published"  # where a record gives no deadline, the time to oppose runs from this
    facts = {"Oppose by": hit.deadline, "Why": hit.reason}
    facts |= {label: hit.metadata.get(field) for field, label in labels.items()}
    heading = f"{_line(hit.key, None)} resembles {_line(hit.watch, None)} (score {hit.score:.2f})"
    return "\n".join([heading, *(f"  {label}: {_line(fact)}" for label, fact in facts.items() if fact)])


def _line(fact: Any, most: int | None = LONGEST_FIELD) -> str:
    """On one line, so that a filing's text cannot pass for another entry."""
    text = " ".join((", ".join(map(str, fact)) if isinstance(fact, list) else str(fact)).split())
    return text if most is None or len(text) <= most else text[:most] + "…"
