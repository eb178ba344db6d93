"""One evaluation: describe every image once, rank the gallery with each method, and measure."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson
from tqdm import tqdm

from profidb.channels import prepare
from profidb.description import CHANNELS, has_drawing
from profidb.errors import ImageError, InvalidArgumentError
from profidb.evaluation.corpus import Corpus
from profidb.evaluation.labels import Sample
from profidb.evaluation.measures import RECALL_LEVELS, RELATED, RELEVANT, Floats, Summary, Tally, ranked
from profidb.evaluation.methods import METHODS
from profidb.files import Failed, Item
from profidb.ingest.extraction import Job
from profidb.ingest.pool import Pool
from profidb.models import MODES


@dataclass(frozen=True)
class Evaluation:
    gallery: int
    queries: list[str]  # those measured
    leave_one_out: bool
    unanswerable: list[str]  # queries with nothing relevant in the gallery, which no measure is defined for
    failed: list[Failed]  # unreadable; they stay in the measures as misses
    methods: dict[str, Summary]

    def to_json(self) -> dict[str, Any]:
        return {
            "gallery": self.gallery,
            "queries": len(self.queries),
            "leave_one_out": self.leave_one_out,
            "unanswerable": self.unanswerable,
            "failed": [{"path": failure.path, "reason": failure.reason} for failure in self.failed],
            "recall_levels": RECALL_LEVELS.tolist(),
            "methods": {
                name: {
                    **summary.measures,
                    "curves": summary.curves,
                    "first_ranks": dict(zip(self.queries, summary.first_ranks, strict=True)),
                }
                for name, summary in self.methods.items()
            },
        }


class Truth:
    """Which gallery images answer a query, and how well."""

    def __init__(self, gallery: Sequence[Sample]) -> None:
        self._size = len(gallery)
        self._places = {sample.identity: place for place, sample in enumerate(gallery)}
        self._labelled: dict[str, list[int]] = defaultdict(list)
        self._grouped: dict[str, list[int]] = defaultdict(list)
        for place, sample in enumerate(gallery):
            for label in sample.labels:
                self._labelled[label].append(place)
            for group in sample.groups:
                self._grouped[group].append(place)

    def gains(self, query: Sample) -> Floats:
        """One for each gallery image but the query itself."""
        gains = np.zeros(self._size)
        gains[[place for group in query.groups for place in self._grouped[group]]] = RELATED
        gains[[place for label in query.labels for place in self._labelled[label]]] = RELEVANT
        return self.without(query, gains)

    def without(self, query: Sample, values: Floats) -> Floats:
        place = self._places.get(query.identity)
        return values if place is None else np.delete(values, place)


def evaluate(
    gallery: Sequence[Sample],
    queries: Sequence[Sample] | None = None,
    *,
    methods: Sequence[str] = ("overall",),
    channels: Sequence[str] = CHANNELS,
    cutoffs: Sequence[int] = (1, 10),
    workers: int | None = None,
    progress: bool = False,
) -> Evaluation:
    """Without `queries`, each labelled gallery image is in turn the query and is left out of the gallery.

    `channels` are those that `overall` ranks by.
    """
    truth = Truth(gallery)
    asked: list[Sample] = []
    unanswerable: list[Sample] = []
    for query in [sample for sample in gallery if sample.labels] if queries is None else queries:
        (asked if RELEVANT in truth.gains(query) else unanswerable).append(query)
    if not asked:
        raise InvalidArgumentError(
            "no two images share a label, so leave-one-out has nothing to find"
            if queries is None
            else "no query has the label of another image in the gallery"
        )

    if "overall" in methods and (
        off := [name for name in methods if name in CHANNELS and name not in channels]
    ):
        raise InvalidArgumentError(f"the method {off[0]} needs its channel: add --channel {off[0]}")
    wanted = {"drawing", *(channels if "overall" in methods else methods)}
    used = tuple(name for name in CHANNELS if name in wanted)
    prepare(used)

    with ExitStack() as resources:
        pool = resources.enter_context(Pool(workers))
        documents, failed = _describe(
            [*gallery, *asked], used, not set(methods) <= set(MODES), pool, progress
        )
        readable = np.array([sample.identity in documents for sample in gallery])
        if not readable.any():
            raise ImageError(f"no gallery image can be read, such as {failed[0].path}: {failed[0].reason}")
        items, texts = zip(*documents.values(), strict=True)
        corpus = Corpus(list(items), list(texts), int(readable.sum()), used, pool, resources)
        positions = {identity: position for position, identity in enumerate(documents)}

        summaries = {}
        for name in dict.fromkeys(methods):
            score, tally = METHODS[name](corpus), Tally(cutoffs)
            for query in _counting(asked, len(asked), name, progress):
                scores = np.full(len(gallery), -np.inf)
                if query.identity in positions:
                    scores[readable] = score(positions[query.identity])
                tally.add(ranked(truth.without(query, scores), truth.gains(query)))
            summaries[name] = tally.summary()

    paths, left_out = ([sample.entry.path for sample in samples] for samples in (asked, unanswerable))
    return Evaluation(len(gallery), paths, queries is None, left_out, failed, summaries)


def _describe(
    samples: list[Sample], channels: tuple[str, ...], needs_shapes: bool, pool: Pool, progress: bool
) -> tuple[dict[Any, tuple[Item, str]], list[Failed]]:
    """Each distinct readable image with its description, in order, and the others."""
    distinct = {sample.identity: sample for sample in samples}
    jobs = ((sample, _job(sample.entry, channels)) for sample in distinct.values())
    documents, failed = {}, []
    for sample, outcome in _counting(pool.map(jobs), len(distinct), "describing", progress):
        if not isinstance(outcome, bytes):
            failed.append(Failed(sample.entry.path, str(outcome)))
        elif needs_shapes and not has_drawing(orjson.loads(outcome)):
            failed.append(Failed(sample.entry.path, "it has no shapes for the baselines to compare"))
        else:
            documents[sample.identity] = (sample.entry, outcome.decode())
    return documents, failed


def _job(entry: Item | Failed, channels: tuple[str, ...]) -> Job | ImageError:
    if isinstance(entry, Failed):
        return ImageError(entry.reason)
    try:
        return Job(entry.read(), objects=entry.objects, size=entry.size, channels=channels)
    except ImageError as error:
        return error


def _counting(items: Any, total: int, title: str, progress: bool) -> Iterator[Any]:
    return iter(tqdm(items, title, total, leave=False, disable=None if progress else True))
