"""Describe the queries that applications submit from SQL: an image, typed words or a subject, or a mix."""

from concurrent.futures import Future, ThreadPoolExecutor

import orjson

from profidb import channels
from profidb.errors import ExtractorError, InvalidArgumentError
from profidb.ingest.extraction import Job
from profidb.ingest.pool import Pool


class Queries:
    """Someone waits for each, so they have processes of their own and never line up behind other images."""

    def __init__(self, workers: int | None) -> None:
        self._pool = Pool(workers)
        self._threads = ThreadPoolExecutor(self._pool.workers, "profidb-query")

    def submit(self, job: Job, subject: str | None, enabled: list[str]) -> Future[bytes]:
        return self._threads.submit(self._describe, job, subject, enabled)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._pool.close()

    def _describe(self, job: Job, subject: str | None, enabled: list[str]) -> bytes:
        texts = channels.typed_texts(job.words, subject)
        channels.require_enabled(texts, enabled)
        picture = self._pool.submit(job).result() if job.content or not texts else None
        if picture and not texts:
            return picture
        # Not in a child process: downloading a model could take longer than its time limit.
        try:
            return orjson.dumps(channels.with_texts(orjson.loads(picture) if picture else None, texts))
        except ExtractorError as error:  # only typed queries need that model, so the worker can go on
            raise InvalidArgumentError(str(error)) from error
