"""The kinds of evidence that marks are compared by. Each module or package in this folder is one channel.

docs/channels.md says what a channel provides. They are imported only when they are used.
"""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import nullcontext, suppress
from importlib import import_module
from types import ModuleType
from typing import Any

from profidb.description import CHANNELS, Description
from profidb.errors import ExtractorError, InvalidArgumentError, VersionMismatchError

# ONNX Runtime reports its use to its maker unless this is set before it is first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def channel(name: str) -> ModuleType:
    if name not in CHANNELS:
        raise VersionMismatchError(
            f"the database uses the channel {name!r}, which this client lacks: upgrade profidb"
        )
    return import_module(f"{__name__}.{name}")


def prepare(names: Iterable[str], waiting: Collection[str] = ()) -> tuple[str, ...]:
    """Fetch the channels' models, and give the channels that can run. Call it before extraction's time limit.

    A `waiting` channel does not count in searches yet, so if its model cannot be had it is only left out.
    It then stays pending for new pictures, as it is for the stored ones. Any other raises ExtractorError.
    """
    ready = []
    for name in names:
        with suppress(ExtractorError) if name in waiting else nullcontext():
            getattr(channel(name), "prepare", lambda: None)()
            ready.append(name)
    return tuple(ready)


def typed_texts(words: str | None, subject: str | None) -> dict[str, str]:
    """The typed queries that are given, by channel."""
    return {name: text for name, text in (("words", words), ("subject", subject)) if text is not None}


def require_enabled(names: Iterable[str], enabled: Collection[str]) -> None:
    for name in names:
        if name not in enabled:
            raise InvalidArgumentError(
                f"the {name} channel is off in this database: `profidb channels enable {name}`"
            )


def with_texts(description: Description | None, texts: Mapping[str, str | None]) -> Description:
    """A description with typed queries joined to it, such as {"subject": "a lion"}."""
    given: Any = description or {}
    joined = given | {"channels": dict(given.get("channels", {}))}
    for name, text in texts.items():
        if text is None:
            continue
        if not (isinstance(text, str) and text.strip()):
            raise InvalidArgumentError(f"{name} must be some text, not {text!r}")
        module = channel(name)
        joined["channels"][name] = (
            joined["channels"].get(name, {}) | module.from_text(text) | {"version": module.VERSION}
        )
    return joined
