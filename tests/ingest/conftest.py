import subprocess
import sys
from pathlib import Path

import pytest


class Traps:
    """What traps/sitecustomize.py has seen."""

    def __init__(self, folder):
        self.folder = folder

    def decoded(self):
        return len(self._pids("decoded"))

    def stuck(self):
        """The processes that have met a "hang" or a "gate"."""
        return self._pids("stuck")

    def open_gate(self):
        (self.folder / "open").touch()

    def _pids(self, name):
        log = self.folder / name
        return [int(pid) for pid in log.read_text().split()] if log.exists() else []


@pytest.fixture
def traps(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("traps")
    monkeypatch.setenv("TRAP_FOLDER", str(folder))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("traps")))
    monkeypatch.syspath_prepend(Path(__file__).with_name("traps"))
    return Traps(folder)


@pytest.fixture
def start():
    """Starts Python with these arguments, and kills what is left when the test ends."""
    processes = []

    def start(*arguments, **options):
        command = [sys.executable, *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        processes.append(subprocess.Popen(command, **options))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()
