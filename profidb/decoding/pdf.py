"""The pages of a PDF, drawn by PDFium."""

import threading
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager

import numpy as np
import pypdfium2 as pdfium
from PIL import Image

from profidb.decoding.limits import MAX_TOTAL_PIXELS
from profidb.decoding.sheet import Pixels, check_pages, check_pixels, check_total, drawing_size, fit
from profidb.description import Box
from profidb.errors import ImageError

_LOCK = threading.RLock()  # PDFium is not thread-safe, even across documents


class PdfPage:
    """A pixel is a point, 1/72 inch."""

    vector = dusty = True

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page = page
        self.width, self.height = drawing_size(*page.get_size())

    def render(self, box: Box, side: int) -> tuple[Pixels, Box]:
        columns, rows = fit(box, side)
        across, down = columns / (box[2] - box[0]), rows / (box[3] - box[1])
        place = (-box[0] * across, -box[1] * down, self.width * across, self.height * down)
        with closing(pdfium.PdfBitmap.new_native(columns, rows, pdfium.raw.FPDFBitmap_BGRA)) as bitmap:
            # No paper yet: designers hand over white marks on an empty page.
            bitmap.fill_rect((0, 0, 0, 0), 0, 0, columns, rows)
            pdfium.raw.FPDF_RenderPageBitmap(bitmap, self._page, *map(round, place), 0, pdfium.raw.FPDF_ANNOT)
            image = Image.frombytes("RGBA", (columns, rows), bytes(bitmap.buffer), "raw", "BGRA")
        return np.array(image.convert("RGBa")), box


@contextmanager
def sheets(data: bytes) -> Iterator[tuple[Iterator[PdfPage], int]]:
    """The pages and their number."""
    # PDFium repairs a cut file as best it can, and leaves out the rest without a word.
    if data.rfind(b"%%EOF") <= data.rfind(b"endobj"):
        raise ImageError("the PDF file is truncated")
    with _LOCK, closing(_open(data)) as document:
        check_pages(len(document))
        _check_images(document)
        with closing(_pages(document)) as pages:
            yield map(PdfPage, pages), len(document)


def _pages(document: pdfium.PdfDocument) -> Generator[pdfium.PdfPage, None, None]:
    """Each is closed in its turn, since it keeps its decoded images."""
    for number in range(len(document)):
        with closing(document[number]) as page:
            yield page


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise ImageError("the PDF is protected by a password") from error
        raise


def _check_images(document: pdfium.PdfDocument) -> None:
    total = 0
    for number in range(len(document)):
        with closing(document[number]) as page:
            for image in page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
                width, height = image.get_px_size()
                check_pixels(width, height)
                total += width * height
    check_total(total, MAX_TOTAL_PIXELS)
