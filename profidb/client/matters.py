"""Matters and their shortlists."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

from profidb.client.describing import extracted, pixels_of
from profidb.client.images import checked_key, metadata_text
from profidb.client.matter_records import Matter, Risk, Shortlisted
from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.database.steps import Operation, json_text, rows, transaction, value
from profidb.decoding.sources import Source
from profidb.description import Box
from profidb.errors import InvalidArgumentError
from profidb.explain.mark import Mark
from profidb.models import Metadata

type Named = Matter | str | int

_MATTERS = """
    SELECT m.id, name, client, note, words, nice, key, digest IS NOT NULL, crop, encode(digest, 'hex'),
        metadata, created_at, created_by,
        (SELECT count(*) FROM profidb.matter_searches s WHERE s.matter_id = m.id),
        (SELECT count(*) FROM profidb.matter_marks v WHERE v.matter_id = m.id AND v.listed)
    FROM profidb.matters m
"""
_FIELDS = """
    name => %(name)s, client => %(client)s, note => %(note)s, words => %(words)s,
    nice => %(nice)s::int[], metadata => %(metadata)s::jsonb
"""


def reference(matter: Named) -> str:
    """How SQL names a matter."""
    if isinstance(matter, Matter | Integral):
        return f"#{matter.id if isinstance(matter, Matter) else matter}"
    if not isinstance(matter, str):
        raise InvalidArgumentError(f"a matter is given by its name or id, not as {type(matter).__name__}")
    return checked_key(matter)


def checked_texts(**texts: str | None) -> dict[str, str | None]:
    for name, text in texts.items():
        if not (text is None or isinstance(text, str)):
            raise InvalidArgumentError(f"{name} must be text, not {type(text).__name__}")
    return {name: text and checked_key(text) for name, text in texts.items()}


def _classes(nice: Iterable[int] | int | None) -> list[int] | None:
    if nice is None:
        return None
    listed = list(nice) if isinstance(nice, Iterable) and not isinstance(nice, str | bytes) else [nice]
    if not all(str(number).isdecimal() for number in listed):
        raise InvalidArgumentError(f"nice is a list of class numbers, not {nice!r}")
    return [int(str(number)) for number in listed]


def create_matter(
    session: Session,
    name: str,
    source: Source | None = None,
    *,
    key: str | None = None,
    words: str | None = None,
    crop: Box | None = None,
    nice: Iterable[int] | None = None,
    client: str | None = None,
    note: str | None = None,
    metadata: Metadata | None = None,
) -> Operation[Matter]:
    """Open a matter for a client's mark: a picture, a stored `key`, `words`, or one of the first with words.

    A stored mark brings its own words and classes, unless others are given.
    Under row-level security, `metadata` says whose matter it is; without it, it is its maker's alone.
    """
    if source is not None and key is not None:
        raise InvalidArgumentError("the mark is a picture or a stored key, not both")
    given: dict[str, Any] = checked_texts(name=name, key=key, words=words, client=client, note=note)
    given |= {"nice": _classes(nice) or None, "metadata": metadata_text(metadata)}
    if crop is not None and source is None:
        if key is None:
            raise InvalidArgumentError("only a picture can be cropped")
        source = yield from pixels_of(session, key)
    content, description = None, None
    if source is not None:
        yield from session.refresh()
        content, description = yield from extracted(session, source, None, crop, words)
    created = yield from value(
        f"""SELECT profidb.create_matter({_FIELDS}, key => %(key)s,
            description => %(description)s::jsonb, content => %(content)b, crop => %(crop)s::real[])""",
        given
        | {"description": json_text(description), "content": content, "crop": crop and [*map(float, crop)]},
    )
    return (yield from matter(session, created))


def matters(session: Session) -> Operation[list[Matter]]:
    """The matters that the caller may see, newest first."""
    return [Matter(*row) for row in (yield from rows(f"{_MATTERS} ORDER BY m.id DESC"))]


def matter(session: Session, matter: Named) -> Operation[Matter]:
    """One matter, by its name or id."""
    [row] = yield from rows(
        f"{_MATTERS} RIGHT JOIN profidb._matter_id(%s) chosen ON m.id = chosen", [reference(matter)]
    )
    return Matter(*row)


_matter = matter  # for functions that have an argument of that name


def update_matter(
    session: Session,
    matter: Named,
    *,
    name: str | None = None,
    client: str | None = None,
    note: str | None = None,
    words: str | None = None,
    nice: Iterable[int] | None = None,
    metadata: Metadata | None = None,
) -> Operation[Matter]:
    """Change what is given. An empty text clears a field."""
    given: dict[str, Any] = checked_texts(name=name, client=client, note=note, words=words)
    given |= {"matter": reference(matter), "nice": _classes(nice), "metadata": metadata_text(metadata)}
    changed = yield from value(f"SELECT profidb.update_matter(%(matter)s, {_FIELDS})", given)
    return (yield from _matter(session, changed))


def remove_matter(session: Session, matter: Named) -> Operation[bool]:
    """Delete a matter with its searches and shortlist, and return whether there was one."""
    return (yield from value("SELECT profidb.remove_matter(%s)", [reference(matter)]))


def matter_mark(session: Session, matter: Named) -> Operation[Mark]:
    """A matter's mark, to draw or to pass to `explain`."""
    [(name, description, content)] = yield from rows(
        """
        SELECT m.name, profidb.matter_description(%(matter)s) - 'except', m.content
        FROM profidb._matter_id(%(matter)s) chosen LEFT JOIN profidb.matters m ON m.id = chosen
        """,
        {"matter": reference(matter)},
    )
    return Mark(name, description, content)


def judge(
    session: Session,
    matter: Named,
    key: str,
    risk: Risk | str | None = None,
    note: str | None = None,
    *,
    search: int | None = None,
    previous_note: str | None = None,
) -> Operation[Shortlisted]:
    """Put a mark on the shortlist, and change its `risk` or `note` if given. An empty text clears either.

    `search` is the id of the logged search that it came from. `previous_note` is the note that the
    caller started from: if a colleague has changed it since, both texts are kept.
    """
    given: dict[str, Any] = checked_texts(risk=risk, note=note, previous=previous_note)
    given |= {"matter": reference(matter), "key": checked_key(key), "search": search}

    def judged() -> Operation[Shortlisted]:
        yield from rows(
            "SELECT profidb.judge(%(matter)s, %(key)s, %(risk)s, %(note)s, %(search)s::bigint, %(previous)s)",
            given,
        )
        [row] = yield from rows("SELECT * FROM profidb.shortlist(%(matter)s) WHERE key = %(key)s", given)
        return Shortlisted(*row)

    return (yield from transaction(judged()))


def unlist(session: Session, matter: Named, key: str) -> Operation[bool]:
    """Take a mark off the shortlist, and return whether it was on it. `judge` restores its risk and note."""
    return (yield from value("SELECT profidb.unlist(%s, %s)", [reference(matter), checked_key(key)]))


def shortlist(session: Session, matter: Named) -> Operation[list[Shortlisted]]:
    """A matter's shortlist: by risk, highest first, then the marks that are not yet judged."""
    found = yield from rows("SELECT * FROM profidb.shortlist(%s)", [reference(matter)])
    return [Shortlisted(*row) for row in found]


class Methods:
    create_matter = Method(create_matter)
    matters = Method(matters)
    matter = Method(matter)
    update_matter = Method(update_matter)
    remove_matter = Method(remove_matter)
    matter_mark = Method(matter_mark)
    judge = Method(judge)
    unlist = Method(unlist)
    shortlist = Method(shortlist)
