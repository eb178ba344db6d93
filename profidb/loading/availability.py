"""Which channels can run on this machine."""

from collections.abc import Callable

from profidb import channels
from profidb.database.steps import Run, rows
from profidb.errors import ExtractorError


class Availability:
    """A channel that does not count yet is left out, and stays pending, if its model cannot be had.

    So adds go on after an upgrade on a host with no network. A channel that counts is never left out.
    """

    def __init__(self, run: Run, warn: Callable[[str], object] = lambda _: None) -> None:
        self._run = run
        self._warn = warn
        self._has_model: dict[str, bool] = {}  # remembered, since a failing download is slow
        self.enabled: list[str] = []
        self.left_out: list[str] = []

    def usable(self) -> tuple[str, ...]:
        """The channels to describe new pictures by. It also brings `enabled` and `left_out` up to date."""
        [(self.enabled, waiting)] = self._run(
            rows("SELECT profidb._wanted_channels(), profidb._waiting_channels()")
        )
        for name in set(waiting) - self._has_model.keys():
            try:
                self._has_model[name] = bool(channels.prepare([name]))
            except ExtractorError as error:
                self._has_model[name] = False
                self._warn(f"The {name} channel stays pending until a restart with its model: {error}")
        self.left_out = [name for name in waiting if not self._has_model[name]]
        return tuple(name for name in self.enabled if name not in self.left_out)
