"""Keep OpenBLAS and OpenCV to one thread while this process extracts.

The arrays are too small to gain from more, and idle threads spin on cores that the database needs: with four
clients on two cores, searches ran at a third of the rate. The host program gets its settings back.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import cv2
from threadpoolctl import ThreadpoolController


class _Limit:
    """The settings are the whole process's, so the first thread in sets them and the last restores."""

    def __init__(self) -> None:
        self.blas = ThreadpoolController().select(user_api="blas")
        self.restore = ExitStack()
        self.reset()
        os.register_at_fork(after_in_child=self.reset)

    def reset(self) -> None:
        self.lock, self.users = threading.Lock(), 0

    @contextmanager
    def held(self) -> Iterator[None]:
        with self.lock:
            if not self.users:
                self.restore.enter_context(self.blas.limit(limits=1))
                self.restore.callback(cv2.setNumThreads, cv2.getNumThreads())
                cv2.setNumThreads(1)
            self.users += 1
        try:
            yield
        finally:
            with self.lock:
                self.users -= 1
                if not self.users:
                    self.restore.close()


one_thread = _Limit().held
