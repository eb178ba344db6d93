"""One mark, saved in every way that profidb reads."""

import gzip
import io
import random
from functools import cached_property, partial

import numpy as np
import pypdfium2 as pdfium
import tifffile
from PIL import Image, ImageDraw, ImageOps

from tests.marks import encode, outline

SIDE = 192


class Mark:
    """Four black shapes on a SIDE × SIDE canvas, with no symmetry."""

    def __init__(self, seed):
        chance = random.Random(seed)
        cells = chance.sample([(x, y) for x in (36, 96, 156) for y in (36, 96, 156)], 4)
        shapes = chance.sample(("circle", "square", "triangle", "star", "cross"), 4)
        self.polygons = [
            outline(shape, x, y, chance.uniform(22, 27), chance.uniform(0, 6))
            for shape, (x, y) in zip(shapes, cells, strict=True)
        ]

    def coverage(self, side=SIDE):
        image = Image.new("L", (4 * side, 4 * side))
        for polygon in self.polygons:
            ImageDraw.Draw(image).polygon(
                [(x * 4 * side / SIDE, y * 4 * side / SIDE) for x, y in polygon], 255
            )
        return image.reduce(4)

    @cached_property
    def grey(self):
        return ImageOps.invert(self.coverage())

    @property
    def rgb(self):
        return self.grey.convert("RGB")

    @property
    def bilevel(self):
        return self.grey.convert("1", dither=Image.Dither.NONE)

    def transparent(self, ink="black"):
        image = Image.new("RGBA", (SIDE, SIDE), ink)
        image.putalpha(self.coverage())
        return image

    def svg(self, root=f'width="{SIDE}" height="{SIDE}"', paint="", before=""):
        points = (" ".join(f"{x:.2f},{y:.2f}" for x, y in polygon) for polygon in self.polygons)
        body = "".join(f'<polygon {paint} points="{corners}"/>' for corners in points)
        return f'<svg xmlns="http://www.w3.org/2000/svg" {root}>{before}{body}</svg>'.encode()

    def pdf(self, grey=0, size=(SIDE, SIDE), scale=1):
        document, raw = pdfium.PdfDocument.new(), pdfium.raw
        page = document.new_page(*size)
        for polygon in self.polygons:
            first, *rest = [(x * scale, size[1] - y * scale) for x, y in polygon]
            path = raw.FPDFPageObj_CreateNewPath(*first)
            for corner in rest:
                raw.FPDFPath_LineTo(path, *corner)
            raw.FPDFPageObj_SetFillColor(path, grey, grey, grey, 255)
            raw.FPDFPath_SetDrawMode(path, raw.FPDF_FILLMODE_WINDING, False)
            raw.FPDFPage_InsertObject(page, path)
        page.gen_content()
        out = io.BytesIO()
        document.save(out)
        document.close()
        return out.getvalue()

    def page(self, paper=255, specks=0):
        """A4 at 600 dpi, with the mark 16 mm wide."""
        page = Image.new("L", (4961, 7016), paper)
        page.paste(0, (3100, 900), self.coverage(2 * SIDE))
        chance = random.Random(specks)
        for _ in range(specks):
            x, y, size = chance.randrange(4961), chance.randrange(7016), chance.randint(1, 7)
            ImageDraw.Draw(page).ellipse((x, y, x + size, y + size), 30)
        return page


def tiff(array, **options):
    out = io.BytesIO()
    tifffile.imwrite(out, array, **options)
    return out.getvalue()


def deep(image):
    """Sixteen bits, with an ink that is far above 255."""
    return np.asarray(image).astype(np.uint16) * 240 + 4335


def junk_under_alpha(mark):
    pixels = np.array(mark.transparent())
    hidden = pixels[..., 3] == 0
    pixels[hidden, :3] = np.random.default_rng(0).integers(0, 256, (hidden.sum(), 3))
    return encode(Image.fromarray(pixels))


def palette(mark, format):
    """Ink and paper are both black; only the transparent index tells them apart."""
    image = Image.fromarray(np.asarray(mark.bilevel).astype(np.uint8))
    image.putpalette([0, 0, 0, 1, 1, 1])
    return encode(image, format, transparency=1)


def colour_key_16(mark):
    return encode(Image.fromarray(np.where(mark.bilevel, 900, 600).astype(np.uint16)), transparency=900)


def turned(mark, format, orientation):
    stored = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 5: "TRANSPOSE", 6: "ROTATE_90", 8: "ROTATE_270"}[
        orientation
    ]
    exif = Image.Exif()
    exif[0x0112] = orientation
    return encode(mark.rgb.transpose(Image.Transpose[stored]), format, exif=exif)


def fax(mark):
    """Half as many rows as the mark is high."""
    squeezed = ImageOps.invert(mark.coverage(2 * SIDE)).reduce((1, 2)).convert("1", dither=Image.Dither.NONE)
    return encode(squeezed, "TIFF", compression="group4", dpi=(200, 100))


def planes(mark, dtype, top):
    alpha = (np.asarray(mark.coverage()) * (top / 255)).astype(dtype)
    return np.stack([np.zeros_like(alpha), alpha])


def frames(images, format, **options):
    return encode(images[0], format, save_all=True, append_images=images[1:], **options)


WHITE = Image.new("RGB", (SIDE, SIDE), "white")

ENCODINGS = {
    "png": lambda m: encode(m.rgb),
    "png grey": lambda m: encode(m.grey),
    "png 1-bit": lambda m: encode(m.bilevel),
    "png 16-bit": lambda m: encode(Image.fromarray(deep(m.grey))),
    "png 16-bit colour key": colour_key_16,
    "png black on transparent": lambda m: encode(m.transparent()),
    "png white on transparent": lambda m: encode(m.transparent("white")),
    "png grey and alpha": lambda m: encode(m.transparent().convert("LA")),
    "png junk under alpha": junk_under_alpha,
    "png palette transparency": partial(palette, format="PNG"),
    "png turned": partial(turned, format="PNG", orientation=8),
    "png 48 pixels": lambda m: encode(ImageOps.invert(m.coverage(48))),
    "png 1600 pixels": lambda m: encode(m.grey.resize((1600, 1600))),
    "jpeg": lambda m: encode(m.rgb, "JPEG"),
    "jpeg progressive": lambda m: encode(m.rgb, "JPEG", progressive=True),
    "jpeg cmyk": lambda m: encode(m.rgb.convert("CMYK"), "JPEG"),
    "jpeg mpo": lambda m: frames([m.rgb, m.grey.reduce(2)], "MPO"),
    "jpeg mirrored": partial(turned, format="JPEG", orientation=2),
    "jpeg turned": partial(turned, format="JPEG", orientation=6),
    "jpeg 600 dpi page": lambda m: encode(m.page(paper=236, specks=60), "JPEG"),
    "jpeg 2000": lambda m: encode(m.rgb, "JPEG2000"),
    "tiff lzw": lambda m: encode(m.rgb, "TIFF", compression="tiff_lzw"),
    "tiff g4 black is zero": lambda m: encode(m.bilevel, "TIFF", compression="group4"),
    "tiff g4 white is zero": lambda m: encode(m.bilevel, "TIFF", compression="group4", tiffinfo={262: 0}),
    "tiff 16-bit": lambda m: tiff(deep(m.grey), byteorder=">"),
    "tiff 16-bit white is zero": lambda m: tiff(~deep(m.grey), photometric="miniswhite"),
    "tiff 16-bit planes": lambda m: tiff(
        np.stack([deep(m.grey)] * 3), photometric="rgb", planarconfig="separate"
    ),
    "tiff 12 bits in 16": lambda m: tiff(deep(m.grey) >> 4),
    "tiff float": lambda m: tiff(np.asarray(m.grey, np.float32) / 255, byteorder=">", compression="zlib"),
    "tiff alpha": lambda m: encode(m.transparent(), "TIFF"),
    "tiff grey and alpha planes": lambda m: tiff(
        planes(m, np.uint8, 255), planarconfig="separate", extrasamples=["assocalpha"], compression="zlib"
    ),
    "tiff 16-bit grey and alpha": lambda m: tiff(
        np.dstack(planes(m, np.uint16, 65535)), planarconfig="contig", extrasamples=["unassalpha"]
    ),
    "tiff cmyk": lambda m: encode(m.rgb.convert("CMYK"), "TIFF"),
    "tiff turned": partial(turned, format="TIFF", orientation=5),
    "tiff fax": fax,
    "tiff after a blank page": lambda m: frames([WHITE, m.rgb], "TIFF"),
    "tiff 600 dpi page": lambda m: encode(
        m.page().convert("1", dither=Image.Dither.NONE), "TIFF", compression="group4"
    ),
    "gif": lambda m: encode(m.grey, "GIF"),
    "gif transparent": partial(palette, format="GIF"),
    "gif after a blank frame": lambda m: frames([WHITE, m.rgb], "GIF", duration=50),
    "webp": lambda m: encode(m.rgb, "WEBP"),
    "webp transparent": lambda m: encode(m.transparent("white"), "WEBP", lossless=True),
    "avif": lambda m: encode(m.rgb, "AVIF", speed=10),
    "avif turned": partial(turned, format="AVIF", orientation=3),
    "bmp": lambda m: encode(m.rgb, "BMP"),
    "bmp alpha": lambda m: encode(m.transparent(), "BMP"),
    "ico": lambda m: encode(m.transparent(), "ICO"),
    "ico bitmaps": lambda m: encode(m.transparent(), "ICO", bitmap_format="bmp"),
    "pgm": lambda m: encode(m.grey, "PPM"),
    "svg": lambda m: m.svg(),
    "svg view box": lambda m: m.svg(f'viewBox="0 0 {SIDE} {SIDE}" width="1em" height="1em"'),
    "svg without a size": lambda m: m.svg(""),
    "svg currentColor": lambda m: m.svg(paint='fill="currentColor"'),
    "svg white": lambda m: m.svg(paint='fill="#fff"'),
    "svg css": lambda m: m.svg(paint='fill="none" class="a"', before="<style>.a { fill: #111 }</style>"),
    "svgz": lambda m: gzip.compress(m.svg()),
    "pdf": lambda m: m.pdf(),
    "pdf white": lambda m: m.pdf(grey=255),
    "pdf small on A4": lambda m: m.pdf(size=(595, 842), scale=0.2),
    "pdf scan": lambda m: encode(m.rgb, "PDF"),
}
