"""The pages of a PDF, drawn by PDFium."""

import ctypes
import math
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
_LARGEST_BITMAP = 20_000  # pixels a side; PDFium counts its bytes in 31 bits
_PRINT_DENSITY = 300 / 72  # pixels a point; a scan this fine is also fine enough for vectors drawn over it


class PdfPage:
    """A pixel is a point, 1/72 inch."""

    vector = may_be_scan = True

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page = page
        self.width, self.height = drawing_size(*page.get_size())
        self._scan_size = _scan_size(page)
        images = page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_IMAGE])
        self._image_side = max((max(image.get_px_size()) for image in images), default=0)

    def render(self, box: Box, side: int) -> tuple[Pixels, Box]:
        columns, rows = fit(box, side)
        across, down = columns / (box[2] - box[0]), rows / (box[3] - box[1])
        if self._scan_size and across * self.width > self._scan_size[0]:
            # PDFium would enlarge a scan's pixels into steps, so give exactly those pixels.
            across, down = self._scan_size[0] / self.width, self._scan_size[1] / self.height
            left, top = int(box[0] * across), int(box[1] * down)
            columns = max(1, min(side, math.ceil(box[2] * across - 1e-6) - left))
            rows = max(1, min(side, math.ceil(box[3] * down - 1e-6) - top))
            box = (left / across, top / down, (left + columns) / across, (top + rows) / down)
        place = (-box[0] * across, -box[1] * down, self.width * across, self.height * down)
        pixels = self._draw(columns, rows, *map(round, place))
        return np.array(Image.fromarray(pixels[..., [2, 1, 0, 3]]).convert("RGBa")), box

    def _draw(self, columns: int, rows: int, left: int, top: int, width: int, height: int) -> Pixels:
        """As BGRA, with a transparent background, since a designer's mark may be white on an empty page."""
        # PDFium reduces an embedded image to the size of the target bitmap, even when zoomed in on it. So the
        # bitmap is as large as the page. Only its corner is drawn on, and the rest never takes up memory.
        room = [min(length, self._image_side, _LARGEST_BITMAP) for length in (height, width)]
        canvas = np.zeros((max(rows, room[0]), max(columns, room[1]), 4), np.uint8)
        raw, (points_across, points_down) = pdfium.raw, self._page.get_size()
        memory = canvas.ctypes.data_as(ctypes.c_void_p)
        bitmap = raw.FPDFBitmap_CreateEx(
            canvas.shape[1], canvas.shape[0], raw.FPDFBitmap_BGRA, memory, canvas.strides[0]
        )
        try:
            matrix = raw.FS_MATRIX(width / points_across, 0, 0, height / points_down, left, top)
            clip = raw.FS_RECTF(0, 0, columns, rows)
            raw.FPDF_RenderPageBitmapWithMatrix(bitmap, self._page, matrix, clip, raw.FPDF_ANNOT)
        finally:
            raw.FPDFBitmap_Destroy(bitmap)
        return canvas[:rows, :columns]


def _scan_size(page: pdfium.PdfPage) -> tuple[int, int] | None:
    """The size at which a scanned page has the pixels of its sharpest image; None for a drawing."""
    width, height = page.get_size()
    density, covered, drawn = 0.0, 0.0, False
    for item in page.get_objects():
        if item.type == pdfium.raw.FPDF_PAGEOBJ_IMAGE:
            area, holder = 1.0, item
            while holder is not None:
                matrix = holder.get_matrix()
                area, holder = area * abs(matrix.a * matrix.d - matrix.b * matrix.c), holder.container
            if area:
                density = max(density, math.sqrt(math.prod(item.get_px_size()) / area))
                covered += area
        elif item.type == pdfium.raw.FPDF_PAGEOBJ_TEXT:  # OCR puts invisible text over a scan
            drawn |= (
                pdfium.raw.FPDFTextObj_GetTextRenderMode(item) != pdfium.raw.FPDF_TEXTRENDERMODE_INVISIBLE
            )
        elif item.type != pdfium.raw.FPDF_PAGEOBJ_FORM:
            drawn = True
    drawn |= pdfium.raw.FPDFPage_GetAnnotCount(page) > 0
    if not density or (drawn and (covered < width * height / 2 or density < _PRINT_DENSITY - 0.1)):
        return None
    return max(1, round(width * density)), max(1, round(height * density))


@contextmanager
def sheets(data: bytes) -> Iterator[tuple[Iterator[PdfPage], int]]:
    """The pages and their number."""
    # PDFium repairs a cut file as best it can, and leaves out the rest without a word.
    if data.rfind(b"%%EOF") <= data.rfind(b"endobj"):
        raise ImageError("the PDF file is truncated")
    with _LOCK, closing(_open(data)) as document:
        check_pages(len(document))
        _check_images(document)
        _check_illustrator(document)
        with closing(_pages(document)) as pages:
            yield map(PdfPage, pages), len(document)


def _pages(document: pdfium.PdfDocument) -> Generator[pdfium.PdfPage]:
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


def _check_illustrator(document: pdfium.PdfDocument) -> None:
    """Saved without PDF content, an Illustrator file shows only a notice, in the program's language."""
    with closing(document[0]) as page, closing(page.get_textpage()) as letters:
        text = "".join(letters.get_text_range().lower().split())
        if text.count("illustrator") < 2 or text.count("pdf") < 2:
            return
        kinds = {item.type for item in page.get_objects()} - {pdfium.raw.FPDF_PAGEOBJ_FORM}
        if kinds == {pdfium.raw.FPDF_PAGEOBJ_TEXT} or "savedwithoutpdfcontent" in text:
            raise ImageError(
                "the Illustrator file was saved without PDF content; save it again with "
                "'Create PDF Compatible File' turned on, or export it as SVG or PNG"
            )


def _check_images(document: pdfium.PdfDocument) -> None:
    total = 0
    for number in range(len(document)):
        with closing(document[number]) as page:
            for image in page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
                width, height = image.get_px_size()
                check_pixels(width, height)
                total += width * height
    check_total(total, MAX_TOTAL_PIXELS)
