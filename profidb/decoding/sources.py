"""The bytes of whatever a caller passes as an image."""

import io
import os
from typing import IO, TYPE_CHECKING, Any

from profidb.decoding.limits import MAX_BYTES, TOO_LARGE
from profidb.errors import ImageError, InvalidArgumentError

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL.Image import Image

type Source = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | Image | NDArray[Any]

_CHUNK = 2**20
_PNG_MODES = {"1", "L", "LA", "P", "RGB", "RGBA", "I;16", "I;16B"}
_TIFF_MODES = {"CMYK", "LAB", "I", "F", "I;16L"}


def to_bytes(source: Source) -> bytes:
    """A path's or stream's content, or a PIL image or array encoded without loss."""
    if isinstance(source, bytes | bytearray | memoryview):
        if len(source) > MAX_BYTES:
            raise ImageError(TOO_LARGE)
        return bytes(source)
    if isinstance(source, str | os.PathLike):
        return _read_path(source)
    if hasattr(source, "read"):
        return read_stream(source)
    return _encode(source)


def read_stream(stream: Any) -> bytes:
    """The rest of a binary stream, which may be endless."""
    if isinstance(stream, io.TextIOBase):
        raise InvalidArgumentError("the stream is open as text; open it in binary mode ('rb')")
    content = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        content.write(chunk)
        if content.tell() > MAX_BYTES:
            raise ImageError(TOO_LARGE)
    return content.getvalue()


def _read_path(path: str | os.PathLike[str]) -> bytes:
    try:
        with open(path, "rb", buffering=0) as stream:
            size = os.fstat(stream.fileno()).st_size
            if size > MAX_BYTES:
                raise ImageError(TOO_LARGE)
            return stream.read() if size else read_stream(stream)  # a pipe has no size
    except OSError as error:
        raise ImageError(f"cannot be read: {error.strerror or error}") from error


def _encode(source: Any) -> bytes:
    from PIL import ExifTags, Image

    if isinstance(source, Image.Image):
        image = source
    elif hasattr(source, "__array__"):
        image = _from_array(source)
    else:
        raise InvalidArgumentError(
            f"an image is a path, bytes, a stream, a PIL image or an array, not {type(source).__name__}"
        )
    out = io.BytesIO()
    try:
        image.load()
        exif = Image.Exif()
        if orientation := image.getexif().get(ExifTags.Base.Orientation):
            exif[ExifTags.Base.Orientation] = orientation
        options = {"exif": exif.tobytes()} if exif else {}
        if "dpi" in image.info:
            options["dpi"] = image.info["dpi"]
        if image.mode in _TIFF_MODES:
            image.copy().save(out, "TIFF", compression="tiff_adobe_deflate", **options)
        else:
            if image.mode not in _PNG_MODES:
                image = image.convert("LA" if image.mode == "La" else "RGBA")
            image.save(out, "PNG", compress_level=1, **options)
    except (OSError, ValueError, SystemError) as error:
        raise ImageError(f"the image's pixels cannot be read: {error}") from error
    return out.getvalue()


def _from_array(source: Any) -> Image:
    """Grey, grey and alpha, RGB or RGBA."""
    import numpy as np
    from PIL import Image

    from profidb.decoding.bitmap import white_level

    array = np.asarray(source)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not array.size or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)):
        raise InvalidArgumentError(
            f"an image array has the shape (rows, columns) or (rows, columns, 1 to 4), not {array.shape}"
        )
    if array.dtype.kind not in "buif" or not (array.min() >= 0 and array.max() <= 65535):
        raise InvalidArgumentError("an image array holds numbers from 0 to 1, to 255 or to 65535")
    full = white_level(float(array.max()))
    if array.dtype != np.uint8 or full != 255:
        array = np.rint(np.minimum(array * (255 / full), 255)).astype(np.uint8)
    return Image.fromarray(array)
