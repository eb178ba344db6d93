"""Makes the decoder of every Python process that has this folder on its path misbehave on request.

An image asks for it with a last word, such as `marks.png(1) + b" crash"`.
"""

import ctypes
import os
import time
from pathlib import Path

import profidb.decoding

FOLDER = Path(os.environ["TRAP_FOLDER"])
real_decode = profidb.decoding.decode


def decode(data, crop=None):
    word = data.rpartition(b" ")[2]
    with (FOLDER / "decoded").open("a") as log:
        print(os.getpid(), file=log)
    if word in (b"hang", b"gate"):
        with (FOLDER / "stuck").open("a") as log:
            print(os.getpid(), file=log)
    if word == b"crash":
        ctypes.string_at(0)
    elif word == b"hang":
        ctypes.PyDLL(None).sleep(600)  # holds the GIL, as a decoder's endless loop may
    elif word == b"swell":
        bytearray(8 << 30)
    elif word == b"bug":
        raise IndexError("tile 7\0")
    while word == b"gate" and not (FOLDER / "open").exists():
        time.sleep(0.01)
    return real_decode(data, crop)


profidb.decoding.decode = decode
