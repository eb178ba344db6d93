import io

import numpy as np
from PIL import Image

from profidb.errors import ImageError
from profidb.picture import Page, Picture


def _open(data):
    try:
        image = Image.open(io.BytesIO(data)).convert("RGBA")
    except Exception as error:
        raise ImageError("not an image") from error
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def decode(data, crop):
    image = _open(data)
    box = crop or (0, 0, *image.size)
    page = image.crop(box)
    page.thumbnail((768, 768))
    return Picture(*image.size, (Page(np.array(page), box),))


def preview(data, side):
    image = _open(data)
    image.thumbnail((side, side))
    return image
