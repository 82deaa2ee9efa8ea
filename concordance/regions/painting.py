"""Masks as see-through pictures to lay over a photograph. Layers differ by dashes and labels as well as colour."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from concordance.regions.masks import Mask, Size

COLOURS = ((0, 229, 255), (255, 234, 0), (118, 255, 3), (255, 128, 255), (255, 255, 255), (255, 171, 64))
DASHES = (0, 6, 2, 12, 4)  # in line widths; 0 is unbroken
_ANY = 1e-6


def fitted(size: Size, side: int) -> Size:
    scale = side / max(size)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def outlines_png(masks: Sequence[Mask], side: int, *, labels: Sequence[str] = (), first_style: int = 0) -> bytes:
    """`side` is the length of the longer side. A mark smaller than a pixel of it still shows."""
    height, width = fitted(masks[0].size, side)
    line = max(1, round(side / 450))
    picture, diagonal = Image.new("RGBA", (width, height)), np.add.outer(np.arange(height), 2 * np.arange(width))
    for place, mask in enumerate(masks):
        style, inside = first_style + place, mask.coverage(height, width) > _ANY
        colour, dash = COLOURS[style % len(COLOURS)], DASHES[style % len(DASHES)]
        edge = inside & ~_interior(inside)
        edge = _widened(edge & (diagonal // (3 * line * dash) % 2 == 0) if dash and edge.sum() > 40 else edge, line)
        if len(masks) == 1:
            picture.paste((*colour, 45), mask=Image.fromarray(inside))
        picture.paste((0, 0, 0, 130), mask=Image.fromarray(_widened(edge, 2)))
        picture.paste((*colour, 255), mask=Image.fromarray(edge))
        if labels and edge.any():
            _label(picture, labels[place], np.argwhere(edge), place / len(masks), colour)
    return _png(picture)


def votes_png(masks: Sequence[Mask], side: int) -> bytes:
    """From faint blue where one rater marked, to bright yellow where all did."""
    size = fitted(masks[0].size, side)
    shares = sum(mask.coverage(*size) > _ANY for mask in masks) / len(masks)
    ramp = ((0, 0, 0, 0), (50, 60, 200, 90), (30, 200, 170, 140), (255, 240, 40, 190))
    stops = (0, min(1 / len(masks), 0.3), 0.6, 1)
    channels = [np.interp(shares, stops, channel) for channel in zip(*ramp, strict=True)]
    return _png(Image.fromarray(np.dstack(channels).astype(np.uint8)))


def _interior(marked: np.ndarray) -> np.ndarray:
    padded = np.pad(marked, 1)
    return padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:]


def _widened(marked: np.ndarray, line: int) -> np.ndarray:
    return (
        marked
        if line == 1
        else np.asarray(Image.fromarray(marked).convert("L").filter(ImageFilter.BoxBlur(line / 2)), bool)
    )


def _label(picture: Image.Image, text: str, edge: np.ndarray, along: float, colour: tuple[int, int, int]) -> None:
    """Each at another part of its outline, so that labels of like marks do not cover each other."""
    font = ImageFont.load_default(max(18, max(picture.size) // 32))
    y, x = edge[int((0.05 + 0.9 * along) * len(edge))].tolist()
    place = (min(max(x, 15), picture.width - 15), min(max(y, 15), picture.height - 15))
    ImageDraw.Draw(picture).text(place, text, colour, font, anchor="mm", stroke_width=2, stroke_fill="black")


def _png(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()
