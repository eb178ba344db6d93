"""Every error that profidb raises on purpose."""


class ProfidbError(Exception):
    """Base of all profidb errors. The message names the cause."""


class ImageError(ProfidbError):
    """An image cannot be read: empty, truncated, unsupported or past a limit."""


class NoShapesError(ImageError):
    """The image is blank."""

    def __init__(self, message: str = "no shapes found") -> None:
        super().__init__(message)


class InvalidArgumentError(ProfidbError, ValueError):
    """An option, key, filter or list of objects is not acceptable."""


class UnknownKeyError(ProfidbError, LookupError):
    """No image that the caller may see has this key."""


class DuplicateKeyError(ProfidbError):
    """The key already holds another image, and replacing was not asked for."""


class VersionMismatchError(ProfidbError):
    """The database's descriptions come from another extractor version than this client's."""


class DatabaseError(ProfidbError):
    """PostgreSQL refused a statement. Its own error is the `__cause__`."""


class ConnectionFailedError(DatabaseError):
    """No database is configured, it cannot be reached, or the connection was lost."""


class NotMigratedError(DatabaseError):
    """The database lacks the schema that this release needs."""


class PermissionDeniedError(DatabaseError):
    """The role may not do this, or the server is read-only."""


class NotificationError(ProfidbError):
    """A digest of hits could not be sent. They stay unsent, for the next try."""


class ExtractorError(ProfidbError):
    """The extraction processes or the Dask cluster cannot work. No image is at fault."""
