"""Many watches at once: from files and a manifest, or from the stored marks that pass a filter."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from profidb.channels import prepare
from profidb.database.steps import Run, json_text, noticed, rows, value
from profidb.errors import (
    ImageError,
    InvalidArgumentError,
    PermissionDeniedError,
    ProfidbError,
    UnknownKeyError,
)
from profidb.files import Entry, Failed, Item, Skipped
from profidb.ingest.extraction import Job
from profidb.ingest.opening import open_extractor
from profidb.loading.progress import progress_bar
from profidb.loading.reports import AddReport, Problem
from profidb.models import Metadata

# These take a watch's `name`, and the parameters that `Settings.parameters` gives.
_SETTINGS = """
    minimum => %(minimum)s::float8, filter => %(filter)s::jsonb, replace => %(replace)s,
    owners => %(owners)s::text[], unclassified => %(unclassified)s, metadata => %(metadata)s::jsonb
"""
WATCH_KEY = f"SELECT profidb.watch(%(name)s, %(key)s, {_SETTINGS})"
WATCH_WORDS = f"SELECT profidb.watch_words(%(name)s, %(words)s, {_SETTINGS})"
WATCH_DESCRIPTION = f"""
    SELECT profidb.watch_by(
        %(name)s, %(description)s::jsonb, {_SETTINGS}, content => %(content)b, crop => %(crop)s::real[],
        key => %(key)s, words => %(words)s, selected => %(selected)s)
"""
# No row if the name is free, else whether its watch is the one asked for.
_IS_SAME = """
    SELECT (sha256(coalesce(content, '')), words, crop, selected, minimum, filter, owners, unclassified)
        IS NOT DISTINCT FROM (
            %(digest)s, %(words)s::text, NULL, false, coalesce(%(minimum)s::float8, minimum),
            profidb.parse_filter(%(filter)s::jsonb), %(owners)s::text[], %(unclassified)s)
    FROM profidb.watches WHERE id = profidb._find_watch(%(name)s)
"""


@dataclass(frozen=True)
class Settings:
    """What a watch has besides its mark."""

    minimum: float | None
    filter: Any
    owners: list[str]
    unclassified: bool
    metadata: Metadata | None
    replace: bool

    def parameters(self) -> dict[str, Any]:
        return vars(self) | {"filter": json_text(self.filter or None), "metadata": json_text(self.metadata)}


@dataclass
class Portfolio(AddReport):
    """What became of each mark. `notices` say what the watches will miss or fail to leave out."""

    notices: list[str] = field(default_factory=list)


class Loader:
    """With `own_filings` off, each watch leaves out the filings of its mark's `owner`."""

    def __init__(self, run: Run, settings: Settings, own_filings: bool, progress: bool) -> None:
        self._run = run
        self._settings = settings
        self._own_filings = own_filings
        self._progress = progress
        check = (
            "SELECT profidb._check_watch_filter(profidb.parse_filter(%(filter)s::jsonb), %(unclassified)s)"
        )
        self.report = Portfolio(notices=run(noticed(check, settings.parameters()))[1])

    def watch_stored(self, filter: Any) -> None:
        listed, text = (
            "SELECT key, metadata, digest FROM profidb.filtered(%s::jsonb) ORDER BY key",
            json_text(filter),
        )
        marks = self._run(rows(listed, [text]))
        if not marks:
            _, reasons = self._run(noticed("SELECT profidb._explain_filter(%s::jsonb, 0)", [text]))
            raise UnknownKeyError("; ".join(["there is no stored mark to watch", *reasons]))
        with progress_bar("Watching", len(marks), "marks", self._progress) as bar:
            for key, fields, digest in marks:
                if parameters := self._wanted(key, key, fields, digest):
                    # Given metadata joins the mark's, which says whose watch it is.
                    given = self._settings.metadata
                    self._start(
                        WATCH_KEY, parameters | {"key": key, "metadata": json_text(given and fields | given)}
                    )
                bar.update()
        coverage = self._run(value("SELECT profidb.coverage(%s::jsonb)", [text]))
        if lacking := coverage["no_picture"]:
            self.report.notices.append(
                f"figurative marks without a picture: {lacking:,}. Only their words are watched; "
                "once the pictures have come, load them again and replace the watches"
            )
        unnamed = sum("owner_id" in fields and not _owners(fields) for _, fields, _ in marks)
        if unnamed and not self._own_filings:
            self.report.notices.append(
                f"marks whose owner has a number but no name: {unnamed:,}. Their owners' filings are not "
                "left out unless the watches have a filter such as owner_id!=NUMBER"
            )

    def watch_files(self, entries: Iterable[Entry], workers: int | None) -> None:
        listed = list(entries)
        with (
            open_extractor(workers, None) as extractor,
            progress_bar("Watching", len(listed), "marks", self._progress) as bar,
        ):
            for parameters, outcome in extractor.map(self._plans(listed, bar.update)):
                if isinstance(outcome, ProfidbError):
                    self.report.failed.append(Problem(parameters["path"], str(outcome)))
                elif outcome is None:
                    self._start(WATCH_WORDS, parameters)
                else:
                    self._start(WATCH_DESCRIPTION, parameters | {"description": outcome.decode()})

    def _plans(self, entries: list[Entry], advance: Callable[[], object]) -> Iterator[tuple[Any, Job | None]]:
        [(lessons, wanted, waiting)] = self._run(
            rows("SELECT profidb.lessons(), profidb._wanted_channels(), profidb._waiting_channels()")
        )
        channels = prepare(wanted, waiting)
        paths: dict[str, str] = {}
        for entry in entries:
            advance()
            if isinstance(entry, Skipped):
                self.report.skipped.append(Problem(entry.path, entry.reason))
            elif isinstance(entry, Failed):
                self.report.failed.append(Problem(entry.path, entry.reason))
            elif entry.key in paths:
                self.report.failed.append(Problem(entry.path, f"{paths[entry.key]} has the same name"))
            elif parameters := self._read(entry):
                paths[entry.key] = entry.path
                content, words = parameters["content"], parameters["words"]
                job = Job(content, lessons, None, entry.objects, entry.size, tuple(channels), words)
                yield parameters, None if entry.location is None and entry.objects is None else job

    def _read(self, item: Item) -> dict[str, Any] | None:
        try:
            content = item.read()
        except ImageError as error:
            self.report.failed.append(Problem(item.path, str(error)))
            return None
        fields = (item.metadata or {}) | (self._settings.metadata or {})
        parameters = self._wanted(item.key, item.path, fields, hashlib.sha256(content).digest())
        mark = {
            "content": content,
            "crop": None,
            "key": None,
            "selected": False,
            "metadata": json_text(fields or None),
        }
        return parameters and parameters | mark

    def _wanted(self, name: str, path: str, fields: Metadata, digest: bytes) -> dict[str, Any] | None:
        """The parameters of a mark's watch, or None if there is nothing to do."""
        owners = self._settings.owners + ([] if self._own_filings else _owners(fields))
        parameters = self._settings.parameters() | {
            "name": name,
            "path": path,
            "digest": digest,
            "owners": list(dict.fromkeys(owners)),
        }
        try:
            stated = "SELECT profidb._stated_words(%s::jsonb)"
            parameters["words"] = self._run(value(stated, [json_text({"words": fields.get("words")})]))
            same = self._run(value(_IS_SAME, parameters))
        except InvalidArgumentError as error:
            self.report.failed.append(Problem(path, str(error)))
            return None
        if same is None or self._settings.replace:
            return parameters | {"exists": same is not None}
        if same:
            self.report.unchanged += 1
        else:
            self.report.failed.append(
                Problem(path, f"the watch {name!r} has another mark or settings: replace it")
            )
        return None

    def _start(self, statement: str, parameters: dict[str, Any]) -> None:
        try:
            self._run(rows(statement, parameters))
        except (InvalidArgumentError, PermissionDeniedError, UnknownKeyError) as error:
            self.report.failed.append(Problem(parameters["path"], str(error)))
        else:
            self.report.updated += parameters["exists"]
            self.report.added += not parameters["exists"]


def _owners(fields: Metadata) -> list[str]:
    named = fields.get("owner")
    # A filter would read a trailing star as a prefix, and so leave out other owners too.
    return [
        name
        for name in (named if isinstance(named, list) else [named])
        if isinstance(name, str) and name.strip() and not name.rstrip().endswith("*")
    ]
