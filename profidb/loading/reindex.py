"""Bring every stored image up to date with the enabled channels, while searches and adds go on."""

from profidb.database.steps import Run, rows, value
from profidb.description import EXTRACTOR_VERSION
from profidb.ingest.opening import open_extractor
from profidb.loading.pending import Filler
from profidb.loading.progress import phase, progress_bar
from profidb.loading.reports import ReindexReport
from profidb.loading.writing import finish_load, without_timeout

_COUNT_PENDING = """
    SELECT count(DISTINCT image_id) FROM profidb.pending
    WHERE error IS NULL AND channel = ANY ((SELECT profidb._wanted_channels())::text[])
"""


def reindex(
    run: Run,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    force: bool = False,
) -> ReindexReport:
    """Describe what is missing, out of date or damaged, or with `force` everything."""
    run(rows("SELECT profidb._check_version(%s)", [EXTRACTOR_VERSION]))
    report = ReindexReport(before := run(value("SELECT profidb.extractor_version()")))
    with open_extractor(workers, scheduler) as extractor:
        run(without_timeout("SELECT profidb._requeue(%s)", [force]))
        [(total,)] = run(without_timeout(_COUNT_PENDING))
        filler = Filler(run, extractor, report.failed.__setitem__)
        with progress_bar("Reindexing", total, "images", progress and total > 0) as bar:
            for wait in (False, True):  # the second pass is for the few that writers held during the first
                for completed in filler.all_images(wait=wait):
                    report.extracted += completed
                    bar.update(completed)
            with phase(bar, "finishing"):
                filler.watches(retry=True)
                report.channels = run(value("SELECT profidb._switch_channels()"))
                if report.extracted and run.owned:  # the tables' statistics are those of the old rows
                    run(finish_load(abandoned_only=True))
    report.version = run(value("SELECT profidb.extractor_version()"))
    report.switched = bool(force or report.extracted or report.channels or report.version != before)
    return report
