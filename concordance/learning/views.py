"""The four views of an image that augment training, and whose scores a prediction averages."""

import math

from PIL import Image

VIEWS = 4
CENTRE_SHARE = 0.875
SIDE = 224


def whole_size(image: Image.Image, step: int) -> tuple[int, int]:
    """A size of about SIDE × SIDE pixels in the image's own proportions (at most 2:1), in whole steps."""
    stretch = math.sqrt(min(max(image.width / image.height, 0.5), 2.0))
    return round(SIDE * stretch / step) * step, round(SIDE / stretch / step) * step


def four_views(image: Image.Image, step: int) -> list[Image.Image]:
    """The whole image, upright and mirrored on its diagonal, then its enlarged centre, in two other orientations.

    A lesion has no up or down, so turning it changes no answer. Colours are never altered: the criteria depend on them.
    """
    whole = image.resize(whole_size(image, step), Image.Resampling.BICUBIC)
    side = min(image.size) * CENTRE_SHARE
    left, top = (image.width - side) / 2, (image.height - side) / 2
    centre = image.resize((SIDE, SIDE), Image.Resampling.BICUBIC, box=(left, top, left + side, top + side))
    return [
        whole,
        whole.transpose(Image.Transpose.TRANSVERSE),
        centre.transpose(Image.Transpose.FLIP_TOP_BOTTOM),
        centre.transpose(Image.Transpose.ROTATE_90),
    ]
