"""Copies of one mark: the same picture, also re-encoded or resized, or word marks with the same words."""

from collections.abc import Iterable
from itertools import batched, groupby
from typing import TYPE_CHECKING

from profidb.client.images import checked_keys
from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.database.steps import Operation, compute, rows
from profidb.loading.progress import progress_bar

if TYPE_CHECKING:
    from profidb.decoding.likeness import Sketch

FILES_AT_ONCE = 32
KEPT_SKETCHES = 20_000

# Sketches by their picture's digest, since a searcher's next search brings up many of the same marks.
_kept: dict[bytes, Sketch] = {}


def duplicates(session: Session, *, progress: bool = False) -> Operation[list[list[str]]]:
    """The keys of each mark that is stored more than once, all in order of key. It reads every picture."""
    groups = yield from _groups(None, progress)
    return sorted(sorted(keys) for keys in groups if len(keys) > 1)


def fold(session: Session, keys: Iterable[str]) -> Operation[list[list[str]]]:
    """The given keys, with copies of one mark together. Each key is listed once, and their order is kept."""
    listed = list(dict.fromkeys(checked_keys(keys)))
    group_of = {key: group[0] for group in (yield from _groups(listed, False)) for key in group}
    folded: dict[str, list[str]] = {}
    for key in listed:
        folded.setdefault(group_of.get(key, key), []).append(key)
    return list(folded.values())


def _groups(keys: list[str] | None, progress: bool) -> Operation[list[list[str]]]:
    found = yield from rows("SELECT keys, picture, digest FROM profidb._identical_marks(%s::text[])", [keys])
    keys_of = {picture: same for same, picture, _ in found if picture is not None}
    groups = [same for same, picture, _ in found if picture is None]
    if len(keys_of) < 2:
        return groups + list(keys_of.values())
    sketches = yield from _sketches({picture: digest for _, picture, digest in found if picture}, progress)
    copies = yield from _copies(sketches)
    copies += [{picture} for picture in keys_of if picture not in sketches]
    return groups + [[key for picture in same for key in keys_of[picture]] for same in copies]


def _sketches(digests: dict[int, bytes], progress: bool) -> Operation[dict[int, Sketch]]:
    """By image id, for the pictures that are still there and can be read."""
    from profidb.decoding import likeness

    found = {picture: sketch for picture, digest in digests.items() if (sketch := _kept.get(digest))}
    missing = [picture for picture in digests if picture not in found]
    with progress_bar("Reading", len(missing), "pictures", progress) as bar:
        for batch in batched(missing, FILES_AT_ONCE, strict=False):
            contents = yield from _originals(batch)
            made = yield from compute(likeness.sketches, list(contents.values()))
            if len(_kept) > KEPT_SKETCHES:
                _kept.clear()
            for picture, sketch in zip(contents, made, strict=True):
                if sketch:
                    found[picture] = _kept[digests[picture]] = sketch
            bar.update(len(batch))
    return found


def _copies(sketches: dict[int, Sketch]) -> Operation[list[set[int]]]:
    from scipy.cluster.hierarchy import DisjointSet

    from profidb.decoding import likeness

    groups, pictures = DisjointSet(sketches), sorted(sketches)
    compared: set[tuple[int, int]] = set()
    # A picture's nearest neighbours may all be its copies. So each round goes on with one of each group.
    while True:
        places = yield from compute(likeness.likely_pairs, [sketches[picture] for picture in pictures])
        pairs = sorted({(pictures[a], pictures[b]) for a, b in places} - compared)
        compared.update(pairs)
        for first, listed in groupby(pairs, key=lambda pair: pair[0]):
            others = [other for _, other in listed if not groups.connected(first, other)]
            contents = (yield from _originals([first, *others])) if others else {}
            if content := contents.pop(first, None):
                same = yield from compute(likeness.are_copies, content, list(contents.values()))
                for other, is_copy in zip(contents, same, strict=True):
                    if is_copy:
                        groups.merge(first, other)
        if groups.n_subsets == len(pictures):
            return groups.subsets()
        pictures = sorted(map(min, groups.subsets()))


def _originals(pictures: Iterable[int]) -> Operation[dict[int, bytes]]:
    statement = "SELECT image_id, content FROM profidb.originals WHERE image_id = ANY (%s::bigint[])"
    return dict((yield from rows(statement, [list(pictures)])))


class Methods:
    duplicates = Method(duplicates)
    fold = Method(fold)
