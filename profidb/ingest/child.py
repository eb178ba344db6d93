"""A process that runs calls for its parent, so that a decoder can crash, hang or swell at no cost to others.

It is a fresh interpreter, unlike those of `multiprocessing`, which either fork a parent that may have threads
or run its main script again. Its limits are kept by the kernel, since a decoder stuck in C holds the GIL.
"""

import fcntl
import importlib
import os
import resource
import signal
import subprocess
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from typing import Any

from profidb.errors import ExtractorError, ImageError, ProfidbError

# Both are several times what the largest image within the decoder's limits takes.
TIME_LIMIT = 60.0  # seconds
MEMORY_LIMIT = 6 << 30  # bytes

_ENVIRONMENT = {
    # One thread each, since there is a process for every core.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    # glibc would give pixel buffers back after each image and fault them in again: 7% on large JPEGs.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}


class CrashError(ImageError):
    """The process died during a call, before its time was up."""


class Child:
    """The parent's handle on one process. One thread uses it at a time; any may kill it."""

    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        self._ready = False
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({theirs.fileno()})"],
                env=os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,  # Ctrl-C is for the parent to handle
            )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call[T](self, function: Callable[..., T], *arguments: Any) -> T:
        """Run a top-level function there, and return its result or raise its error."""
        try:
            if not self._ready:
                self._ready = self._connection.recv()
            self._connection.send((function, arguments, TIME_LIMIT))
            result, error = self._connection.recv()
        except EOFError, OSError:
            raise self._cause_of_death() from None
        if error:
            raise error
        return result

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        with self._process, self._connection:
            self.kill()

    def _cause_of_death(self) -> ProfidbError:
        status = self._process.wait()
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        if not self._ready:
            return ExtractorError(f"an extraction process could not start ({how})")
        if status == -signal.SIGALRM:
            return ImageError(f"reading the image took more than {TIME_LIMIT:g} seconds")
        if status == -signal.SIGKILL:
            return CrashError("the process reading the image was killed, probably for lack of memory")
        return CrashError(f"the decoder crashed ({how})")


def serve(descriptor: int) -> None:
    """The child's main loop."""
    _follow_parent()
    _limit_memory()
    for module in ("profidb.decoding", "profidb.channels.drawing.describe"):
        importlib.import_module(module)  # a broken installation must not be blamed on an image
    # Decoders write warnings that name no file.
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
    connection = Connection(descriptor)
    connection.send(True)
    while True:
        connection.send(_attempt(*connection.recv()))


def _follow_parent() -> None:
    """End with the parent, however it ends, and not before."""
    # A service manager signals every process at once; the parent still wants its current images.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    # When the parent's end of stdin closes, Linux sends SIGIO, which is fatal.
    # Elsewhere the closed connection or the time limit ends the process.
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(sys.stdin, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(sys.stdin, fcntl.F_SETFL, os.O_ASYNC)


def _limit_memory() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if sys.platform == "linux" and (soft == resource.RLIM_INFINITY or soft > MEMORY_LIMIT):
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, hard))


def _attempt[T](
    function: Callable[..., T], arguments: tuple[Any, ...], seconds: float
) -> tuple[T | None, ProfidbError | None]:
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        return function(*arguments), None
    except ProfidbError as error:
        return None, error.with_traceback(None)
    except MemoryError:
        return None, ImageError("reading the image ran out of memory")
    except Exception as error:
        return None, ImageError(f"extraction failed: {type(error).__name__}: {error}")
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
