"""The ISIC Archive's markups: the superpixels that each rater chose, with a picture of their numbers for each image."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from concordance.errors import InputError
from concordance.pictures.archives import Entry
from concordance.regions.files.found import FoundMarks, about
from concordance.regions.files.png import open_png
from concordance.regions.masks import Mask
from concordance.report.language import gettext as _


def is_markups(data: Any) -> bool:
    """By image, rater and feature, a list."""
    if not isinstance(data, dict) or not data or not all(isinstance(raters, dict) for raters in data.values()):
        return False
    marks = [own for raters in data.values() for own in raters.values()]
    return all(isinstance(own, dict) and all(isinstance(each, list) for each in own.values()) for own in marks)


def read_markups(data: Mapping[str, Any], entries: Sequence[Entry]) -> FoundMarks:
    found = FoundMarks(_("ISIC's superpixel markups"))
    pictures = {
        PurePosixPath(entry.path).stem.removesuffix("_superpixels"): entry
        for entry in entries
        if entry.path.lower().endswith(".png")
    }
    for image, raters in data.items():
        with about(image):
            if image not in pictures:
                raise InputError(_("Its superpixels are missing. Send markups.json with superpixels/%s.png.") % image)
            colours = np.asarray(open_png(pictures[image].read()).convert("RGB"))
            size, by_pixel = colours.shape[:2], np.zeros(colours.shape[1::-1], np.int32)
            for channel in range(3):
                by_pixel += colours[..., channel].T.astype(np.int32) << 8 * channel
            starts = np.flatnonzero(np.diff(by_pixel.ravel(), prepend=-1))
            numbers = by_pixel.ravel()[starts]
            for rater, features in raters.items():
                found.note_reader(image, rater)
                for feature, chosen in features.items():
                    if not np.isin(chosen, numbers).all():
                        raise InputError(
                            _("%(rater)s chose a superpixel for %(feature)s that its picture does not have.")
                            % {"rater": rater, "feature": feature}
                        )
                    found.add(image, rater, feature, Mask.of_segments(size, starts, np.isin(numbers, chosen)))
    return found
