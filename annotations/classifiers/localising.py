"""Where a study has consensus masks, hold each model's heat maps against them."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from annotations.classifiers.datasets import StudyData
from annotations.classifiers.models import SIDES
from annotations.consensus.scheduling import catch_up
from annotations.database import consistent_read
from annotations.jobs.isolated import call_isolated
from annotations.jobs.run import Run
from annotations.regions.exporting import Marked
from annotations.regions.selectors import final_answers
from annotations.regions.votes import masks_of, overlay_of
from annotations.studies.workspace import ISOLATED, fetch_pictures
from concordance.regions.localisation import localisation, pointing
from concordance.regions.masks import Mask
from concordance.to_json import to_json

MOST_IMAGES = 300


def localise(run: Run, data: StudyData, folder: Path) -> dict[str, Any]:
    """By question and model, a `Localisation` as JSON. The models lie in `folder`. Only test images are used."""
    masks = _test_masks(data) if data.study.protocol.drawn else {}
    if not masks:
        return {}
    digests, pointings = fetch_pictures([data.files[row] for row in masks], folder), defaultdict(list)
    for side in SIDES:
        scored = call_isolated(run, f"{ISOLATED}.score", folder=str(folder), model=str(folder / side), digests=digests)
        for row, findings in zip(masks, scored, strict=True):
            for key in masks[row].keys() & findings.keys():
                heat = np.array(findings[key]["heat"], float)
                pointings[key, side].append((data.dataset.groups[row], pointing(heat, masks[row][key])))
    found: dict[str, Any] = defaultdict(dict)
    for (key, side), each in pointings.items():
        found[key][side] = to_json(localisation(each))
    return dict(found)


def _test_masks(data: StudyData) -> dict[int, dict[str, Mask]]:
    """By row of the data set, whose order is that of the pictures' digests, and so is as good as random."""
    catch_up(data.study)
    found: dict[int, dict[str, Mask]] = {}
    with consistent_read():
        marked, answers = Marked.of(data.study), final_answers(data.study, by_people=True)
        for row in np.flatnonzero(data.dataset.is_test).tolist():
            image = data.images[row]
            if len(found) >= MOST_IMAGES or image.pk not in marked.votes or image.first_file != data.files[row]:
                continue
            drawn = masks_of(marked.votes[image.pk])
            for key, answer in answers.get(image.pk, {}).items():
                _source, mask = marked.final_mask(
                    image.pk, key, answer, overlay_of(drawn[key]) if key in drawn else None
                )
                if mask and mask.area:
                    found.setdefault(row, {})[key] = mask
    return found
