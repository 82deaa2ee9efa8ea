"""Synthetic, dermoscopy-like drawings for the demo. They show what the criteria mean, and are no patient's skin."""

import io
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFont

from consensus_app.demo.canvas import Canvas, clouds
from consensus_app.demo.structures import STRUCTURES, Sector

MARK = "Synthetic drawing"
SIZE = (800, 600)
SKIN_TONES = np.array([(234, 200, 186), (232, 196, 178), (222, 182, 162), (230, 196, 192)], dtype=np.float32)
# Skin and lesion have no sharp detail, so they are worked out on a grid this many times coarser.
COARSENESS = 4


class Drawn(NamedTuple):
    """`structures` has, by criterion, the outlines and paths that were painted for it."""

    jpeg: bytes
    lesion: Sector
    structures: dict[str, list[np.ndarray]]


def draw_lesion(criteria: Collection[str], *, bcc: bool, seed: int, size: tuple[int, int] = SIZE) -> bytes:
    return drawn_lesion(criteria, bcc=bcc, seed=seed, size=size).jpeg


def drawn_lesion(criteria: Collection[str], *, bcc: bool, seed: int, size: tuple[int, int] = SIZE) -> Drawn:
    """It shows exactly these criteria, on a pearly pink lesion if `bcc` and on a tan one otherwise."""
    if unknown := set(criteria) - STRUCTURES.keys():
        raise ValueError(f"There is no drawing for {', '.join(sorted(unknown))}.")
    rng = np.random.default_rng(seed)
    lesion = Sector(
        centre=complex(*rng.uniform(-18, 18, 2)),
        axis=rng.uniform(255, 295) * np.exp(1j * rng.uniform(-0.5, 0.5)),
        aspect=rng.uniform(0.72, 0.84),
        angle=rng.uniform(0, 2 * np.pi),
        span=2 * np.pi,
    )
    canvas = Canvas(_skin_with_lesion(rng, size, lesion, bcc), rng)
    shown, structures = [key for key in STRUCTURES if key in criteria], {}
    for key, place in zip(shown, rng.permutation(len(shown)), strict=True):
        span = lesion.span / len(shown)
        STRUCTURES[key](canvas, replace(lesion, angle=lesion.angle + place * span, span=span))
        structures[key], canvas.painted = canvas.painted, []
    _hairs_and_bubbles(canvas)
    image = ImageChops.multiply(canvas.image, _lens(size))
    _mark_as_synthetic(image, canvas.scale)
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=90, subsampling="4:4:4")
    return Drawn(buffer.getvalue(), lesion, structures)


def _skin_with_lesion(rng: np.random.Generator, size: tuple[int, int], lesion: Sector, bcc: bool) -> Image.Image:
    grid = (max(1, size[0] // COARSENESS), max(1, size[1] // COARSENESS))
    step = max(800 / grid[0], 600 / grid[1])
    rows, columns = np.ogrid[: grid[1], : grid[0]]
    points = (step * (columns - grid[0] / 2 + 1j * (rows - grid[1] / 2)) - lesion.centre) / lesion.axis
    distance = np.hypot(points.real, points.imag / lesion.aspect).astype(np.float32)
    planes = np.empty((3, *distance.shape), dtype=np.float32)
    planes[:] = (rng.dirichlet(np.full(len(SKIN_TONES), 0.6)) @ SKIN_TONES)[:, None, None]

    def noise(*grains: float) -> np.ndarray:
        return clouds(rng, grid, [grain / step for grain in grains])

    def tint(colour: tuple[int, int, int], amount: np.ndarray) -> None:
        planes[:] += amount.clip(0, 1) * (np.array(colour, dtype=np.float32)[:, None, None] - planes)

    blotches, speckle = noise(110, 44, 18), noise(16, 7)
    depth = 1 - distance + 0.06 * noise(150, 60, 24, 10)
    inside = (depth / 0.14 + 0.5).clip(0, 1)
    tint((216, 146, 140), 0.15 + 0.07 * blotches + 0.04 * speckle)
    tint((184, 140, 104), (0.08 + 0.06 * noise(30, 12, 6)) * (1 - inside))
    if bcc:
        tint((206, 124, 128), (depth / 0.3 + 0.6).clip(0, 1) * (0.52 + 0.1 * blotches + 0.04 * speckle))
        tint((238, 216, 216), (depth / 0.35).clip(0, 1) * (0.42 + 0.17 * noise(70, 30, 13, 7)))
    else:
        tint((178, 124, 82), inside * (0.66 + 0.08 * blotches + 0.06 * speckle))
        tint((126, 80, 54), (depth / 0.7).clip(0, 1) * (0.36 + 0.13 * noise(70, 30, 13)))
    coarse = Image.merge("RGB", [Image.fromarray(plane) for plane in planes.astype(np.uint8)])
    return coarse.resize(size, Image.Resampling.BILINEAR)


def _hairs_and_bubbles(canvas: Canvas) -> None:
    rng = canvas.rng
    for _ in range(rng.integers(1, 4)):
        side = canvas.direction()
        root = complex(365 * side.real, 285 * side.imag)
        hair = canvas.wander(root, rng.uniform(90, 190) * side * 1j, bend=0.05, steps=16)
        canvas.paint((104, 76, 60), strokes=[(hair, 1.3)], opacity=0.45, blur=0.7)
    for _ in range(rng.integers(2, 7)):
        bubble = canvas.blob(rng.uniform(270, 370) * canvas.direction(), rng.uniform(3, 8), wobble=0.01)
        canvas.paint((150, 116, 108), strokes=[(bubble + 0.7 + 0.7j, 1.4)], opacity=0.35, blur=0.8)
        canvas.paint((255, 248, 244), strokes=[(bubble, 1.2)], opacity=0.6, blur=0.5)


@lru_cache(maxsize=2)
def _lens(size: tuple[int, int]) -> Image.Image:
    """What the dermatoscope adds to every picture: darker corners and a fine grain."""
    width, height = size
    rows, columns = np.ogrid[:height, :width]
    out = np.hypot(columns - width / 2, rows - height / 2) / np.hypot(width / 2, height / 2)
    light = 0.985 - 0.13 * out**2 - 0.72 * ((out - 0.8) / 0.2).clip(0, 1) ** 2
    grain = 1 + 0.011 * clouds(np.random.default_rng(0), size, (3.5, 1.5))
    return Image.fromarray((255 * light * grain).clip(0, 255).astype(np.uint8)).convert("RGB")


def _mark_as_synthetic(image: Image.Image, scale: float) -> None:
    pen = ImageDraw.Draw(image, "RGBA")
    font = ImageFont.load_default(max(9, round(14 * scale)))
    corner, padding = (18 * scale, image.height - 14 * scale), 6 * scale
    left, top, right, bottom = pen.textbbox(corner, MARK, font, anchor="ld")
    pen.rounded_rectangle(
        (left - padding, top - padding, right + padding, bottom + padding), padding, (24, 20, 20, 170)
    )
    pen.text(corner, MARK, (240, 236, 232), font, anchor="ld")
