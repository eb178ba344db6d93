"""Choosing where extraction runs."""

from profidb.errors import ExtractorError, InvalidArgumentError
from profidb.ingest.extractor import Extractor
from profidb.ingest.pool import Pool


def open_extractor(workers: int | None, scheduler: str | None) -> Extractor:
    """A local pool, or the Dask cluster at `scheduler`."""
    if scheduler is None:
        return Pool(workers)
    if workers is not None:
        raise InvalidArgumentError("give workers or a scheduler, not both: a cluster has its own workers")
    try:
        from profidb.ingest.cluster import Cluster
    except ModuleNotFoundError as error:
        raise ExtractorError("a scheduler needs Dask: install profidb with its [dask] extra") from error
    return Cluster(scheduler)
