"""The views of an image that augment training, and whose scores a prediction averages.

A lesion has no up or down, so turning it changes no answer. Colours are never altered: the criteria depend on them.
"""

import math

from PIL import Image

CENTRE_SHARE = 0.875
SIDE = 224


def whole_size(image: Image.Image, step: int) -> tuple[int, int]:
    """A size of about SIDE × SIDE pixels in the image's own proportions (at most 2:1), in whole steps."""
    stretch = math.sqrt(min(max(image.width / image.height, 0.5), 2.0))
    return round(SIDE * stretch / step) * step, round(SIDE / stretch / step) * step


def whole_views(image: Image.Image, step: int) -> list[Image.Image]:
    """Upright, and mirrored on its diagonal."""
    whole = image.resize(whole_size(image, step), Image.Resampling.BICUBIC)
    return [whole, whole.transpose(Image.Transpose.TRANSVERSE)]


def _centre(image: Image.Image, pixels: int) -> Image.Image:
    side = min(image.size) * CENTRE_SHARE
    left, top = (image.width - side) / 2, (image.height - side) / 2
    return image.resize((pixels, pixels), Image.Resampling.BICUBIC, box=(left, top, left + side, top + side))


def two_views(image: Image.Image, step: int) -> list[Image.Image]:
    """The whole image, and its centre turned on its side."""
    centre = _centre(image, round(SIDE * CENTRE_SHARE / step) * step)
    return [whole_views(image, step)[0], centre.transpose(Image.Transpose.ROTATE_90)]


def four_views(image: Image.Image, step: int) -> list[Image.Image]:
    """Both whole views, then the enlarged centre in two other orientations."""
    centre = _centre(image, SIDE)
    turns = (Image.Transpose.FLIP_TOP_BOTTOM, Image.Transpose.ROTATE_90)
    return [*whole_views(image, step), *map(centre.transpose, turns)]
