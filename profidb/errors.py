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
