"""Reading, updating and removing stored images."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.database.steps import Operation, json_text, rows, value
from profidb.errors import InvalidArgumentError, UnknownKeyError
from profidb.models import Filter, Image, Metadata

_IMAGES = """
    SELECT i.key, i.metadata, encode(i.digest, 'hex'), i.added_at,
           coalesce(d.width, 0), coalesce(d.height, 0), coalesce(d.supplied, false)
    FROM {} i LEFT JOIN profidb.descriptions d ON d.image_id = i.id
"""


def checked_key(key: Any) -> str:
    """A number is refused, not converted: 42 would never find "0042"."""
    if not isinstance(key, str):
        raise InvalidArgumentError(f"a key is a string, not {type(key).__name__}")
    try:
        key.encode()
    except UnicodeEncodeError:
        raise InvalidArgumentError(f"the key {key!r} is not valid Unicode") from None
    return key


def checked_keys(keys: Iterable[str]) -> list[str]:
    """A lone string is one key, and not a list of letters."""
    return [checked_key(key) for key in ([keys] if isinstance(keys, str) else keys)]


def metadata_text(metadata: Metadata | None) -> str | None:
    if not (metadata is None or isinstance(metadata, Mapping)):
        raise InvalidArgumentError(f"metadata is a dict, not {type(metadata).__name__}")
    return json_text(None if metadata is None else dict(metadata))


def _unknown(key: str) -> UnknownKeyError:
    return UnknownKeyError(f"no image has the key {key!r}")


def get(session: Session, key: str) -> Operation[Image]:
    """One stored image, without its bytes. A mark with no drawing has a width and height of 0."""
    found = yield from rows(_IMAGES.format("profidb.images") + "WHERE i.key = %s", [checked_key(key)])
    if not found:
        raise _unknown(key)
    return Image(*found[0])


def get_many(session: Session, keys: Iterable[str]) -> Operation[dict[str, Image]]:
    """`get` for those of the keys that are stored."""
    wanted = [checked_key(key) for key in keys]
    found = yield from rows(_IMAGES.format("profidb.images") + "WHERE i.key = ANY(%s::text[])", [wanted])
    return {row[0]: Image(*row) for row in found}


def original(session: Session, key: str) -> Operation[bytes]:
    """The bytes that were added. They are empty for a word mark, and for objects without pixels."""
    content = yield from value(
        """
        SELECT coalesce(o.content, '')
        FROM profidb.images i LEFT JOIN profidb.originals o ON o.image_id = i.id
        WHERE i.key = %s
        """,
        [checked_key(key)],
    )
    if content is None:
        raise _unknown(key)
    return bytes(content)


def images(
    session: Session,
    *,
    after: str | None = None,
    prefix: str = "",
    ignore_case: bool = False,
    limit: int = 100,
    filter: Filter | None = None,
) -> Operation[list[Image]]:
    """Stored images in the order of their keys. Pass the last key as `after` for the next page."""
    starts = (
        'lower(i.key COLLATE "default") ^@ lower(%s)' if ignore_case and prefix else "starts_with(i.key, %s)"
    )
    found = yield from rows(
        _IMAGES.format("profidb.filtered(%s::jsonb)")
        + f"WHERE i.key > %s AND {starts} ORDER BY i.key LIMIT %s",
        [json_text(filter), checked_key(after or ""), checked_key(prefix or ""), limit],
    )
    return [Image(*row) for row in found]


def count(session: Session, filter: Filter | None = None) -> Operation[int]:
    """How many images there are, or how many pass a filter."""
    return (yield from value("SELECT count(*) FROM profidb.filtered(%s::jsonb)", [json_text(filter)]))


def fields(session: Session) -> Operation[list[str]]:
    """The names of the metadata fields in use."""
    return [name for (name,) in (yield from rows("SELECT * FROM profidb.fields() ORDER BY 1"))]


def update(session: Session, key: str, metadata: Metadata, *, merge: bool = False) -> Operation[bool]:
    """Replace an image's metadata without extracting it again, and return whether it changed.

    With `merge`, fields that are not given stay, and those given as None are removed.
    """
    outcome = (yield from update_many(session, {checked_key(key): metadata}, merge=merge))[key]
    if outcome == "missing":
        raise _unknown(key)
    return outcome == "updated"


def update_many(
    session: Session,
    changes: Mapping[str, Metadata],
    *,
    merge: bool = False,
    fold: Callable[[str], str] | None = None,
) -> Operation[dict[str, Literal["updated", "unchanged", "missing"]]]:
    """`update` for each key's metadata, in one statement. Returns what became of each key.

    Names that `fold` makes equal are one field, which keeps the spelling that an image has for it.
    """
    keys = [checked_key(key) for key in changes]
    if fold is not None:
        stored = yield from rows(
            "SELECT key, ARRAY(SELECT jsonb_object_keys(metadata)) FROM profidb.images WHERE key = ANY(%s)",
            [keys],
        )
        changes = {**changes, **{key: _respelled(changes[key], names, fold) for key, names in stored}}
    texts = [metadata_text(metadata) for metadata in changes.values()]
    if None in texts:
        raise InvalidArgumentError("metadata is a dict; an empty one removes every field")
    found = yield from rows(
        "SELECT * FROM profidb._update(%s::text[], %s::text[]::jsonb[], %s)", [keys, texts, bool(merge)]
    )
    return {
        key: "missing" if changed is None else "updated" if changed else "unchanged" for key, changed in found
    }


def _respelled(change: Metadata, names: list[str], fold: Callable[[str], str]) -> Metadata:
    spellings: dict[str, list[str]] = {}
    for name in names:
        spellings.setdefault(fold(name), []).append(name)
    return {name: new for given, new in change.items() for name in spellings.get(fold(given), [given])}


def remove(session: Session, *keys: str) -> Operation[list[str]]:
    """Remove images, also from the queue, and return the keys of those that were there."""
    found = yield from rows("SELECT * FROM profidb.remove(%s::text[])", [[checked_key(key) for key in keys]])
    return [key for (key,) in found]


def may_write(session: Session) -> Operation[bool]:
    """Whether this role can change images, watches and matters here. On a replica none can."""
    return (
        yield from value(
            "SELECT has_table_privilege('profidb.images', 'INSERT') "
            "AND NOT current_setting('transaction_read_only')::boolean"
        )
    )


class Methods:
    may_write = Method(may_write)
    get = Method(get)
    get_many = Method(get_many)
    original = Method(original)
    images = Method(images)
    count = Method(count)
    fields = Method(fields)
    update = Method(update)
    update_many = Method(update_many)
    remove = Method(remove)
