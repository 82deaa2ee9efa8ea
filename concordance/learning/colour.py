"""Colour and texture in CIELAB, after Serrano et al., J. Imaging 2022, 8(7):197.

Pixels are named by the nearest of twenty colours learned from the training images, and texture is how often two
colours lie side by side. Every feature is the same however the image is turned or mirrored.
"""

import warnings

import numpy as np
from numpy.typing import NDArray
from PIL import Image

COLOURS = 20
SAMPLE_SIDE = 96
DISTANCES = (1, 4)
LIGHTNESS_LEVELS = 32
PALETTE_PIXELS = 50_000

Floats = NDArray[np.float32]
Pixels = NDArray[np.uint8]

# IEC 61966-2-1, with each row divided by the D65 white.
_SRGB_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
_SRGB_TO_XYZ /= _SRGB_TO_XYZ.sum(axis=1, keepdims=True)
_ENCODED = np.arange(256) / 255
_LINEAR = np.where(_ENCODED <= 0.04045, _ENCODED / 12.92, ((_ENCODED + 0.055) / 1.055) ** 2.4)


def colour_sample(image: Image.Image) -> Pixels:
    """The small copy that is cached: the features themselves depend on the palette, which each training learns anew."""
    return np.asarray(image.resize((SAMPLE_SIDE, SAMPLE_SIDE), Image.Resampling.BOX))


def to_lab(pixels: Pixels) -> Floats:
    xyz = (_LINEAR[pixels] @ _SRGB_TO_XYZ.T).astype(np.float32)
    x, y, z = np.moveaxis(np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz * (29 / 6) ** 2 / 3 + 4 / 29), -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)


def learn_palette(samples: Pixels, seed: int) -> Floats:
    from scipy.cluster.vq import kmeans2  # slow to import, and every command loads this module

    random = np.random.default_rng(seed)
    pixels = samples.reshape(-1, 3)
    lab = to_lab(pixels[random.integers(len(pixels), size=PALETTE_PIXELS)])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # flat images leave some colours unused, which is harmless
        return kmeans2(lab, lab[:COLOURS], iter=20, minit="matrix")[0]


def colour_table(samples: Pixels, palette: Floats) -> Floats:
    return np.stack([colour_features(sample, palette) for sample in samples])


def colour_features(sample: Pixels, palette: Floats) -> Floats:
    lab = to_lab(sample)
    colours = ((palette**2).sum(axis=1) - 2 * lab @ palette.T).argmin(axis=-1)  # the nearest of the palette
    lightness = np.clip(lab[..., 0] * LIGHTNESS_LEVELS / 100, 0, LIGHTNESS_LEVELS - 1).astype(np.int32)
    middle = slice(SAMPLE_SIDE // 4, -SAMPLE_SIDE // 4)

    parts = []
    for region in (np.s_[:, :], np.s_[middle, middle]):
        values = lab[region].reshape(-1, 3)
        shares = np.bincount(colours[region].ravel(), minlength=COLOURS) / len(values)
        parts += [np.sqrt(shares), values.mean(axis=0), values.std(axis=0)]
    for distance in DISTANCES:
        parts.append(np.sqrt(co_occurrence(colours, COLOURS, distance)[np.triu_indices(COLOURS)]))
        parts.append(_haralick(co_occurrence(lightness, LIGHTNESS_LEVELS, distance)))
    return np.concatenate(parts, dtype=np.float32)


def co_occurrence(levels: NDArray[np.int32], count: int, distance: int) -> NDArray[np.float64]:
    """The share of pixel pairs, `distance` apart in a row or a column, that have each pair of levels."""
    pairs = np.zeros(count * count)
    for grid in (levels, levels.T):
        pairs += np.bincount((grid[:-distance] * count + grid[distance:]).ravel(), minlength=count * count)
    matrix = pairs.reshape(count, count)
    return (matrix + matrix.T) / (2 * pairs.sum())


def _haralick(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """Contrast, homogeneity, energy and entropy (Haralick, Shanmugam and Dinstein 1973)."""
    gaps = np.subtract(*np.indices(matrix.shape)) ** 2
    seen = matrix[matrix > 0]
    return np.array([np.sqrt((matrix * gaps).sum()), (matrix / (1 + gaps)).sum(), seen @ seen, -seen @ np.log(seen)])
