"""Where in a picture the evidence for each answer lies."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from concordance.learning.backbone import Backbone, Layer
from concordance.learning.classifier import Classifier
from concordance.learning.views import whole_views

Floats = NDArray[np.floating]


def patch_evidence(layer: Layer, weights: Floats) -> Floats:
    """Rows × columns × questions. The head is linear, so these sum to exactly what the patches add to a logit."""
    patches = layer.patches
    of_mean, of_sd, of_max = np.split(weights[len(layer.summary) :], 3)
    gaps = patches - patches.mean(axis=(0, 1))
    spread = gaps**2 / np.maximum(patches.std(axis=(0, 1)), 1e-6)
    # A maximum's lead over the mean is shared among the patches near it, since one patch alone would be speckle.
    nearness = np.maximum(gaps, 0) ** 4
    lead = gaps.max(axis=(0, 1)) * nearness / np.maximum(nearness.mean(axis=(0, 1)), 1e-12)
    return (patches @ (of_mean + of_max) + spread @ of_sd + lead @ of_max) / (patches.shape[0] * patches.shape[1])


def heat_maps(classifier: Classifier, backbone: Backbone, picture: Image.Image) -> dict[str, Floats]:
    """For each question a grid over the whole picture: 0 where the evidence is average or less, 1 at its strongest.

    It is a class activation map (Zhou et al. 2016). The class token and the colour features have no place, so no part.
    """
    upright, mirrored = whole_views(picture, backbone.step)
    total = _evidence(classifier, backbone, upright)
    total += _evidence(classifier, backbone, mirrored)[::-1, ::-1].transpose(1, 0, 2)
    above = np.maximum(total - total.mean(axis=(0, 1)), 0)
    above /= np.maximum(above.max(axis=(0, 1)), 1e-12)
    return dict(zip(classifier.protocol.keys, np.moveaxis(above, -1, 0), strict=True))


def _evidence(classifier: Classifier, backbone: Backbone, view: Image.Image) -> Floats:
    layers = backbone.layers(view)
    ends = np.cumsum([len(layer.pooled()) for layer in layers])
    grids = map(patch_evidence, layers, np.split(classifier.pooled_weights, ends[:-1]))
    rows, columns = layers[0].patches.shape[:2]
    # A convolutional network's deeper grids are coarser: spread each cell over those that it covers.
    return np.sum(
        [
            grid[np.arange(rows) * len(grid) // rows][:, np.arange(columns) * grid.shape[1] // columns]
            * (grid.shape[0] * grid.shape[1] / (rows * columns))
            for grid in grids
        ],
        axis=0,
    )
