"""Joins backbone and colour features and turns them into uncorrelated components. It never sees a label."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from concordance.learning.colour import colour_table, learn_palette
from concordance.learning.features import Features
from concordance.learning.settings import Settings

COMPONENTS = 768
COLOUR_SHARE = 0.1  # of the backbone features' variance
SAMPLED_IMAGES = 2000

Floats = NDArray[np.floating]


@dataclass(frozen=True, eq=False)
class Inputs:
    """`components` (images × views × components) is (features − centre) @ projection, with colour features last."""

    components: Floats
    centre: Floats
    projection: Floats
    palette: Floats
    pooled_count: int


def candidate_inputs(features: Features, settings: Settings) -> tuple[Inputs, ...]:
    """Those for validation to choose from, the simplest first."""
    choices = (False, True) if settings.colour is None else (settings.colour,)
    return tuple(prepare_inputs(features, seed=settings.seed, colour=colour) for colour in choices)


def prepare_inputs(features: Features, *, seed: int, colour: bool) -> Inputs:
    random = np.random.default_rng(seed)
    images, views, pooled_count = features.pooled.shape
    palette = learn_palette(features.samples, seed) if colour else np.empty((0, 3), np.float32)
    colours = colour_table(features.samples, palette) if colour else np.empty((images, 0), np.float32)

    def joined(rows: NDArray[np.intp]) -> Floats:
        pooled = features.pooled[rows].reshape(-1, pooled_count)
        return np.concatenate([pooled, np.repeat(colours[rows], views, axis=0)], axis=1, dtype=np.float32)

    sample = joined(random.permutation(images)[:SAMPLED_IMAGES])
    centre = sample.mean(axis=0)
    sample -= centre
    scale = 1 / (sample.std(axis=0) + 1e-3)
    scale[:pooled_count] /= np.sqrt(pooled_count)
    scale[pooled_count:] *= np.sqrt(COLOUR_SHARE / max(colours.shape[1], 1))
    sample *= scale
    projection = scale[:, None] * _principal_axes(sample, random)

    batches = np.array_split(np.arange(images), -(-images // 500))
    components = np.concatenate([(joined(rows) - centre) @ projection for rows in batches])
    return Inputs(components.reshape(images, views, -1), centre, projection, palette, pooled_count)


def _principal_axes(rows: Floats, random: np.random.Generator) -> Floats:
    """The randomised range finder of Halko, Martinsson and Tropp (2011), turned so that components are uncorrelated."""
    count = min(COMPONENTS, *rows.shape)
    sketch = rows.T @ random.standard_normal((len(rows), count), dtype=np.float32)
    basis = np.linalg.qr(rows.T @ (rows @ sketch))[0]
    reduced = rows @ basis
    return basis @ np.linalg.eigh(reduced.T @ reduced)[1]
