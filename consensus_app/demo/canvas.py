"""Soft-edged marks on a picture. A point is a complex number, in pixels of an 800 × 600 picture from its centre."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter

Colour = tuple[int, int, int]
Stroke = tuple[np.ndarray, float]

# Pillow draws with hard edges, so marks are drawn larger and then shrunk.
OVERSAMPLING = 2
TEXTURE_SIDE = 512
FIRM = 0.7  # anything fainter is a glow round a structure, not the structure


def clouds(rng: np.random.Generator, size: tuple[int, int], grains: Sequence[float]) -> np.ndarray:
    """Smooth noise with a standard deviation of about 1: one layer for each grain size, each fainter than the last."""
    total = np.zeros(size[::-1], dtype=np.float32)
    for layer, grain in enumerate(grains):
        coarse = rng.standard_normal((int(size[1] / grain) + 2, int(size[0] / grain) + 2), dtype=np.float32)
        total += 0.62**layer * np.asarray(Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC))
    return total


@cache
def _texture(roughness: float) -> Image.Image:
    noise = clouds(np.random.default_rng(0), (TEXTURE_SIDE, TEXTURE_SIDE), (13, 6, 3, 1.7))
    return Image.fromarray((255 * (1 - roughness * (0.6 + 0.45 * noise)).clip(0, 1)).astype(np.uint8))


class Canvas:
    def __init__(self, image: Image.Image, rng: np.random.Generator) -> None:
        self.image = image
        self.rng = rng
        self.scale = min(image.width / 800, image.height / 600)
        self.painted: list[np.ndarray] = []  # the outline or path of each firm mark

    def direction(self) -> complex:
        return complex(np.exp(2j * np.pi * self.rng.random()))

    def blob(self, centre: complex, axis: complex, *, aspect: float = 1, wobble: float = 0.06) -> np.ndarray:
        """An uneven oval's outline. `axis` runs from its centre to one end."""
        angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
        waves = np.arange(2, 8)[:, None]
        ripple = (
            self.rng.normal(0, 2 * wobble, waves.shape)
            / waves
            * np.cos(waves * angles + 7 * self.rng.random(waves.shape))
        )
        return centre + axis * (1 + ripple.sum(axis=0)) * (np.cos(angles) + 1j * aspect * np.sin(angles))

    def wander(self, start: complex, reach: complex, *, bend: float, steps: int = 10) -> np.ndarray:
        """A winding path that is as long as `reach` and heads its way."""
        headings = self.rng.normal(0, bend, steps).cumsum()
        headings -= headings.mean()
        return start + np.concatenate([[0], (reach / steps * np.exp(1j * headings)).cumsum()])

    def paint(
        self,
        colour: Colour,
        *,
        shapes: Sequence[np.ndarray] = (),
        strokes: Sequence[Stroke] = (),
        opacity: float = 1,
        blur: float = 1,
        roughness: float = 0,
    ) -> None:
        """Lay one colour over filled outlines and stroked paths. `roughness` mottles it, like pigment under skin."""
        points = np.concatenate([*shapes, *(path for path, _ in strokes)])
        if opacity >= FIRM:
            self.painted += [*shapes, *(path for path, _ in strokes)]
        margin = 3 * blur + max((width for _, width in strokes), default=0) + 1
        origin = complex(*self.image.size) / 2
        corner = origin + self.scale * complex(points.real.min() - margin, points.imag.min() - margin)
        left, top = int(corner.real), int(corner.imag)
        width, height = (int(self.scale * (np.ptp(axis) + 2 * margin)) + 2 for axis in (points.real, points.imag))
        # A wide blur hides detail anyway, so such marks are drawn small and enlarged, which is much quicker.
        zoom = OVERSAMPLING if blur < 1.3 else 1 if blur < 5 else 0.25

        def pixels(path: np.ndarray) -> list[float]:
            return ((origin + self.scale * path - complex(left, top)) * zoom).view(float).tolist()

        mask = Image.new("L", (int(width * zoom) + 1, int(height * zoom) + 1))
        pen, ink = ImageDraw.Draw(mask), round(255 * opacity)
        for outline in shapes:
            pen.polygon(pixels(outline), fill=ink)
        for path, thickness in strokes:
            pen.line(pixels(path), fill=ink, width=max(1, round(thickness * self.scale * zoom)))
        if zoom > 1:
            mask = mask.reduce(OVERSAMPLING)
        if blur:
            mask = mask.filter(ImageFilter.GaussianBlur(blur * self.scale * min(zoom, 1)))
        if zoom < 1:
            mask = mask.resize((width, height), Image.Resampling.BILINEAR)
        if roughness:
            mask = ImageChops.multiply(mask, self._patch(mask.size, roughness))
        self.image.paste(colour, (left, top), mask)

    def _patch(self, size: tuple[int, int], roughness: float) -> Image.Image:
        width, height = (min(TEXTURE_SIDE, max(1, round(side / self.scale))) for side in size)
        left, top = (int(self.rng.integers(TEXTURE_SIDE - side + 1)) for side in (width, height))
        return _texture(roughness).resize(size, Image.Resampling.NEAREST, (left, top, left + width, top + height))
