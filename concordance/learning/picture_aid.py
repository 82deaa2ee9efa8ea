"""From pictures' features and raters' votes to the evidence for an image-aided consensus."""

from collections.abc import Iterable, Sequence

import numpy as np

from concordance.errors import InputError
from concordance.intervals import Floats
from concordance.labels import Labels
from concordance.learning.features import Features
from concordance.learning.inputs import prepare_inputs
from concordance.report.language import gettext as _
from concordance.text import thousands
from concordance.truth.picture_evidence import PictureEvidence
from concordance.truth.picture_model import learn_evidence
from concordance.votes import Positions, vote_counts

COMPONENTS = 384
MOST_IMAGES = 50_000


def check_size(images: int) -> None:
    if images > MOST_IMAGES:
        raise InputError(
            _("An image-aided consensus takes at most %(most_images)s pictures, not %(images)s.")
            % {"most_images": thousands(MOST_IMAGES), "images": thousands(images)}
        )


def picture_components(parts: Iterable[Features]) -> Floats:
    """Images × the principal components of their mean view. No label plays a part."""
    means = (Features(part.pooled.mean(axis=1, keepdims=True), part.samples[:, :0].copy()) for part in parts)
    return prepare_inputs(Features.join(list(means)), seed=0, colour=False).components[:, 0, -COMPONENTS:].astype(float)


def places_of(rows: Positions, images: int) -> Positions:
    """Where each image stands among `rows`, or -1."""
    places = np.full(images, -1)
    places[rows] = np.arange(len(rows))
    return places


def evidence_for(
    labels: Labels, rows: Positions, components: Floats, groups: Sequence[str]
) -> dict[str, PictureEvidence]:
    """Learn what the pictures say, for `infer` and `analyze`.

    Args:
        labels: The readings.
        rows: The images that have a picture, by their place in `labels.images`.
        components: From `picture_components`, a row for each of `rows`.
        groups: The lesion or patient of each of `rows`.

    Returns:
        By question, the evidence on every image of `labels`.
    """
    places, keys = places_of(rows, len(labels.images)), (question.key for question in labels.protocol.categorical)
    return {key: learn_evidence(vote_counts(labels, key)[rows], components, groups).of_rows(places) for key in keys}
