"""A heat map drawn over its picture."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from concordance.learning.features import open_picture

OVERLAY_SIDE = 512
TINT = (0, 255, 170)  # no skin structure is this green


def overlay_on_file(content: bytes, heat: NDArray[np.floating]) -> bytes:
    return overlay(open_picture(content), heat)


def overlay(picture: Image.Image, heat: NDArray[np.floating]) -> bytes:
    """A JPEG of the picture, tinted where the heat is and dimmed elsewhere, so that it reads without colour too."""
    scale = OVERLAY_SIDE / max(picture.size)
    size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    base = picture.resize(size, Image.Resampling.BICUBIC)
    mask = Image.fromarray((heat * 255).astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)
    mask = mask.filter(ImageFilter.GaussianBlur(OVERLAY_SIDE / 64))
    peak = max(int(np.asarray(mask).max()), 1)
    lit = Image.blend(base, Image.new("RGB", size, TINT), 0.55)
    dimmed = base.point(lambda value: value * 0.65)
    buffer = io.BytesIO()
    Image.composite(lit, dimmed, mask.point(lambda value: min(255, value * 255 // peak))).save(
        buffer, "JPEG", quality=88
    )
    return buffer.getvalue()
