"""Look-alike search for logos, trademarks and other figurative images, inside PostgreSQL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from profidb.errors import (
    ConnectionFailedError,
    DatabaseError,
    DuplicateKeyError,
    ExtractorError,
    ImageError,
    InvalidArgumentError,
    NoShapesError,
    NotificationError,
    NotMigratedError,
    PermissionDeniedError,
    ProfidbError,
    UnknownKeyError,
    VersionMismatchError,
)

if TYPE_CHECKING:
    from profidb.client.clients import AsyncClient, Client
    from profidb.client.codes import SuggestedCode
    from profidb.client.hits import Hit
    from profidb.client.matter_records import LoggedSearch, Matter, Shortlisted
    from profidb.client.opening import connect, connect_async, embedded
    from profidb.client.verdicts import Verdict
    from profidb.client.watch import Watch
    from profidb.description import Description, SuppliedObject
    from profidb.explain.explanation import Explanation
    from profidb.loading.reports import AddReport, ReindexReport
    from profidb.models import Backlog, Channel, Image, Match, ObjectClass, Status
    from profidb.records.report import ImportReport

__all__ = [
    "AddReport",
    "AsyncClient",
    "Backlog",
    "Channel",
    "Client",
    "ConnectionFailedError",
    "DatabaseError",
    "Description",
    "DuplicateKeyError",
    "Explanation",
    "ExtractorError",
    "Hit",
    "Image",
    "ImageError",
    "ImportReport",
    "InvalidArgumentError",
    "LoggedSearch",
    "Match",
    "Matter",
    "NoShapesError",
    "NotMigratedError",
    "NotificationError",
    "ObjectClass",
    "PermissionDeniedError",
    "ProfidbError",
    "ReindexReport",
    "Shortlisted",
    "Status",
    "SuggestedCode",
    "SuppliedObject",
    "UnknownKeyError",
    "Verdict",
    "VersionMismatchError",
    "Watch",
    "connect",
    "connect_async",
    "embedded",
]

# Imported on first use: the command line's help and the extraction processes need no database driver.
_HOMES = (
    "models",
    "description",
    "loading.reports",
    "records.report",
    "client.opening",
    "client.codes",
    "client.watch",
    "client.verdicts",
    "client.matter_records",
    "explain.explanation",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in __all__:
            for home in _HOMES:
                if hasattr(module := import_module(f"profidb.{home}"), name):
                    return getattr(module, name)
        raise AttributeError(f"module 'profidb' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
