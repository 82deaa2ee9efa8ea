"""Store and read what the pictures say. Results use the last that was stored, and so never wait for it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from annotations.consensus.models import PictureScores
from annotations.studies.snapshot import Snapshot
from concordance.truth.inference import IMAGE_AIDED
from concordance.truth.picture_evidence import PictureEvidence, pack_evidence, unpack_evidence

NUMBERS_PER_PART = 256

Pictures = Mapping[str, PictureEvidence]  # by question, with a row for each image of a snapshot


def parts_of(snapshot: Snapshot, pictures: Pictures) -> list[PictureScores]:
    indices, places = np.divmod(snapshot.numbers, NUMBERS_PER_PART)
    parts = []
    for index in np.unique(indices).tolist():
        own, rows = np.flatnonzero(indices == index), np.full(NUMBERS_PER_PART, -1)
        rows[places[own]] = own
        data = pack_evidence({key: each.of_rows(rows) for key, each in pictures.items()})
        parts.append(PictureScores(fit_id=snapshot.study.pk, index=index, data=data))
    return parts


def stored_pictures(snapshot: Snapshot) -> Pictures:
    """Call inside the snapshot's `consistent_read()`."""
    if snapshot.study.method != IMAGE_AIDED:
        return {}
    indices, places = np.divmod(snapshot.numbers, NUMBERS_PER_PART)
    levels = {question.key: len(question.levels) for question in snapshot.study.protocol.categorical}
    found: dict[str, PictureEvidence] = {}
    stored = PictureScores.objects.filter(fit=snapshot.study.pk, index__in=np.unique(indices).tolist())
    for index, data in stored.values_list("index", "data"):
        own = indices == index
        for key, part in unpack_evidence(data).items():
            if part.scores.shape[1] == levels.get(key):  # unless the questions have changed
                if key not in found:
                    found[key] = replace(part, scores=np.full((len(indices), levels[key]), np.nan))
                found[key].scores[own] = part.scores[places[own]]
    return found
